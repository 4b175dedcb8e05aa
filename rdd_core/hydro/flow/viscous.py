"""What a potential flow leaves out: the form factor, separation, a transom and breaking.

Drags are areas: forces on both sides of the hull over ½ρU²L².
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.flow.panels import Panels
from rdd_core.hydro.flow.potential import BASE_SUCTION, WaveFlow, drawdown
from rdd_core.hydro.flow.towing import Body
from rdd_core.hydro.mesh import X, Y, Z

_FASTEST = 1.6  # of the stream: anything faster is the singularity at a sharp edge
_MOST_FLARE = 2.5  # girth wetted for each unit that the water rises
_THINNEST_WATERLINE = 0.001  # less is the fin of panels over a bulb


def form_factor(rest: Body, body: Body, pressure: NDArray, froude: float) -> float:
    """1 + k: the drag of the boundary layer over that of a flat plate as large as the hull at rest.

    By Spence's integral, the momentum that a turbulent layer carries into the wake grows as
    (∫ V⁴ dS)^(5/6), where V is the speed outside it, from the (n,) pressures. So a full hull pays
    more, and so does one that wets more of itself under way.
    """
    mean = _friction_shares(body, pressure, froude).sum() / _swept_areas(body.wetted).sum()
    return max(float(mean) * body.swept_area / rest.swept_area, 1.0) ** (5 / 6)


def separation_drag(body: Body) -> float:
    """The suction on the faces that are too blunt for the flow to follow.

    Those that the body's open stern stands for are left to `transom_drag`.
    """
    base = float(np.trapezoid(body.nodes[-1, :, Y], body.nodes[-1, :, Z]))
    return 2 * BASE_SUCTION * max(body.blunt_area - base, 0)


def transom_drag(nodes: NDArray, froude: float) -> float:
    """The hydrostatic push that the stern's open section loses as the water falls behind it."""
    y, depth = nodes[-1, :, Y], -(nodes[-1, 1:, Z] + nodes[-1, :-1, Z]) / 2
    fall = drawdown(depth, froude)
    return max(4 / froude**2 * float((fall * (depth - fall / 2)) @ np.diff(y)), 0)


def breaking_drag(flow: WaveFlow) -> float:
    """The push of the bow wave on the entrance, above the level of the double-body flow.

    It is of second order, so linear waves do not carry it away. It is spent on the sheet of water
    that climbs the bow, turns over and breaks.
    """
    nodes = flow.base.panels.nodes
    rise = (flow.pressure - flow.base.pressure).reshape(len(nodes) - 1, -1)[:, -1]
    widening = np.diff(nodes[:, -1, Y])
    return flow.froude**2 / 2 * float(np.maximum(rise, 0) ** 2 @ np.maximum(widening, 0))


def _swept_areas(panels: Panels) -> NDArray:
    """(n,) girth times length, in which a transom or the end of a skeg counts for nothing."""
    return panels.area * np.hypot(panels.normal[:, Y], panels.normal[:, Z])


def _friction_shares(body: Body, pressure: NDArray, froude: float) -> NDArray:
    """(n,) V⁴ dS on each panel, from its Cp. Each section counts up to the wave alongside it."""
    nodes = body.wetted.nodes
    shape = len(nodes) - 1, -1
    fourth = np.minimum(1 - pressure, _FASTEST**2).reshape(shape) ** 2
    shares = fourth * _swept_areas(body.wetted).reshape(shape)

    x, breadth, _ = (nodes[1:, -1] + nodes[:-1, -1]).T / 2
    rise = pressure.reshape(shape)[:, -1] * froude**2 / 2 - body.attitude.water_level(x)
    flare = 1 / np.maximum(body.wetted.normal[:, Y].reshape(shape)[:, -1], 1 / _MOST_FLARE)
    strips = rise * flare * np.diff(nodes[:, 0, X]) * breadth / (breadth + _THINNEST_WATERLINE)
    growth = np.maximum(strips * fourth[:, -1] / shares.sum(axis=1), -1)
    return (shares * (1 + growth[:, None])).ravel()
