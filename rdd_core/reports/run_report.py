"""The report of a run of any domain: one HTML file to hand to someone who was not there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import torch
from plotly.graph_objects import Figure

from rdd_core.domain import Fidelity, filled
from rdd_core.errors import InputError
from rdd_core.plots import charts, series, tables, words
from rdd_core.plots.series import Series
from rdd_core.reports import brief_rows, document
from rdd_core.reports.document import Listing, Note, Row, Section, Table
from rdd_core.results import comparing
from rdd_core.results.judging import VERIFIED
from rdd_core.results.runs import Run
from rdd_core.views import Designs, Panel

_LISTED = 12
_OVERLAID = 4
_MOST_INSPECTED = 24
_MOST_POINTS = 1000  # of each kind in the scatter: on the front, and off it
_SETTINGS = {
    "count": "Designs",
    "candidates": "Candidates per step, M",
    "temperature": "Temperature, α",
    "verify": "Designs to verify",
    "timeout": "Time-out [s]",
}


def html(run: Run, name: str = "", command: str = "", stars: Sequence[int] = ()) -> bytes:
    """The report. Its size does not grow with the number of designs.

    Args:
        name: the run's own; else the brief's is the title.
        command: what repeats the run.
        stars: rows of the table, counted from 0, to show beside the best.
    """
    if outside := [row for row in stars if not 0 <= row < len(run.table)]:
        raise InputError(
            f"The run has ranks 1 to {len(run.table):,}, and no rank {outside[0] + 1}."
        )
    problem, leader = run.problem, run.record["closest_rank"] - 1
    chosen = list(dict.fromkeys([leader, *sorted(stars)]))
    named = partial(_named, run, set(stars))
    groups = [chosen[i : i + _OVERLAID] for i in range(0, len(chosen), _OVERLAID)]
    sections = [
        Section("Brief", list(brief_rows.rows(problem))),
        Section("Results", list(_results(run, chosen, named))),
        *(
            Section(_heading(run, rows), list(_inspected(run, rows, named(rows))))
            for rows in groups[: _MOST_INSPECTED // _OVERLAID]
        ),
        Section("How it was made", list(_making(run, command))),
    ]
    about = f"{words.brief_name(problem)}: " * bool(name) + words.summary(problem)
    return document.html(name or words.brief_name(problem), [Note(about), *_verdict(run)], sections)


def _verdict(run: Run) -> Iterator[Row]:
    """A success only if the best design meets the brief and beats what it is set against."""
    best, record, problem = run.table.iloc[0], run.record, run.problem
    to_beat = record["start"]["objective"] if "start" in record else record["training"]["best"]
    ranked = bool(problem.brief.objectives) and not problem.brief.pareto
    if not best["feasible"] or record.get("warnings"):
        yield Note(run.verdict(), "warning")
    elif best["verification"] not in ("", VERIFIED):
        doubt = f"The best could not be verified: {best['verification'].rstrip('.')}."
        yield Note(f"{run.verdict()} {doubt}", "warning")
    elif ranked and to_beat is not None and problem.sign * (best["objective"] - to_beat) <= 0:
        yield Note(f"{run.verdict()} That is no better.", "info")
    else:
        yield Note(run.verdict(), "success")
    if problem.domain.caveat:
        yield Note(problem.domain.caveat)


def _results(
    run: Run, chosen: list[int], named: Callable[[Sequence[int]], Designs]
) -> Iterator[Row]:
    table, kind = run.table, series.GUIDED if run.record["verb"] == "generate" else series.OPTIMISED
    each = Series("This run", run, "run", series.COLOURS[kind])
    if not table["feasible"].all() and len((found := tables.obstacles(run)).table):
        shares = [f"{np.floor(1000 * share) / 10:g}%" for share in found.table["met_by"]]
        frame = found.table.assign(met_by=shares).rename(columns=found.titles)
        yield Panel("Limits that designs break", frame, _sources(run))
    yield from _needing_data(_against_training(each))
    yield _scatter(each, chosen)
    leading = list(range(min(_LISTED, len(table))))
    if run.problem.brief.pareto and table["pareto"].any():
        front = table[table["pareto"]].sort_values(run.problem.columns[0]).index
        leading = _spaced(front, _LISTED)
    title = (
        "Along the Pareto front" if table.get("pareto", np.zeros(1)).any() else "Leading designs"
    )
    rows = list(dict.fromkeys([*leading, *chosen]))
    yield _ranking(run, title, rows, named(rows).names)
    drawn = named(rows[: _LISTED + _MOST_INSPECTED])
    yield Panel("Gallery", run.problem.domain.views().gallery(drawn))


def _against_training(each: Series) -> Iterator[Row]:
    problem, name = each.run.problem, series.TRAINING
    training = Series(name, comparing.training_run(problem), name, series.COLOURS[name])
    boxes = charts.boxes([training, each], feasible_only=False)
    densities = charts.densities([training, each], feasible_only=False)
    about = "Boxes span the quartiles, and a star marks the best design that meets the brief."
    scored = (
        f"A random sample of {len(training.run.table):,} training designs, by "
        f"{_estimator(training.run)}; all {len(each.run.table):,} of this run, by "
        f"{_estimator(each.run)}."
    )
    yield Panel("Against the training data", boxes, about), Panel("Distribution", densities, scored)


def _scatter(each: Series, chosen: list[int]) -> Panel:
    """The two traded objectives; or the objective against a figure that the brief limits."""
    run, problem, table = each.run, each.run.problem, each.run.table
    goals = [goal.metric for goal in problem.brief.objectives]
    if problem.brief.pareto:
        title, x, y, y_title = "Pareto front", goals[0], goals[1], problem.title(goals[1])
    else:
        others = [c for c in problem.reported_columns() if c not in goals] or goals
        limited = [limit.metric for limit in problem.brief.limits if limit.metric in others]
        title, x, y, y_title = "Every design", [*limited, *others][0], "objective", ""
    front = table.get("pareto", pd.Series(False, table.index))
    kinds = table[front].sort_values(x).index, table.index[~front]
    rows = np.unique([*chosen, *(row for kind in kinds for row in _spaced(kind, _MOST_POINTS))])
    part = table.iloc[rows].reset_index(drop=True)
    figure: Figure = charts.scatter(
        Series(each.name, Run(part, run.record), each.key, each.colour),
        part[x].rename(problem.title(x)),
        part[y].rename(y_title or words.objective_axis(problem)),
        rows.searchsorted(chosen).tolist(),
    )
    for trace in figure.data:
        if trace.customdata is not None:  # ranks within the part
            trace.customdata = rows[np.array(trace.customdata) - 1] + 1
    figure.update_traces(name="Inspected below", selector={"hoverinfo": "skip"})
    thinned = f" {len(rows):,} of the {len(table):,} designs are drawn." * (len(rows) < len(table))
    return Panel(title, figure.update_layout(dragmode="zoom"), _sources(run) + thinned)


def _ranking(run: Run, title: str, rows: list[int], names: Sequence[str]) -> Panel:
    problem, part = run.problem, run.table.iloc[rows]
    columns = {"Design": list(names), "Meets the brief": part["feasible"]}
    if not problem.brief.pareto:
        columns[problem.objective_title] = part["objective"]
    columns |= {problem.title(goal.metric): part[goal.metric] for goal in problem.brief.objectives}
    columns["Solver"] = part["solver"]
    for column, heading in (("verification", "Verification"), ("unmet", "Limits broken")):
        if (part[column] != "").any():
            columns[heading] = part[column]
    about = "Ranks put designs that meet the brief first, then verified ones, then the best."
    return Panel(title, pd.DataFrame(columns), about)


def _heading(run: Run, rows: list[int]) -> str:
    if rows[0] != run.record["closest_rank"] - 1:
        return f"Starred, from rank {rows[0] + 1}"
    lead = "Best" if run.table["feasible"].iloc[0] else "Closest"
    return f"{lead} and starred designs" if len(rows) > 1 else f"{lead} design"


def _inspected(run: Run, rows: list[int], designs: Designs) -> Iterator[Row]:
    """The run's own figures and margins of a few designs, and the domain's look at them."""
    problem, names = run.problem, designs.names
    part = Run(run.table.iloc[rows], run.record)
    columns = [c for c in problem.reported_columns() if c not in problem.domain.choices()]
    lines = [
        ("Meets the brief", *("yes" if met else "no" for met in part.table["feasible"]), ""),
        ("Solver", *part.table["solver"], ""),
        *(
            (problem.title(c), *tables.figures(part.table[c]), tables.source(run, c))
            for c in columns
        ),
    ]
    misses = frozenset((0, 1 + int(i)) for i in np.flatnonzero(~part.table["feasible"]))
    yield Table("Figures", ("Figure", *names, "Source"), lines, alarming=misses)
    if problem.bounds:
        margins = part.margins().to_numpy().T
        lines = [
            (tables.margin_title(problem, b), *tables.figures(m), tables.source(run, b.column))
            for b, m in zip(problem.bounds, margins, strict=True)
        ]
        broken = frozenset((int(i), int(j) + 1) for i, j in np.argwhere(~(margins >= 0)))
        about = "How far inside each limit a design is, in the limit's unit; negative if outside."
        yield Table("Margins", ("Limit", *names, "Source"), lines, about, broken)
    yield from _needing_data(_drawings(run, designs))


def _drawings(run: Run, designs: Designs) -> Iterator[Row]:
    problem, views = run.problem, run.problem.domain.views()
    if start := problem.brief.start:
        parameters = np.vstack([designs.parameters, problem.start(torch.device("cpu"))])
        designs = Designs([*designs.names, f"Start: {start.name}"], parameters)
    shaped = np.isfinite(designs.parameters).all(1)
    designs = Designs(np.array(designs.names)[shaped].tolist(), designs.parameters[shaped])
    if shaped.any():
        options = filled(views.inspection_fields, {}, "the inspection")
        yield from document.abreast(views.inspect(designs, problem.brief, options))


def _making(run: Run, command: str) -> Iterator[Row]:
    record = run.record
    entries = {"Made by": f"rdd {record['verb']}", "Seed": record["seed"]}
    for name, value in record["settings"].items():
        entries[_SETTINGS.get(name, name.replace("_", " ").capitalize())] = value
    search = f"{record['sampling_seconds']:,.1f} s on {record['device']}"
    judges = {
        "Model": record["model"],
        "Guided by": record["guide"],
        "Every design scored by": _estimator(run),
        **{
            f"Reported by {s}": f"{n:,} designs"
            for s, n in run.table["solver"].value_counts().items()
        },
        "Search": search,
    }
    yield tuple(
        Table(title, (), [(key, str(value)) for key, value in found.items()])
        for title, found in (("Settings", entries), ("Model and solvers", judges))
    )
    if command:
        yield Listing("To repeat it", command)
    if notes := record.get("notes"):
        yield Table("The data, and how well it predicts", (), [(note,) for note in notes])


def _needing_data(rows: Iterable[Row]) -> list[Row]:
    """The rows, or why there are none: a run can outlive its data, or be read elsewhere."""
    try:
        return list(rows)
    except InputError as error:
        return [Note(f"Some plots are left out. {error}", "info")]


def _named(run: Run, stars: set[int], rows: Sequence[int]) -> Designs:
    met = run.table["feasible"]
    names = [
        f"Rank {row + 1}{' ★' * (row in stars)}{' (breaks a limit)' * (not met.iloc[row])}"
        for row in rows
    ]
    return Designs(names, run.designs(rows).parameters)


def _spaced(rows: pd.Index, most: int) -> list[int]:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)].tolist()


def _estimator(run: Run) -> str:
    """What gave the objective of every row, before any was verified."""
    problem, solvers = run.problem, run.record["solvers"]
    found = {solvers[goal.metric] for goal in problem.brief.objectives}
    return " and ".join(sorted(found)) or problem.domain.solvers[Fidelity.FINAL]


def _sources(run: Run) -> str:
    return f"By {', or else '.join(run.table['solver'].unique())}, as in the run's table."
