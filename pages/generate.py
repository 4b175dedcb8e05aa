"""Generate: designs for the brief as the sliders move, or a saved run."""

import streamlit as st

from pages.widgets.generating import live
from pages.widgets.shell import frame
from pages.widgets.stored import saved

with frame.page("Generate"):
    if run_id := st.query_params.get("run"):
        saved.show(run_id)
    else:
        live.show()
