"""Generate with `?run=ID`: a saved run, or the job that is still making it."""

import re

import numpy as np
import streamlit as st

from pages.widgets import (
    background,
    drawings,
    frame,
    memo,
    novelty,
    results,
    series,
    state,
    sweeps,
    verification,
)
from pages.widgets.text import escaped
from rdd_core import brief as briefs
from rdd_core import jobs, registry
from rdd_core.errors import InputError
from rdd_core.jobs import Job, Status
from rdd_core.plots.words import brief_name, summary
from rdd_core.problems.briefing import as_problem
from rdd_core.results import runs
from rdd_core.results.runs import Run
from rdd_core.runtime import storage
from rdd_core.views import Designs

_TABS = ("Results", "Targets", "Gallery", "Novelty")
_SETTINGS = {"count": "Designs", "candidates": "M", "temperature": "α"}


def load(run_id: str) -> Run:
    folder = storage.home() / "runs" / run_id
    if not re.fullmatch(r"\w[\w.-]{0,99}", run_id) or not folder.is_dir():
        raise InputError(f"There is no saved run {run_id[:100]!r}. The Runs page lists them all.")
    stamps = sorted((file.name, file.stat().st_mtime_ns) for file in folder.iterdir())
    return memo.remembered(memo.token("run", folder, stamps), lambda: runs.load(folder))


def show(run_id: str) -> None:
    verification.drop_unless(set())
    st.sidebar.button(
        "Back to the sliders",
        on_click=st.query_params.clear,
        width="stretch",
        help="Generate afresh. Saved runs and running jobs are kept, and listed on Runs.",
    )
    job = jobs.listing().get(run_id)
    if job and job.verb == "optimize" and not job.result.is_dir():
        _making(job)
    else:
        _made(run_id, load(run_id))


def _making(job: Job) -> None:
    problem = as_problem(briefs.parse(job.options["brief"]))
    frame.heading(brief_name(problem), summary(problem))
    st.sidebar.caption("You can leave or reload this page: the work goes on in the background.")
    background.follow(job, _leaders)


def _leaders(job: Job, status: Status) -> None:
    if status.leaders:
        st.markdown("**Leading so far**")
        names = [f"Leader {rank + 1}" for rank in range(len(status.leaders))]
        domain = registry.find(job.options["brief"]["domain"])
        drawings.gallery(domain, Designs(names, np.array(status.leaders)), "leaders")
        st.caption("Not yet scored by the final solver, and not sure to meet the brief.")
    elif status.active:
        st.caption("The leading designs will be drawn here as they are found.")


def _made(run_id: str, run: Run) -> None:
    problem, each = run.problem, series.saved(run_id, run)
    if st.session_state.get("opened_run") != run_id:
        st.session_state["opened_run"] = run_id
        state.adopt(problem.brief)
    state.amend(problem.brief)
    _record(run_id, run)
    frame.heading(brief_name(problem), summary(problem))
    results.verdict(run)
    tabs = st.tabs(_TABS, key="saved_view", on_change="rerun")
    opened = next((index for index, tab in enumerate(tabs) if tab.open), 0)
    with tabs[opened]:
        if _TABS[opened] == "Results":
            both = [series.training(problem, st.empty()), each]
            results.leaders(each)
            results.distributions(both, st.session_state.get("feasible_only", False))
            results.distribution_note(problem)
            results.compliance_switch()
            results.designs(each)
        elif _TABS[opened] == "Gallery":
            results.gallery(each)
        elif _TABS[opened] == "Novelty":
            novelty.show(each)
        elif problem.brief.targets:
            sweeps.targets(each, None, st.empty())
        else:
            st.info("This run had no targets.")


def _record(run_id: str, run: Run) -> None:
    record = run.record
    entries = {"Model": record["model"], "Guided by": record["guide"], "Seed": record["seed"]}
    for name, value in record["settings"].items():
        entries[_SETTINGS.get(name, name.replace("_", " ").capitalize())] = value
    entries["Search"] = f"{record['sampling_seconds']:,.1f} s on {record['device']}"
    with st.sidebar:
        st.markdown(f"**Saved run** {escaped(run_id)}")
        st.caption("  \n".join(f"{escaped(k)}: **{escaped(v)}**" for k, v in entries.items()))
        brief = run.problem.brief.to_toml()
        st.download_button("Download its brief (.toml)", brief, "brief.toml", on_click="ignore")
