"""The loop by hand: download candidates, test them, upload the results, and go on."""

import streamlit as st

from pages.widgets.brief import overview, state
from pages.widgets.common import address, cache, counts, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads
from rdd_core.formats.files import Upload
from rdd_core.reports.words import summary
from rdd_core.workflow import columns, data, data_sets
from rdd_core.workflow.options import ProposeOptions
from rdd_core.workflow.propose import propose, worksheet
from rdd_core.workflow.requests import Request


def show(request: Request) -> None:
    overview.changes(request)
    problem = overview.problem_of(request)
    domain, brief = problem.domain, problem.brief
    if not domain.own_data.outputs:
        st.info("Load data with a measured column first, or choose its brief in the sidebar.")
        return
    st.caption(escaped(f"{domain.title}: {summary(problem)}"))
    if added := st.session_state.get(f"added:{domain.name}"):
        st.success(escaped(added[0]))
        for note in added[1:]:
            st.warning(escaped(note))
        if any(map(data_sets.is_warning, added)):
            st.caption("Upload the sheet again once it is right, or go to Correct results.")
    st.markdown("**1. Get candidates**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Half aim at the best that is predicted, and half at what might be better still."
        count = counts.box(
            "Candidates", 1, 200, ProposeOptions.count, about, width=160, key="proposals"
        )
        seed = counts.seed("candidates_seed", width=160)
        pressed = st.button("Propose", type="primary", help="It takes a few seconds.")
    key = f"candidates:{cache.token(brief)}"
    if pressed:
        with frame.progress() as report:
            st.session_state[key] = propose(brief, count=count, seed=seed, report=report)
    if designs := st.session_state.get(key):
        for warning in designs.warnings:
            st.warning(escaped(warning))
        sheet = cache.remembered(cache.token(key, designs), lambda: worksheet(problem, designs))
        st.dataframe(sheet, hide_index=True, placeholder="")
        st.caption(
            "An uncertainty is one standard deviation. Extrapolation is the distance to the "
            "nearest tested design, where 1 is the usual gap between your rows."
        )
        downloads.table(lambda: sheet, "candidates", "Download the candidates (.csv)")
        if not domain.own_data.tabulated:
            downloads.designs(domain, designs)

    st.markdown("**2. Test them, and fill in the empty columns**")
    about = "Any designs with results will do. Write “failed” for a test that gave none."
    file = st.file_uploader("Your results", key=f"results:{domain.name}", help=about)
    about = "Learns from the old and the new rows. The old data and its runs are kept."
    if st.button("Add the results", disabled=not file, help=about) and file:
        more = data.add_results(request.brief, Upload(file.name, file.getvalue()))
        notes = columns.import_notes(more)[len(columns.import_notes(brief)) :]
        st.session_state[f"added:{more.domain}"] = notes
        state.replace(request.changed(brief=more))
        address.close_run()
        st.rerun()
    st.caption("To have a program do the testing, run `rdd simulate` in a terminal.")
