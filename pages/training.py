"""Training: pre-train and fine-tune in the background."""

import streamlit as st

from pages.widgets.brief import overview
from pages.widgets.common import counts, frame
from pages.widgets.common.text import escaped
from pages.widgets.generate import controls
from pages.widgets.runs import job_progress
from rdd_core import jobs
from rdd_core.domain import Domain, Fidelity
from rdd_core.problems.problem import Problem
from rdd_core.reports.words import brief_name
from rdd_core.workflow.options import XGBOOST

JOBS_SHOWN = 8


def finetuning(problem: Problem) -> None:
    st.markdown("**Fine-tune**")
    st.caption(escaped(f"Lean a model towards “{brief_name(problem)}”."))
    model = controls.model(problem.domain)
    left, right = st.columns(2)
    with left:
        algorithm = controls.algorithm("finetune_algorithm")
        reward = controls.reward_kind(problem.domain)
        if reward == XGBOOST:
            reward = controls.reward_model(problem) or XGBOOST
    with right:
        about = "Each round samples designs, scores them, and trains on the better ones."
        rounds = counts.box(
            "Rounds", 1, 100_000, None, about, key="rounds", placeholder="The algorithm's usual"
        )
        seed = counts.seed("finetune_seed")
    controls.require_model(problem.domain, model)
    if reward == XGBOOST:
        controls.offer_reward_model(problem)
    elif st.button("Start fine-tuning", type="primary", help="It runs in the background."):
        options = {"model": model, "algorithm": algorithm, "reward": reward, "rounds": rounds}
        title = f"Fine-tuning for {brief_name(problem)}"
        jobs.start("finetune", title, brief=problem.brief.content(), seed=seed, **options)


def pretraining(domain: Domain) -> None:
    st.markdown("**Pre-train**")
    st.caption(escaped(f"Teach a new model what {domain.title.lower()} look like."))
    denoiser = st.selectbox(
        "Denoiser",
        list(domain.training.recipes),
        format_func=controls.denoiser_label,
        key=f"denoiser:{domain.name}",
        persist_state="session",
        help="The network that removes the noise. The first is the usual one.",
    )
    about = "Batches to train on. The usual number takes minutes on a CPU, or more."
    usual, key = domain.training.recipes[denoiser].steps, f"steps:{domain.name}:{denoiser}"
    steps = counts.box("Steps", 1, 100_000_000, usual, about, step=1000, key=key)
    seed = counts.seed("pretrain_seed")
    if st.button("Start pre-training", help="It runs in the background."):
        title = f"Pre-training {controls.denoiser_label(denoiser)} on {domain.title.lower()}"
        jobs.start("train", title, domain=domain.name, denoiser=denoiser, steps=steps, seed=seed)


with frame.page("Training"):
    problem = overview.current_problem()
    frame.heading("Training", "Jobs go on if you reload the page, or even restart the server.")
    left, right = st.columns([3, 2], border=True)
    with left, frame.guarded():
        finetuning(problem)
    with right, frame.guarded():
        pretraining(problem.domain)

    st.markdown("##### Jobs")
    found = [job for job in jobs.listing().values() if not job_progress.makes_run(job)]
    if not found:
        st.info("No job has been started yet. Its loss and reward will be plotted here.")
    for index, job in enumerate(found):
        if index == 0 or job.status().active:
            with st.container(border=True):
                job_progress.follow(job, job_progress.curves)
        elif index < JOBS_SHOWN or job.status().state != "done":  # so that it can be dismissed
            label = escaped(f"{job.title} ({job.id}): {job.status().state}")
            earlier = st.expander(label, key=f"job:{job.id}", on_change="rerun")
            if earlier.open:
                with earlier:
                    job_progress.follow(job, job_progress.curves)
    if found:
        solver = escaped(problem.solver(Fidelity.FAST))
        st.caption(f"Rewards are by the fast solver: for the sidebar's brief, {solver}.")

    st.page_link("pages/models.py", label="Finished models are listed on Models", icon=frame.ARROW)
