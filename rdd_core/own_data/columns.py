"""The kinds of design column, and their way to numbers and back."""

import contextlib
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.errors import unknown
from rdd_core.formats.cells import PLACEHOLDERS, numbers
from rdd_core.formats.files import plain_text

MAX_CHOICES = 64
_OFTEN = 0.05  # of the rows
_RANGE_DIGITS = 6  # that a new design's value has of its column's range; a search resolves no more
_SYMBOL_LETTERS = 3  # in a label of up to so many, such as Co or H7, the case has a meaning
_SHORT_WORDS = ("yes", "no", "y", "n", "on", "off")
_RARE = 0.2  # of the commonest spelling's rows; a spelling that has fewer is a slip


@dataclass(frozen=True)
class Column:
    """Attributes:
    labels: of a choice, which yes/no is too. Its value is the index of its label.
    least: of an often-zero column, the smallest value but 0. Nothing lies between the two.
    """

    name: str
    kind: Literal["number", "whole", "choice"]
    low: float
    high: float
    labels: tuple[str, ...] = ()
    least: float = 0.0

    @property
    def is_boolean(self) -> bool:
        return bool(self.labels) and {*map(_key, self.labels)} <= {"false", "true"}

    @property
    def decimals(self) -> int:
        """The decimal places of a new design's value."""
        if self.kind != "number":
            return 0
        size = self.high - self.low or abs(self.high) or 1.0
        return min(max(_RANGE_DIGITS - math.floor(math.log10(size)), 0), 200)

    def describe(self) -> str:
        if self.labels:
            return f"one of {', '.join(self.labels)}"
        kind = "whole numbers " if self.kind == "whole" else ""
        if self.least:
            return f"0, or {kind}{self.least:.10g} to {self.high:.10g}"
        return f"{kind}{self.low:.10g} to {self.high:.10g}"

    def label(self, value: str | float) -> str:
        """The choice that the user means."""
        if (code := self._code(value)) is None:
            raise unknown(f"{self.name}:", spelled(value), self.labels)
        return self.labels[code]

    def coded(self, cells: pd.Series) -> NDArray:
        """(n,) the cells as numbers; NaN where they do not fit the column."""
        if not self.labels:
            return numbers(cells.to_frame())[:, 0]
        words = _words(cells)
        codes = {word: self._code(word) for word in words.dropna().unique()}
        return words.astype(object).map(codes).to_numpy(float, na_value=np.nan)

    def written(self, values: pd.Series) -> pd.Series:
        """The numbers as the user would write them."""
        if self.labels:
            labels = [{"False": False, "True": True}.get(label, label) for label in self.labels]
            return values.round().map(dict(enumerate(labels if self.is_boolean else self.labels)))
        return values.astype("int64") if self.kind == "whole" and _whole(values) else values

    def snapped(self, values: NDArray) -> NDArray:
        """The nearest values that the column can take."""
        values = values.round(self.decimals).clip(self.low, self.high)
        if self.least:
            values = np.where(values < self.least / 2, 0.0, np.maximum(values, self.least))
        return values + 0.0

    def _code(self, cell: object) -> int | None:
        """The label that is spelled so; or else the only one in another case, or of that value.

        A spreadsheet turns 0012 into 12, and true into TRUE.
        """
        readings: tuple[Callable[[object], object], ...] = (_normal, _key, _number)
        for reading in readings:
            wanted = reading(plain_text(spelled(cell)))
            fits = [code for code, label in enumerate(self.labels) if reading(label) == wanted]
            if len(fits) == 1 or (fits and reading is not _number):
                return fits[0]
        return None


def is_choice(cells: pd.Series) -> bool:
    """Text and yes/no are; so are a few codes of which many are no numbers: 304, 316, 316L."""
    if pd.api.types.is_numeric_dtype(cells):
        return pd.api.types.is_bool_dtype(cells)
    filled = cells.dropna()
    if pd.api.types.infer_dtype(filled) == "string":
        return True
    words = np.isnan(numbers(filled.to_frame())).mean()
    return bool(words > 0.5 or (words > 0.1 and filled.nunique() <= 12))


def choice(name: str, cells: pd.Series, truth: tuple[str, str]) -> Column:
    """The column of these labels. A word in several cases is one, under its commonest spelling."""
    counts = _words(cells).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = defaultdict(list)
    for label in counts.index:
        spellings[_key(label)].append(label)
    labels = [
        label
        for key, (usual, *others) in sorted(spellings.items())
        for label in (usual, *others)
        if label == usual or (_is_symbol(key) and counts[label] >= max(_RARE * counts[usual], 2))
    ]
    if pd.api.types.is_bool_dtype(cells):
        labels = [truth[label == "True"] for label in labels]
    return Column(name, "choice", 0, len(labels) - 1, tuple(labels))


def numeric(name: str, values: NDArray) -> Column:
    low, high = float(values.min()), float(values.max())
    often_zero = low == 0 < high and np.mean(values == 0) >= _OFTEN
    least = float(values[values > 0].min()) if often_zero else 0.0
    whole = _whole(values)
    return Column(name, "whole" if whole else "number", low, high, (), least * (least != whole))


def features(columns: tuple[Column, ...], x: Tensor) -> Tensor:
    """(n, k) numbers as they are, and each choice as indicators."""
    if all(len(column.labels) <= 2 for column in columns):
        return x
    parts = [
        (values[:, None].round() == torch.arange(len(c.labels), device=x.device)).to(x.dtype)
        if len(c.labels) > 2
        else values[:, None]
        for c, values in zip(columns, x.T, strict=True)
    ]
    return torch.cat(parts, 1)


def scaled(columns: tuple[Column, ...], x: Tensor) -> Tensor:
    """`features` in which each column's range, or a change of choice, has length 1."""
    lows, spans = [], []
    for c in columns:
        many = len(c.labels) > 2
        lows += [0.0] * len(c.labels) if many else [c.low]
        spans += [2**0.5] * len(c.labels) if many else [c.high - c.low or 1.0]
    return (features(columns, x) - x.new_tensor(lows)) / x.new_tensor(spans)


def spelled(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())


def _is_symbol(key: str) -> bool:
    is_short = sum(map(str.isalpha, key)) <= _SYMBOL_LETTERS
    return is_short and key not in (*_SHORT_WORDS, *map(_key, PLACEHOLDERS))


def _whole(values: NDArray | pd.Series) -> bool:
    return bool(((values == np.round(values)) & (abs(values) < 2**53)).all())


def _normal(cell: object) -> str:
    return unicodedata.normalize("NFKC", spelled(cell))


def _key(cell: object) -> str:
    return _normal(cell).casefold()


def _number(cell: object) -> float:
    with contextlib.suppress(ValueError):
        return float(str(cell))
    return math.nan


def _words(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(spelled, na_action="ignore").astype("string")
