"""A brief's operating points, as the solvers take them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from rdd_core.airfoil.flaps import USUAL_HINGE
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Point
from rdd_core.errors import InputError, unknown
from rdd_core.fields import Field, fill_in

LIFT_SLOPE = 0.11
"""Per degree, of a thin section."""

BAND_METRICS = {"cd": "band_cd", "ld": "band_ld", "endurance": "band_endurance"}
"""The name of each figure's mean over a point's band of lift."""

USUAL_BAND = 0.1
RANGES = ("cl", "reynolds", "ncrit")
"""The conditions that can run to another value, given as `cl_to` and so on."""

_FLAP = (-15, 25)  # beyond these a plain flap's flow separates at the hinge [°]

FIELDS = {
    "angle": Field("Angle of attack", "°", None, -20, 25, "Or, with angle_of, the offset from it"),
    "cl": Field("Lift coefficient", "", None, -2.5, 3.5, "The angle is then found for each design"),
    "reynolds": Field("Reynolds number", "", 1.8e6, 1e4, 1e8),
    "mach": Field("Mach number", "", 0.01, 0, 0.75, "Designs must stay below their critical one"),
    "ncrit": Field("Ncrit", "", 9, 0, 18, "9 is an average wind tunnel; lower is more turbulent"),
    "trip_upper": Field("Upper trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
    "trip_lower": Field("Lower trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
    "band": Field("Band of lift", "", USUAL_BAND, 0, 0.5, "CL either way, in the objective"),
    "flap": Field("Flap", "°", None, *_FLAP, "Down is positive"),
    "flap_min": Field("Least flap", "°", None, *_FLAP, "With flap_max: the best angle is chosen"),
    "flap_max": Field("Most flap", "°", None, *_FLAP, "With flap_min: the best angle is chosen"),
    "reynolds_sqrt_cl": Field("Re √CL", "", None, 1e4, 1e8, "A wing at a fixed loading (type 2)"),
}
FIELDS |= {
    f"{name}_to": replace(
        FIELDS[name], label=f"{FIELDS[name].label} to", default=None, help="The end of a range"
    )
    for name in RANGES
}
SETTINGS = {
    "symmetric": Field("Symmetric", "", 0, 0, 1),
    "te_gap_mm": Field("Trailing-edge gap", "mm", None, 0, 1000, "At the chord given beside it"),
    "chord_mm": Field("Chord", "mm", None, 1, 1e5, "For the trailing-edge gap"),
    "hinge": Field("Flap hinge", "x/c", USUAL_HINGE, 0.5, 0.9),
    "depth": Field("Depth in the sea", "m", 0, 0, 100, "For the cavitation speed"),
}


@dataclass(frozen=True)
class OperatingPoint:
    """At a lift coefficient, or at `angle` [deg] above that of the earlier point `angle_of`.

    Attributes:
        flap: the flap's angle, down positive [deg].
        flap_range: if given, each design has the angle of least drag within it in place of `flap`.
            With `angle_of`, it has the one chosen at that point.
        hinge: x/c.
        band: the lift either side of the point's own that the `BAND_METRICS` span.
        depth: of a hydrofoil below the surface [m].
    """

    flow: Flow
    angle: float = 0.0
    cl: float | None = None
    angle_of: int | None = None
    flap: float = 0.0
    flap_range: tuple[float, float] | None = None
    hinge: float = USUAL_HINGE
    band: float = 0.0
    depth: float = 0.0


def operating_points(brief: Brief) -> list[OperatingPoint]:
    """The brief's points. A band costs two more solutions, so only those that use one keep it."""
    places = {
        split_place(column).place
        for column in named_columns(brief)
        if split_place(column).name in BAND_METRICS.values()
    }
    settings: dict[str, Any] = {
        name: brief.settings.get(name, SETTINGS[name].default) for name in ("hinge", "depth")
    }
    earlier: dict[str, OperatingPoint] = {}
    for point in brief.points:
        read = replace(_read(point, earlier), **settings)
        earlier[point.name] = read if places & {"", point.name} else replace(read, band=0.0)
    return list(earlier.values())


def named_columns(brief: Brief) -> list[str]:
    """What the brief's objectives, limits and targets name."""
    goals = [goal.metric for goal in brief.objectives]
    return [*goals, *(limit.metric for limit in brief.limits), *brief.targets]


def band_edges(points: Sequence[OperatingPoint]) -> list[OperatingPoint]:
    """The lower and the upper edge of each band, as points that follow on after `points`.

    An edge is a step of angle, so it exists even where the stall puts its lift out of reach.
    """
    return [
        replace(point, cl=None, angle_of=index, angle=side * point.band / LIFT_SLOPE, band=0.0)
        for index, point in enumerate(points)
        if point.band
        for side in (-1, 1)
    ]


def _read(point: Point, earlier: dict[str, OperatingPoint]) -> OperatingPoint:
    given, where = point.conditions, f"Point {point.name!r}"
    leader = given.pop("angle_of", None)
    values = fill_in(FIELDS, given, f"point {point.name!r}")
    if leader is not None and leader not in list(earlier):
        raise unknown("earlier point in angle_of:", leader, earlier)
    if "cl" in values and ("angle" in values or leader):
        raise InputError(f"{where} sets both cl and an angle: keep one.")
    if "reynolds_sqrt_cl" in values:
        if "reynolds" in given or not values.get("cl"):
            raise InputError(
                f"{where} sets reynolds_sqrt_cl, so it needs a cl other than 0, and no reynolds."
            )
        reynolds = values["reynolds_sqrt_cl"] / math.sqrt(abs(values["cl"]))
        values["reynolds"] = fill_in(FIELDS, {"reynolds": reynolds}, where.lower())["reynolds"]
    flap, flap_range = values.get("flap", 0.0), _flap_range(values, where)
    if leader and "flap" not in values:
        flap, flap_range = earlier[leader].flap, earlier[leader].flap_range
    return OperatingPoint(
        Flow(**{field.name: values[field.name] for field in fields(Flow)}),
        values.get("angle", 0.0),
        values.get("cl"),
        list(earlier).index(leader) if leader else None,
        flap,
        flap_range,
        band=values["band"],
    )


def _flap_range(values: dict[str, float], where: str) -> tuple[float, float] | None:
    if not values.keys() & {"flap_min", "flap_max"}:
        return None
    if "flap" in values or not values.keys() >= {"flap_min", "flap_max"}:
        raise InputError(f"{where} needs either flap, or both flap_min and flap_max.")
    if values["flap_min"] > values["flap_max"]:
        raise InputError(f"{where} has its flap_min over its flap_max.")
    if "cl" not in values:
        raise InputError(f"{where} needs a cl: a flap is chosen for the least drag at that lift.")
    return values["flap_min"], values["flap_max"]
