"""The calm-water resistance of any displacement monohull, by a free-surface panel method.

docs/hull-resistance.md gives the theory, its range, and how it agrees with the towing tank.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.flow import viscous
from rdd_core.hydro.flow.panels import bare_side
from rdd_core.hydro.flow.potential import WaveFlow, solve_waves
from rdd_core.hydro.flow.surface import COARSE, FINE, STANDARD, Resolution
from rdd_core.hydro.flow.towing import Attitude, Body, FlowError, place_body, running_attitude
from rdd_core.hydro.flow.wave_cut import wave_spectrum
from rdd_core.hydro.hydrostatics import hydrostatics, trim_hull
from rdd_core.hydro.mesh import Mesh, Y
from rdd_core.hydro.water import GRAVITY, Water, friction_coefficient

__all__ = ["COARSE", "FINE", "SOLVER", "STANDARD", "Resistance", "Resolution", "Tow", "resistance"]

SOLVER = "Free-surface panel method"

# Slower waves are too short for the grid. Their coefficient is scaled from here as Fn⁴, which is
# Prohaska's law.
LOWEST_SOLVED_FROUDE = 0.15
HIGHEST_CHECKED_FROUDE = 0.45
HIGHEST_FROUDE = 0.8  # a faster hull is carried by lift
_LOWEST_REYNOLDS = 5e5  # of a turbulent boundary layer
_BEAMIEST_CHECKED = 2.7  # length over beam
_BEAMIEST = 1.5
_MOST_BASE_DRAG = 0.2  # of the total, for a rough estimate to do
_MOST_VOLUME_ERROR = 0.03
_MOST_HEADS = 10  # stagnation heads in a wave's height, which in real water is under one


@dataclass(frozen=True)
class Resistance:
    """A hull at one speed. Forces are in newtons, and NaN if there is a `failure`.

    The pictures are of the starboard side, in the mesh's axes, with the still water at the draft.
    """

    speed: float  # [m/s]
    froude: float  # on the waterline's length at rest
    solver: str
    wave: float = np.nan  # the wave pattern's, and the breaking bow wave's
    breaking: float = np.nan  # the second of those
    friction: float = np.nan  # of a flat plate, by the ITTC-57 line
    form: float = np.nan  # the form factor's part of the viscous drag, and separation
    transom: float = np.nan
    allowance: float = np.nan
    sinkage: float = np.nan  # amidships, downward [m]
    trim: float = np.nan  # by the stern, that the speed adds [m]
    warnings: tuple[str, ...] = ()
    failure: str | None = None
    waves: tuple[NDArray, ...] = field(default=(), repr=False)  # (rows, columns, 3) grids [m]
    panels: NDArray | None = field(default=None, repr=False)  # (stations, girth, 3) nodes [m]
    pressure: NDArray | None = field(default=None, repr=False)  # (stations − 1, girth − 1) Cp

    @property
    def total(self) -> float:
        return self.wave + self.friction + self.form + self.transom + self.allowance

    @property
    def effective_power(self) -> float:
        """The power to tow the hull [W]."""
        return self.total * self.speed

    def delivered_power(self, efficiency: float, sea_margin: float = 0.0) -> float:
        """The power at the propeller [W], for a propulsive efficiency and a margin such as 0.15."""
        if not 0 < efficiency <= 1:
            raise InputError(f"The efficiency must be above 0 and at most 1, not {efficiency:g}.")
        if not 0 <= sea_margin < np.inf:
            raise InputError(f"The sea margin must be 0 or more, not {sea_margin:g}.")
        return self.effective_power * (1 + sea_margin) / efficiency


def resistance(
    mesh: Mesh,
    draft: float,
    speeds: ArrayLike,
    *,
    trim: float = 0.0,
    water: Water = Water(),  # noqa: B008 (it is frozen)
    allowance: float | None = None,
    resolution: Resolution = STANDARD,
    free: bool = True,
) -> list[Resistance]:
    """The resistance of a hull in deep, calm water, at each of some speeds [m/s].

    Args:
        draft: Amidships, above the keel [m].
        trim: By the stern at rest [m].
        allowance: The correlation allowance C_A: 0 for a model. None takes `correlation_allowance`.
        free: Whether the hull may sink and trim with its speed.

    Raises:
        InputError: if an argument is out of range, or the water does not cut the hull.
    """
    _check_positive("speed", speeds)
    tow = Tow(mesh, draft, trim, water, allowance, resolution, free)
    return [tow.run(float(speed)) for speed in np.ravel(speeds)]


def correlation_allowance(reynolds: float) -> float:
    """C_A by the ITTC's formula of 1990, for a ship with a new coat of paint; never under 0."""
    return max((5.68 - 0.6 * np.log10(reynolds)) * 1e-3, 0.0)


def _check_positive(name: str, values: ArrayLike) -> None:
    for value in np.ravel(values):
        if not 0 < value < np.inf:
            raise InputError(f"The {name} must be above 0, not {value:g}.")


class Tow:
    """A hull afloat, with the work that its speeds share. The arguments are `resistance`'s."""

    def __init__(
        self,
        mesh: Mesh,
        draft: float,
        trim: float,
        water: Water,
        allowance: float | None,
        resolution: Resolution,
        free: bool,
    ) -> None:
        _check_positive("density", water.density)
        _check_positive("viscosity", water.viscosity)
        if allowance is not None and not abs(allowance) < 0.01:
            raise InputError(f"The allowance is a coefficient such as 0.0003, not {allowance:g}.")
        self.water, self.allowance, self.resolution, self.free = water, allowance, resolution, free
        mesh = trim_hull(mesh, draft, trim)
        self.afloat = hydrostatics(mesh, draft)
        self.length = self.afloat.lwl
        self.origin = np.array([self.afloat.waterline_start, 0, draft])
        self.side = bare_side((mesh.triangles - self.origin) / self.length)
        self.coarse = place_body(self.side, Attitude(), COARSE)
        self.rest = self.coarse
        if resolution != COARSE:
            self.rest = place_body(self.side, Attitude(), resolution)
        self.separation = viscous.separation_drag(self.side, self.rest.flow.panels.nodes)
        self.solve = functools.lru_cache(maxsize=1)(self._solve)  # the slow speeds share a flow

    def run(self, speed: float) -> Resistance:
        """The resistance at a speed [m/s]."""
        froude = float(speed / np.sqrt(GRAVITY * self.length))
        blank = Resistance(speed, froude, f"{SOLVER} ({self.resolution.name})")
        try:
            found = self._measure(blank, *self.solve(max(froude, LOWEST_SOLVED_FROUDE)))
        except FlowError as error:
            return replace(blank, failure=str(error))
        return replace(found, warnings=tuple(self._warnings(found)))

    def _solve(self, froude: float) -> tuple[Body, WaveFlow]:
        if froude > HIGHEST_FROUDE:
            raise FlowError(
                f"The Froude number is {froude:.2f}, and above {HIGHEST_FROUDE} a hull planes, "
                "which this method does not cover."
            )
        if self.length < _BEAMIEST * self.afloat.waterline_beam:
            raise FlowError(f"The waterline must be at least {_BEAMIEST} times as long as wide.")
        body = self.rest
        if self.free:
            attitude = running_attitude(self.side, self.coarse, self.rest, froude)
            body = place_body(self.side, attitude, self.resolution)
        flow = solve_waves(body.flow, froude, self.resolution)
        if not abs(flow.elevation).max() < _MOST_HEADS * froude**2 / 2:
            raise FlowError("The waves come out far steeper than water can be.")
        return body, flow

    def _measure(self, blank: Resistance, body: Body, flow: WaveFlow) -> Resistance:
        slower = (blank.froude / flow.froude) ** 2
        reynolds = max(blank.speed * self.length / self.water.viscosity, _LOWEST_REYNOLDS)
        pressure = self.water.density * blank.speed**2 / 2
        unit = pressure * self.length**2
        plate = pressure * (self.afloat.wetted_area - self.afloat.transom_area)
        friction = plate * float(friction_coefficient(reynolds))
        allowance = correlation_allowance(reynolds) if self.allowance is None else self.allowance

        rest = self.rest.wetted
        still = viscous.form_factor(
            viscous.friction_shares(self.rest, self.rest.flow.pressure, 0), rest
        )
        running = viscous.form_factor(
            viscous.friction_shares(body, flow.pressure, flow.froude), rest
        )
        form_factor = still + slower * (running - still)
        pattern = float((wave_spectrum(flow) ** 2).sum())
        return replace(
            blank,
            wave=unit * slower**2 * (pattern + viscous.breaking_drag(flow)),
            breaking=unit * slower**2 * viscous.breaking_drag(flow),
            friction=friction,
            form=friction * (form_factor - 1) + unit * self.separation,
            transom=unit * viscous.transom_drag(flow.base.panels.nodes, blank.froude),
            allowance=plate * allowance,
            sinkage=float(slower * body.attitude.sinkage * self.length),
            trim=float(slower * body.attitude.trim * self.length),
            waves=tuple(self.origin + self.length * grid * [1, 1, slower] for grid in flow.grids),
            panels=self.origin + self.length * body.wetted.nodes,
            pressure=flow.pressure.reshape(self.resolution.stations, -1),
        )

    def _warnings(self, found: Resistance) -> Iterator[str]:
        if found.froude > HIGHEST_CHECKED_FROUDE + 0.005:
            yield (
                f"The Froude number is {found.froude:.2f}; the method was checked against the tank "
                f"up to {HIGHEST_CHECKED_FROUDE}."
            )
        if (reynolds := found.speed * self.length / self.water.viscosity) < _LOWEST_REYNOLDS:
            yield (
                f"The Reynolds number is {reynolds:.2g}; under {_LOWEST_REYNOLDS:.0g} the flow is "
                "mostly laminar, so the friction is uncertain."
            )
        if (slenderness := self.length / self.afloat.waterline_beam) < _BEAMIEST_CHECKED:
            yield (
                f"The waterline is {slenderness:.1f} beams long; the method was checked down to "
                f"{_BEAMIEST_CHECKED}."
            )
        separation = self.separation * self.water.density * (found.speed * self.length) ** 2 / 2
        if (share := (separation + found.transom) / found.total) > _MOST_BASE_DRAG:
            yield (
                f"Dead water behind a transom or a blunt stern makes {share:.0%} of the "
                "resistance, and that part is a rough estimate."
            )
        panels = self.rest.wetted
        volume = 2 * (panels.centre * panels.normal)[:, Y] @ panels.area * self.length**3
        if abs(error := volume / self.afloat.volume - 1) > _MOST_VOLUME_ERROR:
            yield (
                f"The panels' volume is {error:+.0%} off the hull's. They fill tunnels and the "
                "gap between twin skegs, and blur keels and other appendages."
            )
