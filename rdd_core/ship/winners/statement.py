"""What the model of winners is told of a brief: the type, its proportions, its speed and limits."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from rdd_core.diffusion.winners import Statement
from rdd_core.hydro.water import GRAVITY
from rdd_core.ship.designs import Frame, ShapeSpace
from rdd_core.ship.duty import Duty
from rdd_core.ship.metrics import RATIOS, parent_figures
from rdd_core.ship.parameters import TYPES

FROUDE_NUMBERS = {  # on the overall length: the service speeds of each type
    "container": (0.15, 0.28),
    "tanker": (0.11, 0.19),
    "patrol": (0.23, 0.43),
    "workboat": (0.18, 0.31),
    "yacht": (0.25, 0.41),
    "kayak": (0.23, 0.39),
}
PLACE = ("slenderness", "shallowness", "depth", "fullness", "speed")
"""The four proportions and the Froude number, each from −1 to 1 across its type's usual range."""

DIFFERENCES = ("lcb", "prismatic_coefficient")
"""Limits on these are told as differences from the parent's figure, and those of RATIOS as such."""


def usual_ranges(kind: str) -> NDArray:
    """(len(PLACE), 2) the figures at which a place is −1 and 1."""
    return np.vstack([TYPES[kind].proportions, FROUDE_NUMBERS[kind]])


def place_of(frame: Frame, speed: float) -> NDArray:
    """(len(PLACE),) where a type's frame, at a speed [m/s], lies among others of the type."""
    figures = np.r_[frame.proportions, speed / math.sqrt(GRAVITY * frame.length)]
    low, high = usual_ranges(frame.kind).T
    return 2 * (figures - low) / (high - low) - 1


def words_of(
    space: ShapeSpace, duty: Duty, bounds: Iterable[tuple[str, int, float]]
) -> dict[str, float]:
    """The numbers that tell of a type's frame, at the speed of its deepest loading."""
    frame, speed = space.frame, max(duty.loadings, key=lambda loading: loading.draft).speed
    return hull_words(frame.kind, place_of(frame, speed)) | limit_words(space, bounds)


def hull_words(kind: str, place: NDArray) -> dict[str, float]:
    """The part of a statement that names the type and its place."""
    return {name: float(name == kind) for name in TYPES} | dict(zip(PLACE, place, strict=True))


def limit_words(space: ShapeSpace, bounds: Iterable[tuple[str, int, float]]) -> dict[str, float]:
    """The part that gives the tightest of the (column, sign, level) bounds, against the parent."""
    own, ratios = parent_figures(space), {figure: ratio for ratio, figure in RATIOS.items()}
    words: dict[str, float] = {}
    for column, sign, level in bounds:
        if column in DIFFERENCES:
            level -= own[column]
        elif column == "lcb_shift":
            column = "lcb"
        elif sign > 0 and column in ratios and own[column]:
            column, level = ratios[column], level / own[column]
        elif sign < 0 or column not in RATIOS:
            continue
        name, tighter = (f"least_{column}", max) if sign > 0 else (f"most_{column}", min)
        words[name] = tighter(level, words.get(name, level))
    return words


def as_statement(briefs: Sequence[Mapping[str, float]]) -> Statement:
    """The words of some briefs as a statement with one row."""
    names = dict.fromkeys(name for words in briefs for name in words)
    return {
        name: torch.tensor([[float(words.get(name, math.nan))] for words in briefs])
        for name in names
    }
