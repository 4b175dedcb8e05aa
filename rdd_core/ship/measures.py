"""Quick figures of many hulls at once, for use inside a search.

They are taken from the nets' facet grids. `hydro.hydrostatics` gives the same figures for one
hull, exactly, and is what a report should show.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hydro.hydrostatics import Hydrostatics
from rdd_core.hydro.mesh import X, Y, Z
from rdd_core.hydro.nets import close_grids, facet_grids
from rdd_core.runtime.kernels import formula, kernel, run_rows

# A propeller needs a quarter of its diameter clear above it, and a twentieth above the baseline.
APERTURE_PER_DIAMETER = 1.3
PROPELLER_PLACE = 0.965  # as a share of the overall length: just ahead of a rudder
_STATIONS = 41
_TRANSOM_REACH = 0.015  # of the waterline, from its aft end: short of a stern boss
_CHUNK = 128  # hulls whose grids fit the processor's cache together
_GRAIN = 8
(
    _VOLUME, _MOMENT_X, _MOMENT_Z, _AREA, _TRANSOM,
    _PLANE, _PLANE_X, _PLANE_XX, _PLANE_YY, _HALF_BEAM, _START, _END, _BULB, _BULB_Z, _SECTIONS,
) = range(15)  # fmt: skip


@dataclass(frozen=True)
class Measures(Hydrostatics):
    """Hydrostatics in which every figure is an array (n,), with two more.

    A hull that the water does not cut has NaN for its hydrostatics.
    """

    deck_area: NDArray  # in plan [m²]
    propeller_diameter: NDArray  # the largest that fits under the counter and the water [m]


def measure(nets: NDArray, draft: ArrayLike, trim: ArrayLike = 0.0) -> Measures:
    """The figures of nets (n, rows, columns, 3) at a draft amidships and a trim by the stern [m].

    Each of the two is one number, or one for each hull.
    """
    draft, trim = (np.full(len(nets), each, dtype=float) for each in (draft, trim))
    parts = [
        _measure(nets[i : i + _CHUNK], draft[i : i + _CHUNK], trim[i : i + _CHUNK])
        for i in range(0, max(len(nets), 1), _CHUNK)
    ]
    figures: dict[str, Any] = {
        each.name: np.concatenate([part[each.name] for part in parts]) for each in fields(Measures)
    }
    return Measures(**figures)


def half_breadths(nets: NDArray, x: ArrayLike, z: ArrayLike) -> NDArray:
    """(n, stations, heights) offsets [m] at rising x and z [m]; 0 beyond the profile."""
    x, z = np.array(x, dtype=float), np.array(z, dtype=float)
    offsets = np.zeros((len(nets), len(x), len(z)))
    run_rows(_rasterise, (np.ascontiguousarray(facet_grids(nets)), offsets), x, z, grain=_GRAIN)
    return offsets


def _measure(nets: NDArray, draft: NDArray, trim: NDArray) -> dict[str, NDArray]:
    grids = facet_grids(nets)
    edge = grids[:, -1]
    deck_area = 2 * np.trapezoid(edge[..., Y], edge[..., X])
    aperture = _counter_height(grids)

    grids = np.ascontiguousarray(close_grids(grids))
    sums = np.zeros((len(nets), _SECTIONS + _STATIONS))
    run_rows(_integrate, (grids, draft, trim, sums, np.empty((len(nets), 4, 3))), grain=_GRAIN)
    sums[~(sums[:, _PLANE] > 0)] = np.nan
    each = sums.T
    lcf = each[_PLANE_X] / each[_PLANE]
    section = sums[:, _SECTIONS:].max(axis=1)
    bulb = np.where(each[_BULB] < 1e-4 * section, 0, each[_BULB])
    return {
        "draft": draft,
        "volume": 2 * each[_VOLUME],
        "wetted_area": 2 * each[_AREA],
        "waterplane_area": 2 * each[_PLANE],
        "lwl": each[_END] - each[_START],
        "waterline_beam": 2 * each[_HALF_BEAM],
        "waterline_start": each[_START],
        "lcb": each[_MOMENT_X] / each[_VOLUME],
        "vcb": each[_MOMENT_Z] / each[_VOLUME],
        "lcf": lcf,
        "bm": each[_PLANE_YY] / each[_VOLUME],
        "bml": (each[_PLANE_XX] - each[_PLANE] * lcf**2) / each[_VOLUME],
        "section_area": 2 * section,
        "transom_area": 2 * each[_TRANSOM],
        "bulb_area": 2 * bulb,
        "bulb_height": np.divide(each[_BULB_Z], bulb, out=np.zeros_like(bulb), where=bulb != 0),
        "deck_area": deck_area,
        "propeller_diameter": np.minimum(aperture / APERTURE_PER_DIAMETER, draft + trim / 2),
    }


def _counter_height(grids: NDArray) -> NDArray:
    """(n,) the height at which the stern's profile last passes over the propeller's place."""
    x, z = grids[:, :, -1, X], grids[:, :, -1, Z]
    bow = grids[:, :, 0, X].min(axis=1)
    place = bow + PROPELLER_PLACE * (x.max(axis=1) - bow)
    # Look down from the aftmost point, so that neither a boss nor a reverse transom counts.
    rows, hulls = np.arange(x.shape[1]), np.arange(len(x))
    is_ahead = (x < place[:, None]) & (rows < x.argmax(axis=1)[:, None])
    row = (is_ahead * rows).max(axis=1)
    run = np.maximum(x[hulls, row + 1] - x[hulls, row], 1e-12)
    share = np.clip((place - x[hulls, row]) / run, 0, 1)
    return np.maximum(z[hulls, row] + share * (z[hulls, row + 1] - z[hulls, row]), 0)


@formula
def _find_waterline(grid: NDArray, draft: float, sums: NDArray) -> None:
    """Note the waterline's ends, which lie on the grid's first and last columns."""
    start, end = np.inf, -np.inf
    for column in (0, grid.shape[1] - 1):
        for row in range(grid.shape[0] - 1):
            low, high = grid[row, column], grid[row + 1, column]
            if (low[Z] < draft) != (high[Z] < draft):
                x = low[X] + (high[X] - low[X]) * (draft - low[Z]) / (high[Z] - low[Z])
                start, end = min(start, x), max(end, x)
    sums[_START], sums[_END] = start, end


@formula
def _trim(grid: NDArray, draft: float, trim: float, start: float, end: float) -> None:
    """Turn the grid as `hydrostatics.trim_hull` does."""
    angle, middle = np.arctan2(trim, end - start), (start + end) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            x, z = grid[row, column, X] - middle, grid[row, column, Z] - draft
            grid[row, column, X] = middle + cos * x + sin * z
            grid[row, column, Z] = draft - sin * x + cos * z


@formula
def _slice(a: NDArray, b: NDArray, c: NDArray, x: float) -> tuple[float, float]:
    """What a triangle adds to the half-section at x: its area, and its moment about the keel."""
    y0 = z0 = y1 = z1 = 0.0
    for p, q in ((a, b), (b, c), (c, a)):
        if (p[X] < x) != (q[X] < x):
            share = (x - p[X]) / (q[X] - p[X])
            y, z = p[Y] + share * (q[Y] - p[Y]), p[Z] + share * (q[Z] - p[Z])
            if p[X] < x:
                y1, z1 = y, z
            else:
                y0, z0 = y, z
    area = (y0 + y1) / 2 * (z1 - z0)
    return area, area * (z0 + z1) / 2


@formula
def _add_wet(a: NDArray, b: NDArray, c: NDArray, sums: NDArray) -> None:
    """Add a triangle that is under water, with the volume between it and the centreplane."""
    y = a[Y] + b[Y] + c[Y]
    if y == 0:
        return
    ux, uy, uz = b[X] - a[X], b[Y] - a[Y], b[Z] - a[Z]
    vx, vy, vz = c[X] - a[X], c[Y] - a[Y], c[Z] - a[Z]
    aft, out, up = (uy * vz - uz * vy) / 2, (uz * vx - ux * vz) / 2, (ux * vy - uy * vx) / 2
    sums[_AREA] += np.sqrt(aft * aft + out * out + up * up)
    sums[_VOLUME] += out * y / 3
    for axis, moment in ((X, _MOMENT_X), (Z, _MOMENT_Z)):
        products = a[Y] * a[axis] + b[Y] * b[axis] + c[Y] * c[axis]
        sums[moment] += out * (products + y * (a[axis] + b[axis] + c[axis])) / 12

    start, length = sums[_START], sums[_END] - sums[_START]
    first, last = min(a[X], b[X], c[X]) - start, max(a[X], b[X], c[X]) - start
    if first > (1 - _TRANSOM_REACH) * length and abs(up) < 2 * aft and abs(out) < aft / 3:
        sums[_TRANSOM] += aft
    if first < 0 <= last:
        area, height = _slice(a, b, c, start)
        sums[_BULB] += area
        sums[_BULB_Z] += height
    per_metre = (_STATIONS - 1) / length
    for station in range(max(int(first * per_metre), 0) + 1, _STATIONS):
        if station > last * per_metre:
            break
        sums[_SECTIONS + station] += _slice(a, b, c, start + station / per_metre)[0]


@formula
def _add_waterline(fore: NDArray, aft: NDArray, sums: NDArray) -> None:
    """Add the strip of the waterplane between a piece of the waterline and the centreplane."""
    sums[_HALF_BEAM] = max(sums[_HALF_BEAM], fore[Y], aft[Y])
    for share in (0.5 - 0.5 / np.sqrt(3), 0.5 + 0.5 / np.sqrt(3)):  # Gauss's points
        x, y = fore[X] + share * (aft[X] - fore[X]), fore[Y] + share * (aft[Y] - fore[Y])
        strip = y * (aft[X] - fore[X]) / 2
        sums[_PLANE] += strip
        sums[_PLANE_X] += strip * x
        sums[_PLANE_XX] += strip * x * x
        sums[_PLANE_YY] += strip * y * y / 3


@formula
def _add_cut(a: NDArray, b: NDArray, c: NDArray, draft: float, sums: NDArray, wet: NDArray) -> None:
    """Add a triangle that the water cuts. `wet` is room for the corners of its wet part."""
    count = leaves = returns = 0
    for p, q in ((a, b), (b, c), (c, a)):
        if p[Z] < draft:
            for axis in range(3):
                wet[count, axis] = p[axis]
            count += 1
        if (p[Z] < draft) != (q[Z] < draft):
            for axis in range(3):
                wet[count, axis] = p[axis] + (q[axis] - p[axis]) * (draft - p[Z]) / (q[Z] - p[Z])
            leaves, returns = (count, returns) if p[Z] < draft else (leaves, count)
            count += 1
    for corner in range(2, count):
        _add_wet(wet[0], wet[corner - 1], wet[corner], sums)
    _add_waterline(wet[leaves], wet[returns], sums)


@kernel
def _integrate(grids: NDArray, draft: NDArray, trim: NDArray, sums: NDArray, room: NDArray) -> None:
    for hull in range(len(grids)):
        grid, level, own = grids[hull], draft[hull], sums[hull]
        _find_waterline(grid, level, own)
        if trim[hull] != 0:
            _trim(grid, level, trim[hull], own[_START], own[_END])
            _find_waterline(grid, level, own)
        if not own[_END] > own[_START]:
            continue
        for row in range(grid.shape[0] - 1):
            for column in range(grid.shape[1] - 1):
                a, c = grid[row, column], grid[row + 1, column + 1]
                for p, q in ((grid[row + 1, column], c), (c, grid[row, column + 1])):
                    if max(a[Z], p[Z], q[Z]) < level:
                        _add_wet(a, p, q, own)
                    elif min(a[Z], p[Z], q[Z]) < level:
                        _add_cut(a, p, q, level, own, room[hull])


@formula
def _paint(a: NDArray, b: NDArray, c: NDArray, x: NDArray, z: NDArray, offsets: NDArray) -> None:
    """Raise the offsets that lie inside a triangle's profile to its half-breadths."""
    ux, uz, vx, vz = b[X] - a[X], b[Z] - a[Z], c[X] - a[X], c[Z] - a[Z]
    area = ux * vz - uz * vx
    first, last = min(a[X], b[X], c[X]), max(a[X], b[X], c[X])
    for height in range(np.searchsorted(z, min(a[Z], b[Z], c[Z])), len(z)):
        if z[height] > max(a[Z], b[Z], c[Z]):
            break
        for station in range(np.searchsorted(x, first), len(x)):
            if x[station] > last:
                break
            dx, dz = x[station] - a[X], z[height] - a[Z]
            of_b, of_c = (dx * vz - dz * vx) / area, (ux * dz - uz * dx) / area
            if of_b >= -1e-9 and of_c >= -1e-9 and of_b + of_c <= 1 + 1e-9:
                y = a[Y] + of_b * (b[Y] - a[Y]) + of_c * (c[Y] - a[Y])
                offsets[station, height] = max(offsets[station, height], y)


@kernel
def _rasterise(grids: NDArray, offsets: NDArray, x: NDArray, z: NDArray) -> None:
    for hull in range(len(grids)):
        grid = grids[hull]
        for row in range(grid.shape[0] - 1):
            for column in range(grid.shape[1] - 1):
                a, c = grid[row, column], grid[row + 1, column + 1]
                _paint(a, grid[row + 1, column], c, x, z, offsets[hull])
                _paint(a, c, grid[row, column + 1], x, z, offsets[hull])
