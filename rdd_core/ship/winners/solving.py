"""The best shapes by one guide, found by its gradients. Only the making of training data does this.

A guide's resistance is quadratic and its hydrostatics are linear, so a few steps of sequential
quadratic programming find what an evolution strategy needs seconds for.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import LinearConstraint, minimize

from rdd_core.problems.problem import Bound
from rdd_core.ship.designs import CHANGE, FULLNESS, SHAPE
from rdd_core.ship.guide import Guide

_PERCENT = 100  # figures in percent are of the size that the solver's first step suits
_STEP = 0.1
_MOST_STEPS = 15


def best_shapes(guide: Guide, bounds: Sequence[Bound], leanings: NDArray) -> NDArray:
    """(k, len(SHAPE)) shapes of least resistance over the band, at the frame's volume.

    Args:
        bounds: on figures of the geometry. A shape that misses one is NaN.
        leanings: (k, len(SHAPE)) for each shape, a move from the guide's centre to the place where
            its caution is least. The shapes then differ in what the resistance cares little for.
    """
    space = guide.space
    is_free = space.is_free & (np.arange(len(SHAPE)) != FULLNESS)
    axes = np.eye(len(SHAPE))[is_free]

    def slacks(shapes: NDArray) -> NDArray:
        figures = guide.estimate(shapes, {bound.column for bound in bounds})
        return np.array([bound.sign * (figures[bound.column] - bound.level) for bound in bounds])

    def cost(free: NDArray, leaning: NDArray) -> tuple[float, NDArray]:
        shapes = free @ axes + _STEP * np.vstack([0 * axes[0], axes, -axes])
        resistance = guide.flow(shapes, is_cautious=True)["band_resistance"][:, 0].astype(float)
        costs = np.log(resistance) + guide.doubt(shapes - leaning) - guide.doubt(shapes)
        ahead, back = np.split(_PERCENT * costs[1:], 2)
        return _PERCENT * costs[0], (ahead - back) / (2 * _STEP)

    own = slacks(guide.centre[None])
    slopes = (slacks(guide.centre + _STEP * axes) - own) / _STEP
    least = slopes @ guide.centre[is_free] - own[:, 0] + [bound.margin for bound in bounds]
    volume_slopes = axes[:, CHANGE] @ space.changes.volume_expansion[0] / space.frame.volume
    constraints = [
        LinearConstraint(_PERCENT * slopes, _PERCENT * least),
        LinearConstraint(_PERCENT * volume_slopes, 0, 0),
    ]
    found = [
        minimize(
            cost,
            guide.centre[is_free],
            args=(leaning,),
            method="SLSQP",
            jac=True,
            bounds=[(-1, 1)] * len(axes),
            constraints=constraints,
            options={"ftol": 0.01, "maxiter": _MOST_STEPS},
        ).x
        for leaning in leanings
    ]
    shapes = space.admit(np.array(found) @ axes)
    return np.where((slacks(shapes) >= 0).all(axis=0)[:, None], shapes, np.nan)
