"""What a hull brief may say, and what it means when it says nothing."""

import math

from torch import Tensor

from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Point
from rdd_core.domain import Fidelity, through_numpy
from rdd_core.domain.parts import BriefRules
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.hull import metrics, sampling
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hydro.conditions import POINT_FIELDS, SETTING_FIELDS, check_speed

SIZES = ("length", "beam", "depth", "draft", "volume", "displacement")
_HOLD_DISPLACEMENT = {"volume", "displacement", "volume_ratio", "block_coefficient"}
_NO_FIN = Limit(metric="volume_ratio", min=0.003)

DEFAULT_BRIEF = Brief(
    domain="hull",
    points=(Point.model_validate({"froude": 0.25}),),
    objectives=(Objective(metric="resistance", goal="minimize"),),
    limits=(  # ship-like
        Limit(metric="deck_ratio", min=sampling.MIN_DECK_LENGTH),
        Limit(metric="bulb_width", max=sampling.MAX_BULB_WIDTH),
        Limit(metric="undercut", max=sampling.MAX_UNDERCUT),
        Limit(metric="overhang", max=0.25),
        Limit(metric="ledge", max=0.01),
        Limit(metric="stem_knuckle", max=10),
        Limit(metric="stern_clearance", min=0.5),
        Limit(metric="bulb_bluntness", max=0.05),
        Limit(metric="bulb_length", max=0.06),
        Limit(metric="bulb_section", max=0.1),
        Limit(metric="waterline_ratio", min=0.95),
        Limit(metric="lcb", min=0.47, max=0.55),
        Limit(metric="gm", min=0.15),
    ),
)


class HullRules(BriefRules):
    point_fields = POINT_FIELDS
    alternatives = (tuple(POINT_FIELDS),)
    setting_fields = SETTING_FIELDS
    target_fields = {
        "beam": Field("Beam", "m", 1.8, 0.85, 3.3),
        "depth": Field("Depth", "m", 1.2, 0.5, 2.5),
        "draft": Field("Draft", "m", 0.5, 0.15, 1.8),
        "block_coefficient": Field("Block coefficient", "", 0.55, 0.25, 0.9),
    }
    validity = (Limit(metric="violation", max=0), Limit(metric="draft_ratio", max=0.95))
    # A bow bulb pays only once the forebody is fitted to it. Until then a search would shrink it.
    families = (
        (Limit(metric="bit_BB", min=1), Limit(metric="bulb_section", min=0.03)),
        (Limit(metric="bit_BB", max=0),),
    )

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """Least resistance with no displacement held is won by a fin, so one is held by default."""
        whole = super().complete(brief, default)
        if _holds_displacement(whole) or not brief.default_limits or not whole.objectives:
            return whole
        return whole.changed(limits=[*whole.limits, _NO_FIN])

    def check(self, brief: Brief) -> None:
        super().check(brief)
        sizes = {name: value for name, value in brief.targets.items() if name in SIZES}
        fill_in(dict.fromkeys(SIZES, Field("", low=1e-6, high=1e7)), sizes, "the targets")
        if sizes.get("draft", 0) >= sizes.get("depth", math.inf):
            raise InputError(f"The draft, {sizes['draft']:g} m, must be less than the depth.")
        for point in brief.points:
            check_speed(point.conditions, sizes.get("length") or own_length(brief))

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Hold those of the design's dimensions, draft and volume that the brief leaves open."""
        targets = brief.targets
        ratio = targets.get("draft_ratio", 0.5)
        if "draft" in targets:
            ratio = targets["draft"] / targets.get("depth", (design[0, DD] * design[0, LOA]).item())
        sizes = ["length", "beam", "depth"]
        if "draft_ratio" not in targets:
            sizes.append("draft")
        if not _HOLD_DISPLACEMENT & {split_place(name).name for name in targets}:
            sizes.append("volume")
        afloat = brief.changed(targets={"draft_ratio": ratio})
        found = through_numpy(lambda v: metrics.measure(v, afloat, sizes, Fidelity.FINAL), design)
        return brief.changed(
            targets={name: float(f"{found[name].item():.6g}") for name in sizes} | targets,
            limits=[limit for limit in brief.limits if limit != _NO_FIN],
        )


def _holds_displacement(brief: Brief) -> bool:
    """Whether a target, a lower limit or a maximised objective keeps the hull from vanishing."""
    names = [limit.metric for limit in brief.limits if limit.min is not None]
    names += [goal.metric for goal in brief.objectives if goal.goal == "maximize"]
    return bool(_HOLD_DISPLACEMENT & {split_place(name).name for name in [*names, *brief.targets]})


def own_length(brief: Brief) -> float:
    """LOA [m] where no length is asked for: a locked one, the starting design's, or Ship-D's."""
    start = brief.start.parameters["LOA"] if brief.start else 10.0
    return float(brief.locked.get("LOA", start))
