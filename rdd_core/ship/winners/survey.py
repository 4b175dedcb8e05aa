"""A walk through random briefs of each type, with one guide of the panel method for each hull.

A guide costs ten seconds and holds only near its centre, so each is centred on the winners of the
most alike hulls so far. It then serves several briefs that differ in their limits.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from rdd_core.briefs.schema import Brief
from rdd_core.hydro.resistance import COARSE
from rdd_core.problems.problem import Bound, bind
from rdd_core.ship.briefs import frame_of
from rdd_core.ship.dataset import random_shapes
from rdd_core.ship.designs import SHAPE, space_of
from rdd_core.ship.duty import Duty
from rdd_core.ship.guide import MIDDLE, Guide
from rdd_core.ship.metrics import RATIOS
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.winners.random_briefs import brief_at, with_random_limits
from rdd_core.ship.winners.solving import best_shapes
from rdd_core.ship.winners.statement import DIFFERENCES, PLACE, limit_words, usual_ranges

BRIEFS_OF_A_HULL, WINNERS_OF_A_BRIEF = 6, 6

_BEYOND_USUAL = 1.15  # how far places reach
_LEANING = 0.8  # of a library hull's shape: see `best_shapes`
_OPENING_STEPS = 3  # from the parent to the first winner of its type
_LIKENESS = np.array([0.4, 0.4, 0.1, 0.6, 1.5])  # what a difference in each place counts for
_SHORT_WAVES = 0.24  # the Froude number under which the coarse grid's slopes will not do


@dataclass(frozen=True)
class Solved:
    """The briefs of one type, size and speed. The first has the default limits.

    Attributes:
        limits: each brief's, in the words of a statement.
        shapes: (briefs, winners, len(SHAPE)), NaN where one misses its brief.
    """

    kind: str
    place: NDArray
    limits: list[dict[str, float]]
    shapes: NDArray


def survey(seed: int) -> Iterator[Solved]:
    """Hulls without end, of each type in turn."""
    walks = (_walk(kind, np.random.default_rng([seed, index])) for index, kind in enumerate(TYPES))
    return itertools.chain.from_iterable(zip(*walks, strict=True))


def _walk(kind: str, rng: np.random.Generator) -> Iterator[Solved]:
    places, winners = [np.zeros(len(PLACE))], [_first_winner(kind, rng)]
    spread = qmc.Halton(len(PLACE), rng=rng)
    while True:
        place = _BEYOND_USUAL * (2 * spread.random()[0, ::-1] - 1)  # the speed most evenly
        weights = np.exp(-(((np.array(places) - place) * _LIKENESS) ** 2).sum(axis=1))
        brief = brief_at(kind, place, rng)
        is_slow = np.interp(place[-1], [-1, 1], usual_ranges(kind)[-1]) < _SHORT_WAVES
        guide = _guide(brief, np.average(winners, axis=0, weights=weights), is_slow)
        briefs = [brief, *(with_random_limits(brief, rng) for _ in range(BRIEFS_OF_A_HULL - 1))]
        limits, shapes = [], []
        for bounds in map(_shaping_bounds, briefs):
            leanings = _LEANING * random_shapes(WINNERS_OF_A_BRIEF // 2, rng)
            shapes.append(best_shapes(guide, bounds, np.vstack([leanings, -leanings])))
            limits.append(limit_words(guide.space, [(b.column, b.sign, b.level) for b in bounds]))
        if np.isfinite(shapes[0]).any():
            places.append(place)
            winners.append(np.nanmean(shapes[0], axis=0))
        yield Solved(kind, place, limits, np.array(shapes))


def _first_winner(kind: str, rng: np.random.Generator) -> NDArray:
    """A rough one, for the type's usual proportions at its middle speed alone."""
    brief = brief_at(kind, np.zeros(len(PLACE)), rng)
    brief, shape = brief.changed(settings=brief.settings | {"band": 0}), np.zeros(len(SHAPE))
    for _ in range(_OPENING_STEPS):
        guide = _guide(brief, shape, is_slow=False)
        found = best_shapes(guide, _shaping_bounds(brief), np.zeros((1, len(SHAPE))))[0]
        shape = np.where(np.isnan(found), shape, found)
    return shape


def _guide(brief: Brief, centre: NDArray, is_slow: bool) -> Guide:
    space = space_of(frame_of(brief))
    centre = space.admit(centre[None])[0]
    return Guide(space, Duty.of(brief, space), centre, COARSE, MIDDLE if is_slow else COARSE)


def _shaping_bounds(brief: Brief) -> list[Bound]:
    """The bounds that a statement tells of."""
    return [b for b in bind(brief).bounds if b.column in (*RATIOS, *DIFFERENCES, "lcb_shift")]
