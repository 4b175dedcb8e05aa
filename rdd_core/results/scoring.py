"""From sampled designs to a run: scored by the final solver, and ranked."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from rdd_core.domain import Fidelity, design_tensor
from rdd_core.formats.precision import restore_levels, shortest_decimals
from rdd_core.problems import baseline as baselines
from rdd_core.problems import measurements
from rdd_core.problems.baseline import Baseline
from rdd_core.problems.problem import Problem, Values
from rdd_core.results.record import AS_GIVEN, VERIFIED, Origin, Record, StartResult
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.search.fitness import on_front
from rdd_core.views import Designs


def score(baseline: Baseline, x: Tensor, origin: Origin, on_progress: OnProgress) -> Run:
    """Score (n, d) conformed designs by the domain's final solver, and rank them as a run."""
    problem, solver = baseline.problem, baseline.problem.solver(Fidelity.FINAL)
    columns, parts = problem.reported_columns(), []
    for index, block in enumerate(blocks := x.split(max(256, len(x) // 50))):
        on_progress(Progress(index / len(blocks), f"Scoring by {solver}"))
        parts.append(as_frame(problem.measure(block, Fidelity.FINAL, columns)))
    parameters = pd.DataFrame(x.cpu().double().numpy(), columns=list(problem.domain.parameters))
    table = joined_columns(parameters, pd.concat(parts, ignore_index=True))
    if x.dtype == torch.float32:
        _restore_stated_values(problem, table)
    if measurements.is_measured(problem):
        training = measurements.summarise(measurements.measured_objectives(problem), problem.sign)
    else:
        training = baseline.summary
    record = Record(
        **origin.model_dump(exclude_unset=True),
        brief=problem.brief,
        solvers=column_solvers(problem),
        training=training,
        scope=problem.domain.rules.scope(problem.brief),
        **problem.domain.own_data.provenance(),
    )
    if problem.brief.start:
        values = problem.measure(problem.start(x.device), Fidelity.FINAL, columns)
        start = start_result(problem, values, solver)
        record = record.changed(start=start.model_copy(update={"estimate": start.objective}))
    return rank(unverified(problem, table, record))


def score_as_given(problem: Problem, designs: Designs) -> Run:
    """Score and judge any designs by the final solver, as they are and in their own order."""
    x = design_tensor(problem.domain, designs.parameters)
    figures = as_frame(problem.measure(x, Fidelity.FINAL, problem.reported_columns()))
    parameters = pd.DataFrame(designs.parameters, columns=list(problem.domain.parameters))
    record = Record(
        **AS_GIVEN.model_dump(),
        brief=problem.brief,
        solvers=column_solvers(problem),
        outlines={row: own for row, own in enumerate(designs.outlines) if own is not None},
    )
    return judge(unverified(problem, joined_columns(parameters, figures), record))


def with_simulations(run: Run, values: pd.DataFrame, failures: list[str], simulator: str) -> Run:
    """The run with predictions replaced by what a simulator gave, in the order of `sample`."""
    table = run.table.sort_values("sample", ignore_index=True).assign(**values, solver=simulator)
    doubts = [f"{name}_uncertainty" for name in values]
    table[[name for name in doubts if name in table and name not in values]] = np.nan
    table["verification"] = [failure or VERIFIED for failure in failures]
    table["estimate"] = run.problem.objective(Run(table, run.record).values()).numpy()
    solvers = run.record.solvers | {
        name: simulator for name in values if name in run.record.solvers
    }
    return rank(Run(table, run.record.changed(solvers=solvers, warnings=[])))


def _restore_stated_values(problem: Problem, table: pd.DataFrame) -> None:
    """Undo single precision where the brief names a parameter, in place."""
    limited = [c for c in problem.reported_columns() if c in problem.domain.parameters]
    table[limited] = shortest_decimals(table[limited].to_numpy())
    levels = [(b.column, b.level) for b in problem.bounds if b.column in limited]
    for name, level in [*levels, *problem.brief.locked.items()]:
        if not isinstance(level, str):  # or a design held at its limit could seem to break it
            table[name] = restore_levels(table[name].to_numpy(), [level])


def judge(run: Run) -> Run:
    """Work out each design's objective and verdict from the table's own numbers."""
    problem, values = run.problem, run.values()
    labels = np.array([bound.label for bound in problem.bounds])
    verdicts = {
        "objective": problem.objective(values).numpy(),
        "feasible": problem.feasible(values).numpy(),
        "unmet": ["; ".join(labels[~met]) for met in (problem.slack(values) >= 0).numpy()],
    }
    return Run(run.table.copy().assign(**verdicts), run.record)


def rank(run: Run) -> Run:
    """Judge the designs and sort them.

    Those that meet the brief come first: the verified ones, and then the others, each by their
    objective. The rest follow, the nearest miss first.
    """
    problem, table = run.problem, judge(run).table
    fitness = baselines.of(problem, torch.device("cpu")).reward.fitness(run.values())
    feasible, verified = table["feasible"], table["verification"] == VERIFIED
    if problem.brief.pareto:
        rivals = feasible & verified if (feasible & verified).any() else feasible  # of one solver
        table["pareto"] = False
        table.loc[rivals, "pareto"] = on_front(fitness.gains[rivals.tolist()]).numpy()
    shortfall = np.where(feasible, 0, fitness.penalty().numpy())
    order = np.lexsort([-problem.sign * table["objective"], ~verified, shortfall, ~feasible])
    table = table.iloc[order].reset_index(drop=True).assign(rank=np.arange(1, len(table) + 1))
    return Run(table, run.record.changed(closest_rank=1))


def unverified(problem: Problem, table: pd.DataFrame, record: Record) -> Run:
    """The run of a table of parameters and figures, all by the domain's final solver."""
    solver = problem.solver(Fidelity.FINAL)
    table = table.copy().assign(sample=np.arange(len(table)), solver=solver, verification="")
    estimate = problem.objective(Run(table, record).values()).numpy()
    return Run(table.assign(estimate=estimate), record)


def joined_columns(parameters: pd.DataFrame, figures: pd.DataFrame) -> pd.DataFrame:
    """Parameters and figures side by side. A parameter that has a limit is among both."""
    return pd.concat(
        [parameters, figures.drop(columns=parameters.columns, errors="ignore")], axis=1
    )


def as_frame(values: Values) -> pd.DataFrame:
    return pd.DataFrame({name: column.cpu().double().numpy() for name, column in values.items()})


def column_solvers(problem: Problem) -> dict[str, str]:
    """Where each reported figure comes from, before any design is verified."""
    solver = problem.domain.solvers[Fidelity.FINAL]
    metrics = {column: problem.metric(column) for column in problem.reported_columns()}
    return {
        c: m.source or m.solver or (solver if m.solved else "geometry") for c, m in metrics.items()
    }


def start_result(problem: Problem, values: Values, solver: str) -> StartResult:
    """The record's entry for a starting design with these (1,) values."""
    objective = problem.objective(values)
    return StartResult(
        solver=solver,
        objective=objective.item() if objective.isfinite() else None,
        metrics={name: value.item() for name, value in values.items() if value.isfinite()},
    )
