"""Sections at a brief's operating points, by NeuralFoil."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from rdd_core.airfoil import geometry
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.brief import Point
from rdd_core.compute import quick_dtype
from rdd_core.domain import Fidelity, Field, filled
from rdd_core.errors import InputError, unknown

FIELDS = {
    "angle": Field("Angle of attack", "°", None, -20, 25, "Or, with angle_of, the offset from it"),
    "cl": Field("Lift coefficient", "", None, -2.5, 3.5, "The angle is then found for each design"),
    "reynolds": Field("Reynolds number", "", 1.8e6, 1e4, 1e8),
    "mach": Field("Mach number", "", 0.01, 0, 0.3, "Prandtl–Glauert; shocks are not modelled"),
    "ncrit": Field("Ncrit", "", 9, 0, 18, "9 is an average wind tunnel; lower is more turbulent"),
    "trip_upper": Field("Upper trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
    "trip_lower": Field("Lower trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
}
NETWORKS = {Fidelity.DRAFT: "xlarge", Fidelity.FAST: "xlarge", Fidelity.FINAL: "xxxlarge"}

_LIFT_SLOPE = 0.11  # per degree, of a thin section
_Solve = Callable[[Tensor], dict[str, Tensor]]


@dataclass(frozen=True)
class OperatingPoint:
    """At a lift coefficient, or at `angle` [deg] above that of the earlier point `angle_of`."""

    flow: Flow
    angle: float = 0.0
    cl: float | None = None
    angle_of: int | None = None


def operating_points(points: Sequence[Point]) -> list[OperatingPoint]:
    result = []
    for index, point in enumerate(points):
        given, earlier = point.conditions, [p.name for p in points[:index]]
        leader = given.pop("angle_of", None)
        values = filled(FIELDS, given, f"point {point.name!r}")
        if leader is not None and leader not in earlier:
            raise unknown("earlier point in angle_of:", leader, earlier)
        if "cl" in values and ("angle" in values or leader):
            raise InputError(f"Point {point.name!r} sets both cl and an angle: keep one.")
        flow = Flow(**{field.name: values[field.name] for field in fields(Flow)})
        angle_of = earlier.index(leader) if leader else None
        result.append(OperatingPoint(flow, values.get("angle", 0.0), values.get("cl"), angle_of))
    return result


def at_points(
    sections: Tensor, points: Sequence[OperatingPoint], wanted: Collection[str], fidelity: Fidelity
) -> dict[str, Tensor]:
    """The metrics of each section: (n, points), or (n,) for those that compare the points."""
    final = fidelity is Fidelity.FINAL
    dtype = quick_dtype(sections.device) if fidelity is Fidelity.DRAFT else torch.float32
    rows: list[dict[str, Tensor]] = []
    for point in points:
        solve = partial(coefficients, sections, flow=point.flow, size=NETWORKS[fidelity])
        solve = partial(solve, dtype=dtype)
        rough = partial(solve, size="xlarge" if final else "medium")
        if point.cl is not None:
            row = _at_lift(sections, point.cl, [rough] * 2 + [solve] * (3 if final else 2))
        else:
            angle = sections.new_full((len(sections),), point.angle)
            angle += 0 if point.angle_of is None else rows[point.angle_of]["angle"]
            row = solve(angle) | {"angle": angle, "lift_error": torch.zeros_like(angle)}
        if "ld_sensitivity" in wanted:
            below, above = (solve(row["angle"] + step) for step in (-1, 1))
            ratios = torch.stack([near["cl"] / near["cd"] for near in (below, above)])
            row["ld_sensitivity"] = (ratios * row["cd"] / row["cl"] - 1).abs().amax(0)
        if "cl_max" in wanted or "stall_margin" in wanted:
            angles = torch.arange(0.0, 25, 1 if final else 2, device=sections.device)
            sweep = solve if final or "cl_max" in wanted else rough
            lift = torch.stack([sweep(a.expand(len(sections)))["cl"] for a in angles], 1)
            row["cl_max"], stall_angle = stall(angles, lift)
            row["stall_margin"] = stall_angle - row["angle"]
        rows.append(row)
    return derived({name: torch.stack([row[name] for row in rows], 1) for name in rows[0]}, points)


def derived(metrics: dict[str, Tensor], points: Sequence[OperatingPoint]) -> dict[str, Tensor]:
    """`metrics` with those that follow from any solver's (n, points) angle, cl and cd."""
    angle, cl, cd = metrics["angle"], metrics["cl"], metrics["cd"]
    none = torch.zeros_like(cl[:, 0])
    changes = [
        (cl[:, index] / cl[:, point.angle_of] - 1).abs()
        for index, point in enumerate(points)
        if point.angle_of is not None
    ]
    by_lift = sorted((p.cl, index) for index, p in enumerate(points) if p.cl is not None)
    steps = [angle[:, j] - angle[:, i] for (low, i), (high, j) in pairwise(by_lift) if high > low]
    return metrics | {
        "ld": cl / cd,
        "endurance": cl * cl.abs().sqrt() / cd,
        "lift_change": torch.stack(changes or [none]).amax(0),
        "angle_step": torch.stack(steps or [none]).amin(0),
    }


def stall(angles: Tensor, lift: Tensor) -> tuple[Tensor, Tensor]:
    """(cl_max, its angle) at the first peak of (n, k) lift curves over evenly spaced angles.

    A curve that never falls gives its last point.
    """
    rising = (lift.diff(dim=1) > 0).int().cumprod(1).sum(1, keepdim=True)
    top = rising.clamp(1, len(angles) - 2)
    behind, here, ahead = (lift.gather(1, top + shift)[:, 0] for shift in (-1, 0, 1))
    slope, bend = (ahead - behind) / 2, 2 * here - ahead - behind
    shift = (slope / bend.clamp(min=1e-9)).clamp(-1, 1)
    angle = angles[top[:, 0]] + shift * (angles[1] - angles[0])
    return here + shift * (slope - bend * shift / 2), angle


def _at_lift(sections: Tensor, cl: float, solvers: Sequence[_Solve]) -> dict[str, Tensor]:
    """Secant steps on the angle from thin-airfoil theory's, one with each of `solvers`.

    The last step is taken on the results alone. `lift_error` is the miss before it, which stays
    large for a section that cannot reach this lift.
    """
    angle = geometry.zero_lift_angle(sections) + cl / _LIFT_SLOPE
    slope = torch.full_like(angle, _LIFT_SLOPE)
    before, last_solver = {}, None
    for solve in solvers:
        angle = angle.clamp(-20, 25)
        row = solve(angle) | {"angle": angle}
        if solve is last_solver:
            step = angle - before["angle"]
            usable = step.abs() > 1e-3
            slope = slope.where(~usable, ((row["cl"] - before["cl"]) / step).clamp(0.02, 0.2))
        earlier, before, last_solver = before, row, solve
        angle = angle + ((cl - row["cl"]) / slope).clamp(-4, 4)
    reach = ((angle - row["angle"]) / step).where(usable, 0.0).clamp(-1, 1)
    result = {name: row[name] + reach * (row[name] - earlier[name]) for name in row}
    result["cd"] = row["cd"] * (row["cd"] / earlier["cd"]) ** reach
    return result | {"confidence": row["confidence"], "lift_error": (row["cl"] - cl).abs()}
