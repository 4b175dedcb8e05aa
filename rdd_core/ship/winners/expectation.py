"""Where the shipped model of winners expects the best hull of a type to be."""

import functools
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from rdd_core.briefs.schema import Brief
from rdd_core.diffusion import winners
from rdd_core.runtime import storage
from rdd_core.ship.designs import FULLNESS, SHAPE, ShapeSpace
from rdd_core.ship.duty import Duty
from rdd_core.ship.metrics import METRICS
from rdd_core.ship.winners.statement import DIFFERENCES, as_statement, words_of


def expected_shape(space: ShapeSpace, duty: Duty, brief: Brief) -> NDArray:
    """(len(SHAPE),) the middle of the winners of a type's frame, under the brief's limits."""
    model = _shipped().for_brief(as_statement([words_of(space, duty, _bounds(brief))]))
    shape = model.codec.decode(torch.zeros(1, model.codec.size))[:, : len(SHAPE)].double().numpy()
    shape[:, FULLNESS] = 0
    return space.admit(np.clip(shape, -1, 1) * space.is_free)[0]


@functools.cache
def _shipped() -> winners.WinnerModel:
    return winners.load(storage.ROOT / "models" / "ship-winners", torch.device("cpu"))


def _bounds(brief: Brief) -> Iterator[tuple[str, int, float]]:
    for limit in brief.limits:
        sides = (1, limit.min), (-1, limit.max)
        yield from ((limit.metric, sign, level) for sign, level in sides if level is not None)
    for name in brief.targets.keys() & set(DIFFERENCES):
        tolerance = METRICS[name].tolerance or 0
        yield from ((name, sign, brief.targets[name] - sign * tolerance) for sign in (1, -1))
