"""Brief: state the problem, starting from a preset or a TOML file."""

import streamlit as st

from pages.widgets.brief import editor, overview, sidebar, state
from pages.widgets.common import address, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads
from rdd_core.briefs.schema import Brief
from rdd_core.domain import complete_brief
from rdd_core.errors import InputError
from rdd_core.reports.words import summary
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request


def load() -> None:
    if file := st.session_state["brief_file"]:
        with frame.guarded():
            loaded = Request(brief=requests.read_brief(file.getvalue(), file.name))
            loaded.domain()  # a brief of an unknown domain is refused before it is taken
            state.replace(loaded)
            address.close_run()


def drafted(request: Request) -> Request:
    """Draw the editor, and return the request with its edits. The address keeps those."""
    domain = request.domain()
    brief = editor.edited(domain, state.current().draft or request.brief, state.key("brief"))
    if complete_brief(domain, brief) == complete_brief(domain, request.brief):
        st.query_params.pop(state.DRAFT, None)
        return request
    if st.query_params.get(state.DRAFT) != (packed := address.pack(brief.to_toml())):
        st.query_params[state.DRAFT] = packed
    return request.with_brief(brief)


with frame.page("Brief"):
    request = sidebar.choose()
    domain = request.domain()
    st.sidebar.file_uploader(
        "Or load a brief",
        "toml",
        key="brief_file",
        on_change=load,
        max_upload_size=1,
        help="A TOML file, as this page saves and the commands read.",
    )
    frame.heading("Brief", "Start from the brief in the sidebar, and change what you need.")
    buttons = st.container(horizontal=True, vertical_alignment="center")
    faults, laid_over = st.container(), st.container()
    draft, problem = request, None
    with frame.guarded(faults):
        draft = drafted(request)
        problem = overview.problem_of(draft)

    def usable() -> Brief:
        if not problem:
            raise InputError("Nothing was saved: correct that first.")
        return draft.combined()

    with laid_over:
        overview.changes(draft)
    with buttons:
        about = "Make this the brief of every page, and go to Generate."
        if st.button("Use it and generate", type="primary", help=about) and problem:
            state.generate(draft)
        downloads.brief(usable, "Save (.toml)", faults)
        about = "Go back to the sidebar's brief."
        st.button("Discard changes", on_click=state.replace, args=(request,), help=about)
        if problem:
            note = "" if draft == request else ":orange[**Changed, and not in use yet.**] "
            st.caption(note + escaped(summary(problem)), width="stretch")
    listed = st.expander("The metrics that a brief can name", key="metrics", on_change="rerun")
    if listed.open:
        listed.dataframe(editor.metric_list(domain), hide_index=True)
        listed.caption(escaped(f"Parameters can be limited too: {', '.join(domain.parameters)}."))
