"""What a potential flow leaves out: the form factor, separation, and the drag of a transom.

Drags are areas: forces on both sides of the hull over ½ρU²L².
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.cuts import clip
from rdd_core.hydro.flow.panels import separated_share
from rdd_core.hydro.flow.potential import BASE_SUCTION, DoubleBody, drawdown
from rdd_core.hydro.mesh import X, Y, Z, area_vectors


def form_factor(flow: DoubleBody) -> float:
    """1 + k: the viscous drag of attached flow over that of a flat plate of the same area.

    The momentum that a turbulent boundary layer carries into the wake grows as the fourth power
    of the speed outside it, so this is the mean of V⁴ over the hull.
    """
    return max(float(np.average((1 - flow.pressure) ** 2, weights=flow.panels.area)), 1.0)


def base_area(nodes: NDArray) -> float:
    """The area of the last section of a (stations, girth, 3) grid, on both sides."""
    return 2 * float(np.trapezoid(nodes[-1, :, Y], nodes[-1, :, Z]))


def separation_drag(side: NDArray, nodes: NDArray) -> float:
    """The suction on the faces of (m, 3, 3) triangles that are too blunt for the flow to follow.

    Those that the body's open stern stands for are left to `transom_drag`.
    """
    areas = area_vectors(clip(side, Z, 0.0))
    aft = areas[areas[:, X] > 0]
    slope = aft[:, X] / np.maximum(np.hypot(aft[:, Y], aft[:, Z]), 1e-3 * aft[:, X])
    hole = max(-areas[:, X].sum(), 0)  # where the mesh has no transom
    blunt = 2 * (aft[:, X] @ separated_share(slope) + hole)
    return BASE_SUCTION * max(float(blunt) - base_area(nodes), 0)


def transom_drag(nodes: NDArray, froude: float) -> float:
    """The hydrostatic push that the stern's open section loses as the water falls behind it."""
    y, depth = nodes[-1, :, Y], -(nodes[-1, 1:, Z] + nodes[-1, :-1, Z]) / 2
    fall = drawdown(depth, froude)
    return max(4 / froude**2 * float((fall * (depth - fall / 2)) @ np.diff(y)), 0)
