"""Calm-water resistance of hulls: Michell's wave resistance plus ITTC-57 friction.

Thin-ship theory ranks blunt hulls but overstates their drag. The body is closed at the transom,
which counts as wetted, and there is no form factor, sinkage or trim.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull.hydrostatics import FIELDS, LWL, Hydrostatics, Sampler, block_size
from rdd_core.hull.michell import michell_resistance, spectrum, wave_volume
from rdd_core.hull.parameters import LOA, MODEL_LENGTH, as_vectors
from rdd_core.hull.surface import CONVERGED, DRAFT, FAST, Resolution
from rdd_core.hydro.water import (
    GRAVITY,
    SEA_WATER_DENSITY,
    SEA_WATER_VISCOSITY,
    friction_coefficient,
)
from rdd_core.runtime.kernels import per_hull, run_rows

__all__ = [
    "CONVERGED",
    "DRAFT",
    "FAST",
    "GRAVITY",
    "PAPER_DRAFTS",
    "PAPER_FROUDE",
    "SEA_WATER_DENSITY",
    "SEA_WATER_VISCOSITY",
    "Resistance",
    "Resolution",
    "friction_coefficient",
    "michell_resistance",
    "resistance",
]

PAPER_DRAFTS = (0.25, 0.33, 0.5, 0.67)
PAPER_FROUDE = (0.10, 0.15, 0.20, 0.25, 0.30, 0.35, 0.40, 0.45)


@dataclass(frozen=True)
class Resistance:
    """Arrays are (n, k, m): n hulls at k drafts and m speeds."""

    hydrostatics: Hydrostatics
    speed: NDArray
    """[m/s]"""
    wave: NDArray
    """[N]"""
    friction: NDArray
    """[N]"""

    @property
    def total(self) -> NDArray:
        """[N]"""
        return self.wave + self.friction

    @property
    def froude(self) -> NDArray:
        """On the waterline length of each draft."""
        return self.speed / np.sqrt(GRAVITY * self.hydrostatics.lwl[..., None])


def resistance(
    vectors: ArrayLike,
    draft_ratios: ArrayLike = PAPER_DRAFTS,
    *,
    froude: ArrayLike | None = None,
    speeds: ArrayLike | None = None,
    density: float = SEA_WATER_DENSITY,
    viscosity: float = SEA_WATER_VISCOSITY,
    resolution: Resolution = CONVERGED,
) -> Resistance:
    """Resistance and hydrostatics at every draft by every speed, from one sampling of each hull.

    Results are NaN where the hydrostatics are, and for a negative speed. Waves shorter than
    2.5 cells are not resolved, so wave resistance is 0 below about Fn 0.02 (CONVERGED), 0.05
    (FAST) or 0.08 (DRAFT).

    Args:
        vectors: (n, 45) hulls.
        draft_ratios: Drafts over depth, (k,) or (n, k).
        froude: Froude numbers on each draft's waterline length, (m,) or (n, m). With neither
            these nor speeds, PAPER_FROUDE.
        speeds: In place of Froude numbers, (m,) or (n, m) [m/s].
        density: Of the water [kg/m³].
        viscosity: Kinematic [m²/s].
        resolution: DRAFT or FAST for search, CONVERGED for results.
    """
    if froude is not None and speeds is not None:
        raise ValueError("Give either Froude numbers or speeds, not both.")
    v = as_vectors(vectors)
    ratios = per_hull(draft_ratios, len(v))
    asked = speeds if speeds is not None else PAPER_FROUDE if froude is None else froude
    pace = per_hull(asked, len(v))[:, None]
    pace[pace < 0] = np.nan
    table = np.empty((*ratios.shape, FIELDS))
    wave = np.empty((*ratios.shape, pace.shape[-1]))
    tables = spectrum(resolution.stations, resolution.wave_numbers)

    def speed_of(pace: NDArray, table: NDArray) -> NDArray:
        lwl = table[..., LWL, None]
        return pace * (np.sqrt(GRAVITY * lwl) if speeds is None else np.ones_like(lwl))

    @np.errstate(all="ignore")
    def run(v: NDArray, ratios: NDArray, pace: NDArray, table: NDArray, wave: NDArray) -> None:
        sampler = Sampler(resolution, ratios.shape[1], len(v))
        scale = v[:, LOA, None, None] / MODEL_LENGTH
        for rows in sampler.blocks:
            offsets = sampler.sample(v[rows], ratios[rows], table[rows])
            k0 = GRAVITY * scale[rows] / speed_of(pace[rows], table[rows]) ** 2
            wave[rows] = wave_volume(*offsets, k0, tables)
        wave *= density * GRAVITY * scale**3

    run_rows(run, (v, ratios, pace, table, wave), grain=block_size(resolution))
    statics = Hydrostatics(*np.moveaxis(table, -1, 0))
    with np.errstate(all="ignore"):
        speed = speed_of(pace, table)
        coefficient = friction_coefficient(speed * statics.lwl[..., None] / viscosity)
        friction = density / 2 * speed**2 * statics.wetted_area[..., None] * coefficient
    return Resistance(statics, speed, wave, friction)
