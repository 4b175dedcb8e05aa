"""Brief: state the problem, starting from a preset or a TOML file."""

import streamlit as st

from pages.widgets.asking import choice, editor
from pages.widgets.shell import frame, link, memo, state
from pages.widgets.shell.text import escaped
from pages.widgets.showing import downloads
from rdd_core import registry
from rdd_core.briefs.loading import brief_from_toml
from rdd_core.domain import complete_brief
from rdd_core.reports.words import summary
from rdd_core.workflow.briefs import as_problem


def load() -> None:
    if file := st.session_state["brief_file"]:
        with frame.guarded():
            state.adopt(brief_from_toml(file.getvalue(), file.name))
            link.close_run()


def discard() -> None:
    st.session_state["drafts"] = st.session_state.get("drafts", 0) + 1


with frame.page("Brief"):
    original = state.choose_brief()
    domain = registry.find(original.domain)
    st.sidebar.file_uploader(
        "Or load a brief",
        "toml",
        key="brief_file",
        on_change=load,
        max_upload_size=1,
        help="A TOML file, as this page saves and the commands read.",
    )
    frame.heading("Brief", "Start from the brief in the sidebar, and change what you need.")
    outcome = st.container()
    key, problem = f"draft:{memo.token(original)}:{st.session_state.get('drafts', 0)}", None
    with frame.guarded(outcome):
        brief = editor.edited(domain, original, key)
        problem = as_problem(brief)
    with outcome.container(horizontal=True, vertical_alignment="center"):
        about = "Make this the brief of every page, and go to Generate."
        if st.button("Use it and generate", type="primary", disabled=not problem, help=about):
            state.generate(brief)
        if problem:
            downloads.brief(brief, "Save (.toml)")
        st.button("Discard changes", on_click=discard, help="Go back to the sidebar's brief.")
        if problem:
            changed = problem.brief != complete_brief(domain, original)
            choice.publish(brief if changed else original)
            note = ":orange[**Changed, and not in use yet.**] " * changed
            st.caption(note + escaped(summary(problem)), width="stretch")
    listed = st.expander("The metrics that a brief can name", key="metrics", on_change="rerun")
    if listed.open:
        listed.dataframe(editor.metric_list(domain), hide_index=True)
        listed.caption(escaped(f"Parameters can be limited too: {', '.join(domain.parameters)}."))
