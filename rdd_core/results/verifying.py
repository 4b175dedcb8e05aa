"""Checking the best designs of a run by its domain's verifier."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.problems import baseline as baselines
from rdd_core.problems.problem import Problem, Values
from rdd_core.problems.summary import TrainingSummary
from rdd_core.results import references
from rdd_core.results.record import VERIFIED, StartResult
from rdd_core.results.run import Run
from rdd_core.results.scoring import as_frame, judge, rank, start_result
from rdd_core.runtime.progress import OnProgress, Progress

_CPU = torch.device("cpu")
_TRAINING_VERIFIED = 2  # of the best training designs, in case one fails
_MOST_TRIES = 4  # times the number asked for
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 12  # keeps the cores busy, and the progress bar moving


def verify(run: Run, top: int, on_progress: OnProgress) -> Run:
    """The run with its best checked by the domain's verifier, if that is installed.

    Checks go down the table until `top` designs are confirmed to meet the brief. One that fails
    to converge, or turns out to break a limit, gives up its place. The start, or else the best
    training design, is checked too, and so is a reference.
    """
    problem, verifier = run.problem, run.problem.domain.verifier
    if not verifier or not top:
        return run
    queue = _queue(run, top)
    while queue and (confirmed := _confirmed(run)) < top:
        on_progress(Progress(confirmed / top, f"Verifying the best by {verifier.name}"))
        batch = min(max(top - confirmed, min(top, _SMALLEST_BATCH)), _LARGEST_BATCH)
        run, queue = verify_rows(run, verifier, queue[:batch]), queue[batch:]
    record = run.record
    if record.reference and not record.reference.verification:
        design = record.reference.design
        checked = verify_rows(references.score(problem, design), verifier, [0], unconfirmed=True)
        record = record.changed(reference=references.result(design, checked))
    if record.start:
        record = record.changed(start=_verified_start(problem, verifier, record.start))
    elif record.training and _confirmed(run) and not problem.brief.pareto:
        record = record.changed(training=_verified_training(problem, verifier, record.training))
    return rank(Run(run.table, record))


def verify_rows(run: Run, verifier: Verifier, rows: list[int], unconfirmed: bool = False) -> Run:
    """The run with these rows measured by the verifier and judged again, in the same order.

    Args:
        unconfirmed: also take figures that the verifier has but cannot confirm. A search would
            seek out the lucky ones, but for a reference they are better than an estimate.
    """
    table = run.table.copy()
    x = torch.tensor(run.designs(rows).parameters)
    outlines = [run.record.outlines.get(sample) for sample in table["sample"].iloc[rows]]
    values, failures = _ask(verifier, run.problem, x, outlines, unconfirmed)
    table.loc[rows, "verification"] = [failure or VERIFIED for failure in failures]
    converged = np.array([not failure for failure in failures])
    if unconfirmed and values:
        converged |= as_frame(values).notna().any(axis=1).to_numpy()
    done = np.array(rows)[converged]
    table.loc[done, list(values)] = as_frame(values).to_numpy()[converged]
    table.loc[done, "solver"] = run.problem.solver(verifier.name)
    solvers = run.record.solvers | dict.fromkeys(values, verifier.name)
    return judge(Run(table, run.record.changed(verified_solvers=solvers)))


def _confirmed(run: Run) -> int:
    return int((run.table["feasible"] & (run.table["verification"] == VERIFIED)).sum())


def _verified_start(problem: Problem, verifier: Verifier, start: StartResult) -> StartResult:
    values, failures = _ask(verifier, problem, problem.start(_CPU))
    if failures[0]:
        return start
    known = {column: torch.tensor([value]) for column, value in start.metrics.items()}
    verified = start_result(problem, known | values, problem.solver(verifier.name))
    return verified.model_copy(update={"fit": start.fit, "estimate": start.estimate})


def _verified_training(
    problem: Problem, verifier: Verifier, training: TrainingSummary
) -> TrainingSummary:
    """The summary with the verifier's own figure to beat, so that a gain is by one solver."""
    if training.best is None or training.verifier:
        return training
    x = baselines.of(problem, _CPU).leaders[0][:_TRAINING_VERIFIED]
    values = problem.measure(x, Fidelity.FINAL) | _ask(verifier, problem, x)[0]
    merits = problem.sign * problem.objective(values)[problem.feasible(values)]
    if not len(merits):
        return training
    best = problem.sign * merits.max().item()
    return training.model_copy(
        update={"verified_best": best, "verifier": problem.solver(verifier.name)}
    )


def _queue(run: Run, top: int) -> list[int]:
    """The rows to try, in order. A front is sampled along its length rather than from one end."""
    table = run.table
    waiting = table[table["verification"] == ""]
    # The verifier may have confirmed a search's first sample, though the final solver rejects it.
    first = list(waiting.index[(waiting["sample"] == 0) & (run.record.verb == "optimize")])
    if not table["feasible"].any():
        return list(dict.fromkeys([*first, *waiting.index]))[:top]
    rows = list(waiting.index[waiting["feasible"]])
    if run.record.verb == "optimize":  # its first samples are the better solver's favourites
        rows.sort(key=lambda row: table["sample"][row] >= top // 2)
        rows = list(dict.fromkeys([*first, *rows]))
    if run.problem.brief.pareto:
        front = waiting[waiting["pareto"]].sort_values(run.problem.columns[0]).index
        spaced = front[np.linspace(0, len(front) - 1, min(top, len(front))).round().astype(int)]
        rows = list(dict.fromkeys([*spaced, *front, *rows]))
    return rows[: _MOST_TRIES * top]


def _ask(
    verifier: Verifier,
    problem: Problem,
    x: Tensor,
    outlines: Sequence[NDArray | None] = (),
    unconfirmed: bool = False,
) -> tuple[Values, list[str]]:
    """The reported columns that the verifier can give, and why it failed on each design."""
    columns = problem.reported_columns()
    if any(own is not None for own in outlines):
        found = verifier.verify_outlines(x, outlines, problem.brief, problem.keys(columns))
    else:
        found = verifier.verify(x, problem.brief, problem.keys(columns))
    metrics = found.unconfirmed if unconfirmed and found.unconfirmed else found.metrics
    return problem.select(metrics, columns), found.failures
