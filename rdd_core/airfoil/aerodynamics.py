"""Sections at a brief's operating points, by NeuralFoil."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from rdd_core.airfoil import flaps, geometry, suction
from rdd_core.airfoil.neuralfoil import coefficients
from rdd_core.airfoil.points import BAND_METRICS, LIFT_SLOPE, OperatingPoint, band_edges
from rdd_core.domain import Fidelity
from rdd_core.runtime.compute import quick_dtype

NETWORKS = {
    Fidelity.GUIDE: ("xlarge",),
    Fidelity.FAST: ("large", "xlarge", "xxlarge"),
    Fidelity.FINAL: ("xxxlarge",),
}
SUCTION_METRICS = frozenset({"cp_min", "mach_critical", "mach_margin", "cavitation_speed"})
STALL_METRICS = frozenset({"cl_max", "stall_margin"})

_SECONDS = {"medium": 1.5e-6, "large": 2.8e-6, "xlarge": 3.5e-6, "xxlarge": 9e-6, "xxxlarge": 35e-6}
_MAPPING_SECONDS = 12e-6
_ROUGH_PASSES = {Fidelity.GUIDE: 0, Fidelity.FAST: 1, Fidelity.FINAL: 2}  # in finding an angle
_FLAP_STEPS = {Fidelity.GUIDE: 5.0, Fidelity.FAST: 2.5, Fidelity.FINAL: 1.0}  # between trials [°]
_EDGE_WEIGHT = 0.25  # of each edge in the mean over a band, by the trapezoid rule
_STALL_ANGLES = range(0, 25, 2)
_Solve = Callable[[Tensor], dict[str, Tensor]]


@dataclass(frozen=True)
class _Cases:
    """(n, 18) sections at k points, with their (n, k) flap angles."""

    sections: Tensor
    points: Sequence[OperatingPoint]
    flaps_deg: Tensor

    def __getitem__(self, indices: Sequence[int]) -> "_Cases":
        chosen = torch.stack([self.flaps_deg[:, index] for index in indices], 1)
        return _Cases(self.sections, [self.points[index] for index in indices], chosen)

    def shapes(self) -> tuple[Tensor, Tensor | float]:
        """(n, k or 1, 18) the sections as flapped, and the angles by which their chords tilt."""
        if not any(point.flap or point.flap_range for point in self.points):
            return self.sections[:, None], 0.0
        return flaps.refitted(self.sections, self.flaps_deg, self.points[0].hinge)

    def solve(
        self, angles: Tensor, sizes: Sequence[str], dtype: torch.dtype = torch.float32
    ) -> dict[str, Tensor]:
        """At (n, k) angles; or, with one point, at any number of them."""
        shapes, tilt = self.shapes()
        return coefficients(shapes, angles + tilt, tuple(p.flow for p in self.points), sizes, dtype)

    def guess(self) -> tuple[Tensor, Tensor]:
        """(n, k) the angles that thin-airfoil theory gives for the points' lifts; (k,) those."""
        lifts = row(self.sections, [point.cl or 0 for point in self.points])
        slopes = row(self.sections, [LIFT_SLOPE * p.flow.compressibility for p in self.points])
        shapes, tilt = self.shapes()
        return geometry.zero_lift_angle(shapes) - tilt + lifts / slopes, lifts

    def least_pressure(self, angles: Tensor, lifts: Tensor) -> Tensor:
        """(n, k) Cp,min, or as many as there are angles if there is one point."""
        shapes, tilt = self.shapes()
        machs = row(angles, [point.flow.mach for point in self.points])
        cases = (angles + tilt, lifts * (1 - machs**2).sqrt())
        each_shape = (shapes.shape[0] * shapes.shape[1], angles.shape[1] // shapes.shape[1])
        rows = (values.reshape(each_shape) for values in cases)
        peaks = suction.least_pressure(shapes.flatten(0, 1), *rows)
        return suction.compressed(peaks.view_as(angles), machs)


_SolveCases = Callable[[_Cases, Tensor], dict[str, Tensor]]


def at_points(
    sections: Tensor, points: Sequence[OperatingPoint], wanted: Collection[str], fidelity: Fidelity
) -> dict[str, Tensor]:
    """The metrics of each section: (n, points), or (n,) for those that compare the points."""
    dtype = quick_dtype(sections.device) if fidelity is Fidelity.GUIDE else torch.float32
    solve = partial(_Cases.solve, sizes=NETWORKS[fidelity], dtype=dtype)
    rough = partial(solve, sizes=[_rough_network(fidelity)])
    every = [*points, *band_edges(points)]
    cases = _Cases(sections, every, flap_angles(sections, every, fidelity))
    columns: dict[int, dict[str, Tensor]] = {}

    def keep(indices: list[int], found: dict[str, Tensor]) -> None:
        columns.update(
            {i: {name: v[:, k] for name, v in found.items()} for k, i in enumerate(indices)}
        )

    def angle_at(index: int) -> Tensor:
        point = every[index]
        if point.cl is not None:
            return columns[index]["angle"]
        if point.angle_of is None:
            return sections.new_full((len(sections),), point.angle)
        return angle_at(point.angle_of) + point.angle

    if by_lift := [index for index, point in enumerate(every) if point.cl is not None]:
        networks, part = [*[rough] * _ROUGH_PASSES[fidelity], solve], cases[by_lift]
        find = _near_lift if fidelity is Fidelity.GUIDE else _at_lift
        keep(by_lift, find(*part.guess(), *(partial(network, part) for network in networks)))
    if by_angle := [index for index, point in enumerate(every) if point.cl is None]:
        angles = torch.stack([angle_at(index) for index in by_angle], 1)
        keep(by_angle, solve(cases[by_angle], angles) | {"angle": angles, "lift_error": 0 * angles})
    order = range(len(every))
    found = {name: torch.stack([columns[i][name] for i in order], 1) for name in columns[0]}
    found["flap"] = cases.flaps_deg
    if not SUCTION_METRICS.isdisjoint(wanted):
        found["cp_min"] = cases.least_pressure(found["angle"], found["cl"])
    found, cases = derived(found, points), cases[range(len(points))]
    if "ld_sensitivity" in wanted:
        sides = [solve(cases, found["angle"] + step) for step in (-1, 1)]
        ratios = torch.stack([side["cl"] / side["cd"] for side in sides])
        found["ld_sensitivity"] = (ratios / found["ld"] - 1).abs().amax(0)
    if not STALL_METRICS.isdisjoint(wanted):
        found["cl_max"], stall_angle = _stalls(cases, rough, solve if "cl_max" in wanted else None)
        found["stall_margin"] = stall_angle - found["angle"]
    return found


def flap_angles(
    sections: Tensor, points: Sequence[OperatingPoint], fidelity: Fidelity = Fidelity.FINAL
) -> Tensor:
    """(n, points) the flap angle in use [deg]: as given, or that of least drag within its range."""
    angles: list[Tensor] = []
    for point in points:
        if not point.flap_range:
            angles.append(sections.new_full((len(sections),), point.flap))
        elif point.angle_of is None:
            angles.append(_best_flap(sections, point, fidelity))
        else:
            angles.append(angles[point.angle_of])
    return torch.stack(angles, 1)


def cost(points: Sequence[OperatingPoint], wanted: Collection[str], fidelity: Fidelity) -> float:
    """Nominal seconds that `at_points` takes a section."""
    solve = sum(_SECONDS[size] for size in NETWORKS[fidelity])
    rough = _SECONDS[_rough_network(fidelity)]
    by_lift = 2 * (solve + rough * _ROUGH_PASSES[fidelity])
    seconds = sum(solve if p.cl is None else by_lift for p in [*points, *band_edges(points)])
    seconds += 2 * rough * sum(len(_flap_trials(p, fidelity)) for p in points if p.angle_of is None)
    seconds += 2 * solve * len(points) * ("ld_sensitivity" in wanted)
    if not SUCTION_METRICS.isdisjoint(wanted):
        seconds += _MAPPING_SECONDS * len(points)
    if not STALL_METRICS.isdisjoint(wanted):
        sweeps = len(set(_sweep_leaders(points)))
        seconds += sweeps * (len(_STALL_ANGLES) * rough + 3 * solve * ("cl_max" in wanted))
    return seconds


def _rough_network(fidelity: Fidelity) -> str:
    """The one that finds angles, which the larger network then only has to confirm."""
    return "xlarge" if fidelity is Fidelity.FINAL else "medium"


def derived(metrics: dict[str, Tensor], points: Sequence[OperatingPoint]) -> dict[str, Tensor]:
    """Any solver's `metrics`, and those that follow from them, at the points alone.

    Args:
        metrics: at least the angle, cl and cd, at the points and then at their `band_edges`.
    """
    cl, cd = metrics["cl"], metrics["cd"]
    metrics = metrics | {"ld": cl / cd, "endurance": cl * cl.abs().sqrt() / cd}
    found = {name: values[:, : len(points)] for name, values in metrics.items()}
    for name, over_band in BAND_METRICS.items():
        found[over_band] = found[name].clone()
        for column, edge in enumerate(band_edges(points), len(points)):
            rise = metrics[name][:, column] - metrics[name][:, edge.angle_of]
            found[over_band][:, edge.angle_of] += _EDGE_WEIGHT * rise
    if "cp_min" in found:
        machs, depths = row(cl, [p.flow.mach for p in points]), row(cl, [p.depth for p in points])
        found["mach_critical"] = suction.critical_mach(found["cp_min"], machs)
        found["mach_margin"] = found["mach_critical"] - machs
        found["cavitation_speed"] = suction.cavitation_speed(found["cp_min"], depths)
    angle, none = found["angle"], torch.zeros_like(cl[:, 0])
    changes = [
        (cl[:, index] / cl[:, point.angle_of] - 1).abs()
        for index, point in enumerate(points)
        if point.angle_of is not None
    ]
    by_lift = sorted((p.cl, index) for index, p in enumerate(points) if p.cl is not None)
    steps = [angle[:, j] - angle[:, i] for (low, i), (high, j) in pairwise(by_lift) if high > low]
    return found | {
        "lift_change": torch.stack(changes or [none]).amax(0),
        "angle_step": torch.stack(steps or [none]).amin(0),
    }


def row(like: Tensor, values: Sequence[float]) -> Tensor:
    """The values beside a tensor. Filling them in does not wait for a GPU, as copying would."""
    return torch.stack([like.new_full((), value) for value in values])


def _flap_trials(point: OperatingPoint, fidelity: Fidelity) -> list[float]:
    if not point.flap_range:
        return []
    low, high = point.flap_range
    steps = max(math.ceil((high - low) / _FLAP_STEPS[fidelity]), 2)
    return [low + (high - low) * step / steps for step in range(steps + 1)]


def _best_flap(sections: Tensor, point: OperatingPoint, fidelity: Fidelity) -> Tensor:
    """(n,) the least of a parabola through the drags of the best three of some even trials."""
    trials = row(sections, _flap_trials(point, fidelity))
    cases = _Cases(sections, [point] * len(trials), trials.expand(len(sections), -1))
    found = _near_lift(*cases.guess(), partial(cases.solve, sizes=[_rough_network(fidelity)]))
    merit = -found["cd"].log() - 10 * found["lift_error"]  # a lift out of reach saves no drag
    return _vertex(trials, merit, merit.nan_to_num(-math.inf).argmax(1, keepdim=True))[1]


def _sweep_leaders(points: Sequence[OperatingPoint]) -> list[int]:
    """For each point, the first one that has the same lift curve."""
    curves = [
        replace(point, angle=0, angle_of=None, band=0, cl=index if point.flap_range else None)
        for index, point in enumerate(points)
    ]
    return [curves.index(curve) for curve in curves]


def _stalls(cases: _Cases, rough: _SolveCases, solve: _SolveCases | None) -> tuple[Tensor, Tensor]:
    """(n, k) the greatest lift on each point's lift curve, and its angle.

    The `rough` network sweeps the curve, and `solve`, if given, takes the three angles at its peak.
    """
    angles, leaders = row(cases.sections, _STALL_ANGLES), _sweep_leaders(cases.points)
    swept, offsets, peaks = angles.expand(len(cases.sections), -1), angles[:3] - angles[1], {}
    for index in set(leaders):
        lift, angle = stall(angles, rough(cases[[index]], swept)["cl"])
        if solve:
            lift, shift = stall(offsets, solve(cases[[index]], angle[:, None] + offsets)["cl"])
            angle = angle + shift
        peaks[index] = torch.stack([lift, angle])
    lift, angle = torch.stack([peaks[index] for index in leaders], 2)
    return lift, angle


def stall(angles: Tensor, lift: Tensor) -> tuple[Tensor, Tensor]:
    """(cl_max, its angle) at the first peak of (…, k) lift curves over evenly spaced angles.

    A curve that never falls gives its last point.
    """
    rising = (lift.diff() > 0).int().cumprod(-1).sum(-1, keepdim=True)
    return _vertex(angles, lift, rising)


def _vertex(x: Tensor, y: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
    """(y, x) at the top of parabolas through (…, k) values at even x, about (…, 1) indices."""
    top = near.clamp(1, len(x) - 2)
    behind, here, ahead = (y.gather(-1, top + shift)[..., 0] for shift in (-1, 0, 1))
    slope, bend = (ahead - behind) / 2, 2 * here - ahead - behind
    shift = (slope / bend.clamp(min=1e-9)).clamp(-1, 1)
    return here + shift * (slope - bend * shift / 2), x[top[..., 0]] + shift * (x[1] - x[0])


def _near_lift(angle: Tensor, lifts: Tensor, solve: _Solve) -> dict[str, Tensor]:
    """Interpolated between (n, k) guessed angles and one Newton step of at least half a degree.

    Secant steps would not do in bfloat16. As they shrink, their slopes become rounding noise, and
    guidance then chooses by that noise.
    """
    start = angle.clamp(-20, 25)
    first = solve(start) | {"angle": start}
    short = lifts - first["cl"]
    step = (short.abs() / LIFT_SLOPE).clamp(0.5, 4).copysign(short)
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
    slope = torch.full_like(angle, LIFT_SLOPE)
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
