"""What a brief can ask of a ship, and those figures that follow from its geometry alone."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.fields import Metric
from rdd_core.hydro import imo
from rdd_core.hydro.hydrostatics import Hydrostatics, hydrostatics
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.nets import basis, combine, greville, net_mesh, sharpen
from rdd_core.hydro.stability import cross_curves
from rdd_core.hydro.verification import FLOW_METRICS
from rdd_core.ship.designs import ShapeSpace
from rdd_core.ship.duty import Duty, Loading
from rdd_core.ship.measures import measure

_size = partial(Metric, unit="m", tolerance=0.005, relative=True, low=1e-3, high=1e4)
_afloat = partial(Metric, margin=0.004, relative=True, low=0)
_coefficient = partial(Metric, margin=0.004, tolerance=0.006, low=0, high=1.2)
_ratio = partial(Metric, margin=0.005, low=0)

FLOW = FLOW_METRICS | {
    name: replace(FLOW_METRICS["resistance"], label=label)
    for name, label in {
        "band_resistance": "Resistance over the speed band",
        "slow_resistance": "Resistance at the band's slow end",
        "fast_resistance": "Resistance at the band's fast end",
    }.items()
}
STABILITY = {
    "imo_margin": Metric("Margin on the IMO stability criteria", per_point=True, margin=0.05),
    "highest_kg": _afloat("Highest KG that meets the IMO criteria", "m", per_point=True),
}
METRICS = {
    **FLOW,
    "length": _size("Length overall"),
    "beam": _size("Beam"),
    "depth": _size("Depth"),
    "draft": _size("Design draft"),
    "volume": _afloat("Displaced volume", "m³", margin=0.001, tolerance=0.005, low=1e-6),
    "displacement": _afloat("Displacement", "t", margin=0.001, tolerance=0.005, low=1e-6),
    "block_coefficient": _coefficient("Block coefficient"),
    "prismatic_coefficient": _coefficient("Prismatic coefficient"),
    "midship_coefficient": _coefficient("Midship coefficient"),
    "waterplane_coefficient": _coefficient("Waterplane coefficient"),
    "lcb": Metric("LCB, forward of midships", "%", margin=0.1, tolerance=0.25, low=-20, high=20),
    "waterline": _afloat("Waterline length", "m", margin=0.001),
    "waterline_beam": _afloat("Waterline beam", "m", margin=0.001),
    "wetted_area": _afloat("Wetted area", "m²"),
    "waterplane_area": _afloat("Waterplane area", "m²"),
    "deck_area": _afloat("Deck area", "m²"),
    "transom_area": _afloat("Immersed transom area", "m²", margin=0.03),
    "propeller_diameter": _afloat("Propeller diameter that fits", "m", margin=0.01),
    "km": _afloat("KM", "m"),
    "gm": _afloat("GM", "m", per_point=True, margin=0.03, low=-np.inf),
    **STABILITY,
    "lcb_shift": Metric("LCB, forward of the parent's", "%", margin=0.1),
    "waterplane_ratio": _ratio("Waterplane over the parent's"),
    "km_ratio": _ratio("KM over the parent's"),
    "deck_ratio": _ratio("Deck area over the parent's"),
    "propeller_ratio": _ratio("Propeller diameter over the parent's", margin=0.01),
}

RATIOS = {
    "waterplane_ratio": "waterplane_area",
    "km_ratio": "km",
    "deck_ratio": "deck_area",
    "propeller_ratio": "propeller_diameter",
}
_HYDROSTATICS = (
    *("volume", "wetted_area", "waterplane_area", "waterline_beam", "transom_area", "km"),
    *("block_coefficient", "prismatic_coefficient", "midship_coefficient"),
    "waterplane_coefficient",
)
_HEEL_STEP_DEG = 10
_HEELED_NET = (18, 24)  # rows and columns


def geometry(space: ShapeSpace, nets: NDArray, duty: Duty) -> dict[str, NDArray]:
    """Every metric of some nets but those of FLOW and STABILITY: (n,), or (n, points) for GM."""
    frame = space.frame
    found, own = _afloat_at(space, nets, frame.draft), parent_figures(space)
    for name in ("length", "beam", "depth", "draft"):
        found[name] = np.full(len(nets), getattr(frame, name))
    for ratio, name in RATIOS.items():
        found[ratio] = found[name] / own[name] if own[name] else np.ones(len(nets))
    found["lcb_shift"] = found["lcb"] - own["lcb"]
    found["displacement"] = found["volume"] * duty.service.water.density / 1000
    km = [
        found["km"]
        if np.isclose(each.draft, frame.draft) and not each.trim
        else measure(nets, each.draft, each.trim).km
        for each in duty.loadings
    ]
    return found | {"gm": np.column_stack(km) - duty.kg}


def net_curves(nets: NDArray, duty: Duty) -> list[imo.CrossCurves]:
    """The cross curves of some nets, at each of the duty's points.

    They are found on coarse meshes, and then given the nets' own metacentres.
    """
    counts = zip(nets.shape[1:3], _HEELED_NET, strict=True)
    coarse = sharpen(combine(nets, *(basis(own, greville(count)) for own, count in counts)))
    meshes = [net_mesh(net, 1) for net in coarse]
    return [
        with_metacentres(
            imo.stack([_curves(mesh, each, duty.kg) for mesh in meshes]),
            np.asarray(measure(nets, each.draft, each.trim).km),
        )
        for each in duty.loadings
    ]


def with_metacentres(curves: imo.CrossCurves, km: NDArray) -> imo.CrossCurves:
    """The curves of hulls that differ from these only in the (n,) heights of their metacentres."""
    levers = np.outer(km - curves.km, np.sin(np.radians(curves.heel_deg)))
    return imo.CrossCurves(curves.heel_deg, curves.kn + levers, km)


def stability(curves: Sequence[imo.CrossCurves], duty: Duty, with_kg: bool) -> dict[str, NDArray]:
    """(n, points) the IMO margin and, if it is asked for, the highest KG."""
    margins = [imo.assess(each, duty.kg, duty.flooding_deg).margin for each in curves]
    found = {"imo_margin": np.column_stack(margins)}
    if with_kg:
        heights = [imo.highest_kg(each, duty.flooding_deg) for each in curves]
        found["highest_kg"] = np.column_stack(heights)
    return found


def _curves(mesh: Mesh, loading: Loading, kg: float) -> imo.CrossCurves:
    try:
        return cross_curves(mesh, loading.draft, loading.trim, kg, heel_step_deg=_HEEL_STEP_DEG)
    except InputError:  # the water does not cut this hull
        heels = imo.heel_angles(_HEEL_STEP_DEG)
        return imo.CrossCurves(heels, np.full((1, len(heels)), np.nan), np.full(1, np.nan))


def _afloat_at(space: ShapeSpace, nets: NDArray, draft: float) -> dict[str, NDArray]:
    measures, errors = measure(nets, draft), _lofting_errors(space)
    found = {name: value - errors.get(name, 0) for name, value in _named(measures).items()}
    found["transom_area"] = np.maximum(found["transom_area"], 0)
    return found | {
        "deck_area": measures.deck_area,
        "propeller_diameter": measures.propeller_diameter,
    }


def _named(afloat: Hydrostatics) -> dict[str, NDArray]:
    names = {name: name for name in _HYDROSTATICS} | {"waterline": "lwl", "lcb": "lcb_percent"}
    return {metric: getattr(afloat, name) for metric, name in names.items()}


@functools.lru_cache(maxsize=32)
def parent_figures(space: ShapeSpace) -> dict[str, float]:
    """The parent's own hydrostatics, deck area and propeller, at the design draft."""
    found = _afloat_at(space, space.net[None], space.frame.draft)
    return {name: value.item() for name, value in found.items()}


@functools.lru_cache(maxsize=32)
def _lofting_errors(space: ShapeSpace) -> dict[str, NDArray]:
    """How the figures of the net through the user's hull differ from those of the hull itself."""
    if not space.parent:
        return {}
    exact = _named(hydrostatics(space.parent.mesh, space.frame.draft))
    lofted = _named(measure(space.net[None], space.frame.draft))
    return {name: lofted[name] - exact[name] for name in exact}
