"""A hull under way: it sinks and trims, and its stern wave wets its overhang."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.cuts import clip, cut
from rdd_core.hydro.flow.panels import (
    Panels,
    flat_panels,
    separated_share,
    wetted_nodes,
    with_dead_water,
)
from rdd_core.hydro.flow.potential import DoubleBody, WaveFlow, solve_double_body, solve_waves
from rdd_core.hydro.flow.surface import COARSE, Resolution
from rdd_core.hydro.mesh import X, Z

_MIDSHIPS = 0.5
_STEPS = 2  # of Newton's method on the attitude
_MOST_SINKAGE = 0.05
_MOST_TRIM = 0.15  # [rad]
_LONGEST_RISE = 0.6  # the crest lifts the water along the afterbody only


class FlowError(ArithmeticError):
    """The method has no answer for this hull and speed. The message says why."""


@dataclass(frozen=True)
class Attitude:
    """How a hull lies in the water, as changes from rest."""

    sinkage: float = 0.0  # amidships
    trim: float = 0.0  # by the stern [rad]
    crest: float = 0.0  # how high the stern wave climbs the overhang
    stern: float = 1.0  # the x at which it gets there
    rise: float = 1.0  # the length over which the water rises to it

    def immerse(self, points: NDArray) -> NDArray:
        """Sink and trim (..., 3) points. The angle is small, so a shear serves for the turn."""
        moved = points.copy()
        moved[..., Z] -= self.sinkage + self.trim * (points[..., X] - _MIDSHIPS)
        return moved

    def water_level(self, x: NDArray) -> NDArray:
        """The height up to which the hull is panelled."""
        return self.crest * np.clip(1 - (self.stern - x) / self.rise, 0, 1) ** 2


@dataclass(frozen=True)
class Body:
    """A hull's panels at an attitude, and the double-body flow past them."""

    attitude: Attitude
    wetted: Panels  # where the hull really is
    flow: DoubleBody  # on the same grid, with dead water added and the crest taken out


def place_body(side: NDArray, attitude: Attitude, resolution: Resolution) -> Body:
    """Panel (m, 3, 3) triangles at an attitude.

    The solver's water is flat, so a stern that lies in a crest is bent down by the crest's height.
    """
    side = attitude.immerse(side)
    side[..., Z] -= attitude.water_level(side[..., X])
    if not side[..., Z].min() < 0:
        raise FlowError("The flow lifts the hull out of the water.")
    nodes = wetted_nodes(side, resolution.stations, resolution.girth)
    flow = solve_double_body(flat_panels(with_dead_water(nodes)))
    nodes[..., Z] += attitude.water_level(nodes[..., X])
    return Body(attitude, flat_panels(nodes), flow)


def running_attitude(side: NDArray, coarse: Body, finer: Body, froude: float) -> Attitude:
    """The attitude at which buoyancy makes up for the pressure of the flow.

    It is found on the coarse grid. Most of that grid's error is in the double-body pressure, so
    that is corrected from a finer grid. Both bodies are at rest.
    """
    head = froude**2 / 2  # of water, for a Cp of 1
    weight = _load(coarse.wetted, -coarse.wetted.centre[:, Z])
    weight += head * _load(coarse.wetted, coarse.flow.pressure)
    weight -= head * _load(finer.wetted, finer.flow.pressure)
    attitude = coarse.attitude
    for step in range(_STEPS):
        body = place_body(side, attitude, COARSE) if step else coarse
        flow, panels = solve_waves(body.flow, froude, COARSE), body.wetted
        lift = _load(panels, head * flow.pressure - panels.centre[:, Z])
        stiffness = [_load(panels, lever) for lever in _levers(panels)]
        sinkage, trim = np.linalg.solve(stiffness, weight - lift)
        attitude = Attitude(attitude.sinkage + sinkage, attitude.trim + trim)
        if not (abs(attitude.sinkage) < _MOST_SINKAGE and abs(attitude.trim) < _MOST_TRIM):
            raise FlowError("The hull finds no steady sinkage and trim.")
        attitude = _wet_overhang(side, attitude, flow)
    return attitude


def _load(panels: Panels, pressure: NDArray) -> NDArray:
    """(2,) the upward force of (n,) pressures on one side, and its moment that lifts the stern."""
    return _levers(panels) @ (pressure * -panels.normal[:, Z] * panels.area)


def _levers(panels: Panels) -> NDArray:
    return np.array([np.ones(len(panels.area)), panels.centre[:, X] - _MIDSHIPS])


def _wet_overhang(side: NDArray, attitude: Attitude, flow: WaveFlow) -> Attitude:
    """Let the stern wave climb the hull: to its crest, or to where the stern gets too steep."""
    crest = float(flow.profile(flow.base.panels.nodes[-1, 0, X]))
    aft = attitude.immerse(side[side[..., X].max(axis=1) > _MIDSHIPS])
    wet = clip(aft, Z, 0.0)
    if not (crest > 0 and len(wet)):
        return attitude
    levels = np.linspace(0, crest, 12)
    segments, level = cut(aft, Z, levels)
    ends = np.full(len(levels), wet[..., X].max())
    np.maximum.at(ends, level, segments[..., X].max(axis=1))
    gains = np.diff(np.maximum.accumulate(ends))
    wetted = 1 - separated_share(levels[1] / np.maximum(gains, 1e-9))
    overhang = float(wetted @ gains)

    # From trough to crest is half a wavelength. The water must also rise less fast than the keel.
    rise = np.hypot(min(np.pi * flow.froude**2, _LONGEST_RISE), 2.5 * overhang)
    return replace(attitude, crest=levels[1] * wetted.sum(), stern=ends[0] + overhang, rise=rise)
