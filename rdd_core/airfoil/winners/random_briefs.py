"""Random airfoil briefs, drawn as one statement. No preset or benchmark has any part in them.

A limit on the flow binds only if its level suits the rest of its brief. So such levels are drawn
as offsets from the figures of a witness: a half-finished winner, or else a library section.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from rdd_core.airfoil import geometry
from rdd_core.airfoil.points import USUAL_BAND
from rdd_core.airfoil.rules import DEFAULT_BRIEF
from rdd_core.airfoil.winners.statement import AIMS
from rdd_core.briefs.schema import Limit

POINTS = 7
"""The most operating points that a random brief has."""

HINGES = (0.65, 0.7, 0.75, 0.8)

type Table = dict[str, Tensor]


@dataclass(frozen=True)
class RandomBriefs:
    """Attributes:
    stated: the statement, but for the `offsets`.
    offsets: the limits whose levels are still to be added to the witness's figures.
    sections: (briefs, 18) library sections.
    is_witness: (briefs,) whether that section is the brief's witness.
    """

    stated: Table
    offsets: Table
    sections: Tensor
    is_witness: Tensor


class _Dice:
    """Draws of shape (briefs, 1), or (briefs, `POINTS`) with `each`."""

    def __init__(self, count: int, generator: torch.Generator) -> None:
        self.count, self._generator = count, generator

    def between(self, low: Tensor | float, high: Tensor | float, each: bool = False) -> Tensor:
        shape = (self.count, POINTS if each else 1)
        return low + (high - low) * torch.rand(shape, generator=self._generator)

    def mostly_mid(self, low: float, high: float) -> Tensor:
        return (self.between(low, high) + self.between(low, high)) / 2

    def mostly_low(self, low: float, high: float) -> Tensor:
        return low + (high - low) * self.between(0, 1) ** 2

    def chance(self, share: float, each: bool = False) -> Tensor:
        return self.between(0, 1, each) < share

    def index(self, *shares: float) -> Tensor:
        """A whole number from 0, each with its share of the chances."""
        return (self.between(0, sum(shares)) > torch.tensor(shares).cumsum(0)[:-1]).sum(1, True)


def draw(count: int, library: Tensor, generator: torch.Generator) -> RandomBriefs:
    """Briefs that ask for the best section, improve on a start, or only set targets."""
    dice = _Dice(count, generator)
    sections = library[torch.randint(len(library), (count,), generator=generator)]
    kind = dice.index(0.83, 0.12, 0.05)
    is_free, has_start, has_targets = kind == 0, kind == 1, kind == 2
    symmetric = is_free & dice.chance(0.05)
    points = _points(dice, has_start, has_targets, symmetric)
    present = points["log_reynolds"].isfinite()
    aims, is_traded = _aims(dice, points, has_start, has_targets)
    stated = points | aims | _shape_limits(dice, points, is_free, symmetric)
    limits, offsets = _flow_limits(dice, points, is_free & ~symmetric, is_traded, aims)
    stated |= limits
    for table, more in zip(
        (stated, offsets), _holding(dice, sections, points, has_start, has_targets), strict=True
    ):
        table |= {n: v.where(v.isfinite(), table.get(n, torch.nan)) for n, v in more.items()}
    for limit in DEFAULT_BRIEF.limits:  # a start eases the default limits that it breaks
        if limit.metric in geometry.MEASURES:
            name, own = _name(limit), geometry.MEASURES[limit.metric](sections)[:, None]
            eased = own.minimum(stated[name]) if limit.min else own.maximum(stated[name])
            stated[name] = eased.where(has_start, stated[name])
    is_banded = torch.stack([aims[f"aim_{aim}"] for aim in AIMS if aim != "cl_max"]).isfinite()
    stated["band"] = stated["band"] * is_banded.any(0)
    stated, offsets = (
        {n: _only(present, v) if v.shape[1] > 1 else v for n, v in table.items()}
        for table in (stated, offsets)
    )
    return RandomBriefs(stated, offsets, sections, ~is_free[:, 0])


def _name(limit: Limit) -> str:
    return f"{limit.metric}_{'min' if limit.min else 'max'}"


def _only(where: Tensor, values: Tensor | float) -> Tensor:
    return torch.where(where, values, torch.nan)


def _points(dice: _Dice, has_start: Tensor, has_targets: Tensor, symmetric: Tensor) -> Table:
    order = torch.arange(POINTS).expand(dice.count, -1)
    is_range = has_start & dice.chance(0.75)  # a start's whole working range
    count = (1 + dice.index(20, 22, 28, 13, 9, 5, 3)).where(~is_range, POINTS)
    count = count.where(~has_targets, 1)
    top = dice.between(0.25, 1.25) + dice.chance(0.25) * dice.between(0, 0.55)
    top = torch.where(symmetric, dice.between(0.1, 0.9), top)
    bottom = top * dice.mostly_low(0, 1) + 0.15 * dice.mostly_mid(-1, 1) * ~symmetric
    top, bottom = top.where(~is_range, dice.mostly_mid(0.7, 1.5)), bottom.where(~is_range, 0.1)
    is_inner = (order > 0) & (order < count - 1) & ~is_range
    place = (order + is_inner * dice.between(-0.35, 0.35, each=True)) / (count - 1).clamp(min=1)
    lift = torch.lerp(top, bottom, place.clamp(max=1))
    reynolds = dice.between(math.log(6e4), math.log(1.6e7))
    reynolds = reynolds.where(dice.chance(0.6), dice.mostly_mid(math.log(4e4), math.log(1e7)))
    # At a fixed wing loading, Re falls as the square root of the lift.
    fall = torch.where(dice.chance(0.6), 0.5, dice.between(0, 0.8)) * dice.chance(0.5) * ~is_range
    relative_lift = lift.abs().clamp(min=0.1) / ((top + bottom) / 2).clamp(min=0.1)
    scatter = dice.chance(0.12) * ~is_range * dice.between(-0.6, 0.6, each=True)
    reynolds = (reynolds - fall * relative_lift.log() + scatter).clamp(min=math.log(4e4))
    is_fast = dice.chance(0.09) & (top < 1) & (reynolds[:, :1] > math.log(3e5))
    mach = dice.between(0.15, 0.75 - 0.3 * top) * dice.between(0.85, 1, each=True)
    mach = mach.where(is_fast, torch.where(dice.chance(0.9), 0.01, dice.between(0, 0.15)))
    ncrit = torch.where(dice.chance(0.55), 9.0, dice.between(2, 13)).expand(-1, POINTS)
    is_soiled = dice.chance(0.1) & ~is_range & (dice.chance(0.25) | (order == count - 1))
    follows = is_soiled & (order > 0) & ~is_soiled[:, :1] & dice.chance(0.4)
    by_angle = dice.chance(0.05) & ~has_start | has_targets & dice.chance(0.8)
    angle = torch.where(dice.chance(0.4), 0.0, dice.between(-2, 8)) + order * dice.between(1, 2)
    lift, angle = lift.where(~follows, lift[:, :1]), angle.where(~follows, angle[:, :1])
    trip = dice.mostly_low(0.01, 0.6)
    band = torch.where(dice.chance(0.75), USUAL_BAND, dice.chance(0.4) * dice.between(0, 0.3))
    found = {
        "cl": _only(~by_angle, lift),
        "angle": _only(by_angle, angle),
        "offset": _only(follows, dice.chance(0.3) * dice.between(-2, 2)),
        "log_reynolds": reynolds,
        "mach": mach,
        "ncrit": ncrit.where(~(is_soiled & dice.chance(0.5)), dice.between(2, 9)),
        "trip_upper": trip.where(is_soiled, 1.0),
        "trip_lower": trip.where(is_soiled & dice.chance(0.8), 1.0),
        "band": band * ~is_range * ~((count > 3) & dice.chance(0.5)),
    }
    has_flap = dice.chance(0.13) & ~by_angle & ~has_start & ~is_soiled.any(1, True)
    is_chosen = dice.chance(0.65)
    setting = dice.between(3, 14) * (lift - (top + bottom) / 2) + dice.between(-2, 3, each=True)
    has_flap = has_flap & (is_chosen | dice.chance(0.7, each=True))
    found["flap_least"] = _only(has_flap, dice.between(-10, 0).where(is_chosen, setting))
    found["flap_most"] = _only(has_flap, dice.between(2, 16).where(is_chosen, setting))
    found["hinge"] = _only(has_flap, torch.tensor(HINGES)[dice.index(1, 2, 5, 2)])
    return {name: _only(order < count, values) for name, values in found.items()}


def _aims(
    dice: _Dice, points: Table, has_start: Tensor, has_targets: Tensor
) -> tuple[Table, Tensor]:
    """The weights of the objective; and whether it leaves out points, to put limits on them."""
    present = points["log_reynolds"].isfinite()
    weights = dice.between(1, 4, each=True).where(dice.chance(0.5) & ~has_start, 1.0) * present
    is_traded = dice.chance(0.16) & ~has_start & (present.sum(1, True) > 1)
    is_traded &= points["cl"][:, :1].isfinite()
    weights = weights.where(~is_traded, _one_point(dice, present))
    weights = _only(weights > 0, weights * present.sum(1, True) / weights.sum(1, True))
    kind = dice.index(66, 24, 7, 3).where(~has_start, 0)
    has_little_lift = (points["cl"] < 0.2).any(1, True)
    kind = kind.where(~has_little_lift, 0).where(points["cl"][:, :1].isfinite(), 1)
    kind = kind.where(~has_targets, -1)
    return {f"aim_{n}": _only(kind == i, weights) for i, n in enumerate(AIMS)}, is_traded


def _one_point(dice: _Dice, present: Tensor) -> Tensor:
    keys = dice.between(0, 1, each=True) * present
    return (keys == keys.amax(1, True)).float()


def _shape_limits(dice: _Dice, points: Table, is_free: Tensor, symmetric: Tensor) -> Table:
    """Mostly the default limits, and else looser or tighter ones; and a thickness."""
    is_usual, found = dice.chance(0.85), {}
    for limit in DEFAULT_BRIEF.limits:
        name, usual = _name(limit), limit.min or limit.max or 0.0
        if limit.metric == "confidence":
            found[name] = dice.between(0.65, 0.92).where(~is_usual, usual).expand(-1, POINTS)
            continue
        level = usual * dice.between(-1, 0.8).exp().where(~is_usual | dice.chance(0.04), 1.0)
        is_stated = is_usual | bool(limit.min) | dice.chance(0.3)
        found[name] = _only(is_stated, level)
    reynolds = points["log_reynolds"][:, :1]
    thickest = (0.12 + 0.055 * (reynolds - math.log(6e4))).where(points["mach"][:, :1] < 0.4, 0.13)
    thickness = 0.05 * (thickest / 0.05) ** dice.between(0, 1) ** 0.8
    blunt = thickness**2 * dice.between(0.3, 0.9)
    found["nose_radius_min"] = found["nose_radius_min"].maximum(blunt * dice.chance(0.1))
    how = dice.index(62, 22, 4, 12).where(is_free, -1)
    found["thickness"] = _only(how == 0, thickness)
    found["thickness_min"] = _only(how == 1, thickness)
    found["thickness_max"] = _only((how == 1) & dice.chance(0.1), thickness * dice.between(1.1, 2))
    found["area_min"] = _only(how == 2, 0.65 * thickness)
    found["camber_max"] = _only(is_free & ~symmetric & dice.chance(0.04), dice.between(0.01, 0.06))
    for part, share, first, last in (
        ("front", 0.08, 0.15, 0.55),
        ("middle", 0.16, 0.55, 0.85),
        ("rear", 0.06, 0.85, 0.96),
    ):
        station, is_stated = dice.between(first, last), is_free & dice.chance(share)
        taper = 2.6 * station.sqrt() * (1 - station)  # a NACA section's share of its thickness
        level = thickness * (taper * dice.between(0.5, 1.25)).clamp(max=0.96)
        found[f"{part}_spar_station"] = _only(is_stated, station)
        found[f"{part}_spar_min"] = _only(is_stated, level)
    is_calm = is_free & dice.chance(0.15)
    found["upper_reversals_max"] = _only(is_calm, dice.index(9, 1).float())
    found["lower_reversals_max"] = _only(is_calm & dice.chance(0.85), dice.index(1, 2).float())
    gap = dice.chance(0.75) * dice.mostly_low(0, 0.008)
    return found | {"te_gap": _only(dice.chance(0.55), gap), "symmetric": _only(symmetric, 1.0)}


def _flow_limits(
    dice: _Dice, points: Table, is_cambered: Tensor, is_traded: Tensor, aims: Table
) -> tuple[Table, Table]:
    """The limits with levels of their own, and those with offsets from the witness."""
    everywhere = torch.ones(dice.count, POINTS, dtype=torch.bool)
    first = torch.arange(POINTS) == 0  # the point of highest lift
    is_plain = ~points["flap_least"].isfinite().any(1, True)
    has_moment = is_cambered & is_plain & dice.chance(0.4)
    limits = {
        "cm_min": _only(
            has_moment & (dice.chance(0.85) | _one_point(dice, points["mach"].isfinite()).bool()),
            dice.between(-0.16, 0.035),
        ),
        "mach_margin_min": _only((points["mach"] > 0.15).any(1, True) & everywhere, 0.0),
    }
    is_aimed = torch.stack(list(aims.values())).isfinite().any(0)
    has_stall = is_cambered & dice.chance(0.18) & aims["aim_cl_max"].isnan().all(1, True)
    has_peak = is_cambered & dice.chance(0.07) & (dice.chance(0.4) | ~first)
    offsets = {
        "log_cd_max": _only(is_traded & ~is_aimed, dice.between(-0.06, 0.2, each=True)),
        "cl_max_min": _only(has_stall & (dice.chance(0.6) | first), dice.between(-0.1, 0.3)),
        "cp_min_min": _only(has_peak, dice.between(-0.03, 0.22, each=True)),
    }
    return limits, offsets


def _holding(
    dice: _Dice, sections: Tensor, points: Table, has_start: Tensor, has_targets: Tensor
) -> tuple[Table, Table]:
    """What a start holds, and the targets that a library section meets: levels, and offsets."""
    is_range = has_start & points["cl"].isfinite().all(1, True)
    last = points["cl"] == points["cl"][:, :1]
    everywhere = points["mach"].isfinite()
    thickness, camber = (geometry.MEASURES[n](sections)[:, None] for n in ("thickness", "camber"))
    lift, drag, moment, bend = (has_targets & dice.chance(p) for p in (0.7, 0.4, 0.3, 0.25))
    lift = lift & points["angle"].isfinite()
    start = {
        f"start_{n}": _only(has_start, sections[:, [i]]) for i, n in enumerate(geometry.PARAMETERS)
    }
    levels = start | {
        "distance_max": _only(has_start, 0.01 * 3 ** (dice.chance(0.3) * dice.between(-1, 1))),
        "te_gap": _only(has_start, sections[:, geometry.GAP, None]),
        "thickness": _only(has_start | has_targets & dice.chance(0.5), thickness),
        "camber_min": _only(bend, camber - 0.001),
        "camber_max": _only(bend, camber + 0.001),
    }
    drift = _only(is_range & everywhere, 0.01).where(~(moment & everywhere), 0.004)
    offsets = {
        "log_cd_max": _only(is_range & everywhere, 0.015).where(~(drag & everywhere), 0.03),
        "log_cd_min": _only(drag & everywhere, -0.03),
        "cl_max_min": _only(is_range & last, -0.022),
        "cm_min": -drift,
        "cm_max": drift,
        "cl_min": _only(lift, -0.01),
        "cl_max": _only(lift, 0.01),
    }
    return levels, offsets
