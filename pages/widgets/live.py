"""Generate as the sliders drive it."""

from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets import (
    aims,
    background,
    controls,
    frame,
    memo,
    novelty,
    results,
    series,
    state,
    sweeps,
    verification,
)
from pages.widgets.controls import Sampling
from pages.widgets.text import escaped
from rdd_core import jobs, registry, workflow, workspace
from rdd_core.plots.series import GUIDED, TRAINING, TUNED, UNGUIDED, Series
from rdd_core.plots.words import brief_name, summary
from rdd_core.problems.briefing import as_problem
from rdd_core.problems.problem import Problem
from rdd_core.results import comparing
from rdd_core.results.runs import Run

_TABS = ("Results", "Targets", "Gallery", "Novelty", "Sweep over M")


def show() -> None:
    problem, sampling, top = _sidebar()
    title, actions = st.columns([3, 2], vertical_alignment="top")
    with title:
        frame.heading(brief_name(problem), summary(problem))
    buttons = actions.container(horizontal=True, horizontal_alignment="right")
    status = actions.container(key="status")
    bar = status.empty()
    if sampling.reward != "physics":
        sampling = replace(sampling, reward=_reward_model(problem, bar))
    plans = series.plans(problem, sampling)
    with buttons:
        _optimise(problem, sampling)
    verdict = st.container()
    tabs = dict(zip(_TABS, st.tabs(_TABS, key="view", on_change="rerun"), strict=True))
    with tabs["Results"]:
        best, plots = st.container(), st.empty()
        offer = st.container(horizontal=True, vertical_alignment="center", gap="medium")

    verification.drop_unless({series.key(problem, plan) for plan in plans.values()})
    all_series = _sampled(problem, plans, bar, plots if tabs["Results"].open else None)
    name = GUIDED
    with offer:
        results.compliance_switch()
        if TUNED in plans:
            name = _choose_series()
        elif tabs["Results"].open:
            _offer_finetuning(problem, sampling)
    with bar.container():
        each = verification.latest(all_series[name], top)
    with verdict:
        results.verdict(each.run)
    with buttons:
        about = "Keep these designs, under a link that reopens them."
        st.button("Save run", on_click=_save, args=(each.run,), help=about)

    opened = next((label for label, tab in tabs.items() if tab.open), _TABS[0])
    with tabs[opened]:
        if opened == "Results":
            with best:
                results.leaders(each)
            results.designs(each)
        elif opened == "Gallery":
            results.gallery(each)
        elif opened == "Novelty":
            novelty.show(each)
        elif opened == "Sweep over M":
            sweeps.over_candidates(problem, plans, st.empty())
        elif problem.brief.targets:
            sweeps.targets(all_series[name], plans[name], st.empty())
        else:
            st.info("This brief has no targets. Add some under Targets in the sidebar.")


def _sidebar() -> tuple[Problem, Sampling, int]:
    """The problem, how to sample it, and how many designs to verify."""
    brief = state.choose_brief()
    domain, top = registry.find(brief.domain), 0
    with st.sidebar:
        sampling = controls.sampling(domain)
        if domain.target_fields or brief.targets:
            with st.expander("Targets"):
                brief, scale = aims.targets(domain, brief)
                sampling = replace(sampling, guidance_scale=scale)
        with st.expander("Start from my design", st.session_state.get("start_open", False)):
            brief = aims.start(domain, brief)
        if verifier := domain.verifier():
            top = st.number_input(
                f"Verify the best by {escaped(verifier)}",
                0,
                200,
                10,
                5,
                key="verify",
                persist_state="session",
                help="After the plots are drawn, this slower and better solver checks designs "
                "down the table until so many are confirmed. 0 turns it off.",
            )
    problem = as_problem(brief)
    state.amend(brief)
    return problem, sampling, top


def _sampled(
    problem: Problem, plans: dict[str, Sampling], bar: DeltaGenerator, plots: DeltaGenerator | None
) -> dict[str, Series]:
    """Every series. The plots are drawn without the fine-tuned one if that has yet to be made."""
    found = {TRAINING: series.training(problem, bar)}
    found |= {
        name: series.generated(name, problem, plans[name], bar) for name in (UNGUIDED, GUIDED)
    }
    feasible_only = st.session_state.get("feasible_only", False)
    if TUNED in plans:
        if plots and not memo.known(series.key(problem, plans[TUNED])):
            with plots.container():
                results.distributions(list(found.values()), feasible_only, "-so-far")
        found[TUNED] = series.generated(TUNED, problem, plans[TUNED], bar)
    if plots:
        with plots.container():
            results.distributions(list(found.values()), feasible_only)
            results.distribution_note(problem)
    return found


def _choose_series() -> str:
    return st.radio(
        "Take the designs from",
        (TUNED, GUIDED),
        horizontal=True,
        key="series",
        persist_state="session",
        help="Which series the verdict, the table and the other tabs are about.",
    )


def _reward_model(problem: Problem, bar: DeltaGenerator) -> str:
    """The folder of the newest reward model for the problem. Without one, the page stops."""
    if not comparing.reward_models(problem):
        st.info("No XGBoost model has been trained for this brief and these targets yet.")
        if st.button("Train one now", type="primary", help="With the usual settings."):
            with frame.progress(bar) as report:
                workflow.fit(problem.brief, report=report)
            st.rerun()
        st.page_link("pages/reward_model.py", label="Or choose its settings on Reward model")
        st.stop()
    return str(next(iter(comparing.reward_models(problem))))


def _job_options(problem: Problem, sampling: Sampling) -> dict[str, object]:
    return {
        "brief": problem.brief.content(),
        "model": Path(sampling.model).name,
        "reward": sampling.reward,
        "seed": sampling.seed,
    }


def _offer_finetuning(problem: Problem, sampling: Sampling) -> None:
    for job in jobs.listing().values():
        if job.verb == "finetune" and comparing.same_task(job.options.get("brief"), problem):
            state_of_job = job.status().state
            if state_of_job not in ("done", "cancelled"):
                with st.container():
                    background.follow(job)
            if state_of_job in ("starting", "running"):
                return
            break
    about = "Runs in the background, and keeps the model for this brief."
    if st.button("Fine-tune for this brief", help=about):
        title = f"Fine-tuning for {brief_name(problem)}"
        jobs.start("finetune", title, **_job_options(problem, sampling))
        st.rerun()
    st.caption("No model is tuned for it yet. One would add a fourth series.")


def _optimise(problem: Problem, sampling: Sampling) -> None:
    pressed = st.button(
        "Optimise",
        type="primary",
        help="The whole method, for the best designs: fine-tune, sample, polish and verify. It "
        "takes a minute or so in the background, sets M and α itself, and saves the run.",
    )
    with st.popover("Options", help="Of Optimise."):
        algorithm = controls.algorithm("optimise_algorithm")
        effort = st.select_slider(
            "Effort",
            (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
            1.0,
            format_func="{:g}×".format,
            key="effort",
            persist_state="session",
            help="Scales the length of the search.",
        )
    if pressed:
        options = _job_options(problem, sampling)
        options |= {"count": sampling.count, "algorithm": algorithm, "effort": effort}
        st.query_params["run"] = jobs.start(
            "optimize", f"Optimising {brief_name(problem)}", **options
        ).id
        st.session_state["opened_run"] = st.query_params["run"]
        st.rerun()


def _save(run: Run) -> None:
    with frame.guarded():
        folder = workspace.new_folder("runs")
        run.save(folder)
        st.query_params["run"] = st.session_state["opened_run"] = folder.name
        st.toast("Saved. This page's link reopens it.")
