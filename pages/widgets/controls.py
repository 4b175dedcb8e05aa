"""The controls of sampling: model, reward, M, α, count and seed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets import frame
from rdd_core import workspace
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError
from rdd_core.method import pretraining
from rdd_core.runtime.compute import pick_device
from rdd_core.settings import ALGORITHMS, REWARDS

FINE_TUNED = "fine-tuned"

_DENOISERS = {"mlp": "MLP", "unet": "U-Net"}
_ALGORITHMS = {"niches": "Niches (stronger, keeps variety)", "paper": "As printed in the paper"}
_TEMPERATURES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)


@dataclass(frozen=True)
class Sampling:
    """Arguments of `workflow.generate`, under its names."""

    model: str
    reward: str
    candidates: int
    temperature: float
    count: int
    seed: int
    guidance_scale: float = 1.0


def sampling(domain: Domain) -> Sampling:
    candidates = st.slider(
        "Candidates per step, M",
        1,
        64,
        10,
        key="candidates",
        persist_state="session",
        help="A design is formed from noise in small steps. At each, M candidates are drawn and "
        "scored against the brief, and one is kept. 1 is no guidance at all. More gives better "
        "designs, and takes longer in proportion.",
    )
    temperature = st.select_slider(
        "Temperature, α",
        _TEMPERATURES,
        format_func="{:g}".format,
        key="temperature",
        persist_state="session",
        help="How strictly the best of the M candidates is kept. 0 always takes the best. Higher "
        "lets worse ones through, for more variety and a lower reward; 10 is nearly unguided. "
        "Its unit is the spread of the objective in the training data.",
    )
    left, right = st.columns(2)
    count = left.number_input(
        "Designs",
        1,
        5000,
        200,
        50,
        key="count",
        persist_state="session",
        help="How many to generate. The wait grows in proportion.",
    )
    with right:
        chosen_seed = seed("seed")
    return Sampling(model(domain), reward(domain), candidates, temperature, count, chosen_seed)


def seed(key: str) -> int:
    return st.number_input(
        "Seed",
        0,
        2**31 - 1,
        0,
        key=key,
        persist_state="session",
        help="The same seed and settings give the same result. Change it for a fresh draw.",
    )


def prepare(domain: Domain) -> None:
    """The user's own data gets its model on first use."""
    with frame.progress() as report:
        pretraining.prepare(domain, pick_device(), report)


def model(domain: Domain) -> str:
    """The folder of the chosen model."""
    prepare(domain)
    cards = workspace.models(domain.name)
    if not cards:
        raise InputError(f"There is no model of {domain.title.lower()}: pre-train one on Training.")
    labels = {str(folder): model_label(folder, card) for folder, card in cards.items()}
    return st.selectbox(
        "Model",
        list(labels),
        format_func=labels.__getitem__,
        key=f"model:{domain.name}",
        persist_state="session",
        help="A pre-trained model knows what sensible designs look like. A fine-tuned one leans "
        "towards one brief. Make your own on the Training page.",
    )


def model_label(folder: Path, card: dict[str, Any]) -> str:
    label = f"{str(card.get('stage', 'trained')).capitalize()} {denoiser_label(card['denoiser'])}"
    if card.get("stage") == FINE_TUNED:
        label += f" for {card['brief'].get('name') or 'an unnamed brief'}"
    return f"{label} ({folder.name})"


def denoiser_label(kind: str) -> str:
    return _DENOISERS.get(kind, kind)


def reward(domain: Domain) -> str:
    usual = "Your data" if domain.outputs else "Physics"
    return st.radio(
        "Reward",
        REWARDS,
        format_func={"physics": usual, "xgboost": "XGBoost"}.__getitem__,
        horizontal=True,
        key="reward",
        persist_state="session",
        help=f"What scores the candidates: {domain.solvers[Fidelity.DRAFT]}, or an XGBoost model "
        f"of the physics. Either way, {domain.solvers[Fidelity.FINAL]} scores the results.",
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
