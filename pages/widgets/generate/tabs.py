"""The tabs that every run has, whether the sliders have just made it or it is saved."""

import streamlit as st

from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads
from pages.widgets.generate import sweeps
from pages.widgets.generate.series import Sampling
from pages.widgets.runs import novelty_tab, overview, saving, select_tab, selection
from rdd_core.errors import InputError
from rdd_core.formats.files import safe_name
from rdd_core.reports.series import Series
from rdd_core.reports.words import brief_name
from rdd_core.workflow import repeat, saved
from rdd_core.workflow.report import labelled_settings, render

RESULTS, SELECT, GALLERY = "Results", "Select and export", "Gallery"
TARGETS, NOVELTY, REPORT = "Targets", "Novelty", "Report"
LABELS = (RESULTS, SELECT, GALLERY, TARGETS, NOVELTY, REPORT)


def show(label: str, each: Series, plan: Sampling | None = None) -> None:
    """Draw any tab but `RESULTS`. `plan` is what the sliders asked for; a saved run has none."""
    if label == SELECT:
        select_tab.show(each)
    elif label == GALLERY:
        overview.gallery(each)
    elif label == NOVELTY:
        novelty_tab.show(each)
    elif label == REPORT:
        _report(each)
    elif each.run.problem.brief.targets:
        sweeps.targets(each, plan, st.empty())
    else:
        st.info("No target is set. Add some in the sidebar." if plan else "It had no targets.")


def _report(each: Series) -> None:
    run, folder, stars = each.run, saving.folder_of(each), saving.stars(each)
    name = (folder and saved.notes(folder).name) or brief_name(run.problem)
    try:
        command, hindrance = repeat.command(run, folder), ""
    except InputError as error:
        command, hindrance = "", str(error)

    def page() -> downloads.File:
        content = render(run, folder, saved.Annotations(name, tuple(stars)), selection.rows(each))
        return downloads.File(f"{safe_name(name)}.html", content)

    with st.container(horizontal=True):
        about = "One file that opens offline, with the brief, plots, margins and solvers."
        downloads.button(
            "Download the report (.html)", page, "download_report", about, primary=True
        )
        downloads.table(
            lambda: run.written().join(run.margins().add_prefix("margin ")),
            "designs",
            "Download the table (.csv)",
        )
        downloads.brief(lambda: run.problem.brief, "Download the brief (.toml)")
    st.caption(f"The report draws the best design, the starred ones, and those ticked on {SELECT}.")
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
