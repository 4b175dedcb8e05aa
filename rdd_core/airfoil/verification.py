"""Sections at a brief's operating points, by XFOIL."""

import contextlib
import threading
from collections.abc import Callable, Collection, Sequence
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
from rdd_core.airfoil.xfoil import ANGLE, CD, CL, FINER_PANELS, FINEST_PANELS, PANELS
from rdd_core.briefs.schema import Brief
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.runtime import parallel

AGREEMENT = 0.03
"""A result counts only if drag and L/D change by less than this on a finer panelling."""

_PANELLING_SECONDS, _SWEEP_SECONDS = 0.08, 0.6
_FLAP_DECIMALS = 2  # so that a chosen angle does not depend on the batch that its design is in
_NOT_CONVERGED = "XFOIL did not converge"
_DISAGREES = f"XFOIL differs by over {AGREEMENT:.0%} between {PANELS} and {FINEST_PANELS} panels"
_COLUMNS = (*xfoil.COLUMNS, "flap", "cl_max", "stall_margin")


@dataclass(frozen=True)
class _Case:
    """An outline's bytes, and its points with their flaps chosen. The `edges` of bands follow."""

    outline: bytes
    points: tuple[OperatingPoint, ...]
    edges: int
    with_stall: bool


@dataclass(frozen=True)
class _Outcome:
    """(points, `_COLUMNS`) if every point converged, and why they do not count if they do not."""

    rows: NDArray | None
    failure: str = ""


_solved: LRUCache[_Case, _Outcome] = LRUCache(512)  # a start or a reference is asked for often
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

    def metrics(tables: list[NDArray | None]) -> dict[str, Tensor]:
        table = torch.tensor(np.array([blank if t is None else t for t in tables])).float()
        columns = zip(_COLUMNS, table.unbind(2), strict=True)
        return derived({n: v for n, v in columns if with_stall or n not in STALL_METRICS}, points)

    return Verification(
        metrics([None if outcome.failure else outcome.rows for outcome in outcomes]),
        [outcome.failure for outcome in outcomes],
        metrics([outcome.rows for outcome in outcomes]),
    )


def _outcomes(cases: Sequence[_Case]) -> list[_Outcome]:
    with _solved_lock:
        known = {case: _solved[case] for case in cases if case in _solved}
    if waiting := [case for case in dict.fromkeys(cases) if case not in known]:
        with parallel.pool() as pool, contextlib.ExitStack() as stack:
            program = None if pool.remote else stack.enter_context(xfoil.started())
            for index, outcome in pool.finishing(partial(_verify_anywhere, program), waiting):
                known[waiting[index]] = outcome
    with _solved_lock:
        _solved.update({case: found for case, found in known.items() if found.rows is not None})
    return [known[case] for case in cases]


def _verify_anywhere(program: xfoil.Xfoil | None, case: _Case) -> _Outcome:
    """A cluster's worker gets no `program`, since it cannot draw on this machine's display."""
    if not xfoil.installed():
        return _Outcome(None, "XFOIL is not installed on the worker")
    with contextlib.nullcontext(program) if program else xfoil.started() as running:
        outcome = _verify_one(running, case)
        return _Outcome(None, running.fault or outcome.failure) if outcome.rows is None else outcome


def _verify_one(program: xfoil.Xfoil, case: _Case) -> _Outcome:
    shape = cache(partial(flapped, np.frombuffer(case.outline).reshape(-1, 2)))

    @cache
    def stall(flow: Flow, flap: float, hinge: float) -> tuple[float, float] | None:
        return sweeps.stall(program, shape(flap, hinge), flow)

    rows: list[NDArray] = []
    doubt = ""
    for index, point in enumerate(case.points):
        angle = point.angle + (0 if point.angle_of is None else rows[point.angle_of][ANGLE])
        outline = shape(point.flap, point.hinge)
        solve = partial(sweeps.solve, program, outline, point.flow, angle=angle, cl=point.cl)
        is_edge = index >= len(case.points) - case.edges
        row, failure = _either(solve) if is_edge else _confirmed(solve)
        if row is None:
            return _Outcome(None, failure)
        doubt, peak = doubt or failure, (np.nan, np.nan)
        if case.with_stall and not is_edge:
            if not (found := stall(point.flow, point.flap, point.hinge)):
                return _Outcome(None, f"{_NOT_CONVERGED} up to the stall")
            peak = found
        rows.append(np.append(row, [point.flap, peak[0], peak[1] - row[ANGLE]]))
    return _Outcome(np.array(rows), doubt)


def _either(solve: Callable[..., NDArray | None]) -> tuple[NDArray | None, str]:
    """A row on whichever panelling converges, which is enough for the edge of a band."""
    for panels in (PANELS, FINER_PANELS):
        if (row := solve(panels=panels)) is not None:
            return row, ""
    return None, _NOT_CONVERGED


def _confirmed(solve: Callable[..., NDArray | None]) -> tuple[NDArray | None, str]:
    """A row if there is any, and why it does not count if a finer panelling does not confirm it.

    The usual panels can be too few for a bubble on a sharp nose. Two finer panellings may then
    confirm each other, and the row is the one with most drag, so that it flatters on none.
    """
    usual, finer = solve(panels=PANELS), solve(panels=FINER_PANELS)
    if usual is None or finer is None:
        return finer if usual is None else usual, _NOT_CONVERGED
    if _agree(usual, finer):
        return usual, ""
    finest = solve(panels=FINEST_PANELS)
    if finest is not None and _agree(finer, finest):
        return max(usual, finer, key=lambda row: row[CD]), ""
    return (usual + finer) / 2, _DISAGREES


def _agree(row: NDArray, finer: NDArray) -> bool:
    drag_ratio = finer[CD] / row[CD]
    lift_ratio = finer[CL] / row[CL] if abs(row[CL]) > 0.1 else 1.0
    return max(abs(drag_ratio - 1), abs(lift_ratio / drag_ratio - 1)) <= AGREEMENT
