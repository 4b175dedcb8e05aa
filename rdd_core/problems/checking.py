"""Refusing a brief at once if it asks for what is not modelled, or contradicts itself."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit
from rdd_core.errors import InputError
from rdd_core.formats.numbers import STATED_DIGITS, format_number, format_quantity
from rdd_core.problems.problem import Bound, Problem

MOST_WEIGHT = 1e9
"""Of a point or an objective. Weights are summed in single precision."""


@dataclass(frozen=True)
class _Demand:
    """A bound, and the part of the brief that makes it, in words."""

    bound: Bound
    source: str
    is_default: bool = False


def check_problem(problem: Problem, asked: Brief) -> None:
    """Raise InputError unless some design could meet the brief. `asked` is it before completing."""
    brief = problem.brief
    problem.domain.rules.check(brief)
    weights = [each.weight for each in brief.points] + [each.weight for each in brief.objectives]
    if max(weights, default=0) > MOST_WEIGHT:
        raise InputError(f"A weight is at most {MOST_WEIGHT:g}, not {max(weights):g}.")
    for limit in brief.limits:
        for level in (limit.min, limit.max):
            _check_range(problem, limit.metric, level, "limit")
    for name, target in brief.targets.items():
        _check_range(problem, name, target, "target")
    by_column = defaultdict(list)
    for demand in _demands(problem, len(asked.limits)):
        by_column[_canonical(problem, demand.bound.column)].append(demand)
    for demands in by_column.values():
        _check_overlap(demands)


def _check_range(problem: Problem, column: str, level: float | None, what: str) -> None:
    metric = problem.metric(column)
    if level is not None and not metric.low <= level <= metric.high:
        raise InputError(
            f"The {what} on {column}, {level:g}, is outside the range that is modelled, "
            f"{metric.low:g} to {metric.high:g}{metric.unit and f' [{metric.unit}]'}."
        )


def _demands(problem: Problem, own_limits: int) -> Iterator[_Demand]:
    brief, rules = problem.brief, problem.domain.rules

    def exactly(name: str, value: float, tolerance: float = 0) -> list[Bound]:
        return problem.bounds_of(Limit(metric=name, min=value - tolerance, max=value + tolerance))

    for index, limit in enumerate(brief.limits):
        kind = "limit" if index < own_limits else "default limit"
        for bound in problem.bounds_of(limit):
            yield _Demand(bound, f"the {kind} {bound.label}", index >= own_limits)
    for limit in rules.validity:
        for bound in problem.bounds_of(limit):
            yield _Demand(bound, f"{bound.label}, which every design must meet")
    for limit in rules.implied_limits(brief):
        for bound in problem.bounds_of(limit):
            yield _Demand(bound, f"the operating point's {bound.column} = {bound.level:g}")
    for name, value in brief.targets.items():
        target = format_quantity(value, problem.metric(name).unit, STATED_DIGITS)
        for bound in exactly(name, value, problem.tolerance(name)):
            yield _Demand(bound, f"the target {name} = {target}")
    for name, level in brief.locked.items():
        if not isinstance(level, str):
            for bound in exactly(name, level):
                yield _Demand(bound, f"{name} fixed at {format_number(level, STATED_DIGITS)}")


def _canonical(problem: Problem, column: str) -> str:
    """One name for a figure that has two: with a single point, `cl@design` is `cl`."""
    if len(problem.brief.points) == 1 and problem.metric(column).per_point:
        return split_place(column).name
    return column


def _check_overlap(demands: list[_Demand]) -> None:
    """The demands on one figure must leave some value for it."""
    lower = [demand for demand in demands if demand.bound.sign > 0]
    upper = [demand for demand in demands if demand.bound.sign < 0]
    if not (lower and upper):
        return
    floor = max(lower, key=lambda demand: demand.bound.level)
    ceiling = min(upper, key=lambda demand: demand.bound.level)
    if floor.bound.level > ceiling.bound.level:
        remedy = "Change one of them."
        if floor.is_default or ceiling.is_default:
            remedy = "To move a default limit, give a limit of your own on the same side."
        raise InputError(f"No design can meet both {floor.source} and {ceiling.source}. {remedy}")
