"""The kinds of design column, and their way to numbers and back."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.errors import unknown
from rdd_core.formats.cells import numbers
from rdd_core.formats.files import csv_text
from rdd_core.formats.precision import restore_levels

MAX_CHOICES = 64
_OFTEN = 0.05  # of the rows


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

    def describe(self) -> str:
        if self.labels:
            return f"one of {', '.join(self.labels)}"
        kind = "whole numbers " if self.kind == "whole" else ""
        if self.least:
            return f"0, or {kind}{self.least:g} to {self.high:g}"
        return f"{kind}{self.low:g} to {self.high:g}"

    def label(self, value: str | float) -> str:
        """The choice that the user means, in any letter case."""
        known = {_key(label): label for label in self.labels}
        if (key := _key(value)) not in known:
            raise unknown(f"{self.name}:", _spelled(value), self.labels)
        return known[key]

    def coded(self, cells: pd.Series) -> NDArray:
        """(n,) the cells as numbers; NaN where they do not fit the column."""
        if not self.labels:
            return numbers(cells.to_frame())[:, 0]
        codes = {
            _key(spelling): code
            for code, label in enumerate(self.labels)
            for spelling in (label, str(csv_text(label)))
        }
        keys = cells.astype(object).map(_key, na_action="ignore")
        return keys.map(codes).to_numpy(float, na_value=np.nan)

    def written(self, values: pd.Series) -> pd.Series:
        """The numbers as the user would write them."""
        if self.labels:
            return values.round().map(dict(enumerate(self.labels)))
        values = pd.Series(
            restore_levels(values.to_numpy(), [self.low, self.least, self.high]), values.index
        )
        return values.astype("int64") if self.kind == "whole" and _whole(values) else values

    def snapped(self, values: Tensor) -> Tensor:
        """The nearest values that the column can take."""
        values = values.clamp(self.low, self.high)
        if self.least:
            values = torch.where(values < self.least / 2, 0.0, values.clamp(min=self.least))
        return values if self.kind == "number" else values.round()


def is_choice(cells: pd.Series) -> bool:
    """Words and yes/no are; so are a few codes of which many are no numbers: 304, 316, 316L."""
    if pd.api.types.is_numeric_dtype(cells):
        return pd.api.types.is_bool_dtype(cells)
    filled = cells.dropna()
    words = np.isnan(numbers(filled.to_frame())).mean()
    return bool(words > 0.5 or (words > 0.1 and filled.nunique() <= 12))


def choice(name: str, cells: pd.Series, truth: tuple[str, str]) -> Column:
    """Labels that differ only in case are one, under its commonest spelling."""
    counts = _words(cells).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = {_key(label): label for label in reversed(counts.index)}
    labels = [label for _, label in sorted(spellings.items())]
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


def _whole(values: NDArray | pd.Series) -> bool:
    return bool(((values == np.round(values)) & (abs(values) < 2**53)).all())


def _spelled(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())


def _key(cell: object) -> str:
    return unicodedata.normalize("NFKC", _spelled(cell)).casefold()


def _words(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(_spelled, na_action="ignore").astype("string")
