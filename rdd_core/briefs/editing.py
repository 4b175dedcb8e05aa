"""Every edit of a brief. Each returns a new brief, and none needs a solver."""

import re
from collections.abc import Callable, Mapping, Sequence

from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Start
from rdd_core.errors import InputError

_REQUIREMENT = re.compile(r"(.+?)\s*(<=|>=|≤|≥)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def with_defaults(brief: Brief, default: Brief) -> Brief:
    """The brief with what it leaves open taken from its domain's `default` brief.

    One of the brief's own limits replaces a default only on its own side and at its own points, so
    that asking for more never lifts a default elsewhere.
    """
    points = brief.points or default.points
    names = [point.name for point in points]
    usual = [part for limit in default.limits for part in _not_replaced(limit, brief.limits, names)]
    return brief.changed(
        points=points,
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


def with_point_conditions(
    brief: Brief, conditions: Mapping[str, float], alternatives: Sequence[Sequence[str]] = ()
) -> Brief:
    """The brief with these conditions set at each of its operating points.

    Args:
        alternatives: groups of conditions that say the same thing, such as a speed and a Froude
            number. Setting one of a group removes the others.
    """
    replaced = {name for group in alternatives if conditions.keys() & group for name in group}
    points = [point.model_dump(exclude=replaced) | dict(conditions) for point in brief.points]
    return brief.changed(points=points)


def with_start(brief: Brief, start: Start) -> Brief:
    """The brief with a start in place of any other, and with all that the start holds."""
    brief, held = without_start(brief), start.held
    own = {"own_points": brief.points, "own_objectives": brief.objectives}
    return brief.changed(
        start=start.model_copy(update={"held": held.model_copy(update=own)}),
        targets=held.targets | brief.targets,
        locked=held.locked | brief.locked,
        limits=[*brief.limits, *held.limits],
        settings=held.settings | brief.settings,
        points=held.points or brief.points,
        objectives=held.objectives or brief.objectives,
    )


def without_start(brief: Brief) -> Brief:
    """The brief as it was asked, before its start. What has been edited since then stays."""
    if not brief.start:
        return brief
    held = brief.start.held
    return brief.changed(
        start=None,
        targets={k: v for k, v in brief.targets.items() if held.targets.get(k) != v},
        locked={k: v for k, v in brief.locked.items() if held.locked.get(k) != v},
        limits=[limit for limit in brief.limits if limit not in held.limits],
        settings={k: v for k, v in brief.settings.items() if held.settings.get(k) != v},
        points=held.own_points if brief.points == held.points else brief.points,
        objectives=held.own_objectives if brief.objectives == held.objectives else brief.objectives,
    )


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


def _not_replaced(usual: Limit, own: Sequence[Limit], points: Sequence[str]) -> list[Limit]:
    """What is left of a default limit beside the brief's `own`."""
    left: dict[str, dict[str, float]] = {}
    for side in ("min", "max"):
        stated = {limit.metric for limit in own if getattr(limit, side) is not None}
        if getattr(usual, side) is None or usual.metric in stated:
            continue
        at_points = [at_place(usual.metric, point) for point in points]
        columns = at_points if stated.intersection(at_points) else [usual.metric]
        for column in columns:
            if column not in stated:
                left.setdefault(column, {})[side] = getattr(usual, side)
    return [Limit(metric=column, **sides) for column, sides in left.items()]
