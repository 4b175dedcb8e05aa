"""A few designs of a run in depth: drawings, figures, margins and the domain's inspection."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import torch

from rdd_core.fields import fill_in
from rdd_core.reports import tables
from rdd_core.reports.document import Row, TextTable, abreast, unless_refused
from rdd_core.results import references
from rdd_core.results.run import Run
from rdd_core.views import Designs, Panel


def flagged(name: str, run: Run, row: int) -> str:
    return name if run.table["feasible"].iloc[row] else f"{name} (breaks a limit)"


def named(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Designs:
    """The designs in these rows, under names that show a star and a miss."""
    ranks = {row: f"Rank\xa0{row + 1}" + ("\xa0★" if row in stars else "") for row in chosen}
    names = [flagged(rank, run, row) for row, rank in ranks.items()]
    return Designs(names, run.designs(chosen).parameters)


def rows(run: Run, chosen: Sequence[int], stars: Collection[int]) -> Iterator[Row]:
    designs, part = named(run, chosen, stars), Run(run.table.iloc[list(chosen)], run.record)
    problem, views, shown = run.problem, run.problem.domain.views(), _with_start(run, designs)
    names = designs.names
    if run.record.reference:
        shown = references.with_reference(shown, run.record.reference.design)
        part, names = references.appended(part), [*names, shown.names[-1]]
    options = fill_in(views.inspection_fields, {}, "the inspection")
    drawn = list(views.draw(shown, problem.brief))
    yield from abreast(drawn)
    yield _figures(part, names)
    if problem.bounds:
        yield _margins(part, names)
    yield from unless_refused(_unlike(drawn, views.inspect(shown, problem.brief, options)))


def _with_start(run: Run, designs: Designs) -> Designs:
    if not (start := run.problem.brief.start):
        return designs
    parameters = np.vstack([designs.parameters, run.problem.start(torch.device("cpu"))])
    return Designs([*designs.names, f"Start: {start.name}"], parameters)


def _unlike(drawn: Sequence[Panel], panels: Iterable[Panel]) -> Iterator[Row]:
    titles = {panel.title for panel in drawn}
    yield from abreast(panel for panel in panels if panel.title not in titles)


def _figures(part: Run, names: Sequence[str]) -> TextTable:
    problem, table = part.problem, part.table
    lines = [("Meets the brief", *tables.verdicts(part), "")]
    if (table["verification"] != "").any():
        lines.append(("Verification", *table["verification"].replace("", "not tried"), ""))
    lines += [
        (problem.title(column), *tables.figures(table[column]), tables.source(part, column))
        for column in part.columns
        if column not in problem.domain.own_data.choices
    ]
    misses = frozenset((0, 1 + int(place)) for place in np.flatnonzero(~table["feasible"]))
    return TextTable("Figures", ("Figure", *names, "Source"), lines, alarming=misses, remarks=True)


def _margins(part: Run, names: Sequence[str]) -> TextTable:
    problem, margins = part.problem, part.margins().to_numpy().T
    lines = [
        (
            problem.title(bound.column),
            bound.label.removeprefix(f"{bound.column} ").replace(" ", "\xa0"),
            *tables.figures(slack),
            tables.source(part, bound.column),
        )
        for bound, slack in zip(problem.bounds, margins, strict=True)
    ]
    broken = frozenset((int(i), int(j) + 2) for i, j in np.argwhere(~(margins >= 0)))
    about = "How far inside each limit a design is, in the limit's unit; negative if outside."
    return TextTable(
        "Margins", ("Figure", "Limit", *names, "Source"), lines, about, broken, remarks=True
    )
