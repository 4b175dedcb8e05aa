"""A brief for people to read: what is asked, under which conditions, and within which limits."""

from collections.abc import Iterator, Mapping

from rdd_core.domain import Field, filled
from rdd_core.plots.words import with_unit
from rdd_core.problems.problem import DISTANCE, Problem
from rdd_core.reports.document import Block, Listing, Note, Row, Table


def rows(problem: Problem) -> Iterator[Row]:
    brief = problem.brief
    if brief.description:
        yield Note(brief.description)
    if brief.points and problem.domain.point_fields:
        yield _points(problem)
    parts: list[Block] = [_aims(problem)]
    if brief.limits:
        parts.append(_limits(problem))
    yield tuple(parts)
    yield Listing("The brief as TOML", brief.to_toml())


def _aims(problem: Problem) -> Table:
    brief, fields = problem.brief, problem.domain.setting_fields
    weighted = len(brief.objectives) > 1 and not brief.pareto
    lines = [
        (
            f"{goal.goal[:-2].capitalize()}se",
            problem.title(goal.metric),
            f"weight {goal.weight:g}" * weighted,
        )
        for goal in brief.objectives
    ]
    lines += [
        ("Target", problem.title(name), f"{_number(value)} ± {problem.tolerance(name):.3g}")
        for name, value in brief.targets.items()
    ]
    lines += [("Fixed", name, _number(value)) for name, value in brief.locked.items()]
    settings = filled(fields, brief.settings, "the settings")
    lines += [("Setting", _label(fields, name), _number(v)) for name, v in settings.items()]
    if brief.start:
        lines.append(("Start", brief.start.name, ""))
        lines.append(("At most", problem.title(DISTANCE), _number(brief.start.distance)))
    caption = "The two objectives are traded against each other." * brief.pareto
    return Table("Aims", (), lines, caption)


def _limits(problem: Problem) -> Table:
    lines = []
    for limit in problem.brief.limits:
        metric, title = problem.metric(limit.metric), problem.title(limit.metric)
        if metric.per_point and "@" not in limit.metric and len(problem.brief.points) > 1:
            title = with_unit(f"{metric.label} at each point", metric.unit)
        lines.append((title, _number(limit.min), _number(limit.max)))
    return Table("Limits", ("Figure", "At least", "At most"), lines)


def _points(problem: Problem) -> Table:
    points, fields = problem.brief.points, problem.domain.point_fields
    names = list(dict.fromkeys(name for point in points for name in point.conditions))
    header = ("Point", "Weight", *(_label(fields, name) for name in names))
    lines = [
        (point.name, _number(point.weight), *(_number(point.conditions.get(n)) for n in names))
        for point in points
    ]
    usual = "; ".join(
        f"{_label(fields, name)} {_number(field.default)}"
        for name, field in fields.items()
        if field.default is not None and any(name not in point.conditions for point in points)
    )
    caption = usual and f"Defaults, where a point leaves them open: {usual}."
    return Table("Operating points", header, lines, caption)


def _label(fields: Mapping[str, Field], name: str) -> str:
    return with_unit(fields[name].label, fields[name].unit) if name in fields else name


def _number(value: float | str | None) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:,.8g}"
