"""Predicting a design's outputs from the user's rows, and its distance from those rows."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from rdd_core import registry
from rdd_core.briefs.schema import parse_brief
from rdd_core.domain import Fidelity, physics_version
from rdd_core.errors import InputError
from rdd_core.own_data import columns
from rdd_core.own_data.importing import MIN_ROWS
from rdd_core.own_data.store import Card, Data
from rdd_core.problems.problem import bind
from rdd_core.runtime import storage
from rdd_core.runtime.chunks import in_chunks
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.runtime.versions import code_version
from rdd_core.surrogates import predictor
from rdd_core.surrogates.predictor import Predictor

_ANCHORS = 2048


@dataclass(frozen=True)
class Predictors:
    """The user's data, and a predictor for each of its outputs."""

    data: Data
    by_output: dict[str, Predictor]

    def predict(self, name: str, x: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) an output's values and standard deviations, beside the (n, d) designs."""
        value, spread = self.by_output[name].predict(self._features(x))
        return value.to(x), spread.to(x)

    def extrapolation(self, x: Tensor) -> Tensor:
        """(n,) the distance to the nearest measured row, over the usual gap between rows."""
        anchors, gap = self._anchors
        return _nearest(self._scaled(x), anchors).to(x) / gap

    def clearance(self, x: Tensor) -> Tensor | None:
        """(n,) negative where a failed call is nearer than any result; None if none failed."""
        if not self.data.rows.failed.any():
            return None
        failed = self._scaled(torch.tensor(self.data.rows.designs[self.data.rows.failed]))
        return _nearest(self._scaled(x), failed).to(x) / self._anchors[1] - self.extrapolation(x)

    def notes(self) -> list[str]:
        return [
            f"{name} is predicted by {q['model']}: held-out R² {q['r2']:.3f}, mean error "
            f"{q['errors'][q['model']]:.3g}."
            for name, q in ((name, each.quality) for name, each in self.by_output.items())
        ]

    def warnings(self) -> list[str]:
        return [
            f"Do not rely on these predictions: the held-out fit of {name} is too poor (R² "
            f"{each.quality['r2']:.2f}). Add rows, or the columns that it depends on."
            for name, each in self.by_output.items()
            if each.poor
        ]

    @cached_property
    def _features(self) -> Callable[[Tensor], Tensor]:
        return _feature_map(self.data.card)

    @cached_property
    def _anchors(self) -> tuple[Tensor, float]:
        """The rows that distances are taken from, and the gap within which 95% have a neighbour.

        A large table is stood for by a sample, its newest rows and each output's extremes.
        """
        rows = self.data.rows
        measured = np.flatnonzero(np.isfinite(rows.values).any(1))
        parts = [np.random.default_rng(0).permutation(measured)[:_ANCHORS], measured[-256:]]
        for values in rows.values[measured].T:
            parts += [measured[np.argsort(sign * values)[:64]] for sign in (1, -1)]
        chosen = np.unique(np.concatenate(parts))
        anchors, groups = self._scaled(torch.tensor(rows.designs[chosen])), rows.groups[chosen]
        gaps = torch.cdist(anchors, anchors)
        gaps[torch.tensor(groups[:, None] == groups) & (np.ptp(groups) > 0).item()] = torch.inf
        gaps = gaps.where(gaps > 1e-5, torch.inf).amin(1).nan_to_num(posinf=1)
        return anchors.float(), float(gaps.quantile(0.95))

    def _scaled(self, x: Tensor) -> Tensor:
        return columns.scaled(self.data.card.columns, x.cpu())


def fit(
    data: Data, on_progress: OnProgress, cache: Path | None = None, before: Predictors | None = None
) -> Predictors:
    """Fit each output, or read its fit from `cache`, or bring that of `before` up to date."""
    rows, found = data.rows, {}
    for index, (output, values) in enumerate(zip(data.card.outputs, rows.values.T, strict=True)):
        name, known = output.name, np.isfinite(values)
        if cache and (stored := _stored(cache / str(index))):
            found[name] = stored
            continue
        x = _feature_map(data.card)(torch.tensor(rows.designs))
        known &= x.isfinite().all(1).numpy()
        if known.sum() < MIN_ROWS:
            raise InputError(f"{name} has {known.sum()} values; predicting it takes {MIN_ROWS}.")
        on_progress(Progress(index / len(data.card.outputs), f"Learning {name} from your data"))
        x, y = x[known], torch.tensor(values[known])
        if before:
            found[name] = predictor.updated(before.by_output[name], x, y)
        else:
            found[name] = predictor.fit(x, y, rows.groups[known])
        if cache:
            storage.write_folder(cache / str(index), found[name].files())
    return Predictors(data, found)


def fit_folder(data_folder: Path, card: Card) -> Path:
    """Where this version of the code keeps the data's fit. Those of other versions are removed."""
    name = f"fit-{code_version(__file__)}"
    if card.hints:
        name += f"-{physics_version(registry.find(card.kind))}"
    for other in data_folder.glob("fit*"):
        if other.is_dir() and other.name != name:
            shutil.rmtree(other, ignore_errors=True)
    return data_folder / name


def _feature_map(card: Card) -> Callable[[Tensor], Tensor]:
    """From (n, d) designs to what outputs are learned from: the columns, and any hints."""
    physics = bind(parse_brief(card.hints)) if card.hints else None

    def features(x: Tensor) -> Tensor:
        parts = [columns.features(card.columns, x.cpu().double())]
        if physics:
            goals = [goal.metric for goal in physics.brief.objectives]
            hints = physics.measure(x.float(), Fidelity.FAST, goals).values()
            parts += [values.cpu().double()[:, None] for values in hints]
        return torch.cat(parts, 1)

    return features


def _stored(folder: Path) -> Predictor | None:
    try:
        return predictor.load(folder)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        shutil.rmtree(folder, ignore_errors=True)  # it can be fitted again
        return None


def _nearest(points: Tensor, anchors: Tensor) -> Tensor:
    return in_chunks(lambda p: torch.cdist(p, anchors.float()).amin(1), points.float(), size=512)
