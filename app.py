"""The app's navigation. Start it with `rdd`, or with `streamlit run app.py`."""

import streamlit as st

from pages.widgets import startup
from pages.widgets.common import address

PAGES = {
    "": [
        st.Page("pages/brief.py", title="Brief"),
        st.Page("pages/generate.py", title="Generate", default=True),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/shortlist.py", title="Shortlist"),
        st.Page("pages/runs.py", title="Runs"),
        st.Page("pages/own_data.py", title="Own data"),
    ],
    "Models and training": [
        st.Page("pages/models.py", title="Models"),
        st.Page("pages/training.py", title="Training"),
        st.Page("pages/reward_model.py", title="Reward model"),
        st.Page("pages/data.py", title="Training data"),
    ],
}

page = st.navigation(PAGES, position="top")
address.follow(page.url_path)
with startup.loaded(page):
    page.run()
