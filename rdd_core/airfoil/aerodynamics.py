"""Sections at a brief's operating points, by NeuralFoil."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from rdd_core.airfoil import geometry
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.briefs.schema import Point
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError, unknown
from rdd_core.fields import Field, fill_in
from rdd_core.runtime.compute import quick_dtype

FIELDS = {
    "angle": Field("Angle of attack", "°", None, -20, 25, "Or, with angle_of, the offset from it"),
    "cl": Field("Lift coefficient", "", None, -2.5, 3.5, "The angle is then found for each design"),
    "reynolds": Field("Reynolds number", "", 1.8e6, 1e4, 1e8),
    "mach": Field("Mach number", "", 0.01, 0, 0.3, "Prandtl–Glauert; shocks are not modelled"),
    "ncrit": Field("Ncrit", "", 9, 0, 18, "9 is an average wind tunnel; lower is more turbulent"),
    "trip_upper": Field("Upper trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
    "trip_lower": Field("Lower trip", "x/c", 1, 0, 1, "Transition is forced here; 1 is free"),
}
NETWORKS = {
    Fidelity.GUIDE: ("xlarge",),
    Fidelity.FAST: ("large", "xlarge", "xxlarge"),
    Fidelity.FINAL: ("xxxlarge",),
}

_SECONDS = {"medium": 1.5e-6, "large": 2.8e-6, "xlarge": 3.5e-6, "xxlarge": 9e-6, "xxxlarge": 35e-6}
_ROUGH_PASSES = {Fidelity.GUIDE: 0, Fidelity.FAST: 1, Fidelity.FINAL: 2}  # in finding an angle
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
        values = fill_in(FIELDS, given, f"point {point.name!r}")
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
    dtype = quick_dtype(sections.device) if fidelity is Fidelity.GUIDE else torch.float32
    solve = partial(coefficients, sections, sizes=NETWORKS[fidelity], dtype=dtype)
    rough = partial(solve, sizes=[_rough_network(fidelity)])
    columns: dict[int, dict[str, Tensor]] = {}

    def keep(indices: list[int], found: dict[str, Tensor]) -> None:
        columns.update(
            {i: {name: v[:, k] for name, v in found.items()} for k, i in enumerate(indices)}
        )

    def flows(indices: Sequence[int]) -> tuple[Flow, ...]:
        return tuple(points[index].flow for index in indices)

    def angle_at(index: int) -> Tensor:
        point = points[index]
        if point.cl is not None:
            return columns[index]["angle"]
        base = (
            sections.new_zeros(len(sections))
            if point.angle_of is None
            else angle_at(point.angle_of)
        )
        return base + point.angle

    if by_lift := [index for index, point in enumerate(points) if point.cl is not None]:
        lifts = torch.stack([sections.new_full((), points[index].cl or 0) for index in by_lift])
        guess = geometry.zero_lift_angle(sections)[:, None] + lifts / _LIFT_SLOPE
        networks = [*[rough] * _ROUGH_PASSES[fidelity], solve]
        find = _near_lift if fidelity is Fidelity.GUIDE else _at_lift
        keep(by_lift, find(guess, lifts, *(partial(n, flows=flows(by_lift)) for n in networks)))
    if by_angle := [index for index, point in enumerate(points) if point.cl is None]:
        angles = torch.stack([angle_at(index) for index in by_angle], 1)
        keep(by_angle, solve(angles, flows(by_angle)) | {"angle": angles, "lift_error": 0 * angles})
    everywhere = range(len(points))
    found = {name: torch.stack([columns[i][name] for i in everywhere], 1) for name in columns[0]}
    found = derived(found, points)
    if "ld_sensitivity" in wanted:
        sides = [solve(found["angle"] + step, flows(everywhere)) for step in (-1, 1)]
        ratios = torch.stack([side["cl"] / side["cd"] for side in sides])
        found["ld_sensitivity"] = (ratios / found["ld"] - 1).abs().amax(0)
    if "cl_max" in wanted or "stall_margin" in wanted:
        sweep = solve if "cl_max" in wanted else rough
        angles = torch.arange(0.0, 25, 2, device=sections.device)
        curves = [sweep(angles.expand(len(sections), -1), (p.flow,))["cl"] for p in points]
        found["cl_max"], stall_angle = stall(angles, torch.stack(curves, 1))
        found["stall_margin"] = stall_angle - found["angle"]
    return found


def cost(points: Sequence[OperatingPoint], wanted: Collection[str], fidelity: Fidelity) -> float:
    """Nominal seconds that `at_points` takes a section."""
    solve, rough = (
        sum(_SECONDS[size] for size in NETWORKS[fidelity]),
        _SECONDS[_rough_network(fidelity)],
    )
    extra = 2 * solve * ("ld_sensitivity" in wanted)
    if "cl_max" in wanted or "stall_margin" in wanted:
        extra += 13 * (solve if "cl_max" in wanted else rough)
    by_lift = 2 * (solve + rough * _ROUGH_PASSES[fidelity])
    return sum(extra + (solve if p.cl is None else by_lift) for p in points)


def _rough_network(fidelity: Fidelity) -> str:
    """The one that finds angles, which the larger network then only has to confirm."""
    return "xlarge" if fidelity is Fidelity.FINAL else "medium"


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
    """(cl_max, its angle) at the first peak of (…, k) lift curves over evenly spaced angles.

    A curve that never falls gives its last point.
    """
    rising = (lift.diff() > 0).int().cumprod(-1).sum(-1, keepdim=True)
    top = rising.clamp(1, len(angles) - 2)
    behind, here, ahead = (lift.gather(-1, top + shift)[..., 0] for shift in (-1, 0, 1))
    slope, bend = (ahead - behind) / 2, 2 * here - ahead - behind
    shift = (slope / bend.clamp(min=1e-9)).clamp(-1, 1)
    angle = angles[top[..., 0]] + shift * (angles[1] - angles[0])
    return here + shift * (slope - bend * shift / 2), angle


def _near_lift(angle: Tensor, lifts: Tensor, solve: _Solve) -> dict[str, Tensor]:
    """Interpolated between (n, k) guessed angles and one Newton step of at least half a degree.

    Secant steps would not do in bfloat16. As they shrink, their slopes become rounding noise, and
    guidance then chooses by that noise.
    """
    start = angle.clamp(-20, 25)
    first = solve(start) | {"angle": start}
    short = lifts - first["cl"]
    step = (short.abs() / _LIFT_SLOPE).clamp(0.5, 4).copysign(short)
    second = solve(start + step) | {"angle": start + step}
    slope = ((second["cl"] - first["cl"]) / step).clamp(0.02, 0.2)
    share = (short / (slope * step)).clamp(max=2)
    found = {name: torch.lerp(first[name], second[name], share) for name in first}
    doubt = 0.2 * (share - 1).clamp(min=0) * (lifts - second["cl"]).abs()  # of extrapolating
    return found | {
        "cd": first["cd"] * (second["cd"] / first["cd"]) ** share,
        "confidence": second["confidence"],
        "lift_error": (lifts - found["cl"]).abs() + doubt,
    }


def _at_lift(angle: Tensor, lifts: Tensor, *networks: _Solve) -> dict[str, Tensor]:
    """Secant steps from (n, k) guessed angles, two with each network.

    The last step is taken on the results alone. `lift_error` is the miss before it, which stays
    large for a section that cannot reach the lift.
    """
    slope = torch.full_like(angle, _LIFT_SLOPE)
    for network in networks:
        start = angle.clamp(-20, 25)
        first = network(start) | {"angle": start}
        angle = (start + ((lifts - first["cl"]) / slope).clamp(-4, 4)).clamp(-20, 25)
        second, step = network(angle) | {"angle": angle}, angle - start
        usable = step.abs() > 1e-3
        slope = ((second["cl"] - first["cl"]) / step).clamp(0.02, 0.2).where(usable, slope)
        remainder = ((lifts - second["cl"]) / slope).clamp(-4, 4)
        angle = angle + remainder
    reach = (remainder / step).where(usable, 0.0).clamp(-1, 1)
    # Near the stall that step can be wild, and a search would seek out its lucky errors. So it
    # may save little drag, and a large miss costs some.
    miss = (second["cl"] - lifts).abs()
    growth = (reach * (second["cd"] / first["cd"]).log()).maximum(-2 * miss)
    return {name: second[name] + reach * (second[name] - first[name]) for name in second} | {
        "cd": second["cd"] * (growth + 200 * miss.clamp(max=0.02) ** 2).exp(),
        "confidence": second["confidence"],
        "lift_error": miss,
    }
