"""Showing background jobs: progress, curves and cancel."""

import time
from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets.common import address, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import drawings
from rdd_core.jobs import VERBS, Job, Status
from rdd_core.plots import palette
from rdd_core.reports import charts
from rdd_core.reports.series import COLOURS, TUNED, UNGUIDED

_CURVES = {
    "loss": "Denoising loss",
    "median reward": "Median reward at M = 1 [spreads]",
    "median objective": "Median objective at M = 1",
}


def makes_run(job: Job) -> bool:
    return VERBS.get(job.verb) == "runs"


def follow(job: Job, details: Callable[[Job, Status], None] | None = None) -> None:
    """The job's state, live while it runs. Its end reruns the page."""
    was_active = job.status().active

    @st.fragment(run_every=1 if was_active else None)
    def show() -> None:
        with frame.guarded():
            status = job.status()
            if was_active and not status.active:
                st.rerun()
            _state(job, status)
            if details:
                details(job, status)

    show()


def _state(job: Job, status: Status) -> None:
    if status.state == "done":
        st.markdown(escaped(f"{job.title}: done."))
    elif not status.active:
        with st.container(horizontal=True, vertical_alignment="center"):
            if status.state == "failed":
                st.error(escaped(f"{job.title} failed: {status.text}"))
            else:
                st.markdown(escaped(f"{job.title}: {status.text.lower()}."), width="stretch")
            if st.button("Dismiss", key=f"dismiss:{job.id}", help="Delete the job and its log."):
                job.delete()
                if st.session_state.get("open_run") == job.id:
                    address.close_run()
                st.rerun()
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stage = "" if job.title.startswith(status.text) else f": {status.text}"
            text = f"{job.title}{stage} ({time.time() - job.started:,.0f} s so far)"
            st.progress(min(status.done, 1.0), escaped(text))
            if st.button("Cancel", key=f"cancel:{job.id}", help="Stop it, and keep nothing."):
                job.cancel()
                st.toast("Stopping at the next step.")


def curves(job: Job, status: Status) -> None:
    table = pd.DataFrame(status.curves)
    names = [name for name in table if name != "step"]
    colours = {"train": UNGUIDED, "finetune": TUNED}
    colour = COLOURS.get(colours.get(job.verb, ""), palette.colour(0))
    for name, column in zip(names, st.columns(max(len(names), 1)), strict=False):
        figure = charts.axes("Step" if job.verb == "train" else "Round", "", 220)
        mode = "lines+markers" if len(table) < 50 else "lines"
        figure.add_scatter(x=table.get("step"), y=table[name], mode=mode, line_color=colour)
        with column:
            st.caption(escaped(_CURVES.get(name, name)))
            drawings.show(figure, f"curve-{job.id}-{name}")
