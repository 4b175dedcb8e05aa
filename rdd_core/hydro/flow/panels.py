"""A structured grid of panels on the wetted hull, whatever triangles the hull came as.

The grid has the same topology for every hull, and its nodes move continuously with the shape. A
section is taken as its greatest half-breadth at each height. Where a section does not reach the
water, as at a bulb, its panels go on up the centreplane, where they carry no source.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.cuts import clip, cut
from rdd_core.hydro.mesh import X, Y, Z, area_vectors, grid_triangles
from rdd_core.runtime.kernels import kernel

_HAIR = 1e-5  # keeps a panel apart from its own images
_LEVELS = 200  # heights at which a section is read
_END_CLUSTERING = 0.6  # 0 spaces the stations evenly, and 1 as a cosine
_THIN = 0.04  # of the half-beam: a fin that is thinner attracts few nodes
_KEEL_INSET = 0.15  # of a panel: lets the lowest node leave a skeg gradually, as that thins out
_FREEBOARD = 0.04  # of the length: what is higher stays dry
_TRANSOM_REACH = 0.02  # of the length; `with_dead_water` deals with a longer rake
_RUDDER_ZONE = 0.2  # of the length, from the stern
_RUDDER_THICKNESS = 0.12  # of the beam, at most
_RUDDER_GAP = 0.003  # of the length: the least clear water ahead of a rudder

# Slopes at which a surface turns away from the stream. Flow follows a run of up to 30°, and has
# left one of 55°. The dead water behind such an edge closes at about 6°.
_ATTACHED_SLOPE = 0.58
_SEPARATED_SLOPE = 1.4
_DEAD_WATER_SLOPE = 0.1


@dataclass(frozen=True)
class Panels:
    """Flat quadrilaterals through a (stations, girth, 3) grid of nodes, from bow and keel."""

    nodes: NDArray
    corners: NDArray  # (n, 4, 3), anticlockwise as seen from the water
    centre: NDArray  # (n, 3)
    normal: NDArray  # (n, 3), into the water
    area: NDArray  # (n,)


def flat_panels(nodes: NDArray) -> Panels:
    """Project each cell of a (stations, girth, 3) grid on its mean plane."""
    cells = [nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]]
    corners = np.stack(cells, axis=2).reshape(-1, 4, 3)
    vector = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
    area = np.linalg.norm(vector, axis=1)
    normal, centre = vector / area[:, None], corners.mean(axis=1)
    warp = np.einsum("nck,nk->nc", corners - centre[:, None], normal)
    return Panels(nodes, corners - warp[..., None] * normal[:, None], centre, normal, area)


def bare_side(triangles: NDArray) -> NDArray:
    """The starboard half of (m, 3, 3) triangles, without any rudder.

    A rudder is whatever is thin, far aft, and behind clear water. It makes no waves to speak of,
    and a grid of sections would smear it into the hull.
    """
    side = _with_freeboard(triangles[triangles[..., Y].max(axis=1) > _HAIR])
    wet = clip(side, Z, 0.0)
    start = wet[..., X].max() - _RUDDER_ZONE
    levels = np.linspace(wet[..., Z].min(), _FREEBOARD, 60)
    segments, level = cut(side[side[..., X].max(axis=1) > start], Z, levels)
    hull_end = np.empty(len(levels))
    for index in range(len(levels)):
        spans = np.sort(segments[level == index][..., X], axis=1)
        spans = spans[spans[:, 0].argsort()]
        reached = np.maximum.accumulate(np.r_[start, spans[:, 1]])
        hull_end[index] = reached[np.argmax(np.r_[spans[:, 0], np.inf] > reached + _RUDDER_GAP)]

    height = side[..., Z].min(axis=1)
    above = np.searchsorted(levels, height).clip(1, len(levels) - 1)
    end = np.maximum(hull_end[above - 1], hull_end[above])
    is_thin = side[..., Y].max(axis=1) < _RUDDER_THICKNESS * wet[..., Y].max()
    return side[~(is_thin & (height < _FREEBOARD) & (side[..., X].min(axis=1) > end + _RUDDER_GAP))]


def wetted_nodes(wet: NDArray, stations: int, girth: int) -> NDArray:
    """(stations + 1, girth + 1, 3) nodes on (m, 3, 3) triangles that end at z = 0.

    The bow is closed. The last section is left as it is, so a transom stays open.
    """
    bow, stern = wet[..., X].min() + _HAIR, _transom_edge(wet) - _HAIR
    even = np.linspace(0, 1, stations + 1)
    share = even + _END_CLUSTERING * ((1 - np.cos(np.pi * even)) / 2 - even)
    x = bow + (stern - bow) * share
    segments, station = cut(wet, X, x)

    keel = np.minimum(_lowest(segments, station, len(x)), -10 * _HAIR)
    depth = 1 - np.linspace(1e-2, 1 - 1e-6, _LEVELS) ** 2  # fine at the keel, where floors are flat
    z = keel[:, None] * depth
    y = np.zeros_like(z)
    _read_half_breadths(np.ascontiguousarray(segments), station, z, y)

    y, z = np.c_[np.zeros(len(x)), y], np.c_[keel, z]
    middle = (y[:, 1:] + y[:, :-1]) / 2
    weight = (middle + _HAIR) / (middle + _HAIR + _THIN * y.max())
    arc = np.c_[np.zeros(len(x)), np.hypot(np.diff(y), weight * np.diff(z)).cumsum(axis=1)]
    nodes = np.empty((len(x), girth + 1, 3))
    nodes[..., X] = x[:, None]
    shares = np.maximum(np.arange(girth + 1), _KEEL_INSET) / girth
    for i, along in enumerate(np.outer(arc[:, -1], shares)):
        nodes[i, :, Y] = np.interp(along, arc[i], y[i]) + _HAIR
        nodes[i, :, Z] = np.interp(along, arc[i], z[i])
    nodes[:, 0, Y] = _HAIR
    nodes[0, :, Y], nodes[0, :, Z] = _HAIR, nodes[1, :, Z]
    nodes[:, -1, Z] = 0
    return nodes


def keel_heights(triangles: NDArray, x: NDArray) -> NDArray:
    """(n,) the lowest z of (m, 3, 3) triangles at each x; infinite where there are none."""
    return _lowest(*cut(triangles, X, x), len(x))


def separated_share(slope: NDArray) -> NDArray:
    """How fully the flow has left a surface that turns away from it at a slope: 0 to 1."""
    return _smooth_step(slope, _ATTACHED_SLOPE, _SEPARATED_SLOPE)


def blunt_areas(triangles: NDArray) -> tuple[NDArray, NDArray]:
    """(m,) the areas of triangles as seen from astern, and the parts that the flow has left."""
    areas = area_vectors(triangles)
    aft = np.maximum(areas[:, X], 0)
    return aft, aft * separated_share(aft / (np.hypot(areas[:, Y], areas[:, Z]) + 1e-30))


def with_dead_water(nodes: NDArray) -> NDArray:
    """The nodes of the body that the outer flow sees: the hull, and the dead water behind it.

    Marching aft, no node may close in faster than the flow can follow. So a raked or rounded
    transom, and any blunt stern, end in an open section like that of an upright transom.
    """
    body = nodes.copy()
    slopes = _closing_slope(nodes[:-1], nodes[1:])
    limits = _ATTACHED_SLOPE + separated_share(slopes) * (_DEAD_WATER_SLOPE - _ATTACHED_SLOPE)
    is_trailing = False
    for i, (limit, is_steep) in enumerate(zip(limits, (slopes > limits).any(axis=1), strict=True)):
        if is_steep or is_trailing:
            lag = 1 - limit / np.maximum(_closing_slope(body[i], nodes[i + 1]), limit)
            body[i + 1, :, 1:] += lag[:, None] * (body[i] - nodes[i + 1])[:, 1:]
            is_trailing = lag.any()
    return body


def _lowest(segments: NDArray, station: NDArray, count: int) -> NDArray:
    heights = np.full(count, np.inf)
    np.minimum.at(heights, station, segments[..., Z].min(axis=1))
    return heights


def _smooth_step(values: NDArray, low: float, high: float) -> NDArray:
    share = np.clip((values - low) / (high - low), 0, 1)
    return share**2 * (3 - 2 * share)


def _transom_edge(wet: NDArray) -> float:
    """The x at which a slightly raked or rounded transom begins; without one, the hull's end.

    Such a transom is shorter than a panel, which would take it for a ramp that the flow follows.
    """
    cuts = wet[..., X].max() - np.linspace(0, _TRANSOM_REACH, 41)
    wet = wet[wet[..., X].max(axis=1) > cuts[-1]]
    fore, aft = wet[..., X].min(axis=1) - _HAIR, wet[..., X].max(axis=1)
    slices = np.diff(np.clip((aft - cuts[:, None]) / (aft - fore), 0, 1), axis=0)
    attached = slices @ np.subtract(*blunt_areas(wet))

    # What else the sections lose is the transom, whether the mesh has one or is open there.
    segments, plane = cut(wet, X, cuts[1:])
    strips = segments[..., Y].mean(axis=1) * np.diff(segments[..., Z])[:, 0]
    lost = np.diff(abs(np.bincount(plane, strips, len(slices))), prepend=0)
    is_transom = _smooth_step(1 - attached / np.maximum(lost, 1e-30), 0.1, 0.5).cumprod()
    return float(cuts[0] - (cuts[0] - cuts[1]) * (is_transom.sum() + is_transom[0]))


def _with_freeboard(side: NDArray) -> NDArray:
    """Give upright sides to a hull that ends near its waterline, so that it can sink."""
    top = side[..., Z].max()
    if top >= _FREEBOARD:
        return side
    rim = cut(side, Z, top - _HAIR)[0][:, ::-1]  # running aft, so that the walls face outward
    raised = rim * [1, 1, 0] + [0, 0, _FREEBOARD]
    walls = [grid_triangles(np.stack(edges, axis=1)) for edges in zip(rim, raised, strict=True)]
    return np.concatenate([side, *walls])


def _closing_slope(section: NDArray, following: NDArray) -> NDArray:
    """How fast each of (..., girth, 3) nodes moves inward on its way to the following section."""
    tangent = np.gradient(section + following, axis=-2)
    step = following - section
    inward = step[..., Z] * tangent[..., Y] - step[..., Y] * tangent[..., Z]
    return inward / (np.hypot(tangent[..., Y], tangent[..., Z]) * step[..., X])


@kernel
def _read_half_breadths(segments: NDArray, station: NDArray, z: NDArray, y: NDArray) -> None:
    """Raise y (stations, levels) to the furthest of (k, 2, 3) segments at each height z."""
    for k in range(len(segments)):
        i = station[k]
        y0, z0, y1, z1 = segments[k, 0, 1], segments[k, 0, 2], segments[k, 1, 1], segments[k, 1, 2]
        for j in range(z.shape[1]):
            if min(z0, z1) <= z[i, j] < max(z0, z1):
                y[i, j] = max(y[i, j], y0 + (y1 - y0) * (z[i, j] - z0) / (z1 - z0))
