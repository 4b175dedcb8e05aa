"""The tabs that every run has, whether the sliders have just made it or it is saved."""

import streamlit as st

from pages.widgets.generating import sweeps
from pages.widgets.generating.controls import Sampling
from pages.widgets.shell.text import escaped
from pages.widgets.showing import designs, downloads, novelty, results
from pages.widgets.stored import kept
from rdd_core.errors import InputError
from rdd_core.formats.files import safe_name
from rdd_core.reports.series import Series
from rdd_core.reports.words import brief_name
from rdd_core.results import annotations
from rdd_core.workflow import repeat
from rdd_core.workflow.report import labelled_settings, render

RESULTS, SELECT, GALLERY = "Results", "Select and export", "Gallery"
TARGETS, NOVELTY, REPORT = "Targets", "Novelty", "Report"
LABELS = (RESULTS, SELECT, GALLERY, TARGETS, NOVELTY, REPORT)


def show(label: str, each: Series, plan: Sampling | None = None) -> None:
    """Any but `RESULTS`, which sets the run beside others. `plan` is what the sliders asked for."""
    if label == SELECT:
        designs.show(each)
    elif label == GALLERY:
        results.gallery(each)
    elif label == NOVELTY:
        novelty.show(each)
    elif label == REPORT:
        _report(each)
    elif each.run.problem.brief.targets:
        sweeps.targets(each, plan, st.empty())
    else:
        st.info("This brief has no targets." + " Add some in the sidebar." * bool(plan))


def _report(each: Series) -> None:
    run, folder, stars = each.run, kept.folder_of(each), kept.stars(each)
    name = (folder and annotations.read(folder).name) or brief_name(run.problem)
    try:
        command, hindrance = repeat.command(run, folder), ""
    except InputError as error:
        command, hindrance = "", str(error)

    with st.container(horizontal=True):
        st.download_button(
            "Download the report (.html)",
            lambda: render(run, folder, annotations.Annotations(name, tuple(stars))),
            f"{safe_name(name)}.html",
            "text/html",
            on_click="ignore",
            type="primary",
            help="One file that opens offline, with the brief, plots, margins and solvers.",
        )
        downloads.table(
            lambda: run.written().join(run.margins().add_prefix("margin ")),
            "designs",
            "Download the table (.csv)",
        )
        downloads.brief(run.problem.brief, "Download the brief (.toml)")
    st.markdown("##### The command that repeats it")
    if hindrance:
        st.info(escaped(hindrance))
    else:
        st.code(command, None, wrap_lines=True)
    if repeat.BRIEF_FILE in command:
        st.caption(escaped(f"Download the brief first, and call it {repeat.BRIEF_FILE}."))
    record = run.record
    entries = {"Model": record.model, "Guided by": record.guide, "Seed": record.seed}
    entries |= labelled_settings(run)
    entries["Search"] = f"{record.sampling_seconds:,.1f} s on {record.device}"
    st.markdown("##### How it was made")
    st.markdown("  \n".join(f"{escaped(k)}: **{escaped(v)}**" for k, v in entries.items()))
