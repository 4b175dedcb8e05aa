"""Reward model: train XGBoost to stand in for the physics, and see how well it does."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.brief import overview
from pages.widgets.common import address, choices, counts, fields, frame
from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import drawings
from pages.widgets.generate import controls
from pages.widgets.runs import listing
from rdd_core.fields import Field
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.reports.words import brief_name
from rdd_core.workflow import columns, models
from rdd_core.workflow.fit import fit
from rdd_core.workflow.models import StoredModel
from rdd_core.workflow.options import XGBOOST, FitOptions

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
        default, (low, high), key = getattr(FitOptions, name), option.limits, f"xgboost:{name}"
        if option.kind is int:
            chosen[name] = counts.box(option.label, int(low), int(high), default, about, key=key)
        else:
            chosen[name] = fields.number(Field(option.label, "", default, low, high, about), key)
    chosen["split"] = st.radio(
        "Hold out for testing",
        SPLITS,
        format_func=SPLITS.__getitem__,
        key="xgboost:split",
        persist_state="session",
        help="Whole families keep related designs together, which is the harder and fairer test.",
    )
    return chosen | {"seed": counts.seed("xgboost:seed")}


def parity(found: dict[str, Any], across: str, up: str, key: str) -> None:
    actual, predicted = found["parity"]["actual"], found["parity"]["predicted"]
    figure = charts.axes(across, up, 400)
    marker = {"color": palette.colour(0), "size": 4, "opacity": 0.5}
    figure.add_scatter(x=actual, y=predicted, mode="markers", marker=marker, name="Held out")
    charts.add_diagonal(figure, min(actual, default=0), max(actual, default=0))
    drawings.show(figure, key)


def learned(problem: Problem) -> None:
    """Show how well the models that predict the user's own outputs fit them."""
    frame.heading("Fit to your data", "Each row is predicted by a model that never saw its group.")
    with frame.progress() as report:
        known = columns.predictors(problem.brief, report)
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


def inspect(model_id: str) -> None:
    st.session_state["inspected_reward_model"] = model_id


def choose(stored: dict[str, StoredModel]) -> StoredModel:
    """Draw the choice among the brief's reward models and the actions on it, and return it."""
    if st.session_state.get("inspected_reward_model") not in stored:
        inspect(next(iter(stored)))
    model = stored[st.session_state["inspected_reward_model"]]
    labels = {each.id: controls.reward_label(each) for each in stored.values()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices.by_id("Trained for this brief", labels, model.id, inspect, "Newest first.")
        listing.name(model.folder, 260)
        if st.button("Use", help="Generate with it as the reward."):
            controls.use_reward_model(model.id)
            st.session_state["reward"] = XGBOOST
            address.close_run()
            st.switch_page("pages/generate.py")
        if listing.delete([model.folder], "reward model"):
            st.rerun()
    return model


with frame.page("Reward model"):
    problem = overview.current_problem()
    with st.sidebar:
        chosen = settings()
    if problem.domain.own_data.outputs:
        learned(problem)
    frame.heading(
        "Reward model",
        f"XGBoost learns what “{brief_name(problem)}” needs from the solver. Choose one as the "
        "reward on Generate, or press Use.",
    )
    if st.button("Train", type="primary", help="With the sidebar's settings. Stay on this page."):
        with frame.progress() as report:
            inspect(fit(problem.brief, report=report, **chosen)[0].name)
    stored = models.reward_models(problem)
    if not stored:
        st.info("No reward model has been trained for this brief yet. Press Train.")
        st.stop()
    card = choose(stored).card
    if card["columns"]:
        quality(problem, card)
    else:
        st.info("This brief needs nothing from the solver, so there was nothing to learn.")
