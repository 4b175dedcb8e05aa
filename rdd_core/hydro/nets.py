"""A hull's starboard side as one bicubic B-spline surface, given by its net of control points.

A net is (rows, columns, 3) [m], in the axes of `Mesh`, with clamped uniform knots. Rows go from
the keel up to the deck edge, and columns from the stem aft. Wherever an edge of the surface lies
off the centreplane, the hull closes straight across to its mirror image. That makes the flat of
bottom, the transom and the deck.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.mesh import Mesh, Y, grid_triangles, mirror, weld

DEGREE = 3


def knots(count: int) -> NDArray:
    """The clamped uniform knots, from 0 to 1, of a curve with `count` control points."""
    return np.pad(np.linspace(0, 1, count - DEGREE + 1), DEGREE, mode="edge")


def basis(count: int, places: NDArray) -> NDArray:
    """(len(places), count) weights of the control points at parameters from 0 to 1."""
    return _basis_splines(count)(places)


@functools.cache
def _basis_splines(count: int) -> Callable[[NDArray], NDArray]:
    from scipy.interpolate import BSpline

    return BSpline(knots(count), np.eye(count), DEGREE)


def greville(count: int) -> NDArray:
    """The parameter to which each control point belongs."""
    return np.convolve(knots(count)[1:-1], np.ones(DEGREE), "valid") / DEGREE


@functools.cache
def span_basis(count: int, steps: int) -> NDArray:
    """`basis` at `steps` even steps in each knot span."""
    return basis(count, np.linspace(0, 1, (count - DEGREE) * steps + 1))


def combine(nets: NDArray, row_weights: NDArray, column_weights: NDArray) -> NDArray:
    """(..., a, b, 3) points from nets and weights (a, rows) and (b, columns)."""
    return np.moveaxis(row_weights @ np.moveaxis(nets, -1, -3) @ column_weights.T, -3, -1)


def sharpen(grids: NDArray) -> NDArray:
    """Nets whose surfaces pass nearly through these grids, and not inside them."""
    weights = (2 * facet_weights(count) - np.eye(count) for count in grids.shape[-3:-1])
    return 2 * grids - combine(grids, *weights)


def close_grids(grids: NDArray) -> NDArray:
    """Grids (..., rows, columns, 3) with a border that leads each edge to the centreplane."""
    closed = np.pad(grids, [(0, 0)] * (grids.ndim - 3) + [(1, 1), (1, 1), (0, 0)], mode="edge")
    closed[..., [0, -1], :, Y] = 0
    closed[..., [0, -1], Y] = 0
    return closed


def net_mesh(net: NDArray, fineness: int = 2) -> Mesh:
    """The closed hull of one net, with `fineness` steps across each knot span."""
    grid = combine(net, span_basis(net.shape[0], fineness), span_basis(net.shape[1], fineness))
    # Rounding leaves a trace of breadth where the surface meets the centreplane at a knot.
    grid[grid[..., Y] < 1e-9 * grid[..., Y].max(), Y] = 0
    side = grid_triangles(close_grids(grid).swapaxes(0, 1))
    side = side[side[..., Y].any(axis=1)]
    return weld(np.concatenate([side, mirror(side)]))


@functools.cache
def facet_weights(count: int) -> NDArray:
    """(count, count) weights that give a polygon with the same area as a spline.

    Chords of a cubic spline cut off as much as its control polygon adds, to leading order. The
    points half way between the two make neither error.
    """
    return (basis(count, greville(count)) + np.eye(count)) / 2


def facet_grids(nets: NDArray) -> NDArray:
    """Coarse grids, of the nets' own size, whose flat facets hold the surfaces' volumes."""
    return combine(nets, facet_weights(nets.shape[-3]), facet_weights(nets.shape[-2]))
