"""The calm-water resistance of any displacement monohull, by a free-surface panel method.

docs/hull-resistance.md gives the theory, its range, and how it agrees with the towing tank.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.flow import viscous
from rdd_core.hydro.flow.panels import bare_side
from rdd_core.hydro.flow.potential import WaveFlow, WaveSystem
from rdd_core.hydro.flow.surface import COARSE, FINE, STANDARD, Resolution
from rdd_core.hydro.flow.towing import Attitude, Body, FlowError, running_attitude
from rdd_core.hydro.flow.wave_cut import wave_spectrum
from rdd_core.hydro.hydrostatics import hydrostatics, trim_hull
from rdd_core.hydro.mesh import Mesh, Y
from rdd_core.hydro.water import GRAVITY, LOWEST_REYNOLDS, Water, flat_plate

__all__ = ["COARSE", "FINE", "SOLVER", "STANDARD", "Resistance", "Resolution", "Tow", "resistance"]

SOLVER = "Free-surface panel method"

# Slower waves are too short for the grid. Their coefficient is scaled from here as Fn⁴, which is
# Prohaska's law.
LOWEST_SOLVED_FROUDE = 0.15
HIGHEST_CHECKED_FROUDE = 0.45
HIGHEST_FROUDE = 0.8  # a faster hull is carried by lift
_BEAMIEST_CHECKED = 2.7  # length over beam
_BEAMIEST = 1.5
_MOST_BASE_DRAG = 0.2  # of the total, for a rough estimate to do
_MOST_VOLUME_ERROR = 0.03
_MOST_LIKELY_HEADS = 1.2  # stagnation heads in a wave's height, which in real water is under 1
_MOST_HEADS = 10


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
        allowance: The correlation allowance C_A: 0 for a model. None takes the ITTC's.
        free: Whether the hull may sink and trim with its speed.

    Raises:
        InputError: if an argument is out of range, or the water does not cut the hull.
    """
    tow = Tow(mesh, draft, trim, water, allowance, resolution, free)
    return [tow.run(float(speed)) for speed in np.ravel(speeds)]


def _check_positive(name: str, value: float) -> None:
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
        self.rest = Body(self.side, Attitude(), resolution)
        self._coarse = self.rest if resolution == COARSE else None
        self._slowest: tuple[Body, WaveFlow] | None = None  # the slow speeds share one flow

    def run(self, speed: float) -> Resistance:
        """The resistance at a speed [m/s]."""
        is_slow = self.solved_froude(speed) == LOWEST_SOLVED_FROUDE
        if is_slow and self._slowest:
            return self.measure(speed, *self._slowest)
        try:
            body, system = self.solve(speed)
        except FlowError as error:
            return replace(self._blank(speed), failure=str(error))
        if is_slow:
            self._slowest = body, system.flow
        return self.measure(speed, body, system.flow)

    def solved_froude(self, speed: float) -> float:
        """The Froude number at which the flow for a speed [m/s] is solved."""
        return max(self._blank(speed).froude, LOWEST_SOLVED_FROUDE)

    def solve(self, speed: float) -> tuple[Body, WaveSystem]:
        """The hull at its running attitude for a speed [m/s], and its waves.

        Raises:
            FlowError: if the case is out of range, or the solution makes no sense.
        """
        froude = self.solved_froude(speed)
        if froude > HIGHEST_FROUDE:
            raise FlowError(
                f"The Froude number is {froude:.2f}, and above {HIGHEST_FROUDE} a hull planes, "
                "which this method does not cover."
            )
        if self.length < _BEAMIEST * self.afloat.waterline_beam:
            raise FlowError(f"The waterline must be at least {_BEAMIEST} times as long as wide.")
        body = self.rest
        if self.free:
            self._coarse = self._coarse or Body(self.side, Attitude(), COARSE)
            attitude = running_attitude(self.side, self._coarse, self.rest, froude)
            body = Body(self.side, attitude, self.resolution)
        system = WaveSystem(body.flow, froude, self.resolution)
        if not abs(system.flow.elevation).max() < _MOST_HEADS * froude**2 / 2:
            raise FlowError("The waves come out far steeper than water can be.")
        return body, system

    def measure(self, speed: float, body: Body, flow: WaveFlow) -> Resistance:
        """The forces in a flow, at its own speed or a lower one [m/s]."""
        blank, rest = self._blank(speed), self.rest
        slower = (blank.froude / flow.froude) ** 2
        unit = self.water.density / 2 * (speed * self.length) ** 2
        area = self.afloat.wetted_area - self.afloat.transom_area
        friction, allowance = flat_plate(area, self.length, speed, self.water, self.allowance)
        form_factor = viscous.form_factor(rest, body, flow.pressure, flow.froude)
        if slower < 1:
            still = viscous.form_factor(rest, rest, rest.flow.pressure, 0.0)
            form_factor = still + slower * (form_factor - still)
        breaking, separation = viscous.breaking_drag(flow), unit * viscous.separation_drag(body)
        found = replace(
            blank,
            wave=unit * slower**2 * (float((wave_spectrum(flow) ** 2).sum()) + breaking),
            breaking=unit * slower**2 * breaking,
            friction=float(friction),
            form=float(friction) * (form_factor - 1) + separation,
            transom=unit * viscous.transom_drag(body.nodes, blank.froude),
            allowance=float(allowance),
            sinkage=float(slower * body.attitude.sinkage * self.length),
            trim=float(slower * body.attitude.trim * self.length),
            waves=tuple(self.origin + self.length * grid * [1, 1, slower] for grid in flow.grids),
            panels=self.origin + self.length * body.wetted.nodes,
            pressure=flow.pressure.reshape(self.resolution.stations, -1),
        )
        return replace(found, warnings=tuple(self._warnings(found, flow, separation)))

    def _blank(self, speed: float) -> Resistance:
        _check_positive("speed", speed)
        froude = float(speed / np.sqrt(GRAVITY * self.length))
        return Resistance(speed, froude, f"{SOLVER} ({self.resolution.name})")

    def _warnings(self, found: Resistance, flow: WaveFlow, separation: float) -> Iterator[str]:
        if found.froude > HIGHEST_CHECKED_FROUDE + 0.005:
            yield (
                f"The Froude number is {found.froude:.2f}; the method was checked against the tank "
                f"up to {HIGHEST_CHECKED_FROUDE}."
            )
        if (reynolds := found.speed * self.length / self.water.viscosity) < LOWEST_REYNOLDS:
            yield (
                f"The Reynolds number is {reynolds:.2g}; under {LOWEST_REYNOLDS:.0g} the flow is "
                "mostly laminar, so the friction is uncertain."
            )
        if (slenderness := self.length / self.afloat.waterline_beam) < _BEAMIEST_CHECKED:
            yield (
                f"The waterline is {slenderness:.1f} beams long; the method was checked down to "
                f"{_BEAMIEST_CHECKED}."
            )
        if (share := (separation + found.transom) / found.total) > _MOST_BASE_DRAG:
            yield (
                f"Dead water behind a transom or a blunt stern makes {share:.0%} of the "
                "resistance, and that part is a rough estimate."
            )
        if (heads := 2 * abs(flow.elevation).max() / flow.froude**2) > _MOST_LIKELY_HEADS:
            yield (
                f"The waves reach {heads:.1f} times the stagnation head. Real ones would break, so "
                "the wave resistance is probably too high."
            )
        panels = self.rest.wetted
        volume = 2 * (panels.centre * panels.normal)[:, Y] @ panels.area * self.length**3
        if abs(error := volume / self.afloat.volume - 1) > _MOST_VOLUME_ERROR:
            yield (
                f"The panels' volume is {error:+.0%} off the hull's. They fill tunnels and the "
                "gap between twin skegs, and blur keels and other appendages."
            )
