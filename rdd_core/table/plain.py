"""The designs of a table: columns of known kinds and ranges, with no physics."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import pandas as pd
import torch
from torch import Tensor

from rdd_core.brief import Brief, Limit
from rdd_core.diffusion import codec
from rdd_core.domain import Domain, Fidelity, Metric, Recipe
from rdd_core.errors import InputError
from rdd_core.table import columns as kinds
from rdd_core.table.store import Card

if TYPE_CHECKING:
    from rdd_core.views import Views


class Tabulated(Domain):
    """`domain.Learned` adds the rows and what they predict."""

    card: Card
    metrics = {}
    reported = ()
    tabulated = True
    distinct = 0.04
    distance = Metric("RMS distance from the start", "column ranges", margin=0.01, relative=True)

    @property
    def recipes(self) -> dict[str, Recipe]:  # type: ignore[override]
        steps = min(500 + 30 * len(self.parameters), 2000)
        return {"mlp": Recipe(self._codec, steps=steps, batch=192)}

    def default_brief(self) -> Brief:
        return Brief(domain=self.name)

    def complete(self, brief: Brief) -> Brief:
        """Choices get the table's spelling, and limits the nearest values that a column takes."""
        locked, known = dict(brief.locked), {column.name: column for column in self.card.columns}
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
        return super().complete(brief.changed(locked=locked, limits=limits))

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
            for column, values in zip(self.card.columns, x.T, strict=True)
        ]
        return torch.stack(parts, 1)

    def signature(self, x: Tensor) -> Tensor:
        scaled = kinds.scaled(self.card.columns, x) / math.sqrt(len(self.parameters))
        return torch.nn.functional.pad(scaled, (0, 1))  # a map of designs needs two axes

    def written(self, table: pd.DataFrame) -> pd.DataFrame:
        present = [column for column in self.card.columns if column.name in table]
        return table.assign(**{c.name: c.written(table[c.name]) for c in present})

    def choices(self) -> dict[str, tuple[str, ...]]:
        return {column.name: column.labels for column in self.card.columns if column.labels}

    def views(self) -> "Views":
        from rdd_core.table.views import TableViews

        return TableViews(self, self.card)

    def _codec(self, x: Tensor) -> codec.Codec:
        """Ranks among the rows and half as many again, spread evenly over each column's range.

        Those make room for the values between a table's few levels, and for its very ends.
        """
        shares = torch.linspace(-0.03, 1.03, max(len(x) // 2, 200))
        ends = [(c, 0 if c.kind == "number" else 0.5) for c in self.card.columns]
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
