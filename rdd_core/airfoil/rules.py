"""What an airfoil brief may say, and what it means when it says nothing."""

from torch import Tensor

from rdd_core.airfoil import aerodynamics, geometry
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


class AirfoilRules(BriefRules):
    point_fields = aerodynamics.FIELDS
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
        aerodynamics.operating_points(brief.points)

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Hold the design's thickness and trailing-edge gap, and its lift where an angle is set."""
        found = aerodynamics.at_points(
            design, aerodynamics.operating_points(brief.points), ["cl"], Fidelity.FINAL
        )
        thickness = geometry.MEASURES["thickness"](design).item()
        points = [point.model_dump() for point in brief.points]
        for point, lift in zip(points, found["cl"][0].tolist(), strict=True):
            if "cl" not in point and "angle_of" not in point:
                point.pop("angle", None)
                point["cl"] = round(lift, 4)
        goals = brief.objectives
        if goals == DEFAULT_BRIEF.objectives:  # the same at equal lift, unless that is 0
            goals = (Objective(metric="cd", goal="minimize"),)
        return brief.changed(
            points=points,
            objectives=goals,
            targets={"thickness": round(thickness, 5)} | brief.targets,
            locked={"te_gap": round(design[0, geometry.GAP].item(), 6)} | brief.locked,
        )
