"""The controls of sampling that depend on the domain: its model and its reward."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.generating import sliders
from pages.widgets.shell import frame
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError
from rdd_core.method import pretraining
from rdd_core.results import annotations
from rdd_core.runtime import workspace
from rdd_core.runtime.compute import pick_device
from rdd_core.workflow.options import ALGORITHMS, REWARDS

FINE_TUNED = "fine-tuned"

_DENOISERS = {"mlp": "MLP", "unet": "U-Net"}
_ALGORITHMS = {"niches": "Niches (stronger, keeps variety)", "paper": "As printed in the paper"}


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
    return Sampling(**sliders.show(), model=model(domain), reward=reward(domain))


def prepare(domain: Domain) -> None:
    """The user's own data gets its model on first use."""
    with frame.progress() as report:
        pretraining.prepare(domain, pick_device(), report)


def models(domain: Domain) -> dict[Path, dict[str, Any]]:
    prepare(domain)
    if cards := workspace.models(domain.name):
        return cards
    raise InputError(f"There is no model of {domain.title.lower()}: pre-train one on Training.")


def model_key(domain: Domain) -> str:
    return f"{domain.name}-model"


def model(domain: Domain) -> str:
    """The id of the chosen model."""
    labels = {folder.name: model_label(folder, card) for folder, card in models(domain).items()}
    return st.selectbox(
        "Model",
        list(labels),
        format_func=labels.__getitem__,
        key=model_key(domain),
        help="A pre-trained model knows what sensible designs look like. A fine-tuned one leans "
        "towards one brief. Make your own on the Training page.",
        **sliders.LINKED,
    )


def model_label(folder: Path, card: dict[str, Any]) -> str:
    return f"{annotations.read(folder).name or model_kind(card)} ({folder.name})"


def model_kind(card: dict[str, Any]) -> str:
    stage, denoiser = str(card.get("stage", "trained")), denoiser_label(card.get("denoiser", ""))
    brief = card.get("brief", {}).get("name") or "an unnamed brief"
    return f"{stage.capitalize()} {denoiser}" + f" for {brief}" * (stage == FINE_TUNED)


def denoiser_label(kind: str) -> str:
    return _DENOISERS.get(kind, kind)


def reward(domain: Domain) -> str:
    usual = "Your data" if domain.own_data.outputs else "Physics"
    return st.radio(
        "Reward",
        REWARDS,
        format_func={"physics": usual, "xgboost": "XGBoost"}.__getitem__,
        horizontal=True,
        key="reward",
        **sliders.LINKED,
        help=f"What scores the candidates: {domain.solvers[Fidelity.GUIDE]}, or an XGBoost model "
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
