"""The loop by hand: download candidates, test them, upload the results, and go on."""

import streamlit as st

from pages.widgets.generating import sliders
from pages.widgets.shell import frame, link, memo, state
from pages.widgets.shell.text import escaped
from pages.widgets.showing import downloads
from rdd_core.briefs.schema import Brief
from rdd_core.formats.files import Upload
from rdd_core.own_data.domain import measured_domain
from rdd_core.reports.words import summary
from rdd_core.simulation import loop
from rdd_core.workflow import data
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.propose import propose, worksheet


def show(brief: Brief) -> None:
    problem = as_problem(brief)
    domain = problem.domain
    if not domain.own_data.outputs:
        st.info("Load data with a measured column first, or choose its brief in the sidebar.")
        return
    st.caption(escaped(f"{domain.title}: {summary(problem)}"))
    if added := st.session_state.get(f"added:{domain.name}"):
        st.success(escaped(added))
    st.markdown("**1. Get candidates**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Half aim at the best that is predicted, and half at what might be better still."
        count = st.number_input(
            "Candidates",
            1,
            200,
            loop.BATCH,
            width=160,
            key="proposals",
            persist_state="session",
            help=about,
        )
        with st.container(width=160):
            seed = sliders.seed("candidates_seed")
        pressed = st.button("Propose", type="primary", help="It takes a few seconds.")
    key = f"candidates:{memo.token(brief)}"
    if pressed:
        with frame.progress() as report:
            st.session_state[key] = propose(brief, count=count, seed=seed, report=report)
    if designs := st.session_state.get(key):
        sheet = worksheet(domain, designs)
        st.dataframe(sheet, hide_index=True, placeholder="")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            downloads.table(lambda: sheet, "candidates", "Download the candidates (.csv)")
            if not domain.own_data.tabulated:
                downloads.designs(domain, designs)

    st.markdown("**2. Test them, and fill in the empty columns**")
    about = "Any designs with results will do. Rows without a result are skipped."
    file = st.file_uploader("Your results", key=f"results:{domain.name}", help=about)
    about = "Learns from the old and the new rows. The old data and its runs are kept."
    if st.button("Add the results", disabled=not file, help=about) and file:
        more = data.add_results(brief, Upload(file.name, file.getvalue()))
        notes = measured_domain(more).own_data.card.notes
        st.session_state[f"added:{more.domain}"] = " ".join(
            notes[len(measured_domain(brief).own_data.card.notes) :]
        )
        state.adopt(more)
        link.close_run()
        st.rerun()
    st.caption("To have a program do the testing, run `rdd simulate` in a terminal.")
