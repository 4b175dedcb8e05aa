"""What a brief can ask of an airfoil. Margins cover the usual gap between NeuralFoil and XFOIL."""

from functools import partial
from typing import Any

from rdd_core.fields import Metric

_at_point = partial(Metric, per_point=True, solved=True)
_within = partial(Metric, margin=1e-3, relative=True)
_SHARE: dict[str, Any] = {"low": 0, "high": 1}

METRICS = {
    "cl": _at_point("CL", margin=0.01, tolerance=0.01, low=-5, high=5),
    "cd": _at_point("CD", margin=0.02, tolerance=0.03, relative=True, low=0, high=2),
    "cm": _at_point("CM", margin=0.0012, tolerance=0.004, low=-1, high=1),
    "ld": _at_point("L/D", margin=0.015, tolerance=0.02, relative=True),
    "endurance": _at_point("CL^1.5/CD", margin=0.015, tolerance=0.02, relative=True),
    "band_cd": _at_point("CD over the band", margin=0.02, relative=True, beside="cd", low=0),
    "band_ld": _at_point("L/D over the band", margin=0.015, relative=True, beside="ld"),
    "band_endurance": _at_point(
        "CL^1.5/CD over the band", margin=0.015, relative=True, beside="endurance"
    ),
    "flap": _at_point("Flap", "°", margin=0.2, tolerance=0.5),
    "cp_min": _at_point("Cp,min", margin=0.02, tolerance=0.03, relative=True, high=0),
    "mach_critical": _at_point("Critical Mach number", margin=0.005, **_SHARE),
    "mach_margin": _at_point("Margin to the critical Mach number", margin=0.005),
    "cavitation_speed": _at_point("Cavitation speed", "m/s", margin=0.01, relative=True, low=0),
    "cl_max": _at_point("Maximum CL", margin=0.03, tolerance=0.03, low=0, high=5),
    "angle": _at_point("Angle of attack", "°", margin=0.1, tolerance=0.1, low=-90, high=90),
    "stall_margin": _at_point("Stall margin", "°", margin=0.5, tolerance=0.5),
    "ld_sensitivity": _at_point("L/D change at ±1°", margin=0.01),
    "transition_upper": _at_point("Upper transition", "x/c", margin=0.01, tolerance=0.02, **_SHARE),
    "transition_lower": _at_point("Lower transition", "x/c", margin=0.01, tolerance=0.02, **_SHARE),
    "confidence": _at_point("NeuralFoil confidence", margin=0.04, **_SHARE),
    "cd_change": _at_point("CD over the start's, less 1", margin=0.015, low=-1),
    "cl_max_change": _at_point("Maximum CL over the start's, less 1", margin=0.015, low=-1),
    "cm_change": _at_point("CM less the start's", margin=0.002),
    "lift_error": _at_point("Shortfall from the lift asked", margin=0.003),
    "lift_change": Metric("Lift change between linked points", solved=True, margin=0.01),
    "angle_step": Metric("Least rise of angle with lift", "°", solved=True, margin=0.05),
    "thickness": Metric(
        "Thickness", "c", stations="x/c", margin=5e-5, tolerance=5e-4, low=0, high=0.7
    ),
    "camber": Metric("Camber", "c", margin=5e-5, tolerance=1e-3, low=-0.3, high=0.3),
    "fullness": Metric("Least thickness over √x(1−x); negative if the sides cross"),
    "thickness_position": _within("Position of greatest thickness", "x/c", **_SHARE),
    "upper_crest": _within("Upper crest", "x/c", **_SHARE),
    "lower_crest": _within("Lower crest", "x/c", **_SHARE),
    "nose_radius": _within("Nose radius, sharper side", "c", low=0, high=0.5),
    "nose_ratio": _within("Ratio of the sides' nose radii"),
    "te_angle": _within("Trailing-edge angle", "°"),
    "te_wedge": _within("Wedge that fits in the last 5%", "°"),
    "te_curvature": _within("Curvature at the tail", "1/c", low=0),
    "waviness": _within("Rise of curvature towards the tail", "1/c", low=0),
    "area": _within("Area", "c²", low=0, high=0.7),
    "flapwise_inertia": _within("Flapwise second moment", "c⁴"),
    "edgewise_inertia": _within("Edgewise second moment", "c⁴"),
    "polar_inertia": _within("Polar second moment", "c⁴"),
    "upper_reversals": Metric("Upper curvature reversals", low=0),
    "lower_reversals": Metric("Lower curvature reversals", low=0),
    "wiggliness": _within("Wiggliness"),
}
