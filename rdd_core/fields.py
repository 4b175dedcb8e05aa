"""The numbers that a domain measures, and those that its users set."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rdd_core.errors import InputError, unknown


@dataclass(frozen=True)
class Metric:
    """Something measured on a design.

    Attributes:
        per_point: it has a value at each operating point.
        stations: what s means in `name@s` (0 < s < 1), if the metric can be asked for there.
        solved: it comes from the flow solver, not from geometry alone; a surrogate can learn it.
        margin: how far inside a limit the search stays, as the final solver will differ.
        tolerance: how near counts as meeting a target; by default 1% of it.
        relative: margin and tolerance are fractions of the limit or target.
        source: where it comes from, if from neither the domain's solvers nor geometry.
        solver: the solver that always gives it, if that is none of the domain's usual ones.
        beside: a metric that results also show when this one is an objective.
        low, high: the range that is modelled. A limit or a target outside it is a mistake.
    """

    label: str
    unit: str = ""
    per_point: bool = False
    stations: str = ""
    solved: bool = False
    margin: float = 0.0
    tolerance: float | None = None
    relative: bool = False
    source: str = ""
    solver: str = ""
    beside: str = ""
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Field:
    """A number that the user sets: an operating condition, a setting, a target or an option."""

    label: str
    unit: str = ""
    default: float | None = None
    low: float = -math.inf
    high: float = math.inf
    help: str = ""


def fill_in(fields: Mapping[str, Field], given: Mapping[str, Any], where: str) -> dict[str, float]:
    """Check the `given` values against their `fields`, and add the defaults of the others.

    Args:
        where: what the values belong to, for error messages.
    """
    for name, value in given.items():
        if name not in fields:
            raise unknown(f"entry of {where}", name, fields)
        spec = fields[name]
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not math.isfinite(value)
        ):
            raise InputError(f"In {where}, {name} must be a number, not {value!r}.")
        if not spec.low <= value <= spec.high:
            raise InputError(
                f"In {where}, {name} = {value:g} is outside the range that is modelled, "
                f"{spec.low:g} to {spec.high:g}."
            )
    defaults = {name: spec.default for name, spec in fields.items() if spec.default is not None}
    return defaults | {name: float(value) for name, value in given.items()}
