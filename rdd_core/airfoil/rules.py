"""What an airfoil brief may say, and what it means when it says nothing."""

from torch import Tensor

from rdd_core.airfoil import aerodynamics, geometry
from rdd_core.airfoil.points import FIELDS, SETTINGS, operating_points
from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Point
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import BriefRules
from rdd_core.fields import Field, fill_in

DEFAULT_BRIEF = Brief(
    domain="airfoil",
    points=(Point(),),
    objectives=(Objective(metric="ld", goal="maximize"),),
    limits=(  # what can be built, and what the solvers can judge
        Limit(metric="fullness", min=0.03),
        Limit(metric="nose_radius", min=0.002),
        Limit(metric="te_wedge", min=2),
        Limit(metric="confidence", min=0.8),
    ),
)


_THICKNESS = {"thickness": Field("Thickness", "c", low=0.005, high=0.7)}
_GAP = {"te_gap": Field("Trailing-edge gap", "c", low=0, high=0.5)}


class AirfoilRules(BriefRules):
    point_fields = FIELDS
    setting_fields = SETTINGS
    alternatives = (
        ("cl", "angle"),
        ("cl", "angle_of"),
        ("reynolds", "reynolds_sqrt_cl"),
    )
    target_fields = {
        "cl": Field("Lift coefficient", "", 0.8, -0.5, 2.5),
        "cd": Field("Drag coefficient", "", 0.006, 0.003, 0.03),
        "cm": Field("Moment coefficient", "", -0.08, -0.35, 0.1),
        "thickness": Field("Thickness", "c", 0.12, 0.02, 0.4),
        "camber": Field("Camber", "c", 0.03, -0.02, 0.12),
    }
    validity = (Limit(metric="fullness", min=0), Limit(metric="lift_error", max=0.01))

    def check(self, brief: Brief) -> None:
        fill_in(self.setting_fields, brief.settings, "the settings")
        thickness = {name: value for name, value in brief.targets.items() if name in _THICKNESS}
        fill_in(_THICKNESS, thickness, "the targets")
        gap = {name: value for name, value in brief.locked.items() if name in _GAP}
        fill_in(_GAP, gap, "the locked parameters")
        operating_points(brief)

    def implied_limits(self, brief: Brief) -> list[Limit]:
        limits = []
        for point, stated in zip(brief.points, operating_points(brief), strict=True):
            name, value = ("angle", stated.angle) if stated.cl is None else ("cl", stated.cl)
            if stated.angle_of is None:
                limits.append(Limit(metric=at_place(name, point.name), min=value, max=value))
        return limits

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Hold the design's thickness and trailing-edge gap, and its lift where an angle is set.

        The lift is left free if the brief aims at it, bounds it, or bounds the angle.
        """
        named = [*brief.targets, *(goal.metric for goal in brief.objectives)]
        named += [limit.metric for limit in brief.limits]
        holds_lift = not {"cl", "angle"} & {split_place(name).name for name in named}
        found = aerodynamics.at_points(design, operating_points(brief), ["cl"], Fidelity.FINAL)
        thickness = geometry.MEASURES["thickness"](design).item()
        points = [point.model_dump() for point in brief.points]
        for point, lift in zip(points, found["cl"][0].tolist(), strict=True):
            if holds_lift and "cl" not in point and "angle_of" not in point:
                point.pop("angle", None)
                point["cl"] = round(lift, 4)
        goals = brief.objectives
        if holds_lift and goals == DEFAULT_BRIEF.objectives:  # the same, unless the lift is 0
            goals = (Objective(metric="cd", goal="minimize"),)
        return brief.changed(
            points=points,
            objectives=goals,
            targets={"thickness": round(thickness, 5)} | brief.targets,
            locked={"te_gap": max(round(design[0, geometry.GAP].item(), 6), 0.0)} | brief.locked,
        )
