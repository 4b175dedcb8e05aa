"""Righting levers of any hull, at constant displacement and free to trim.

The hull is watertight up to and including its deck, and has no free surfaces. A mesh that is open
gets a deck from edge to edge. `rdd_core.hydro.imo` judges the curves.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import hydrostatics, trim_hull
from rdd_core.hydro.imo import CrossCurves, heel_angles
from rdd_core.hydro.mesh import Mesh, X, Z, lids, weld
from rdd_core.runtime.kernels import formula, kernel

_TOLERANCE = 1e-6  # of the volume, and of the length for the lever that trims
_MOST_STEPS = 200
_GREATEST_TRIM_STEP = 0.05  # [rad]; keeps Newton's method near the balance that it started from
_PATIENCE = 12  # steps, after which Newton's method is circling and its steps are shortened


def cross_curves(
    mesh: Mesh,
    draft: float,
    trim: float = 0.0,
    kg: float | None = None,
    free_trim: bool = True,
    heel_step_deg: int = 2,
) -> CrossCurves:
    """The cross curves of one hull, loaded to float upright at a draft and a trim [m].

    Args:
        kg: the height [m] of the centre of gravity that the trim is balanced for; by default the
            draft. Its effect is slight, so the curves serve for other heights too.
        free_trim: false holds the trim, which overstates most hulls' stability.

    Raises:
        InputError: if the water does not cut the hull, or the hull has no freeboard.
    """
    upright = weld(trim_hull(mesh, draft, trim).triangles)
    afloat = hydrostatics(upright, draft)
    if not draft < upright.vertices[:, Z].max():
        raise InputError("The hull ends at its waterline; stability needs it up to the deck.")
    kg = draft if kg is None else kg
    triangles = np.concatenate([upright.triangles, lids(upright)]) - np.array([afloat.lcb, 0, kg])

    heel_deg = heel_angles(heel_step_deg)
    heels, place = np.unique(abs(np.radians(heel_deg)), return_inverse=True)
    gz = np.full(len(heels), np.nan)
    length, height = (float(size) for size in mesh.size[[X, Z]])
    _heel(triangles, heels, float(draft - kg), length, height, free_trim, gz)
    kn = np.sign(heel_deg) * (gz + kg * np.sin(heels))[place]
    return CrossCurves(heel_deg, kn[None], np.array([afloat.km]))


Point = tuple[float, float, float]  # along the water, across it, and height above it
Sums = tuple[float, float, float, float, float, float, float]


@formula
def _add_triangle(sums: Sums, a: Point, b: Point, c: Point) -> Sums:
    """Add the column of water that stands between a wet triangle and the surface."""
    plan = -((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2
    u, v, h = a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]
    return (
        sums[0] - plan * h / 3,
        sums[1] - plan * (u * h + a[0] * a[2] + b[0] * b[2] + c[0] * c[2]) / 12,
        sums[2] - plan * (v * h + a[1] * a[2] + b[1] * b[2] + c[1] * c[2]) / 12,
        sums[3] - plan * (h * h + a[2] * a[2] + b[2] * b[2] + c[2] * c[2]) / 24,
        sums[4] + plan,
        sums[5] + plan * u / 3,
        sums[6] + plan * (u * u + a[0] * a[0] + b[0] * b[0] + c[0] * c[0]) / 12,
    )


@formula
def _at_surface(a: Point, b: Point) -> Point:
    share = a[2] / (a[2] - b[2])
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), 0.0


@formula
def _turned(corner: NDArray, turn: tuple[float, float, float, float], level: float) -> Point:
    cos_heel, sin_heel, cos_trim, sin_trim = turn
    x, y, z = corner[0], corner[1], corner[2]
    up = z * cos_heel - y * sin_heel
    across = y * cos_heel + z * sin_heel
    return x * cos_trim + up * sin_trim, across, up * cos_trim - x * sin_trim - level


@formula
def _immersed(triangles: NDArray, heel: float, trim: float, level: float) -> Sums:
    """Integrals under a water surface `level` above the origin, for angles in radians.

    Returns:
        The volume; its moments along the water, across it and in height above it; and the
        waterplane's area, with its first and second moments along the water.
    """
    turn = math.cos(heel), math.sin(heel), math.cos(trim), math.sin(trim)
    sums = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for face in range(len(triangles)):
        a = _turned(triangles[face, 0], turn, level)
        b = _turned(triangles[face, 1], turn, level)
        c = _turned(triangles[face, 2], turn, level)
        wet = int(a[2] < 0) + int(b[2] < 0) + int(c[2] < 0)
        if wet == 3:
            sums = _add_triangle(sums, a, b, c)
        elif wet > 0:
            while (a[2] < 0) != (wet == 1):  # bring the corner that is alone on its side first
                a, b, c = b, c, a
            near, far = _at_surface(a, b), _at_surface(a, c)
            if wet == 1:
                sums = _add_triangle(sums, a, near, far)
            else:
                sums = _add_triangle(_add_triangle(sums, near, b, c), near, c, far)
    return sums


@kernel
def _heel(
    triangles: NDArray,
    heels: NDArray,
    level: float,
    length: float,
    height: float,
    free_trim: bool,
    gz: NDArray,
) -> None:
    """Fill `gz` for a closed hull whose centre of gravity is the origin, by Newton's method."""
    trim = 0.0
    displaced = _immersed(triangles, 0.0, trim, level)[0]
    for k in range(len(heels)):
        for step in range(_MOST_STEPS):
            volume, along, across, above, area, moment, inertia = _immersed(
                triangles, heels[k], trim, level
            )
            lack = displaced - volume
            is_balanced = not free_trim or abs(along) < _TOLERANCE * displaced * length
            if is_balanced and abs(lack) < _TOLERANCE * displaced:
                gz[k] = across / volume
                break
            area = max(area, _TOLERANCE * displaced / height)  # the hull may be clear of the water
            damping = min(1.0, _PATIENCE / (step + 1))
            turn = 0.0
            if free_trim and volume > 0:
                stiffness = abs(inertia - moment**2 / area + above + level * volume)
                turn = -(along + moment / area * lack) / stiffness
                turn = min(max(turn, -_GREATEST_TRIM_STEP), _GREATEST_TRIM_STEP)
            rise = min(max((lack - moment * turn) / area, -height / 4), height / 4)
            trim, level = trim + damping * turn, level + damping * rise
