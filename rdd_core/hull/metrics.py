"""What a brief can ask of a hull, and how a batch of hulls is measured for it."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Fidelity
from rdd_core.fields import Field, Metric, fill_in
from rdd_core.hull import stability
from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import CONVERGED, DRAFT, FAST, Hydrostatics, hydrostatics
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.proportions import proportions
from rdd_core.hull.resistance import (
    GRAVITY,
    PAPER_DRAFTS,
    SEA_WATER_DENSITY,
    SEA_WATER_VISCOSITY,
    resistance,
)

POINT_FIELDS = {
    "speed": Field("Speed", "m/s", None, 0.01, 100),
    "froude": Field("Froude number", "", None, 0.08, 1, "On the waterline length, for a speed"),
}
SETTING_FIELDS = {
    "kg": Field("KG", "m", None, 0, 1000, "Centre of gravity above the keel; else half the depth"),
    "flooding_angle": Field("Flooding angle", "°", None, 30, 100, "For the IMO criteria"),
    "density": Field("Water density", "kg/m³", SEA_WATER_DENSITY, 900, 1300),
    "viscosity": Field("Kinematic viscosity", "m²/s", SEA_WATER_VISCOSITY, 2e-7, 5e-6),
}

_force = partial(Metric, unit="N", solved=True, margin=0.01, relative=True)
_size = partial(Metric, unit="m", margin=1e-4, tolerance=0.005, relative=True)
_afloat = partial(Metric, stations="draft over depth", margin=0.002, relative=True)

METRICS = {
    "resistance": _force("Resistance", per_point=True),
    "wave_resistance": _force("Wave resistance", per_point=True),
    "friction_resistance": _force("Friction resistance", per_point=True),
    "power": _force("Effective power", unit="W", per_point=True),
    "resistance_sum": _force("Resistance summed over 32 conditions"),
    "volume": _afloat("Displaced volume", "m³", tolerance=0.006),
    "displacement": _afloat("Displacement", "t", tolerance=0.006),
    "volume_ratio": _afloat("Volume over length³"),
    "block_coefficient": _afloat("Block coefficient", tolerance=0.006),
    "wetted_area": _afloat("Wetted area", "m²"),
    "waterline": _afloat("Waterline length", "m", margin=1e-4),
    "waterline_ratio": _afloat("Waterline over length", margin=1e-4),
    "immersed_length": _afloat("Immersed length", "m", margin=1e-3),
    "lcb": _afloat("Centre of buoyancy, aft of the stem over LOA"),
    "vcb": _afloat("KB", "m"),
    "gm_ratio": _afloat("GM over beam", margin=1e-3, relative=False),
    "gm": _afloat("GM", "m", margin=0.1),
    "draft": _size("Draft"),
    "draft_ratio": _size("Draft over depth", unit=""),
    "length": _size("Length overall, with bulbs"),
    "beam": _size("Beam"),
    "depth": _size("Depth"),
    "deck_length": _size("Deck length"),
    "deck_ratio": _size("Deck over length", unit=""),
    "bulb_width": _size("Bulb width over the deck's", unit=""),
    "undercut": _size("Undercut over half-beam", unit=""),
    "overhang": _size("Overhang of the deck over half-beam", unit=""),
    "ledge": _size("Area of ledges over length × beam", unit=""),
    "bulb_bluntness": _size("Bluntness of a bulb over half-beam", unit=""),
    "bulb_length": _size("Reach of the bow bulb over length", unit=""),
    "bulb_section": _size("Section of a bulb over beam × depth", unit=""),
    "stem_knuckle": _size("Knuckle in the stem", unit="°"),
    "stern_clearance": _size("Clear height under the stern over draft", unit=""),
    "violation": Metric("Breach of the 49 constraints and the fairness screen"),
    "imo_margin": Metric("Least IMO criterion over its limit, less 1", margin=0.05),
    "highest_kg": Metric("Highest KG that meets the IMO criteria", "m", margin=0.01, relative=True),
}
STABILITY = {"imo_margin", "highest_kg"}

_RESOLUTIONS = {Fidelity.GUIDE: DRAFT, Fidelity.FAST: FAST, Fidelity.FINAL: CONVERGED}
_DRAFT_FROUDE = 0.16  # slower waves are too short for DRAFT's stations


def draft_ratios(v: NDArray, brief: Brief) -> NDArray:
    """(n,) the brief's draft over each hull's depth; a half if it names no draft."""
    if "draft" in brief.targets:
        return brief.targets["draft"] / (v[:, DD] * v[:, LOA])
    return np.full(len(v), brief.targets.get("draft_ratio", 0.5))


def settings(brief: Brief) -> dict[str, float]:
    return fill_in(SETTING_FIELDS, brief.settings, "the settings")


def water(brief: Brief) -> dict[str, Any]:
    return {name: settings(brief)[name] for name in ("density", "viscosity")}


def centre_of_gravity(v: NDArray, brief: Brief) -> NDArray:
    """(n,) KG [m]."""
    half_depth = v[:, DD] * v[:, LOA] / 2
    return np.broadcast_to(brief.settings.get("kg", half_depth), half_depth.shape)


@np.errstate(all="ignore")
def measure(
    v: NDArray, brief: Brief, wanted: Collection[str], fidelity: Fidelity
) -> dict[str, NDArray]:
    """At least the `wanted` metrics of (n, 45) hulls. Each pass over them serves all it can."""
    resolution = _RESOLUTIONS[fidelity]
    shape, ratios, kg = proportions(v), draft_ratios(v, brief), centre_of_gravity(v, brief)
    found = {
        "length": shape.length,
        "beam": shape.beam,
        "depth": shape.depth,
        "draft": ratios * shape.depth,
        "draft_ratio": ratios,
        "deck_length": shape.deck_length,
        "deck_ratio": shape.deck_length / shape.length,
        "bulb_width": shape.bulb_width_ratio,
        "undercut": shape.undercut,
        "overhang": shape.overhang,
        "ledge": shape.ledge,
        "bulb_bluntness": shape.bulb_bluntness,
        "bulb_length": shape.bulb_length,
        "bulb_section": shape.bulb_section,
        "stem_knuckle": shape.stem_knuckle,
        "stern_clearance": shape.stern_clearance / (ratios * shape.depth),
        "violation": violation(v),
    }

    def afloat(table: Hydrostatics, column: int, place: str) -> None:
        volume, gm = table.volume[:, column], table.gm(kg[:, None])[:, column]
        values = {
            "volume": volume,
            "displacement": volume * water(brief)["density"] / 1000,
            "volume_ratio": volume / shape.length**3,
            "block_coefficient": volume / (shape.length * shape.beam * table.draft[:, column]),
            "wetted_area": table.wetted_area[:, column],
            "waterline": table.lwl[:, column],
            "waterline_ratio": table.lwl[:, column] / shape.length,
            "immersed_length": table.immersed_length[:, column],
            "lcb": table.lcb[:, column] / v[:, LOA],
            "vcb": table.vcb[:, column],
            "gm": gm,
            "gm_ratio": gm / shape.beam,
        }
        found.update({at_place(name, place): value for name, value in values.items()})

    if "resistance_sum" in wanted:
        paper = resistance(v, resolution=resolution, **water(brief))
        found["resistance_sum"] = paper.total.sum((1, 2))
        for column, ratio in enumerate(PAPER_DRAFTS):
            afloat(paper.hydrostatics, column, str(ratio))
            if (ratios == ratio).all():
                afloat(paper.hydrostatics, column, "")
    if any(name in METRICS and METRICS[name].per_point for name in wanted):
        kind = "speed" if "speed" in brief.points[0].conditions else "froude"
        paces = [point.conditions[kind] for point in brief.points]
        unit = np.sqrt(GRAVITY * np.nanmax(v[:, LOA], initial=0)) if kind == "speed" else 1
        grade = FAST if resolution is DRAFT and min(paces) < _DRAFT_FROUDE * unit else resolution
        speeds: dict[str, Any] = {"speeds" if kind == "speed" else kind: paces}
        run = resistance(v, ratios[:, None], resolution=grade, **speeds, **water(brief))
        afloat(run.hydrostatics, 0, "")
        found["resistance"], found["power"] = run.total[:, 0], (run.total * run.speed)[:, 0]
        found["wave_resistance"], found["friction_resistance"] = run.wave[:, 0], run.friction[:, 0]
    if STABILITY.intersection(wanted):
        grid = stability.FINE if fidelity is Fidelity.FINAL else stability.COARSE
        curves, flooding = (
            stability.cross_curves(v, ratios, grid),
            brief.settings.get("flooding_angle"),
        )
        found["imo_margin"] = stability.assess(curves, kg, flooding).margin
        if "highest_kg" in wanted:
            found["highest_kg"] = stability.highest_kg(curves, flooding)
    for name in wanted:
        if name not in found and name not in STABILITY:
            place = split_place(name).place
            drafts = [float(place)] if place else ratios[:, None]
            afloat(hydrostatics(v, drafts, resolution), 0, place)
    return {name: found[name] for name in wanted}
