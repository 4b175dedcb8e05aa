"""Reward model: train XGBoost to stand in for the physics, and see how well it does."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.generating import sliders
from pages.widgets.shell import frame, state
from pages.widgets.shell.text import escaped, number_column
from pages.widgets.showing import drawings
from pages.widgets.stored import shelf
from rdd_core.method import reward_model
from rdd_core.own_data.domain import measured_domain
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.reports.words import brief_name
from rdd_core.results import annotations
from rdd_core.surrogates.trees import HELD_OUT
from rdd_core.workflow.fit import fit
from rdd_core.workflow.options import FitOptions

HELP = {
    "trees": "More trees fit better, and take longer to train and to ask.",
    "depth": "Deeper trees capture more interactions, and overfit sooner.",
    "learning_rate": "How much each tree corrects. A lower rate needs more trees.",
    "subsample": "Each tree sees this share of the rows, which curbs overfitting.",
}
SPLITS = {"random": "Rows at random", "family": "Whole families"}


def settings() -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for name, about in HELP.items():
        option = FitOptions.described()[name]
        assert option.limits
        chosen[name] = st.number_input(
            option.label,
            *option.limits,
            getattr(FitOptions, name),
            format="%d" if option.kind is int else "%g",
            key=f"xgboost:{name}",
            persist_state="session",
            help=about,
        )
    chosen["split"] = st.radio(
        f"Hold out {HELD_OUT:.0%} as",
        SPLITS,
        format_func=SPLITS.__getitem__,
        key="xgboost:split",
        persist_state="session",
        help="Whole families keep related designs together, which is the harder and fairer test.",
    )
    return chosen | {"seed": sliders.seed("xgboost:seed")}


def parity(found: dict[str, Any], across: str, up: str, key: str) -> None:
    actual, predicted = found["parity"]["actual"], found["parity"]["predicted"]
    figure = charts.axes(across, up, 400)
    marker = {"color": palette.colour(0), "size": 4, "opacity": 0.5}
    figure.add_scatter(x=actual, y=predicted, mode="markers", marker=marker, name="Held out")
    charts.add_diagonal(figure, min(actual), max(actual))
    drawings.show(figure, key)


def learned(problem: Problem) -> None:
    """The models that the user's own outputs are predicted by."""
    frame.heading("Fit to your data", "Each row is predicted by a model that never saw its group.")
    with frame.progress() as report:
        known = measured_domain(problem.brief).own_data.predictors(report)
    for warning in known.warnings():
        st.warning(escaped(warning))
    left, right = st.columns(2)
    rows = [
        {"Output": name, "Chosen": each.quality["model"], "Held-out R²": each.quality["r2"]}
        | {f"Mean error: {model}": error for model, error in each.quality["errors"].items()}
        for name, each in known.by_output.items()
    ]
    right.dataframe(pd.DataFrame(rows), hide_index=True)
    name = right.selectbox("Output", list(known.by_output), help="The one to plot.")
    with left:
        parity(known.by_output[name].quality, f"{name}, measured", f"{name}, predicted", "fit")


def quality(problem: Problem, card: dict[str, Any]) -> None:
    scores = pd.DataFrame(
        {
            "Learned figure": problem.title(column),
            "Held-out R²": found["r2"],
            "R² of its logarithm": found["r2_of_log"],
            "Mean error, in its unit": found["mean_error"],
        }
        for column, found in card["columns"].items()
    )
    config = {name: number_column() for name in scores.columns[1:]}
    st.dataframe(scores, hide_index=True, column_config=config, placeholder="–")
    st.caption(
        f"Trained on {card['rows']['training']:,} designs and tested on "
        f"{card['rows']['held_out']:,}, all labelled by {escaped(card['labels'])}."
    )
    column = st.selectbox(
        "Figure",
        list(card["columns"]),
        format_func=problem.title,
        width=320,
        help="The one to plot.",
    )
    found, title = card["columns"][column], problem.title(column)
    left, right = st.columns(2)
    with left:
        st.markdown("**Parity on held-out designs**")
        parity(found, f"{title}, by {card['labels']}", f"{title}, by XGBoost", "parity")
    with right:
        st.markdown("**Most important features**")
        shares = pd.Series(found["importances"]).nlargest(15)[::-1]
        figure = charts.axes("Share of the total gain [%]", "", 400)
        names = [palette.plain(name) for name in shares.index]
        figure.add_bar(x=100 * shares, y=names, orientation="h", marker_color=palette.colour(0))
        drawings.show(figure.update_yaxes(type="category"), "importances")


def stored(cards: dict[Path, dict[str, Any]]) -> Path:
    """The choice among the brief's reward models, with its name and its deletion."""

    def label(folder: Path) -> str:
        words = "{trees} trees of depth {depth}, {split} split".format(**cards[folder]["settings"])
        return f"{annotations.read(folder).name or words} ({folder.name})"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Newest first."
        folder = st.selectbox("Trained for this brief", list(cards), format_func=label, help=about)
        shelf.name(folder, 260)
        if shelf.delete([folder], "reward model"):
            st.rerun()
    return folder


with frame.page("Reward model"):
    problem = state.current_problem()
    with st.sidebar:
        chosen = settings()
    if problem.domain.own_data.outputs:
        learned(problem)
    frame.heading(
        "Reward model",
        f"XGBoost learns what “{brief_name(problem)}” needs from the solver. Choose it as the "
        "reward on Generate, which takes the newest.",
    )
    if st.button("Train", type="primary", help="With the sidebar's settings. Stay on this page."):
        with frame.progress() as report:
            fit(problem.brief, report=report, **chosen)
    cards = reward_model.stored(problem)
    if not cards:
        st.info("No reward model has been trained for this brief yet. Press Train.")
        st.stop()
    card = cards[stored(cards)]
    if card["columns"]:
        quality(problem, card)
    else:
        st.info("This brief needs nothing from the solver, so there was nothing to learn.")
