"""Generate: designs for the brief as the sliders move, or a saved run."""

import streamlit as st

from pages.widgets.common import frame
from pages.widgets.generate import live, saved_run

with frame.page("Generate"):
    if run_id := st.query_params.get("run"):
        saved_run.show(run_id)
    else:
        live.show()
