"""A smooth surface through a hull's offsets.

Straight lines between the offsets of an ordinary table lose 1 to 3% of the volume. Monotone cubics
lose a tenth of that, and keep a flat side flat.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import Y, grid_triangles, lids, mirror, weld

_STATIONS, _GIRTH_POINTS = 160, 50  # about as many as the surface gets
_KEEL_WIDTH = 0.1  # of the half-beam; a narrower offset amidships is the keel, or under it


def loft_grid(x: NDArray, z: NDArray, y: NDArray, deck: NDArray | None = None) -> NDArray:
    """(m, 3, 3) triangles of a closed hull, from half-breadths on stations and waterlines.

    Args:
        x: (stations,) ascending.
        z: (waterlines,) ascending.
        y: (stations, waterlines), with NaN for a blank: outside the hull, or left out.
        deck: (stations, 2) half-breadth and height of the deck's edge, NaN where it has none.
    """
    deck = np.full((len(x), 2), np.nan) if deck is None else deck
    y, tops = _without_blanks(z, y, deck[:, 1])
    midship = y[y.sum(axis=1).argmax()]
    keel = z[max((midship > _KEEL_WIDTH * midship.max()).argmax() - 1, 0)]
    y = _continued_past_the_ends(x, z, y)

    def root(height: NDArray) -> NDArray:
        """A round bottom is a straight line against the root of the height above the keel."""
        return np.sign(height - keel) * np.sqrt(abs(height - keel))

    levels = _refined(root(np.unique(np.r_[z, tops.max()])), _GIRTH_POINTS)
    sections = np.empty((len(x), len(levels)))
    for station, (offsets, edge, top) in enumerate(zip(y, deck[:, 0], tops, strict=True)):
        knots = root(z)
        if np.isfinite(edge) and top > z[1]:
            knots, offsets = root(np.r_[z[z < top], top]), np.r_[offsets[z < top], edge]
        sections[station] = PchipInterpolator(knots, offsets)(np.minimum(levels, knots[-1]))

    along = _refined(x, _STATIONS)
    heights = np.minimum(keel + levels * abs(levels), PchipInterpolator(x, tops)(along)[:, None])
    breadths = PchipInterpolator(x, sections)(along)
    return _closed(np.stack(np.broadcast_arrays(along[:, None], breadths, heights), axis=-1))


def loft_sections(x: NDArray, sections: Sequence[NDArray]) -> NDArray:
    """(m, 3, 3) triangles of a closed hull, from sections that each have their own points.

    Args:
        x: (stations,) ascending.
        sections: each (k, 2), half-breadth and height in order from keel to deck.
    """
    shares = np.linspace(0, 1, 2 * _GIRTH_POINTS)
    curves = np.empty((len(x), len(shares), 2))
    for station, points in enumerate(sections):
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        if not steps.any():
            curves[station] = points[0]
            continue
        girth = np.r_[0, steps[steps > 0].cumsum()]
        curves[station] = PchipInterpolator(girth / girth[-1], points[np.r_[True, steps > 0]])(
            shares
        )
    along = _refined(x, _STATIONS)
    across = PchipInterpolator(x, curves)(along)
    return _closed(np.dstack([np.broadcast_to(along[:, None], across.shape[:2]), across]))


def _refined(knots: NDArray, count: int) -> NDArray:
    """The knots, with each step between them cut evenly into enough parts to give about `count`."""
    parts = max(round(count / (len(knots) - 1)), 1)
    places = np.arange((len(knots) - 1) * parts + 1) / parts
    return np.interp(places, np.arange(len(knots)), knots)


def _without_blanks(z: NDArray, y: NDArray, deck_heights: NDArray) -> tuple[NDArray, NDArray]:
    """The half-breadths with blanks filled in, and the height at which each station ends.

    A blank is 0 under a station's lowest offset, and above its highest it is over the deck. So
    are zeros above a section that is at its widest, where a bulb would have narrowed first.
    """
    filled, tops = np.zeros_like(y), np.full(len(y), np.nan)
    for station, offsets in enumerate(y):
        if (offsets > 0).any():
            given, last = np.isfinite(offsets), np.flatnonzero(offsets > 0)[-1]
            is_widest = offsets[last] > 0.99 * np.nanmax(offsets) and 2 * z[last] > z[0] + z[-1]
            given[last + 1 :] &= not (is_widest or deck_heights[station] > z[0])
            filled[station] = np.interp(z, z[given], offsets[given], left=0)
            tops[station] = z[given][-1]
    tops = np.where(deck_heights > z[0], deck_heights, tops)
    given = np.flatnonzero(np.isfinite(tops))
    return filled, np.interp(np.arange(len(y)), given, tops[given])


def _continued_past_the_ends(x: NDArray, z: NDArray, y: NDArray) -> NDArray:
    """Zeros replaced by the negative half-breadths that the lines beside them run on to.

    A stem or a keel mostly lies between two offsets. The surface then crosses the centreplane
    there, where zeros would draw it out to the next station.
    """
    continued = np.full(y.shape, -np.inf)
    for along, values, result in ((x, y, continued), (z, y.T, continued.T)):
        for way in (slice(None), slice(None, None, -1)):
            steps, near, far = np.diff(along[way])[:, None], values[way][1:-1], values[way][:-2]
            onward = np.where(near > 0, near + (near - far) * steps[1:] / steps[:-1], -np.inf)
            result[way][2:] = np.maximum(result[way][2:], onward)
    outside = np.where(continued > -np.inf, np.minimum(continued, 0), -y.max() / len(x))
    return np.where(y > 0, y, outside)


def _closed(points: NDArray) -> NDArray:
    """Both sides, bottom, deck and transom, from points that may cross the centreplane."""
    side = -clip(-grid_triangles(points), Y, 0)
    if not len(side):
        return side
    shell = weld(np.concatenate([side, mirror(side)]))
    return np.concatenate([shell.triangles, lids(shell)])
