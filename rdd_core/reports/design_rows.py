"""A few designs of a run in depth: drawings, figures, margins and the domain's inspection."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import torch

from rdd_core.domain import filled
from rdd_core.plots import tables
from rdd_core.problems.problem import Problem
from rdd_core.reports.document import Row, Table, abreast, unless_refused
from rdd_core.results.runs import Run
from rdd_core.views import Designs, Panel


def flagged(name: str, run: Run, row: int) -> str:
    return name if run.table["feasible"].iloc[row] else f"{name} (breaks a limit)"


def named(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Designs:
    """The designs in these rows, under names that show a star and a miss."""
    ranks = {row: f"Rank\xa0{row + 1}" + "\xa0★" * (row in stars) for row in chosen}
    names = [flagged(rank, run, row) for row, rank in ranks.items()]
    return Designs(names, run.designs(chosen).parameters)


def rows(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Iterator[Row]:
    designs, part = named(run, chosen, stars), Run(run.table.iloc[list(chosen)], run.record)
    first, *rest = unless_refused(_drawings(run.problem, designs))
    yield first
    yield _figures(part, designs.names)
    if run.problem.bounds:
        yield _margins(part, designs.names)
    yield from rest


def _drawings(problem: Problem, designs: Designs) -> Iterator[Row]:
    views = problem.domain.views()
    if start := problem.brief.start:
        parameters = np.vstack([designs.parameters, problem.start(torch.device("cpu"))])
        designs = Designs([*designs.names, f"Start: {start.name}"], parameters)
    options = filled(views.inspection_fields, {}, "the inspection")
    found = [*views.draw(designs, problem.brief), *views.inspect(designs, problem.brief, options)]
    once: dict[str, Panel] = {panel.title: panel for panel in found}
    yield from abreast(once.values())


def _figures(part: Run, names: Sequence[str]) -> Table:
    problem, table = part.problem, part.table
    lines = [("Meets the brief", *("yes" if met else "no" for met in table["feasible"]), "")]
    if (table["verification"] != "").any():
        lines.append(("Verification", *table["verification"].replace("", "not tried"), ""))
    lines += [
        (problem.title(column), *tables.figures(table[column]), tables.source(part, column))
        for column in problem.reported_columns()
        if column not in problem.domain.choices()
    ]
    misses = frozenset((0, 1 + int(place)) for place in np.flatnonzero(~table["feasible"]))
    return Table("Figures", ("Figure", *names, "Source"), lines, alarming=misses, remarks=True)


def _margins(part: Run, names: Sequence[str]) -> Table:
    problem, margins = part.problem, part.margins().to_numpy().T
    lines = [
        (
            problem.title(bound.column) + bound.label.removeprefix(bound.column),
            *tables.figures(slack),
            tables.source(part, bound.column),
        )
        for bound, slack in zip(problem.bounds, margins, strict=True)
    ]
    broken = frozenset((int(i), int(j) + 1) for i, j in np.argwhere(~(margins >= 0)))
    about = "How far inside each limit a design is, in the limit's unit; negative if outside."
    return Table("Margins", ("Limit", *names, "Source"), lines, about, broken, remarks=True)
