"""The potential flow past a hull at a fixed attitude, by Dawson's linearisation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from rdd_core.hydro.flow.influence import line_velocities, panel_velocities
from rdd_core.hydro.flow.panels import Panels
from rdd_core.hydro.flow.surface import (
    Resolution,
    Surface,
    beside_stern,
    gradient,
    stream_derivative,
    transom_depths,
    water_surface,
)
from rdd_core.hydro.mesh import X, Y, Z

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
    sources: NDArray  # (rows, strips) densities of the raised lines
    elevation: NDArray  # (rows, strips)
    pressure: NDArray  # (n,) Cp on the hull's panels, without the hydrostatic part

    @property
    def grids(self) -> tuple[NDArray, NDArray]:
        """(rows, columns, 3) points of the waves beside the hull, and of those behind its stern."""
        surface, wake = self.surface, self.surface.resolution.wake_strips
        points = np.stack(np.broadcast_arrays(surface.x[:, None], surface.y, self.elevation), -1)
        behind = points[surface.stern_row :, : wake + 1]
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
    return DoubleBody(panels, influence, normal_influence, sources, _STREAM + influence @ sources)


def drawdown(depth: NDArray, froude: float) -> NDArray:
    """How far the water falls behind a transom of some depth: all the way, once it runs dry."""
    head = BASE_SUCTION * froude**2 / 2
    return depth * head / (depth**4 + head**4) ** 0.25


def solve_waves(base: DoubleBody, froude: float, resolution: Resolution) -> WaveFlow:
    """Add the waves to a double-body flow V, as a small velocity v.

    Bernoulli gives the elevation η = Fn² (h − V·v), with h = (1 − V²) / 2. The layer of water between
    z = 0 and η is carried by V and fed from below, so ∇·(η V) = w. Unlike Dawson's own, this form
    of the condition keeps a wave's energy as it runs from beside the hull into the wake.
    """
    panels, count = base.panels, len(base.sources)
    surface = water_surface(panels.nodes, froude, resolution)
    points, lines = surface.points, surface.lines
    from_hull = panel_velocities(points, panels)
    velocity = _STREAM + from_hull @ base.sources
    head = (1 - (velocity**2).sum(axis=1)) / 2
    divergence, from_transom = _flux_divergence(surface, panels, velocity, froude)

    # Each source's V·v, and its −w / Fn².
    down = np.broadcast_to([0, 0, -1 / froude**2], velocity.shape)
    directions = np.stack([velocity, down], axis=1).astype(np.float32)
    by_hull = (directions @ from_hull).transpose(1, 0, 2)
    by_lines = line_velocities(points, directions, lines)
    on_hull = line_velocities(panels.centre, np.broadcast_to(np.eye(3), (count, 3, 3)), lines)

    matrix = np.empty((count + len(points),) * 2, np.float32)
    matrix[:count, :count] = base.normal_influence
    matrix[:count, count:] = np.einsum("kpn,pk->pn", on_hull, panels.normal.astype(np.float32))
    single = divergence.astype(np.float32)
    np.subtract(single @ by_hull[0], by_hull[1], out=matrix[count:, :count])
    np.subtract(single @ by_lines[0], by_lines[1], out=matrix[count:, count:])
    right = np.r_[np.zeros(count), divergence @ head + from_transom].astype(np.float32)
    factors = linalg.lu_factor(matrix.T, overwrite_a=True, check_finite=False)
    added, raised = np.split(linalg.lu_solve(factors, right, trans=1, check_finite=False), [count])

    on_panels = base.velocity + base.influence @ added + (on_hull @ raised).T
    pressure = _vent_transom(panels, 1 - (on_panels**2).sum(axis=1), froude)
    elevation = froude**2 * (head - by_hull[0] @ added - by_lines[0] @ raised)
    return WaveFlow(
        base, surface, froude, surface.spread(raised), surface.spread(elevation), pressure
    )


def _flux_divergence(
    surface: Surface, panels: Panels, velocity: NDArray, froude: float
) -> tuple[sparse.csr_array, NDArray]:
    """∇·(η V) / Fn², as a matrix (n, n) on η / Fn², and the part (n,) that the transom sets.

    Behind a dry transom the water starts at its lower edge. Behind a wet one it starts a drawdown
    under the water alongside, and behind a stern without one, level with that water.
    """
    along, from_edge = stream_derivative(surface, velocity)
    depth = transom_depths(panels.nodes, surface)
    held = _dryness(depth, froude)
    along += sparse.csr_array((from_edge @ (1 - held))[:, None]) @ beside_stern(surface)
    along += sparse.diags_array(sum(gradient(surface, velocity[:, k])[:, k] for k in (X, Y)))
    return along, from_edge @ (-drawdown(depth, froude) / froude**2)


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
