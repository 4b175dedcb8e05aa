"""Fitting a starting design to a brief. What the brief asks always comes first."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rdd_core.briefs.editing import with_start, without_start
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Held, Limit, Start
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError, unknown
from rdd_core.formats.numbers import format_number
from rdd_core.problems.problem import Problem

_CPU = torch.device("cpu")


def start_from(
    domain: Domain, brief: Brief, start: Start, hold: bool, lock: Sequence[str]
) -> Brief:
    """The brief of improving on a design.

    Args:
        hold: keep whatever the brief leaves open of the design's size and duty.
        lock: parameters to keep at the design's values.
    """
    asked = without_start(brief)
    start = _sized(Problem(domain, asked.changed(start=start)))
    problem = Problem(domain, asked.changed(start=start))
    x = problem.start(_CPU)
    whole = domain.rules.holding(problem.brief, x) if hold else problem.brief
    locked = {name: value for name, value in whole.locked.items() if name not in asked.locked}
    held = Held(
        targets={k: v for k, v in whole.targets.items() if _is_open(problem, asked, k, v)},
        locked={k: v for k, v in locked.items() if _is_open(problem, asked, k, v)}
        | _locks(problem, start, lock),
        limits=tuple(limit for limit in whole.limits if limit not in problem.brief.limits),
        settings={k: v for k, v in whole.settings.items() if k not in problem.brief.settings},
        points=whole.points,
        objectives=whole.objectives,
    )
    holding = with_start(asked, start.model_copy(update={"held": held}))
    eased = _eased_defaults(Problem(domain, holding), len(holding.limits), x)
    held = held.model_copy(update={"limits": (*held.limits, *eased)})
    return with_start(asked, start.model_copy(update={"held": held}))


def _sized(problem: Problem) -> Start:
    """The start, set to the brief's own thickness or dimensions if it has others."""
    start, targets, x = problem.brief.start, problem.brief.targets, problem.start(_CPU)
    assert start
    sizes = [name for name in targets if not problem.metric(name).solved]

    def misses(design: Tensor) -> dict[str, float]:
        values = problem.measure(design, Fidelity.FINAL, sizes)
        found = {name: value.item() for name, value in values.items()}
        return {n: v for n, v in found.items() if abs(v - targets[n]) > problem.tolerance(n)}

    if not sizes or not (before := misses(x)):
        return start
    x = problem.conform(x)
    changes = [
        f"{name} from {format_number(before[name], 4)} to {format_number(targets[name], 4)}"
        for name in sorted(before.keys() - misses(x).keys(), key=sizes.index)
    ]
    if not changes:
        return start
    parameters = dict(zip(problem.domain.parameters, x[0].tolist(), strict=True))
    note = f"The start was scaled to the brief: {', '.join(changes)}."
    return start.model_copy(update={"parameters": parameters, "note": note})


def _is_open(problem: Problem, asked: Brief, name: str, value: float | str) -> bool:
    """Whether the brief leaves a figure free to be held at this value."""
    aims = [*asked.targets, *(split_place(goal.metric).name for goal in asked.objectives)]
    bounds = [b for limit in asked.limits if limit.metric == name for b in problem.bounds_of(limit)]
    within = isinstance(value, str) or all(b.sign * (value - b.level) >= 0 for b in bounds)
    return name not in aims and within


def _locks(problem: Problem, start: Start, names: Sequence[str]) -> dict[str, float | str]:
    choices, locks = problem.domain.own_data.choices, {}
    for name in names:
        if name not in start.parameters:
            raise unknown("parameter", name, start.parameters)
        number = start.parameters[name]
        value: float | str = choices[name][round(number)] if name in choices else number
        if name not in problem.brief.locked:
            locks[name] = value
        elif problem.brief.locked[name] != value:
            raise InputError(
                f"The brief fixes {name} at {problem.brief.locked[name]}, so it cannot be locked "
                f"at the start's {value}."
            )
    return locks


def _eased_defaults(problem: Problem, own_limits: int, x: Tensor) -> tuple[Limit, ...]:
    """Limits that replace the defaults which the start itself breaks, and that it just meets."""
    guards = problem.domain.own_data.guards
    defaults = [limit for limit in problem.brief.limits[own_limits:] if limit.metric not in guards]
    bounds = [bound for limit in defaults for bound in problem.bounds_of(limit)]
    values = problem.measure(x, Fidelity.FINAL, {bound.column for bound in bounds})
    return tuple(
        Limit(
            metric=bound.column, **{"min" if bound.sign > 0 else "max": values[bound.column].item()}
        )
        for bound in bounds
        if bound.slack(values) < 0
    )
