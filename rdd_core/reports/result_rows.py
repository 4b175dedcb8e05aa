"""A whole run at a glance: against the training data, design by design, and its leaders."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from rdd_core.domain import Fidelity
from rdd_core.plots import charts, series, tables, words
from rdd_core.plots.series import Series
from rdd_core.reports.design_rows import named
from rdd_core.reports.document import Row, percent, unless_refused
from rdd_core.results import comparing
from rdd_core.results.runs import Run
from rdd_core.views import Panel

_LISTED = 12
_MOST_THUMBNAILS = 48
_MOST_POINTS = 1000  # in the scatter, on the front and again off it


def rows(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Iterator[Row]:
    """The `chosen` rows are ringed in the scatter, and listed after the leaders."""
    table, kind = run.table, series.GUIDED if run.record["verb"] == "generate" else series.OPTIMISED
    each = Series("This run", run, "run", series.COLOURS[kind])
    yield from unless_refused(_against_training(each))
    yield _scatter(each, chosen)
    title, leaders = "Leading designs", table.index[:_LISTED].tolist()
    if len(front := _front(run)):
        title, leaders = "Along the Pareto front", _spaced(front, _LISTED)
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
    problem, solvers = run.problem, run.record["solvers"]
    found = {solvers[goal.metric] for goal in problem.brief.objectives}
    return " and ".join(sorted(found)) or problem.domain.solvers[Fidelity.FINAL]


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
    """The two traded objectives, or the objective against another figure; thinned if need be."""
    run, problem, table = each.run, each.run.problem, each.run.table
    kinds = _front(run), table.index.difference(_front(run))
    kept = np.unique([*chosen, *(row for kind in kinds for row in _spaced(kind, _MOST_POINTS))])
    part = table.iloc[kept].reset_index(drop=True)
    goals = [goal.metric for goal in problem.brief.objectives]
    if problem.brief.pareto:
        title, (x, y) = "Pareto front", (part[g].rename(problem.title(g)) for g in goals)
    else:
        others = [c for c in problem.reported_columns() if c not in goals] or goals
        limited = [limit.metric for limit in problem.brief.limits if limit.metric in others]
        across = limited[0] if limited and problem.metric(limited[0]).solved else others[0]
        title, x = "The designs", part[across].rename(problem.title(across))
        y = part["objective"].rename(words.objective_axis(problem))
    thinned = Series(each.name, Run(part, run.record), each.key, each.colour)
    figure = charts.scatter(thinned, x, y, kept.searchsorted(chosen).tolist())
    for trace in figure.data:
        if trace.customdata is None:
            trace.name = "Shown below"
        else:  # from ranks within the part to ranks within the run
            trace.customdata = kept[np.array(trace.customdata) - 1] + 1
    share = f" {len(kept):,} of the {len(table):,} designs are drawn." * (len(kept) < len(table))
    return Panel(title, figure.update_layout(dragmode="zoom"), _sources(run) + share)


def _ranking(run: Run, title: str, places: list[int], names: Sequence[str]) -> Panel:
    problem, part = run.problem, run.table.iloc[places]
    columns = {"Design": list(names)}
    if not problem.brief.pareto:
        columns[problem.objective_title] = part["objective"]
    columns |= {problem.title(goal.metric): part[goal.metric] for goal in problem.brief.objectives}
    columns |= {"Meets the brief": part["feasible"], "Solver": part["solver"]}
    for column, heading in (("verification", "Verification"), ("unmet", "Limits broken")):
        if (part[column] != "").any():
            columns[heading] = part[column]
    about = "Ranked by meeting the brief, then by being verified, then by the objective."
    return Panel(title, pd.DataFrame(columns), about)


def _front(run: Run) -> pd.Index:
    """The rows on the Pareto front, from one end to the other."""
    if not run.problem.brief.pareto:
        return run.table.index[:0]
    return run.table[run.table["pareto"]].sort_values(run.problem.columns[0]).index


def _spaced(places: pd.Index, most: int) -> list[int]:
    evenly = np.linspace(0, len(places) - 1, min(most, len(places)))
    return places[evenly.round().astype(int)].tolist()


def _sources(run: Run) -> str:
    return f"By {', or else '.join(run.table['solver'].unique())}, as in the run's table."
