"""The library of ships: fair hulls of each type, drawn at random."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.domain.datasets import Dataset
from rdd_core.ship.changes import BREADTH_LEVELS, BREADTH_STATIONS
from rdd_core.ship.designs import (
    CHANGE,
    PARAMETERS,
    SHAPE,
    TYPE_REACH,
    USUAL_LENGTHS,
    joined,
    usual_frame,
)
from rdd_core.ship.parameters import TYPES

SHIPS_OF_EACH_TYPE = 5000

_SIZES = slice(PARAMETERS.index("parent_length"), PARAMETERS.index("reach") + 1)
_CHANGE_SPREAD = 0.3  # of a change's entries, which run from −1 to 1
_SMOOTHNESS = 1.0  # the stations or levels over which changes of breadth are alike


def build_dataset() -> Dataset:
    """The same ships every time: each type's forms at usual proportions, smoothly changed."""
    rng, designs = np.random.default_rng(0), []
    for name, kind in TYPES.items():
        shapes = random_shapes(SHIPS_OF_EACH_TYPE, rng)
        sizes = kind.sample_dimensions(SHIPS_OF_EACH_TYPE, rng, USUAL_LENGTHS[name])
        ships = joined(shapes, usual_frame(name))
        ships[:, _SIZES] = np.column_stack([sizes, TYPE_REACH * sizes[:, 0]])
        designs.append(ships)
    ships = rng.permutation(np.vstack(designs)).astype(np.float32).astype(float)
    note = (
        f"{len(ships):,} fair hulls drawn at random, as many of each of {len(TYPES)} types, at "
        "usual proportions and with a smooth change."
    )
    return Dataset(ships, np.arange(len(ships)), {}, (note,))


def random_shapes(count: int, rng: np.random.Generator) -> NDArray:
    """(count, len(SHAPE)) forms that thin out towards their bounds, each with a smooth change."""
    shapes = 2 * rng.beta(2, 2, (count, len(SHAPE))) - 1
    shapes[:, CHANGE] = _smooth_changes(count, rng)
    return shapes


def _smooth_changes(count: int, rng: np.random.Generator) -> NDArray:
    """(count, changes) in which neighbouring breadths move together, as a fairing would have."""
    changes = rng.standard_normal((count, CHANGE.stop - CHANGE.start))
    places = np.indices((BREADTH_STATIONS, BREADTH_LEVELS)).reshape(2, -1).T
    weights = np.exp(-(((places[:, None] - places) / _SMOOTHNESS) ** 2).sum(axis=2))
    weights /= np.linalg.norm(weights, axis=0)
    changes[:, : len(places)] = changes[:, : len(places)] @ weights
    return np.clip(_CHANGE_SPREAD * changes, -1, 1)
