"""Generate with `?run=ID`: a saved run, or the job that is still making it."""

from pathlib import Path

import numpy as np
import streamlit as st

from pages.widgets.generating import series, verification
from pages.widgets.shell import background, frame, link, state
from pages.widgets.shell.text import escaped
from pages.widgets.showing import drawings, results, run_tabs
from pages.widgets.stored import kept, shelf
from rdd_core import jobs, registry
from rdd_core.briefs.schema import parse_brief
from rdd_core.jobs import Job, Status
from rdd_core.reports.series import COLOURS, OPTIMISED
from rdd_core.reports.words import brief_name, summary
from rdd_core.results import annotations
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_problem


def show(run_id: str) -> None:
    verification.drop_unless(set())
    st.sidebar.button(
        "Back to the sliders",
        on_click=link.close_run,
        width="stretch",
        help="Generate afresh. Saved runs and running jobs are kept, and listed on Runs.",
    )
    job = jobs.listing().get(run_id)
    if job and background.makes_run(job) and job.status().state != "done":
        _making(job)
    else:
        _made(kept.find(run_id))


def _making(job: Job) -> None:
    problem = as_problem(parse_brief(job.options["brief"]))
    frame.heading(brief_name(problem), summary(problem))
    st.sidebar.caption("You can leave or reload this page: the work goes on in the background.")
    background.follow(job, _leaders)


def _leaders(job: Job, status: Status) -> None:
    if status.leaders:
        st.markdown("**Leading so far**")
        names = [f"Leader {rank + 1}" for rank in range(len(status.leaders))]
        domain = registry.find(job.options["brief"]["domain"])
        leaders = Designs(names, np.array(status.leaders))
        drawings.gallery(domain, leaders, "leaders", COLOURS[OPTIMISED])
        st.caption("Not yet scored by the final solver, and not sure to meet the brief.")
    elif status.active and job.verb == "optimize":
        st.caption("The leading designs will be drawn here as they are found.")


def _made(folder: Path) -> None:
    run = kept.load(folder)
    problem, each = run.problem, series.saved(folder.name, run)
    kept.place(each, folder)
    state.adopt(problem.brief)
    state.amend(problem.brief)
    with st.sidebar, frame.guarded():
        _manage(folder)
    name = annotations.read(folder).name
    about = f"{brief_name(problem)}: " * bool(name) + summary(problem)
    frame.heading(name or brief_name(problem), about)
    results.verdict(run)
    label, tab = frame.tabs(run_tabs.LABELS, "view")
    with tab:
        if label == run_tabs.RESULTS:
            results.leaders(each)
            results.distributions([series.training(problem, st.empty()), each])
            results.footnotes(run)
        else:
            run_tabs.show(label, each)


def _manage(folder: Path) -> None:
    st.markdown(f"**Saved run** {escaped(folder.name)}")
    shelf.name(folder)
    with st.container(horizontal=True):
        kept.repeat(folder)
        if shelf.delete([folder], "run"):
            link.close_run()
            st.switch_page("pages/runs.py")
    st.caption("This page's link reopens the run.")
