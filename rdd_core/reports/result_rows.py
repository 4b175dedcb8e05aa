"""A whole run at a glance: against the training data, design by design, and its leaders."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from rdd_core.domain import Fidelity
from rdd_core.reports import charts, series, tables, words
from rdd_core.reports.design_rows import named
from rdd_core.reports.document import Row, percent, unless_refused
from rdd_core.reports.series import Series
from rdd_core.results import comparing
from rdd_core.results.run import Run
from rdd_core.views import Panel

_LISTED = 12
_MOST_THUMBNAILS = 48


def rows(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Iterator[Row]:
    """The `chosen` rows are ringed in the scatter, and listed after the leaders."""
    table, kind = run.table, series.GUIDED if run.record.verb == "generate" else series.OPTIMISED
    each = Series("This run", run, "run", series.COLOURS[kind])
    yield from unless_refused(_against_training(each))
    yield _scatter(each, chosen)
    title, leaders = "Leading designs", table.index[:_LISTED].tolist()
    if front := _along_front(run):
        title, leaders = "Along the Pareto front", front
    listed = named(run, places := list(dict.fromkeys([*leaders, *chosen])), stars)
    yield _ranking(run, title, places, listed.names)
    drawn = named(run, places[:_MOST_THUMBNAILS], stars)
    yield Panel("Gallery", run.problem.domain.views().gallery(drawn))
    if table["feasible"].any():
        yield from obstacles(run)


def obstacles(run: Run) -> Iterator[Row]:
    found = tables.obstacles(run)
    if len(found.table):
        shares = found.table["met_by"].map(percent)
        frame = found.table.assign(met_by=shares).rename(columns=found.titles)
        yield Panel("Limits that some designs break", frame, _sources(run))


def estimator(run: Run) -> str:
    """What gave the objective of every row, before any was verified."""
    problem, solvers = run.problem, run.record.solvers
    found = {solvers[goal.metric] for goal in problem.brief.objectives}
    return " and ".join(sorted(found)) or problem.solver(Fidelity.FINAL)


def _against_training(each: Series) -> Iterator[Row]:
    problem, name = each.run.problem, series.TRAINING
    training = Series(name, comparing.training_run(problem), name, series.COLOURS[name])
    boxes = charts.boxes([training, each], feasible_only=False)
    densities = charts.densities([training, each], feasible_only=False)
    about = "Boxes span the quartiles, and a star marks the best design that meets the brief."
    scored = (
        f"A random sample of {len(training.run.table):,} training designs, by "
        f"{estimator(training.run)}; all {len(each.run.table):,} of this run, by "
        f"{estimator(each.run)}."
    )
    yield Panel("Against the training data", boxes, about), Panel("Distribution", densities, scored)


def _scatter(each: Series, chosen: Sequence[int]) -> Panel:
    """The two traded objectives, or the objective against another figure."""
    run, problem, table = each.run, each.run.problem, each.run.table
    goals = [goal.metric for goal in problem.brief.objectives]
    if problem.brief.pareto:
        title, (x, y) = "Pareto front", (table[g].rename(problem.title(g)) for g in goals)
    else:
        title, x = "The designs", _across(run)
        y = table["objective"].rename(words.objective_axis(problem))
    figure = charts.scatter(each, x, y, chosen)
    figure.update_traces(name="Shown below", selector={"hoverinfo": "skip"})
    drawn = len(charts.thinned(run, chosen))
    share = f" {drawn:,} of the {len(table):,} designs are drawn." if drawn < len(table) else ""
    return Panel(title, figure, _sources(run) + share)


def _across(run: Run) -> pd.Series:
    """What the objective is plotted against: best of all, a solved figure that is limited."""
    problem, table = run.problem, run.table
    goals = [goal.metric for goal in problem.brief.objectives]
    others = [c for c in run.columns if c not in goals and table[c].nunique() > 1]
    if run.record.verb == "simulate" or not others:
        return (table["sample"] + 1).rename("Order of making")
    limited = [x.metric for x in problem.brief.limits if problem.metric(x.metric).solved]
    column = next((name for name in limited if name in others), others[0])
    return table[column].rename(problem.title(column))


def _ranking(run: Run, title: str, places: list[int], names: Sequence[str]) -> Panel:
    problem, part = run.problem, run.table.iloc[places]
    columns = {"Design": list(names)}
    if not problem.brief.pareto:
        columns[problem.objective_title] = part["objective"]
    columns |= {problem.title(goal.metric): part[goal.metric] for goal in problem.brief.objectives}
    columns |= {"Meets the brief": tables.verdicts(Run(part, run.record)), "Solver": part["solver"]}
    for column, heading in (("verification", "Verification"), ("unmet", "Limits broken")):
        if (part[column] != "").any():
            columns[heading] = part[column]
    about = "Ranked by meeting the brief, then by being verified, then by the objective."
    return Panel(title, pd.DataFrame(columns), about)


def _along_front(run: Run) -> list[int]:
    """Rows at even steps along the Pareto front, if there is one, from end to end."""
    if not run.problem.brief.pareto:
        return []
    front = run.table[run.table["pareto"]].sort_values(run.problem.columns[0]).index
    return front[np.linspace(0, len(front) - 1, min(_LISTED, len(front))).astype(int)].tolist()


def _sources(run: Run) -> str:
    return f"By {', or else '.join(run.table['solver'].unique())}, as in the run's table."
