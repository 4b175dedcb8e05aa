"""Righting levers at constant displacement and even keel, and the IMO intact stability criteria.

The hull is watertight up to and including its deck, and has no free surfaces. The criteria are
those of the 2008 IS Code, Part A, 2.2; the weather criterion is not among them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from rdd_core.errors import InputError
from rdd_core.hull import form, hydrostatics
from rdd_core.hull.parameters import DD, LOA, as_vectors
from rdd_core.runtime.kernels import formula, kernel, run_rows

LOWEST_HEEL_DEG, HIGHEST_HEEL_DEG = -30, 100
_OFFSETS_AT_ONCE = 500_000  # bounds the memory that a large batch takes


@dataclass(frozen=True)
class Resolution:
    stations: int
    waterlines: int
    heel_step_deg: int  # divides 10
    upright: hydrostatics.Resolution  # for the metacentre


FINE = Resolution(stations=200, waterlines=120, heel_step_deg=1, upright=hydrostatics.CONVERGED)
COARSE = Resolution(stations=28, waterlines=16, heel_step_deg=5, upright=hydrostatics.FAST)


@dataclass(frozen=True)
class Criterion:
    key: str
    label: str
    unit: str
    least: float


CRITERIA = (
    Criterion("area_0_30", "Area under GZ, 0° to 30°", "m·rad", 0.055),
    Criterion("area_0_40", "Area under GZ, 0° to 40° or flooding", "m·rad", 0.090),
    Criterion("area_30_40", "Area under GZ, 30° to 40° or flooding", "m·rad", 0.030),
    Criterion("gz_beyond_30", "Greatest GZ at 30° or more", "m", 0.20),
    Criterion("heel_of_max_gz", "Heel of greatest GZ", "°", 25.0),
    Criterion("gm", "Initial metacentric height GM₀", "m", 0.15),
)
LIMITS = np.array([criterion.least for criterion in CRITERIA])


@dataclass(frozen=True)
class CrossCurves:
    """Righting levers with the centre of gravity at the keel; any KG follows from them.

    Attributes:
        heel_deg: (k,) evenly spaced from -30 to 100.
        kn: (n, k) [m].
        km: (n,) height of the upright metacentre above the keel [m].
    """

    heel_deg: NDArray
    kn: NDArray
    km: NDArray

    def gz(self, kg: ArrayLike) -> NDArray:
        """(n, k) GZ = KN − KG sin φ [m], for a centre of gravity at kg [m], scalar or (n,)."""
        return self.kn - np.reshape(kg, (-1, 1)) * np.sin(np.radians(self.heel_deg))


@dataclass(frozen=True)
class Assessment:
    """Values (n, 6) in the order and units of CRITERIA. NaN fails."""

    values: NDArray

    @property
    def passed(self) -> NDArray:
        """(n, 6) true where a criterion is met."""
        return self.values >= LIMITS

    @property
    def margin(self) -> NDArray:
        """(n,) the least of value / limit − 1: at least 0 when all six are met."""
        return (self.values / LIMITS - 1).min(axis=1)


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
    heel_deg = np.arange(LOWEST_HEEL_DEG, HIGHEST_HEEL_DEG + 1.0, resolution.heel_step_deg)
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


def assess(curves: CrossCurves, kg: ArrayLike, flooding_deg: float | None = None) -> Assessment:
    """The six criteria for a centre of gravity kg [m] above the keel, scalar or (n,).

    Args:
        flooding_deg: heel at which an opening floods; under 40° it ends two of the areas.
    """
    return _assess(curves, kg, _area_weights(curves.heel_deg, flooding_deg))


def highest_kg(curves: CrossCurves, flooding_deg: float | None = None) -> NDArray:
    """(n,) the highest KG [m] that meets all six criteria; NaN if even KG = 0 does not."""
    weights = _area_weights(curves.heel_deg, flooding_deg)
    low, high = np.zeros_like(curves.km), curves.km
    for _ in range(24):  # raising the centre of gravity improves no criterion
        middle = (low + high) / 2
        passes = _assess(curves, middle, weights).margin >= 0
        low, high = np.where(passes, middle, low), np.where(passes, high, middle)
    return np.where(_assess(curves, low, weights).margin >= 0, low, np.nan)


def _area_weights(heel_deg: NDArray, flooding_deg: float | None) -> NDArray:
    """(k, 3) weights that turn GZ into the three areas, by integrating a spline through it."""
    if flooding_deg is not None and not flooding_deg > 0:
        raise InputError(f"The flooding angle must be above 0°, not {flooding_deg:g}°.")
    end = min(flooding_deg or 40, 40)
    spline = CubicSpline(heel_deg, np.eye(len(heel_deg)))
    spans = (0, 30), (0, end), (30, max(end, 30))
    return np.radians(np.column_stack([spline.integrate(*span) for span in spans]))


def _assess(curves: CrossCurves, kg: ArrayLike, area_weights: NDArray) -> Assessment:
    heel, gz = curves.heel_deg, curves.gz(kg)
    peak = np.where(heel >= 0, gz, -np.inf).argmax(axis=1)

    # A parabola through three points places the peak between heels, so that it varies smoothly.
    centre = np.minimum(peak, len(heel) - 2)
    before, at, after = np.take_along_axis(gz, centre[:, None] + [-1, 0, 1], axis=1).T
    bend = np.minimum(before - 2 * at + after, -1e-300)
    shift = np.clip((before - after) / 2, bend, -bend) / bend
    peak_deg = np.maximum(heel[centre] + shift * (heel[1] - heel[0]), 0)

    beyond_30 = gz[:, heel >= 30].max(axis=1)
    gm = curves.km - np.ravel(kg)
    return Assessment(np.column_stack([gz @ area_weights, beyond_30, peak_deg, gm]))


def _slices(v: NDArray, resolution: Resolution) -> tuple[NDArray, NDArray]:
    """Half-breadths (n, stations, nz) at the middle of equal slices, and their heights (n, nz)."""
    depth = v[:, [DD]] * v[:, [LOA]]
    z = depth * np.linspace(0, 1, resolution.waterlines) ** 1.5  # sections curve most at the keel
    ends = form.waterline_ends(v, z)
    fore, aft = ends.min(axis=(1, 2))[:, None], ends.max(axis=(1, 2))[:, None]
    x = fore + (aft - fore) * (np.arange(resolution.stations) + 0.5) / resolution.stations
    return form.half_breadths(v, x, z).transpose(0, 2, 1), z


@formula
def _immersed(y: NDArray, z: NDArray, heel: float, level: float) -> tuple[float, ...]:
    """Integrals over the slices, per unit thickness, below a waterplane `level` above the keel.

    With u across and h up from the water, Green's theorem needs only the wet part of each edge:
    area = ∮ −h du, since the waterline itself has h = 0.

    Returns:
        The area, its moment in u, the waterline's width, and that width's moment in u.
    """
    cos, sin = math.cos(heel), math.sin(heel)
    area = moment = width = width_moment = 0.0
    count = len(z)
    for station in range(len(y)):
        u0, h0 = -y[station, 0] * cos + z[0] * sin, z[0] * cos + y[station, 0] * sin - level
        for corner in range(2 * count):  # up the low side, then down the high side
            j = corner if corner < count else 2 * count - 1 - corner
            across = y[station, j] if corner < count else -y[station, j]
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
def _balance(
    y: NDArray, z: NDArray, heel: float, volume: float, level: float
) -> tuple[float, float]:
    """KN, and the level that immerses `volume`, by Newton's method in a bracket from `level`."""
    low, high = -math.inf, math.inf
    for _ in range(60):
        area, moment, width, width_moment = _immersed(y, z, heel, level)
        lack = volume - area
        if abs(lack) < 1e-3 * volume and abs(lack) < 1e-3 * width * z[-1]:
            # The last thin layer is added at the centre of flotation: the error is second order.
            return (moment + lack * width_moment / width) / volume, level + lack / width
        low, high = (level, high) if lack > 0 else (low, level)
        step = lack / width if width > 0 else math.inf
        level += math.copysign(min(abs(step), z[-1]), lack)
        if not low < level < high:
            level = (low + high) / 2
    return math.nan, math.nan


@kernel
def _heel_all(y: NDArray, z: NDArray, draft: NDArray, kn: NDArray, heel: NDArray) -> None:
    for i in range(len(y)):
        volume = _immersed(y[i], z[i], 0.0, draft[i])[0]
        if not (0 < draft[i] < z[i, -1] and volume > 0 and math.isfinite(y[i].sum())):
            continue
        before = level = draft[i]
        for k in range(len(heel)):
            kn[i, k], found = _balance(y[i], z[i], heel[k], volume, 2 * level - before)
            before, level = level, found
