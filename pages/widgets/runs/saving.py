"""Saving a run that is on the screen, starring its designs, and repeating a saved one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address
from pages.widgets.runs import verification
from rdd_core import jobs
from rdd_core.reports.series import Series
from rdd_core.reports.words import brief_name
from rdd_core.workflow import requests, saved
from rdd_core.workflow.repeat import repetition
from rdd_core.workflow.requests import Request


def title(folder: Path) -> str:
    """The run's name, or else its brief's and the end of its id."""
    name = saved.notes(folder).name
    return name or f"{brief_name(saved.load(folder).problem)} {folder.name[-6:]}"


def folder_of(each: Series) -> Path | None:
    """Where the series is saved, if it is. A saved run's series has the run's id as its key."""
    return saved.find(each.key) or saved.copy_of(each.run)


def save(each: Series) -> Path:
    """Save the series, which the tab's request made, unless it is saved; and return its folder."""
    folder = saved.find(each.key)
    if not folder:
        folder = saved.save(verification.furthest(each).run)
        requests.keep(state.current().request, folder)
    return folder


def stars(each: Series) -> list[int]:
    """The starred rows of the series."""
    folder = folder_of(each)
    return saved.stars(folder, each.run) if folder else []


def star(each: Series, rows: Sequence[int], on: bool) -> None:
    """Star these rows, or unstar them. Stars are kept with a run, so it is saved first."""
    saved.star(save(each), each.run, rows, on)


def start_run(verb: str, job_title: str, request: Request, options: dict[str, Any]) -> None:
    """Make a run in the background, and go to it."""
    job = jobs.start(verb, job_title, **options)
    requests.keep(request, job.folder)
    address.open_run(job.id)


def repeat(folder: Path | None) -> None:
    """The button that makes a saved run again."""
    about = "Make the run again from its seed, brief and settings, as a new run."
    if st.button("Repeat", disabled=not folder, help=about) and folder:
        run = saved.load(folder)
        verb, options = repetition(run)
        request = requests.behind(run.problem.brief, folder.name)
        start_run(verb, f"Repeating {title(folder)}", request, options)
