"""The water that a hull floats in, and the friction line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRAVITY = 9.81  # [m/s²]
KNOT = 1852 / 3600  # [m/s]
SEA_WATER_DENSITY = 1025.0  # [kg/m³]
SEA_WATER_VISCOSITY = 1.19e-6  # kinematic, at 15 °C [m²/s]
LOWEST_REYNOLDS = 5e5  # of a turbulent boundary layer
CUSTOMARY_ALLOWANCE = 4e-4


@dataclass(frozen=True)
class Water:
    """Density [kg/m³] and kinematic viscosity [m²/s]. The default is sea water."""

    density: float = SEA_WATER_DENSITY
    viscosity: float = SEA_WATER_VISCOSITY


def friction_coefficient(reynolds: ArrayLike) -> NDArray:
    """The ITTC-57 model-ship correlation line, meant for turbulent flow."""
    return 0.075 / (np.log10(reynolds) - 2) ** 2


def correlation_allowance(reynolds: ArrayLike) -> NDArray:
    """C_A by the ITTC's formula of 1990, for a ship with a new coat of paint; never under 0.

    The formula is for ships, and would add half again to a small craft's friction. So it stops at
    the American Towing Tank Conference's customary allowance.
    """
    return np.clip((5.68 - 0.6 * np.log10(reynolds)) * 1e-3, 0.0, CUSTOMARY_ALLOWANCE)


def flat_plate(
    area: ArrayLike, length: ArrayLike, speed: ArrayLike, water: Water, allowance: float | None
) -> tuple[NDArray, NDArray]:
    """The friction and the correlation allowance [N] of a wetted area [m²] at a speed [m/s].

    Args:
        length: of the waterline [m].
        allowance: the coefficient C_A; None takes `correlation_allowance`.
    """
    reynolds = np.maximum(np.multiply(speed, length) / water.viscosity, LOWEST_REYNOLDS)
    force = water.density / 2 * np.square(speed) * np.asarray(area)
    added = correlation_allowance(reynolds) if allowance is None else allowance
    return force * friction_coefficient(reynolds), force * added
