"""Lofting one B-spline surface through the waterlines of any hull.

Only the starboard side's outer skin is taken. A rudder that stands clear of the hull is left out,
a cambered deck becomes flat, and a knuckle is rounded over the width of a knot span.
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import clip, cut
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors
from rdd_core.hydro.nets import greville, sharpen

_STATIONS = 241  # at which the deck edge and a dome's underside are traced
_TRIAL_ROWS = 150  # waterlines that show where the shape changes fast
_BOTTOM_ROW = 1e-3  # of the height: a cut that finds the outline of a slightly uneven flat bottom
_KEEL_WIDTH = 0.02  # of the half-beam: a flat of bottom that is narrower is a sharp keel
_TOP_ROW = 0.99  # of the height: a cut that stays under the deck edge between the stations
_KNEE = 0.8  # of the deck's lowest height
_RUDDER_REACH = 0.2  # of the hull's length, from the stern
_RUDDER_WIDTH = 0.005  # of the hull's length: more than any rudder's half-breadth
_DECK_SLOPE = 4.0  # a face that looks up this much more than sideways is the deck
_TRANSOM_SWEEP = 30.0  # an end of a waterline that runs this much more across than along is flat


def loft_net(mesh: Mesh, rows: int = 48, columns: int = 80) -> NDArray:
    """The net (rows, columns, 3) of a surface that follows the hull; see `hydro.nets`.

    Raises:
        InputError: if the mesh has no starboard side with breadth and height.
    """
    side = mesh.triangles
    side = clip(side * [1, -1, 1], Y, 0) * [1, -1, 1]
    if not len(side) or not np.ptp(side, axis=(0, 1)).all():
        raise InputError("The hull has no starboard side to fit a surface to.")
    side = _drop_deck(side)
    stations, floor, ceiling = _trace_bounds(side)

    # Sheer and steps in the deck bend only the rows over this height, and leave the rest level.
    knee = floor.max() + _KNEE * (ceiling.min() - floor.max())
    knee_level = (knee - floor.max()) / (np.median(ceiling) - floor.max())

    def stretch(points: NDArray) -> NDArray:
        """Metres of height for each unit of level, under and over the knee."""
        low, high = (np.interp(points[..., X], stations, each) for each in (floor, ceiling))
        return np.array([(knee - low) / knee_level, (high - knee) / (1 - knee_level)])

    # With heights as levels from floor to ceiling, every cut runs the whole length of the hull.
    bends = abs(np.diff([floor, ceiling], 2)).max(axis=0) > 1e-3 * np.ptp(side[..., Z])
    side = _slice_triangles(side, np.union1d(stations[8:-1:8], stations[1:-1][bends]), knee)
    rise = side[..., Z] - knee
    side[..., Z] = knee_level + rise / np.where(rise < 0, *stretch(side))
    grid = _waterlines(side, _choose_levels(side, rows, columns), greville(columns))
    # The first and last cuts lay just inside the hull. Carry them out to its bottom and deck.
    grid[0, :, Z] -= _BOTTOM_ROW
    if grid[0, :, Y].max() < _KEEL_WIDTH * grid[..., Y].max():
        grid[0, :, Y] = 0
    grid[-1] += (grid[-1] - grid[-2]) * (1 - grid[-1, 0, Z]) / (grid[-1, 0, Z] - grid[-2, 0, Z])
    rise = grid[..., Z] - knee_level
    grid[..., Z] = knee + rise * np.where(rise < 0, *stretch(grid))
    return _fit(grid)


def _drop_deck(side: NDArray) -> NDArray:
    """The triangles, without those that look up from the upper half of the hull."""
    normals = area_vectors(side)
    looks_up = normals[:, Z] > _DECK_SLOPE * np.hypot(normals[:, X] / 2, normals[:, Y])
    middle = (side[..., Z].min() + side[..., Z].max()) / 2
    return side[~(looks_up & (side[..., Z].min(axis=1) > middle))]


def _trace_bounds(side: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Stations, and at each the height of the baseline or a dome under it, and of the deck edge."""
    from scipy.ndimage import gaussian_filter1d, minimum_filter1d

    low, high = side.min(axis=(0, 1)), side.max(axis=(0, 1))
    stations = np.linspace(low[X], high[X], _STATIONS)
    inside = stations.mean() + (stations - stations.mean()) * (1 - 2e-4)
    segments, station = cut(side, X, inside)
    top, bottom = np.full(_STATIONS, -np.inf), np.full(_STATIONS, np.inf)
    np.maximum.at(top, station, segments[..., Z].max(axis=1))
    np.minimum.at(bottom, station, segments[..., Z].min(axis=1))

    # Where a bulb or a reverse transom reaches beyond the deck, the deck's own ends serve.
    is_deck = np.isfinite(top)
    reach = _STATIONS // 5
    rise = 3 * (stations[1] - stations[0])  # more than any sheer gains from a station to the next
    for end in (np.arange(reach), _STATIONS - 1 - np.arange(reach)):
        jumps = np.flatnonzero(np.diff(np.nan_to_num(top[end])) > min(rise, (high - low)[Z] / 30))
        is_deck[end[: jumps[-1] + 1 if len(jumps) else 0]] = False
    ceiling = np.interp(stations, stations[is_deck], top[is_deck])

    baseline = np.median(np.sort(bottom[_STATIONS // 3 : -_STATIONS // 3])[: _STATIONS // 12])
    if low[Z] > baseline - 0.02 * (high - low)[Z]:
        return stations, np.full(_STATIONS, low[Z]), ceiling
    floor, deepest = np.minimum(bottom, baseline), bottom.argmin()
    if deepest < _STATIONS // 3:
        floor[:deepest] = floor[deepest]
    return stations, gaussian_filter1d(minimum_filter1d(floor, 3), 0.7), ceiling


def _slice_triangles(side: NDArray, stations: NDArray, knee: float) -> NDArray:
    """The triangles cut at each station and at the knee, where the levels bend."""
    for axis, place in [(Z, knee), *((X, x) for x in stations)]:
        is_cut = (side[..., axis].min(axis=1) < place) & (side[..., axis].max(axis=1) > place)
        flip = np.where(np.arange(3) == axis, -1, 1)
        halves = clip(side[is_cut], axis, place), clip(side[is_cut] * flip, axis, -place) * flip
        side = np.concatenate([side[~is_cut], *halves])
    return side


def _choose_levels(side: NDArray, rows: int, columns: int) -> NDArray:
    """(rows,) levels from 0 to 1, which crowd where the waterlines change quickly."""
    crowded = 1 - np.cos(np.linspace(0, np.pi / 2, _TRIAL_ROWS))
    trial = _waterlines(side, _BOTTOM_ROW + (_TOP_ROW - _BOTTOM_ROW) * crowded, greville(columns))
    # A quarter of the length, the half-beam and two fifths of the height count alike.
    scale = [0.25 * np.ptp(side[..., X]), side[..., Y].max(), 0.4]
    change = np.sqrt(((np.diff(trial, axis=0) / scale) ** 2).sum(axis=2).mean(axis=1))
    # The root keeps a sudden step in the profile from taking all the rows.
    girth = np.r_[0, np.sqrt(change * np.gradient(trial[:, 0, Z])[1:] ** 0.5).cumsum()]
    return np.interp(greville(rows), girth / girth[-1], trial[:, 0, Z])


def _waterlines(side: NDArray, levels: NDArray, places: NDArray) -> NDArray:
    """(k, len(places), 3) points along the waterline at each level that cuts the hull."""
    segments, level = cut(side, Z, levels)
    run, across = (segments[:, 0] - segments[:, 1])[:, [X, Y]].T
    is_side = _TRANSOM_SWEEP * run > abs(across)
    segments, level = segments[is_side, ::-1], level[is_side]
    ends = side[..., X].min(), side[..., X].max()
    outlines = [_outline(_drop_rudder(segments[level == k], *ends)) for k in np.unique(level)]
    x = _line_up(np.array([_space_out(*outline, places) for outline in outlines]))
    y = [np.interp(row, *outline) for row, outline in zip(x, outlines, strict=True)]
    return np.stack(np.broadcast_arrays(x, y, levels[np.unique(level), None]), axis=-1)


def _space_out(x: NDArray, y: NDArray, places: NDArray) -> NDArray:
    """x of points along one waterline, crowded at its ends and where it runs across the ship."""
    length = x[-1] - x[0]
    dense = np.union1d(x, x[0] + length * np.sin(np.linspace(0, np.pi / 2, 99)[:-1]) ** 2)
    angle = np.arccos(np.clip(1 - 2 * (dense - x[0]) / length, -1, 1))
    way = np.r_[0, np.hypot(np.diff(angle), 3 * np.diff(np.interp(dense, x, y)) / length).cumsum()]
    return np.interp(places, way / way[-1], dense)


def _line_up(x: NDArray) -> NDArray:
    """Stations (rows, columns) that change gently from row to row, but keep each row's ends.

    Where waterlines suddenly shorten, as over a bulb, their points would otherwise all slide
    along the hull, and the surface between them would cut a groove.
    """
    from scipy.ndimage import gaussian_filter1d

    gentle = gaussian_filter1d(x, 2.5, axis=0, mode="nearest")
    lined_up = gentle.copy()
    for end in ([0], [-1]):
        miss = x[:, end] - gentle[:, end]
        reach = np.clip(3 * abs(miss), 1e-9, np.ptp(gentle, axis=1, keepdims=True))
        lined_up += miss * np.maximum(1 - abs(gentle - gentle[:, end]) / reach, 0) ** 2
    return np.sort(np.clip(lined_up, x[:, :1], x[:, -1:]), axis=1)


def _drop_rudder(segments: NDArray, bow: float, stern: float) -> NDArray:
    """The segments of a waterline, which run aft, without any piece behind a gap at the stern."""
    segments = segments[np.argsort(segments[:, 0, X])]
    starts, reached = segments[:, 0, X], np.maximum.accumulate(segments[:, 1, X])
    length = stern - bow
    is_rudder = (
        (starts[1:] - reached[:-1] > 1e-4 * length)
        & (starts[1:] > stern - _RUDDER_REACH * length)
        # A crack in the side is a gap too, but far from the centreplane.
        & (np.minimum(segments[:-1, 1, Y], segments[1:, 0, Y]) < _RUDDER_WIDTH * length)
    )
    return segments[: is_rudder.argmax() + 1] if is_rudder.any() else segments


def _outline(segments: NDArray) -> tuple[NDArray, NDArray]:
    """x of the segments' ends, and the greatest half-breadth at each, where parts overlap."""
    x = np.unique(segments[..., X])
    first, last = np.searchsorted(x, segments[..., X]).T
    count = last - first + 1
    owner = np.repeat(np.arange(len(segments)), count)
    place = first[owner] + np.arange(len(owner)) - (count.cumsum() - count)[owner]
    start, end = segments[owner, 0], segments[owner, 1]
    share = (x[place] - start[:, X]) / (end - start)[:, X]
    y = np.zeros_like(x)
    np.maximum.at(y, place, start[:, Y] + share * (end - start)[:, Y])
    return x, y


def _fit(grid: NDArray) -> NDArray:
    """Control points whose surface passes close to a grid, and overshoots none of its corners."""
    from scipy.ndimage import maximum_filter, minimum_filter

    net = np.clip(sharpen(grid), minimum_filter(grid, (3, 3, 1)), maximum_filter(grid, (3, 3, 1)))
    # An edge that lies on the centreplane within a file's precision lies on it exactly.
    net[net[..., Y] < 1e-4 * net[..., Y].max(), Y] = 0
    return net
