"""A problem in words, for titles and axes. The text may be a user's, and is not escaped."""

from rdd_core.formats.numbers import format_number, format_quantity
from rdd_core.problems.problem import Problem


def with_unit(label: str, unit: str) -> str:
    return f"{label} [{unit}]" if unit else label


def brief_name(problem: Problem) -> str:
    return problem.brief.name or problem.domain.title


def objective_axis(problem: Problem) -> str:
    return f"{problem.objective_title}, {'higher' if problem.sign > 0 else 'lower'} is better"


def summary(problem: Problem) -> str:
    """What a brief asks, in a line."""
    brief = problem.brief
    goals = [f"{goal.goal[:-2]}se {problem.title(goal.metric)}" for goal in brief.objectives]
    parts = [(" against " if brief.pareto else " and ").join(goals) or "meet the targets"]
    for name, value in brief.targets.items():
        unit = problem.metric(name).unit
        label = problem.title(name).removesuffix(f" [{unit}]")
        parts.append(f"{label} {format_quantity(value, unit)}")
    parts += [
        f"{name} = {value if isinstance(value, str) else format_number(value)}"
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
    line = " · ".join(parts)
    return line[0].upper() + line[1:]
