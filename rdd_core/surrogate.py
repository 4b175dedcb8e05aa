"""XGBoost reward models: one booster for each column of a problem that needs the flow solver."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.domain import Fidelity, Field, filled
from rdd_core.errors import InputError, unknown
from rdd_core.method.forest import Forest, forest
from rdd_core.problems.problem import Problem, Values
from rdd_core.runtime import storage
from rdd_core.runtime.progress import Progress, Report, part, silent

NAME = "XGBoost"
SPLITS = ("random", "family")
HELD_OUT = 0.2
FIELDS = {
    "trees": Field("Trees", "", 600, 1, 10_000),
    "depth": Field("Depth", "", 7, 1, 16),
    "learning_rate": Field("Learning rate", "", 0.08, 0.001, 1),
    "subsample": Field("Share of rows a tree", "", 0.8, 0.05, 1),
}
_PARITY_POINTS = 2000


@dataclass(frozen=True)
class Settings:
    """`split` holds out rows at random, as the paper does, or whole families of related rows."""

    trees: int = 600
    depth: int = 7
    learning_rate: float = 0.08
    subsample: float = 0.8
    split: str = "random"
    seed: int = 0

    def __post_init__(self) -> None:
        filled(FIELDS, {name: getattr(self, name) for name in FIELDS}, "the XGBoost settings")
        if self.split not in SPLITS:
            raise unknown("split", self.split, SPLITS)


@dataclass(frozen=True)
class Regressor:
    """A booster on the values, or on their logarithms if all are positive."""

    booster: xgboost.Booster
    logarithmic: bool
    _forests: dict[torch.device, Forest] = field(default_factory=dict, compare=False)

    def predict(self, features: NDArray) -> NDArray:
        values = self.booster.inplace_predict(features)
        return np.exp(values) if self.logarithmic else values

    def __call__(self, features: Tensor) -> Tensor:
        """`predict`, without leaving the features' device."""
        if features.is_cpu:
            return torch.as_tensor(self.predict(features.numpy()))
        if features.device not in self._forests:
            self._forests[features.device] = forest(self.booster, features.device)
        values = self._forests[features.device].predict(features)
        return values.exp() if self.logarithmic else values


@dataclass(frozen=True)
class Surrogate:
    """Attributes:
    card: the settings, the solver of the labels, and under "columns" each one's held-out
        `r2`, `mean_error`, `parity` (actual and predicted) and `importances`.
    """

    problem: Problem
    regressors: dict[str, Regressor]
    card: dict[str, Any]

    def measure(self, x: Tensor) -> Values:
        """The problem's columns: predicted where they need the solver, and else exact."""
        exact = [column for column in self.problem.columns if column not in self.regressors]
        solved = [column for column in exact if self.problem.metric(column).solved]
        values = self.problem.measure(x, Fidelity.DRAFT, set(exact) - set(solved))
        values |= {c: x.new_full((len(x),), self.card["constants"][c]) for c in solved}
        features = _features(self.problem, x)[1]
        return values | {column: model(features) for column, model in self.regressors.items()}

    def refitted(self, x: Tensor) -> "Surrogate":
        """With a few more trees, fitted to the physics at designs that the search has reached."""
        features = _features(self.problem, x)[1].cpu().numpy()
        labels = self.problem.measure(x, Fidelity.FAST)
        settings = Settings(trees=40, depth=5, learning_rate=0.15)
        regressors = {
            column: regress(features, labels[column].cpu().numpy(), settings, after=regressor)
            for column, regressor in self.regressors.items()
        }
        return replace(self, regressors=regressors)

    def save(self, folder: Path) -> None:
        files = {"card.json": storage.record(self.card)}
        for index, regressor in enumerate(self.regressors.values()):
            files[f"{index}.ubj"] = bytes(regressor.booster.save_raw("ubj"))
        storage.write_folder(folder, files)


class _Reporting(xgboost.callback.TrainingCallback):
    def __init__(self, report: Report, trees: int) -> None:
        self.report, self.trees = report, trees

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if epoch % 20 == 0:
            self.report(Progress(min(epoch / self.trees, 1), "Growing trees"))
        return False


def regress(
    features: NDArray,
    values: NDArray,
    settings: Settings,
    report: Report = silent,
    after: Regressor | None = None,
) -> Regressor:
    """Fit (n,) values, skipping those that are not numbers; `after` is a regressor to extend."""
    logarithmic = after.logarithmic if after else bool(np.nanmin(values) > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        labels = np.log(values) if logarithmic else values
    known = np.isfinite(labels)
    parameters = {
        "max_depth": settings.depth,
        "eta": settings.learning_rate,
        "subsample": settings.subsample,
        "colsample_bynode": 0.5,
        "min_child_weight": 4 if known.sum() > 1000 else 1,
        "seed": settings.seed,
    }
    booster = xgboost.train(
        parameters,
        xgboost.DMatrix(features[known], labels[known]),
        settings.trees,
        xgb_model=after.booster if after else None,
        callbacks=[_Reporting(report, settings.trees)],
    )
    return Regressor(booster, logarithmic)


def held_out(groups: NDArray, split: str, seed: int) -> NDArray:
    """(n,) whether each row is kept out of training."""
    units = (
        np.unique(groups, return_inverse=True)[1] if split == "family" else np.arange(len(groups))
    )
    count = units.max() + 1
    return np.random.default_rng(seed).permutation(count)[units] < max(HELD_OUT * count, 1)


def r_squared(actual: NDArray, predicted: NDArray) -> float:
    return float(1 - np.mean((actual - predicted) ** 2) / max(np.var(actual), 1e-30))


def fit(problem: Problem, settings: Settings, report: Report = silent) -> Surrogate:
    """Label the training designs under the brief with the fast solver, and learn the labels."""
    data = problem.domain.dataset(part(report, 0, 0.05))
    report(Progress(0.05, "Labelling the training designs for this brief"))
    solved = [column for column in problem.columns if problem.metric(column).solved]
    measured = {c: data.labels[c] for c in solved if c in problem.domain.outputs}
    x = torch.tensor(data.parameters, dtype=torch.float32)
    x = x if measured else problem.conform(x)
    labels = {c: v.numpy() for c, v in problem.measure(x, Fidelity.FAST, solved).items()} | measured
    constants = {c: float(np.nanmax(v)) for c, v in labels.items() if np.nanstd(v) == 0}
    learned = [column for column in solved if column not in constants]
    names, table = _features(problem, x)
    features = table.numpy()
    test = held_out(data.groups, settings.split, settings.seed)
    regressors, columns = {}, {}
    for index, column in enumerate(learned):
        stage = part(part(report, 0.1, 1), index / len(learned), (index + 1) / len(learned))
        regressors[column] = regress(features[~test], labels[column][~test], settings, stage)
        columns[column] = _quality(regressors[column], names, features[test], labels[column][test])
    card = {
        "key": key(problem),
        "domain": problem.domain.name,
        "settings": asdict(settings),
        "labels": "your data" if measured else problem.domain.solvers[Fidelity.FAST],
        "rows": {"training": int((~test).sum()), "held_out": int(test.sum())},
        "constants": constants,
        "columns": columns,
    }
    return Surrogate(problem, regressors, card)


def load(folder: Path, problem: Problem) -> Surrogate:
    card = storage.read_record(folder / "card.json")
    if card.get("key") != key(problem):
        raise InputError(f"The reward model in {folder} was fitted for another brief.")
    try:
        regressors = {
            column: Regressor(xgboost.Booster(model_file=folder / f"{i}.ubj"), found["logarithmic"])
            for i, (column, found) in enumerate(card["columns"].items())
        }
    except xgboost.core.XGBoostError as error:
        raise InputError(f"The reward model in {folder} is damaged: fit it again.") from error
    return Surrogate(problem, regressors, card)


def key(problem: Problem) -> str:
    """Equal for two problems when a surrogate of one serves the other."""
    brief = problem.brief.content()
    solved = sorted(column for column in problem.columns if problem.metric(column).solved)
    shaping = [brief.get(entry) for entry in ("domain", "points", "settings", "targets", "locked")]
    return hashlib.sha256(json.dumps([shaping, solved], sort_keys=True).encode()).hexdigest()[:16]


def _features(problem: Problem, x: Tensor) -> tuple[list[str], Tensor]:
    features = problem.domain.features(x, problem.brief)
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
