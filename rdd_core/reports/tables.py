"""Tables of designs, with units, margins and the solver behind each figure.

Titles and cells may be a user's text, and are not escaped.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdd_core.formats.numbers import format_number, format_quantity
from rdd_core.problems.problem import Bound, Problem
from rdd_core.reports.words import bound_words
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run

_THOUSANDS = ("N", "W")  # units that engineers give in thousands
_HEADLINE_DIGITS = 4


@dataclass(frozen=True)
class Titled:
    """A table under the run's own column names, with a title and maybe a note for each."""

    table: pd.DataFrame
    titles: dict[str, str]
    notes: dict[str, str]

    def renamed(self) -> pd.DataFrame:
        return self.table.rename(columns=self.titles)


def designs(run: Run, rows: Sequence[int] | None = None) -> Titled:
    """These rows of the run, or all: rank, verdict, figures, and the margin to each limit."""
    problem = run.problem
    part = run if rows is None else Run(run.table.iloc[list(rows)], run.record)
    columns, margins = part.columns, part.margins()
    margins = margins.set_axis([f"margin {i}" for i in range(margins.shape[1])], axis=1)
    if len(problem.brief.objectives) == 1:
        columns.remove(problem.brief.objectives[0].metric)
    if problem.domain.own_data.tabulated:
        columns = list(dict.fromkeys([*columns, *problem.domain.parameters]))
    first = ["feasible", "objective", *(["pareto"] if problem.brief.pareto else []), "solver"]
    checked = problem.domain.verifier or part.table["verification"].any()
    words = ["unmet", *(["verification"] if checked else [])]
    urgent = [name for name in words if not part.table[name].head(10).isin(("", VERIFIED)).all()]
    last = [name for name in words if name not in urgent]
    table = pd.concat(
        [
            part.written()[[*first, *urgent, *columns]],
            margins.set_axis(part.table.index),
            part.table[last],
        ],
        axis=1,
    )
    table.insert(0, "rank", part.table.index + 1)
    titles = {
        "rank": "Rank",
        "feasible": "Meets brief",
        "objective": problem.objective_title,
        "pareto": "On front",
        "solver": "Solver",
        "unmet": "Limits broken",
        "verification": "Verification",
    }
    numeric = [column for column in columns if column not in problem.domain.own_data.choices]
    titles |= {column: problem.title(column) for column in numeric}
    notes = {"objective": "By the solver named in its row."}
    notes |= {column: source(run, column) for column in numeric}
    for name, bound in zip(margins, problem.bounds, strict=True):
        titles[name] = margin_title(problem, bound)
        notes[name] = f"How far inside the limit; negative if outside. {source(run, bound.column)}"
    return Titled(table, titles, notes)


def headline(run: Run, row: int, most: int) -> dict[str, str]:
    """A design's chief figures with their units, by title: those that its brief does not set."""
    problem, design, found = run.problem, run.table.iloc[row], {}
    stated = set(problem.brief.targets)
    stated |= {n for same in problem.domain.rules.alternatives if stated & {*same} for n in same}
    for column in [column for column in run.columns if column not in stated][:most]:
        unit = problem.metric(column).unit
        title = problem.title(column).removesuffix(f" [{unit}]")
        is_large = unit in _THOUSANDS and abs(design[column]) >= 1e4
        value, unit = (design[column] / 1e3, f"k{unit}") if is_large else (design[column], unit)
        found[title] = format_quantity(value, unit, _HEADLINE_DIGITS)
    return found


def obstacles(run: Run) -> Titled:
    """`Run.obstacles`. Its `met_by` is a share, from 0 to 1."""
    table = run.obstacles()
    words = {bound.label: bound_words(run.problem, bound) for bound in run.problem.bounds}
    titles = {
        "limit": "Limit",
        "met_by": "Met by",
        "nearest": "Nearest reached",
        "closest_design": f"Rank {run.record.closest_rank} has",
        "blocks": "It breaks this",
    }
    notes = {
        "nearest": "By any design, in the limit's unit.",
        "closest_design": "The design nearest to meeting them all.",
    }
    return Titled(table.assign(limit=table["limit"].map(words)), titles, notes)


def verdicts(run: Run) -> list[str]:
    """Whether each design meets the brief, in a word or two."""
    doubtful = ~run.table["verification"].isin(("", VERIFIED))
    return np.select([~run.table["feasible"], doubtful], ["no", "not confirmed"], "yes").tolist()


def margin_title(problem: Problem, bound: Bound) -> str:
    return f"Margin: {bound_words(problem, bound)}"


def figures(values: Iterable[float]) -> list[str]:
    """Five significant digits, and a dash for no value."""
    return [format_number(value) for value in values]


def source(run: Run, column: str) -> str:
    """Where a column's figures come from, in a sentence."""
    if column in run.problem.domain.parameters:
        return "A parameter of the design."
    usual = run.record.solvers.get(column, "geometry")
    checked = run.record.verified_solvers.get(column, usual)
    also = f"; by {checked} in verified rows" if checked != usual else ""
    return f"By {usual}{also}."
