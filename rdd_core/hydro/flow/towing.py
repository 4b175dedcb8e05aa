"""A hull under way: it sinks and trims, and its stern wave wets its overhang."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.cuts import clip
from rdd_core.hydro.flow.panels import (
    Panels,
    blunt_areas,
    flat_panels,
    keel_heights,
    separated_share,
    wetted_nodes,
    with_dead_water,
)
from rdd_core.hydro.flow.potential import DoubleBody, WaveFlow, WaveSystem, solve_double_body
from rdd_core.hydro.flow.surface import COARSE, Resolution
from rdd_core.hydro.mesh import X, Z, area_vectors

_MIDSHIPS = 0.5
_STEPS = 2  # of Newton's method on the attitude
_MOST_SINKAGE = 0.05
_MOST_TRIM = 0.15  # [rad]
_SHORTEST_OVERHANG = 1e-4
_LONGEST_RISE = 0.6  # the crest lifts the water along the afterbody only


class FlowError(ArithmeticError):
    """The method has no answer for this hull and speed. The message says why."""


@dataclass(frozen=True)
class Attitude:
    """How a hull lies in the water, as changes from rest."""

    sinkage: float = 0.0  # amidships
    trim: float = 0.0  # by the stern [rad]
    wave: float = 0.0  # the height of the stern wave
    crest: float = 0.0  # how high it climbs the overhang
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


class Body:
    """The panels of (m, 3, 3) triangles at an attitude, and the double-body flow past them.

    Attributes:
        wetted: The panels where the hull really is.
        swept_area: Girth times length, in which a transom counts for nothing. It is taken from the
            triangles, since that of the panels jumps as a station passes the end of a skeg.
        blunt_area: Of the faces that the flow cannot follow, as seen from astern.
        nodes: The panels' grid as the flow sees it, with its dead water. The solver's water is
            flat, so a stern that lies in a crest is bent down by the crest's height.
    """

    def __init__(self, side: NDArray, attitude: Attitude, resolution: Resolution) -> None:
        side = attitude.immerse(side)
        side[..., Z] -= attitude.water_level(side[..., X])
        wet = clip(side, Z, 0.0)
        if not len(wet):
            raise FlowError("The flow lifts the hull out of the water.")
        areas = area_vectors(wet)
        hole = max(-areas[:, X].sum(), 0)  # where the mesh has no transom
        self.swept_area = float(np.linalg.norm(areas[:, 1:], axis=1).sum())
        self.blunt_area = float(blunt_areas(wet)[1].sum() + hole)
        nodes = wetted_nodes(wet, resolution.stations, resolution.girth)
        self.attitude, self.nodes = attitude, with_dead_water(nodes)
        nodes[..., Z] += attitude.water_level(nodes[..., X])
        self.wetted = flat_panels(nodes)

    @functools.cached_property
    def flow(self) -> DoubleBody:
        return solve_double_body(flat_panels(self.nodes))


def running_attitude(side: NDArray, coarse: Body, finer: Body, froude: float) -> Attitude:
    """The attitude at which buoyancy makes up for the pressure of the flow.

    It is found on the coarse grid. Most of that grid's error is in the double-body pressure, so
    that is corrected from a finer grid. Both bodies are at rest.
    """
    error = _load(coarse.wetted, coarse.flow.pressure) - _load(finer.wetted, finer.flow.pressure)
    attitude = coarse.attitude
    for step in range(_STEPS):
        body = Body(side, attitude, COARSE) if step else coarse
        misses = imbalance(coarse, body, WaveSystem(body.flow, froude, COARSE).flow)
        stiffness = [_load(body.wetted, lever) for lever in _levers(body.wetted)]
        misses[:2] = np.linalg.solve(stiffness, misses[:2] + error * froude**2 / 2)
        attitude = adjust(side, attitude, misses, froude)
        if not (abs(attitude.sinkage) < _MOST_SINKAGE and abs(attitude.trim) < _MOST_TRIM):
            raise FlowError("The hull finds no steady sinkage and trim.")
    return attitude


def imbalance(rest: Body, body: Body, flow: WaveFlow) -> NDArray:
    """(3,) how far a body's attitude falls short in lift, in moment and in stern wave."""
    weight = _load(rest.wetted, -rest.wetted.centre[:, Z])
    lift = _load(body.wetted, flow.pressure * flow.froude**2 / 2 - body.wetted.centre[:, Z])
    return np.r_[weight - lift, flow.profile(body.nodes[-1, 0, X]) - body.attitude.wave]


def adjust(side: NDArray, attitude: Attitude, step: NDArray, froude: float) -> Attitude:
    """Add a (3,) step to the sinkage, the trim and the stern wave, and wet the overhang anew.

    The wave climbs the hull to its own height, or to where the stern gets too steep.
    """
    attitude = Attitude(
        attitude.sinkage + step[0], attitude.trim + step[1], attitude.wave + step[2]
    )
    aft = attitude.immerse(side[side[..., X].max(axis=1) > _MIDSHIPS])
    wet = clip(aft, Z, 0.0)
    if not (attitude.wave > 0 and len(wet)):
        return attitude
    reached = clip(aft, Z, attitude.wave)
    start, end = wet[..., X].max(), reached[..., X].max()
    if end - start < _SHORTEST_OVERHANG:
        return attitude
    x, spacing = np.linspace(start, end - 1e-3 * _SHORTEST_OVERHANG, 41, retstep=True)
    rises = np.diff(np.minimum(keel_heights(reached, x[1:]), attitude.wave), prepend=0)
    wetted = (1 - separated_share(rises / spacing)).cumprod()
    overhang = float(wetted.sum() * spacing)

    # From trough to crest is half a wavelength. The water must also rise less fast than the keel.
    rise = np.hypot(min(np.pi * froude**2, _LONGEST_RISE), 2.5 * overhang)
    return replace(attitude, crest=float(wetted @ rises), stern=start + overhang, rise=rise)


def _load(panels: Panels, pressure: NDArray) -> NDArray:
    """(2,) the upward force of (n,) pressures on one side, and its moment that lifts the stern."""
    return _levers(panels) @ (pressure * -panels.normal[:, Z] * panels.area)


def _levers(panels: Panels) -> NDArray:
    return np.array([np.ones(len(panels.area)), panels.centre[:, X] - _MIDSHIPS])
