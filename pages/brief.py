"""Brief: state the problem, starting from a preset or a TOML file, in a short form or in full."""

import streamlit as st

from pages.widgets.brief import editor, metrics, overview, purpose, short_form, state
from pages.widgets.common import address, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads
from rdd_core.briefs.schema import Brief
from rdd_core.domain import complete_brief
from rdd_core.errors import InputError
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request

IN_FULL = "brief_in_full"


def load() -> None:
    if file := st.session_state["brief_file"]:
        with frame.guarded():
            loaded = Request(brief=requests.read_brief(file.getvalue(), file.name))
            loaded.domain()  # a brief of an unknown domain is refused before it is taken
            state.replace(loaded)
            address.close_run()


def drafted(request: Request, in_full: bool) -> Request:
    """Draw the form or the tables, and return the request as edited. The address keeps that."""
    domain, key = request.domain(), state.key("brief")
    brief = state.current().draft or request.brief
    if domain.form and not in_full:
        brief = short_form.edited(domain, domain.form, brief, key)
    else:
        brief = editor.edited(domain, brief, key)
    if complete_brief(domain, brief) == complete_brief(domain, request.brief):
        st.query_params.pop(state.DRAFT, None)
        return request
    if st.query_params.get(state.DRAFT) != (packed := address.pack(brief.to_toml())):
        st.query_params[state.DRAFT] = packed
    return request.with_brief(brief)


def offer_other_view(draft: Request | None, in_full: bool) -> None:
    """The button between the form and the tables. It waits until what is typed can be read."""
    about = "Both show the same brief. The tables have every point, limit, target and setting."
    if (
        st.button("Short form" if in_full else "Full tables", key="other_view", help=about)
        and draft
    ):
        state.redraft(draft.brief)
        st.session_state[IN_FULL] = not in_full
        st.rerun()


with frame.page("Brief"):
    st.sidebar.file_uploader(
        "Load a brief",
        "toml",
        key="brief_file",
        on_change=load,
        max_upload_size=1,
        help="A TOML file, as this page saves and the commands read.",
    )
    request = purpose.choose()
    domain = request.domain()
    in_full = not domain.form or st.session_state.get(IN_FULL, False)
    # The buttons follow the form, but would be out of sight after the tables.
    first, second = st.container(), st.container()
    actions, entries = (first, second) if in_full else (second, first)
    buttons = actions.container(horizontal=True, vertical_alignment="center")
    faults, laid_over = actions.container(), actions.container()
    draft, problem = None, None
    with entries, frame.guarded(faults):
        draft = drafted(request, in_full)
        problem = overview.problem_of(draft)

    def usable() -> Brief:
        if not (draft and problem):
            raise InputError("Nothing was saved: correct that first.")
        return draft.combined()

    with laid_over:
        overview.changes(draft or request)
    with buttons:
        about = "Make this the brief of every page, and go to Generate."
        if st.button("Use it and generate", type="primary", help=about) and draft and problem:
            state.generate(draft)
        if domain.form:
            offer_other_view(draft, in_full)
        downloads.brief(usable, "Save (.toml)", faults)
        about = "Go back to the brief that is in use."
        st.button("Discard changes", on_click=state.replace, args=(request,), help=about)
        if problem and draft != request:
            st.caption(":orange[**Changed, and not in use yet.**]", width="content")
    if problem:
        with st.sidebar:
            if problem.brief.description:
                st.caption(escaped(problem.brief.description))
            overview.in_full(problem, is_open=True)
    if in_full:
        metrics.listing(domain)
