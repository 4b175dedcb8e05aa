"""Every edit of a brief. Each returns a new brief, and none needs a solver."""

import re
from collections.abc import Callable, Mapping, Sequence

from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit, Objective
from rdd_core.errors import InputError

_REQUIREMENT = re.compile(r"(.+?)\s*(<=|>=|≤|≥)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def with_defaults(brief: Brief, default: Brief) -> Brief:
    """The brief with what it leaves open taken from its domain's `default` brief."""
    named = {split_place(limit.metric).name for limit in brief.limits}
    usual = [limit for limit in default.limits if limit.metric not in named]
    return brief.changed(
        points=brief.points or default.points,
        objectives=brief.objectives or (() if brief.targets else default.objectives),
        limits=[*brief.limits, *(usual if brief.default_limits else ())],
        default_limits=False,
    )


def with_objectives(brief: Brief, minimize: Sequence[str], maximize: Sequence[str]) -> Brief:
    """The brief with these objectives in place of its own, if there are any. Two are traded."""
    goals = [Objective(metric=metric, goal="minimize") for metric in minimize]
    goals += [Objective(metric=metric, goal="maximize") for metric in maximize]
    return brief.changed(objectives=goals, pareto=len(goals) == 2) if goals else brief


def with_requirements(brief: Brief, requirements: Sequence[str]) -> Brief:
    """The brief with more limits, each written like "cm>=-0.1"."""
    return brief.changed(limits=[*brief.limits, *map(_parse_requirement, requirements)])


def with_point_conditions(brief: Brief, conditions: Mapping[str, float]) -> Brief:
    """The brief with these conditions set at each of its operating points."""
    return brief.changed(points=[point.model_dump() | dict(conditions) for point in brief.points])


def with_limits_widened(brief: Brief, values: Mapping[int, float]) -> Brief:
    """The brief with some of its limits, by index, widened just enough to take in a value."""
    limits = list(brief.limits)
    for index, value in values.items():
        limit = limits[index]
        low = None if limit.min is None else min(limit.min, value)
        high = None if limit.max is None else max(limit.max, value)
        limits[index] = Limit(metric=limit.metric, min=low, max=high)
    return brief.changed(limits=limits)


def with_names(brief: Brief, named: Callable[[str], str]) -> Brief:
    """The brief with `named` applied to the name of each metric and parameter."""
    return brief.changed(
        objectives=[o.model_copy(update={"metric": named(o.metric)}) for o in brief.objectives],
        limits=[limit.model_copy(update={"metric": named(limit.metric)}) for limit in brief.limits],
        targets={named(name): value for name, value in brief.targets.items()},
        locked={named(name): value for name, value in brief.locked.items()},
    )


def with_targets(
    brief: Brief,
    targets: Mapping[str, float],
    point: Mapping[str, float] | None = None,
    *,
    alone: bool = False,
) -> Brief:
    """The brief with these targets in place of its own.

    Args:
        point: the conditions of one operating point to replace the brief's. Objectives move to
            it, and limits that name an old point are dropped.
        alone: drop the objectives and the brief's own limits, so that only the targets count.
    """
    if alone and targets:
        brief = brief.changed(objectives=(), pareto=False, limits=(), default_limits=True)
    if point is not None:
        old = {each.name for each in brief.points}

        def moved(metric: str) -> str:
            name, place = split_place(metric)
            return name if place in old else metric

        goals = {moved(goal.metric): goal.model_dump() for goal in brief.objectives}
        brief = brief.changed(
            points=[dict(point)],
            objectives=[goal | {"metric": metric} for metric, goal in goals.items()],
            pareto=brief.pareto and len(goals) == 2,
            limits=[limit for limit in brief.limits if moved(limit.metric) == limit.metric],
        )
    return brief.changed(targets=dict(targets))


def _parse_requirement(requirement: str) -> dict[str, str | float]:
    match = _REQUIREMENT.fullmatch(requirement.strip())
    if not match:
        raise InputError(f'Cannot read the limit {requirement!r}: write "NAME<=1.5" or "NAME>=0".')
    return {"metric": match[1], "max" if match[2] in ("<=", "≤") else "min": float(match[3])}
