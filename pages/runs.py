"""Runs: list, name, reopen, compare, repeat and delete what is saved."""

from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.common import address, frame
from pages.widgets.runs import comparison, job_progress, listing, saving
from rdd_core import jobs
from rdd_core.plots import palette
from rdd_core.reports.series import Series
from rdd_core.results.record import Record
from rdd_core.workflow import catalogue, saved

VERBS = {"optimize": "Optimised", "generate": "Generated", "simulate": "Simulated"}


def listed(folder: Path, record: Record) -> dict[str, Any]:
    brief, settings, notes = record.brief, record.settings, saved.notes(folder)
    return {
        "Name": notes.name or None,
        "Brief": brief.name or brief.domain,
        "Saved": listing.saved_at(folder),
        "Made by": VERBS.get(record.verb),
        "Designs": settings.get("count"),
        "Starred": len(notes.stars),
        "M": settings.get("candidates"),
        "α": settings.get("temperature"),
        "Seed": record.seed,
        "Model": record.model,
        "Id": folder.name,
    }


def actions(chosen: list[Path]) -> None:
    only = chosen[0] if len(chosen) == 1 else None
    about = "Show its plots, designs, report and command."
    if st.button("Open", type="primary", disabled=not only, help=about) and only:
        address.open_run(only.name)
    saving.repeat(only)
    if listing.delete(chosen, "run"):
        st.rerun()
    if only:
        listing.name(only, 300)


with frame.page("Runs"):
    frame.heading("Runs", f"Tick one to open it, or several to compare. Kept in {catalogue.home()}")
    for job in jobs.listing().values():
        if not job_progress.makes_run(job) or job.status().state == "done":
            continue
        job_progress.follow(job)
        if job.status().active:
            st.page_link(
                "pages/generate.py",
                label="Watch it",
                icon=frame.ARROW,
                query_params={"run": job.id},
            )
    listing.unreadable("runs", "run")
    records = saved.records()
    if not records:
        st.info("No run is saved yet. On Generate, press Save run or Optimise.")
        st.page_link("pages/generate.py", label="Go to Generate", icon=frame.ARROW)
        st.stop()
    chosen = listing.ticked({f: listed(f, record) for f, record in records.items()}, "ticked_runs")
    with frame.guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        actions(chosen)
    comparison.show(
        [
            Series(
                saving.title(folder), saved.up_to_date(folder), folder.name, palette.colour(index)
            )
            for index, folder in enumerate(chosen)
        ]
    )
