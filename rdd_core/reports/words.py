"""A problem in words, for titles and axes. The text may be a user's, and is not escaped."""

import re

from rdd_core.briefs.schema import Limit
from rdd_core.formats.numbers import format_number, format_quantity
from rdd_core.problems.problem import Bound, Problem


def with_unit(label: str, unit: str) -> str:
    return f"{label} [{unit}]" if unit else label


def brief_name(problem: Problem) -> str:
    return problem.brief.name or problem.domain.title


def objective_axis(problem: Problem) -> str:
    return f"{problem.objective_title}, {'higher' if problem.sign > 0 else 'lower'} is better"


def aim(problem: Problem) -> str:
    """Such as "Least resistance"."""
    brief, words = problem.brief, {"minimize": "least", "maximize": "most"}
    goals = [f"{words[goal.goal]} {_name(problem, goal.metric)}" for goal in brief.objectives]
    return _capitalised(
        (" against " if brief.pareto else " and ").join(goals) or "meet the targets"
    )


def targets(problem: Problem) -> list[str]:
    """Each target with its value, such as "Beam 32.2 m"."""
    return [
        f"{_capitalised(_name(problem, name, each=True))} "
        + format_quantity(value, problem.metric(name).unit)
        for name, value in problem.brief.targets.items()
    ]


def limit_words(problem: Problem, limit: Limit) -> str:
    """Such as "GM ≥ 0.15 m" or "LCB 0.47 to 0.55"."""
    name, unit = _name(problem, limit.metric, each=True), problem.metric(limit.metric).unit
    *first, last = (level for level in (limit.min, limit.max) if level is not None)
    sign = f"{format_number(first[0])} to" if first else "≥" if limit.max is None else "≤"
    return f"{_capitalised(name)} {sign} {format_quantity(last, unit)}"


def bound_words(problem: Problem, bound: Bound) -> str:
    """As `limit_words`, for one side of a limit at one point."""
    side = "min" if bound.sign > 0 else "max"
    return limit_words(problem, Limit(metric=bound.column, **{side: bound.level}))


def with_limits_in_words(problem: Problem, text: str) -> str:
    """The text with each limit that it names as files do, such as "gm ≥ 0.15", put in words."""
    words = {bound.label: bound_words(problem, bound) for bound in problem.bounds}
    if not words:
        return text
    labels = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<![\w@])(?:{labels})", lambda found: words[found[0]], text)


def summary(problem: Problem) -> str:
    """What a brief asks, in a line."""
    brief = problem.brief
    parts = [aim(problem), *targets(problem)]
    parts += [
        f"{name} {value if isinstance(value, str) else format_number(value)}"
        for name, value in list(brief.locked.items())[:6]
    ]
    if len(brief.points) > 1:
        parts.append(f"{len(brief.points)} operating points")
    for point in brief.points if len(brief.points) == 1 else ():
        fields = problem.domain.rules.point_fields
        parts += [
            f"{fields[name].label} {format_quantity(value, fields[name].unit)}"
            for name, value in point.conditions.items()
            if name in fields and (len(point.conditions) < 3 or value != fields[name].default)
        ]
    parts.append(f"{len(brief.limits)} limits")
    if brief.start:
        parts.append(f"starting from {brief.start.name}")
    return " · ".join(parts)


def _name(problem: Problem, column: str, *, each: bool = False) -> str:
    """A column's title within a sentence. With `each`, it holds at each point and is no mean."""
    metric = problem.metric(column)
    title = problem.title(column).removesuffix(f" [{metric.unit}]")
    if each and len(problem.at_each_point(column)) > 1:
        title = metric.label
    is_plain_word = title.split()[0].istitle() and not problem.domain.own_data.tabulated
    return title[0].lower() + title[1:] if is_plain_word else title


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
