"""Compare: any designs under the brief, beside a reference."""

from functools import partial

import streamlit as st

from pages.widgets import downloads, drawings, fields, frame, memo, picker, state, tables
from pages.widgets.text import escaped
from rdd_core.plots.words import brief_name
from rdd_core.views import Panel

MOST = drawings.MOST - 1

with frame.page("Compare"):
    problem = state.current_problem()
    domain, key = problem.domain, f"compare:{problem.domain.name}"
    with st.sidebar:
        st.markdown("**Designs**")
        groups = [picker.from_kept(domain, f"{key}:kept", MOST)]
        if picker.library(domain):
            groups.append(picker.from_library(domain, f"{key}:library", MOST))
        groups.append(picker.from_files(domain, f"{key}:files", MOST))
        st.markdown("**Reference**")
        reference = picker.one(domain, f"{key}:reference")
    frame.heading("Compare", f"Designs as they are, judged under the brief: {brief_name(problem)}.")
    chosen = picker.joined(groups)
    if chosen and len(chosen.names) > MOST:
        st.warning(f"Only the first {MOST} of {len(chosen.names)} designs are compared.")
        chosen = picker.subset(chosen, range(MOST))
    designs = picker.joined([chosen, reference])
    if designs is None:
        st.info(
            "Nothing to compare yet. Choose designs in the sidebar, or select some in any run "
            "and press Compare."
        )
        st.page_link("pages/generate.py", label="Go to Generate")
        st.stop()

    tables.side_by_side(problem, designs, with_reference=bool(chosen and reference))
    if designs.notes:
        with st.expander("How the files were read"):
            st.text("\n".join(designs.notes[:200]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        downloads.designs(domain, chosen or designs)
    st.markdown("##### Inspection")
    views = domain.views()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = fields.options(views.inspection_fields, f"{key}:inspect")
    st.caption(escaped(domain.caveat))
    solid = st.container()
    with st.spinner("Analysing the designs", show_time=True):
        panels: list[Panel] = memo.remembered(
            memo.token("inspected", problem.brief, designs, options),
            partial(list, views.inspect(designs, problem.brief, options)),
        )
    drawings.panels(panels, "inspection")
    with solid:
        drawings.scene(problem, designs, "scene")
