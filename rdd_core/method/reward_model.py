"""XGBoost reward models: one booster for each column of a problem that needs the flow solver."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.domain import Fidelity, physics_version
from rdd_core.errors import InputError
from rdd_core.problems.problem import Problem, Values
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.progress import OnProgress, Progress, part, silent
from rdd_core.surrogates.trees import (
    Regressor,
    TreeSettings,
    held_out,
    load_regressor,
    r_squared,
    regress,
)

NAME = "XGBoost"
_PARITY_POINTS = 2000  # held-out designs that a card keeps, to plot
_REFIT = TreeSettings(trees=40, depth=5, learning_rate=0.15, subsample=0.8, seed=0)


@dataclass(frozen=True)
class RewardModel:
    """XGBoost in place of a problem's solver.

    Attributes:
        card: the settings, the solver of the labels, and under "columns" each one's held-out
            `r2`, `mean_error`, `parity` (actual and predicted) and `importances`.
    """

    problem: Problem
    regressors: dict[str, Regressor]
    card: dict[str, Any]
    name: str = NAME

    def measure(self, x: Tensor) -> Values:
        """The problem's columns: predicted where they need the solver, and else exact."""
        exact = [column for column in self.problem.columns if column not in self.regressors]
        solved = [column for column in exact if self.problem.metric(column).solved]
        values = self.problem.measure(x, Fidelity.GUIDE, set(exact) - set(solved))
        values |= {c: x.new_full((len(x),), self.card["constants"][c]) for c in solved}
        features = _features(self.problem, x)[1]
        return values | {column: model(features) for column, model in self.regressors.items()}

    def refitted(self, x: Tensor) -> "RewardModel":
        """With a few more trees, fitted to the physics at designs that the search has reached."""
        features = _features(self.problem, x)[1].cpu().numpy()
        labels = self.problem.measure(x, Fidelity.FAST)
        regressors = {
            column: regress(features, labels[column].cpu().numpy(), _REFIT, after=regressor)
            for column, regressor in self.regressors.items()
        }
        return replace(self, regressors=regressors)

    def save(self, folder: Path) -> None:
        files = {"card.json": storage.record(self.card)}
        for index, regressor in enumerate(self.regressors.values()):
            files[f"{index}.ubj"] = bytes(regressor.booster.save_raw("ubj"))
        storage.write_folder(folder, files)


def fit(
    problem: Problem, settings: TreeSettings, split: str, on_progress: OnProgress = silent
) -> RewardModel:
    """Label the training designs under the brief with the fast solver, and learn the labels.

    Args:
        split: "random" holds out rows at random, as the paper does; "family" holds out whole
            families of related rows.
    """
    data = problem.domain.dataset(part(on_progress, 0, 0.05))
    on_progress(Progress(0.05, "Labelling the training designs for this brief"))
    solved = [column for column in problem.columns if problem.metric(column).solved]
    measured = {c: data.labels[c] for c in solved if c in problem.domain.own_data.outputs}
    x = torch.tensor(data.parameters, dtype=torch.float32)
    x = x if measured else problem.conform(x)
    labels = {c: v.numpy() for c, v in problem.measure(x, Fidelity.FAST, solved).items()} | measured
    constants = {c: float(np.nanmax(v)) for c, v in labels.items() if np.nanstd(v) == 0}
    learned = [column for column in solved if column not in constants]
    names, table = _features(problem, x)
    features = table.numpy()
    test = held_out(data.groups, split, settings.seed)
    regressors, columns = {}, {}
    for index, column in enumerate(learned):
        stage = part(part(on_progress, 0.1, 1), index / len(learned), (index + 1) / len(learned))
        regressors[column] = regress(features[~test], labels[column][~test], settings, stage)
        columns[column] = _quality(regressors[column], names, features[test], labels[column][test])
    card = {
        "key": key(problem),
        "shaping": _shaping(problem),
        "physics": physics_version(problem.domain),
        "domain": problem.domain.name,
        "settings": asdict(settings) | {"split": split},
        "labels": "your data" if measured else problem.solver(Fidelity.FAST),
        "rows": {"training": int((~test).sum()), "held_out": int(test.sum())},
        "constants": constants,
        "columns": columns,
    }
    return RewardModel(problem, regressors, card)


def load(folder: Path, problem: Problem) -> RewardModel:
    card = storage.read_record(folder / "card.json")
    if not _serves(card, problem):
        raise InputError(f"The reward model in {folder} was fitted for another brief.")
    try:
        regressors = {
            column: load_regressor(folder / f"{i}.ubj", found["logarithmic"])
            for i, (column, found) in enumerate(card["columns"].items())
        }
    except xgboost.core.XGBoostError as error:
        raise InputError(f"The reward model in {folder} is damaged: fit it again.") from error
    return RewardModel(problem, regressors, card, f"{NAME} {folder.name}")


def stored(problem: Problem) -> dict[Path, dict[str, Any]]:
    """The kept reward models that serve the problem, and their cards, newest first."""
    cards = workspace.listing("surrogates")
    return {folder: card for folder, card in cards.items() if _serves(card, problem)}


def key(problem: Problem) -> str:
    """A digest of the problem's conditions and targets, and of what it needs from the solver."""
    brief = problem.brief.content()
    solved = sorted(column for column in problem.columns if problem.metric(column).solved)
    stated = [brief.get(entry) for entry in ("domain", "points", "settings", "targets", "locked")]
    return _digest([stated, solved])


def _serves(card: dict[str, Any], problem: Problem) -> bool:
    shaping = _shaping(problem)
    return card.get("key") == key(problem) and card.get("shaping", shaping) == shaping


def _shaping(problem: Problem) -> str:
    """A digest of what else changes the designs that are labelled: the start, and pinned limits."""
    start, parameters = problem.brief.start, problem.domain.parameters
    pinned = [bound.label for bound in problem.bounds if bound.column in parameters]
    return _digest([start and start.parameters, pinned])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _features(problem: Problem, x: Tensor) -> tuple[list[str], Tensor]:
    domain = problem.domain
    features = dict(zip(domain.parameters, x.T, strict=True))
    features |= domain.training.features(x, problem.brief)
    table = torch.stack(list(features.values()), 1)
    return list(features), table.where(table.isfinite(), torch.nan)


def _quality(
    regressor: Regressor, names: Sequence[str], features: NDArray, actual: NDArray
) -> dict[str, Any]:
    known = np.isfinite(actual) & (actual > 0 if regressor.logarithmic else True)
    actual, predicted = actual[known], regressor.predict(features[known])
    gains = regressor.booster.get_score(importance_type="total_gain")
    shares = np.array([gains.get(f"f{index}", 0.0) for index in range(len(names))])
    shown = np.random.default_rng(0).permutation(len(actual))[:_PARITY_POINTS]
    return {
        "logarithmic": regressor.logarithmic,
        "r2": r_squared(actual, predicted),
        "r2_of_log": r_squared(*np.log([actual, predicted])) if regressor.logarithmic else None,
        "mean_error": float(np.abs(actual - predicted).mean()),
        "parity": {"actual": actual[shown].tolist(), "predicted": predicted[shown].tolist()},
        "importances": dict(zip(names, (shares / (shares.sum() or 1)).tolist(), strict=True)),
    }
