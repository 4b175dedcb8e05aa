"""Compare: any designs under the brief, beside a reference."""

from functools import partial

import streamlit as st

from pages.widgets.brief import overview
from pages.widgets.common import cache, fields, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads, drawings, picker, polars, shapes, shortcuts, verdict
from rdd_core.problems.problem import Problem
from rdd_core.reports.words import brief_name
from rdd_core.views import Designs

MOST = shortcuts.MOST_COMPARED


@frame.fragment
def inspection(problem: Problem, designs: Designs) -> None:
    domain, views = problem.domain, problem.domain.views()
    drawings.scene(problem, designs, "scene")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = fields.options(views.inspection_fields, f"compare:{domain.name}:inspect")
    made = cache.token("inspected", problem.brief, designs, options)
    leading, others = st.container(), st.container()
    with leading, st.spinner("Analysing the designs", show_time=True), others:
        found = cache.streamed(made, partial(views.inspect, designs, problem.brief, options))
        drawings.panels(found, "inspection", leading)
    drawings.flow_scene(problem, designs, "flow")
    st.caption(escaped(domain.caveat))


with frame.page("Compare"):
    problem = overview.current_problem()
    domain, key = problem.domain, f"compare:{problem.domain.name}"
    with st.sidebar:
        st.markdown("**Designs**")
        groups = [picker.from_kept(domain, f"{key}:kept", MOST)]
        if picker.library(domain):
            groups.append(picker.from_library(domain, f"{key}:library", MOST))
        groups.append(picker.from_files(domain, f"{key}:files", MOST, shapes=True))
        st.markdown("**Reference**")
        reference = picker.one(domain, f"{key}:reference")
    frame.heading("Compare", f"Designs as they are, judged under the brief: {brief_name(problem)}.")
    chosen = picker.joined(groups)
    if chosen and len(chosen.names) > MOST:
        st.warning(f"Only the first {MOST} of {len(chosen.names)} designs are compared.")
        chosen = picker.subset(chosen, range(MOST))
    designs = picker.joined([chosen, reference])
    answers = st.container()
    designs = shapes.with_shapes(
        problem, designs, picker.shape_files(domain, f"{key}:files")[:MOST]
    )
    if designs is None:
        st.info(
            "Nothing to compare yet. Choose designs in the sidebar, or press Compare under "
            "“Select and export” in any run, or on Shortlist."
        )
        st.page_link("pages/generate.py", label="Go to Generate", icon=frame.ARROW)
        st.stop()

    if designs.shapes:
        with answers:
            shapes.headline(problem, designs)
    if designs.names:
        with answers:
            judged = verdict.verified(problem, designs)
            verdict.compared(judged, designs, with_reference=bool(chosen and reference))
        if designs.notes:
            with st.expander("How the files were read"):
                st.text("\n".join(designs.notes[:200]))
    inspection(problem, designs)
    polars.section(problem, designs)
    if designs.names:
        st.markdown("##### Export")
        exported = chosen or designs
        downloads.designs(domain, exported, verdict.shortfalls(exported.names, judged.table))
