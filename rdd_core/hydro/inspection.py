"""What a naval architect checks of a few hulls: particulars, lines, stability and powering."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from rdd_core.briefs.schema import Brief
from rdd_core.formats.numbers import format_number
from rdd_core.hydro import figures, imo
from rdd_core.hydro.conditions import Service, design_speeds
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import X, Y, Z
from rdd_core.hydro.powering import speed_panels, wave_profile_panel, with_prefix
from rdd_core.hydro.resistance import SOLVER, Resistance
from rdd_core.hydro.stability import cross_curves
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.water import KNOT
from rdd_core.plots.palette import colour
from rdd_core.views import FAILED, PASSED, Panel

_DIGITS = 4
_SAME = 0.01  # displacements or speeds that differ by less make a fair comparison
_DRAFT_SHARES = (0.5, 0.75, 1.0, 1.25)  # of the design draft, from ballast to overloaded


def inspect_vessels(vessels: Sequence[Vessel], brief: Brief) -> Iterator[Panel]:
    """The panels, the quickest first. Each vessel sails at the brief's speeds, in its water."""
    service = Service.of(brief.settings)
    yield lines_panel(vessels)
    yield _particulars(vessels, service)
    yield from _stability(vessels, brief.settings.get("flooding_angle"))
    yield Panel("Sectional areas", figures.sectional_area_curves(vessels))
    speeds = [design_speeds(vessel, brief) for vessel in vessels]
    flows = tow(list(zip(vessels, speeds, strict=True)), service)
    for index, point in enumerate(brief.points):
        title = "Powering" + (f" at {point.name}" if len(brief.points) > 1 else "")
        yield _powering(title, vessels, [each[index] for each in flows], service)
    yield wave_profile_panel(vessels, [each[0] for each in flows])
    yield from speed_panels(vessels, speeds, service)
    yield _hydrostatics(vessels, service)


def headline(vessels: Sequence[Vessel], brief: Brief) -> str:
    """Sentences on the vessels' resistances at the brief's first point, the least first."""
    service = Service.of(brief.settings)
    flows = tow([(vessel, design_speeds(vessel, brief)[:1]) for vessel in vessels], service)
    solved = [(v, flow) for v, (flow,) in zip(vessels, flows, strict=True) if not flow.failure]
    if not solved:
        return f"No resistance was found. {flows[0][0].failure}"
    (best, least), *others = sorted(solved, key=lambda each: each[1].total)
    force, newtons = with_prefix("N", least.total)
    sentences = [
        f"At {least.speed / KNOT:.3g} kn, {best.name} has {'the least' if others else 'a'} "
        f"resistance{',' if others else ' of'} {_number(least.total / newtons)} {force} ({SOLVER})."
    ]
    for vessel, flow in others:
        ratios = {
            "displacement": vessel.hydrostatics.volume / best.hydrostatics.volume,
            "speed": flow.speed / least.speed,
        }
        unlike = [f"{r:.3g} times the {name}" for name, r in ratios.items() if abs(r - 1) > _SAME]
        caveat = f", but at {' and '.join(unlike)}" if unlike else ""
        sentences.append(f"{vessel.name} has {flow.total / least.total - 1:.1%} more{caveat}.")
    return " ".join(sentences)


def lines_panel(vessels: Sequence[Vessel]) -> Panel:
    return Panel("Lines plan", figures.lines_plan(vessels), "The waterline is dashed.")


def _side_by_side(
    vessels: Sequence[Vessel], columns: Sequence[Mapping[str, float | str]]
) -> pd.DataFrame:
    """A row for each figure and a column for each vessel, which fits a page however many rows."""
    cells = [
        [label, *(c[label] if isinstance(c[label], str) else _number(c[label]) for c in columns)]
        for label in columns[0]
    ]
    titles: list[str] = ["Figure"]
    for vessel in vessels:  # two files may have one name
        titles.append(f"{vessel.name} ({len(titles)})" if vessel.name in titles else vessel.name)
    return pd.DataFrame(cells, columns=titles)


def _number(value: float | str) -> str:
    return format_number(float(value), _DIGITS)


def _particulars(vessels: Sequence[Vessel], service: Service) -> Panel:
    def column(vessel: Vessel) -> dict[str, float]:
        afloat = vessel.hydrostatics
        return {
            "Length overall [m]": vessel.mesh.size[X],
            "Beam [m]": vessel.mesh.size[Y],
            "Draft [m]": vessel.draft,
            "Waterline length [m]": afloat.lwl,
            "Waterline beam [m]": afloat.waterline_beam,
            "Displacement [t]": afloat.volume * service.water.density / 1000,
            "Wetted area [m²]": afloat.wetted_area,
            "Block coefficient": afloat.block_coefficient,
            "Prismatic coefficient": afloat.prismatic_coefficient,
            "Midship coefficient": afloat.midship_coefficient,
            "Waterplane coefficient": afloat.waterplane_coefficient,
            "LCB, forward of midships [%]": round(afloat.lcb_percent, 2),
            "KM [m]": afloat.km,
        }

    table = _side_by_side(vessels, [column(vessel) for vessel in vessels])
    return Panel(
        "Particulars", table, "Coefficients are on the waterline's length and beam.", wide=True
    )


def _stability(vessels: Sequence[Vessel], flooding_deg: float | None) -> Iterator[Panel]:
    """A hull that is drawn only up to its waterline has no stability to judge, and is left out."""
    decked = [v for v in vessels if v.draft < v.floating.vertices[:, Z].max() * 0.999]
    if not decked:
        return
    kg = np.array([vessel.centre_of_gravity for vessel in decked])
    curves = imo.stack([cross_curves(v.floating, v.draft, kg=v.centre_of_gravity) for v in decked])
    found, highest = imo.assess(curves, kg, flooding_deg), imo.highest_kg(curves, flooding_deg)
    columns = [
        {
            "All six criteria": f"{PASSED} pass" if found.passed[row].all() else f"{FAILED} fail",
            "KG [m]": kg[row],
            "Highest KG that passes [m]": highest[row],
        }
        | {
            f"{c.label} ≥ {c.least:g} {c.unit}".replace(" °", "°"): (
                f"{PASSED if is_met else FAILED} {value:.3g}"
            )
            for c, value, is_met in zip(
                imo.CRITERIA, found.values[row], found.passed[row], strict=True
            )
        }
        for row in range(len(decked))
    ]
    caption = "IS Code 2008, Part A, 2.2. The weather criterion and ship-type rules are separate."
    if any(vessel.kg is None for vessel in decked):
        caption += " Where no KG is set, it is half the depth."
    yield Panel("IMO intact stability", _side_by_side(decked, columns), caption, wide=True)
    names = [vessel.name for vessel in decked]
    colours = [colour(i) for i, v in enumerate(vessels) if any(v is d for d in decked)]
    figure = figures.gz_curves(curves.heel_deg, curves.gz(kg), names, flooding_deg, colours)
    yield Panel("Righting lever", figure, "At constant displacement, free to trim, deck closed.")


def _powering(
    title: str, vessels: Sequence[Vessel], flows: Sequence[Resistance], service: Service
) -> Panel:
    force, newtons = with_prefix("N", max(np.nan_to_num(flow.total) for flow in flows))
    power, watts = with_prefix("W", max(np.nan_to_num(flow.effective_power) for flow in flows))
    columns = [
        {
            "Speed [kn]": flow.speed / KNOT,
            "Froude number": round(flow.froude, 3),
            f"Resistance [{force}]": flow.total / newtons,
            f"– waves [{force}]": round(flow.wave / newtons, 3),
            f"– friction [{force}]": flow.friction / newtons,
            f"– form and separation [{force}]": flow.form / newtons,
            f"– transom [{force}]": round(flow.transom / newtons, 3),
            f"– correlation allowance [{force}]": flow.allowance / newtons,
            f"Effective power [{power}]": flow.effective_power / watts,
            f"Delivered power [{power}]": flow.delivered_power(
                service.efficiency, service.sea_margin
            )
            / watts,
            "Sinkage [m]": flow.sinkage,
            "Trim by the stern, added [m]": flow.trim,
        }
        for flow in flows
    ]
    remarks: dict[str, list[str]] = {}  # each is said once, with all the hulls that it is about
    for vessel, flow in zip(vessels, flows, strict=True):
        for remark in filter(None, (flow.failure, *flow.warnings)):
            remarks.setdefault(remark, []).append(vessel.name)
    sentences = [f"{', '.join(names)}: {remark}" for remark, names in remarks.items()]
    caption = " ".join([f"{SOLVER}, in deep and calm water.", *sentences])
    return Panel(title, _side_by_side(vessels, columns), caption, wide=True)


def _hydrostatics(vessels: Sequence[Vessel], service: Service) -> Panel:
    rows = []
    for vessel in vessels:
        drafts = vessel.draft * np.array(_DRAFT_SHARES)
        for draft in drafts[drafts <= max(vessel.depth, vessel.draft)]:
            afloat = hydrostatics(vessel.floating, draft)
            rows.append(
                {
                    "Design": vessel.name,
                    "Draft [m]": draft,
                    "Displacement [t]": afloat.volume * service.water.density / 1000,
                    "Wetted area [m²]": afloat.wetted_area,
                    "Waterplane [m²]": afloat.waterplane_area,
                    "LCB [m]": afloat.lcb,
                    "LCF [m]": afloat.lcf,
                    "KB [m]": afloat.vcb,
                    "KM [m]": afloat.km,
                    "CB": afloat.block_coefficient,
                }
            )
    return Panel("Hydrostatics", pd.DataFrame(rows), "LCB and LCF are x in the lines plan.")
