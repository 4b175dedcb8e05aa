"""The calm-water resistance of any displacement monohull, by a free-surface panel method.

docs/hull-resistance.md gives the theory, its range, and how it agrees with the towing tank.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.flow import attitude, viscous
from rdd_core.hydro.flow.panels import bare_side, flat_panels, wetted_nodes, with_dead_water
from rdd_core.hydro.flow.potential import DoubleBody, WaveFlow, solve_double_body, solve_waves
from rdd_core.hydro.flow.surface import Resolution
from rdd_core.hydro.flow.wave_cut import wave_spectrum
from rdd_core.hydro.hydrostatics import hydrostatics, trim_hull
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.water import GRAVITY, Water, friction_coefficient

SOLVER = "Free-surface panel method"

COARSE = Resolution("coarse", 32, 8, ahead=7, beside=48, behind=22, strips=12, wake_strips=2)
STANDARD = Resolution("standard", 56, 12, ahead=11, beside=72, behind=34, strips=20, wake_strips=3)
FINE = Resolution("fine", 80, 17, ahead=15, beside=102, behind=48, strips=28, wake_strips=4)

# Slower waves are too short for the grid. Their coefficient is scaled from here as Fn⁴, which is
# Prohaska's law.
LOWEST_SOLVED_FROUDE = 0.16
HIGHEST_CHECKED_FROUDE = 0.45
HIGHEST_FROUDE = 0.8  # a faster hull is carried by lift
_LOWEST_REYNOLDS = 5e5  # of a turbulent boundary layer
_ATTITUDE_STEPS = 2


@dataclass(frozen=True)
class Resistance:
    """A hull at one speed. Forces are in newtons, and NaN if there is a `failure`.

    The pictures are of the starboard side, in the mesh's axes, with the still water at the draft.
    """

    speed: float  # [m/s]
    froude: float  # on the waterline's length at rest
    solver: str
    wave: float = np.nan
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
    speeds = np.ravel(speeds).astype(float)
    _check_positive("speed", speeds)
    _check_positive("density", water.density)
    _check_positive("viscosity", water.viscosity)
    if allowance is not None and not abs(allowance) < 0.01:
        raise InputError(f"The allowance is a coefficient such as 0.0003, not {allowance:g}.")
    tow = _Tow(trim_hull(mesh, draft, trim), draft, resolution, free)
    return [tow.run(float(speed), water, allowance) for speed in speeds]


def correlation_allowance(reynolds: float) -> float:
    """C_A by the ITTC's formula of 1990, for a ship with a new coat of paint; never under 0."""
    return max((5.68 - 0.6 * np.log10(reynolds)) * 1e-3, 0.0)


def _check_positive(name: str, values: ArrayLike) -> None:
    for value in np.ravel(values):
        if not 0 < value < np.inf:
            raise InputError(f"The {name} must be above 0, not {value:g}.")


class _Tow:
    """A hull at a draft, with the work that its speeds share."""

    def __init__(self, mesh: Mesh, draft: float, resolution: Resolution, free: bool) -> None:
        self.afloat = hydrostatics(mesh, draft)
        self.resolution, self.free = resolution, free
        self.length = self.afloat.lwl
        self.origin = np.array([self.afloat.waterline_start, 0, draft])
        self.side = bare_side((mesh.triangles - self.origin) / self.length)
        self.at_rest = {each: self._double_body(np.zeros(2), each) for each in {COARSE, resolution}}
        self.form_factor = viscous.form_factor(self.at_rest[resolution])
        self.separation = viscous.separation_drag(self.side, self.at_rest[resolution].panels.nodes)
        self.solved: dict[float, tuple[NDArray, WaveFlow]] = {}

    def run(self, speed: float, water: Water, allowance: float | None) -> Resistance:
        froude = speed / np.sqrt(GRAVITY * self.length)
        label = f"{SOLVER} ({self.resolution.name})"
        if froude > HIGHEST_FROUDE:
            failure = f"The Froude number is {froude:.2f}; the method ends at {HIGHEST_FROUDE}."
            return Resistance(speed, froude, label, failure=failure)
        solved = max(froude, LOWEST_SOLVED_FROUDE)
        if solved not in self.solved:
            self.solved[solved] = self._solve(solved)
        position, flow = self.solved[solved]
        slower = (froude / solved) ** 2
        nodes, surface = flow.base.panels.nodes, flow.surface

        reynolds = speed * self.length / water.viscosity
        pressure = water.density * speed**2 / 2
        unit = pressure * self.length**2
        area = self.afloat.wetted_area - self.afloat.transom_area
        friction = pressure * area * float(friction_coefficient(max(reynolds, _LOWEST_REYNOLDS)))
        if allowance is None:
            allowance = correlation_allowance(reynolds)
        water_grid = np.stack(
            np.broadcast_arrays(surface.x[:, None], surface.y, slower * flow.elevation), axis=-1
        )
        wake = self.resolution.wake_strips
        grids = water_grid[:, wake:], water_grid[surface.stern_row :, : wake + 1]
        return Resistance(
            speed,
            froude,
            label,
            wave=unit
            * slower**2
            * float((wave_spectrum(surface, flow.sources, solved) ** 2).sum()),
            friction=friction,
            form=friction * (self.form_factor - 1) + unit * self.separation,
            transom=unit * viscous.transom_drag(nodes, froude),
            allowance=pressure * area * allowance,
            sinkage=float(slower * position[0] * self.length),
            trim=float(slower * position[1] * self.length),
            waves=tuple(self.origin + self.length * grid for grid in grids),
            panels=self.origin + self.length * nodes,
            pressure=flow.pressure.reshape(self.resolution.stations, -1),
        )

    def _double_body(self, position: NDArray, resolution: Resolution) -> DoubleBody:
        side = attitude.immerse(self.side, position)
        nodes = wetted_nodes(side, resolution.stations, resolution.girth)
        return solve_double_body(flat_panels(with_dead_water(nodes)))

    def _solve(self, froude: float) -> tuple[NDArray, WaveFlow]:
        position, base = np.zeros(2), self.at_rest[COARSE]
        if not self.free:
            return position, solve_waves(self.at_rest[self.resolution], froude, self.resolution)
        weight = attitude.buoyancy(base.panels)
        for step in range(_ATTITUDE_STEPS):
            base = self._double_body(position, COARSE) if step else base
            pressure = solve_waves(base, froude, COARSE).pressure
            lift = attitude.buoyancy(base.panels) + attitude.load(
                base.panels, pressure * froude**2 / 2
            )
            position = position + np.linalg.solve(attitude.stiffness(base.panels), weight - lift)
        base = self._double_body(position, self.resolution)
        return position, solve_waves(base, froude, self.resolution)
