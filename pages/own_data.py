"""Own data: load a table, airfoils or hulls; test candidates; put the data right."""

import streamlit as st

from pages.widgets.brief import sidebar
from pages.widgets.common import frame
from pages.widgets.own_data import correcting, loading, managing, testing

with frame.page("Own data"):
    request = sidebar.choose()
    frame.heading(
        "Own data", "Learn from your designs and what you measured. Files stay on this server."
    )
    labels = ["Load", "Test and continue", "Correct results", "Data sets"]
    load, test, correct, manage = st.tabs(labels, key="own_view", on_change="rerun")
    with load, frame.guarded():
        loading.show()
    with test, frame.guarded():
        testing.show(request)
    for tab, part in ((correct, correcting), (manage, managing)):
        if tab.open:  # the first two keep their uploads only as long as they are drawn
            with tab, frame.guarded():
                part.show(request)
