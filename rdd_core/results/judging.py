"""From sampled designs to a run: scored by the final solver, verified by a better one, ranked."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from rdd_core.domain import Fidelity, decimals, restored
from rdd_core.problems import baseline as baselines
from rdd_core.problems.baseline import Baseline
from rdd_core.problems.problem import Problem, Values
from rdd_core.results.runs import Run
from rdd_core.runtime.progress import Progress, Report
from rdd_core.search.standing import on_front

VERIFIED, MEASURED = "verified", "measured"
TOP = 20
_MOST_TRIES = 4  # times the number asked for


def scored(baseline: Baseline, x: Tensor, record: dict[str, Any], report: Report) -> Run:
    """The run of these (n, d) conformed designs, by the domain's final solver."""
    problem, solver = baseline.problem, baseline.problem.domain.solvers[Fidelity.FINAL]
    columns, parts = problem.reported_columns(), []
    for index, block in enumerate(blocks := x.split(max(256, len(x) // 50))):
        report(Progress(index / len(blocks), f"Scoring by {solver}"))
        parts.append(_frame(problem.measure(block, Fidelity.FINAL, columns)))
    table = _parameters(problem, x).assign(**pd.concat(parts, ignore_index=True))
    limited = [c for c in columns if c in problem.domain.parameters]
    table[limited] = decimals(table[limited].to_numpy())
    levels = [(b.column, b.level) for b in problem.bounds if b.column in limited]
    for name, level in [*levels, *problem.brief.locked.items()]:
        if not isinstance(level, str):  # or a design held at its limit could seem to break it
            table[name] = restored(table[name].to_numpy(), [level])
    metrics = {column: problem.metric(column) for column in columns}
    record = record | {
        "brief": problem.brief.content(),
        "solvers": {
            c: m.source or (solver if m.solved else "geometry") for c, m in metrics.items()
        },
        "training": _measured(problem) or baseline.summary,
        **problem.domain.provenance(),
    }
    if problem.brief.start:
        values = problem.measure(problem.start(x.device), Fidelity.FINAL, columns)
        record["start"] = record.get("start", {}) | _start_entry(problem, values, solver)
    table = table.assign(sample=np.arange(len(table)), solver=solver, verification="")
    table["estimate"] = problem.objective(Run(table, record).values()).numpy()
    return _ranked(Run(table, record))


def verified(run: Run, top: int, report: Report) -> Run:
    """The run with its best checked by the domain's verifier, if that is installed.

    Checks go down the table until `top` designs are confirmed to meet the brief. One that fails
    to converge, or turns out to break a limit, gives up its place.
    """
    problem, verifier = run.problem, run.problem.domain.verifier()
    if not verifier or not top:
        return run
    table, record = run.table.copy(), dict(run.record)
    columns, queue = problem.reported_columns(), _queue(run, top)
    confirmed = int((table["feasible"] & (table["verification"] == VERIFIED)).sum())
    while queue and confirmed < top:
        report(Progress(confirmed / top, f"Verifying the best by {verifier}"))
        batch = min(max(top - confirmed, 4), 12)
        rows, queue = queue[:batch], queue[batch:]
        values, failures = _verify(problem, torch.tensor(run.designs(rows).parameters), columns)
        table.loc[rows, "verification"] = [failure or VERIFIED for failure in failures]
        converged = np.array([not failure for failure in failures])
        done = np.array(rows)[converged]
        table.loc[done, list(values)] = _frame(values).to_numpy()[converged]
        table.loc[done, "solver"] = verifier
        confirmed += int(problem.feasible(Run(table.loc[done], record).values()).sum())
        record["verified_solvers"] = record["solvers"] | dict.fromkeys(values, verifier)
    if "start" in record:
        values, failures = _verify(problem, problem.start(torch.device("cpu")), columns)
        if not failures[0]:
            known = {c: torch.tensor([v]) for c, v in record["start"]["metrics"].items()}
            record["start"] = record["start"] | _start_entry(problem, known | values, verifier)
    return _ranked(Run(table, record))


def simulated(run: Run, values: pd.DataFrame, failures: list[str], simulator: str) -> Run:
    """The run with predictions replaced by what a simulator gave, in the order of `sample`."""
    table = run.table.sort_values("sample", ignore_index=True).assign(**values, solver=simulator)
    table[[f"{name}_uncertainty" for name in values]] = np.nan
    table["verification"] = [failure or VERIFIED for failure in failures]
    table["estimate"] = run.problem.objective(Run(table, run.record).values()).numpy()
    solvers = run.record["solvers"] | dict.fromkeys(values, simulator)
    return _ranked(Run(table, run.record | {"solvers": solvers, "warnings": []}))


def measured_objectives(problem: Problem) -> Tensor:
    """(n,) the objective of each of the user's rows as it is; NaN unless it meets the brief."""
    domain, data = problem.domain, problem.domain.dataset()
    x = torch.tensor(data.parameters, dtype=torch.float32)
    bounds = [b for b in problem.bounds if b.column not in domain.guards]
    columns = {*(c for c in problem.columns if c not in domain.guards)} - {*domain.outputs}
    values = problem.measure(x, Fidelity.FAST, columns)
    values |= {name: torch.tensor(data.labels[name]) for name in domain.outputs}
    met, choices = torch.ones(len(x), dtype=torch.bool), domain.choices()
    for bound in bounds:
        met &= bound.slack(values) >= 0
    for name, value in problem.brief.locked.items():
        level = choices[name].index(value) if isinstance(value, str) else value
        met &= x[:, domain.parameters.index(name)] == level
    return problem.objective(values).where(met, torch.nan)


def summary_of(objectives: Tensor, sign: int) -> dict[str, Any]:
    """`measured_objectives` in the form of `Baseline.summary`."""
    met = objectives[objectives.isfinite()]
    return {
        "designs": len(objectives),
        "meet_brief": len(met),
        "median": met.median().item() if len(met) else None,
        "median_solver": MEASURED,
        "best": sign * (sign * met).max().item() if len(met) else None,
        "best_solver": MEASURED,
    }


def _measured(problem: Problem) -> dict[str, Any] | None:
    """The figure to beat is a measured one, if the objective is."""
    aims = {goal.metric for goal in problem.brief.objectives} or set(problem.brief.targets)
    if not aims <= set(problem.domain.outputs):
        return None
    return summary_of(measured_objectives(problem), problem.sign)


def _parameters(problem: Problem, x: Tensor) -> pd.DataFrame:
    values = x.cpu().double().numpy()
    values = decimals(values) if problem.domain.tabulated else values
    return pd.DataFrame(values, columns=list(problem.domain.parameters))


def _queue(run: Run, top: int) -> list[int]:
    """The rows to try, in order. A front is sampled along its length rather than from one end."""
    table = run.table
    waiting = table[table["verification"] == ""]
    if not table["feasible"].any():
        return list(waiting.index[:top])
    rows = list(waiting.index[waiting["feasible"]])
    if run.record["verb"] == "optimize":  # its first samples are the better solver's favourites
        rows.sort(key=lambda row: table["sample"][row] >= top // 2)
    if run.problem.brief.pareto:
        front = waiting[waiting["pareto"]].sort_values(run.problem.columns[0]).index
        spaced = front[np.linspace(0, len(front) - 1, min(top, len(front))).round().astype(int)]
        rows = list(dict.fromkeys([*spaced, *front, *rows]))
    return rows[: _MOST_TRIES * top]


def _verify(problem: Problem, x: Tensor, columns: tuple[str, ...]) -> tuple[Values, list[str]]:
    found = problem.domain.verify(x, problem.brief, problem.keys(columns))
    return problem.select(found.metrics, columns), found.failures


def _ranked(run: Run) -> Run:
    """Judged on the table's own numbers: feasible first, then verified, then by objective."""
    problem, values = run.problem, run.values()
    labels = np.array([bound.label for bound in problem.bounds])
    table = run.table.assign(
        objective=problem.objective(values).numpy(),
        feasible=problem.feasible(values).numpy(),
        unmet=["; ".join(labels[~met]) for met in (problem.slack(values) >= 0).numpy()],
    )
    reward = baselines.of(problem, torch.device("cpu")).reward
    standing = reward.standing(values)
    if problem.brief.pareto:
        table["pareto"] = False
        # An estimate never pushes a verified design off the front.
        for rivals in (table["feasible"], table["feasible"] & (table["verification"] == VERIFIED)):
            table.loc[rivals, "pareto"] = on_front(standing.gains[rivals.tolist()]).numpy()
    keys = [
        -problem.sign * table["objective"],
        table["verification"] != VERIFIED,
        ~table["feasible"],
    ]
    order = np.lexsort(keys)
    closest = 0 if table["feasible"].any() else int(standing.penalty()[order].argmin())
    return Run(table.iloc[order].reset_index(drop=True), run.record | {"closest_rank": closest + 1})


def _frame(values: Values) -> pd.DataFrame:
    return pd.DataFrame({name: column.cpu().double().numpy() for name, column in values.items()})


def _start_entry(problem: Problem, values: Values, solver: str) -> dict[str, Any]:
    objective = problem.objective(values)
    return {
        "solver": solver,
        "objective": objective.item() if objective.isfinite() else None,
        "metrics": {name: value.item() for name, value in values.items() if value.isfinite()},
    }
