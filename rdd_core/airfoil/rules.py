"""What an airfoil brief may say, and what it means when it says nothing."""

from collections.abc import Mapping

from torch import Tensor

from rdd_core.airfoil import fairing, geometry, improving, ranges
from rdd_core.airfoil.points import FIELDS, SETTINGS, USUAL_BAND, named_columns, operating_points
from rdd_core.briefs.editing import with_defaults
from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Point
from rdd_core.domain.parts import BriefRules
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.formats.numbers import format_number

DEFAULT_BRIEF = Brief(
    domain="airfoil",
    points=(Point(),),
    objectives=(Objective(metric="ld", goal="maximize"),),
    limits=(  # what can be built, and what the solvers can judge
        Limit(metric="fullness", min=0.06),
        Limit(metric="nose_radius", min=0.002),
        Limit(metric="te_wedge", min=4),
        Limit(metric="te_curvature", max=fairing.CALM_TAIL),
        Limit(metric="waviness", max=0.5),
        Limit(metric="confidence", min=0.8),
    ),
)

_SUBSONIC = Limit(metric="mach_margin", min=0)  # neither solver models shocks
# Above the first Mach number, a suction peak can turn sonic near the stall. Above the second, it
# can at any lift, and the limit cannot be left out.
_SONIC_NEAR_STALL, _SONIC_AT_ANY_LIFT = 0.15, 0.3
_THICKNESS = {"thickness": Field("Thickness", "c", low=0.005, high=0.7)}
_GAP = {"te_gap": Field("Trailing-edge gap", "c", low=0, high=0.5)}


class AirfoilRules(BriefRules):
    point_fields = FIELDS
    setting_fields = SETTINGS
    alternatives = (
        ("cl", "angle"),
        ("cl", "angle_of"),
        ("reynolds", "reynolds_sqrt_cl"),
        ("flap", "flap_min"),
        ("flap", "flap_max"),
    )
    target_fields = {
        "cl": Field("Lift coefficient", "", 0.8, -0.5, 2.5),
        "cd": Field("Drag coefficient", "", 0.006, 0.003, 0.03),
        "cm": Field("Moment coefficient", "", -0.08, -0.35, 0.1),
        "thickness": Field("Thickness", "c", 0.12, 0.02, 0.4),
        "camber": Field("Camber", "c", 0.03, -0.02, 0.12),
    }
    validity = (Limit(metric="fullness", min=0), Limit(metric="lift_error", max=0.01))

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """Also spread the ranges, take objectives over their bands, and keep the flow subsonic."""
        whole = with_defaults(ranges.with_ranges_spread(_with_gap(brief)), default)
        whole = ranges.with_bands(whole, USUAL_BAND if brief.default_limits else 0)
        mach = max(point.flow.mach for point in operating_points(whole))
        least = _SONIC_NEAR_STALL if brief.default_limits else _SONIC_AT_ANY_LIFT
        if mach > least and _SUBSONIC not in whole.limits:
            return whole.changed(limits=[*whole.limits, _SUBSONIC])
        return whole

    def check(self, brief: Brief) -> None:
        fill_in(self.setting_fields, brief.settings, "the settings")
        thickness = {name: value for name, value in brief.targets.items() if name in _THICKNESS}
        fill_in(_THICKNESS, thickness, "the targets")
        gap = {name: value for name, value in brief.locked.items() if name in _GAP}
        fill_in(_GAP, gap, "the locked parameters")
        operating_points(brief)
        if (symmetric := brief.settings.get("symmetric", 0)) not in (0, 1):
            raise InputError(f"The setting symmetric is 0 or 1, not {symmetric:g}.")
        fixed = [n for n, v in brief.locked.items() if n != "te_gap" and (v or n != "nose_weight")]
        if symmetric and fixed:
            raise InputError(f"A symmetric section cannot have {fixed[0]} locked.")
        changes = improving.CHANGES.keys() & {split_place(c).name for c in named_columns(brief)}
        if changes and not brief.start:
            raise InputError(f"{min(changes)} is a change from a start, and the brief has none.")

    def implied_limits(self, brief: Brief) -> list[Limit]:
        limits = []
        for point, stated in zip(brief.points, operating_points(brief), strict=True):
            name, value = ("angle", stated.angle) if stated.cl is None else ("cl", stated.cl)
            if stated.angle_of is None:
                limits.append(Limit(metric=at_place(name, point.name), min=value, max=value))
        if brief.settings.get("symmetric"):
            limits.append(Limit(metric="camber", min=0, max=0))
        return limits

    def smooth_limit(self, column: str, most: float, x: Tensor, near: Tensor) -> Tensor | None:
        if column not in geometry.REVERSALS:
            return None
        return geometry.room_to_reverse(x, geometry.REVERSALS.index(column), most, near)

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        return improving.holding(brief, design)

    def drawbacks(self, design: Mapping[str, float], start: Mapping[str, float]) -> str:
        return improving.drawbacks(design, start)

    def scope(self, brief: Brief) -> str:
        points = operating_points(brief)
        spans: dict[str, list[float]] = {
            "CL {}": [point.cl for point in points if point.cl is not None],
            "{}°": [p.angle for p in points if p.cl is None and p.angle_of is None],
            "Re {}": [round(point.flow.reynolds) for point in points],
            "Mach {}": [point.flow.mach for point in points if point.flow.mach > _SONIC_NEAR_STALL],
            "Ncrit {}": [point.flow.ncrit for point in points],
        }
        parts = [form.format(_span(values)) for form, values in spans.items() if values]
        text = f"The figures are at {', '.join(parts[:-1])} and {parts[-1]}"
        if any(point.flap or point.flap_range for point in points):
            text += f", with a flap hinged at {points[0].hinge:.0%} of chord"
        if bands := [point.band for point in points if point.band]:
            text += f"; the band is ±{_span(bands)} in CL"
        return f"{text}."


def _span(values: list[float]) -> str:
    return " to ".join(format_number(value, 3) for value in sorted({min(values), max(values)}))


def _with_gap(brief: Brief) -> Brief:
    """The brief with a trailing-edge gap that is given in millimetres locked in chords."""
    if "te_gap_mm" not in brief.settings:
        return brief
    if not brief.settings.get("chord_mm"):
        raise InputError("The setting te_gap_mm needs chord_mm, the chord at which it holds.")
    gap = round(brief.settings["te_gap_mm"] / brief.settings["chord_mm"], 7)
    settings = {k: v for k, v in brief.settings.items() if k != "te_gap_mm"}
    return brief.changed(locked=brief.locked | {"te_gap": gap}, settings=settings)
