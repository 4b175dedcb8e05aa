"""What the verbs start from: a free place for the result, and a problem with its model."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from rdd_core import workspace
from rdd_core.diffusion import model as models
from rdd_core.diffusion.model import Model
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError, unknown
from rdd_core.method import generation, pretraining
from rdd_core.problems import baseline as baselines
from rdd_core.problems.briefing import BriefLike, as_problem
from rdd_core.problems.problem import Problem
from rdd_core.runtime import storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Progress, Report, silent
from rdd_core.settings import REWARDS

if TYPE_CHECKING:
    from rdd_core.surrogate import Surrogate

Out = str | Path | None
ModelLike = Model | str | Path | None


def free(out: Out) -> Path | None:
    """The folder, once it is known that a result can be saved there."""
    if out is not None:
        storage.require_free(Path(out))
    return None if out is None else Path(out)


def set_up(
    brief: BriefLike, model: ModelLike, reward: str, seed: int, device: str, report: Report
) -> generation.Setup:
    """The problem with its model, its guide and its training data, each made if need be."""
    problem, place = as_problem(brief), pick_device(device)
    domain, name = problem.domain, "unsaved"
    if not isinstance(model, Model):
        pretraining.prepare(domain, place, report)
        folder = workspace.model_folder(domain.name, model)
        name = workspace.reference("models", folder)
        model = _stored_model(folder, place)
    if model.card["domain"] != domain.name:
        raise InputError(f"Model {name} makes {model.card['domain']} designs, not {domain.name}.")
    reward = _reward(reward)
    surrogate, guide = _surrogate(problem, reward, report)
    domain.dataset(report)
    report(Progress(1, "Scoring the training data under this brief"))
    record = {"seed": seed, "model": name, "reward": reward, "guide": guide, "device": str(place)}
    generator = torch.Generator(place).manual_seed(seed)
    return generation.Setup(baselines.of(problem, place), model, surrogate, generator, record)


def default_model(domain: Domain, device: torch.device, report: Report = silent) -> Model:
    """The pre-trained model, which for the user's own data is made on first use."""
    pretraining.prepare(domain, device, report)
    return _stored_model(workspace.model_folder(domain.name, None), device)


def _stored_model(folder: Path, device: torch.device) -> Model:
    return _load_model(folder.resolve(), (folder / models.CARD).stat().st_mtime_ns, device)


@functools.lru_cache(maxsize=8)
def _load_model(folder: Path, modified: int, device: torch.device) -> Model:
    return models.load(folder, device)


def _reward(name: str | Path) -> str:
    if name in REWARDS:
        return str(name)
    try:
        return workspace.reference("surrogates", workspace.find("surrogates", name))
    except InputError:
        raise unknown("reward", str(name), REWARDS) from None


def _surrogate(problem: Problem, reward: str, report: Report) -> tuple["Surrogate | None", str]:
    """The reward model that `reward` names, if it names one, and the guide's name."""
    if reward == "physics":
        return None, problem.domain.solvers[Fidelity.DRAFT]
    from rdd_core import surrogate

    if reward == "xgboost":
        key, stored = surrogate.key(problem), workspace.listing("surrogates")
        folder = next((path for path, card in stored.items() if card["key"] == key), None)
        if folder is None:
            folder = workspace.new_folder("surrogates")
            surrogate.fit(problem, surrogate.Settings(), report).save(folder)
    else:
        folder = workspace.find("surrogates", reward)
    return surrogate.load(folder, problem), f"{surrogate.NAME} {folder.name}"
