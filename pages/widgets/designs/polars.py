"""Polars of any designs by the domain's best solver, and their downloads."""

import streamlit as st

from pages.widgets.common import cache, fields, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads, drawings
from rdd_core.formats.files import zipped
from rdd_core.problems.problem import Problem
from rdd_core.views import Designs, Polar, Polars
from rdd_core.workflow.polar import sweep


@frame.fragment
def section(problem: Problem, designs: Designs) -> None:
    """Draw nothing for a domain that has no polars. A sweep is slow, so it waits for its button."""
    domain, brief = problem.domain, problem.brief
    if not (maker := domain.views().polars):
        return
    st.markdown("##### Polars to download")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = fields.boxes(maker.fields, f"polars:{domain.name}")
        about = "A polar of each design under each of the brief's conditions, less those set here."
        pressed = st.button("Sweep", key="sweep_polars", type="primary", help=about)
    conditions = fields.read(maker.fields, typed)
    made = cache.token("polars", brief, designs, conditions)
    if not (pressed or cache.known(made)):
        return
    with frame.progress() as report:
        polars = cache.remembered(made, lambda: sweep(brief, designs, conditions, report))
    _download(maker, polars)
    drawings.panels(maker.draw(polars), "polars")
    if notes := [f"{each.name}, {each.label}: {note}" for each in polars for note in each.notes]:
        st.caption(escaped(" ".join(notes)))


def _download(maker: Polars, polars: list[Polar]) -> None:
    row, messages = st.container(horizontal=True, vertical_alignment="bottom"), st.container()

    def make() -> downloads.File:
        files = maker.write(polars, kind)
        if len(files) == 1:
            return downloads.File(*files.popitem())
        return downloads.File(f"polars-{kind}.zip", zipped(files))

    with row:
        kind = st.selectbox(
            "Polar format",
            list(maker.formats),
            format_func=maker.formats.__getitem__,
            key="polar_format",
            persist_state="session",
            width=280,
            help="One file comes as it is, and several as a zip.",
        )
        about = "The polars that are drawn below."
        downloads.button("Download polars", make, "download_polars", about, messages=messages)
