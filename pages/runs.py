"""Runs: list, name, reopen, compare, repeat and delete what is saved."""

from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.shell import background, frame, link
from pages.widgets.stored import contrast, kept, shelf
from rdd_core import jobs
from rdd_core.plots import palette
from rdd_core.reports.series import Series
from rdd_core.results import annotations
from rdd_core.results.record import Record, read_record
from rdd_core.runtime import storage
from rdd_core.workflow import catalogue

VERBS = {"optimize": "Optimised", "generate": "Generated", "simulate": "Simulated"}


def listed(folder: Path, record: Record) -> dict[str, Any]:
    brief, settings, notes = record.brief, record.settings, annotations.read(folder)
    return {
        "Name": notes.name or None,
        "Brief": brief.name or brief.domain,
        "Saved": shelf.saved_at(folder),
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
        link.open_run(only.name)
    kept.repeat(only)
    if shelf.delete(chosen, "run"):
        st.rerun()
    if only:
        shelf.name(only, 300)


with frame.page("Runs"):
    frame.heading("Runs", f"Tick one to open it, or several to compare. Kept in {storage.home()}")
    for job in jobs.listing().values():
        if background.makes_run(job) and job.status().active:
            background.follow(job)
            st.page_link(
                "pages/generate.py",
                label="Watch it",
                icon=frame.ARROW,
                query_params={"run": job.id},
            )
    shelf.unreadable("runs", "run")
    records = {
        Path(entry["folder"]): read_record(Path(entry["folder"]))
        for entry in catalogue.runs()
        if entry["verb"]
    }
    if not records:
        st.info("No run is saved yet. On Generate, press Save run or Optimise.")
        st.page_link("pages/generate.py", label="Go to Generate", icon=frame.ARROW)
        st.stop()
    chosen = shelf.ticked({f: listed(f, record) for f, record in records.items()}, "ticked_runs")
    with frame.guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        actions(chosen)
    contrast.show(
        [
            Series(kept.title(folder), kept.load(folder), folder.name, palette.colour(index))
            for index, folder in enumerate(chosen)
        ]
    )
