"""The sinkage and trim at which buoyancy makes up for the pressure of the flow."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.flow.panels import Panels
from rdd_core.hydro.mesh import X, Z

_MIDSHIPS = 0.5


def immerse(triangles: NDArray, attitude: NDArray) -> NDArray:
    """Lower (..., 3) points by an attitude: the sinkage amidships, and the trim by the stern.

    The angle is small, so a shear serves for the rotation, and keeps the stations upright.
    """
    moved = triangles.copy()
    moved[..., Z] -= attitude[0] + attitude[1] * (triangles[..., X] - _MIDSHIPS)
    return moved


def load(panels: Panels, pressure: NDArray) -> NDArray:
    """(2,) the upward force of (n,) pressures on one side, and its moment that lifts the stern."""
    return _levers(panels) @ (pressure * -panels.normal[:, Z] * panels.area)


def buoyancy(panels: Panels) -> NDArray:
    """The `load` of the still water, over ρg."""
    return load(panels, -panels.centre[:, Z])


def stiffness(panels: Panels) -> NDArray:
    """(2, 2) how `buoyancy` changes with the attitude: the waterplane's area and moments."""
    return np.array([load(panels, lever) for lever in _levers(panels)])


def _levers(panels: Panels) -> NDArray:
    return np.array([np.ones(len(panels.area)), panels.centre[:, X] - _MIDSHIPS])
