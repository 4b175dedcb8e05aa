"""The form parameters, and the range that each takes in each type of ship.

Unless a meaning says otherwise, lengths are shares of the overall length, breadths are shares of
the half-beam, and heights are in drafts above the keel. So one vector serves any dimensions.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError


@dataclass(frozen=True)
class Form:
    """The columns of a batch of form vectors, by name."""

    midbody_centre: Annotated[NDArray, "Place of the largest section, from the bow"]
    midbody_length: Annotated[NDArray, "Length of the parallel midbody"]
    bilge_height: Annotated[NDArray, "Height at which the bilge meets the side"]
    flat_of_bottom: Annotated[NDArray, "Flat share of the bottom; 1 gives a circular bilge"]
    deadrise: Annotated[NDArray, "Midship section, from round (0) to a V (1)"]
    bilge_hardness: Annotated[NDArray, "How much squarer than an ellipse the sections are"]
    side_flare: Annotated[NDArray, "Breadth that the side gains in one draft of height"]
    stem_rake: Annotated[NDArray, "Reach that the stem gains in one draft of height"]
    stem_curve: Annotated[NDArray, "Stem, from straight (0) to upright under water (1)"]
    forefoot_length: Annotated[NDArray, "Length over which the keel curves up into the stem"]
    forefoot_height: Annotated[NDArray, "Height at which that curve ends"]
    entrance_fullness: Annotated[NDArray, "Power of the forward waterlines; 2 is a parabola"]
    entrance_hollow: Annotated[NDArray, "Forward waterlines, from convex (0) to a cusp (1)"]
    entrance_rounding: Annotated[NDArray, "Their ends, from sharp (0) to elliptical (1)"]
    shoulder: Annotated[NDArray, "How much shorter the entrance is at the waterline than below"]
    bow_vee: Annotated[NDArray, "Bow sections, from a U (0) to a V (1)"]
    bow_flare: Annotated[NDArray, "Fullness that the bow gains in one draft above the water"]
    bulb_length: Annotated[NDArray, "Reach of the bulb beyond the stem"]
    bulb_width: Annotated[NDArray, "Half-breadth that the bulb adds"]
    bulb_height: Annotated[NDArray, "Height of the bulb's tip"]
    transom_height: Annotated[NDArray, "Height of the transom's lowest point"]
    transom_width: Annotated[NDArray, "Half-breadth of the transom; 0 is a pointed stern"]
    transom_rake: Annotated[NDArray, "Reach that the transom gains in one draft of height"]
    run_fullness: Annotated[NDArray, "Power of the side's taper to the transom"]
    buttock_curve: Annotated[NDArray, "Power of the bottom's rise to the transom"]
    buttock_hook: Annotated[NDArray, "How far that rise levels off at the transom, 0 to 1"]
    run_bilge: Annotated[NDArray, "Height that the bilge gains half way along the run"]
    stern_bilge: Annotated[NDArray, "Height of the bilge at the transom"]
    stern_deadrise: Annotated[NDArray, "Stern sections, from round (0) to a V (1)"]
    skeg_end: Annotated[NDArray, "Place of the skeg's trailing edge, from the bow; 0 is no skeg"]
    skeg_rake: Annotated[NDArray, "Length by which that edge leans aft on its way up"]
    skeg_width: Annotated[NDArray, "Half-breadth that the skeg adds at the shaft"]
    skeg_fillet: Annotated[NDArray, "Size of the fillet between the skeg and the bottom"]
    boss_length: Annotated[NDArray, "Reach of the stern boss beyond the trailing edge"]
    sheer_forward: Annotated[NDArray, "Rise of the deck at the bow"]
    sheer_aft: Annotated[NDArray, "Rise of the deck at the stern"]
    forecastle: Annotated[NDArray, "Forward sheer, from a parabola (0) to a raised deck (1)"]


MEANINGS: dict[str, str] = {
    name: kind.__metadata__[0] for name, kind in Form.__annotations__.items()
}
NAMES = tuple(MEANINGS)


@dataclass(frozen=True)
class ShipType:
    """A box of form vectors, every one of which draws a fair hull of the type.

    Attributes:
        low, high: (len(NAMES),) bounds. They are equal for a feature that the type lacks.
        proportions: The usual ranges of length / beam, beam / draft, depth / draft and
            volume / (length × beam × draft), on the overall length and the greatest beam.
    """

    low: NDArray
    high: NDArray
    proportions: NDArray

    @property
    def centre(self) -> NDArray:
        """The type's ordinary member."""
        return (self.low + self.high) / 2

    def sample(self, count: int, rng: np.random.Generator) -> NDArray:
        """(count, len(NAMES)) form vectors, which thin out towards the bounds."""
        return self.low + (self.high - self.low) * rng.beta(2, 2, (count, len(NAMES)))

    def sample_dimensions(self, count: int, rng: np.random.Generator, length: float) -> NDArray:
        """(count, 5) usual length, beam, depth, draft [m] and volume [m³] at this length."""
        low, high = self.proportions.T
        slenderness, shallowness, depth, block = rng.uniform(low, high, (count, 4)).T
        beam = length / slenderness
        draft = beam / shallowness
        volume = block * length * beam * draft
        return np.column_stack([np.full(count, length), beam, depth * draft, draft, volume])


# The ranges follow usual practice and published form coefficients.
# ruff: noqa: E501
# fmt: off
_TYPE_NAMES =             ("container",    "tanker",       "patrol",       "workboat",     "yacht",        "kayak")
_RANGES = {
    "midbody_centre":    ((0.5, 0.57),    (0.43, 0.51),   (0.51, 0.59),   (0.46, 0.54),   (0.51, 0.6),    (0.49, 0.56)),
    "midbody_length":    ((0.02, 0.12),   (0.24, 0.4),    (0.0, 0.04),    (0.02, 0.24),   (0.0, 0.0),     (0.0, 0.0)),
    "bilge_height":      ((0.22, 0.46),   (0.1, 0.22),    (0.7, 1.2),     (0.3, 0.8),     (1.5, 2.4),     (1.1, 1.9)),
    "flat_of_bottom":    ((0.9, 1.0),     (0.95, 1.0),    (0.0, 0.0),     (0.35, 0.95),   (0.0, 0.0),     (0.0, 0.0)),
    "deadrise":          ((0.0, 0.0),     (0.0, 0.0),     (0.0, 0.2),     (0.0, 0.35),    (0.15, 0.75),   (0.0, 0.5)),
    "bilge_hardness":    ((0.0, 0.0),     (0.0, 0.0),     (0.4, 1.6),     (0.0, 0.6),     (0.0, 0.8),     (0.0, 1.0)),
    "side_flare":        ((0.0, 0.0),     (0.0, 0.0),     (0.03, 0.13),   (0.0, 0.03),    (0.0, 0.04),    (0.0, 0.08)),
    "stem_rake":         ((0.02, 0.035),  (0.01, 0.05),   (0.018, 0.046), (0.03, 0.06),   (0.005, 0.07),  (0.015, 0.04)),
    "stem_curve":        ((0.9, 1.0),     (1.0, 1.0),     (0.1, 0.7),     (0.2, 0.7),     (0.0, 0.0),     (0.0, 0.3)),
    "forefoot_length":   ((0.015, 0.035), (0.015, 0.035), (0.02, 0.08),   (0.04, 0.1),    (0.22, 0.34),   (0.1, 0.25)),
    "forefoot_height":   ((0.3, 0.5),     (0.3, 0.5),     (0.4, 0.8),     (0.6, 1.0),     (1.4, 2.6),     (0.9, 1.6)),
    "entrance_fullness": ((2.2, 3.2),     (2.4, 3.6),     (1.9, 2.8),     (2.1, 3.0),     (1.9, 2.4),     (1.9, 2.5)),
    "entrance_hollow":   ((0.65, 1.0),    (0.0, 0.4),     (0.15, 0.65),   (0.1, 0.5),     (0.0, 0.2),     (0.1, 0.6)),
    "entrance_rounding": ((0.0, 0.15),    (0.2, 0.75),    (0.0, 0.1),     (0.0, 0.3),     (0.0, 0.2),     (0.0, 0.1)),
    "shoulder":          ((0.15, 0.4),    (0.1, 0.35),    (0.0, 0.2),     (0.05, 0.25),   (0.0, 0.0),     (0.0, 0.0)),
    "bow_vee":           ((0.1, 0.6),     (0.0, 0.3),     (0.4, 1.0),     (0.3, 0.8),     (0.0, 0.5),     (0.2, 0.8)),
    "bow_flare":         ((0.25, 0.75),   (0.2, 0.8),     (0.2, 0.65),    (0.3, 0.85),    (0.0, 0.15),    (0.0, 0.15)),
    "bulb_length":       ((0.022, 0.04),  (0.012, 0.03),  (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0)),
    "bulb_width":        ((0.08, 0.17),   (0.03, 0.13),   (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0)),
    "bulb_height":       ((0.48, 0.66),   (0.4, 0.56),    (0.5, 0.5),     (0.5, 0.5),     (0.5, 0.5),     (0.5, 0.5)),
    "transom_height":    ((0.99, 1.08),   (0.86, 1.02),   (0.82, 0.98),   (0.78, 1.0),    (1.15, 1.8),    (1.2, 1.7)),
    "transom_width":     ((0.85, 1.0),    (0.25, 0.6),    (0.54, 0.8),    (0.74, 0.96),   (0.28, 0.84),   (0.0, 0.0)),
    "transom_rake":      ((0.0, 0.0),     (0.0, 0.0),     (0.0, 0.008),   (0.0, 0.01),    (-0.03, 0.02),  (0.015, 0.04)),
    "run_fullness":      ((3.0, 5.0),     (3.0, 5.0),     (2.0, 3.0),     (2.5, 4.0),     (1.9, 2.4),     (1.9, 2.5)),
    "buttock_curve":     ((1.8, 2.5),     (1.9, 2.8),     (1.85, 2.6),    (2.0, 3.0),     (2.0, 2.8),     (5.0, 8.0)),
    "buttock_hook":      ((0.25, 0.65),   (0.25, 0.65),   (0.4, 0.9),     (0.5, 0.9),     (0.1, 0.6),     (0.0, 0.0)),
    "run_bilge":         ((0.1, 0.45),    (0.1, 0.6),     (0.0, 0.3),     (0.0, 0.2),     (0.0, 0.0),     (0.0, 0.0)),
    "stern_bilge":       ((0.35, 0.65),   (0.3, 0.65),    (0.45, 0.9),    (0.25, 0.65),   (0.8, 1.6),     (1.0, 1.8)),
    "stern_deadrise":    ((0.1, 0.5),     (0.1, 0.6),     (0.1, 0.6),     (0.0, 0.4),     (0.2, 0.9),     (0.4, 0.9)),
    "skeg_end":          ((0.935, 0.947), (0.943, 0.955), (0.81, 0.87),   (0.85, 0.9),    (0.0, 0.0),     (0.0, 0.0)),
    "skeg_rake":         ((0.0, 0.0),     (0.0, 0.0),     (0.04, 0.12),   (0.0, 0.04),    (0.0, 0.0),     (0.0, 0.0)),
    "skeg_width":        ((0.08, 0.22),   (0.12, 0.3),    (0.02, 0.05),   (0.04, 0.1),    (0.0, 0.0),     (0.0, 0.0)),
    "skeg_fillet":       ((0.06, 0.16),   (0.1, 0.22),    (0.12, 0.24),   (0.08, 0.16),   (0.0, 0.0),     (0.0, 0.0)),
    "boss_length":       ((0.007, 0.012), (0.005, 0.01),  (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0),     (0.0, 0.0)),
    "sheer_forward":     ((0.25, 0.6),    (0.0, 0.16),    (0.5, 1.0),     (0.3, 0.7),     (0.0, 0.5),     (0.4, 1.0)),
    "sheer_aft":         ((0.0, 0.0),     (0.0, 0.0),     (0.0, 0.12),    (0.0, 0.1),     (0.0, 0.1),     (0.15, 0.55)),
    "forecastle":        ((1.0, 1.0),     (1.0, 1.0),     (0.0, 0.0),     (0.0, 0.6),     (0.0, 0.0),     (0.0, 0.0)),
}
_PROPORTIONS = (
    ((6.0, 8.2),   (5.2, 6.8),   (5.5, 8.5),   (3.0, 5.0),   (2.9, 4.2),   (7.0, 11.0)),  # length / beam
    ((2.6, 3.8),   (2.5, 3.4),   (3.0, 4.0),   (2.5, 3.6),   (4.0, 6.5),   (4.0, 5.5)),   # beam / draft
    ((1.5, 2.1),   (1.3, 1.5),   (1.6, 2.2),   (1.25, 1.6),  (2.4, 3.4),   (2.0, 2.6)),   # depth / draft
    ((0.56, 0.68), (0.74, 0.83), (0.40, 0.49), (0.50, 0.68), (0.23, 0.31), (0.32, 0.41)), # fullness
)
# fmt: on

TYPES: dict[str, ShipType] = {
    name: ShipType(
        low=np.array([_RANGES[parameter][column][0] for parameter in NAMES]),
        high=np.array([_RANGES[parameter][column][1] for parameter in NAMES]),
        proportions=np.array([row[column] for row in _PROPORTIONS]),
    )
    for column, name in enumerate(_TYPE_NAMES)
}


def ship_type(name: str) -> ShipType:
    """The type of that name."""
    if name not in TYPES:
        raise InputError(f"There is no ship type {name!r}. Choose one of {', '.join(TYPES)}.")
    return TYPES[name]
