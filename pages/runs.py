"""Runs: list, reopen and compare what is saved."""

import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets import background, drawings, frame, saved, tables
from pages.widgets.text import escaped
from rdd_core import jobs, workspace
from rdd_core.domain import Fidelity
from rdd_core.plots import charts, palette
from rdd_core.plots.series import Series
from rdd_core.plots.words import brief_name
from rdd_core.results import comparing
from rdd_core.runtime import storage

VERBS = {"optimize": "Optimised", "generate": "Generated", "simulate": "Simulated"}


def listed(folder: Path, record: dict[str, Any]) -> dict[str, Any]:
    brief, settings = record.get("brief", {}), record.get("settings", {})
    return {
        "Saved": f"{datetime.datetime.fromtimestamp(folder.stat().st_mtime):%Y-%m-%d %H:%M}",
        "Brief": brief.get("name") or brief.get("domain"),
        "Made by": VERBS.get(record.get("verb", "")),
        "Designs": settings.get("count"),
        "M": settings.get("candidates"),
        "α": settings.get("temperature"),
        "Seed": record.get("seed"),
        "Model": record.get("model"),
        "Guided by": record.get("guide"),
        "Run": folder.name,
    }


def compare(ids: list[str]) -> None:
    chosen = [Series(id_, saved.load(id_), id_, palette.colour(i)) for i, id_ in enumerate(ids)]
    rows = [
        {
            "Run": each.name,
            "Brief": brief_name(each.run.problem),
            "Meet the brief": f"{each.run.table['feasible'].sum():,} of {len(each.run.table):,}",
            "Objective": each.run.problem.objective_title,
            "Best": each.run.table["objective"].where(each.run.table["feasible"]).iloc[0],
            "Solver of the best": each.run.table["solver"].iloc[0],
            "Search [s]": each.run.record["sampling_seconds"],
        }
        for each in chosen
    ]
    config = {"Best": tables.number_column(about="Empty if no design meets the brief.")}
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=config, placeholder="–")
    problem = chosen[0].run.problem
    if len({(e.run.problem.domain.name, e.run.problem.objective_title) for e in chosen}) > 1:
        st.info("These runs have different objectives, so they share no plot.")
        return
    if not all(comparing.same_task(each.run.record["brief"], problem) for each in chosen):
        st.warning("These runs have different briefs, so the comparison is not like for like.")
    left, right = st.columns(2)
    with left:
        drawings.show(charts.boxes(chosen, False), "boxes")
    with right:
        drawings.show(charts.densities(chosen, False), "densities")
    st.caption(f"The plots are by {escaped(problem.domain.solvers[Fidelity.FINAL])}.")


with frame.page("Runs"):
    frame.heading("Runs", f"Kept in {storage.home() / 'runs'}")
    for job in jobs.listing().values():
        if job.verb == "optimize" and job.status().active:
            background.follow(job)
            st.page_link("pages/generate.py", label="Watch it", query_params={"run": job.id})
    records = workspace.listing("runs")
    if not records:
        st.info("No run is saved yet. On Generate, press Save run or Optimise.")
        st.page_link("pages/generate.py", label="Go to Generate")
        st.stop()
    ids = [folder.name for folder in records]
    ticked = [ids.index(id_) for id_ in st.session_state.get("ticked_runs", ids[:1]) if id_ in ids]
    event = st.dataframe(
        pd.DataFrame([listed(*item) for item in records.items()]),
        hide_index=True,
        placeholder="–",
        key=f"runs:{ids[0]}:{len(ids)}",
        on_select="rerun",
        selection_default={"selection": {"rows": ticked}},
    )
    st.session_state["ticked_runs"] = chosen_ids = [ids[row] for row in event["selection"]["rows"]]
    with st.container(horizontal=True, vertical_alignment="center"):
        about = "Show its plots, table and downloads."
        if st.button("Open", type="primary", disabled=len(chosen_ids) != 1, help=about):
            st.switch_page("pages/generate.py", query_params={"run": chosen_ids[0]})
        st.caption("Tick one run to open it, or several to compare them.")
    if chosen_ids:
        compare(chosen_ids)
