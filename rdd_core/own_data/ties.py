"""Ties between design columns: weighted sums, or products of powers, that hardly vary in the rows.

A tie is an eigenvector of the columns' correlations whose eigenvalue is too small for chance.
"""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.formulas import parse_formula
from rdd_core.briefs.schema import Limit
from rdd_core.errors import InputError
from rdd_core.own_data.columns import Column

MAX_COLUMNS = 100
_MOST_TIES = 12
_MOST_ROWS = 20_000
_SPARE_ROWS = 5  # different ones beyond a tie's columns, without which any columns would seem tied
_MOST_RATIOS = 4000
_ROUNDING = 1e-9  # of a share
_LOOSE = 0.08  # of the least eigenvalue that free columns would have; for two, r > 0.92
_TIGHT = 2e-3  # an eigenvalue under which a tie may be exact but for rounding
_STEADY_SUM = 0.25  # of the variance that the plain sum of free columns would have


@dataclass(frozen=True)
class Tie:
    """A formula of design columns, and its range in the rows.

    Attributes:
        level: its value, if the tie is exact.
        parts: the ingredients, if it is the total of a mix that is only loosely tied.
    """

    formula: str
    low: float
    high: float
    level: float | None = None
    parts: Sequence[str] = ()

    @property
    def limit(self) -> Limit:
        return Limit(metric=self.formula, min=self.low, max=self.high)

    def describe(self) -> str:
        if self.level is not None:
            return f"{self.formula} = {self.level:.10g}"
        mixed = ", in proportions that the rows have" if self.parts else ""
        return f"{self.formula} stays from {self.low:.10g} to {self.high:.10g}{mixed}"


class Proportions:
    """The range in the rows of each ingredient's ratio to any few others, as of water to binder.

    Each ingredient may be within its own range and the total too, and yet the mix be unheard of.
    """

    def __init__(self, rows: NDArray) -> None:
        """`rows` are (n, k) amounts of the ingredients."""
        count = rows.shape[1]
        groups: list[tuple[int, ...]] = []
        for size in range(2, count + 1):
            if groups and sum(map(len, groups)) + size * math.comb(count, size) > _MOST_RATIOS:
                break
            groups += itertools.combinations(range(count), size)
        self._parts = np.concatenate(groups)
        self._wholes = 1.0 * np.column_stack([np.isin(range(count), g) for g in groups for _ in g])
        shares = self._shares(rows[:: len(rows) // _MOST_RATIOS + 1])
        self._low, self._high = np.fmin.reduce(shares), np.fmax.reduce(shares)

    def excess(self, amounts: NDArray) -> NDArray:
        """(n,) how far outside its range the oddest share is, in that range; 0 if none is."""
        shares = self._shares(amounts)
        beyond = np.maximum(self._low - shares, shares - self._high) - _ROUNDING
        return np.fmax.reduce(beyond / (self._high - self._low + _ROUNDING), axis=1, initial=0)

    def _shares(self, amounts: NDArray) -> NDArray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return amounts[:, self._parts] / (amounts @ self._wholes)


def find_ties(columns: Sequence[Column], x: NDArray) -> tuple[Tie, ...]:
    """The ties among the columns of numbers in the (n, d) designs, the tightest first."""
    cells = {c.name: v for c, v in zip(columns, x.T, strict=True) if not c.labels and np.ptp(v)}
    if not 2 <= len(cells) <= MAX_COLUMNS:
        return ()
    rows = np.unique(np.column_stack(list(cells.values()))[:: len(x) // _MOST_ROWS + 1], axis=0)
    pool = {name: values for name, values in zip(cells, rows.T, strict=True) if np.ptp(values)}
    ties: list[Tie] = []
    while len(ties) < _MOST_TIES:
        logarithms = {name: np.log(v) for name, v in pool.items() if cells[name].min() > 0}
        (strength, names), (log_strength, log_names) = _tightest(pool), _tightest(logarithms)
        is_product = log_strength < strength / 2 and strength > 1e-12
        if not (names := log_names if is_product else names):
            break
        table = np.column_stack([(logarithms if is_product else pool)[name] for name in names])
        if len(np.unique(table, axis=0)) >= len(names) + _SPARE_ROWS:
            with contextlib.suppress(InputError):  # a name such as 2 cannot stand in a formula
                ties += _ties(table, {name: cells[name] for name in names}, is_product)
        del pool[names[abs(_weakest(np.corrcoef(table.T))[1]).argmax()]]
    return tuple({tie.formula: tie for tie in ties}.values())


def _weakest(correlations: NDArray) -> tuple[float, NDArray]:
    strengths, axes = np.linalg.eigh(correlations)
    return max(strengths[0], 0.0), axes[:, 0]


def _tightest(pool: dict[str, NDArray]) -> tuple[float, list[str]]:
    """The least eigenvalue, and the fewest columns that keep it; no columns if it is no tie."""
    count = len(next(iter(pool.values()), ()))
    if len(pool) < 2 or count < len(pool) + _SPARE_ROWS:
        return math.inf, []
    correlations = np.corrcoef(list(pool.values()))
    strength, axis = _weakest(correlations)
    if strength > _LOOSE * (1 - math.sqrt(len(pool) / count)) ** 2:  # the Marchenko–Pastur edge
        return math.inf, []
    # A column that has no part in the tie lowers the eigenvalue by about one part in `count`.
    allowed = 3 if strength < _TIGHT else 1 + 12 / (count - len(pool))
    kept = list(range(len(pool)))
    for index in abs(axis).argsort():
        others = [each for each in kept if each != index]
        without = _weakest(correlations[np.ix_(others, others)])[0]
        if len(others) > 1 and without <= allowed * strength + 1e-12:
            kept, strength = others, without
    return strength, [list(pool)[index] for index in kept]


def _ties(table: NDArray, cells: dict[str, NDArray], is_product: bool) -> Iterator[Tie]:
    """The tie among these columns; and if they are the parts of a mix, the range of their total."""
    strength, axis = _weakest(np.corrcoef(table.T))
    weights = _simplest(axis / table.std(0), table)
    formula = _formula(weights, list(cells), is_product)
    values = parse_formula(formula, cells).value(cells)
    errors = [_rounding(v) / (v if is_product else 1) for v in cells.values()]
    error = sum(abs(weight) * each for weight, each in zip(weights, errors, strict=True))
    middle = float(np.median(values))
    error = error * (middle if is_product else 1) + 1e-9 * abs(middle)
    is_exact = strength < _LOOSE / 4 and np.mean(abs(values - middle) <= error) >= 0.95
    level = _roundest(middle, float(np.median(error)) / 2) if is_exact else None
    yield _spanning(formula, values, level)
    if is_exact or is_product:
        return
    parts = [name for name, weight in zip(cells, weights, strict=True) if weight > 0]
    for name in list(parts):  # a column that only happens to go along would unsettle the total
        others = [cells[other] for other in parts if other != name]
        if others and np.var(sum(others)) < 0.8 * np.var(sum(others) + cells[name]):
            parts.remove(name)
    total = np.sum([cells[name] for name in parts], axis=0)
    if len(parts) > 2 and total.var() < _STEADY_SUM * sum(cells[name].var() for name in parts):
        yield replace(_spanning(" + ".join(parts), total, None), parts=parts)


def _simplest(weights: NDArray, table: NDArray) -> NDArray:
    """The multiple of the weights with the fewest digits that ties the columns about as well."""

    def looseness(trial: NDArray) -> float:
        return float((table @ trial).std() / np.linalg.norm(trial * table.std(0)))

    weights = weights * np.sign(np.sign(weights).sum() or weights[0])
    allowed = 1.2 * looseness(weights) + 1e-9
    # A few mistyped rows tilt the best fit away from a plain sum that all the others keep.
    plain = table @ np.sign(weights)
    if np.quantile(abs(plain - np.median(plain)), 0.9) < (table @ weights).std() / max(
        abs(weights)
    ):
        return np.sign(weights)
    units = np.sort(abs(weights))[:8]
    for digits in range(12):
        for unit in units:
            trial = np.array([float(f"{weight:.{digits}e}") for weight in weights / unit])
            if looseness(trial) <= allowed:
                return trial
    return weights


def _formula(weights: NDArray, names: list[str], is_product: bool) -> str:
    text = ""
    for weight, name in sorted(zip(weights, names, strict=True), key=lambda term: term[0] < 0):
        size = "" if abs(weight) == 1 else repr(float(abs(weight)))
        if is_product:
            text += f"{'*' if weight > 0 else '/'}{name}{size and '^'}{size}"
        else:
            text += f"{'+' if weight > 0 else '-'}{size}{size and '*'}{name}"
    return parse_formula(text[1:], names).text


def _rounding(values: NDArray) -> float:
    """Half a unit in the last decimal place that the column is written to."""
    sample = values[:1000]
    places = (p for p in range(16) if np.allclose(sample.round(p), sample, rtol=1e-14, atol=0))
    return 0.5 * 10.0 ** -next(places, 300) + 1e-12 * float(abs(sample).max())


def _roundest(value: float, within: float) -> float:
    """The number with the fewest digits that is so near to the value."""
    trials = (0.0, *(float(f"{value:.{digits}e}") for digits in range(16)))
    return next((trial for trial in trials if abs(trial - value) <= within), value)


def _spanning(formula: str, values: NDArray, level: float | None) -> Tie:
    """The tie with the range of these values, which is rounded to as few digits as hold it."""
    low, high = float(values.min()), float(values.max())
    noise = 1e-10 * max(abs(low), abs(high))
    if level is None:
        room = (high - low) / 2000
        return Tie(
            formula, _roundest(low - room, room + noise), _roundest(high + room, room + noise)
        )
    low, high = _roundest(low, noise), _roundest(high, noise)
    return Tie(formula, min(low, level), max(high, level), level)
