"""Plain data on a hull in a file: what `rdd analyze` gives for geometry."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError, unknown
from rdd_core.fields import Field, fill_in
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_cells
from rdd_core.hydro import holtrop, imo
from rdd_core.hydro.conditions import POINT_FIELDS, SETTING_FIELDS, Service, check_speed, speed_of
from rdd_core.hydro.mesh import Z
from rdd_core.hydro.reading import Placement, is_hull_file, read_hull
from rdd_core.hydro.resistance import SOLVER, Resistance
from rdd_core.hydro.stability import cross_curves
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.water import KNOT

LOADING_FIELDS = {
    "draft": Field("Draft", "m", None, 1e-4, 1000, "Amidships, above the keel"),
    "trim": Field("Trim by the stern", "m", None, -100, 100, "Over the waterline's length"),
}

_PLACEMENT = [each.name for each in fields(Placement)]
_NARROWEST_SHIP_D = 30  # columns


def claims(upload: Upload, conditions: Mapping[str, Any]) -> bool:
    """Whether a file of unstated domain is a hull as geometry. A draft says that it is a hull."""
    return is_geometry(upload) if "draft" in conditions else is_hull_file(upload)


def is_geometry(upload: Upload) -> bool:
    """Whether a file that is known to hold a hull has its geometry, and not Ship-D's vector."""
    if is_hull_file(upload):
        return True
    try:
        return read_cells(upload).shape[1] < _NARROWEST_SHIP_D
    except InputError:
        return False


def analyze_hull(upload: Upload, conditions: Mapping[str, Any]) -> dict[str, Any]:
    """Hydrostatics at a draft; with a speed, resistance and power; with a `kg`, stability.

    Args:
        conditions: any of LOADING_FIELDS, POINT_FIELDS, SETTING_FIELDS and a `Placement`'s parts.
    """
    numeric = LOADING_FIELDS | POINT_FIELDS | SETTING_FIELDS
    for name in conditions:
        if name not in numeric and name not in _PLACEMENT:
            raise unknown("condition of a hull", name, [*numeric, *_PLACEMENT])
    given = fill_in(
        numeric, {k: v for k, v in conditions.items() if k in numeric}, "the conditions"
    )
    hull = read_hull(upload, Placement.parse(conditions))
    length, beam, _ = hull.mesh.size
    if "draft" not in given:
        raise InputError(
            f"{upload.name} holds a hull {length:.5g} m long and {beam:.4g} m wide, which reaches "
            f"{hull.mesh.vertices[:, Z].max():.4g} m above its keel. Give its draft, "
            "with --set draft=…"
        )
    vessel = Vessel(upload.name, hull.mesh, given["draft"], given.get("trim", 0.0), given.get("kg"))
    service, afloat = Service.of(given), vessel.hydrostatics
    found: dict[str, Any] = {
        "name": upload.name,
        "length": length,
        "beam": beam,
        "depth": vessel.depth,
        "draft": vessel.draft,
        "volume": afloat.volume,
        "displacement": afloat.volume * service.water.density / 1000,
        "waterline": afloat.lwl,
    }
    found |= {
        name: getattr(afloat, name)
        for name in (
            *("waterline_beam", "wetted_area", "waterplane_area", "transom_area", "bulb_area"),
            *("block_coefficient", "prismatic_coefficient", "midship_coefficient"),
            *("waterplane_coefficient", "lcb", "lcb_percent", "lcf", "vcb", "km"),
        )
    }
    if vessel.kg is not None:
        found |= _stability(vessel, vessel.kg, given.get("flooding_angle"))
    if given.keys() & POINT_FIELDS:
        check_speed(given, afloat.lwl)
        ((flow,),) = tow([(vessel, [float(speed_of(given, afloat.lwl))])], service)
        found |= _powering(vessel, flow, service)
    else:
        found |= {"resistance": None, "solver": SOLVER, "problem": "no speed was given"}
    found |= {"placement": hull.placement.known(), "notes": list(hull.notes)}
    return {name: _plain(value) for name, value in found.items()}


def _stability(vessel: Vessel, kg: float, flooding_deg: float | None) -> dict[str, Any]:
    curves = cross_curves(vessel.mesh, vessel.draft, vessel.trim, kg)
    assessment = imo.assess(curves, kg, flooding_deg)
    missed = np.array([criterion.label for criterion in imo.CRITERIA])[~assessment.passed[0]]
    return {
        "gm": vessel.hydrostatics.km - kg,
        "imo_margin": assessment.margin[0],
        "imo_failures": missed.tolist(),
        "highest_kg": imo.highest_kg(curves, flooding_deg)[0],
    }


def _powering(vessel: Vessel, flow: Resistance, service: Service) -> dict[str, Any]:
    figures = service.figures(flow.speed, flow.total, flow.wave, flow.friction)
    return (
        {"speed": flow.speed, "knots": flow.speed / KNOT, "froude": flow.froude}
        | {name: float(figures.pop(name)) for name in list(figures) if "resistance" in name}
        | {
            "form_resistance": flow.form,
            "transom_resistance": flow.transom,
            "allowance_resistance": flow.allowance,
        }
        | {name: float(power) for name, power in figures.items()}
        | {
            "efficiency": service.efficiency,
            "sea_margin": service.sea_margin,
            "sinkage": flow.sinkage,
            "running_trim": vessel.trim + flow.trim,
            "holtrop_resistance": float(holtrop_totals(vessel, np.array(flow.speed), service)),
            "solver": flow.solver,
            "problem": flow.failure,
            "warnings": list(flow.warnings),
        }
    )


def holtrop_totals(vessel: Vessel, speeds: NDArray, service: Service) -> NDArray:
    """Holtrop–Mennen's resistance [N] at speeds [m/s]; NaN where its formulas have no value.

    It takes the service's correlation allowance, if one is set, in place of its own.
    """
    ship, water = holtrop.particulars(vessel.hydrostatics), service.water
    if holtrop.breakdown(ship):
        return np.full_like(speeds, np.nan)
    found = holtrop.holtrop_resistance(ship, speeds, water.density, water.viscosity)
    if service.allowance is None:
        return found.total
    plate = water.density * speeds**2 / 2 * vessel.hydrostatics.wetted_area
    return found.total - found.correlation + service.allowance * plate


def _plain(value: Any) -> Any:
    """A value as JSON takes it, with None for a number that there is none of."""
    if isinstance(value, float):
        return float(value) if np.isfinite(value) else None
    return value
