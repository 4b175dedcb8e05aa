"""Resistance by Holtrop and Mennen, "An approximate power prediction method" (1982).

A regression on model tests of ordinary ships: check `range_warnings` before trusting it.
Coefficients have the paper's names.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import Hydrostatics
from rdd_core.hydro.water import (
    GRAVITY,
    SEA_WATER_DENSITY,
    SEA_WATER_VISCOSITY,
    friction_coefficient,
)

# Ship type: highest Froude number, and the ranges of Cp, L/B and B/T.
RANGES = {
    "tankers and bulk carriers": (0.24, (0.73, 0.85), (5.1, 7.1), (2.4, 3.2)),
    "trawlers, coasters and tugs": (0.38, (0.55, 0.65), (3.9, 6.3), (2.1, 3.0)),
    "container ships": (0.45, (0.55, 0.67), (6.0, 9.5), (3.0, 4.0)),
    "cargo ships": (0.30, (0.56, 0.75), (5.3, 8.0), (2.4, 4.0)),
    "ro-ro ships and ferries": (0.35, (0.55, 0.67), (5.3, 8.0), (3.2, 4.0)),
}


@dataclass(frozen=True)
class Particulars:
    """A ship on an even keel, in SI units."""

    length: float  # on the waterline
    beam: float
    draft: float
    volume: float
    lcb_percent: float  # centre of buoyancy forward of mid-length, in percent of the length
    midship_coefficient: float
    waterplane_coefficient: float
    bulb_area: float = 0.0  # section of the bow bulb at the stem
    bulb_height: float = 0.0  # centre of that section above the keel
    transom_area: float = 0.0  # immersed at rest
    appendage_area: float = 0.0
    appendage_factor: float = 1.5  # 1 + k2
    stern_shape: float = 0.0  # -10 for V sections, 0 for normal ones, 10 for a Hogner stern
    wetted_area: float | None = None  # None takes the paper's estimate

    @property
    def block_coefficient(self) -> float:
        return self.volume / (self.length * self.beam * self.draft)

    @property
    def prismatic_coefficient(self) -> float:
        return self.block_coefficient / self.midship_coefficient

    @property
    def run_length(self) -> float:
        """L_R [m]."""
        cp = self.prismatic_coefficient
        return self.length * (1 - cp + 0.06 * cp * self.lcb_percent / (4 * cp - 1))


@dataclass(frozen=True)
class Resistance:
    """Components [N], each shaped like the speeds."""

    friction: NDArray  # of a flat plate, without the form factor
    form_factor: float  # 1 + k1
    appendages: NDArray
    waves: NDArray
    bulb: NDArray
    transom: NDArray
    correlation: NDArray

    @property
    def total(self) -> NDArray:
        viscous = self.friction * self.form_factor + self.appendages
        return viscous + self.waves + self.bulb + self.transom + self.correlation


def particulars(afloat: Hydrostatics) -> Particulars:
    """The particulars of a hull, from its hydrostatics."""
    return Particulars(
        length=afloat.lwl,
        beam=afloat.waterline_beam,
        draft=afloat.draft,
        volume=afloat.volume,
        lcb_percent=afloat.lcb_percent,
        midship_coefficient=afloat.midship_coefficient,
        waterplane_coefficient=afloat.waterplane_coefficient,
        bulb_area=afloat.bulb_area,
        bulb_height=afloat.bulb_height,
        transom_area=afloat.transom_area,
        wetted_area=afloat.wetted_area,
    )


def holtrop_resistance(
    ship: Particulars,
    speed: ArrayLike,
    density: float = SEA_WATER_DENSITY,
    viscosity: float = SEA_WATER_VISCOSITY,
) -> Resistance:
    """Calm-water resistance at speeds [m/s], in water of a density [kg/m³] and viscosity [m²/s].

    Raises:
        InputError: where the formulas have no value; see `breakdown`.
    """
    speed = np.asarray(speed, dtype=float)
    if cause := breakdown(ship):
        raise InputError(cause)
    if not (np.isfinite(speed) & (speed > 0)).all():
        raise InputError(f"Speeds must be above 0 m/s, not {speed.min():g}.")
    pressure = density * speed**2 / 2
    plate = pressure * friction_coefficient(speed * ship.length / viscosity)
    area = _estimated_area(ship) if ship.wetted_area is None else ship.wetted_area
    return Resistance(
        friction=plate * area,
        form_factor=form_factor(ship),
        appendages=plate * ship.appendage_area * ship.appendage_factor,
        waves=density * GRAVITY * ship.volume * _wave_ratio(ship, speed),
        bulb=density * GRAVITY * _bulb_volume(ship, speed),
        transom=pressure * _transom_drag_area(ship, speed),
        correlation=pressure * (area + ship.appendage_area) * correlation_allowance(ship),
    )


def breakdown(ship: Particulars) -> str | None:
    """Why the formulas give no number for this ship, in words; None if they give one."""
    sizes = [ship.length, ship.beam, ship.draft, ship.volume, ship.midship_coefficient]
    if not (np.isfinite(sizes).all() and min(sizes) > 0):
        cause = "it has no immersed body"
    elif not 0.25 < ship.prismatic_coefficient < 0.95:
        cause = f"its prismatic coefficient, {ship.prismatic_coefficient:.2f}, is not 0.25 to 0.95"
    elif not ship.waterplane_coefficient < 1:
        cause = f"its waterplane coefficient, {ship.waterplane_coefficient:.2f}, is not under 1"
    elif not (
        0.0225 * abs(ship.lcb_percent) < 1 - ship.prismatic_coefficient and ship.run_length > 0
    ):
        cause = f"its centre of buoyancy is {abs(ship.lcb_percent):.1f}% of the length off centre"
    elif ship.bulb_area > 0 and ship.bulb_height + 0.25 * np.sqrt(ship.bulb_area) >= ship.draft:
        cause = "its bulb is too near the surface"
    else:
        return None
    return f"Holtrop–Mennen does not apply to this hull: {cause}."


def range_warnings(ship: Particulars, speed: ArrayLike) -> list[str]:
    """How the ship, at the highest of these speeds [m/s], lies outside the method's data.

    Empty if one ship type covers it; otherwise what differs from the nearest type.
    """
    if cause := breakdown(ship):
        return [cause]
    values = {
        "Froude number": float(np.asarray(speed).max()) / np.sqrt(GRAVITY * ship.length),
        "prismatic coefficient": ship.prismatic_coefficient,
        "length over beam": ship.length / ship.beam,
        "beam over draft": ship.beam / ship.draft,
    }
    misses = {
        kind: [
            (abs(value / np.clip(value, low, high) - 1), name, low, high)
            for (name, value), (low, high) in zip(values.items(), [(0, top), *rest], strict=True)
            if not low <= value <= high
        ]
        for kind, (top, *rest) in RANGES.items()
    }
    nearest = min(misses, key=lambda kind: sum(miss[0] for miss in misses[kind]))
    return [
        f"The {name} is {values[name]:.3g}; Holtrop–Mennen covers {low:g} to {high:g} "
        f"for {nearest}, the nearest ship type."
        for _, name, low, high in misses[nearest]
    ]


def _estimated_area(ship: Particulars) -> float:
    cb, cm = ship.block_coefficient, ship.midship_coefficient
    fullness = 0.453 + 0.4425 * cb - 0.2862 * cm + 0.3696 * ship.waterplane_coefficient
    fullness -= 0.003467 * ship.beam / ship.draft
    girth = 2 * ship.draft + ship.beam
    return ship.length * girth * cm**0.5 * fullness + 2.38 * ship.bulb_area / cb


def form_factor(ship: Particulars) -> float:
    """1 + k1, viscous resistance over a flat plate's. Ask `breakdown` first."""
    cp, draft_ratio = ship.prismatic_coefficient, ship.draft / ship.length
    if draft_ratio > 0.05:
        c12 = draft_ratio**0.2228446
    else:
        c12 = 48.20 * max(draft_ratio - 0.02, 0) ** 2.078 + 0.479948
    c13 = 1 + 0.003 * ship.stern_shape
    fullness = (0.95 - cp) ** -0.521448 * (1 - cp + 0.0225 * ship.lcb_percent) ** 0.6906
    return c13 * (0.93 + c12 * (ship.beam / ship.run_length) ** 0.92497 * fullness)


def _entrance_angle_deg(ship: Particulars) -> float:
    exponent = (
        (ship.length / ship.beam) ** 0.80856
        * (1 - ship.waterplane_coefficient) ** 0.30484
        * (1 - ship.prismatic_coefficient - 0.0225 * ship.lcb_percent) ** 0.6367
        * (ship.run_length / ship.beam) ** 0.34574
        * (100 * ship.volume / ship.length**3) ** 0.16302
    )
    return 1 + 89 * np.exp(-exponent)


def _bulb_wave_factor(ship: Particulars) -> float:
    """c2, the share of the waves that is left with the bulb."""
    immersion = 0.31 * ship.bulb_area**0.5 + ship.draft - ship.bulb_height
    c3 = 0.56 * ship.bulb_area**1.5 / (ship.beam * ship.draft * immersion)
    return np.exp(-1.89 * c3**0.5)


def _wave_ratio(ship: Particulars, speed: NDArray) -> NDArray:
    """Wave resistance over the ship's weight."""
    length, beam, draft, cp = ship.length, ship.beam, ship.draft, ship.prismatic_coefficient
    froude = speed / np.sqrt(GRAVITY * length)
    breadth, slenderness = beam / length, length / ship.volume ** (1 / 3)
    if breadth < 0.11:
        c7 = 0.229577 * breadth**0.33333
    else:
        c7 = breadth if breadth <= 0.25 else 0.5 - 0.0625 / breadth
    c1 = 2223105 * c7**3.78613 * (draft / beam) ** 1.07961
    c1 *= (90 - _entrance_angle_deg(ship)) ** -1.37565
    c5 = 1 - 0.8 * ship.transom_area / (beam * draft * ship.midship_coefficient)
    c15 = min(-1.69385 + max(slenderness - 8, 0) / 2.36, 0)
    c16 = 8.07981 * cp - 13.8673 * cp**2 + 6.984388 * cp**3 if cp < 0.8 else 1.73014 - 0.7067 * cp
    m1 = 0.0140407 * length / draft - 1.75254 / slenderness - 4.79323 * breadth - c16
    m2 = c15 * cp**2 * np.exp(-0.1 / froude**2)
    wavelength = 1.446 * cp - 0.03 * min(length / beam, 12)
    humps = m2 * np.cos(wavelength / froude**2)
    return c1 * _bulb_wave_factor(ship) * c5 * np.exp(m1 * froude**-0.9 + humps)


def _bulb_volume(ship: Particulars, speed: NDArray) -> NDArray:
    """The resistance of a bulb near the surface, as a volume of water [m³] of that weight."""
    if ship.bulb_area == 0:
        return np.zeros_like(speed)
    size = ship.bulb_area**0.5
    submergence = (ship.draft - 1.5 * ship.bulb_height) / (0.56 * size)  # 1 / P_B
    head = GRAVITY * (ship.draft - ship.bulb_height - 0.25 * size)
    froude = speed / np.sqrt(head + 0.15 * speed**2)
    return 0.11 * np.exp(-3 * submergence**2) * froude**3 * size**3 / (1 + froude**2)


def _transom_drag_area(ship: Particulars, speed: NDArray) -> NDArray:
    if ship.transom_area == 0:
        return np.zeros_like(speed)
    depth = ship.transom_area / (ship.beam * (1 + ship.waterplane_coefficient))
    froude = speed / np.sqrt(2 * GRAVITY * depth)
    return ship.transom_area * 0.2 * np.maximum(1 - 0.2 * froude, 0)


def correlation_allowance(ship: Particulars) -> float:
    """C_A, which is added to the resistance coefficient of a full-size ship."""
    shallow = max(0.04 - ship.draft / ship.length, 0)
    ballast = 0.003 * (ship.length / 7.5) ** 0.5 * ship.block_coefficient**4 * shallow
    return 0.006 * (ship.length + 100) ** -0.16 - 0.00205 + ballast * _bulb_wave_factor(ship)
