"""An airfoil brief as the named numbers that the model of winners reads."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from rdd_core.airfoil import aerodynamics, geometry, improving, suction
from rdd_core.airfoil.points import BAND_METRICS, OperatingPoint, operating_points
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.winners import Statement
from rdd_core.domain import Fidelity

AIMS = {"cd": "minimize", "ld": "maximize", "endurance": "maximize", "cl_max": "maximize"}
"""The objectives that the model has learned. `aim_cd` is a point's weight in that of `cd`."""

SPARS = {"front": 0.55, "middle": 0.85, "rear": 1.0}
"""A least thickness at a station is stated under the first of these parts that ends behind it."""

POINT_LIMITS = (
    *("log_cd_min", "log_cd_max", "cl_min", "cl_max", "cm_min", "cm_max", "cl_max_min"),
    *("cp_min_min", "mach_margin_min", "confidence_min"),
)
SHAPE_LIMITS = (
    *("thickness_min", "thickness_max", "camber_min", "camber_max", "area_min", "fullness_min"),
    *("nose_radius_min", "te_wedge_min", "te_curvature_max", "waviness_max"),
    *("upper_reversals_max", "lower_reversals_max", "distance_max"),
    *(f"{part}_spar_min" for part in SPARS),
)
"""The limits that the model has learned, each named by its figure and its side."""

_PLAIN = {over_band: name for name, over_band in BAND_METRICS.items()}
_MOST_REVERSALS = 1  # a winner has no more, so a looser limit says nothing

type _Row = dict[str, float]


def describe(brief: Brief, bounds: Sequence[tuple[str, int, float]]) -> Statement:
    """The statement of a completed brief. See `WinnerRecipe.describe`."""
    points = operating_points(brief)
    rows = {
        named.name: _conditions(p, points) for named, p in zip(brief.points, points, strict=True)
    }
    whole = _settings(brief)
    _add_aims(brief, rows, whole)
    start = _start_figures(brief, points, {split_place(column).name for column, *_ in bounds})
    for column, sign, level in bounds:
        name, place = split_place(column)
        if name == "thickness" and place and sign > 0:
            part = next(part for part, end in SPARS.items() if float(place) < end)
            if level > whole.get(f"{part}_spar_min", 0):
                whole |= {f"{part}_spar_min": level, f"{part}_spar_station": float(place)}
        elif not place and _is_shape_limit(brief, name, level):
            _tighten(whole, name, sign, level, SHAPE_LIMITS)
        for index, (point, row) in enumerate(rows.items()):
            if place in ("", point):
                figures = {figure: values[0, index].item() for figure, values in start.items()}
                _tighten(row, *_as_learned(name, sign, level, points[index], figures), POINT_LIMITS)
    if "waviness_max" not in whole:  # the best sections are then freaks, which no descent reaches
        whole["any waviness"] = 1.0
    names = dict.fromkeys(name for row in rows.values() for name in row)
    at_points = {n: torch.tensor([[row.get(n, math.nan) for row in rows.values()]]) for n in names}
    return at_points | {name: torch.tensor([[float(value)]]) for name, value in whole.items()}


def _conditions(point: OperatingPoint, points: Sequence[OperatingPoint]) -> _Row:
    """A point that follows another has that one's lift or angle, and its own `offset`."""
    flow, leader = point.flow, point if point.angle_of is None else points[point.angle_of]
    row = {"angle": leader.angle} if leader.cl is None else {"cl": leader.cl}
    if leader is not point:
        row["offset"] = point.angle
    if point.flap or point.flap_range:
        least, most = point.flap_range or (point.flap, point.flap)
        row |= {"flap_least": least, "flap_most": most, "hinge": point.hinge}
    row |= {"log_reynolds": math.log(flow.reynolds), "mach": flow.mach, "ncrit": flow.ncrit}
    row |= {"trip_upper": flow.trip_upper, "trip_lower": flow.trip_lower, "band": point.band}
    return {name: float(value) for name, value in row.items()}


def _settings(brief: Brief) -> _Row:
    whole = {name: float(value) for name, value in brief.locked.items()}
    if "thickness" in brief.targets:
        whole["thickness"] = brief.targets["thickness"]
    if brief.settings.get("symmetric"):
        whole["symmetric"] = 1.0
    if brief.start:
        whole |= {f"start_{name}": value for name, value in brief.start.parameters.items()}
    return whole


def _add_aims(brief: Brief, rows: dict[str, _Row], whole: _Row) -> None:
    """State each point's weight in the objective, such that the mean over the points is 1."""
    total, kinds = sum(goal.weight for goal in brief.objectives), set()
    for goal in brief.objectives:
        name, place = split_place(goal.metric)
        kinds.add(name := _PLAIN.get(name, name))
        if AIMS.get(name) != goal.goal:
            whole[f"{goal.goal} {name}"] = 1.0
            continue
        shares = {p.name: p.weight for p in brief.points if place in ("", p.name)}
        for point, share in shares.items():
            weight = len(rows) * goal.weight / total * share / sum(shares.values())
            rows[point][f"aim_{name}"] = rows[point].get(f"aim_{name}", 0.0) + weight
    if brief.pareto or len(kinds) > 1:
        whole["several objectives"] = 1.0


def _is_shape_limit(brief: Brief, name: str, level: float) -> bool:
    """A thickness that is a target is set directly, so its tolerance is no limit."""
    if name.endswith("_reversals"):
        return level <= _MOST_REVERSALS
    return name != "thickness" or name not in brief.targets


def _start_figures(
    brief: Brief, points: Sequence[OperatingPoint], limited: set[str]
) -> dict[str, Tensor]:
    """The start's own (1, points) figures, for the limits that are set against them."""
    figures = {figure for name, figure in improving.CHANGES.items() if name in limited}
    if not figures or not brief.start:
        return {}
    x = torch.tensor([[brief.start.parameters[name] for name in geometry.PARAMETERS]])
    found = aerodynamics.at_points(x, points, figures, Fidelity.FAST)
    return {figure: found[figure] for figure in figures}


def _as_learned(
    name: str, sign: int, level: float, point: OperatingPoint, start: _Row
) -> tuple[str, int, float]:
    """A bound at a point as a bound on a figure that the model has learned, if it is the same."""
    if improving.CHANGES.get(name) in start:
        own = start[improving.CHANGES[name]]
        name, level = improving.CHANGES[name], own + level * (1 if name == "cm_change" else own)
    name = _PLAIN.get(name, name)
    if name in ("ld", "endurance") and point.cl and point.cl > 0 and level > 0:
        name, sign, level = "cd", -sign, point.cl ** (1 if name == "ld" else 1.5) / level
    if name == "cd" and level > 0:
        return "log_cd", sign, math.log(level)
    if name == "cavitation_speed" and level > 0:
        at_unit_suction = suction.cavitation_speed(-torch.ones(1), torch.tensor(point.depth))
        return "cp_min", sign, -((at_unit_suction.item() / level) ** 2)
    if name == "mach_critical":
        return "mach_margin", sign, level - point.flow.mach
    return name, sign, level


def _tighten(row: _Row, figure: str, sign: int, level: float, learned: Sequence[str]) -> None:
    name = f"{figure}_{'min' if sign > 0 else 'max'}"
    if name in learned:
        row[name] = sign * max(sign * level, sign * row.get(name, level))
