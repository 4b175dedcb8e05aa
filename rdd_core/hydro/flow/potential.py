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
from rdd_core.hydro.mesh import X, Y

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

    Bernoulli gives the elevation η = Fn² (h − V·v), with h = (1 − V²) / 2. Water is conserved if
    ∇·(η V) + Fn² v·∇h = w. That is Dawson's condition, with the term η ∇·V that he left out.
    """
    panels, count = base.panels, len(base.sources)
    surface = water_surface(panels.nodes, froude, resolution)
    points, lines = surface.points, surface.lines
    from_hull = panel_velocities(points, panels)
    velocity = _STREAM + from_hull @ base.sources
    head = (1 - (velocity**2).sum(axis=1)) / 2
    divergence, from_transom = _flux_divergence(surface, panels, velocity, froude)

    # Each source's V·v, and its v·∇h − w / Fn².
    slope = np.c_[gradient(surface, head), np.full(len(head), -1 / froude**2)]
    directions = np.stack([velocity, slope], axis=1).astype(np.float32)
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

    change = base.influence @ added + (on_hull @ raised).T
    pressure = base.pressure - 2 * (base.velocity * change).sum(axis=1)
    elevation = froude**2 * (head - by_hull[0] @ added - by_lines[0] @ raised)
    return WaveFlow(
        base, surface, froude, surface.spread(raised), surface.spread(elevation), pressure
    )


def _flux_divergence(
    surface: Surface, panels: Panels, velocity: NDArray, froude: float
) -> tuple[sparse.csr_array, NDArray]:
    """∇·(η V) / Fn², as a matrix (n, n) on η / Fn², and the part (n,) that the transom sets.

    Behind a transom the water starts at its drawdown. Behind a stern that has none, it starts at
    the level of the water alongside.
    """
    along, from_edge = stream_derivative(surface, velocity)
    depth = transom_depths(panels.nodes, surface)
    held = depth**2 / (depth**2 + _SHALLOW_TRANSOM**2)
    along += sparse.csr_array((from_edge @ (1 - held))[:, None]) @ beside_stern(surface)
    along += sparse.diags_array(sum(gradient(surface, velocity[:, k])[:, k] for k in (X, Y)))
    return along, from_edge @ (-held * drawdown(depth, froude) / froude**2)
