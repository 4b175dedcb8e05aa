"""A problem in words, for titles and axes. The text may be a user's, and is not escaped."""

from rdd_core.problems.problem import Problem


def with_unit(label: str, unit: str) -> str:
    return f"{label} [{unit}]" if unit else label


def measure(value: float, unit: str, digits: int = 5) -> str:
    """A number and its unit, with no exponent on a large one."""
    number = format(value, f",.{digits}g" if abs(value) < 10**digits else ",.0f")
    return f"{number} {unit}".strip().replace(" °", "°")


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
        parts.append(f"{label} {measure(value, unit)}")
    parts += [
        f"{name} = {value if isinstance(value, str) else format(value, '.5g')}"
        for name, value in list(brief.locked.items())[:6]
    ]
    if len(brief.points) > 1:
        parts.append(f"{len(brief.points)} operating points")
    for point in brief.points if len(brief.points) == 1 else ():
        fields = problem.domain.point_fields
        parts += [
            f"{fields[name].label} {measure(value, fields[name].unit)}"
            for name, value in point.conditions.items()
            if name in fields and (len(point.conditions) < 3 or value != fields[name].default)
        ]
    parts.append(f"{len(brief.limits)} limits")
    if brief.start:
        parts.append(f"starting from {brief.start.name}")
    line = " · ".join(parts)
    return line[0].upper() + line[1:]
