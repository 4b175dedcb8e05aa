"""What a brief or a command may set for any hull: its speed, its water and its service."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.hydro.resistance import HIGHEST_FROUDE
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.water import GRAVITY, KNOT, SEA_WATER_DENSITY, SEA_WATER_VISCOSITY, Water

LOWEST_FROUDE = 0.04  # a large tanker at 4 knots; there is only friction to speak of

POINT_FIELDS = {
    "speed": Field("Speed", "m/s", None, 0.01, 100),
    "knots": Field("Speed", "kn", None, 0.02, 200),
    "froude": Field(
        "Froude number", "", None, LOWEST_FROUDE, HIGHEST_FROUDE, "On the waterline length"
    ),
}
"""The three forms of a point's speed. A point has one of them."""

SETTING_FIELDS = {
    "kg": Field("KG", "m", None, 0, 1000, "Centre of gravity above the keel; else half the depth"),
    "flooding_angle": Field("Flooding angle", "°", None, 30, 100, "For the IMO criteria"),
    "density": Field("Water density", "kg/m³", SEA_WATER_DENSITY, 900, 1300),
    "viscosity": Field("Kinematic viscosity", "m²/s", SEA_WATER_VISCOSITY, 2e-7, 5e-6),
    "allowance": Field(
        "Correlation allowance", "", None, -0.001, 0.005, "0 for a model; else the ITTC's formula"
    ),
    "efficiency": Field(
        "Propulsive efficiency", "", 0.65, 0.05, 1, "Effective power over delivered power"
    ),
    "sea_margin": Field("Sea margin", "", 0.15, 0, 2, "Power for wind, waves and fouling"),
}


@dataclass(frozen=True)
class Service:
    """The settings that turn a hull and a speed into resistance and power; see SETTING_FIELDS."""

    water: Water
    allowance: float | None
    efficiency: float
    sea_margin: float

    @classmethod
    def of(cls, settings: Mapping[str, float]) -> "Service":
        """From the values among `settings` that are its own, and the defaults of the others."""
        own = {name: value for name, value in settings.items() if name in SETTING_FIELDS}
        values = fill_in(SETTING_FIELDS, own, "the settings")
        water = Water(values["density"], values["viscosity"])
        return cls(water, values.get("allowance"), values["efficiency"], values["sea_margin"])

    def figures(
        self, speed: ArrayLike, total: ArrayLike, wave: ArrayLike, friction: ArrayLike
    ) -> dict[str, NDArray]:
        """Resistances [N] at speeds [m/s] under the names of their metrics, with the powers [W]."""
        power = np.multiply(total, speed)
        return {
            "resistance": np.asarray(total),
            "wave_resistance": np.asarray(wave),
            "friction_resistance": np.asarray(friction),
            "power": power,
            "delivered_power": power * (1 + self.sea_margin) / self.efficiency,
        }


def speed_of(point: Mapping[str, float], lwl: ArrayLike) -> NDArray:
    """A point's speed [m/s] for waterlines of these lengths [m], in their shape."""
    if "froude" in point:
        return point["froude"] * np.sqrt(GRAVITY * np.asarray(lwl))
    return np.full(np.shape(lwl), point["speed"] if "speed" in point else point["knots"] * KNOT)


def design_speeds(vessel: Vessel, brief: Brief) -> list[float]:
    """The vessel's speed [m/s] at each of the brief's points."""
    return [float(speed_of(point.conditions, vessel.hydrostatics.lwl)) for point in brief.points]


def check_speed(point: Mapping[str, float], length: float) -> None:
    """Raise an `InputError` unless the point has one speed, and it is modelled at a length [m]."""
    forms = [form for form in POINT_FIELDS if form in point]
    if len(forms) != 1:
        also = f", not both {forms[0]} and {forms[1]}" if forms else ""
        raise InputError(f"Give one of speed, knots and froude{also}.")
    unit = math.sqrt(GRAVITY * length)
    froude = float(speed_of(point, length)) / unit
    if "froude" not in point and not LOWEST_FROUDE <= froude <= HIGHEST_FROUDE:
        form = forms[0]
        low, high = (
            f * unit / (KNOT if form == "knots" else 1) for f in (LOWEST_FROUDE, HIGHEST_FROUDE)
        )
        raise InputError(
            f"{form} = {point[form]:g} is a Froude number of {froude:.3g} at a length of "
            f"{length:.4g} m, outside the range that is modelled, {LOWEST_FROUDE:g} to "
            f"{HIGHEST_FROUDE:g}. Give {low:.3g} to {high:.3g} {POINT_FIELDS[form].unit}."
        )
