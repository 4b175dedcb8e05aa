"""The lines of one hull: sections, waterlines and buttocks, as curves to draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import form
from rdd_core.hull.mesh import SideGrid, surface, waterline_heights
from rdd_core.hull.parameters import LOA, as_vectors
from rdd_core.hull.waterline import MIDBODY


@dataclass(frozen=True)
class Lines:
    """Curves, each (k, 2) [m].

    Attributes:
        sections: (y, z), with the forebody at positive y and the afterbody at negative y.
        waterlines: (x, y), from the lowest to the deck.
        profile: (x, z) round the stem, deck, stern and keel.
        buttocks: (x, z) where planes parallel to the centreplane cut the hull.
    """

    sections: list[NDArray]
    waterlines: list[NDArray]
    profile: NDArray
    buttocks: list[NDArray]


def hull_lines(
    vector: ArrayLike,
    stations: int = 21,
    waterlines: int = 8,
    buttocks: int = 3,
    fineness: float = 1.0,
) -> Lines:
    """Evenly spaced lines of a (45,) hull vector. The stations run from x = 0 to LOA."""
    side = surface(vector, fineness)
    levels = np.linspace(0, side.z[-1], waterlines + 1)[1:]
    offsets = np.linspace(0, side.y.max(), buttocks + 2)[1:-1]
    return Lines(
        _sections(vector, side, stations, 2 * fineness),
        waterline_curves(vector, levels, fineness),
        _loop(side.x[:, 0], side.x[:, -1], side.z),
        [curve for offset in offsets for curve in _buttock(side, offset)],
    )


def waterline_curves(vector: ArrayLike, z: ArrayLike, fineness: float = 1.0) -> list[NDArray]:
    """(x, y) [m] of the waterlines at heights z [m], from bow to stern."""
    side = surface(vector, fineness, np.atleast_1d(z))
    return [_thinned(curve) for curve in np.dstack([side.x, side.y])]


def _sections(vector: ArrayLike, side: SideGrid, count: int, fineness: float) -> list[NDArray]:
    z, limit = waterline_heights(vector, fineness)
    # A hair inside the ends, so that an upright transom shows as the last section.
    x = np.linspace(1e-9, 1 - 1e-9, count) * as_vectors(vector)[0, LOA]
    widest = side.x[:, side.piece == MIDBODY].mean()
    curves = []
    for station, y in zip(x, form.half_breadths(vector, x, z, limit)[0].T, strict=True):
        curve = np.column_stack([np.r_[0, y] * (1 if station <= widest else -1), np.r_[0, z]])
        curves += [curve[run] for run in _runs(curve[:, 0] != 0, margin=1)]
    return curves


def _buttock(side: SideGrid, offset: float) -> list[NDArray]:
    """The outline, over each range of heights, of the part that is wider than `offset`."""
    wider = side.y > offset
    rows = np.arange(len(side.z))
    ends = []
    for outside in (wider.argmax(axis=1) - 1, wider.shape[1] - 1 - wider[:, ::-1].argmax(axis=1)):
        i = np.clip(outside, 0, wider.shape[1] - 2)
        rise = side.y[rows, i + 1] - side.y[rows, i]
        share = (offset - side.y[rows, i]) / np.where(rise == 0, 1, rise)
        ends.append(side.x[rows, i] + share * (side.x[rows, i + 1] - side.x[rows, i]))
    return [
        _loop(ends[0][run], ends[1][run], side.z[run]) for run in _runs(side.y.max(axis=1) > offset)
    ]


def _loop(fore: NDArray, aft: NDArray, z: NDArray) -> NDArray:
    return np.column_stack([np.r_[fore, aft[::-1], fore[0]], np.r_[z, z[::-1], z[0]]])


def _runs(mask: NDArray, margin: int = 0) -> list[slice]:
    """The unbroken stretches of true values, each widened by `margin`."""
    edges = np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)
    return [slice(max(start - margin, 0), stop + margin) for start, stop in edges]


def _thinned(curve: NDArray) -> NDArray:
    return curve[np.r_[True, np.diff(curve, axis=0).any(axis=1)]]
