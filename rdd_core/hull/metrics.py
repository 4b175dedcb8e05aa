"""What a brief can ask of a hull, and how a batch of hulls is measured for it."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Fidelity
from rdd_core.fields import Metric
from rdd_core.hull import estimate, stability
from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import CONVERGED, DRAFT, FAST, Hydrostatics, hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.proportions import proportions
from rdd_core.hull.resistance import PAPER_DRAFTS, resistance
from rdd_core.hydro import imo
from rdd_core.hydro.conditions import Service, speed_of
from rdd_core.hydro.verification import FLOW_METRICS
from rdd_core.hydro.vessel import Vessel

THIN_SHIP = "Michell + ITTC-57"

_size = partial(Metric, unit="m", margin=1e-4, tolerance=0.005, relative=True)
_afloat = partial(Metric, stations="draft over depth", margin=0.002, relative=True)

METRICS = FLOW_METRICS | {
    "resistance_sum": Metric(
        "Resistance summed over 32 conditions",
        "N",
        solved=True,
        margin=0.01,
        relative=True,
        solver=THIN_SHIP,
    ),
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
    "imo_margin": Metric("Margin on the IMO stability criteria", margin=0.05),
    "highest_kg": Metric("Highest KG that meets the IMO criteria", "m", margin=0.01, relative=True),
}
STABILITY = {"imo_margin", "highest_kg"}

_RESOLUTIONS = {Fidelity.GUIDE: DRAFT, Fidelity.FAST: FAST, Fidelity.FINAL: CONVERGED}


def draft_ratios(v: NDArray, brief: Brief) -> NDArray:
    """(n,) the brief's draft over each hull's depth; a half if it names no draft."""
    if "draft" in brief.targets:
        return brief.targets["draft"] / (v[:, DD] * v[:, LOA])
    return np.full(len(v), brief.targets.get("draft_ratio", 0.5))


def vessel(design: NDArray, brief: Brief, name: str = "", fineness: float = 1.0) -> Vessel:
    """A (45,) hull as geometry, afloat as the brief has it."""
    draft = draft_ratios(design[None], brief)[0] * design[DD] * design[LOA]
    mesh = hull_mesh(design, fineness=fineness)
    return Vessel(name, mesh, float(draft), kg=brief.settings.get("kg"))


def speeds_at(points: Sequence[Mapping[str, float]]) -> estimate.Speeds:
    """The speeds of some operating points, for hulls whose waterlines are not yet known."""
    return lambda lwl: np.column_stack([speed_of(point, lwl) for point in points])


def centre_of_gravity(v: NDArray, brief: Brief) -> NDArray:
    """(n,) KG [m]."""
    half_depth = v[:, DD] * v[:, LOA] / 2
    return np.broadcast_to(brief.settings.get("kg", half_depth), half_depth.shape)


@np.errstate(all="ignore")
def measure(
    v: NDArray, brief: Brief, wanted: Collection[str], fidelity: Fidelity
) -> dict[str, NDArray]:
    """At least the `wanted` metrics of (n, 45) hulls. Each pass over them serves all it can."""
    resolution, service = _RESOLUTIONS[fidelity], Service.of(brief.settings)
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
            "displacement": volume * service.water.density / 1000,
            "volume_ratio": volume / shape.length**3,
            "block_coefficient": table.block_coefficient[:, column],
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
        paper = resistance(v, resolution=resolution, **vars(service.water))
        found["resistance_sum"] = paper.total.sum((1, 2))
        for column, ratio in enumerate(PAPER_DRAFTS):
            afloat(paper.hydrostatics, column, str(ratio))
            if (ratios == ratio).all():
                afloat(paper.hydrostatics, column, "")
    if any(name in FLOW_METRICS for name in wanted):
        # The estimate has learned the search's two resolutions, and a finer one would add nothing.
        grade = FAST if resolution is CONVERGED else resolution
        speeds = speeds_at([point.conditions for point in brief.points])
        described = estimate.describe(v, ratios, speeds, grade)
        found |= estimate.estimate(described, service)
        if grade is resolution:
            afloat(described.afloat, 0, "")
    if STABILITY.intersection(wanted):
        grid = stability.FINE if fidelity is Fidelity.FINAL else stability.COARSE
        curves, flooding = (
            stability.cross_curves(v, ratios, grid),
            brief.settings.get("flooding_angle"),
        )
        found["imo_margin"] = imo.assess(curves, kg, flooding).margin
        if "highest_kg" in wanted:
            found["highest_kg"] = imo.highest_kg(curves, flooding)
    for name in wanted:
        if name not in found and name not in STABILITY:
            place = split_place(name).place
            drafts = [float(place)] if place else ratios[:, None]
            afloat(hydrostatics(v, drafts, resolution), 0, place)
    return {name: found[name] for name in wanted}
