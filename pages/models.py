"""Models: list, name, use, compare, repeat and delete the diffusion models of a domain."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.generating import controls, series
from pages.widgets.generating.controls import Sampling
from pages.widgets.shell import frame, link, state
from pages.widgets.stored import contrast, shelf
from rdd_core import jobs
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import GUIDED
from rdd_core.reports.words import brief_name
from rdd_core.results import annotations
from rdd_core.runtime import workspace

TRIAL = Sampling(model="", reward="physics", candidates=10, temperature=0.0, count=64, seed=0)


def listed(folder: Path, card: dict[str, Any]) -> dict[str, Any]:
    return {
        "Name": annotations.read(folder).name or None,
        "Kind": controls.model_kind(card),
        "Saved": "Comes with RDD" if workspace.is_shipped(folder) else shelf.saved_at(folder),
        "Seed": card.get("seed"),
        "Id": folder.name,
    }


def actions(problem: Problem, chosen: list[Path]) -> None:
    only = chosen[0] if len(chosen) == 1 else None
    if st.button("Use", type="primary", disabled=not only, help="Generate with it.") and only:
        st.session_state[controls.model_key(problem.domain)] = only.name
        link.close_run()
        st.switch_page("pages/generate.py")
    job = jobs.listing().get(only.name) if only else None
    about = "Train a model that was made in the app again, from the same seed and settings."
    if st.button("Repeat", disabled=not job, help=about) and job:
        jobs.start(job.verb, job.title, **job.options)
        st.switch_page("pages/training.py")
    own = not any(map(workspace.is_shipped, chosen))
    if shelf.delete(chosen if own else [], "model"):
        st.rerun()
    if only and own:
        shelf.name(only, 300)


def compare(problem: Problem, chosen: list[Path]) -> None:
    bar = st.empty()
    contrast.show(
        [
            replace(
                series.generated(GUIDED, problem, replace(TRIAL, model=folder.name), bar),
                name=annotations.read(folder).name or folder.name,
                colour=palette.colour(index),
            )
            for index, folder in enumerate(chosen)
        ]
    )


with frame.page("Models"):
    problem = state.current_problem()
    frame.heading(
        f"Models of {problem.domain.title.lower()}",
        f"Tick one to use it, or several to compare them on “{brief_name(problem)}”, with "
        f"{TRIAL.count} designs each at M = {TRIAL.candidates}.",
    )
    shelf.unreadable("models", "model")
    cards = controls.models(problem.domain)
    key = f"ticked_models:{problem.domain.name}"
    chosen = shelf.ticked({folder: listed(folder, card) for folder, card in cards.items()}, key)
    with frame.guarded(), st.container(horizontal=True, vertical_alignment="bottom"):
        actions(problem, chosen)
    if len(chosen) > 1:
        compare(problem, chosen)
    elif chosen and (command := cards[chosen[0]].get("command")):
        st.markdown("##### The command that makes it")
        st.code(command, None, wrap_lines=True)
    st.page_link("pages/training.py", label="Train another", icon=frame.ARROW)
