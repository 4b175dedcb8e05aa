"""Shortlist: the starred designs of every run, to compare and to export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import downloads, drawings, shortcuts
from pages.widgets.runs import saving
from rdd_core.domain import parameter_table
from rdd_core.plots import palette
from rdd_core.reports.words import brief_name
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow import catalogue, requests, saved

THUMBNAILS = 24


@dataclass(frozen=True)
class Star:
    folder: Path
    run: Run
    source: str
    row: int


def by_domain() -> dict[str, list[Star]]:
    """A run that cannot be read gets a message, and does not hide the others."""
    found: dict[str, list[Star]] = {}
    for folder in saved.starred():
        with frame.guarded():
            run, source = saved.load(folder), saving.title(folder)
            stars = [Star(folder, run, source, row) for row in saved.notes(folder).stars]
            found.setdefault(run.problem.domain.name, []).extend(stars)
    return found


def listed(number: int, star: Star) -> dict[str, Any]:
    row, problem = star.run.table.iloc[star.row], star.run.problem
    return {
        "No.": number,
        "Run": star.source,
        "Rank": star.row + 1,
        "Brief": brief_name(problem),
        "Meets brief": row["feasible"],
        "Objective": problem.objective_title,
        "Value": row["objective"],
        "Solver": row["solver"],
        "Limits broken": row["unmet"],
    }


def designs(stars: list[Star], rows: list[int]) -> Designs:
    """The number in each name keeps the files apart, and in the table's order."""
    names = [f"{r + 1:02} {stars[r].source[:40]}, rank {stars[r].row + 1}" for r in rows]
    parameters = [stars[r].run.designs([stars[r].row]).parameters for r in rows]
    return Designs(names, np.vstack(parameters))


def show(stars: list[Star]) -> None:
    problem = stars[0].run.problem
    table = pd.DataFrame(listed(number, star) for number, star in enumerate(stars, 1))
    key = cache.token([(star.folder, star.row) for star in stars])
    config = {"Value": number_column()}
    event = st.dataframe(table, hide_index=True, column_config=config, key=key, on_select="rerun")
    ticked = sorted(event["selection"]["rows"])
    chosen = designs(stars, ticked or list(range(len(stars))))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        downloads.designs(problem.domain, chosen)
        parameters = designs(stars, list(range(len(stars)))).parameters
        downloads.table(
            lambda: pd.concat([table, parameter_table(problem.domain, parameters)], axis=1),
            "shortlist",
            "Download the list (.csv)",
        )
        first = stars[(ticked or [0])[0]]
        shortcuts.compare(
            problem.domain, chosen, requests.behind(first.run.problem.brief, first.folder.name)
        )
        about = "Take the ticked designs off the shortlist. They stay in their runs."
        if st.button("Unstar", disabled=not ticked, help=about):
            for row in ticked:
                catalogue.star(stars[row].folder, [stars[row].row + 1], on=False)
            st.rerun()
    shown = Designs(chosen.names[:THUMBNAILS], chosen.parameters[:THUMBNAILS])
    drawings.gallery(problem.domain, shown, "starred", palette.colour(0))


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
