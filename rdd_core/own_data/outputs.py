"""The outputs that a user measured, as metrics: predictions, their uncertainty, and guards."""

import functools
import json
import math
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch
from filelock import FileLock
from torch import Tensor

from rdd_core.briefs.formulas import Formula, has_operator, parse_formula
from rdd_core.briefs.schema import Brief, Limit, Objective
from rdd_core.domain import Fidelity
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import OwnData
from rdd_core.errors import InputError
from rdd_core.fields import Field, Metric
from rdd_core.own_data import store
from rdd_core.own_data.predictors import Predictors, fit, fit_folder
from rdd_core.own_data.projection import EXACT
from rdd_core.own_data.roles import EXTRAPOLATION, ODD_MIX, SAFETY, UNCERTAINTY
from rdd_core.own_data.store import TABLE, Card, Data
from rdd_core.own_data.ties import Proportions
from rdd_core.runtime.progress import OnProgress, silent

PREDICTION = "prediction from your data"
GUARDS = (Limit(metric=EXTRAPOLATION, max=1), Limit(metric=SAFETY, min=0))
SETTINGS = {
    "pessimism": Field(
        "Pessimism", "σ", 1.0, -5, 5, "Uncertainties held against the objective while searching"
    ),
    "caution": Field(
        "Caution", "σ", 2.0, 0, 10, "Uncertainties to stay inside each output's limit"
    ),
}
_REMEDIES = {
    EXTRAPOLATION: f"No rows lie near there: add some, or raise the limit on {EXTRAPOLATION}.",
    ODD_MIX: f"No row has such proportions: add some, or raise the limit on {ODD_MIX}.",
    SAFETY: "The predictions are too uncertain to be sure of the limits: add rows, or lower the "
    "setting called caution.",
}
_HINT_SECONDS = 5e-5  # that the built-in physics adds to a prediction which it helps


class UserData(OwnData):
    """One set of the user's data, and what it predicts. Its rows are read on first use."""

    def __init__(self, name: str, card: Card, predictors: Predictors | None = None) -> None:
        """`predictors` are for data that is not stored, as while a simulator adds to it."""
        self.name, self.card, self._predictors = name, card, predictors
        self.outputs = tuple(output.name for output in card.outputs)
        self.guards = _REMEDIES if self.outputs else {}
        self.tabulated = card.kind == TABLE
        self.choices = {column.name: column.labels for column in card.columns if column.labels}
        self.booleans = tuple(column.name for column in card.columns if column.is_boolean)
        self.ties = tuple(tie.limit for tie in card.ties)
        self._mixes = [tie.parts for tie in card.ties if tie.parts]
        self.ties += (Limit(metric=ODD_MIX, max=0),) if self._mixes else ()
        self._formulas: dict[str, Formula] = {}

    @functools.cached_property
    def data(self) -> Data:
        if self._predictors:
            return self._predictors.data
        return Data(self.card, store.rows(self.name, self.card.title))

    def predictors(self, on_progress: OnProgress = silent) -> Predictors:
        """The outputs' predictors, which are fitted on first use and kept."""
        if self._predictors is None:
            data, folder = self.data, store.folder(self.name)
            with FileLock(folder / "fit.lock"):
                self._predictors = fit(data, on_progress, fit_folder(folder, self.card))
        return self._predictors

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        rows, notes = self.data.rows, self.card.notes
        if all(output.low < output.high for output in self.card.outputs):
            notes += tuple(self.predictors(on_progress).notes())
        labels = dict(zip(self.outputs, rows.values.T, strict=True))
        return Dataset(rows.designs, rows.groups, labels, notes)

    def written(self, table: pd.DataFrame) -> pd.DataFrame:
        if not self.tabulated:
            return super().written(table)
        present = [column for column in self.card.columns if column.name in table]
        return table.assign(**{c.name: c.written(table[c.name]) for c in present})

    def formula(self, column: str) -> Formula | None:
        if not self.tabulated or column in self.metrics or not has_operator(column):
            return None
        if column not in self._formulas:
            names = [*self.outputs, *(each.name for each in self.card.columns)]
            if column in names:
                return None
            formula = parse_formula(column, [*names, *self.card.renamed])
            if categories := self.choices.keys() & set(formula.names):
                raise InputError(f"{categories.pop()} is a category, and cannot be in a formula.")
            self._formulas[column] = formula.renamed(self.card.renamed)
        return self._formulas[column]

    def derive(
        self, x: Tensor, outputs: Mapping[str, Tensor], brief: Brief, columns: Collection[str]
    ) -> dict[str, Tensor]:
        found = {}
        for column in columns:
            if formula := self.formula(column):
                value = formula.value(self._design_columns(x) | dict(outputs))
                ends = [(k.min, k.max) for k in brief.limits if k.metric == column]
                for level in (level for pair in ends for level in pair if level is not None):
                    value = value.masked_fill(
                        (value - level).abs() <= EXACT * (abs(level) or 1), level
                    )
                found[column] = value
        return found

    def outputs_in(self, column: str) -> list[str]:
        """The outputs that a column or a formula depends on."""
        formula = self.formula(column)
        names = formula.names if formula else (column, column.removesuffix(UNCERTAINTY))
        return [name for name in self.outputs if name in names]

    def _design_columns(self, x: Tensor) -> dict[str, Tensor]:
        return dict(zip((column.name for column in self.card.columns), x.T, strict=True))

    def warnings(self) -> list[str]:
        """On the values that are left out, and on predictions that cannot be trusted."""
        warnings = []
        for name, values in zip(self.outputs, self.data.rows.doubted.T, strict=True):
            if len(odd := values[~np.isnan(values)]):
                warnings.append(
                    f"{len(odd):,} of the values of {name}, such as {odd[-1]:.10g}, "
                    f"{'is' if len(odd) == 1 else 'are'} left out as doubtful."
                )
        return warnings + self.predictors().warnings()

    def provenance(self) -> dict[str, Any]:
        predictors = self.predictors()
        notes = [*self.card.notes, *predictors.notes()]
        card = json.loads(json.dumps(asdict(self.card)))  # as a stored run will read it back
        return {"data": card, "notes": notes, "warnings": self.warnings()}

    @functools.cached_property
    def metrics(self) -> dict[str, Metric]:
        """Each output and its uncertainty, and the guards."""
        metrics = {}
        for output in self.card.outputs:
            name, tolerance = output.name, (output.high - output.low) / 100 or None
            metrics[name] = Metric(name, solved=True, tolerance=tolerance, source=PREDICTION)
            metrics[name + UNCERTAINTY] = Metric(f"Uncertainty of {name}", "σ", source=PREDICTION)
        if metrics:
            metrics[EXTRAPOLATION] = Metric("Distance from the data", "usual gaps", margin=0.01)
            label = "Room for uncertainty in the limits"
            metrics[SAFETY] = Metric(label, "ranges", source=PREDICTION)
        if self._mixes:
            metrics[ODD_MIX] = Metric("Proportions beyond those of the data", "ranges")
        return metrics

    @property
    def reported(self) -> tuple[str, ...]:
        """The metrics that every result shows."""
        return tuple(name for name in self.metrics if name not in (SAFETY, ODD_MIX))

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        """Predict some of `metrics`, and work out formulas.

        Final figures are plain; those that guide are pessimistic.
        """
        limits = [k for k in brief.limits if SAFETY in wanted and self.is_predicted(k.metric)]
        needed = {*wanted, *(limit.metric for limit in limits)}
        found: dict[str, Tensor] = {}
        for name in {name for column in needed for name in self.outputs_in(column)}:
            found[name], found[name + UNCERTAINTY] = self.predictors().predict(name, x)
        found |= self.derive_with_uncertainty(x, found, brief, needed)
        if EXTRAPOLATION in wanted:
            found[EXTRAPOLATION] = self.predictors().extrapolation(x)
        if ODD_MIX in wanted:
            excesses = [each.excess(x.cpu().numpy()[:, at]) for at, each in self._proportions]
            found[ODD_MIX] = x.new_tensor(np.max([np.zeros(len(x)), *excesses], axis=0))
        if SAFETY in wanted:
            found[SAFETY] = self._safety(x, found, limits, _setting(brief, "caution"))
        for goal in brief.objectives if fidelity is not Fidelity.FINAL else ():
            if goal.metric + UNCERTAINTY in found:
                doubt = _setting(brief, "pessimism") * found[goal.metric + UNCERTAINTY]
                found[goal.metric] = _worsened(found[goal.metric], doubt, goal)
        return found

    @functools.cached_property
    def _proportions(self) -> list[tuple[list[int], Proportions]]:
        """Of each mix, the places of its ingredients. One with a wider range is left free."""
        designs, found = self.data.rows.designs, []
        for parts in self._mixes:
            places = [
                place
                for place, (column, cells) in enumerate(
                    zip(self.card.columns, designs.T, strict=True)
                )
                if column.name in parts and cells.min() <= column.low <= column.high <= cells.max()
            ]
            found += [(places, Proportions(designs[:, places]))] if len(places) > 1 else []
        return found

    def is_predicted(self, column: str) -> bool:
        """Whether the column is an output, or a formula with an output in it."""
        return column in self.outputs or bool(self.formula(column) and self.outputs_in(column))

    def derive_with_uncertainty(
        self, x: Tensor, predicted: Mapping[str, Tensor], brief: Brief, columns: Collection[str]
    ) -> dict[str, Tensor]:
        """`derive`, with each formula's uncertainty. The outputs' errors are taken as unrelated."""
        found = self.derive(x, predicted, brief, columns)
        for column, value in list(found.items()):
            variance = torch.zeros_like(value)
            for name in self.outputs_in(column):
                moved = {**predicted, name: predicted[name] + predicted[name + UNCERTAINTY]}
                variance += (self.derive(x, moved, brief, [column])[column] - value).square()
            found[column + UNCERTAINTY] = variance.sqrt()
        return found

    def cost(self, outputs: Collection[str]) -> float:
        """Roughly the seconds that predicting these outputs takes for one design."""
        hinting = _HINT_SECONDS if self.card.hints else 0.0
        return sum(self.predictors().by_output[name].seconds + hinting for name in outputs)

    def _safety(
        self, x: Tensor, found: dict[str, Tensor], limits: list[Limit], caution: float
    ) -> Tensor:
        """(n,) the least slack of a limit on an output once its uncertainty is taken off."""
        clearance = self.predictors().clearance(x)
        slacks = [x.new_full((len(x),), math.inf) if clearance is None else clearance]
        spans = {output.name: output.high - output.low or 1.0 for output in self.card.outputs}
        for limit in limits:
            value, room = found[limit.metric], caution * found[limit.metric + UNCERTAINTY]
            if limit.min is not None and limit.max is not None:
                room = room.clamp(max=(limit.max - limit.min) / 4)
            for sign, level in ((1, limit.min), (-1, limit.max)):
                if level is not None:
                    size = min(abs(level) or math.inf, spans.get(limit.metric, abs(level) or 1.0))
                    slacks.append((sign * (value - level) - room) / size)
        return torch.stack(slacks).amin(0).asinh().clamp(max=1)


def _setting(brief: Brief, name: str) -> float:
    return brief.settings.get(name, SETTINGS[name].default or 0.0)


def _worsened(value: Tensor, doubt: Tensor, goal: Objective) -> Tensor:
    """Optimism never takes a figure through 0, since costs are compared by their logarithms."""
    shifted = value + doubt * (1 if goal.goal == "minimize" else -1)
    hopeful = (doubt < 0) & (shifted / value < 0.1)
    return torch.where(hopeful, 0.1 * value, shifted)
