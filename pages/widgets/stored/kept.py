"""Runs on disk: opening one, saving what the sliders made, and starring designs."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from pages.widgets.shell import link, memo
from rdd_core import jobs
from rdd_core.errors import InputError
from rdd_core.reports.series import Series
from rdd_core.reports.words import brief_name
from rdd_core.results import annotations
from rdd_core.results.record import RECORD
from rdd_core.results.run import TABLE, Run
from rdd_core.results.store import load_run
from rdd_core.runtime import storage
from rdd_core.workflow.catalogue import keep
from rdd_core.workflow.repeat import repetition


def find(run_id: str) -> Path:
    folder = storage.home() / "runs" / run_id
    if not re.fullmatch(r"\w[\w.-]{0,99}", run_id) or not folder.is_dir():
        raise InputError(
            f"There is no saved run {run_id[:100]!r}: it may have been deleted. "
            "The Runs page lists them all."
        )
    return folder


def load(folder: Path) -> Run:
    files = [folder / RECORD, folder / TABLE]
    stamps = [file.stat().st_mtime_ns for file in files if file.exists()]
    return memo.remembered(memo.token("run", folder, stamps), lambda: load_run(folder))


def title(folder: Path) -> str:
    """The run's name, or else its brief's and the end of its id."""
    return annotations.read(folder).name or f"{brief_name(load(folder).problem)} {folder.name[-6:]}"


def place(each: Series, folder: Path) -> None:
    """Note where this tab has the series on disk."""
    st.session_state.setdefault("places", {})[each.key] = folder


def folder_of(each: Series) -> Path | None:
    folder = st.session_state.get("places", {}).get(each.key)
    return folder if folder and folder.is_dir() else None


def save(each: Series) -> Path:
    """Its folder: a new one, unless it is saved already and has not been verified further."""
    folder = folder_of(each)
    if not folder or not load(folder).table["solver"].equals(each.run.table["solver"]):
        place(each, folder := keep(each.run))
    return folder


def stars(each: Series) -> list[int]:
    """The starred rows of the series, which verification may have ranked anew since."""
    folder = folder_of(each)
    return _matching(load(folder), annotations.read(folder).stars, each.run) if folder else []


def star(each: Series, rows: Sequence[int], on: bool) -> None:
    """Stars last, so the run is saved first if need be."""
    folder = folder_of(each) or save(each)
    annotations.star(folder, _matching(each.run, rows, load(folder)), on)


def repeat(folder: Path | None) -> None:
    about = "Make the run again from its seed, brief and settings, as a new run."
    if st.button("Repeat", disabled=not folder, help=about) and folder:
        verb, options = repetition(load(folder))
        link.open_run(jobs.start(verb, f"Repeating {title(folder)}", **options).id)


def _matching(source: Run, rows: Sequence[int], target: Run) -> list[int]:
    samples = source.table["sample"].iloc[[row for row in rows if row < len(source.table)]]
    return np.flatnonzero(target.table["sample"].isin(samples)).tolist()
