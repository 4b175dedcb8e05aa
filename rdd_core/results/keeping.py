"""Kept runs and models: their names, starred designs and deletion.

Names and stars are in a file of their own, so that a run or a model is never rewritten.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from rdd_core import workspace
from rdd_core.errors import InputError
from rdd_core.runtime import storage

if TYPE_CHECKING:
    from rdd_core.results.runs import Run

NOTES = "notes.json"
MAX_NAME = 120


@dataclass(frozen=True)
class Notes:
    """`stars` are rows of the run's table, counted from 0, in rising order."""

    name: str = ""
    stars: tuple[int, ...] = ()


def keep(run: "Run") -> Path:
    """Save the run in the user's data folder, and return its folder. Its name is the run's id."""
    folder = workspace.new_folder("runs")
    run.save(folder)
    return folder


def renew(folder: Path, run: "Run") -> None:
    """Put a run that has grown in place of its earlier self. Stars follow their designs."""
    from rdd_core.results import runs

    with _lock():
        before = notes(folder)
        samples = runs.samples(folder, before.stars) if before.stars else []
        for name, data in run.files().items():
            storage.write_file(folder / name, data)
        if samples:
            rows = run.table.index[run.table["sample"].isin(samples)]
            _write(folder, replace(before, stars=tuple(rows.tolist())))


def notes(folder: Path) -> Notes:
    """Empty if they cannot be read, so that the run still opens; changing them then says why."""
    with contextlib.suppress(InputError, OSError):
        return checked_notes(folder)
    return Notes()


def checked_notes(folder: Path) -> Notes:
    """As `notes`, but a damaged or newer file raises InputError."""
    if not (folder / NOTES).exists():
        return Notes()
    match storage.read_record(folder / NOTES):
        case {"name": str(name), "stars": list(stars)} if all(type(s) is int for s in stars):
            return Notes(name, tuple(stars))
    raise storage.damaged(folder / NOTES)


def rename(folder: Path, name: str) -> None:
    """Name a run or one of the user's models. Its id stays, and an empty name removes the name."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A name is at most {MAX_NAME} printable characters.")
    with _lock():
        if workspace.is_shipped(folder):
            raise InputError(f"{folder.name} comes with RDD, and cannot be renamed.")
        if not any((folder / record).is_file() for record in workspace.RECORDS.values()):
            raise InputError(f"There is no run or model in {folder}.")
        _write(folder, replace(checked_notes(folder), name=name))


def star(folder: Path, rows: Iterable[int], on: bool = True) -> None:
    """Add these rows of the run's table, counted from 0, to the shortlist; or take them off it."""
    rows = set(map(int, rows))
    with _lock():
        count = workspace.record("runs", folder)["settings"].get("count", 0)
        if outside := sorted(row for row in rows if not 0 <= row < count):
            raise InputError(f"The run has ranks 1 to {count:,}, and no rank {outside[0] + 1}.")
        before = checked_notes(folder)
        stars = rows.union(before.stars) if on else set(before.stars) - rows
        _write(folder, replace(before, stars=tuple(sorted(stars))))


def shortlist() -> dict[Path, tuple[int, ...]]:
    """The starred rows of every kept run that has any, newest run first."""
    return {folder: rows for folder in workspace.folders("runs") if (rows := notes(folder).stars)}


def delete(folder: Path) -> None:
    """Remove a run, model or reward model from the user's data folder, with its job."""
    with _lock():
        place = deletable(folder)
        if (job := storage.home() / "jobs" / place.name).is_dir():
            storage.remove_folder(job)
        storage.remove_folder(place)


def deletable(folder: Path) -> Path:
    """The folder's real place, or InputError if it is not the user's to delete."""
    place = folder.resolve()
    if workspace.is_shipped(place):
        raise InputError(f"{place.name} comes with RDD, and cannot be deleted.")
    shelves = [(storage.home() / kind).resolve() for kind in workspace.KEPT]
    if place.parent not in shelves or not place.is_dir():
        raise InputError(f"{folder} is no run or model kept in {storage.home()}.")
    return place


def _lock() -> FileLock:
    """One for all folders, so that a late star cannot bring a deleted one back."""
    return FileLock(storage.home() / ".notes.lock")


def _write(folder: Path, content: Notes) -> None:
    storage.write_file(folder / NOTES, storage.record(asdict(content)))
