"""Generate with `?run=ID`: a saved run, or the job that is still making it."""

from pathlib import Path

import numpy as np
import streamlit as st

from pages.widgets.brief import overview as brief_overview
from pages.widgets.brief import state
from pages.widgets.common import address, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import drawings
from pages.widgets.generate import series, tabs
from pages.widgets.runs import best, job_progress, listing, overview, saving, verification
from rdd_core import jobs
from rdd_core.briefs.schema import parse_brief
from rdd_core.errors import InputError
from rdd_core.jobs import Job, Status
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import COLOURS, OPTIMISED
from rdd_core.reports.words import brief_name, summary
from rdd_core.views import Designs
from rdd_core.workflow import requests, saved
from rdd_core.workflow.briefs import as_problem


def show(run_id: str) -> None:
    st.sidebar.button(
        "Back to the sliders",
        on_click=address.close_run,
        width="stretch",
        help="Generate afresh. Saved runs and running jobs are kept, and listed on Runs.",
    )
    job, resumed = jobs.listing().get(run_id), address.is_resumed(run_id)
    if job and job_progress.makes_run(job) and job.status().state != "done":
        _in_progress(job)
    elif folder := saved.find(run_id):
        _finished(folder)
    elif resumed:
        address.close_run()
        st.rerun()
    else:
        raise InputError(
            f"There is no saved run {run_id[:100]!r}: it may have been deleted. "
            "The Runs page lists them all, and the sidebar leads back to the sliders."
        )


def _adopt(problem: Problem, run_id: str) -> None:
    """Make the request behind the run the tab's own, so that Compare and the sliders use it."""
    if st.session_state.get("adopted") != (run_id, state.current().request):
        state.replace(requests.behind(problem.brief, run_id))
        st.session_state["adopted"] = run_id, state.current().request
    with st.sidebar:
        brief_overview.in_full(problem)


def _in_progress(job: Job) -> None:
    verification.drop_unless(())
    problem = as_problem(parse_brief(job.options["brief"]))
    frame.heading(brief_name(problem), summary(problem))
    st.sidebar.caption("You can leave or reload this page: the work goes on in the background.")
    _adopt(problem, job.id)
    brief_overview.changes(state.current().request, fixed=True)
    job_progress.follow(job, _leaders)


def _leaders(job: Job, status: Status) -> None:
    if status.leaders:
        st.markdown("**Leading so far**")
        names = [f"Leader {rank + 1}" for rank in range(len(status.leaders))]
        domain = state.current().request.domain()
        leaders = Designs(names, np.array(status.leaders))
        drawings.gallery(domain, leaders, "leaders", COLOURS[OPTIMISED])
        st.caption("Not yet scored by the final solver, and not sure to meet the brief.")
    elif status.active and job.verb == "optimize":
        st.caption("The leading designs will be drawn here as they are found.")


def _finished(folder: Path) -> None:
    with st.container():
        verification.follow_saved(saved.load(folder))
    run = saved.up_to_date(folder)
    problem, each = run.problem, series.saved(folder.name, run)
    with st.sidebar, frame.guarded():
        _manage(folder)
    _adopt(problem, folder.name)
    if name := saved.notes(folder).name:
        frame.heading(name, f"{brief_name(problem)}: {summary(problem)}")
    else:
        frame.heading(brief_name(problem), summary(problem))
    brief_overview.changes(state.current().request, fixed=True)
    overview.outcome(run)
    label, tab = frame.tabs(tabs.LABELS, "view")
    with tab:
        if label == tabs.RESULTS:
            best.show(each)
            overview.distributions([series.training(problem, st.empty()), each])
            overview.footnotes(run)
        else:
            tabs.show(label, each)


def _manage(folder: Path) -> None:
    st.markdown(f"**Saved run** {escaped(folder.name)}")
    listing.name(folder)
    with st.container(horizontal=True):
        saving.repeat(folder)
        if listing.delete([folder], "run"):
            address.close_run()
            st.switch_page("pages/runs.py")
    st.caption("This page's link reopens the run.")
