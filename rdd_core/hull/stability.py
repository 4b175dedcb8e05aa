"""Righting levers of Ship-D hulls in batches, at constant displacement and free to trim.

This is the fast path of `rdd_core.hydro.stability`. It slices a hull straight from its formulas,
and takes the trim to be small. `rdd_core.hydro.imo` judges the curves.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import form, hydrostatics
from rdd_core.hull.parameters import DD, LOA, as_vectors
from rdd_core.hydro.imo import CrossCurves, heel_angles
from rdd_core.runtime.kernels import formula, kernel, run_rows

_SETTLED = 3e-3  # of the depth: a step this small is added without being checked
_MOST_STEPS = 100
_PATIENCE = 10  # steps, after which Newton's method is circling and its steps are shortened
_OFFSETS_AT_ONCE = 500_000  # bounds the memory that a large batch takes


@dataclass(frozen=True)
class Resolution:
    stations: int
    waterlines: int
    heel_step_deg: int  # divides 10
    upright: hydrostatics.Resolution  # for the metacentre


FINE = Resolution(stations=200, waterlines=120, heel_step_deg=1, upright=hydrostatics.CONVERGED)
COARSE = Resolution(stations=28, waterlines=16, heel_step_deg=5, upright=hydrostatics.FAST)


def cross_curves(
    vectors: ArrayLike, draft_ratio: ArrayLike, resolution: Resolution = FINE
) -> CrossCurves:
    """Cross curves of (n, 45) hulls at their own LOA.

    Args:
        draft_ratio: upright draft over depth, scalar or (n,). Outside 0 to 1, or for a vector
            with no shape, the curves are NaN.
    """
    v = as_vectors(vectors)
    ratio = np.broadcast_to(np.asarray(draft_ratio, dtype=float), len(v))
    size = max(1, _OFFSETS_AT_ONCE // (resolution.stations * resolution.waterlines))
    heel_deg = heel_angles(resolution.heel_step_deg)
    kn = np.empty((len(v), len(heel_deg)))
    with np.errstate(all="ignore"):
        for rows in (slice(start, start + size) for start in range(0, len(v), size)):
            y, z = _slices(v[rows], resolution)
            kn[rows] = keel_levers(y, z, ratio[rows] * z[:, -1], heel_deg)
        km = hydrostatics.hydrostatics(v, ratio[:, None], resolution.upright).gm(0)[:, 0]
    return CrossCurves(heel_deg, kn, np.where(np.isnan(kn).any(axis=1), np.nan, km))


def keel_levers(y: NDArray, z: NDArray, draft: NDArray, heel_deg: NDArray) -> NDArray:
    """KN (n, k) [m] of symmetric bodies made of equally thick, polygonal slices.

    Args:
        y: (n, stations, nz) half-breadths [m].
        z: (n, nz) heights from keel to deck [m].
        draft: (n,) upright [m].
        heel_deg: (k,) heels to either side.
    """
    heels, place = np.unique(abs(heel_deg), return_inverse=True)
    kn = np.full((len(y), len(heels)), np.nan)
    rows = [np.require(array, np.float64, ["C", "W"]) for array in (y, z, draft)]
    run_rows(_heel_all, (*rows, kn), np.radians(heels), grain=8)
    return np.sign(heel_deg) * kn[:, place]


def _slices(v: NDArray, resolution: Resolution) -> tuple[NDArray, NDArray]:
    """Half-breadths (n, stations, nz) at the middle of equal slices, and their heights (n, nz)."""
    depth = v[:, [DD]] * v[:, [LOA]]
    z = depth * np.linspace(0, 1, resolution.waterlines) ** 1.5  # sections curve most at the keel
    ends = form.waterline_ends(v, z)
    fore, aft = ends.min(axis=(1, 2))[:, None], ends.max(axis=(1, 2))[:, None]
    x = fore + (aft - fore) * (np.arange(resolution.stations) + 0.5) / resolution.stations
    return form.half_breadths(v, x, z).transpose(0, 2, 1), z


@formula
def _section(y: NDArray, z: NDArray, cos: float, sin: float, level: float) -> tuple[float, ...]:
    """Integrals over one heeled slice below a waterplane `level` above the keel.

    With u across and h up from the water, Green's theorem needs only the wet part of each edge:
    area = ∮ −h du, since the waterline itself has h = 0.

    Returns:
        The area, its moment in u, the waterline's width, and that width's moment in u.
    """
    area = moment = width = width_moment = 0.0
    count = len(z)
    u0, h0 = -y[0] * cos + z[0] * sin, z[0] * cos + y[0] * sin - level
    for corner in range(2 * count):  # up the low side, then down the high side
        j = corner if corner < count else 2 * count - 1 - corner
        across = y[j] if corner < count else -y[j]
        u1, h1 = across * cos + z[j] * sin, z[j] * cos - across * sin - level
        if h0 < 0 or h1 < 0:
            ua, ha, ub, hb = u0, h0, u1, h1
            if h0 > 0:
                ua, ha = u0 + (u1 - u0) * h0 / (h0 - h1), 0.0
            elif h1 > 0:
                ub, hb = u0 + (u1 - u0) * h0 / (h0 - h1), 0.0
            du = ub - ua
            area -= du * (ha + hb)
            moment -= du * (ha * (2 * ua + ub) + hb * (ua + 2 * ub))
            width += du
            width_moment += du * (ua + ub)
        u0, h0 = u1, h1
    return area / 2, moment / 6, width, width_moment / 2


@formula
def _immersed(y: NDArray, z: NDArray, heel: float, level: float, trim: float) -> tuple[float, ...]:
    """Sums over the slices, for water that stands `trim` higher at the stern than at the bow.

    Returns:
        The four of `_section`; then with s from −½ at the bow to ½ at the stern, the area times s,
        the width times s and s², and the width's moment times s.
    """
    cos, sin = math.cos(heel), math.sin(heel)
    area = moment = width = width_moment = area_s = width_s = width_s2 = width_moment_s = 0.0
    for station in range(len(y)):
        s = (station + 0.5) / len(y) - 0.5
        a, m, w, wm = _section(y[station], z, cos, sin, level + trim * s)
        area, moment, width, width_moment = area + a, moment + m, width + w, width_moment + wm
        area_s, width_s, width_s2 = area_s + a * s, width_s + w * s, width_s2 + w * s * s
        width_moment_s += wm * s
    return area, moment, width, width_moment, area_s, width_s, width_s2, width_moment_s


@formula
def _balance(
    y: NDArray, z: NDArray, heel: float, volume: float, volume_s: float, level: float, trim: float
) -> tuple[float, float, float]:
    """KN, and the level and trim that keep a volume and its moment in s, by Newton's method."""
    depth = z[-1]
    for step in range(_MOST_STEPS):
        area, moment, width, width_moment, area_s, width_s, width_s2, width_moment_s = _immersed(
            y, z, heel, level, trim
        )
        lack = volume - area
        rise, tilt = math.copysign(depth, lack), 0.0
        if width > 1e-9 * depth:
            stiffness = width_s2 - width_s**2 / width
            if stiffness > 1e-6 * width:
                tilt = (volume_s - area_s - width_s / width * lack) / stiffness
                tilt = min(max(tilt, -depth / 2), depth / 2)
            rise = (lack - width_s * tilt) / width
        if abs(rise) + abs(tilt) / 2 < _SETTLED * depth and abs(lack) < _SETTLED * volume:
            # The last thin wedge is added at the waterplane: the error is of second order.
            kn = (moment + rise * width_moment + tilt * width_moment_s) / volume
            return kn, level + rise, trim + tilt
        damping = min(1.0, _PATIENCE / (step + 1))
        level += damping * min(max(rise, -depth / 2), depth / 2)
        trim += damping * tilt
    return math.nan, math.nan, math.nan


@kernel
def _heel_all(y: NDArray, z: NDArray, draft: NDArray, kn: NDArray, heel: NDArray) -> None:
    for i in range(len(y)):
        upright = _immersed(y[i], z[i], 0.0, draft[i], 0.0)
        if not (0 < draft[i] < z[i, -1] and upright[0] > 0 and math.isfinite(y[i].sum())):
            continue
        level, trim, rise, tilt = draft[i], 0.0, 0.0, 0.0
        for k in range(len(heel)):
            kn[i, k], next_level, next_trim = _balance(
                y[i], z[i], heel[k], upright[0], upright[4], level + rise, trim + tilt
            )
            level, trim, rise, tilt = next_level, next_trim, next_level - level, next_trim - trim
