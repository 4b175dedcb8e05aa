"""Models: list, name, use, compare, repeat and delete the diffusion models of a domain."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.widgets.brief import overview
from pages.widgets.common import address, frame
from pages.widgets.generate import controls, series
from pages.widgets.generate.series import Sampling
from pages.widgets.runs import comparison, listing
from rdd_core import jobs
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import GUIDED
from rdd_core.reports.words import brief_name
from rdd_core.workflow.models import StoredModel
from rdd_core.workflow.options import PHYSICS

SAMPLE = Sampling(model=None, reward=PHYSICS, candidates=10, temperature=0.0, count=64, seed=0)


def listed(model: StoredModel) -> dict[str, Any]:
    return {
        "Name": model.name or None,
        "Kind": controls.model_kind(model),
        "Saved": "Comes with RDD" if model.is_shipped else listing.saved_at(model.folder),
        "Seed": model.card.get("seed"),
        "Id": model.id,
    }


def actions(problem: Problem, chosen: list[StoredModel]) -> None:
    only = chosen[0] if len(chosen) == 1 else None
    if st.button("Use", type="primary", disabled=not only, help="Generate with it.") and only:
        controls.use_model(problem.domain, only.id)
        address.close_run()
        st.switch_page("pages/generate.py")
    job = jobs.listing().get(only.id) if only else None
    about = "Train a model that was made in the app again, from the same seed and settings."
    if st.button("Repeat", disabled=not job, help=about) and job:
        jobs.start(job.verb, job.title, **job.options)
        st.switch_page("pages/training.py")
    own = not any(model.is_shipped for model in chosen)
    if listing.delete([model.folder for model in chosen] if own else [], "model"):
        st.rerun()
    if only and own:
        listing.name(only.folder, 300)


def compare(problem: Problem, chosen: list[StoredModel]) -> None:
    bar = st.empty()
    comparison.show(
        [
            replace(
                series.generated(GUIDED, problem, replace(SAMPLE, model=model.id), bar),
                name=model.name or model.id,
                colour=palette.colour(index),
            )
            for index, model in enumerate(chosen)
        ]
    )


with frame.page("Models"):
    problem = overview.current_problem()
    frame.heading(
        f"Models of {problem.domain.title.lower()}",
        f"Tick one to use it, or several to compare them on “{brief_name(problem)}”, with "
        f"{SAMPLE.count} designs each at M = {SAMPLE.candidates}.",
    )
    listing.unreadable("models", "model")
    stored = controls.diffusion_models(problem.domain)
    rows = {model.folder: listed(model) for model in stored.values()}
    ticked = listing.ticked(rows, f"ticked_models:{problem.domain.name}")
    chosen = [stored[folder.name] for folder in ticked]
    with frame.guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        actions(problem, chosen)
    if len(chosen) > 1:
        compare(problem, chosen)
    elif chosen and (command := chosen[0].card.get("command")):
        st.markdown("##### The command that makes it")
        st.code(command, None, wrap_lines=True)
    st.page_link("pages/training.py", label="Train another", icon=frame.ARROW)
