"""Whether hulls are feasible (Ship-D's 49 constraints) and fair (free of the form's defects).

Every function takes (n, 45) vectors. Verdicts do not depend on LOA. A vector that is not finite,
or has no length or depth, gets NaN values, and NaN counts as a broken rule.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import curves as c
from rdd_core.hull.parameters import as_vectors
from rdd_core.hull.rules import CONSTRAINTS, GROUP_TABLE, GROUPS, RULES, TOLERANCE, check
from rdd_core.runtime.kernels import kernel, run_rows

CONSTRAINT_NAMES = (
    "entrance and run together are longer than the hull",
    "the design draft is above the deck",
    "the midship side is flatter than the bottom",
    "the midship bilge radius is negative",
    "the midship chine beam is negative",
    "the midship chine is below the keel",
    "the midship bilge starts outside the chine",
    "the midship keel and bilge arcs overlap",
    "the midship keel radius is zero",
    "the keel starts aft of the fore shoulder",
    "the entrance angle at the keel is over 90°",
    "the entrance angle at the keel is negative",
    "the entrance angle at the deck is over 90°",
    "the entrance angle at the deck is negative",
    "the entrance angle between keel and deck is over 90°",
    "the entrance angle between keel and deck is negative",
    "the forefoot is ahead of the hull",
    "the forefoot is aft of the start of the keel",
    "the forefoot is below the keel",
    "the forefoot is above the deck",
    "the stem is aft of the fore shoulder at the deck",
    "the stem is aft of the fore shoulder at the forefoot",
    "the stem is aft of the fore shoulder where the shoulder turns",
    "the stem is aft of the fore shoulder where the stem turns",
    "the keel ends ahead of the aft shoulder",
    "the transom foot is ahead of the aft shoulder",
    "the stern is ahead of the aft shoulder where the shoulder turns",
    "the stern is ahead of the aft shoulder at the deck",
    "the keel ends aft of the transom foot",
    "the transom chine is outside the midship section",
    "the transom side is flatter than its bottom",
    "the transom bilge radius is negative",
    "the transom chine beam is negative",
    "the transom chine is below the keel",
    "the transom bilge starts outside its chine",
    "the transom keel and bilge arcs overlap",
    "the bow bulb's axis is higher than the keel radius",
    "the bow bulb is wider than the keel radius",
    "the bow bulb is wider than the hull at its axis",
    "the bow bulb's rounding starts aft of the fore shoulder at the keel",
    "the bow bulb's rounding starts aft of the fore shoulder at the design draft",
    "the fore shoulder turns within the bow bulb's heights, aft of its rounding",
    "the stern bulb's axis is higher than the keel radius",
    "the stern bulb is wider than the keel radius",
    "the stern bulb is wider than the hull at its axis",
    "the stern bulb reaches above the transom foot",
    "the stern bulb's rounding starts ahead of the aft shoulder at the keel",
    "the stern bulb's rounding starts ahead of the aft shoulder at its top",
    "the stern bulb's rounding starts ahead of the aft shoulder where the shoulder turns",
)
"""What is wrong when each constraint is broken, in Ship-D's order."""

FAIRNESS_NAMES = (
    "the bow bulb cuts a slot through the entrance",
    "the stern bulb cuts the run off square",
    "the stern bulb makes a step at the aft shoulder",
    "the elliptic run steps out at the aft shoulder, as the transom is wider than midship",
    "the bow is over 5% wider than midship",
    "the bow bulb stands out of the midship section, which makes a slot or a step",
    "the stern bulb stands out of the midship section, which makes a step",
)
"""What is wrong when each fairness rule is broken."""

# About the typical size of a breach among uniform draws, so that no rule drowns the others.
_SCALES = np.ones(RULES)
_SCALES[[0, 9, 16, 17, *range(20, 29), 39, 40, 41, 46, 47, 48]] = 2.0  # lengths along the hull
_SCALES[[*range(2, 9), *range(30, 39), *range(42, 46)]] = 0.5  # lengths in a section
_SCALES[CONSTRAINTS:] = 0.1, 0.1, 0.2, 0.5, 0.5, 1.0, 1.0


def constraints(vectors: ArrayLike) -> NDArray:
    """Ship-D's constraint values (n, 49), met when ≤ TOLERANCE [m at 10 m length, or rad]."""
    return _rule_values(vectors)[:, :CONSTRAINTS]


def fairness(vectors: ArrayLike) -> NDArray:
    """Dimensionless values (n, 7) of FAIRNESS_NAMES, fair when ≤ TOLERANCE.

    Each passes through 0 continuously. They describe feasible hulls; a rule about a bulb that
    the hull lacks is -1.
    """
    return _rule_values(vectors)[:, CONSTRAINTS:]


def is_feasible(vectors: ArrayLike) -> NDArray:
    """(n,) true where all 49 constraints are met."""
    return np.all(constraints(vectors) <= TOLERANCE, axis=1)


def is_fair(vectors: ArrayLike) -> NDArray:
    """(n,) true where all fairness rules are met. Feasibility is a separate test."""
    return np.all(fairness(vectors) <= TOLERANCE, axis=1)


def violation(vectors: ArrayLike) -> NDArray:
    """(n,) sum of log(1 + breach / its typical size); exactly 0 when feasible and fair."""
    return _violation(vectors, tuple(range(GROUPS)), np.inf)


def group_holds(vectors: ArrayLike, groups: tuple[int, ...]) -> NDArray:
    """(n,) true where all rules of these groups (see `rules`) are met."""
    return _violation(vectors, groups, 0.0) == 0


def broken_rules(vectors: ArrayLike) -> list[list[str]]:
    """For each hull, its broken constraints in words or, if it has none, its unfair features."""
    names = np.array(CONSTRAINT_NAMES + FAIRNESS_NAMES)
    reports = []
    for values in _rule_values(vectors):
        broken = ~(values <= TOLERANCE)
        if broken[:CONSTRAINTS].any():
            broken[CONSTRAINTS:] = False
        shapeless = ["a value is not a finite number, or length or depth is not positive"]
        reports.append(shapeless if np.isnan(values).all() else names[broken].tolist())
    return reports


def _rule_values(vectors: ArrayLike) -> NDArray:
    v = as_vectors(vectors)
    values = np.full((len(v), RULES), np.nan)
    run_rows(_check_groups, (v, np.empty(len(v)), values), np.arange(GROUPS), np.inf, grain=512)
    return values


def _violation(vectors: ArrayLike, groups: tuple[int, ...], enough: float) -> NDArray:
    v = as_vectors(vectors)
    totals = np.empty(len(v))

    def run(v: NDArray, totals: NDArray) -> None:
        _check_groups(v, totals, np.empty((1, RULES)), np.array(groups), enough)

    run_rows(run, (v, totals), grain=512)
    return totals


@kernel
def _check_groups(
    v: NDArray, totals: NDArray, values: NDArray, groups: NDArray, enough: float
) -> None:
    """Sum the breaches until they pass `enough`. `values` has a row a hull, or one for all."""
    for i in range(len(v)):
        totals[i] = math.nan
        if not c.has_shape(v[i]):
            continue
        midship, g, total = c.midship_section(v[i]), values[min(i, len(values) - 1)], 0.0
        for group in groups:
            check(group, v[i], midship, g)
            for rule in GROUP_TABLE[group]:
                if rule < 0:
                    break
                if not g[rule] <= TOLERANCE:
                    total += math.log1p((g[rule] - TOLERANCE) / _SCALES[rule])
            if total > enough:
                break
        totals[i] = total
