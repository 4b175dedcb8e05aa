"""Checking the best designs of a run by its domain's verifier."""

import numpy as np
import torch
from torch import Tensor

from rdd_core.domain.parts import Verifier
from rdd_core.problems.problem import Problem, Values
from rdd_core.results.run import VERIFIED, Run
from rdd_core.results.scoring import as_frame, rank, start_result
from rdd_core.runtime.progress import OnProgress, Progress

_MOST_TRIES = 4  # times the number asked for
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 12  # keeps the cores busy, and the progress bar moving


def verify(run: Run, top: int, on_progress: OnProgress) -> Run:
    """The run with its best checked by the domain's verifier, if that is installed.

    Checks go down the table until `top` designs are confirmed to meet the brief. One that fails
    to converge, or turns out to break a limit, gives up its place.
    """
    problem, verifier = run.problem, run.problem.domain.verifier
    if not verifier or not top:
        return run
    table, record, queue = run.table.copy(), run.record, _queue(run, top)
    confirmed = int((table["feasible"] & (table["verification"] == VERIFIED)).sum())
    while queue and confirmed < top:
        on_progress(Progress(confirmed / top, f"Verifying the best by {verifier.name}"))
        batch = min(max(top - confirmed, _SMALLEST_BATCH), _LARGEST_BATCH)
        rows, queue = queue[:batch], queue[batch:]
        values, failures = _ask(verifier, problem, torch.tensor(run.designs(rows).parameters))
        table.loc[rows, "verification"] = [failure or VERIFIED for failure in failures]
        converged = np.array([not failure for failure in failures])
        done = np.array(rows)[converged]
        table.loc[done, list(values)] = as_frame(values).to_numpy()[converged]
        table.loc[done, "solver"] = verifier.name
        confirmed += int(problem.feasible(Run(table.loc[done], record).values()).sum())
        solvers = record.solvers | dict.fromkeys(values, verifier.name)
        record = record.changed(verified_solvers=solvers)
    if record.start:
        values, failures = _ask(verifier, problem, problem.start(torch.device("cpu")))
        if not failures[0]:
            known = {c: torch.tensor([v]) for c, v in record.start.metrics.items()}
            start = start_result(problem, known | values, verifier.name)
            record = record.changed(start=start.model_copy(update={"fit": record.start.fit}))
    return rank(Run(table, record))


def _queue(run: Run, top: int) -> list[int]:
    """The rows to try, in order. A front is sampled along its length rather than from one end."""
    table = run.table
    waiting = table[table["verification"] == ""]
    if not table["feasible"].any():
        return list(waiting.index[:top])
    rows = list(waiting.index[waiting["feasible"]])
    if run.record.verb == "optimize":  # its first samples are the better solver's favourites
        rows.sort(key=lambda row: table["sample"][row] >= top // 2)
    if run.problem.brief.pareto:
        front = waiting[waiting["pareto"]].sort_values(run.problem.columns[0]).index
        spaced = front[np.linspace(0, len(front) - 1, min(top, len(front))).round().astype(int)]
        rows = list(dict.fromkeys([*spaced, *front, *rows]))
    return rows[: _MOST_TRIES * top]


def _ask(verifier: Verifier, problem: Problem, x: Tensor) -> tuple[Values, list[str]]:
    """The reported columns that the verifier can give, and why it failed on each design."""
    columns = problem.reported_columns()
    found = verifier.verify(x, problem.brief, problem.keys(columns))
    return problem.select(found.metrics, columns), found.failures
