"""Shortlist: the starred designs of every run, to compare and to export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import downloads, drawings, shortcuts, verdict
from pages.widgets.runs import saving
from rdd_core.domain import parameter_table
from rdd_core.plots import palette
from rdd_core.reports import tables
from rdd_core.reports.words import brief_name
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow import requests, saved, verdicts
from rdd_core.workflow.requests import Request

THUMBNAILS = 24


@dataclass(frozen=True)
class Star:
    folder: Path
    run: Run
    source: str
    row: int


def by_domain() -> dict[str, list[Star]]:
    """The stars of each domain. A run that cannot be read gets a message, and hides no other."""
    found: dict[str, list[Star]] = {}
    for folder in saved.starred():
        with frame.guarded():
            (run, rows), source = saved.starred_rows(folder), saving.title(folder)
            stars = [Star(folder, run, source, row) for row in rows]
            found.setdefault(run.problem.domain.name, []).extend(stars)
    return found


def listed(number: int, star: Star) -> dict[str, Any]:
    row, problem = star.run.table.iloc[star.row], star.run.problem
    return {
        "No.": number,
        "Run": star.source,
        "Rank": star.row + 1,
        "Brief": brief_name(problem),
        "Meets brief": tables.verdicts(star.run)[star.row],
        "Objective": problem.objective_title,
        "Value": row["objective"],
        "Solver": row["solver"],
        "Limits broken": row["unmet"],
    }


def designs(stars: list[Star], rows: list[int]) -> Designs:
    """These rows of the list. A number in each name keeps the files apart, and in order."""
    names = [f"{r + 1:02} {stars[r].source[:40]}, rank {stars[r].row + 1}" for r in rows]
    parameters = [stars[r].run.designs([stars[r].row]).parameters for r in rows]
    return Designs(names, np.vstack(parameters))


def brief_to_compare_under(stars: list[Star]) -> Request | None:
    """The request that these designs share, or the user's choice among theirs, once it is made."""
    firsts = {verdicts.task(star.run.problem): star for star in reversed(stars)}
    by_run = {star.folder.name: star for star in reversed(firsts.values())}
    run_id: str | None = next(iter(by_run))
    if len(by_run) > 1:
        run_id = st.selectbox(
            "Compare under",
            list(by_run),
            None,
            format_func=lambda run: f"{brief_name(by_run[run].run.problem)} (run {run})",
            placeholder="Choose one of their briefs",
            width=340,
            help="These designs were made for different briefs. Compare judges all under one.",
        )
    return requests.behind(by_run[run_id].run.problem.brief, run_id) if run_id else None


def show(stars: list[Star]) -> None:
    domain, every = stars[0].run.problem.domain, list(range(len(stars)))
    table = pd.DataFrame(listed(number, star) for number, star in enumerate(stars, 1))
    key = cache.token([(star.folder, star.row) for star in stars])
    config = {"Value": number_column()}
    event = st.dataframe(table, hide_index=True, column_config=config, key=key, on_select="rerun")
    ticked = sorted(event["selection"]["rows"])
    rows = ticked or every
    chosen = designs(stars, rows)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        request = brief_to_compare_under([stars[row] for row in rows])
        shortcuts.compare(domain, chosen, request, disabled=not request)
        parameters = designs(stars, every).parameters
        downloads.table(
            lambda: pd.concat([table, parameter_table(domain, parameters)], axis=1),
            "shortlist",
            "Download the list (.csv)",
        )
        about = "Take the ticked designs off the shortlist. They stay in their runs."
        if st.button("Unstar", disabled=not ticked, help=about):
            for star in (stars[row] for row in ticked):
                saved.star(star.folder, star.run, [star.row], on=False)
            st.rerun()
    judged = pd.concat(stars[row].run.table.iloc[[stars[row].row]] for row in rows)
    downloads.designs(domain, chosen, verdict.shortfalls([f"No. {r + 1}" for r in rows], judged))
    names = verdict.marked(chosen.names, table["Meets brief"][rows])
    shown = Designs(names[:THUMBNAILS], chosen.parameters[:THUMBNAILS])
    drawings.gallery(domain, shown, "starred", palette.colour(0))


with frame.page("Shortlist"):
    frame.heading("Shortlist", "Starred designs from all runs. Tick rows to take only those.")
    found = by_domain()
    if not found:
        st.info("Nothing is starred yet. In any run, open “Select and export” and press Star.")
        st.page_link("pages/generate.py", label="Go to Generate", icon=frame.ARROW)
        st.stop()
    name = (
        st.radio(
            "Kind of design",
            list(found),
            format_func=lambda name: escaped(found[name][0].run.problem.domain.title),
            horizontal=True,
            key="shortlist_domain",
            persist_state="session",
            help="Each kind has its own formats, and so its own list.",
        )
        if len(found) > 1
        else next(iter(found))
    )
    show(found[name])
