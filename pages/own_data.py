"""Own data: load a table, airfoils or hulls; then test candidates and add their results."""

import streamlit as st

from pages.widgets.brief import sidebar
from pages.widgets.common import frame
from pages.widgets.own_data import loading, testing

with frame.page("Own data"):
    request = sidebar.choose()
    frame.heading(
        "Own data", "Learn from your designs and what you measured. Files stay on this server."
    )
    load, test = st.tabs(["Load", "Test and continue"], key="own_view", on_change="rerun")
    with load, frame.guarded():
        loading.show()
    with test, frame.guarded():
        testing.show(request)
