"""Points that stand for more than one condition: ranges, and bands of lift."""

import itertools
import math
import re

import numpy as np

from rdd_core.airfoil.points import BAND_METRICS, FIELDS, RANGES, USUAL_BAND
from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Objective, Point
from rdd_core.errors import InputError
from rdd_core.fields import fill_in

_LIFT_STEP = 2 * USUAL_BAND  # at most; a drag bucket is seldom narrower
_REYNOLDS_RATIO = 2.5  # at most, between neighbours
_NCRIT_STEP = 5  # at most


def with_ranges_spread(brief: Brief) -> Brief:
    """The brief with points `cruise.1`, `cruise.2`… in place of a range `cruise`.

    They share its weight, so an objective there is their mean. A limit or target holds at each.
    """
    points = [each for point in brief.points for each in _spread(point)]
    names = [point.name for point in points]

    def columns(column: str) -> list[str]:
        metric, place = split_place(column)
        parts = [name for name in names if re.fullmatch(rf"{re.escape(place)}\.\d+", name)]
        if place in names or not parts:
            return [column]
        return [metric] if parts == names else [at_place(metric, name) for name in parts]

    objectives = [
        Objective(metric=column, goal=goal.goal, weight=goal.weight / len(columns(goal.metric)))
        for goal in brief.objectives
        for column in columns(goal.metric)
    ]
    if brief.pareto and len(objectives) > 2:
        raise InputError("A traded objective is at one point or over all points, not at a range.")
    return brief.changed(
        points=points,
        objectives=objectives,
        limits=[
            limit.model_copy(update={"metric": column})
            for limit in brief.limits
            for column in columns(limit.metric)
        ],
        targets={column: v for name, v in brief.targets.items() for column in columns(name)},
    )


def with_bands(brief: Brief, usual: float) -> Brief:
    """The brief with its objectives taken over their points' bands of lift, where those have any.

    Args:
        usual: the band of a point that does not give one.
    """
    bands = {point.name: point.conditions.get("band", usual) for point in brief.points}

    def over_band(goal: Objective) -> Objective:
        metric, place = split_place(goal.metric)
        if metric not in BAND_METRICS or not (bands.get(place) if place else any(bands.values())):
            return goal
        return goal.model_copy(update={"metric": at_place(BAND_METRICS[metric], place)})

    return brief.changed(objectives=[over_band(goal) for goal in brief.objectives])


def _spread(point: Point) -> list[Point]:
    """Every combination of the values that stand for the point's ranges."""
    given = point.conditions
    ends = {name: given.pop(f"{name}_to") for name in RANGES if f"{name}_to" in given}
    if not ends:
        return [point]
    if missing := ends.keys() - given.keys():
        name = min(missing)
        raise InputError(f"Point {point.name!r} sets {name}_to, so it needs {name} too.")
    for values in (ends, {name: given[name] for name in ends}):
        fill_in(FIELDS, values, f"point {point.name!r}")
    if "cl" in ends:
        given.setdefault("band", 0)  # the range takes its place
    cases = list(itertools.product(*(_steps(name, given[name], end) for name, end in ends.items())))
    return [
        Point.model_validate(
            {"name": f"{point.name}.{number}", "weight": point.weight / len(cases)}
            | given
            | dict(zip(ends, case, strict=True))
        )
        for number, case in enumerate(cases, 1)
    ]


def _steps(name: str, first: float, last: float) -> list[float]:
    if name == "reynolds":
        gaps = math.ceil(abs(math.log(last / first, _REYNOLDS_RATIO)))
        return np.geomspace(first, last, gaps + 1).round().tolist()
    gaps = math.ceil(round(abs(last - first) / (_LIFT_STEP if name == "cl" else _NCRIT_STEP), 6))
    return np.linspace(first, last, gaps + 1).round(4).tolist()
