"""Generate as the sliders drive it."""

from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from pages.widgets.brief import overview as brief_overview
from pages.widgets.brief import sidebar, state
from pages.widgets.common import address, cache, choices, frame
from pages.widgets.generate import controls, series, sliders, start, sweeps, tabs, trial
from pages.widgets.generate.series import Sampling
from pages.widgets.runs import best, job_progress, overview, saving, verification
from rdd_core import jobs
from rdd_core.errors import InputError
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import GUIDED, TUNED, UNGUIDED, Series
from rdd_core.reports.words import brief_name, summary
from rdd_core.workflow import models
from rdd_core.workflow.options import XGBOOST

_START = "Start from my design"
_SWEEP = "Sweep over M"


def show() -> None:
    problem, sampling, top = _sidebar()
    title, actions = st.columns([3, 2], vertical_alignment="top")
    with title:
        frame.heading(brief_name(problem), summary(problem))
    buttons = actions.container(horizontal=True, horizontal_alignment="right")
    bar = actions.container(key="status").empty()
    brief_overview.changes(state.current().request)
    controls.require_model(problem.domain, sampling.model)
    if sampling.reward == XGBOOST:
        controls.offer_reward_model(problem)
        return
    plans, name = series.plans(problem, sampling)
    with buttons:
        _optimise(problem, sampling, top)
        about = "Keep these designs, to name, reopen and compare on Runs."
        save = st.button("Save run", help=about)
    outcome, beside = st.columns([3, 1])
    with beside:
        if TUNED in plans:
            _choose_series(problem, plans, name)
        else:
            _offer_finetuning(problem, sampling)
    label, tab = frame.tabs((*tabs.LABELS, _SWEEP), "view")

    verification.drop_unless({series.key(problem, plans[name])})
    each = series.generated(name, problem, plans[name], bar)
    with bar.container():
        each = verification.verified(each, top)
    with outcome:
        if save:
            with frame.guarded():
                address.open_run(saving.save(each).name)
        overview.outcome(each.run)
    with tab:
        if label == tabs.RESULTS:
            _results(each, plans)
        elif label == _SWEEP:
            sweeps.over_candidates(problem, plans, st.empty())
        else:
            tabs.show(label, each, plans[name])


def _results(each: Series, plans: dict[str, Sampling]) -> None:
    """Draw the Results tab. Its plots do not wait for a second guided series, but are redrawn."""
    problem = each.run.problem
    best.show(each)
    plots, notes, bar = st.empty(), st.container(), st.empty()
    training = series.training(problem, bar)

    def draw(names: Iterable[str], key: str = "") -> None:
        found = [series.generated(name, problem, plans[name], bar) for name in names]
        with plots.container():
            overview.distributions([training, *found], key)

    ready = [n for n, p in plans.items() if n == UNGUIDED or cache.known(series.key(problem, p))]
    if len(ready) < len(plans):
        draw(ready, "-so-far")
    draw(plans)
    with notes:
        overview.footnotes(each.run)


def _choose_series(problem: Problem, plans: dict[str, Sampling], shown: str) -> None:
    """A short way to choose the model of either guided series."""

    def choose(model_id: str) -> None:
        # The usual model is not pinned, or one tuned for this brief would follow to the next.
        usual, name = series.plans(problem, replace(plans[shown], model=None))
        controls.use_model(problem.domain, None if model_id == usual[name].model else model_id)

    choices.by_id(
        "Designs from",
        {str(plans[name].model): name for name in (TUNED, GUIDED)},
        plans[shown].model,
        choose,
        "A model is fine-tuned for this brief, so there are two guided series. The verdict, the "
        "thumbnails and the other tabs are about this one.",
    )


def _sidebar() -> tuple[Problem, Sampling, int]:
    """The problem, how to sample it, and how many designs to verify.

    The reward is left as "xgboost" only if there is no reward model to use.
    """
    request = sidebar.choose()
    domain, scale = request.domain(), 1.0
    with st.sidebar:
        settings = sliders.show()
        for_start = st.expander(_START, st.session_state.get("start_open", False))
        if domain.rules.target_fields or request.brief.targets:
            with st.expander("Targets"):
                scale = trial.edit(domain)
        with for_start:
            start.edit(domain)
        model, reward = controls.model(domain), controls.reward_kind(domain)
        under_reward = st.container()
        top = controls.number_to_verify(domain)
    request = state.current().request
    try:
        problem = brief_overview.problem_of(request)
    except InputError as error:
        brief_overview.changes(request)  # clearing one of these is the way on
        if request.start and domain.rules.start_fields:
            where = f"The start's own boxes are in the sidebar, under “{_START}”."
            raise InputError(f"{error} {where}") from None
        raise
    with st.sidebar:
        brief_overview.in_full(problem)
    if reward == XGBOOST:
        with under_reward:
            reward = controls.reward_model(problem) or XGBOOST
    return problem, Sampling(model, reward, **settings, guidance_scale=scale), top


def _job_options(problem: Problem, sampling: Sampling) -> dict[str, object]:
    return {
        "brief": problem.brief.content(),
        "model": sampling.model,
        "reward": sampling.reward,
        "seed": sampling.seed,
    }


def _offer_finetuning(problem: Problem, sampling: Sampling) -> None:
    for job in jobs.listing().values():
        if job.verb == "finetune" and models.was_made_for(job.options.get("brief"), problem):
            state_of_job = job.status().state
            if state_of_job not in ("done", "cancelled"):
                job_progress.follow(job)
            if state_of_job in ("starting", "running"):
                return
            break
    about = "No model leans towards this brief yet. Train one in the background, for a new series."
    if st.button("Fine-tune for this brief", help=about, width="stretch"):
        title = f"Fine-tuning for {brief_name(problem)}"
        with frame.guarded():
            jobs.start("finetune", title, **_job_options(problem, sampling))
            st.rerun()


def _optimise(problem: Problem, sampling: Sampling, top: int) -> None:
    pressed = st.button(
        "Optimise",
        type="primary",
        help="The whole method, for the best designs: fine-tune, sample, polish and verify. It "
        "takes up to a minute or so in the background, sets M and α itself, and saves the run.",
    )
    with st.popover("Options", help="The algorithm and the effort of Optimise."):
        algorithm = controls.algorithm("optimise_algorithm")
        effort = st.select_slider(
            "Effort",
            (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
            1.0,
            format_func="{:g}×".format,
            key="effort",
            persist_state="session",
            help="Scales the length of the search, and so the wait. More finds better designs.",
        )
    if pressed:
        options = _job_options(problem, sampling)
        options |= {"count": sampling.count, "algorithm": algorithm, "effort": effort}
        title, request = f"Optimising {brief_name(problem)}", state.current().request
        with frame.guarded():
            saving.start_run("optimize", title, request, options | {"verify": top})
