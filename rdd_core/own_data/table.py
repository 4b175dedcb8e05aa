"""The designs of a table: columns of known kinds and ranges, with no physics."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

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
        self.rules, self.training = _TableRules(self.columns), _TableTraining(self.columns)

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        return self.own_data.dataset(on_progress)

    def default_brief(self) -> Brief:
        return Brief(domain=self.name)

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        return {}

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        return 1.5e-4  # a table's search needs fewer designs than the usual budget would buy

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        parts = [
            torch.full_like(values, column.labels.index(label))
            if isinstance(label := brief.locked.get(column.name), str)
            else column.snapped(values)
            for column, values in zip(self.columns, x.T, strict=True)
        ]
        return torch.stack(parts, 1)

    def signature(self, x: Tensor) -> Tensor:
        scaled = kinds.scaled(self.columns, x) / math.sqrt(len(self.parameters))
        return torch.nn.functional.pad(scaled, (0, 1))  # a map of designs needs two axes

    def views(self) -> "Views":
        from rdd_core.own_data.views import TableViews

        return TableViews(self, self.own_data)


class _TableRules(BriefRules):
    def __init__(self, columns: tuple[kinds.Column, ...]) -> None:
        self.columns = columns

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
    def __init__(self, columns: tuple[kinds.Column, ...]) -> None:
        self.columns = columns
        steps = min(500 + 30 * len(columns), 2000)  # a wider table takes longer to learn
        self.recipes = {"mlp": Recipe(self._codec, steps=steps, batch=192)}

    def _codec(self, x: Tensor) -> codec.Codec:
        """Ranks among the rows and half as many again, spread evenly over each column's range.

        Those make room for the values between a table's few levels, and for its very ends.
        """
        shares = torch.linspace(-0.03, 1.03, max(len(x) // 2, 200))
        ends = [(c, 0 if c.kind == "number" else 0.5) for c in self.columns]
        even = [c.snapped(c.low - e + shares * (c.high - c.low + 2 * e)) for c, e in ends]
        return codec.quantiles(torch.cat([x, torch.stack(even, 1)]))


def _fixed(column: kinds.Column, value: float | str) -> float | str:
    if column.labels:
        return column.label(value)
    if isinstance(value, str) or not column.low <= value <= column.high:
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
