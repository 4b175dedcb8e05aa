"""Predicting a design's outputs from the user's rows, and its distance from those rows."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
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
from rdd_core.own_data.store import Card, Data
from rdd_core.problems.problem import bind
from rdd_core.runtime import storage
from rdd_core.runtime.chunks import in_chunks
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.runtime.versions import code_version
from rdd_core.surrogates import classifier, predictor
from rdd_core.surrogates.gaussian import Process
from rdd_core.surrogates.predictor import Predictor

_ANCHORS = 2048
SURE = 1.5
"""The standard deviations by which a design must be on the side where tests work."""


@dataclass(frozen=True)
class Predictors:
    """The user's data, and a predictor for each of its outputs."""

    data: Data
    by_output: dict[str, Predictor]

    def predict(self, name: str, x: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) an output's values and standard deviations, beside the (n, d) designs."""
        value, spread = self.by_output[name].predict(self._features(x))
        return value.to(x.device), spread.to(x.device)

    def beliefs(self, names: Iterable[str], x: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
        """`Predictor.belief` of each of these outputs, on the CPU."""
        features = self._features(x)
        return {name: self.by_output[name].belief(features) for name in names}

    def expecting(self, x: Tensor) -> "Predictors":
        """The predictors after a test of a (1, d) design that came out as predicted."""
        features = self._features(x)
        later = replace(
            self, by_output={n: p.expecting(features) for n, p in self.by_output.items()}
        )
        vars(later).update(_features=self._features, _edge=self._edge)
        return later

    def extrapolation(self, x: Tensor) -> Tensor:
        """(n,) the distance to the nearest measured row, over the usual gap between rows."""
        anchors, gap = self._anchors
        return _nearest(self._scaled(x), anchors).to(x) / gap

    def clearance(self, x: Tensor, sure: float = SURE) -> Tensor | None:
        """(n,) negative where a test may well fail; None if none has failed."""
        if self._edge is None:
            return None
        mean, spread = self._edge.predict(self._centred(x))
        return (mean / spread - sure).to(x)

    def notes(self) -> list[str]:
        return [
            f"{name} is predicted by {q['model']}: held-out R² {q['r2']:.3f}, mean error "
            f"{q['errors'][q['model']]:.3g}."
            for name, q in ((name, each.quality) for name, each in self.by_output.items())
            if q["held_out"]
        ]

    def warnings(self) -> list[str]:
        return [
            f"Do not rely on these predictions: the held-out fit of {name} is too poor (R² "
            f"{each.quality['r2']:.2f}). Add rows, or the columns that it depends on."
            if each.quality["held_out"]
            else f"Do not rely on these predictions: {name} has too few values to check its fit."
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

    @cached_property
    def _edge(self) -> Process | None:
        """Positive where tests work. Of many, it learns from the newest and a sample."""
        rows = self.data.rows
        if not rows.failed.any():
            return None
        tested = np.flatnonzero(np.isfinite(rows.values).any(1) | rows.failed)
        older, newest = np.split(tested, [max(len(tested) - classifier.MOST_ROWS // 2, 0)])
        older = np.random.default_rng(0).permutation(older)[: classifier.MOST_ROWS // 2]
        chosen = rows[np.concatenate([older, newest])]
        inputs = self._centred(torch.tensor(chosen.designs))
        return classifier.classify(inputs, torch.tensor(~chosen.failed))

    def _centred(self, x: Tensor) -> Tensor:
        """Columns that would have a variance of 1 if they were spread evenly."""
        return (self._scaled(x).double() - 0.5) * 12**0.5

    def _scaled(self, x: Tensor) -> Tensor:
        return columns.scaled(self.data.card.columns, x.cpu())


def fit(data: Data, on_progress: OnProgress, cache: Path | None = None) -> Predictors:
    """Fit each output, or read its fit from `cache`. Without one, see `predictor.fit_quickly`."""
    rows, found = data.rows, {}
    for index, (output, values) in enumerate(zip(data.card.outputs, rows.values.T, strict=True)):
        name, known = output.name, np.isfinite(values)
        if cache and (stored := _stored(cache / str(index))):
            found[name] = stored
            continue
        x = _feature_map(data.card)(torch.tensor(rows.designs))
        known &= x.isfinite().all(1).numpy()
        if not known.any():
            raise InputError(f"{name} has no values yet, so it cannot be predicted.")
        on_progress(Progress(index / len(data.card.outputs), f"Learning {name} from your data"))
        x, y = x[known], torch.tensor(values[known])
        if cache:
            found[name] = predictor.fit(x, y, rows.groups[known])
            storage.write_folder(cache / str(index), found[name].files())
        else:
            found[name] = predictor.fit_quickly(x, y)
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
