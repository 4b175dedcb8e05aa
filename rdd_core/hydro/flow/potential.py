"""The potential flow past a hull at a fixed attitude, linearised about the double body."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from rdd_core.hydro.flow.differences import flux_divergence
from rdd_core.hydro.flow.influence import line_flow, line_velocities, panel_velocities
from rdd_core.hydro.flow.panels import Panels
from rdd_core.hydro.flow.surface import Resolution, Surface, transom_depths, water_surface
from rdd_core.hydro.mesh import X, Z

# −Cp in the dead water behind a blunt base. With it, a transom runs dry at a Froude number of 3.5
# on its depth, as transoms are seen to.
BASE_SUCTION = 0.16
_STREAM = np.array([1.0, 0.0, 0.0])
_SHALLOW_TRANSOM = 0.001  # a transom that is less deep has little hold on the water behind it


@dataclass(frozen=True)
class DoubleBody:
    """The flow with the water's surface held flat, which is the limit of low speed."""

    panels: Panels
    influence: NDArray  # (n, 3, n) velocities at the panels' centres from each panel
    normal_influence: NDArray  # (n, n) their parts along the normals
    sources: NDArray  # (n,)
    velocity: NDArray  # (n, 3)

    @property
    def pressure(self) -> NDArray:
        return 1 - (self.velocity**2).sum(axis=1)


@dataclass(frozen=True)
class WaveFlow:
    """The flow with waves."""

    base: DoubleBody
    surface: Surface
    froude: float
    elevation: NDArray  # (rows, strips)
    pressure: NDArray  # (n,) Cp on the hull's panels, without the hydrostatic part

    @property
    def grids(self) -> tuple[NDArray, NDArray]:
        """(rows, columns, 3) points of the waves beside the hull, and of those behind its stern."""
        surface, wake = self.surface, self.surface.resolution.wake_strips
        points = np.stack(np.broadcast_arrays(surface.x[:, None], surface.y, self.elevation), -1)
        behind = points[surface.resolution.stern_row :, : wake + 1]
        return points[:, wake:], np.concatenate([behind[:, :1] * [1, 0, 1], behind], axis=1)

    def profile(self, x: NDArray) -> NDArray:
        """The elevation alongside the hull, at x."""
        return np.interp(x, self.surface.x, self.elevation[:, self.surface.resolution.wake_strips])


def solve_double_body(panels: Panels) -> DoubleBody:
    """Sources on the panels, and on their images, that let no water through the hull."""
    influence = panel_velocities(panels.centre, panels)
    normal = panels.normal.astype(np.float32)
    normal_influence = (normal[:, None] @ influence)[:, 0]
    sources = linalg.lu_solve(linalg.lu_factor(normal_influence), -normal[:, X])
    return DoubleBody(
        panels, influence, normal_influence, sources, _STREAM + _apply(influence, sources)
    )


def drawdown(depth: NDArray, froude: float) -> NDArray:
    """How far the water falls behind a transom of some depth: all the way, once it runs dry."""
    head = BASE_SUCTION * froude**2 / 2
    return depth * head / (depth**4 + head**4) ** 0.25


class _Condition:
    """What the waves, as a small velocity v on a double-body flow V, must meet on the water.

    Bernoulli gives the elevation η = Fn² (h − V·v), with h = (1 − V²) / 2. The layer of water
    between z = 0 and η is carried by V and fed from below, so ∇·(η V) = w. Dawson's own form of
    this leaves out η ∇·V, which is large beside a flared or beamy hull.
    """

    def __init__(self, base: DoubleBody, froude: float, resolution: Resolution) -> None:
        self.base, self.froude = base, froude
        self.surface = water_surface(base.panels.nodes, froude, resolution)
        self.from_hull = panel_velocities(self.surface.points, base.panels)
        self.velocity = _STREAM + _apply(self.from_hull, base.sources)
        self.head = (1 - (self.velocity**2).sum(axis=1)) / 2

        # Behind a dry transom the water starts at its lower edge. Behind a wet one it starts a
        # drawdown under the water alongside, and behind a stern without one, level with that water.
        depth = transom_depths(base.panels.nodes, self.surface)
        edge, freedom = -drawdown(depth, froude) / froude**2, 1 - _dryness(depth, froude)
        self.divergence, self.from_transom = flux_divergence(
            self.surface, self.velocity, edge, freedom
        )


class WaveSystem:
    """The factorised equations for the sources that make the waves of one hull at one speed.

    Attributes:
        flow: Their solution.
    """

    def __init__(self, base: DoubleBody, froude: float, resolution: Resolution) -> None:
        condition, count = _Condition(base, froude, resolution), len(base.sources)
        points, lines = condition.surface.points, condition.surface.lines
        panels = base.panels

        # Each source's V·v and w / Fn² on the water, and its v on the hull.
        up = np.broadcast_to([0, 0, 1 / froude**2], points.shape)
        directions = np.stack([condition.velocity, up], axis=1).astype(np.float32)
        by_hull = (directions @ condition.from_hull).transpose(1, 0, 2)
        by_lines = line_velocities(points, directions, lines)
        on_hull = line_velocities(panels.centre, np.broadcast_to(np.eye(3), (count, 3, 3)), lines)

        matrix = np.empty((count + len(points),) * 2, np.float32)
        matrix[:count, :count] = base.normal_influence
        matrix[:count, count:] = np.einsum("kpn,pk->pn", on_hull, panels.normal.astype(np.float32))
        divergence = condition.divergence.astype(np.float32)
        np.add(divergence @ by_hull[0], by_hull[1], out=matrix[count:, :count])
        np.add(divergence @ by_lines[0], by_lines[1], out=matrix[count:, count:])
        self._factors = linalg.lu_factor(matrix.T, overwrite_a=True, check_finite=False)
        self._on_water, self._on_hull = (by_hull[0], by_lines[0]), (base.influence, on_hull)
        self.flow, self._sources = self._correct(condition, 0 * panels.centre, 0 * points)

    def solve_nearby(self, base: DoubleBody, froude: float) -> WaveFlow:
        """The flow for a slightly different hull or speed, right to first order in the difference.

        It tries this system's sources on the other hull, and removes the error with these factors.
        """
        condition = _Condition(base, froude, self.flow.surface.resolution)
        (added, raised), surface = self._sources, condition.surface
        on_hull = _apply(base.influence, added)
        on_hull += line_flow(base.panels.centre, surface.lines, raised)
        on_water = _apply(condition.from_hull, added)
        on_water += line_flow(surface.points, surface.lines, raised)
        return self._correct(condition, on_hull, on_water)[0]

    def _correct(
        self, condition: _Condition, on_hull: NDArray, on_water: NDArray
    ) -> tuple[WaveFlow, list[NDArray]]:
        """The flow from a guess at v on the hull and the water, and the sources that it lacked."""
        base, froude, surface = condition.base, condition.froude, condition.surface
        head = condition.head - (condition.velocity * on_water).sum(axis=1)
        leak = -(on_hull * base.panels.normal).sum(axis=1)
        surplus = condition.divergence @ head + condition.from_transom - on_water[:, Z] / froude**2
        right = np.r_[leak, surplus].astype(np.float32)
        solution = linalg.lu_solve(self._factors, right, trans=1, check_finite=False)
        added, raised = sources = np.split(solution, [len(leak)])

        head -= self._on_water[0] @ added + self._on_water[1] @ raised
        change = _apply(self._on_hull[0], added) + _apply(self._on_hull[1], raised).T
        pressure = 1 - ((base.velocity + on_hull + change) ** 2).sum(axis=1)
        pressure = _vent_transom(base.panels, pressure, froude)
        return WaveFlow(base, surface, froude, surface.spread(froude**2 * head), pressure), sources


def _apply(influence: NDArray, sources: NDArray) -> NDArray:
    """`influence @ sources` for three axes, as one call to BLAS."""
    return (influence.reshape(-1, len(sources)) @ sources).reshape(influence.shape[:2])


def _dryness(depth: NDArray, froude: float) -> NDArray:
    """0 to 1: how far a transom's edge of some depth sets the pressure there."""
    return drawdown(depth, froude) ** 2 / (depth**2 + _SHALLOW_TRANSOM**2)


def _vent_transom(panels: Panels, pressure: NDArray, froude: float) -> NDArray:
    """Bring (n,) pressures on the hull down to that of the air at a dry transom's edge.

    The linear condition does this on z = 0, a depth above the edge and twice that from its image.
    So the pressure on the hull is wrong within about two depths of the edge.
    """
    centre = panels.centre.reshape(len(panels.nodes) - 1, -1, 3)
    depth = -centre[-1, :, Z]
    excess = pressure[-len(depth) :] + 2 * drawdown(depth, froude) / froude**2
    reach = np.exp((centre[..., X] - centre[-1, :, X]) / (2 * depth.max()))
    return pressure - (reach * _dryness(depth, froude) * excess).ravel()
