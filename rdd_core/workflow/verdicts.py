"""One verdict for a design under a brief: that of the best solver that has measured it.

What verifiers have found is remembered while the program runs, and is given to every run and
comparison that has the same design under the same brief.
"""

import functools
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rdd_core.problems.problem import Problem
from rdd_core.results import comparing, scoring, verifying
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.views import Designs

_BRIEFS_REMEMBERED = 256
_BATCH = 2  # designs verified between reports of progress, which is when work can be dropped

Finding = dict[str, Any]
"""A verified design's figures, `solver` and `verification`, as a run's table has them."""


def estimate(problem: Problem, designs: Designs) -> Run:
    """Score any designs by the domain's final solver alone, as they are and in their own order."""
    return comparing.evaluate(problem, designs)


def verify_all(run: Run, on_progress: OnProgress) -> Run:
    """The designs in their own order, each with the verifier's verdict if that is installed."""
    run, verifier = with_findings(run), run.problem.domain.verifier
    if not verifier:
        return run
    waiting, count = np.flatnonzero(run.table["verification"] == "").tolist(), len(run.table)
    while waiting:
        done = count - len(waiting)
        on_progress(Progress(done / count, f"Verifying by {verifier.name}: {done} of {count} done"))
        run, waiting = verifying.verify_rows(run, verifier, waiting[:_BATCH]), waiting[_BATCH:]
        remember(run)
    return run


def verify_best(run: Run, top: int, on_progress: OnProgress) -> Run:
    """The run as it would be had it been made with `verify=top`."""
    run = verifying.verify(run, top, on_progress)
    return Run(run.table, run.record.changed(settings=run.record.settings | {"verify": top}))


def number_verified(run: Run) -> int:
    """How many designs the run's verifier was asked to confirm."""
    return int(run.record.settings.get("verify", 0))


def best_informed(*forms: Run) -> Run:
    """Of several forms of one run, the first that is verified furthest, with every known verdict.

    It is ranked again if it gains a verdict. Otherwise it is that very form.
    """
    for form in forms:
        remember(form)
    furthest = max(forms, key=number_verified)
    informed = with_findings(furthest)
    return furthest if informed is furthest else scoring.rank(informed)


def remember(run: Run) -> None:
    """Note what the verifier has found of the run's designs and of its start."""
    _findings(task(run.problem)).update(_findings_in(run))


def with_findings(run: Run) -> Run:
    """The run with what is known of its unverified designs, in the same order; or else itself."""
    known = _findings(task(run.problem)).copy()  # another tab may add to it meanwhile
    if not known:
        return run
    keys = _keys(run.problem, run.table, run.record.outlines)[run.table["verification"] == ""]
    keys = keys[keys.isin(np.array(list(known), np.uint64))]
    if keys.empty:
        return run
    table, solvers = run.table.copy(), run.record.solvers | run.record.verified_solvers
    for row, key in keys.items():
        for name, value in known[key].items():
            if name in table:
                table.at[row, name] = value
    for finding in (known[key] for key in keys if known[key]["verification"] == VERIFIED):
        solved = [name for name in solvers if name in finding and run.problem.metric(name).solved]
        solvers |= dict.fromkeys(solved, str(finding["solver"]))
    return scoring.judge(Run(table, run.record.changed(verified_solvers=solvers)))


def task(problem: Problem) -> str:
    """What a problem asks, under whatever name, as text."""
    return problem.brief.model_dump_json(exclude={"name", "description"})


@functools.lru_cache(_BRIEFS_REMEMBERED)
def _findings(task: str) -> dict[int, Finding]:
    """What is known under a task, by the key of each design."""
    return {}


def _findings_in(run: Run) -> Iterator[tuple[int, Finding]]:
    problem, tried = run.problem, run.table[run.table["verification"] != ""]
    figures = [name for name in problem.reported_columns() if name in tried]
    for key, finding in zip(
        _keys(problem, tried, run.record.outlines), tried.to_dict("records"), strict=True
    ):
        measured = [*figures, "solver"] if finding["verification"] == VERIFIED else []
        yield key, {name: finding[name] for name in (*measured, "verification")}
    start, result = problem.brief.start, run.record.start
    if (
        start
        and result
        and result.solver in set(tried["solver"][tried["verification"] == VERIFIED])
    ):
        (key,) = _keys(problem, pd.DataFrame([start.parameters]), {})
        measured = [name for name in result.metrics if name not in start.parameters]
        finding = {name: result.metrics[name] for name in measured}
        yield key, finding | {"solver": result.solver, "verification": VERIFIED}


def _keys(problem: Problem, table: pd.DataFrame, outlines: Collection[int]) -> pd.Series:
    """A 64-bit hash of each row's parameters, and of whether its file's own points are judged."""
    parameters = table[list(problem.domain.parameters)].astype(float)
    own = table["sample"].isin(list(outlines)) if outlines else False
    return pd.util.hash_pandas_object(parameters.assign(sample=own), index=False)
