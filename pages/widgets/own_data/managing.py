"""The user's stored sets of data: using, renaming and deleting them."""

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address, frame
from pages.widgets.common.text import counted, escaped
from rdd_core.workflow import data_sets, requests
from rdd_core.workflow.data_sets import DataSet
from rdd_core.workflow.requests import Request


def show(request: Request) -> None:
    if not (stored := data_sets.stored()):
        st.info("No data has been loaded yet.")
        return
    st.caption("Each change of the rows makes a new version, which is listed here with the old.")
    for each in stored.values():
        with st.container(horizontal=True, vertical_alignment="bottom", border=True):
            _entry(each, request)


def _entry(data: DataSet, request: Request) -> None:
    key, is_current = f"data-name:{data.id}:{data.title}", data.id == request.brief.domain

    def rename() -> None:
        with frame.guarded():
            data_sets.rename(data.id, st.session_state[key])
            if is_current:
                brief = data_sets.renamed(request.brief, data.title, st.session_state[key])
                state.replace(request.changed(brief=brief))

    st.text_input(
        f"Name of {data.id}",
        data.title,
        key=key,
        on_change=rename,
        width=320,
        help="Type a name and press Enter. Links, commands and runs go on using the id.",
    )
    about = "Makes its latest brief that of every page."
    if st.button("Use", key=f"use:{data.id}", disabled=is_current or not data.briefs, help=about):
        _switch(Request(brief=data.briefs[0]))
    with st.popover("Delete", help="Remove it from the disk. It asks first.", key=f"ask:{data.id}"):
        st.markdown(
            escaped(f"Delete {data.title}, with its briefs and models? This cannot be undone.")
        )
        about = "Its runs still open and export, and your own file is not touched."
        if st.button("Yes, delete it", type="primary", key=f"delete:{data.id}", help=about):
            data_sets.delete(data.id)
            if is_current:
                state.current().own = None
                _switch(Request(brief=requests.presets()[requests.opening_preset()]))
            st.rerun()
    facts = [counted(data.rows, "row"), counted(len(data.briefs), "brief")]
    facts += [f"the latest is “{data.briefs[0].name}”"] if data.briefs else []
    st.caption(escaped(" · ".join([*facts, *(["in use"] if is_current else [])])))


def _switch(request: Request) -> None:
    state.replace(request)
    address.close_run()
    st.rerun()
