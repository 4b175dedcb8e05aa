"""A surface as a cloud of points, and as the depths at which those are seen from one side."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.mesh import area_vectors

_COUNT = 50_000  # enough that no cell of a map that is drawn from them is empty by chance
_PLASTIC = 1.324717957244746  # its powers spread points evenly over a square


def scatter(triangles: NDArray, count: int = _COUNT) -> NDArray:
    """(count, 3) points spread evenly over (m, 3, 3) triangles, always the same way.

    The triangles' box counts as a cube, so a slender hull's ends get their share.
    """
    size = np.maximum(np.ptp(triangles, axis=(0, 1)), 1e-300)
    area = np.linalg.norm(area_vectors(triangles / size), axis=1).cumsum()
    steps = np.arange(count) + 0.5
    a, b, c = triangles[np.searchsorted(area, steps / count * area[-1])].transpose(1, 0, 2)
    u, v = (steps / _PLASTIC % 1)[:, None], (steps / _PLASTIC**2 % 1)[:, None]
    is_outside = u + v > 1
    return a + np.where(is_outside, 1 - u, u) * (b - a) + np.where(is_outside, 1 - v, v) * (c - a)


def in_unit_box(points: NDArray) -> NDArray:
    """(..., 3) points stretched so that they span 0 to 1 along each axis."""
    flat = points.reshape(-1, 3)
    return (points - flat.min(axis=0)) / np.maximum(np.ptp(flat, axis=0), 1e-300)


def cells(shares: NDArray, shape: tuple[int, ...]) -> tuple[NDArray, ...]:
    """The index of the cell that holds each of (n, k) points from 0 to 1, in a grid of k axes."""
    return tuple(np.clip((shares * shape).astype(int), 0, np.array(shape) - 1).T)


def highest(shares: NDArray, values: NDArray, shape: tuple[int, ...]) -> NDArray:
    """A map of the greatest of `values` (n,) in each cell; NaN where a cell holds no point."""
    found = np.full(shape, -np.inf)
    np.maximum.at(found, cells(shares, shape), values)
    return np.where(found > -np.inf, found, np.nan)


def lowest(shares: NDArray, values: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Like `highest`, for the least."""
    return -highest(shares, -values, shape)
