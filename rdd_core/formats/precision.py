"""Shapes are held in single precision. These functions give their values back as written."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def shortest_decimals(values: NDArray) -> NDArray:
    """Single-precision numbers as the shortest decimals that give them: 0.35, not 0.349999994."""
    return values.astype(np.float32).astype(str).astype(float)


def restore_levels(values: NDArray, levels: Iterable[float]) -> NDArray:
    """The values, with those that single precision cannot tell from a level set to it."""
    for level in levels:
        values = np.where(values.astype(np.float32) == np.float32(level), level, values)
    return values
