"""Sections at a brief's operating points, by XFOIL."""

import contextlib
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.airfoil import geometry, xfoil
from rdd_core.airfoil.aerodynamics import derived
from rdd_core.airfoil.points import OperatingPoint, operating_points
from rdd_core.briefs.schema import Brief
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.runtime import parallel

PANELS, FINER_PANELS = 160, 200
AGREEMENT = 0.03
"""A result counts only if drag and L/D change by less than this on the finer panelling."""

_POINT_SECONDS, _SWEEP_SECONDS = 0.16, 1.5
_NOT_CONVERGED = "XFOIL did not converge"


class XfoilVerifier(Verifier):
    name = xfoil.NAME

    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        return len(brief.points) * (_SWEEP_SECONDS if "cl_max" in wanted else _POINT_SECONDS)

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        return verify(x.cpu().numpy(), operating_points(brief), wanted)


def verify(
    sections: NDArray, points: Sequence[OperatingPoint], wanted: Collection[str]
) -> Verification:
    """Stall margin, L/D sensitivity and confidence stay NeuralFoil's."""
    names = [*xfoil.COLUMNS, *(["cl_max"] if "cl_max" in wanted else [])]
    with parallel.pool() as pool, contextlib.ExitStack() as stack:
        program = None if pool.remote else stack.enter_context(xfoil.started())
        task = partial(_verify_anywhere, program, points, "cl_max" in wanted)
        finished = dict(pool.finishing(task, list(geometry.outlines(sections))))
    outcomes = [finished[index] for index in range(len(sections))]
    blank = np.full((len(points), len(names)), np.nan)
    table = torch.tensor(np.array([blank if isinstance(o, str) else o for o in outcomes])).float()
    metrics = derived(dict(zip(names, table.unbind(2), strict=True)), points)
    return Verification(metrics, [o if isinstance(o, str) else "" for o in outcomes])


def solve(
    program: xfoil.Xfoil, outline: NDArray, point: OperatingPoint, angle: float, panels: int
) -> NDArray | None:
    """One row of `xfoil.COLUMNS` from a cold start, or None.

    A lift that does not converge at once is approached again from a lower one, because the first
    guess of its angle is inviscid and can be far out.
    """
    if point.cl is None:
        rows, _ = program.polar(outline, point.flow, [f"alfa {angle}"], panels)
        return rows[-1] if len(rows) else None
    for shares in ([1], [0.7, 0.85, 0.95, 1]):
        steps = [f"cl {point.cl * share}" for share in shares]
        rows, _ = program.polar(outline, point.flow, steps, panels)
        if len(rows) and abs(rows[-1, 1] - point.cl) < 1e-3:
            return rows[-1]
    return None


def _verify_anywhere(
    program: xfoil.Xfoil | None,
    points: Sequence[OperatingPoint],
    with_stall: bool,
    outline: NDArray,
) -> NDArray | str:
    """A cluster's worker gets no `program`, since it cannot draw on this machine's display."""
    if not xfoil.installed():
        return "XFOIL is not installed on the worker"
    with contextlib.nullcontext(program) if program else xfoil.started() as running:
        return _verify_one(running, outline, points, with_stall)


def _verify_one(
    program: xfoil.Xfoil, outline: NDArray, points: Sequence[OperatingPoint], with_stall: bool
) -> NDArray | str:
    """(points, columns), or why there are none."""
    rows: list[NDArray] = []
    for point in points:
        angle = point.angle + (0 if point.angle_of is None else rows[point.angle_of][0])
        row = solve(program, outline, point, angle, PANELS)
        finer = None if row is None else solve(program, outline, point, angle, FINER_PANELS)
        if row is None or finer is None:
            return _NOT_CONVERGED
        drag_ratio = finer[2] / row[2]
        lift_ratio = finer[1] / row[1] if abs(row[1]) > 0.1 else 1.0
        if max(abs(drag_ratio - 1), abs(lift_ratio / drag_ratio - 1)) > AGREEMENT:
            return f"XFOIL differs by over {AGREEMENT:.0%} at {PANELS} and {FINER_PANELS} panels"
        if with_stall:
            lift = program.polar(outline, point.flow, ["aseq 0 24 1"], PANELS)[0][:, 1]
            falls = np.flatnonzero(np.diff(lift) < 0)
            if not len(falls):
                return f"{_NOT_CONVERGED} up to the stall"
            row = np.append(row, lift[falls[0]])
        rows.append(row)
    return np.array(rows)
