"""The lines of any hull: sections, waterlines and buttocks, as curves to draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hydro.cuts import cut
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors

_HAIR = 2e-5  # of the length: a cut this far inside an end or the centreplane still meets the hull
_DECK_SLOPE = 0.45  # the most that camber and sheer tilt a deck
_DECK_HEIGHT = 0.7  # of the usual depth; a flat below this is a ledge or the top of a bulb
_DECK_STATIONS = 81


@dataclass(frozen=True)
class Lines:
    """Curves, each (k, 2) [m].

    Attributes:
        sections: (y, z), with the forebody at positive y and the afterbody at negative y.
        waterlines: (x, y), from the lowest up.
        deck: (x, y) of the deck's edge, from the centreplane at the bow to that at the stern.
        profile: (x, z) round the stem, keel and stern, and along the deck's edge.
        buttocks: (x, z) where planes parallel to the centreplane cut the hull.
    """

    sections: list[NDArray]
    waterlines: list[NDArray]
    deck: NDArray
    profile: list[NDArray]
    buttocks: list[NDArray]


def hull_lines(mesh: Mesh, stations: int = 21, waterlines: int = 7, buttocks: int = 3) -> Lines:
    """Evenly spaced lines. The stations run from end to end, and the waterlines up to the deck."""
    (shell, deck), hair = _shell_and_deck_edge(mesh), _HAIR * mesh.size[X]
    fore, aft = shell[..., X].min() + hair, shell[..., X].max() - hair

    segments, station = cut(shell, X, np.linspace(fore, aft, stations))
    sections = []
    for number in range(stations):
        side = 1 if 2 * number < stations else -1
        sections += [c[:, [Y, Z]] * [side, 1] for c in _starboard(segments[station == number])]

    heights = np.linspace(0, np.median(deck[:, Z]), waterlines + 2)[1:-1]
    offsets = np.linspace(0, shell[..., Y].max(), buttocks + 2)[1:-1]
    return Lines(
        sections=sections,
        waterlines=[curve[:, [X, Y]] for curve in _starboard(cut(shell, Z, heights)[0])],
        deck=np.vstack([[deck[0, X], 0], deck[:, [X, Y]], [deck[-1, X], 0]]),
        profile=[
            curve[:, [X, Z]] for curve in [*_joined(cut(mesh.triangles, Y, hair / 40)[0]), deck]
        ],
        buttocks=[curve[:, [X, Z]] for curve in _joined(cut(shell, Y, offsets)[0])],
    )


def waterline_curves(mesh: Mesh, z: float) -> list[NDArray]:
    """(x, y) [m] of the starboard waterline at a height [m]."""
    return [curve[:, [X, Y]] for curve in _starboard(cut(mesh.triangles, Z, z)[0])]


def deck_edge(mesh: Mesh) -> NDArray:
    """(k, 3) points along the starboard edge of the deck, from bow to stern [m]."""
    return _shell_and_deck_edge(mesh)[1]


def half_breadths(mesh: Mesh, x: ArrayLike, z: ArrayLike) -> NDArray:
    """(stations, waterlines) the outermost y [m] at x and z [m]; 0 outside the hull."""
    x, z = np.atleast_1d(x), np.atleast_1d(z)
    segments, station = cut(mesh.triangles, X, x)
    points, waterline, segment = _crossings(segments, z)
    y = np.zeros((len(x), len(z)))
    np.maximum.at(y, (station[segment], waterline), points[:, Y])
    return y


def _crossings(segments: NDArray, z: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The points at which segments pass heights, with the index of each height and segment."""
    start, end = segments[:, 0], segments[:, 1]
    segment, level = np.nonzero((start[:, [Z]] < z) != (end[:, [Z]] < z))
    start, end = start[segment], end[segment]
    share = (z[level] - start[:, Z]) / (end[:, Z] - start[:, Z])
    return start + share[:, None] * (end - start), level, segment


def _tops(triangles: NDArray, x: NDArray) -> NDArray:
    """(k, 3) the highest point of the section at each x that meets the hull."""
    segments, station = cut(triangles, X, x)
    points, station = segments.reshape(-1, 3), station.repeat(2)
    points[:, Y] = abs(points[:, Y])
    order = np.lexsort((points[:, Z] + 0.01 * points[:, Y], station))  # of a level top, its edge
    return points[order[np.r_[np.diff(station[order]) > 0, True]]]


def _shell_and_deck_edge(mesh: Mesh) -> tuple[NDArray, NDArray]:
    """The triangles that are no deck, and (k, 3) points along the deck's edge."""
    triangles, fore = mesh.triangles, mesh.vertices[:, X].min()
    crowded = (1 - np.cos(np.linspace(0, np.pi, _DECK_STATIONS))) / 2
    x = fore + mesh.size[X] * np.clip(crowded, _HAIR, 1 - _HAIR)
    lowest_deck = _DECK_HEIGHT * np.median(_tops(triangles, x[20:-20:10])[:, Z])
    areas = area_vectors(triangles)
    is_level = np.hypot(areas[:, X], areas[:, Y]) < _DECK_SLOPE * areas[:, Z]
    shell = triangles[~(is_level & (triangles[..., Z].min(axis=1) > lowest_deck))]
    edge = _tops(shell, x)
    return shell, edge[edge[:, Z] >= min(lowest_deck, edge[:, Z].max())]


def _starboard(segments: NDArray) -> list[NDArray]:
    segments = segments[segments[..., Y].max(axis=1) > 0]
    segments[..., Y] = np.maximum(segments[..., Y], 0)
    return _joined(segments)


def _joined(segments: NDArray) -> list[NDArray]:
    """(k, 2, 3) segments, joined head to tail into curves."""
    pairs = [(tuple(start), tuple(end)) for start, end in segments.tolist() if start != end]
    onward: dict[tuple[float, ...], list[tuple[float, ...]]] = {}
    for start, end in pairs:
        onward.setdefault(start, []).append(end)
    ends = {end for _, end in pairs}
    curves = []
    for start in sorted(onward, key=ends.__contains__):  # open curves from their heads, then loops
        while onward[start]:
            curve = [start]
            while onward.get(curve[-1]):
                curve.append(onward[curve[-1]].pop())
            curves.append(np.array(curve))
    return curves
