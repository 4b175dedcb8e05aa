"""The sidebar's choice of brief."""

import functools
from collections.abc import Mapping

import streamlit as st

from pages.widgets.shell import link
from pages.widgets.shell.text import escaped
from rdd_core.briefs.loading import load_brief, preset_names
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError

OWN = "(own)"


@functools.cache
def presets() -> Mapping[str, Brief]:
    found = {name: load_brief(name) for name in preset_names()}
    return dict(sorted(found.items(), key=lambda item: item[1].domain))


def brief(stored: Mapping[str, Brief]) -> Brief:
    """One of the presets, of the briefs `stored` with the user's data, or the tab's own."""
    session = st.session_state
    _take_link()
    # The tab holds on to a stored brief, since another tab may store a different one in its place.
    held = session.setdefault("held_briefs", {})
    offered = {**presets(), **stored, **held}
    if "next_brief" in session:
        session["chosen_brief"] = session.pop("next_brief")
    if session.get("chosen_brief") not in offered:
        session["chosen_brief"] = link.opening_preset()
    labels = {
        key: f"{each.name or 'Unnamed'} ({each.domain}{', yours' if key == OWN else ''})"
        for key, each in offered.items()
    }
    key = st.sidebar.selectbox(
        "Brief",
        list(offered),
        format_func=labels.__getitem__,
        key="chosen_brief",
        persist_state="session",
        on_change=_changed,
        help="What to design: operating points, objective and limits. Edit it on the Brief page.",
    )
    if key in stored:
        held[key] = offered[key]
    if fault := session.get("link_fault"):
        st.warning(escaped(f"{fault} This is the app's opening brief instead."))
    return offered[key]


def prefer(key: str, chosen: Brief) -> None:
    """Have this brief chosen, from the next time that the choice is drawn."""
    if key not in presets():
        st.session_state.setdefault("held_briefs", {})[key] = chosen
    st.session_state["next_brief"] = key
    _forget()


def publish(chosen: Brief) -> None:
    """Put the brief in the page's address."""
    link.keep_brief(chosen, next((name for name, p in presets().items() if p == chosen), None))


def _take_link() -> None:
    try:
        linked = link.take_brief()
    except InputError as error:
        st.session_state["link_fault"] = str(error)
        return
    if isinstance(linked, Brief):
        prefer(OWN, linked)
    elif linked:
        prefer(linked, presets()[linked])


def _changed() -> None:
    _forget()
    link.close_run()


def _forget() -> None:
    for key in ("amended_brief", "link_fault", "unread_brief"):
        st.session_state.pop(key, None)
