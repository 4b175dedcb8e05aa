"""Random briefs for ships of a type, such as naval architects write."""

import math

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.schema import Brief, Limit
from rdd_core.hydro.water import GRAVITY
from rdd_core.ship.briefs import BOATS, frame_of
from rdd_core.ship.designs import USUAL_LENGTHS, proportioned_frame, space_of
from rdd_core.ship.metrics import parent_figures
from rdd_core.ship.winners.statement import usual_ranges

_SIZES = ("length", "beam", "depth", "draft", "volume")
_LENGTH_SPREAD = 1.5  # the factor either way from the type's usual length
_CHANCE = 0.35  # of each limit
_DIFFERENCES = {"lcb": 3.0, "prismatic_coefficient": 0.035}  # the most, from the parent's figure
_RATIOS = {  # the range of each least ratio
    "waterplane_ratio": (0.92, 1.03),
    "km_ratio": (0.92, 1.05),
    "deck_ratio": (0.95, 1.03),
    "propeller_ratio": (0.85, 1.05),
}


def brief_at(kind: str, place: NDArray, rng: np.random.Generator) -> Brief:
    """A ship of random length with the default limits, at a place in `statement.PLACE`."""
    low, high = usual_ranges(kind).T
    *proportions, froude = low + (high - low) * (place + 1) / 2
    length = USUAL_LENGTHS[kind] * _LENGTH_SPREAD ** rng.uniform(-1, 1)
    frame = proportioned_frame(kind, length, np.array(proportions))
    return Brief(domain="ship").changed(
        locked={"type": kind},
        targets={name: getattr(frame, name) for name in _SIZES},
        points=[{"speed": froude * math.sqrt(GRAVITY * length)}],
        objectives=[{"metric": "band_resistance", "goal": "minimize"}],
        settings={"allowance": 0} if kind in BOATS else {},
    )


def with_random_limits(brief: Brief, rng: np.random.Generator) -> Brief:
    """The brief with some limits or targets of its own, near its parent's figures."""
    own, limits, targets = parent_figures(space_of(frame_of(brief))), [], dict(brief.targets)
    for name, most in _DIFFERENCES.items():
        if rng.random() < _CHANCE:
            level = own[name] + most * rng.triangular(-1, 0, 1)
            if (side := rng.choice(["min", "max", "target", "target"])) == "target":
                targets[name] = level
            else:
                limits.append(Limit.model_validate({"metric": name, side: level}))
    for name, (low, high) in _RATIOS.items():
        if rng.random() < _CHANCE:
            limits.append(Limit(metric=name, min=rng.uniform(low, high)))
    return brief.changed(limits=limits, targets=targets)
