"""Saved runs as the app uses them: each draw of designs is saved once, and keeps its stars."""

import contextlib
import functools
import re
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rdd_core.errors import InputError
from rdd_core.problems.problem import Problem
from rdd_core.results import annotations, comparing
from rdd_core.results.annotations import Annotations
from rdd_core.results.record import RECORD, Record, read_record
from rdd_core.results.run import TABLE, Run
from rdd_core.results.store import load_run, renew_run
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import catalogue, verdicts

MAX_NAME = annotations.MAX_NAME

_RENEWING = threading.RLock()  # a check that ends may rank a run anew just as it is being starred


def find(run_id: str) -> Path | None:
    """The folder of the saved run with this id. Unlike a command, a link may not name a path."""
    folder = storage.home() / "runs" / run_id
    return folder if re.fullmatch(r"\w[\w.-]{0,99}", run_id) and folder.is_dir() else None


def load(folder: Path) -> Run:
    """The run in a folder, which is read again only if its files have changed."""
    return _load(folder, _stamps(folder))


def records() -> dict[Path, Record]:
    """The record of each saved run that can be read, newest first."""
    found = {}
    for folder in workspace.folders("runs"):
        try:
            found[folder] = _record(folder, _stamps(folder))
        except (InputError, OSError):  # `unreadable` says why
            continue
    return found


def unreadable(kind: str) -> dict[Path, str]:
    """Why each of the "runs" or "models" that lists leave out cannot be read."""
    faults = {}
    for folder in workspace.folders(kind):
        try:
            if kind == "runs":
                _record(folder, _stamps(folder))
            else:
                workspace.record(kind, folder)
        except (InputError, OSError) as error:
            faults[folder] = str(error)
    return faults


def notes(folder: Path) -> Annotations:
    """The name that the user gave to a run or a model, and the run's starred rows."""
    return annotations.read(folder)


def starred_rows(folder: Path) -> tuple[Run, tuple[int, ...]]:
    """The saved run, up to date, and its starred rows."""
    with _RENEWING:
        return up_to_date(folder), notes(folder).stars


def starred() -> list[Path]:
    """The runs that have starred designs, newest first."""
    return list(annotations.shortlist())


def copy_of(run: Run) -> Path | None:
    """The saved run that was made as this one was and has its designs, however far verified."""
    for folder, record in records().items():
        try:
            if _recipe(record) == _recipe(run.record) and is_same_draw(load(folder), run):
                return folder
        except InputError:  # a damaged run is no copy
            continue
    return None


def is_same_draw(one: Run, other: Run) -> bool:
    """Whether two runs have the same designs, in whatever order."""
    first, second = (r.designs(r.table["sample"].argsort()).parameters for r in (one, other))
    return np.array_equal(first, second)


def save(run: Run) -> Path:
    """Save the run, or bring its saved copy up to date; and return the folder."""
    with _RENEWING:
        folder = copy_of(run)
        if not folder:
            return catalogue.keep(run)
        up_to_date(folder, run)
    return folder


def up_to_date(folder: Path, *other_forms: Run) -> Run:
    """The saved run, with every verdict that is known or that its other forms have.

    Whatever it gains is saved, and its stars follow their designs.
    """
    with _RENEWING:
        before = load(folder)
        if (run := verdicts.best_informed(before, *other_forms)) is not before:
            renew_run(folder, run)
    return run


def share_verdicts(problem: Problem) -> None:
    """Bring each saved run of this problem up to date."""
    for folder, record in records().items():
        if comparing.same_task(record.brief.content(), problem):
            with contextlib.suppress(InputError):  # a damaged run says so when it is opened
                up_to_date(folder)


def stars(folder: Path, run: Run) -> list[int]:
    """The rows of `run` that are starred in its saved copy, which may rank them differently."""
    with _RENEWING:
        return _matching_rows(load(folder), notes(folder).stars, run)


def star(folder: Path, run: Run, rows: Sequence[int], on: bool) -> None:
    """Star these rows of `run` in its saved copy, or unstar them."""
    with _RENEWING:
        annotations.star(folder, _matching_rows(run, rows, load(folder)), on)


def _stamps(folder: Path) -> tuple[int, ...]:
    files = (storage.current(folder / RECORD), storage.current(folder / TABLE))
    return tuple(file.stat().st_mtime_ns for file in files if file.exists())


@functools.lru_cache(32)
def _load(folder: Path, stamps: tuple[int, ...]) -> Run:
    return load_run(folder)


@functools.lru_cache(4096)
def _record(folder: Path, stamps: tuple[int, ...]) -> Record:
    return read_record(folder)


def _recipe(record: Record) -> tuple[object, ...]:
    """All that decides which designs a run has."""
    settings = record.settings | {"verify": 0}
    return record.verb, record.seed, record.model, record.reward, settings, record.brief


def _matching_rows(source: Run, rows: Sequence[int], target: Run) -> list[int]:
    samples = source.table["sample"].iloc[[row for row in rows if row < len(source.table)]]
    return np.flatnonzero(target.table["sample"].isin(samples)).tolist()
