"""Improving on a section: what is held, and the figures that are set against the start's."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.airfoil import aerodynamics, geometry
from rdd_core.airfoil.points import BAND_METRICS, named_columns, operating_points
from rdd_core.airfoil.verification import XfoilVerifier
from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Point
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verification

CHANGES = {"cd_change": "cd", "cl_max_change": "cl_max", "cm_change": "cm"}
"""The figures that are set against the start's own by the same solver, so that its bias cancels."""

# A section's working range runs from a dash to this share of its greatest lift.
_LEAST_LIFT, _MOST_LIFT_SHARE, _RANGE_POINTS = 0.1, 0.75, 7
# What an improvement may cost anywhere in it: shares of drag and of the greatest lift, and CM.
_DRAG_LOSS, _LIFT_LOSS, _MOMENT_DRIFT = 0.015, 0.015, 0.01
_NO_CAMBER = 2e-4  # the rounding of a symmetric section's table can leave this much
_GLIDE = {(metric, "maximize") for metric in ("ld", BAND_METRICS["ld"])}
_DRAG = {(metric, "minimize") for metric in ("cd", BAND_METRICS["cd"])}


def holding(brief: Brief, design: Tensor) -> Brief:
    """Hold a (1, 18) design's thickness and trailing-edge gap, and its duty.

    The duty is its whole working range if the brief gives no angle or lift, and else its lift at
    each angle. It is left free if the brief aims at the lift, bounds it, or bounds the angle.
    """
    named = {split_place(column).name for column in named_columns(brief)}
    goals = {(goal.metric, goal.goal) for goal in brief.objectives}
    if not named & {"cl", "angle"}:
        is_open = len(brief.points) == 1 and not brief.points[0].conditions.keys() & {"cl", "angle"}
        at_point = any(split_place(c).place == brief.points[0].name for c in named_columns(brief))
        if is_open and not at_point and len(goals) == 1 and goals <= _GLIDE | _DRAG:
            brief = _over_working_range(brief, design, named)
        else:
            brief = _at_own_lifts(brief, design)
        if len(goals) == 1 and goals <= _GLIDE and len(brief.points) == 1:
            # Least drag is the same aim, and it also has a meaning where the lift is 0.
            drag = brief.objectives[0].metric.replace("ld", "cd")
            brief = brief.changed(objectives=[Objective(metric=drag, goal="minimize")])
    thickness = geometry.MEASURES["thickness"](design).item()
    return brief.changed(
        targets={"thickness": round(thickness, 5)} | brief.targets,
        locked={"te_gap": max(round(design[0, geometry.GAP].item(), 6), 0.0)} | brief.locked,
    )


class VerifierBesideStart(XfoilVerifier):
    """XFOIL, which also gives the `CHANGES`, unless it fails on the start."""

    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        return super().cost(brief, needed(wanted))

    def verify_outlines(
        self, x: Tensor, outlines: Sequence[NDArray | None], brief: Brief, wanted: Collection[str]
    ) -> Verification:
        if not (changes := CHANGES.keys() & wanted):
            return super().verify_outlines(x, outlines, brief, wanted)
        both = with_start_last(x, brief)
        found = super().verify_outlines(both, [*outlines, None], brief, needed(wanted))
        *failures, start_failure = found.failures
        metrics = against_last(found.metrics, () if start_failure else changes)
        return Verification(metrics, failures, against_last(found.unconfirmed, changes))


def drawbacks(design: Mapping[str, float], start: Mapping[str, float]) -> str:
    """A sentence on where a design does worst against the start, from one solver's columns."""
    drags = [column for column in start if split_place(column).name == "cd" and column in design]
    if not drags:
        return ""
    worst = max(drags, key=lambda column: design[column] / start[column])
    point = split_place(worst).place
    text = f"At its worst point{point and f', {point},'} its CD is "
    text += f"{design[worst] / start[worst] - 1:+.1%} on the start's"
    if stalls := [design[c] for c in start if split_place(c).name == "cl_max_change"]:
        text += f", and its maximum CL is {min(stalls):+.1%}"
    return f"{text}."


def needed(wanted: Collection[str]) -> set[str]:
    """The wanted metrics, and those that the `CHANGES` among them are taken from."""
    return {*wanted, *(figure for name, figure in CHANGES.items() if name in wanted)}


def with_start_last(sections: Tensor, brief: Brief) -> Tensor:
    """(n + 1, 18) the sections and then the brief's start."""
    assert brief.start
    values = [brief.start.parameters[name] for name in geometry.PARAMETERS]
    return torch.cat([sections, aerodynamics.row(sections, values)[None]])


def against_last(found: dict[str, Tensor], changes: Collection[str]) -> dict[str, Tensor]:
    """The figures of all rows but the last, with their `changes` from it."""
    result = {name: values[:-1] for name, values in found.items()}
    for name in changes:
        ours, start = result[CHANGES[name]], found[CHANGES[name]][-1]
        result[name] = ours - start if name == "cm_change" else ours / start - 1
    return result


def _at_own_lifts(brief: Brief, design: Tensor) -> Brief:
    found = aerodynamics.at_points(design, operating_points(brief), ["cl"], Fidelity.FINAL)
    points = [point.model_dump() for point in brief.points]
    for point, lift in zip(points, found["cl"][0].tolist(), strict=True):
        if "cl" not in point and "angle_of" not in point:
            point.pop("angle", None)
            point["cl"] = round(lift, 4)
    return brief.changed(points=points)


def _over_working_range(brief: Brief, design: Tensor, named: set[str]) -> Brief:
    """Least mean drag, with no lift much worse. Stall, moment and symmetry are held if open."""
    found = aerodynamics.at_points(design, operating_points(brief), ["cl_max"], Fidelity.FINAL)
    symmetric = brief.settings.get("symmetric", 0.0)
    if "symmetric" not in brief.settings and not named & {"camber", "cm", "cl_max"}:
        is_free = not brief.locked.keys() - {"te_gap"}
        symmetric = float(is_free and geometry.camber(design).abs().item() < _NO_CAMBER)
    highest = _MOST_LIFT_SHARE * max(found["cl_max"].item(), 0.5)
    lifts = np.linspace(0 if symmetric else _LEAST_LIFT, highest, _RANGE_POINTS).round(2).tolist()
    conditions = brief.points[0].conditions | {"band": 0}  # the range takes its place
    points = [
        Point.model_validate({"name": f"cl{lift:g}", "cl": lift} | conditions) for lift in lifts
    ]
    limits = [Limit(metric="cd_change", max=_DRAG_LOSS)]
    if "cl_max" not in named:
        limits.append(Limit(metric=at_place("cl_max_change", points[-1].name), min=-_LIFT_LOSS))
    if not symmetric and not named & {"camber", "cm"}:
        limits.append(Limit(metric="cm_change", min=-_MOMENT_DRIFT, max=_MOMENT_DRIFT))
    limits = [limit for limit in limits if split_place(limit.metric).name not in named]
    return brief.changed(
        points=points,
        objectives=[Objective(metric="cd", goal="minimize")],
        limits=[*brief.limits, *limits],
        settings=brief.settings | ({"symmetric": symmetric} if symmetric else {}),
    )
