"""The designs of a table: columns of known kinds and ranges, with no physics."""

import functools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from rdd_core.briefs.schema import Brief, Limit
from rdd_core.diffusion import codec
from rdd_core.domain import Domain, Fidelity
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import BriefRules, Recipe, Training
from rdd_core.errors import InputError
from rdd_core.fields import Metric
from rdd_core.own_data import columns as kinds
from rdd_core.own_data.outputs import PREDICTION, UserData
from rdd_core.own_data.projection import EXACT, Band, Projection
from rdd_core.runtime.progress import OnProgress, silent

if TYPE_CHECKING:
    from rdd_core.views import Views


class TableDesigns(Domain):
    """A table's design columns. The `OwnDomain` around it adds what the rows predict."""

    title = "Designs"
    metrics = {}
    solvers = dict.fromkeys(Fidelity, PREDICTION)
    distinct = 0.04
    distance = Metric("RMS distance from the start", "column ranges", margin=0.01, relative=True)
    own_data: UserData

    def __init__(self, own_data: UserData) -> None:
        self.name, self.own_data, self.columns = own_data.name, own_data, own_data.card.columns
        self.parameters = tuple(column.name for column in self.columns)
        self.rules, self.training = _TableRules(own_data), _TableTraining(own_data)
        self._projection = functools.lru_cache(maxsize=16)(self._build_projection)

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        return self.own_data.dataset(on_progress)

    def default_brief(self) -> Brief:
        return Brief(domain=self.name, limits=self.own_data.ties)

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        return {}

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        return 1.5e-4  # a table's search needs fewer designs than the usual budget would buy

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        """Values that the columns can take, within the limits on formulas of them."""
        stated = brief.limits, tuple(brief.locked.items()), tuple(brief.targets.items())
        conformed = self._projection(*stated)(x.cpu().double().numpy())
        return torch.tensor(conformed, device=x.device)

    def _build_projection(
        self,
        limits: tuple[Limit, ...],
        locked: tuple[tuple[str, float | str], ...],
        targets: tuple[tuple[str, float], ...],
    ) -> Projection:
        exact = {tie.limit: tie.level for tie in self.own_data.card.ties if tie.level is not None}
        aims = [(name, value, value) for name, value in targets]
        for limit in limits:
            low, high = (exact[limit], exact[limit]) if limit in exact else _ends(limit)
            aims.append((limit.metric, low, high))
        bands = [
            Band(formula, low, high)
            for name, low, high in aims
            if (formula := self.own_data.formula(name)) and {*formula.names} <= {*self.parameters}
        ]
        return Projection(_within(self.columns, limits, dict(locked)), bands)

    def signature(self, x: Tensor) -> Tensor:
        scaled = kinds.scaled(self.columns, x).float() / math.sqrt(len(self.parameters))
        return torch.nn.functional.pad(scaled, (0, 1))  # a map of designs needs two axes

    def views(self) -> "Views":
        from rdd_core.own_data.views import TableViews

        return TableViews(self, self.own_data)


class _TableRules(BriefRules):
    def __init__(self, own_data: UserData) -> None:
        self.own_data, self.columns = own_data, own_data.card.columns

    def check(self, brief: Brief) -> None:
        """Each limit on a formula of design columns must leave something of their ranges."""
        super().check(brief)
        ranges = {
            c.name: (c.low, c.high) for c in _within(self.columns, brief.limits, brief.locked)
        }
        targets = [Limit(metric=name, min=v, max=v) for name, v in brief.targets.items()]
        for limit in (*brief.limits, *targets):
            formula = self.own_data.formula(limit.metric)
            if not formula or not {*formula.names} <= ranges.keys():
                continue
            (least, most), (low, high) = formula.reach(ranges), _ends(limit)
            if low - most > EXACT * abs(most) or least - high > EXACT * abs(least):
                what = "tie in the data" if limit in self.own_data.ties else "limit"
                raise InputError(
                    f"No design can keep the {what} on {formula.text}: within its columns' ranges "
                    f"and limits, it goes from {least:.6g} to {most:.6g}."
                )

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """Choices get the table's spelling, and limits the nearest values that a column takes."""
        locked, known = dict(brief.locked), {column.name: column for column in self.columns}
        for name, value in locked.items():
            if name in known:
                locked[name] = _fixed(known[name], value)
        limits = [
            _narrowed(known[limit.metric], limit) if limit.metric in known else limit
            for limit in brief.limits
        ]
        for name in [*(goal.metric for goal in brief.objectives), *brief.targets]:
            if name in known and known[name].labels:
                raise InputError(f"{name} is a category: fix it, or leave it free.")
        return super().complete(brief.changed(locked=locked, limits=limits), default)


class _TableTraining(Training):
    def __init__(self, own_data: UserData) -> None:
        self.columns, self._own = own_data.card.columns, own_data

    @property
    def recipes(self) -> Mapping[str, Recipe]:  # type: ignore[override]
        columns, rows = self.columns, len(self._own.data.rows)
        # A wider table takes longer to learn, and one of few rows has little to teach.
        steps = min(500 + 30 * len(columns), 2000, 4 * rows)
        return {"mlp": Recipe(self._codec, steps=steps, batch=192)}

    def _codec(self, x: Tensor) -> codec.Codec:
        """Ranks among the rows and half as many again, spread evenly over each column's range.

        Those make room for the values between a table's few levels, and for its very ends.
        """
        shares = np.linspace(-0.03, 1.03, max(len(x) // 2, 200))
        ends = [(c, 0 if c.kind == "number" else 0.5) for c in self.columns]
        even = [c.snapped(c.low - e + shares * (c.high - c.low + 2 * e)) for c, e in ends]
        return codec.quantiles(torch.cat([x, torch.tensor(np.column_stack(even))]), torch.float64)


def _ends(limit: Limit) -> tuple[float, float]:
    return (
        -math.inf if limit.min is None else limit.min,
        math.inf if limit.max is None else limit.max,
    )


def _within(
    columns: Sequence[kinds.Column], limits: Sequence[Limit], locked: Mapping[str, float | str]
) -> list[kinds.Column]:
    """The columns, with the ranges that a brief's limits and locks leave them."""
    narrowed = {column.name: column for column in columns}
    for limit in limits:
        if column := narrowed.get(limit.metric):
            low, high = max(column.low, _ends(limit)[0]), min(column.high, _ends(limit)[1])
            least = column.least if low <= 0 < high else 0.0
            narrowed[column.name] = replace(column, low=low, high=high, least=least)
    for name, value in locked.items():
        if column := narrowed.get(name):
            level = float(column.labels.index(value)) if isinstance(value, str) else value
            narrowed[name] = replace(column, low=level, high=level, least=0.0)
    return list(narrowed.values())


def _fixed(column: kinds.Column, value: float | str) -> float | str:
    if column.labels:
        return column.label(value)
    is_within = not isinstance(value, str) and column.low <= value <= column.high
    if not is_within or (column.kind == "whole" and float(value) % 1):
        raise InputError(
            f"{column.name} cannot be fixed at {value!r}: the data has {column.describe()}."
        )
    return value


def _narrowed(column: kinds.Column, limit: Limit) -> Limit:
    if column.labels:
        raise InputError(f"{column.name} is a category, which has no order: fix it instead.")
    low, high = limit.min, limit.max
    if column.kind == "whole":
        low, high = low and float(math.ceil(low)), high and float(math.floor(high))
    low = column.least if low and 0 < low < column.least else low
    high = 0.0 if high and 0 < high < column.least else high
    if max(column.low, -math.inf if low is None else low) > min(
        column.high, math.inf if high is None else high
    ):
        raise InputError(f"The limit on {column.name} leaves nothing of {column.describe()}.")
    return Limit(metric=column.name, min=low, max=high)
