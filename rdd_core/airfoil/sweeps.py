"""Getting answers out of XFOIL, whose Newton iteration needs a good start and often lacks one."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.xfoil import ANGLE, CL, COLUMNS, FINER_PANELS, PANELS, Xfoil

_STALL_ANGLES = (0, 2, 4, *range(5, 29))  # [deg]
_RUN_UP = 2.0  # [deg] before the last good angle, from which a second try starts
_WIDEST_GAP = 3.0  # [deg] of failed angles, after which a sweep is given up
_PAST_PEAK = 3  # angles with less lift, after which the peak is taken for the stall
_HIDDEN_LIFT = 0.03  # the most that a gap beside the peak may hide


def solve(
    program: Xfoil,
    outline: NDArray,
    flow: Flow,
    *,
    angle: float = 0.0,
    cl: float | None = None,
    panels: int = PANELS,
) -> NDArray | None:
    """One row of `COLUMNS` at a lift coefficient or else at an angle [deg], or None.

    A case that does not converge from a cold start is approached again from a lower lift.
    """
    if cl is None:
        side = 1 if angle >= 0 else -1
        tries = [[f"alfa {angle - side * short}" for short in way] for way in ([0], [2, 1, 0.5, 0])]
        column, wanted = ANGLE, angle
    else:
        tries = [[f"cl {cl * share}" for share in way] for way in ([1], [0.7, 0.85, 0.95, 1])]
        column, wanted = CL, cl
    for steps in tries:
        rows, _ = program.polar(outline, flow, steps, panels)
        if len(rows) and abs(rows[-1, column] - wanted) < 1e-3:
            return rows[-1]
    return None


def sweep(program: Xfoil, outline: NDArray, flow: Flow, angles: Sequence[float]) -> NDArray:
    """(k, `COLUMNS`) at those of these angles [deg] that converge, in rising order.

    It works outwards from the angle nearest to 0°, where a cold start is safest.
    """
    ordered = sorted(angles)
    middle = int(np.abs(ordered).argmin())
    up = list(_outwards(program, outline, flow, ordered[middle:]))
    origin = up[0][ANGLE] if up else None
    down = list(_outwards(program, outline, flow, ordered[:middle][::-1], origin))
    return np.reshape([*down[::-1], *up], (-1, len(COLUMNS)))


def stall(program: Xfoil, outline: NDArray, flow: Flow) -> tuple[float, float] | None:
    """The greatest lift coefficient and its angle [deg], or None if XFOIL does not show them."""
    rows: list[NDArray] = []
    for row in _outwards(program, outline, flow, _STALL_ANGLES):
        rows.append(row)
        if len(rows) - 1 - np.argmax([each[CL] for each in rows]) >= _PAST_PEAK:
            break
    return peak(np.reshape(rows, (-1, len(COLUMNS))))


def peak(rows: NDArray) -> tuple[float, float] | None:
    """The top of a lift curve in steps of 1° and its angle, unless missing rows could hide it."""
    angles, lift = rows[:, ANGLE], rows[:, CL]
    top = int(lift.argmax()) if len(rows) else 0
    if top == 0:
        return None
    before, rise = angles[top] - angles[top - 1], lift[top] - lift[top - 1]
    after = angles[top + 1] - angles[top] if top + 1 < len(rows) else _WIDEST_GAP
    # Near the stall a lift curve bends down, so across a gap it stays under its last slope.
    if after > 1 and rise / before * after > _HIDDEN_LIFT:
        return None
    if after > 1:
        return float(lift[top]), float(angles[top])
    bend, slope, _ = np.polyfit(angles[top - 1 : top + 2] - angles[top], lift[top - 1 : top + 2], 2)
    return float(lift[top]), float(angles[top] - slope / (2 * bend))


def _outwards(
    program: Xfoil,
    outline: NDArray,
    flow: Flow,
    angles: Sequence[float],
    origin: float | None = None,
) -> Iterator[NDArray]:
    """The rows of those angles that converge, which lead away from `origin`, or from the first.

    A failed step leaves a boundary layer that spoils the next ones. So XFOIL is started afresh,
    and creeps up on that angle from the last good one, then once more on other panels.
    """
    waiting, good = list(angles), origin
    tries = [([], PANELS)] if origin is None else [([origin], PANELS)]
    tries += _second_tries(good, waiting[0]) if waiting else []
    widest = np.abs(np.diff(waiting)).max(initial=_WIDEST_GAP)
    reached = waiting[0] if waiting else 0.0
    while waiting and abs(waiting[0] - reached) <= widest:
        approach, panels = tries.pop(0)
        steps, remaining = [f"alfa {angle:.4f}" for angle in (*approach, *waiting)], len(waiting)
        with contextlib.closing(program.march(outline, flow, steps, panels)) as rows:
            for row in itertools.islice(rows, len(approach), None):
                if row is None:
                    break
                good = reached = waiting.pop(0)
                yield row
        if len(waiting) == remaining and not tries:
            waiting.pop(0)
        if waiting and len(waiting) < remaining:
            tries = _second_tries(good, waiting[0])


def _second_tries(good: float | None, angle: float) -> list[tuple[list[float], int]]:
    """Ways to reach an angle from the last `good` one: the angles to pass, and the panels."""
    if good is None:
        return [([], FINER_PANELS), ([angle + _RUN_UP, angle + _RUN_UP / 2], PANELS)]
    run_up = good - np.sign(angle - good) * _RUN_UP
    creep = [run_up, *np.linspace(good, angle, 4)[:-1]]
    return [(creep, PANELS), ([run_up], FINER_PANELS)]
