"""Sections at a brief's operating points, by XFOIL."""

import contextlib
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.airfoil import geometry, sweeps, xfoil
from rdd_core.airfoil.aerodynamics import STALL_METRICS, derived, flap_angles
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.outline import flapped
from rdd_core.airfoil.points import OperatingPoint, band_edges, operating_points
from rdd_core.airfoil.xfoil import ANGLE, CD, CL, FINER_PANELS, PANELS
from rdd_core.briefs.schema import Brief
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.runtime import parallel

AGREEMENT = 0.03
"""A result counts only if drag and L/D change by less than this on the finer panelling."""

_PANELLING_SECONDS, _SWEEP_SECONDS = 0.08, 0.6
_FLAP_DECIMALS = 2  # so that a chosen angle does not depend on the batch that its design is in
_NOT_CONVERGED = "XFOIL did not converge"
_COLUMNS = (*xfoil.COLUMNS, "flap", "cl_max", "stall_margin")


@dataclass(frozen=True)
class _Case:
    """An outline's bytes, and its points with their flaps chosen. The `edges` of bands follow."""

    outline: bytes
    points: tuple[OperatingPoint, ...]
    edges: int
    with_stall: bool


_solved: LRUCache[_Case, NDArray] = LRUCache(512)  # a start or a reference is asked for often
_solved_lock = threading.Lock()


class XfoilVerifier(Verifier):
    name = xfoil.NAME

    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        points = operating_points(brief)
        seconds = _PANELLING_SECONDS * (2 * len(points) + len(band_edges(points)))
        if STALL_METRICS.isdisjoint(wanted):
            return seconds
        curves = {(p.flow, p.flap, p.flap_range and p.cl) for p in points}
        return seconds + _SWEEP_SECONDS * len(curves)

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        return self.verify_outlines(x, [None] * len(x), brief, wanted)

    def verify_outlines(
        self, x: Tensor, outlines: Sequence[NDArray | None], brief: Brief, wanted: Collection[str]
    ) -> Verification:
        return verify(x.cpu().numpy(), operating_points(brief), wanted, outlines)


def verify(
    sections: NDArray,
    points: Sequence[OperatingPoint],
    wanted: Collection[str],
    outlines: Sequence[NDArray | None] = (),
) -> Verification:
    """XFOIL's figures of (n, 18) sections. L/D sensitivity and confidence stay NeuralFoil's.

    Args:
        outlines: for each section that is only a fit, the (m, 2) points to solve in its place.
    """
    every, with_stall = [*points, *band_edges(points)], not STALL_METRICS.isdisjoint(wanted)
    flaps = flap_angles(torch.tensor(sections).float(), every).double().numpy()
    cases = []
    for fit, own, angles in zip(
        geometry.outlines(sections), outlines or [None] * len(sections), flaps, strict=True
    ):
        chosen = zip(every, angles.round(_FLAP_DECIMALS).tolist(), strict=True)
        fixed = tuple(replace(point, flap=flap) for point, flap in chosen)
        outline = np.asarray(fit if own is None else own, float).tobytes()
        cases.append(_Case(outline, fixed, len(every) - len(points), with_stall))
    outcomes = _outcomes(cases)
    blank = np.full((len(every), len(_COLUMNS)), np.nan)
    table = torch.tensor(np.array([blank if isinstance(o, str) else o for o in outcomes])).float()
    columns = zip(_COLUMNS, table.unbind(2), strict=True)
    found = {name: values for name, values in columns if with_stall or name not in STALL_METRICS}
    return Verification(derived(found, points), [o if isinstance(o, str) else "" for o in outcomes])


def _outcomes(cases: Sequence[_Case]) -> list[NDArray | str]:
    with _solved_lock:
        known: dict[_Case, NDArray | str] = {c: _solved[c] for c in cases if c in _solved}
    if waiting := [case for case in dict.fromkeys(cases) if case not in known]:
        with parallel.pool() as pool, contextlib.ExitStack() as stack:
            program = None if pool.remote else stack.enter_context(xfoil.started())
            for index, outcome in pool.finishing(partial(_verify_anywhere, program), waiting):
                known[waiting[index]] = outcome
    with _solved_lock:
        _solved.update({case: rows for case, rows in known.items() if not isinstance(rows, str)})
    return [known[case] for case in cases]


def _verify_anywhere(program: xfoil.Xfoil | None, case: _Case) -> NDArray | str:
    """A cluster's worker gets no `program`, since it cannot draw on this machine's display."""
    if not xfoil.installed():
        return "XFOIL is not installed on the worker"
    with contextlib.nullcontext(program) if program else xfoil.started() as running:
        outcome = _verify_one(running, case)
        return (running.fault or outcome) if isinstance(outcome, str) else outcome


def _verify_one(program: xfoil.Xfoil, case: _Case) -> NDArray | str:
    """(points, `_COLUMNS`), or why there are none."""
    shape = cache(partial(flapped, np.frombuffer(case.outline).reshape(-1, 2)))

    @cache
    def stall(flow: Flow, flap: float, hinge: float) -> tuple[float, float] | None:
        return sweeps.stall(program, shape(flap, hinge), flow)

    rows: list[NDArray] = []
    for index, point in enumerate(case.points):
        angle = point.angle + (0 if point.angle_of is None else rows[point.angle_of][ANGLE])
        outline = shape(point.flap, point.hinge)
        solve = partial(sweeps.solve, program, outline, point.flow, angle=angle, cl=point.cl)
        row, peak = solve(panels=PANELS), (np.nan, np.nan)
        if index >= len(case.points) - case.edges:  # for which either panelling will do
            row = solve(panels=FINER_PANELS) if row is None else row
        elif row is not None:
            if doubt := _disagreement(row, solve(panels=FINER_PANELS)):
                return doubt
            if case.with_stall:
                if not (found := stall(point.flow, point.flap, point.hinge)):
                    return f"{_NOT_CONVERGED} up to the stall"
                peak = found
        if row is None:
            return _NOT_CONVERGED
        rows.append(np.append(row, [point.flap, peak[0], peak[1] - row[ANGLE]]))
    return np.array(rows)


def _disagreement(row: NDArray, finer: NDArray | None) -> str:
    """Why the finer panelling does not confirm a row, or "" if it does."""
    if finer is None:
        return _NOT_CONVERGED
    drag_ratio = finer[CD] / row[CD]
    lift_ratio = finer[CL] / row[CL] if abs(row[CL]) > 0.1 else 1.0
    if max(abs(drag_ratio - 1), abs(lift_ratio / drag_ratio - 1)) > AGREEMENT:
        return f"XFOIL differs by over {AGREEMENT:.0%} at {PANELS} and {FINER_PANELS} panels"
    return ""
