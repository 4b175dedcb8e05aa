"""The sidebar's choice of brief."""

from collections.abc import Mapping

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address, choices
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.workflow import requests
from rdd_core.workflow.requests import Request

OWN = "(own)"


def choose(known: Mapping[str, Brief] | None = None) -> Request:
    """Draw the choice among the `known` briefs and the tab's own, and return the tab's request."""
    briefs, chosen = offered(known or requests.known_briefs())
    labels = {
        name: f"{brief.name or 'Unnamed'} ({brief.domain}{', yours' if name == OWN else ''})"
        for name, brief in briefs.items()
    }
    about = "What to design: operating points, objective and limits. Edit it on the Brief page."
    with st.sidebar:
        choices.by_id("Brief", labels, chosen, lambda name: switch(briefs[name]), about)
    link_fault()
    return state.current().request


def offered(known: Mapping[str, Brief]) -> tuple[dict[str, Brief], str]:
    """The `known` briefs and the tab's own by name, and the name of the one that is in use."""
    now, briefs = state.current(), dict(known)
    chosen = next((name for name, brief in briefs.items() if brief == now.request.brief), OWN)
    if chosen == OWN:
        now.own = now.request.brief
    if now.own:
        briefs[OWN] = now.own
    return briefs, chosen


def switch(brief: Brief) -> None:
    """Make this the tab's brief. That ends any trial and start, which belong to the old one."""
    state.replace(Request(brief=brief))
    address.close_run()


def link_fault() -> None:
    """Say so if the tab's link could not be read."""
    if fault := state.current().fault:
        st.warning(escaped(f"{fault} This is the app's opening brief instead."))
