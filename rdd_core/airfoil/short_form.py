"""The short form of a section's brief."""

from dataclasses import replace
from typing import Any

from rdd_core.airfoil.points import FIELDS, SETTINGS
from rdd_core.briefs import editing
from rdd_core.briefs.schema import Brief, Objective, Point
from rdd_core.domain.form import (
    Answers,
    Complete,
    Condition,
    Form,
    Question,
    Setting,
    Target,
    points_of,
)
from rdd_core.errors import InputError
from rdd_core.fields import Field

_LIFT = ("cl", "cl_to", "angle", "band")
_FLAP = ("flap", "flap_min", "flap_max")


class _LiftRange(Question):
    """The least and the most lift of the brief's points. Another range takes their place."""

    boxes = {
        "cl": replace(
            FIELDS["cl"],
            label="CL from",
            help="The least lift coefficient at which the section works. A new range takes the "
            "place of the brief's operating points, and of the limits that name them",
        ),
        "cl_to": replace(FIELDS["cl"], label="CL to", help="The most; leave it empty for one lift"),
    }

    def read(self, brief: Brief, complete: Complete) -> Answers:
        lifts = _values(brief, complete, "cl", "cl_to")
        return {"cl": min(lifts, default=None), "cl_to": max(lifts) if len(lifts) > 1 else None}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        lifts = sorted({float(value) for value in answers.values() if value is not None})
        if not lifts:
            raise InputError("Give a lift coefficient. An angle of attack is set in the tables.")
        points = [point.conditions for point in points_of(brief, complete)]
        if any("angle_of" in point for point in points):
            raise InputError("This brief's points share an angle: set their lift in the tables.")
        point = _spanning(points) | dict(zip(("cl", "cl_to"), lifts, strict=False))
        return editing.with_targets(brief, brief.targets, point)

    def hint(self, brief: Brief, complete: Complete) -> str:
        return "The same" if _values(brief, complete, "cl") else "At an angle"


class _Flap(Question):
    """How far a flap may move. The search sets it for the least drag at each lift."""

    boxes = {
        name: replace(
            FIELDS[name],
            label=label,
            help="A plain flap is set between these two angles for the least drag at each lift. "
            "Down is positive. Leave both empty for no flap",
        )
        for name, label in (("flap_min", "Flap from"), ("flap_max", "Flap to"))
    }

    def read(self, brief: Brief, complete: Complete) -> Answers:
        angles = _values(brief, complete, *_FLAP)
        return {"flap_min": min(angles, default=None), "flap_max": max(angles, default=None)}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        low, high = sorted(float(value or 0) for value in answers.values())
        travel = {"flap_min": low, "flap_max": high} if low or high else {}
        points = [
            point.model_dump(exclude=set(_FLAP))
            | ({} if "angle_of" in point.conditions else travel)
            for point in points_of(brief, complete)
        ]
        return brief.changed(points=points)

    def hint(self, brief: Brief, complete: Complete) -> str:
        return "No flap"


def _values(brief: Brief, complete: Complete, *names: str) -> set[float]:
    """Every number that any of the brief's points gives for any of these conditions."""
    given = [point.conditions.get(name) for point in points_of(brief, complete) for name in names]
    return {value for value in given if isinstance(value, int | float)}


def _spanning(points: list[dict[str, Any]]) -> dict[str, Any]:
    """The conditions of one point in place of these, but for its lift.

    A condition that differs among them becomes a range if it can, and else the first point's.
    """
    merged = {k: v for point in reversed(points) for k, v in point.items() if k not in _LIFT}
    for name in ("reynolds", "ncrit"):
        values = {point[key] for point in points for key in (name, f"{name}_to") if key in point}
        if len(values) > 1:
            merged |= {name: min(values), f"{name}_to": max(values)}
    return merged


def _condition(name: str, about: str, *replaces: str) -> Condition:
    return Condition(name, FIELDS | {name: replace(FIELDS[name], help=about)}, replaces)


_THICKNESS = Field("Thickness", "%", None, 0.5, 70, "Of the chord. If empty, the search chooses it")

FORM = Form(
    {
        "Where it works": (
            _LiftRange(),
            _condition("reynolds", "On the chord", "reynolds_to", "reynolds_sqrt_cl"),
            _condition("mach", FIELDS["mach"].help),
            _condition("ncrit", FIELDS["ncrit"].help, "ncrit_to"),
        ),
        "Shape": (
            Target("thickness", _THICKNESS, scale=100),
            _Flap(),
            Setting("hinge", SETTINGS["hinge"]),
            Setting("symmetric", replace(SETTINGS["symmetric"], help="As for a fin or a rudder")),
        ),
    },
    blank=Brief(
        domain="airfoil",
        name="New section",
        points=(Point.model_validate({"cl": 0.3, "cl_to": 0.9, "reynolds": 1_000_000}),),
        objectives=(Objective(metric="cd", goal="minimize"),),
        targets={"thickness": 0.12},
    ),
)
