"""A few designs under one brief: which is best, by how much, and where it loses.

The designs are the rows of a run, in their own order. A reference, if there is one, is the last.
Names and titles may be a user's text, and are not escaped.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rdd_core.briefs.places import at_place, split_place
from rdd_core.domain import Fidelity
from rdd_core.formats.numbers import format_number, format_quantity
from rdd_core.problems.problem import Bound, Problem
from rdd_core.reports import tables
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.views import FAILED, PASSED

_LEAST_LOSS = 0.005  # a smaller difference is within any solver's noise
_MOST_LOSSES = 3


def leader(run: Run, with_reference: bool) -> int:
    """The row of the best design other than the reference. One that meets the brief comes first."""
    return _ranked(run, len(run.table) - with_reference)[0]


def answer(run: Run, names: Sequence[str], with_reference: bool) -> list[str]:
    """Sentences that set the best design against the reference, or else against the next best."""
    problem, table = run.problem, run.table
    first, *others = _ranked(run, len(table) - with_reference)
    best, name = table.iloc[first], names[first]
    if best["feasible"]:
        sentences = [f"{name} {'is best' if others else 'meets the brief'}."]
    else:
        sentences = [
            f"None meets the brief; {name} does best." if others else f"{name} misses the brief."
        ]
    title = problem.objective_title.removesuffix(f" [{_unit(problem)}]")
    sentences.append(f"{title}: {quantity(problem, best['objective'])} ({best['solver']}).")
    if best["verification"] not in ("", VERIFIED):
        sentences.append(f"It could not be verified: {best['verification'].rstrip('.')}.")
    if not (with_reference or others):
        return sentences
    second = len(table) - 1 if with_reference else others[0]
    rival = table.iloc[second]
    if difference := gain(problem, best, rival, f" than {names[second]}"):
        sentences.append(f"That is {difference}.")
    if best["feasible"] and not rival["feasible"]:
        sentences.append(f"{names[second]} misses the brief.")
    if best["solver"] == rival["solver"] and (lost := _losses(run, best, rival)):
        sentences.append(f"{name} loses in {'; '.join(lost)}.")
    return sentences


def quantity(problem: Problem, objective: float) -> str:
    """A value of the objective, with its unit."""
    return format_quantity(objective, _unit(problem))


def gain(problem: Problem, row: pd.Series, rival: pd.Series, than: str = "") -> str:
    """How a design's objective stands against a rival's, by a solver that has both; or nothing."""
    column = "objective" if row["solver"] == rival["solver"] else "estimate"
    if not rival[column] or not np.isfinite(difference := row[column] - rival[column]):
        return ""
    share = problem.sign * difference / abs(rival[column])
    text = f"{abs(share):.1%} {'better' if share >= 0 else 'worse'}{than}"
    return text if column == "objective" else f"{text}, by {problem.solver(Fidelity.FINAL)}"


def figures(run: Run, with_reference: bool = False) -> pd.DataFrame:
    """The verdicts and the figures as text, with a column for each design."""
    problem = run.problem
    rows = {
        "Meets the brief": tables.verdicts(run),
        "Solver": list(run.table["solver"]),
        f"Objective: {problem.objective_title}": tables.figures(run.table["objective"]),
    }
    if with_reference:
        *others, reference = (row for _, row in run.table.iterrows())
        gains = [gain(problem, row, reference) or "–" for row in others]
        rows["Against the reference"] = [*gains, ""]
    found = {problem.title(c): tables.figures(run.table[c]) for c in run.columns}
    rows |= {title: cells for title, cells in found.items() if title != problem.objective_title}
    return _by_design(rows, run)


def limits(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The limited figures that some design fails, and those that all pass, marked as such."""
    problem, is_met = run.problem, run.margins().to_numpy() >= 0
    rows = {}
    for column in dict.fromkeys(bound.column for bound in problem.bounds):
        own = [index for index, bound in enumerate(problem.bounds) if bound.column == column]
        title = f"{problem.title(column)}: {_range([problem.bounds[index] for index in own])}"
        marks = np.where(is_met[:, own].all(axis=1), PASSED, FAILED)
        values = tables.figures(run.table[column])
        rows[title] = [f"{mark} {value}" for mark, value in zip(marks, values, strict=True)]
    is_broken = np.array([any(cell[0] == FAILED for cell in row) for row in rows.values()], bool)
    table = _by_design(rows, run)
    return table[is_broken], table[~is_broken]


def _unit(problem: Problem) -> str:
    objectives = problem.brief.objectives
    return problem.metric(objectives[0].metric).unit if len(objectives) == 1 else ""


def _by_design(rows: dict[str, list[str]], run: Run) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), list(rows), [str(i) for i in range(len(run.table))])


def _range(bounds: Sequence[Bound]) -> str:
    low = max((bound.level for bound in bounds if bound.sign > 0), default=-math.inf)
    high = min((bound.level for bound in bounds if bound.sign < 0), default=math.inf)
    if math.isinf(high):
        return f"at least {format_number(low)}"
    return f"{'at most' if math.isinf(low) else f'{format_number(low)} to'} {format_number(high)}"


def _ranked(run: Run, count: int) -> list[int]:
    """The first `count` rows, best first, by the best solver that has measured them all."""
    table = run.table.head(count)
    merit = run.problem.sign * table["objective" if table["solver"].nunique() == 1 else "estimate"]
    return np.lexsort((-merit.fillna(-np.inf), ~table["feasible"].astype(bool))).tolist()


def _losses(run: Run, best: pd.Series, rival: pd.Series) -> list[str]:
    """The figures in which the best design is behind its rival, the furthest behind first."""
    behind = {
        column: sense * (rival[column] - best[column]) / abs(rival[column])
        for column, sense in _senses(run.problem).items()
        if column in run.columns and rival[column]
    }
    losses = sorted((c for c in behind if behind[c] > _LEAST_LOSS), key=lambda c: -behind[c])
    return [
        f"{run.problem.title(c)}, {format_number(best[c], 4)} against {format_number(rival[c], 4)}"
        for c in losses[:_MOST_LOSSES]
    ]


def _senses(problem: Problem) -> dict[str, int]:
    """+1 for each column of which the brief wants more, and −1 for each of which it wants less.

    Those are its objectives at each point, and the usual figures that it limits on one side only.
    """
    senses = {}
    for column in {bound.column for bound in problem.bounds}:
        signs = {bound.sign for bound in problem.bounds if bound.column == column}
        if len(signs) == 1 and split_place(column).name in problem.domain.reported:
            senses[column] = signs.pop()
    for limit in problem.domain.rules.validity:
        senses = {c: s for c, s in senses.items() if split_place(c).name != limit.metric}
    for objective in problem.brief.objectives:
        beside, place = problem.metric(objective.metric).beside, split_place(objective.metric).place
        for name in (objective.metric, *([at_place(beside, place)] if beside else [])):
            sense = 1 if objective.goal == "maximize" else -1
            senses |= dict.fromkeys(problem.at_each_point(name), sense)
    if len(problem.brief.objectives) == 1:
        senses.pop(problem.brief.objectives[0].metric, None)
    return senses
