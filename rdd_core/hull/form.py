"""The surface of Ship-D hulls: half-breadths, waterline ends, and the breaks a mesh must follow.

All lengths are metres at each hull's own LOA. x runs aft from the stem (bulbs may reach outside
0..LOA), z up from the keel, and y is the half-breadth. Positions are given as (k,) for all hulls
or (n, k) for each. A vector that is not finite, or a height outside keel to deck, gives NaN.

At a ledge the surface has two waterlines. `side` picks one, as a scalar or shaped like z.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import curves as c
from rdd_core.hull.heights import MAX_BREAKS, find_breaks
from rdd_core.hull.parameters import LOA, MODEL_LENGTH, as_vectors
from rdd_core.hull.waterline import (
    PIECE_TERMS,
    PIECES,
    Waterline,
    build_hull,
    get_piece,
    half_breadth,
    piece_value,
    trace,
)
from rdd_core.runtime.kernels import formula, kernel, per_hull, run_rows

BELOW, ABOVE = -1.0, 1.0

PIECE_NAMES = (
    "bow bulb nose",
    "bow bulb side",
    "bow fillet",
    "entrance",
    "parallel midbody",
    "run",
    "stern fillet",
    "stern bulb side",
    "stern bulb tail",
)
"""The smooth pieces of a waterline. Piece i lies between break points i and i + 1."""


def half_breadths(
    vectors: ArrayLike, x: ArrayLike, z: ArrayLike, side: ArrayLike = BELOW
) -> NDArray:
    """Half-breadths (n, nz, nx) [m]; 0 at and beyond a waterline's ends.

    Args:
        vectors: (n, 45) hulls.
        x: Stations (nx,) or (n, nx), or (n, nz, nx) to give each waterline its own [m].
        z: Heights (nz,) or (n, nz) [m].
        side: BELOW or ABOVE.
    """
    edges, terms, scale = _waterlines(vectors, z, side)
    stations = np.atleast_1d(np.asarray(x, dtype=np.float64))
    if stations.ndim == 2:
        stations = stations[:, None]
    y = np.empty((*edges.shape[:2], stations.shape[-1]))
    y[:] = stations / scale
    run_rows(_evaluate_stations, (edges, terms, y), grain=64)
    return y * scale


def piece_half_breadths(
    vectors: ArrayLike, piece: ArrayLike, x: ArrayLike, z: ArrayLike, side: ArrayLike = BELOW
) -> NDArray:
    """Half-breadths (n, nz, nx) [m] on chosen pieces, which gives both limits at a jump in x.

    The transom's half-breadth, for one, is the run's at its aft end.

    Args:
        vectors: (n, 45) hulls.
        piece: Indices into PIECE_NAMES, broadcast against x.
        x: (n, nz, nx) stations, each clipped to the span of its piece [m].
        z: Heights (nz,) or (n, nz) [m].
        side: BELOW or ABOVE.
    """
    edges, terms, scale = _waterlines(vectors, z, side)
    y = np.empty((*edges.shape[:2], np.shape(x)[-1]))
    y[:] = np.asarray(x) / scale
    pieces = np.array(np.broadcast_to(piece, y.shape), dtype=np.int64, order="C")
    if ((pieces < 0) | (pieces >= PIECES)).any():
        raise ValueError(f"A piece index must be from 0 to {PIECES - 1}.")
    run_rows(_evaluate_pieces, (edges, terms, pieces, y), grain=64)
    return y * scale


def waterline_breaks(vectors: ArrayLike, z: ArrayLike, side: ArrayLike = BELOW) -> NDArray:
    """x (n, nz, 10) [m] where the pieces of each waterline meet, from bow to stern.

    They are: fore end, end of the bow bulb's rounding, start and end of the bow fillet, fore
    shoulder, aft shoulder, start and end of the stern fillet, start of the stern bulb's rounding,
    aft end. Without a bulb its points coincide with that end of the waterline. The half-breadth
    can jump at the shoulders and at the ends.
    """
    edges, _, scale = _waterlines(vectors, z, side)
    return edges * scale


def waterline_ends(vectors: ArrayLike, z: ArrayLike, side: ArrayLike = BELOW) -> NDArray:
    """x (n, nz, 2) [m] of the fore and aft end of each waterline, bulbs included."""
    return waterline_breaks(vectors, z, side)[..., [0, -1]]


def break_heights(vectors: ArrayLike) -> tuple[NDArray, NDArray]:
    """Heights at which the surface kinks or jumps, from the keel to the deck.

    Next to most of them it behaves like a square root, so crowd nodes towards them.

    Returns:
        Heights (n, MAX_BREAKS) [m], rising and padded with NaN, and a mask of the same shape that
        is true at ledges, where the waterlines BELOW and ABOVE may differ. The keel is a ledge.
    """
    v = as_vectors(vectors)
    heights = np.full((len(v), MAX_BREAKS), np.nan)
    ledges = np.zeros(heights.shape, dtype=bool)
    scratch = np.empty((len(v), PIECES + 1)), np.empty((len(v), PIECES, PIECE_TERMS))
    run_rows(_break_heights, (v, heights, ledges, *scratch), 128, 50, grain=64)
    return heights * (v[:, [LOA]] / MODEL_LENGTH), ledges


def _waterlines(vectors: ArrayLike, z: ArrayLike, side: ArrayLike) -> tuple[NDArray, ...]:
    """Edges and terms of the waterlines at model length, and (n, 1, 1) scales to full size."""
    v = as_vectors(vectors)
    heights = per_hull(z, len(v))
    sides = np.empty_like(heights)
    sides[:] = side
    edges = np.full((*heights.shape, PIECES + 1), np.nan)
    terms = np.full((*heights.shape, PIECES, PIECE_TERMS), np.nan)
    run_rows(_trace_heights, (v, heights, sides, edges, terms), grain=256)
    length = np.where((v[:, LOA] > 0) & np.isfinite(v[:, LOA]), v[:, LOA], np.nan)
    return edges, terms, length[:, None, None] / MODEL_LENGTH


@formula
def _within_depth(v: NDArray, z: float) -> bool:
    return -1e-9 <= z <= c.depth(v) + 1e-9


@kernel
def _trace_heights(v: NDArray, z: NDArray, side: NDArray, edges: NDArray, terms: NDArray) -> None:
    for i in range(len(v)):
        if c.has_shape(v[i]):
            hull = build_hull(v[i])
            for j in range(z.shape[1]):
                height = z[i, j] * (MODEL_LENGTH / v[i, LOA])
                if _within_depth(v[i], height):
                    trace(hull, height, side[i, j], Waterline(edges[i, j], terms[i, j]))


@kernel
def _evaluate_stations(edges: NDArray, terms: NDArray, xy: NDArray) -> None:
    for i in range(xy.shape[0]):
        for j in range(xy.shape[1]):
            line = Waterline(edges[i, j], terms[i, j])
            for k in range(xy.shape[2]):
                xy[i, j, k] = half_breadth(line, xy[i, j, k])


@kernel
def _evaluate_pieces(edges: NDArray, terms: NDArray, pieces: NDArray, xy: NDArray) -> None:
    for i in range(xy.shape[0]):
        for j in range(xy.shape[1]):
            line = Waterline(edges[i, j], terms[i, j])
            for k in range(xy.shape[2]):
                index = pieces[i, j, k]
                x = c.clamp(xy[i, j, k], line.edges[index], line.edges[index + 1])
                y = piece_value(get_piece(line, index), x)
                xy[i, j, k] = y if math.isnan(y) else max(y, 0.0)


@kernel
def _break_heights(
    v: NDArray,
    heights: NDArray,
    ledges: NDArray,
    edges: NDArray,
    terms: NDArray,
    scan: int,
    steps: int,
) -> None:
    for i in range(len(v)):
        if c.has_shape(v[i]):
            line = Waterline(edges[i], terms[i])
            find_breaks(build_hull(v[i]), scan, steps, line, heights[i], ledges[i])
