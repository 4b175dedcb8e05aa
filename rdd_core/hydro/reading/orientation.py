"""Inferring which way a hull lies in its file, from what all ships have in common.

A hull is longest fore and aft, is its own mirror image, and widens upward. Where the shape leaves
doubt, the commonest habits decide: z up, or else y, and the centreplane at 0.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors
from rdd_core.hydro.reading.placement import Placement
from rdd_core.hydro.reading.sampling import highest, in_unit_box, lowest, scatter

CLEAR_EVIDENCE = 0.5  # of `bow_evidence`; the hulls of real ships give more than 1
SLIGHT_EVIDENCE = 0.1  # less is the noise of a hull whose ends are alike

_NEAR = 0.025  # of the box: a point this near another, or a plane, lies on it
_AT_ZERO = 0.005  # of the half-beam: a centreplane this near 0 was meant to be there
_SYMMETRIC = 0.93  # the share of a whole hull that has a mirror image; deck gear may have none
_WHOLLY_SYMMETRIC = 0.995
_HIGHEST_SHEER = 1.6  # of the depth
_ON_PLANE = 0.85  # how much of its length and height a half hull has on its centreplane
_AS_GOOD = 0.03  # scores this near the best are ties
_UPSIDE_DOWN = 0.55  # the share of the evidence that it takes to overrule "+z is up"
_SIDE_SLOPE = 0.125  # in a hull as deep as its half-beam; a flatter face is deck or bottom
_STATIONS, _WATERLINES = 50, 24


def opposite(direction: str) -> str:
    return {"+": "-", "-": "+"}[direction[0]] + direction[1]


def stand_upright(triangles: NDArray, known: Placement) -> tuple[NDArray, Placement]:
    """Turn a file's (m, 3, 3) triangles to lie along x with z up, and centre them on y = 0.

    A half hull comes to lie at positive y. Unless the bow is known, the end that the file has at
    its negative side is put forward, for `bow_evidence` to judge.

    Returns:
        The triangles, and `known` with its bow, up and half filled in.
    """
    size = np.ptp(triangles, axis=(0, 1))
    if not size.min() > 1e-6 * size.max():
        raise InputError("it is flat, so it is no hull.")
    up = _axis(known.up) if known.up else None
    longest = int(np.where(np.arange(3) == up, -1, _bulk(triangles)).argmax())
    along = _axis(known.bow) if known.bow else longest
    choices = [axis for axis in (Y, X, Z) if axis not in (along, up)]
    across, plane, side = _centreplane(triangles, along, choices, known.half)
    up = 3 - along - across

    bow = known.bow or f"-{'xyz'[along]}"
    signs = [1 if bow[0] == "-" else -1, side or 1, 1]
    turned = (triangles - plane * np.eye(3)[across])[..., [along, across, up]] * signs
    is_inverted = known.up[0] == "-" if known.up else _is_upside_down(turned)
    turned[..., Z] *= -1 if is_inverted else 1

    # Keep the file's handedness, so that its faces still look outward.
    if np.linalg.det(np.eye(3)[[along, across, up]]) * np.prod(signs) * (-1) ** is_inverted < 0:
        turned = turned[:, ::-1] if side else turned * [1, -1, 1]
    direction = "+-"[is_inverted] + "xyz"[up]
    return turned, replace(known, bow=bow, up=direction, half=side != 0)


def bow_evidence(mesh: Mesh) -> float:
    """How strongly an upright hull's shape says that its bow is at the lower x; negative if not.

    A stern is broader at the top, is cut away below, and is lower than the bow. So the deck's
    centre is aft of midships, and the upper waterplanes lie further aft than the lower ones.
    """
    triangles = in_unit_box(mesh.triangles)
    points = scatter(triangles)
    depth = np.nanpercentile(highest(points[:, [X]], points[:, Z], (_STATIONS,)), 25)
    triangles[..., Z] /= depth
    points = scatter(clip(triangles, Z, _HIGHEST_SHEER))  # masts and houses are no evidence
    top, keel = (find(points[:, [X]], points[:, Z], (_STATIONS,)) for find in (highest, lowest))
    points = points[points[:, Z] <= 1]
    width = highest(points[:, [X, Z]], abs(2 * points[:, Y] - 1), (_STATIONS, _WATERLINES))
    width = np.nan_to_num(width)
    lower, upper = (part.sum(axis=1) for part in np.array_split(width, 2, axis=1))

    def centre(areas: NDArray) -> float:
        return float(np.linspace(-1, 1, _STATIONS) @ areas / max(areas.sum(), 1e-9))

    def aft_less_fore(values: NDArray, count: int) -> float:
        return float(np.nan_to_num(values[-count:].mean() - values[:count].mean()))

    cues = (  # each over the size at which it is convincing
        centre(width.max(axis=1)) / 0.06,
        (centre(upper) - centre(lower)) / 0.06,
        aft_less_fore(width.max(axis=1), 1) / 0.25,
        aft_less_fore(keel, _STATIONS // 8) / 0.8,
        -aft_less_fore(top, 2) / 0.3,
    )
    return float(np.clip(cues, -1, 1).sum())


def _bulk(triangles: NDArray) -> NDArray:
    """(3,) the size of the box that holds most of the area, which a mast does not stretch."""
    weights = np.linalg.norm(area_vectors(triangles), axis=1).repeat(3)
    corners = triangles.reshape(-1, 3)
    return np.ptp(
        np.percentile(corners, [8, 92], 0, method="inverted_cdf", weights=weights), axis=0
    )


def _axis(direction: str) -> int:
    return "xyz".index(direction[1])


def _centreplane(
    triangles: NDArray, along: int, choices: list[int], is_half: bool | None
) -> tuple[int, float, int]:
    """The axis across the ship, the centreplane's place on it, and the side that a half lies on.

    The side is +1 or -1, and 0 for a whole hull. Of equal `choices`, the first wins.
    """
    low, size = triangles.min(axis=(0, 1)), np.ptp(triangles, axis=(0, 1))
    unit = in_unit_box(triangles)
    points = scatter(unit)
    if not is_half:
        tree = KDTree(points)
        shares = np.array([_symmetry(points, tree, axis, along) for axis in choices])
        if shares.max() > _SYMMETRIC or is_half is False:
            axis = choices[(shares > shares.max() - _AS_GOOD / 3).argmax()]
            return axis, low[axis] + size[axis] / 2, 0

    points = np.vstack([points, unit.reshape(-1, 3)])
    planes, fits, habits = [], [], []
    for axis in choices:
        for side in (1, -1):
            across = points[:, axis] if side > 0 else 1 - points[:, axis]
            view = np.column_stack([points[:, along], across, points[:, 3 - along - axis]])
            offset = np.nanmedian(lowest(view[:, [X]], across, (_STATIONS,))) * size[axis]
            place = low[axis] + (offset if side > 0 else size[axis] - offset)
            is_at_zero = abs(place) < _AT_ZERO * size[axis]
            planes.append((axis, 0.0 if is_at_zero else place, side))
            fits.append(_share_on_plane(view))
            habits.append(2 * is_at_zero + (axis == choices[0]))
    if max(fits) < _ON_PLANE and not is_half:
        raise InputError(
            "it has no centreplane, so it is neither a hull nor half of one. A hull must be "
            "symmetric, and lie along one of the file's axes."
        )
    return planes[np.where(np.array(fits) > max(fits) - _AS_GOOD, habits, -np.inf).argmax()]


def _symmetry(points: NDArray, tree: KDTree, axis: int, along: int) -> float:
    """The share of the points that have a mirror image along an axis.

    A crane or a deckhouse may stand to one side, so a body passes if its lower part has them all.
    """
    images = points[::20].copy()
    images[:, axis] = 1 - images[:, axis]
    is_matched = np.isfinite(tree.query(images, distance_upper_bound=_NEAR)[0])
    halves = np.array_split(is_matched[images[:, 3 - axis - along].argsort()], 2)
    has_whole_half = any(half.mean() > _WHOLLY_SYMMETRIC for half in halves)
    return float(max(is_matched.mean(), (_SYMMETRIC + _AS_GOOD) * has_whole_half))


def _share_on_plane(view: NDArray) -> float:
    """The share of the stations that touch y = 0, times that of the waterlines that do."""
    touching = view[view[:, Y] < _NEAR]
    gaps = [np.diff(np.r_[0, np.sort(touching[:, axis]), 1]) for axis in (X, Z)]
    # An open stern or a table's coarse stem may leave the plane for a while in between.
    return float((1 - gaps[0][gaps[0] > _NEAR].sum()) * (1 - gaps[1][[0, -1]].sum()))


def _is_upside_down(triangles: NDArray) -> bool:
    """Whether the sides lean in towards the top, or the shell is open underneath."""
    half_beam = abs(triangles[..., Y]).max()
    triangles = np.where([1, 0, 1], in_unit_box(triangles), triangles / half_beam)
    areas, centres = area_vectors(triangles), triangles.mean(axis=1)
    is_side = abs(areas[:, Y]) > _SIDE_SLOPE * abs(areas[:, Z])
    plan = np.ptp(triangles[..., Y])
    upward = (areas[:, Z] * np.sign(areas[:, Y] * centres[:, Y]))[is_side] / plan

    # Where a plumb line through the midbody meets the shell only once, that layer is the bottom.
    points = abs(scatter(triangles))
    top, bottom = (find(points[:, :2], points[:, Z], (20, 4))[5:15] for find in (highest, lowest))
    middle = (np.fmax.reduce(top, axis=1) + np.fmin.reduce(bottom, axis=1)) / 2
    open_below = (bottom[:, 0] > middle).mean() - (top[:, 0] < middle).mean()

    # Tumblehome leans in too, but leaves the overhanging ends at the top.
    from_middle = abs(points[:, X] - 0.5)
    ends, midbody = points[from_middle > 0.48, Z], points[from_middle < 0.25, Z]
    if (
        len(midbody)
        and len(ends)
        and ends.mean() > (midbody.min() + midbody.max()) / 2
        and open_below <= 0
    ):
        return False

    # Sides that hardly lean either way say little, so a tenth of the plan counts against them.
    return bool((upward.sum() + open_below) / (abs(upward).sum() + 0.1) > _UPSIDE_DOWN)
