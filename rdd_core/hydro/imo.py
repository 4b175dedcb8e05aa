"""Cross curves, and the IMO's intact stability criteria that are read from them.

The criteria are those of the 2008 IS Code, Part A, 2.2; the weather criterion is not among them.
A ship is taken as lost once an opening floods, so its curve of righting levers ends there.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from rdd_core.errors import InputError

_LOWEST_HEEL_DEG, _HIGHEST_HEEL_DEG = -30, 100  # the heels to port steady the spline's end
_BISECTIONS = 24  # which find the highest KG to a ten-millionth of KM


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


def heel_angles(step_deg: int) -> NDArray:
    """The heels [°] of cross curves, for a step that divides 10."""
    return np.arange(_LOWEST_HEEL_DEG, _HIGHEST_HEEL_DEG + 1.0, step_deg)


def stack(curves: Sequence[CrossCurves]) -> CrossCurves:
    """The curves of several hulls, at the same heels, as one batch."""
    kn, km = np.vstack([each.kn for each in curves]), np.hstack([each.km for each in curves])
    return CrossCurves(curves[0].heel_deg, kn, km)


def assess(curves: CrossCurves, kg: ArrayLike, flooding_deg: float | None = None) -> Assessment:
    """The six criteria for a centre of gravity kg [m] above the keel, scalar or (n,).

    Args:
        flooding_deg: heel at which an opening floods, and the curve ends.
    """
    return _assess(curves, kg, *_weights(curves.heel_deg, flooding_deg))


def highest_kg(curves: CrossCurves, flooding_deg: float | None = None) -> NDArray:
    """(n,) the highest KG [m] that meets all six criteria; NaN if even KG = 0 does not."""
    weights = _weights(curves.heel_deg, flooding_deg)
    low, high = np.zeros_like(curves.km), curves.km
    for _ in range(_BISECTIONS):  # raising the centre of gravity improves no criterion
        middle = (low + high) / 2
        passes = _assess(curves, middle, *weights).margin >= 0
        low, high = np.where(passes, middle, low), np.where(passes, high, middle)
    return np.where(_assess(curves, low, *weights).margin >= 0, low, np.nan)


def _weights(heel_deg: NDArray, flooding_deg: float | None) -> tuple[NDArray, NDArray, float]:
    """Weights on GZ that give its three areas (k, 3) and its last value (k,), and the last heel."""
    if flooding_deg is not None and not flooding_deg > 0:
        raise InputError(f"The flooding angle must be above 0°, not {flooding_deg:g}°.")
    end = min(flooding_deg or np.inf, heel_deg[-1])
    spline = CubicSpline(heel_deg, np.eye(len(heel_deg)))
    spans = np.minimum([(0, 30), (0, 40), (30, 40)], end)
    return np.radians(np.column_stack([spline.integrate(*s) for s in spans])), spline(end), end


def _assess(
    curves: CrossCurves, kg: ArrayLike, area_weights: NDArray, end_weights: NDArray, end_deg: float
) -> Assessment:
    heel, gz = curves.heel_deg, curves.gz(kg)
    intact = np.where((heel >= 0) & (heel <= end_deg), gz, -np.inf)

    # A parabola through three points places the peak between heels, so that it varies smoothly.
    centre = np.minimum(intact.argmax(axis=1), len(heel) - 2)
    before, at, after = np.take_along_axis(gz, centre[:, None] + [-1, 0, 1], axis=1).T
    bend = np.minimum(before - 2 * at + after, -1e-300)
    shift = np.clip((before - after) / 2, bend, -bend) / bend
    peak_deg = np.clip(heel[centre] + shift * (heel[1] - heel[0]), 0, end_deg)

    beyond_30 = np.maximum(intact[:, heel >= 30].max(axis=1), gz @ end_weights)
    if end_deg < 30:
        beyond_30 = np.zeros(len(gz))
    gm = curves.km - np.ravel(kg)
    return Assessment(np.column_stack([gz @ area_weights, beyond_30, peak_deg, gm]))
