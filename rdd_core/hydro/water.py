"""The water that a hull floats in, and the friction line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRAVITY = 9.81  # [m/s²]
KNOT = 1852 / 3600  # [m/s]
SEA_WATER_DENSITY = 1025.0  # [kg/m³]
SEA_WATER_VISCOSITY = 1.19e-6  # kinematic, at 15 °C [m²/s]


@dataclass(frozen=True)
class Water:
    """Density [kg/m³] and kinematic viscosity [m²/s]. The default is sea water."""

    density: float = SEA_WATER_DENSITY
    viscosity: float = SEA_WATER_VISCOSITY


def friction_coefficient(reynolds: ArrayLike) -> NDArray:
    """The ITTC-57 model-ship correlation line, meant for turbulent flow."""
    return 0.075 / (np.log10(reynolds) - 2) ** 2
