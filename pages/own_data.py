"""Own data: load a table, airfoils or hulls; then test candidates and add their results."""

import streamlit as st

from pages.widgets.asking import by_hand, choice, loading
from pages.widgets.shell import frame, state

with frame.page("Own data"):
    brief = state.choose_brief()
    choice.publish(brief)
    frame.heading(
        "Own data", "Learn from your designs and what you measured. Files stay on this server."
    )
    load, test = st.tabs(["Load", "Test and continue"], key="own_view", on_change="rerun")
    with load, frame.guarded():
        loading.show()
    with test, frame.guarded():
        by_hand.show(brief)
