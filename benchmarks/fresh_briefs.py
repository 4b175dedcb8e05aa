"""Random airfoil briefs, as engineers write them. The model of winners was trained on none of them.

They come from duties, with numbers of their own, and share no code with its training briefs.
"""

import math

import numpy as np

from rdd_core.briefs.schema import parse_brief

# Each duty's range of Reynolds number, thickness, and lowest and highest lift.
DUTIES = {
    "model": ((8e4, 3e5), (0.07, 0.11), (0.1, 0.4), (0.7, 1.1)),
    "drone": ((2e5, 8e5), (0.10, 0.14), (0.3, 0.6), (0.9, 1.3)),
    "plank": ((2e5, 1e6), (0.08, 0.13), (0.1, 0.3), (0.6, 0.9)),
    "sailplane": ((7e5, 3e6), (0.12, 0.16), (0.2, 0.4), (0.9, 1.2)),
    "tourer": ((3e6, 9e6), (0.12, 0.18), (0.15, 0.35), (0.6, 1.0)),
    "turbine": ((1e6, 1e7), (0.18, 0.26), (0.7, 0.9), (1.0, 1.3)),
    "flapped": ((1e5, 1.5e6), (0.08, 0.14), (0.1, 0.3), (0.8, 1.2)),
    "foil": ((5e5, 3e6), (0.09, 0.13), (0.2, 0.35), (0.6, 0.9)),
    "fin": ((2e5, 4e6), (0.08, 0.14), (0.0, 0.1), (0.3, 0.6)),
    "propeller": ((4e5, 2e6), (0.06, 0.10), (0.3, 0.45), (0.55, 0.75)),
}


def fresh_brief(duty, rng):
    speeds, thicknesses, lows, highs = DUTIES[duty]
    reynolds, thickness = (
        math.exp(rng.uniform(*np.log(speeds))),
        round(rng.uniform(*thicknesses), 3),
    )
    lifts = np.linspace(rng.uniform(*lows), rng.uniform(*highs), rng.integers(2, 4)).round(2)
    fall = 0.5 * (duty in ("model", "sailplane", "flapped", "foil"))  # at a fixed loading
    points = [
        {"name": f"p{number}", "weight": float(rng.integers(1, 4)), "cl": float(lift)}
        | {"reynolds": float(round(reynolds * (max(lift, 0.1) / lifts.mean()) ** -fall, -3))}
        for number, lift in enumerate(lifts, 1)
    ]
    brief = {"domain": "airfoil", "name": duty, "points": points, "limits": []}
    glides = duty in ("drone", "turbine")
    goal = {"metric": "ld", "goal": "maximize"} if glides else {"metric": "cd", "goal": "minimize"}
    brief["objectives"], limits = [goal], brief["limits"]
    if rng.random() < 0.7:
        brief["targets"] = {"thickness": thickness}
    else:
        limits.append({"metric": "thickness", "min": thickness})
    if rng.random() < 0.5:
        brief["locked"] = {"te_gap": round(rng.uniform(0, 0.004), 4)}
    conditions = {}
    if duty == "plank":
        limits.append({"metric": "cm", "min": round(rng.uniform(-0.01, 0.02), 3)})
        limits.append({"metric": "thickness@0.8", "min": round(0.25 * thickness, 3)})
    elif duty in ("drone", "sailplane", "tourer"):
        limits.append({"metric": "cm", "min": round(rng.uniform(-0.13, -0.05), 3)})
    if duty == "tourer":
        limits.append({"metric": "cl_max@p1", "min": round(rng.uniform(1.4, 1.6), 2)})
    elif duty == "turbine":
        points[-1] |= {"trip_upper": 0.05, "trip_lower": 0.1}
    elif duty == "flapped":
        conditions = {
            "flap_min": -float(rng.integers(2, 7)),
            "flap_max": float(rng.integers(5, 13)),
        }
    elif duty == "foil":
        conditions = {"ncrit": float(rng.integers(3, 7))}
        limits.append({"metric": "cp_min@p1", "min": round(-float(lifts[0]) - 3.2 * thickness, 2)})
    elif duty == "fin":
        brief["settings"] = {"symmetric": 1.0}
    elif duty == "propeller":
        conditions = {"mach": round(rng.uniform(0.3, 0.55), 2)}
    return parse_brief(brief | {"points": [point | conditions for point in points]})


def fresh_briefs(count, seed):
    """The duties in turn."""
    rng, duties = np.random.default_rng(seed), list(DUTIES)
    return [fresh_brief(duties[number % len(duties)], rng) for number in range(count)]
