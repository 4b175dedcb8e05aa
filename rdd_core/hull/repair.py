"""Moves hull vectors into the feasible and fair set, changing as little as it readily can.

The groups of rules are taken in order. Where one is broken, the columns that it governs move
along a straight line towards a plain shape that meets it, and stop just inside. The rules are the
only knowledge of the form that this uses.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import curves as c
from rdd_core.hull import parameters as p
from rdd_core.hull import rules as r
from rdd_core.hull.parameters import BOUNDS
from rdd_core.hull.rules import TOLERANCE
from rdd_core.runtime.kernels import formula, kernel, padded, run_rows

_MARGIN = 1e-4  # of the way to the plain shape; a repaired hull then survives rounding to float32
_SECANT_STEPS = 8


class _Step(NamedTuple):
    group: int
    plain: dict[int, float]  # the columns to move, and where to
    rules: tuple[int, ...] = ()  # to be met; by default, all of the group's


_STEPS = (
    _Step(r.PRINCIPAL, {p.LB: 0.05, p.LS: 0.05}),
    _Step(r.MIDSHIP, {p.BETA: 0.0}, (2, 6)),
    _Step(r.MIDSHIP, {p.BETA: 0.0, p.RC: 0.0, p.RK: 0.0}, tuple(range(2, 8))),
    _Step(r.STEM, {p.KAPPA_BOW: 0.5, p.ABOW: 0, p.BBOW: 0, p.ADEL_BOW: 0, p.BDEL_BOW: 0}),
    _Step(r.ANGLES, {p.ADRFT: 0.0, p.BDRFT: 0.0, p.CDRFT: 20.0}),
    _Step(r.BOW_WIDTH, {p.ADRFT: 0.0, p.BDRFT: 0.0, p.CDRFT: 3.0}),
    _Step(r.BOW_BULB, {p.HBB: 0.0}, (36,)),
    _Step(r.BOW_BULB, {p.BBB: 0.0}, (37, 38)),
    _Step(r.BOW_BULB_WIDTH, {p.BBB: 0.0}),
    _Step(r.BOW_BULB, {p.LBB: 0.2, p.LBBM: 1.0}, (39, 40)),
    _Step(r.BOW_BULB_SLOT, {p.LBB: 0.2, p.LBBM: 1.0}),
    _Step(r.STERN_BULB, {p.HSBOA: 0.0}, (45,)),
    _Step(r.STERN_BULB, {p.HSB: 0.0}, (42,)),
    _Step(r.STERN_BULB, {p.BSB: 0.0}, (43, 44)),
    _Step(r.STERN_BULB_WIDTH, {p.BSB: 0.0}),
    _Step(r.STERN_BULB, {p.LSBM: 1.0}, (r.CUT_OFF,)),
    _Step(
        r.STERN_BULB, {p.KAPPA_SB: 1, p.ADEL_STERN: 0, p.BDEL_STERN: 0}, (46, 47, 48, r.BULB_STEP)
    ),
    _Step(r.STERN, {p.KAPPA_STERN: 0.5, p.ATRANS: 0, p.ADEL_STERN: 0, p.BDEL_STERN: 0}),
    _Step(r.TRANSOM, {p.BETA_TRANS: 0.0}, (30, 34)),
    _Step(r.TRANSOM, {p.BETA_TRANS: 0, p.RC_TRANS: 0, p.RK_TRANS: 0, p.BC_TRANS: 0}),
    _Step(r.TRANSOM_WIDTH, {p.BS: 0.0}),
)


_GROUP = np.array([step.group for step in _STEPS])
_FIRST_LINKED = _GROUP.tolist().index(r.BOW_BULB)  # steps from here on can disturb one another
_RULES = padded([step.rules or r.GROUP_RULES[step.group] for step in _STEPS], -1)
_COLUMNS = padded([tuple(step.plain) for step in _STEPS], -1)
_PLAIN = padded([tuple(step.plain.values()) for step in _STEPS], 0.0)


def repair(vectors: ArrayLike) -> NDArray:
    """Repaired copies (n, 45) of hull vectors.

    Bits are rounded, columns clipped to BOUNDS, and unused bulb columns zeroed. LOA, Bd and Dd
    are never changed, nor is a feasible and fair hull within the bounds. Repairing twice equals
    repairing once. The result moves continuously with the input, except where a bit or one of
    Ship-D's rules jumps. A bulb that cannot be made to fit is removed, and an elliptic run that
    cannot lose its step becomes a parabola.

    A row with NaN in a column in use is only clipped. Test the results with `violation`: a few,
    mostly with Bd or Dd far out of bounds, stay infeasible.
    """
    v = np.array(p.as_vectors(vectors))

    def run(v: NDArray) -> None:
        _repair_all(v, np.empty((2, r.RULES + _COLUMNS.shape[1])))

    run_rows(run, (v,), grain=256)
    return v


@formula
def _tidy(v: NDArray) -> None:
    for column in range(len(v)):
        if column != p.LOA and column != p.BD and column != p.DD:
            v[column] = c.clamp(v[column], BOUNDS[column, 0], BOUNDS[column, 1])
    for column in p.BIT_COLUMNS:
        if not math.isnan(v[column]):
            v[column] = 1.0 if c.is_set(v[column]) else 0.0
    for column in range(p.LBB, len(v)):
        if v[p.BIT_BB if column <= p.RBB else p.BIT_SB] == 0:
            v[column] = 0.0


@formula
def _feature_bit(group: int) -> int:
    """The bit without which a group's rules do not apply, or -1."""
    if group >= r.BOW_BULB:
        return p.BIT_BB if group < r.STERN_BULB else p.BIT_SB
    return p.BIT_EP_T if group == r.TRANSOM_WIDTH else -1


@formula
def _holds(step: int, g: NDArray) -> bool:
    for rule in _RULES[step]:
        if rule < 0:
            break
        if not g[rule] <= TOLERANCE:
            return False
    return True


@formula
def _check(step: int, v: NDArray, midship: c.Section, g: NDArray) -> bool:
    group = _GROUP[step]
    r.check(group, v, c.midship_section(v) if group == r.MIDSHIP else midship, g)
    return _holds(step, g)


@formula
def _plain_value(step: int, index: int, v: NDArray, midship: c.Section) -> float:
    """The table's value, except for columns that must stay clear of 0."""
    column = _COLUMNS[step, index]
    if column == p.RK:
        return math.copysign(1e-5, v[p.RK])
    if column == p.BC_TRANS:
        half_width = c.section_half_breadth(midship, c.transom_foot(v)) / 2
        return min(2 * half_width / p.MODEL_LENGTH, BOUNDS[p.BC_TRANS, 1])
    return _PLAIN[step, index]


@formula
def _pull(step: int, v: NDArray, midship: c.Section, g: NDArray, at_plain: NDArray) -> bool:
    """Move a step's columns until its rules hold; if they never would, move nothing.

    `g` holds the rules' values at the start; `at_plain` is scratch space of the same size.
    """
    columns = _COLUMNS[step]
    count = 0
    while columns[count] >= 0:
        count += 1
    # The places past the rules hold the two ends of the line.
    start, plain = g[r.RULES :], at_plain[r.RULES :]
    for index in range(count):
        start[index], plain[index] = v[columns[index]], _plain_value(step, index, v, midship)
    for index in range(count):
        v[columns[index]] = plain[index]
    possible = _check(step, v, midship, at_plain)
    moved = 0.0
    for attempt in range(_SECANT_STEPS):
        if possible:
            # Most rules are linear along the line, so the first secant step is usually the last.
            share = 0.0
            for rule in _RULES[step]:
                if rule >= 0 and not g[rule] <= TOLERANCE:
                    share = max(g[rule] / (g[rule] - at_plain[rule]), share)
            # The others could make it overshoot by far, so it is capped; both limits loosen.
            share = min(share * (1 + 0.25 * attempt**2) + _MARGIN, 0.2 + 0.15 * attempt)
            last = attempt == _SECANT_STEPS - 1
            moved = moved + (1 - moved) * share if share < 1 and not last else 1.0
        for index in range(count):
            value = start[index] + moved * (plain[index] - start[index])
            v[columns[index]] = plain[index] if moved == 1 else value
        if not possible or _check(step, v, midship, g):
            break
    return possible


@formula
def _settle_jumps(v: NDArray, midship: c.Section, g: NDArray) -> None:
    """Meet the bulb rules that jump rather than pass through 0."""
    if r.bulb_has_no_seat(v):
        v[p.BIT_BB] = v[p.BIT_SB] = 0.0
    turn = c.vertex(v[p.ADEL_BOW], v[p.BDEL_BOW])
    if c.is_set(v[p.BIT_BB]) and 0 <= turn <= v[p.WL] * (1 + 1e-12):
        r.check(int(r.BOW_BULB), v, midship, g)
        if g[41] > TOLERANCE and turn > 0.7 * v[p.WL] > BOUNDS[p.WL, 0]:
            v[p.WL] = turn * (1 - _MARGIN)
        elif g[41] > TOLERANCE:
            v[p.BIT_BB] = 0.0


@formula
def _repair_once(v: NDArray, first: int, g: NDArray, at_plain: NDArray) -> bool:
    """One pass through the steps from `first`; returns whether a feature's step moved anything."""
    midship = c.midship_section(v)
    checked, touched = -1, False
    for step in range(first, len(_GROUP)):
        if step == _FIRST_LINKED:
            _settle_jumps(v, midship, g)
        group, bit = _GROUP[step], _feature_bit(_GROUP[step])
        if bit >= 0 and not c.is_set(v[bit]):
            continue
        if _holds(step, g) if group == checked else _check(step, v, midship, g):
            checked = group
        else:
            checked = -1
            touched |= bit >= 0
            if not _pull(step, v, midship, g, at_plain) and bit >= 0:
                v[bit] = 0.0
            midship = c.midship_section(v) if group == r.MIDSHIP else midship
    return touched


@kernel
def _repair_all(v: NDArray, scratch: NDArray) -> None:
    for i in range(len(v)):
        _tidy(v[i])
        if not c.has_shape(v[i]):
            continue
        if abs(v[i, p.RK]) * c.depth(v[i]) < 1e-8:
            v[i, p.RK] = 1e-5
        for again in range(6):
            if not _repair_once(v[i], _FIRST_LINKED if again else 0, scratch[0], scratch[1]):
                break
        _tidy(v[i])
