"""Moving designs to the nearest ones that a table's columns and a brief's formulas allow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.formulas import Formula
from rdd_core.own_data.columns import Column

EXACT = 1e-9
"""Within this share of a limit, a formula's value is at the limit: sums are rarely exact."""

_NEWTON_STEPS = 10
_INSIDE = 2e-5  # of a limit, so that rounding the columns does not break it again
_NUDGE = 1e-6  # of a column's range, for slopes


@dataclass(frozen=True)
class Band:
    """The values that a formula of design columns may take."""

    formula: Formula
    low: float
    high: float


def round_to_columns(columns: Sequence[Column], x: NDArray) -> NDArray:
    return np.column_stack([c.snapped(values) for c, values in zip(columns, x.T, strict=True)])


class Projection:
    """Gauss–Newton steps bring all formulas within their bands at once. What rounding then undoes
    is put right one column at a time. A design that cannot be mended is left as near as it got.
    """

    def __init__(self, columns: Sequence[Column], bands: Sequence[Band]) -> None:
        """The `columns` have the ranges that the brief leaves them."""
        self._columns, self._bands = columns, bands
        self._names = [column.name for column in columns]
        used = {name for band in bands for name in band.formula.names}
        self._free = [i for i, c in enumerate(columns) if c.name in used and c.low < c.high]
        self._low, self._high, self._least = np.array([(c.low, c.high, c.least) for c in columns]).T
        self._span = self._high - self._low
        low, high = np.array([(band.low, band.high) for band in bands]).reshape(-1, 2).T
        sizes = np.array([max(map(_finite_size, (band.low, band.high))) or 1.0 for band in bands])
        inside = np.minimum(_INSIDE * sizes, (high - low) / 2)
        self._sizes, self._aims = sizes, (low + inside, high - inside)
        self._ends = low - EXACT * sizes / 2, high + EXACT * sizes / 2

    def __call__(self, x: NDArray) -> NDArray:
        """(n, d) designs to the nearest that are allowed."""
        x = round_to_columns(self._columns, x)
        if not self._free:
            return x
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                if not len(rows := self._outside(x)):
                    break
                x[rows] = self._step(x[rows])
            x = round_to_columns(self._columns, x)
            finest = sorted(self._free, key=lambda index: -self._columns[index].decimals)
            passes = [(index, True) for index in finest]
            passes += [(i, False) for i in finest * 2 if self._columns[i].kind == "number"]
            for index, is_rounded in passes:
                if not len(rows := self._outside(x)):
                    break
                x[rows] = self._mend(x[rows], index, is_rounded)
        return x

    def _values(self, x: NDArray) -> NDArray:
        """(…, bands) for (…, d) designs."""
        columns = dict(zip(self._names, np.moveaxis(x, -1, 0), strict=True))
        return np.stack([band.formula.value(columns) for band in self._bands], -1)

    def _misses(self, x: NDArray) -> NDArray:
        """(n, bands) by how much each formula must change; 0 if it need not."""
        values = self._values(x)
        is_outside = (values < self._ends[0]) | (values > self._ends[1])
        return np.where(is_outside & np.isfinite(values), values.clip(*self._aims) - values, 0)

    def _outside(self, x: NDArray) -> NDArray:
        return np.flatnonzero(self._misses(x).any(1))

    def _slopes(self, x: NDArray, indices: list[int]) -> NDArray:
        """(n, bands, indices) of the formulas, over each of these columns' ranges."""
        moved = x[:, None] + _NUDGE * np.diag(self._span)[indices]
        changes = self._values(moved) - self._values(x)[:, None]
        return np.nan_to_num(changes / _NUDGE, posinf=0, neginf=0).swapaxes(1, 2)

    def _step(self, x: NDArray) -> NDArray:
        """The shortest step that mends the misses, if the formulas were linear."""
        free, misses = self._free, self._misses(x)
        slopes = (
            self._slopes(x, free) * ((misses != 0) | (self._aims[0] >= self._aims[1]))[..., None]
        )
        now, high = x[:, free], self._high[free]
        is_absent = (self._least[free] > 0) & (now == 0)
        low = np.where((self._least[free] > 0) & ~is_absent, self._least[free], self._low[free])
        is_held = is_absent
        for _ in range(2):  # again, without the columns that the step would push past their ends
            usable = slopes * ~is_held[:, None]
            normal = usable @ usable.swapaxes(1, 2)
            normal += np.eye(len(self._bands)) * (1e-12 * normal + 1e-200)
            pulls = np.linalg.solve(normal, (misses * usable.any(2))[..., None])
            step = np.nan_to_num((usable * pulls).sum(1)) * self._span[free]
            is_held = is_held | ((now <= low) & (step < 0)) | ((now >= high) & (step > 0))
        x[:, free] = (now + step).clip(low, high)
        return x

    def _mend(self, x: NDArray, index: int, is_rounded: bool) -> NDArray:
        """Put each design's worst miss into one column, if that leaves it nearer on the whole."""
        column, misses, rows = self._columns[index], self._misses(x), np.arange(len(x))
        worst = abs(misses / self._sizes).argmax(1)
        step = misses[rows, worst] / self._slopes(x, [index])[rows, worst, 0] * self._span[index]
        step = np.nan_to_num(step, posinf=0, neginf=0)
        if column.kind == "whole":
            step = np.sign(step) * np.ceil(abs(step) - 1e-3)
        tried, wanted = x.copy(), x[:, index] + step
        rounded = column.snapped(wanted)
        is_near = abs(rounded - wanted) <= 10.0**-column.decimals
        is_near &= (wanted >= max(column.low, column.least or -math.inf)) & (wanted <= column.high)
        tried[:, index] = rounded if is_rounded else np.where(is_near, wanted, rounded)
        before, after = (abs(each / self._sizes).sum(1) for each in (misses, self._misses(tried)))
        is_better = (after < before) & np.isfinite(self._values(tried)).all(1)
        return np.where(is_better[:, None], tried, x)


def _finite_size(level: float) -> float:
    return abs(level) if math.isfinite(level) else 0.0
