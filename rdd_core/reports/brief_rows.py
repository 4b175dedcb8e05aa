"""A brief for people to read: what is asked, under which conditions, and within which limits."""

from collections.abc import Iterator, Mapping

from rdd_core.briefs.places import split_place
from rdd_core.fields import Field, fill_in
from rdd_core.formats.numbers import STATED_DIGITS, format_number
from rdd_core.problems.problem import DISTANCE, Problem
from rdd_core.reports.document import Block, Note, Row, TextTable
from rdd_core.reports.words import with_unit


def rows(problem: Problem) -> Iterator[Row]:
    brief = problem.brief
    if brief.description:
        yield Note(brief.description)
    if brief.points and problem.domain.rules.point_fields:
        yield _points(problem)
    parts: list[Block] = [_aims(problem)]
    if brief.limits:
        parts.append(_limits(problem))
    yield tuple(parts)


def _aims(problem: Problem) -> TextTable:
    brief, fields = problem.brief, problem.domain.rules.setting_fields
    weighted = len(brief.objectives) > 1 and not brief.pareto
    lines = [
        (
            f"{goal.goal[:-2].capitalize()}se",
            problem.title(goal.metric),
            f"weight {goal.weight:g}" if weighted else "",
        )
        for goal in brief.objectives
    ]
    lines += [
        ("Target", problem.title(name), f"{_number(value)}\xa0±\xa0{problem.tolerance(name):.3g}")
        for name, value in brief.targets.items()
    ]
    lines += [("Fixed", name, _number(value)) for name, value in brief.locked.items()]
    settings = fill_in(fields, brief.settings, "the settings")
    lines += [("Setting", _label(fields, name), _number(v)) for name, v in settings.items()]
    if brief.start:
        lines.append(("Start", brief.start.name, ""))
        lines.append(("At most", problem.title(DISTANCE), _number(brief.start.distance)))
    caption = "The two objectives are traded against each other." if brief.pareto else ""
    return TextTable("Aims", (), lines, caption)


def _limits(problem: Problem) -> TextTable:
    lines = []
    for limit in problem.brief.limits:
        metric, title = problem.metric(limit.metric), problem.title(limit.metric)
        if (
            metric.per_point
            and not split_place(limit.metric).place
            and len(problem.brief.points) > 1
        ):
            title = with_unit(f"{metric.label} at each point", metric.unit)
        lines.append((title, _number(limit.min), _number(limit.max)))
    return TextTable("Limits", ("Figure", "At\xa0least", "At\xa0most"), lines)


def _points(problem: Problem) -> TextTable:
    """A condition that a point leaves open shows its default, if it has one."""
    points, fields = problem.brief.points, problem.domain.rules.point_fields
    defaults = {name: field.default for name, field in fields.items() if field.default is not None}
    stated = [defaults | point.conditions for point in points]
    names = dict.fromkeys(name for point in points for name in [*point.conditions, *defaults])
    lines = [(_label(fields, name), *(_number(s.get(name)) for s in stated)) for name in names]
    if len({point.weight for point in points}) > 1:
        lines.append(("Weight", *(_number(point.weight) for point in points)))
    header, *cells = zip(("Point", *(point.name for point in points)), *lines, strict=True)
    return TextTable("Operating points", header, cells)


def _label(fields: Mapping[str, Field], name: str) -> str:
    field = fields.get(name, Field(name.replace("_", " ").capitalize()))
    return with_unit(field.label, field.unit)


def _number(value: float | str | None) -> str:
    return (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else format_number(value, STATED_DIGITS)
    )
