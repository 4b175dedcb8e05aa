"""The controls of sampling that depend on the problem: its model, its reward and its verifier."""

from functools import partial

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address, choices, counts, frame
from pages.widgets.common.text import escaped
from pages.widgets.generate import sliders
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError
from rdd_core.problems.problem import Problem
from rdd_core.workflow import models
from rdd_core.workflow.fit import fit
from rdd_core.workflow.models import StoredModel
from rdd_core.workflow.options import ALGORITHMS, PHYSICS, REWARDS, XGBOOST

_USUAL = ""
_DENOISERS = {"mlp": "MLP", "unet": "U-Net"}
_ALGORITHMS = {"niches": "Niches (stronger, keeps variety)", "paper": "As printed in the paper"}


def diffusion_models(domain: Domain) -> dict[str, StoredModel]:
    """The domain's models by id. If it has none yet, one is trained under a progress bar."""
    with frame.progress() as report:
        return models.prepare(domain, report)


def use_model(domain: Domain, model_id: str | None) -> None:
    """Make this the tab's model of the domain. With no id, it is the usual one."""
    address.write(domain.name + address.MODEL, model_id or None)


def model(domain: Domain) -> str | None:
    """Draw the choice of model, and return its id; None if the user has left it to RDD."""
    chosen = address.read(domain.name + address.MODEL)
    labels = {each.id: model_label(each) for each in diffusion_models(domain).values()}
    choices.by_id(
        "Model",
        {_USUAL: "The usual one", **labels},
        chosen or _USUAL,
        partial(use_model, domain),
        "A pre-trained model knows what sensible designs look like. A fine-tuned one leans "
        "towards one brief. A model of winners reads the brief, and knows the best designs of "
        "many like it. The usual one is whichever of RDD's suits this brief best. Make your own "
        "on Training.",
    )
    return chosen


def require_model(domain: Domain, model_id: str | None) -> None:
    """Raise InputError if the chosen model is gone. No other is used in its place."""
    if model_id and model_id not in models.diffusion_models(domain):
        raise InputError(
            f"There is no model {model_id[:100]!r}: it may have been deleted. Choose another "
            "under Model."
        )


def model_label(stored: StoredModel) -> str:
    return f"{stored.name or model_kind(stored)} ({stored.id})"


def model_kind(stored: StoredModel) -> str:
    """Such as "Fine-tuned MLP for Fast glider"."""
    card = stored.card
    if stored.reads_briefs:
        return "Winners of random briefs"
    kind = f"{str(card.get('stage', 'trained')).capitalize()} {denoiser_label(card['denoiser'])}"
    if not stored.is_tuned:
        return kind
    return f"{kind} for {card.get('brief', {}).get('name') or 'an unnamed brief'}"


def denoiser_label(kind: str) -> str:
    return _DENOISERS.get(kind, kind)


def reward_kind(domain: Domain) -> str:
    usual = "Your data" if domain.own_data.outputs else "Physics"
    return st.radio(
        "Reward",
        REWARDS,
        format_func={PHYSICS: usual, XGBOOST: "XGBoost"}.__getitem__,
        horizontal=True,
        key="reward",
        **sliders.LINKED,
        help=f"What scores the candidates: {domain.solvers[Fidelity.GUIDE]}, or an XGBoost model "
        f"of the physics. Either way, {domain.solvers[Fidelity.FINAL]} scores the results.",
    )


def use_reward_model(model_id: str) -> None:
    address.write(state.REWARD_MODEL, model_id)


def reward_model(problem: Problem) -> str | None:
    """Draw the choice among the problem's reward models, and return the chosen id.

    That is the newest at first, and then stays. It is None if there is none or it is gone.
    """
    stored = models.reward_models(problem)
    if stored and not address.read(state.REWARD_MODEL):
        use_reward_model(next(iter(stored)))
    chosen = address.read(state.REWARD_MODEL)
    if stored:
        labels = {each.id: reward_label(each) for each in stored.values()}
        about = "Those that were trained for this brief, newest first."
        choices.by_id("Reward model", labels, chosen, use_reward_model, about)
    return chosen if chosen in stored else None


def offer_reward_model(problem: Problem) -> None:
    """Say why there is no reward model to use, and offer the ways on."""
    if gone := address.read(state.REWARD_MODEL):
        text = f"This brief has no reward model {gone[:100]!r}: it may have been deleted."
        st.error(escaped(f"{text} Choose another reward, or train one."))
    else:
        st.info("No XGBoost model has been trained for this brief and these targets yet.")
    if st.button("Train one now", type="primary", help="With the usual settings."):
        with frame.progress() as report:
            use_reward_model(fit(problem.brief, report=report)[0].name)
        st.rerun()
    label = "Or choose its settings on Reward model"
    st.page_link("pages/reward_model.py", label=label, icon=frame.ARROW)


def reward_label(stored: StoredModel) -> str:
    """Its name or its settings, and the held-out R² of the figure that it predicts worst."""
    words = "{trees} trees of depth {depth}".format(**stored.card["settings"])
    scores = [found["r2"] for found in stored.card["columns"].values() if found["r2"] is not None]
    quality = f", R² {min(scores):.2f}" if scores else ""
    return f"{stored.name or words}{quality} ({stored.id})"


def number_to_verify(domain: Domain) -> int:
    """Draw the box, if the domain has a verifier."""
    if not domain.verifier:
        return 0
    about = (
        f"{domain.verifier.name}, a slower and better solver, checks designs down the table until "
        "so many are confirmed, after the plots are drawn and at the end of Optimise. 0 turns it "
        "off."
    )
    return counts.box(
        "Verify the best", 0, 200, 10, about, step=5, key="verify", bind=sliders.IN_LINK
    )


def algorithm(key: str) -> str:
    return st.selectbox(
        "Algorithm",
        ALGORITHMS,
        format_func=lambda name: _ALGORITHMS.get(name, name),
        key=key,
        persist_state="session",
        help="Niches trains on the best guided designs of many different shapes. The paper's "
        "Algorithm 1 is reward-weighted maximum likelihood, and climbs more slowly.",
    )
