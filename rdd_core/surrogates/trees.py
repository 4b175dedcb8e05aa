"""Regression by XGBoost, and testing it on held-out rows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.runtime.progress import OnProgress, Progress, silent
from rdd_core.surrogates.forest import Forest, forest

HELD_OUT = 0.2
"""The share of the rows that a fit is tested on."""


@dataclass(frozen=True)
class TreeSettings:
    """XGBoost's number of trees, their depth and learning rate, and the share of rows each sees."""

    trees: int
    depth: int
    learning_rate: float
    subsample: float
    seed: int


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


def load_regressor(path: Path, logarithmic: bool) -> Regressor:
    return Regressor(xgboost.Booster(model_file=path), logarithmic)


class _Reporting(xgboost.callback.TrainingCallback):
    def __init__(self, on_progress: OnProgress, trees: int) -> None:
        self.on_progress, self.trees = on_progress, trees

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if epoch % 20 == 0:
            self.on_progress(Progress(min(epoch / self.trees, 1), "Growing trees"))
        return False


def regress(
    features: NDArray,
    values: NDArray,
    settings: TreeSettings,
    on_progress: OnProgress = silent,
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
        callbacks=[_Reporting(on_progress, settings.trees)],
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
