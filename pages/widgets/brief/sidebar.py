"""The sidebar's choice of brief."""

from collections.abc import Mapping

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address, choices
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request

_OWN = "(own)"


def choose(known: Mapping[str, Brief] | None = None) -> Request:
    """Draw the choice among the `known` briefs and the tab's own, and return the tab's request.

    Choosing another brief ends any trial and start, which belong to the old one.
    """
    now, offered = state.current(), dict(known or requests.known_briefs())
    chosen = next((name for name, brief in offered.items() if brief == now.request.brief), _OWN)
    if chosen == _OWN:
        now.own = now.request.brief
    if now.own:
        offered[_OWN] = now.own

    def switch(name: str) -> None:
        state.replace(Request(brief=offered[name]))
        address.close_run()

    labels = {
        name: f"{brief.name or 'Unnamed'} ({brief.domain}{', yours' if name == _OWN else ''})"
        for name, brief in offered.items()
    }
    about = "What to design: operating points, objective and limits. Edit it on the Brief page."
    with st.sidebar:
        choices.by_id("Brief", labels, chosen, switch, about)
    if now.fault:
        st.warning(escaped(f"{now.fault} This is the app's opening brief instead."))
    return now.request
