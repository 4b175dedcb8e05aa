"""Generate as the sliders drive it."""

from collections.abc import Iterable
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.asking import aims
from pages.widgets.generating import controls, series, sliders, sweeps, verification
from pages.widgets.generating.controls import Sampling
from pages.widgets.shell import background, frame, link, memo, state
from pages.widgets.shell.text import escaped
from pages.widgets.showing import results, run_tabs
from pages.widgets.stored import kept
from rdd_core import jobs, registry
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import GUIDED, TUNED, UNGUIDED, Series
from rdd_core.reports.words import brief_name, summary
from rdd_core.results import comparing
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.fit import fit

_SWEEP = "Sweep over M"


def show() -> None:
    problem, sampling, top = _sidebar()
    title, actions = st.columns([3, 2], vertical_alignment="top")
    with title:
        frame.heading(brief_name(problem), summary(problem))
    buttons = actions.container(horizontal=True, horizontal_alignment="right")
    bar = actions.container(key="status").empty()
    if sampling.reward != "physics":
        sampling = replace(sampling, reward=_reward_model(problem, bar))
    plans = series.plans(problem, sampling)
    with buttons:
        _optimise(problem, sampling)
        about = "Keep these designs, to name, reopen and compare on Runs."
        saving = st.button("Save run", help=about)
    verdict, beside = st.columns([3, 1])
    with beside:
        name = _choose_series() if TUNED in plans else GUIDED
        if TUNED not in plans:
            _offer_finetuning(problem, sampling)
    label, tab = frame.tabs((*run_tabs.LABELS, _SWEEP), "view")

    verification.drop_unless({series.key(problem, plan) for plan in plans.values()})
    each = series.generated(name, problem, plans[name], bar)
    with bar.container():
        each = verification.latest(each, top)
    with verdict:
        if saving:
            with frame.guarded():
                link.open_run(kept.save(each).name)
        results.verdict(each.run)
    with tab:
        if label == run_tabs.RESULTS:
            _results(each, plans)
        elif label == _SWEEP:
            sweeps.over_candidates(problem, plans, st.empty())
        else:
            run_tabs.show(label, each, plans[name])


def _results(each: Series, plans: dict[str, Sampling]) -> None:
    """The plots do not wait for a second guided series: they are drawn again once it is made."""
    problem = each.run.problem
    results.leaders(each)
    plots, notes, bar = st.empty(), st.container(), st.empty()
    training = series.training(problem, bar)

    def draw(names: Iterable[str], key: str = "") -> None:
        found = [series.generated(name, problem, plans[name], bar) for name in names]
        with plots.container():
            results.distributions([training, *found], key)

    ready = [n for n, p in plans.items() if n == UNGUIDED or memo.known(series.key(problem, p))]
    if len(ready) < len(plans):
        draw(ready, "-so-far")
    draw(plans)
    with notes:
        results.footnotes(each.run)


def _choose_series() -> str:
    return st.selectbox(
        "Designs from",
        (TUNED, GUIDED),
        key="series",
        help="A model is fine-tuned for this brief, so there are two guided series. The verdict, "
        "the thumbnails and the other tabs are about this one.",
        **sliders.LINKED,
    )


def _sidebar() -> tuple[Problem, Sampling, int]:
    """The problem, how to sample it, and how many designs to verify."""
    brief = state.choose_brief()
    domain, top = registry.find(brief.domain), 0
    with st.sidebar:
        sampling = controls.sampling(domain)
        if domain.rules.target_fields or brief.targets:
            with st.expander("Targets"):
                brief, scale = aims.targets(domain, brief)
                sampling = replace(sampling, guidance_scale=scale)
        with st.expander("Start from my design", st.session_state.get("start_open", False)):
            brief = aims.start(domain, brief)
        if verifier := domain.verifier:
            top = st.number_input(
                f"Verify the best by {escaped(verifier.name)}",
                0,
                200,
                10,
                5,
                key="verify",
                **sliders.LINKED,
                help="After the plots are drawn, this slower and better solver checks designs "
                "down the table until so many are confirmed. 0 turns it off.",
            )
    problem = as_problem(brief)
    state.amend(brief)
    return problem, sampling, top


def _reward_model(problem: Problem, bar: DeltaGenerator) -> str:
    """The folder of the newest reward model for the problem. Without one, the page stops."""
    from rdd_core.method import reward_model

    if not reward_model.stored(problem):
        st.info("No XGBoost model has been trained for this brief and these targets yet.")
        if st.button("Train one now", type="primary", help="With the usual settings."):
            with frame.progress(bar) as report:
                fit(problem.brief, report=report)
            st.rerun()
        st.page_link(
            "pages/reward_model.py",
            label="Or choose its settings on Reward model",
            icon=frame.ARROW,
        )
        st.stop()
    return str(next(iter(reward_model.stored(problem))))


def _job_options(problem: Problem, sampling: Sampling) -> dict[str, object]:
    return {
        "brief": problem.brief.content(),
        "model": sampling.model,
        "reward": sampling.reward,
        "seed": sampling.seed,
    }


def _offer_finetuning(problem: Problem, sampling: Sampling) -> None:
    for job in jobs.listing().values():
        if job.verb == "finetune" and comparing.same_task(job.options.get("brief"), problem):
            state_of_job = job.status().state
            if state_of_job not in ("done", "cancelled"):
                background.follow(job)
            if state_of_job in ("starting", "running"):
                return
            break
    about = "No model leans towards this brief yet. Train one in the background, for a new series."
    if st.button("Fine-tune for this brief", help=about, width="stretch"):
        title = f"Fine-tuning for {brief_name(problem)}"
        jobs.start("finetune", title, **_job_options(problem, sampling))
        st.rerun()


def _optimise(problem: Problem, sampling: Sampling) -> None:
    pressed = st.button(
        "Optimise",
        type="primary",
        help="The whole method, for the best designs: fine-tune, sample, polish and verify. It "
        "takes a minute or so in the background, sets M and α itself, and saves the run.",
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
        with frame.guarded():
            link.open_run(jobs.start("optimize", f"Optimising {brief_name(problem)}", **options).id)
