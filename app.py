"""The app's navigation. Start it with `rdd`, or with `streamlit run app.py`."""

import streamlit as st

PAGES = [
    st.Page("pages/brief.py", title="Brief"),
    st.Page("pages/generate.py", title="Generate", default=True),
    st.Page("pages/compare.py", title="Compare"),
    st.Page("pages/runs.py", title="Runs"),
    st.Page("pages/own_data.py", title="Own data"),
    st.Page("pages/data.py", title="Data"),
    st.Page("pages/reward_model.py", title="Reward model"),
    st.Page("pages/training.py", title="Training"),
]

st.navigation(PAGES, position="top").run()
