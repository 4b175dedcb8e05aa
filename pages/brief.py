"""Brief: state the problem, starting from a preset or a TOML file."""

import streamlit as st

from pages.widgets import editor, frame, memo, state
from pages.widgets.text import escaped
from rdd_core import brief as briefs
from rdd_core import registry
from rdd_core.formats.files import safe_name
from rdd_core.plots.words import summary
from rdd_core.problems.briefing import as_problem


def load() -> None:
    if file := st.session_state["brief_file"]:
        with frame.guarded():
            state.adopt(briefs.from_toml(file.getvalue(), file.name))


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
            state.adopt(brief)
            st.switch_page("pages/generate.py")
        if problem:
            name = f"{safe_name(brief.name or 'brief')}.toml"
            about = "A file to load here again, or to give to the commands."
            st.download_button("Save (.toml)", brief.to_toml(), name, on_click="ignore", help=about)
        st.button("Discard changes", on_click=discard, help="Go back to the sidebar's brief.")
        if problem:
            changed = problem.brief != domain.complete(original)
            note = ":orange[**Changed, and not in use yet.**] " * changed
            st.caption(note + escaped(summary(problem)), width="stretch")
    st.markdown("**Metrics**")
    st.dataframe(editor.metric_list(domain), hide_index=True)
    st.caption(escaped(f"Parameters can be limited too: {', '.join(domain.parameters)}."))
