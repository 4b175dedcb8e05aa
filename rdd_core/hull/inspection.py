"""What a naval architect checks of a few hulls: hydrostatics, stability and resistance curves."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
from rdd_core.hull import figures, holtrop, metrics, stability
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.resistance import resistance
from rdd_core.plots.palette import colour, plain
from rdd_core.views import Designs, Panel


def hydrostatic_table(designs: Designs, brief: Brief) -> Panel:
    v, steps = designs.parameters, np.linspace(0.1, 0.9, 9)
    ratios = np.sort(np.c_[np.tile(steps, (len(v), 1)), metrics.draft_ratios(v, brief)])
    table = hydrostatics(v, ratios)
    box = table.lwl * table.waterline_beam
    columns = {
        "Design": np.repeat(designs.names, ratios.shape[1]),
        "Draft [m]": table.draft,
        "Volume [m³]": table.volume,
        "Displacement [t]": table.volume * metrics.water(brief)["density"] / 1000,
        "Wetted area [m²]": table.wetted_area,
        "Waterplane [m²]": table.waterplane_area,
        "LWL [m]": table.lwl,
        "BWL [m]": table.waterline_beam,
        "LCB [m]": table.lcb,
        "KB [m]": table.vcb,
        "BM [m]": table.bm,
        "GM [m]": table.gm(metrics.centre_of_gravity(v, brief)[:, None]),
        "CB": table.volume / (box * table.draft),
        "CP": table.volume / (table.section_area * table.lwl),
        "CWP": table.waterplane_area / box,
    }
    frame = pd.DataFrame({name: np.ravel(values) for name, values in columns.items()})
    frame = frame[~frame[["Design", "Draft [m]"]].round(6).duplicated()]
    caption = "Even keel, converged quadrature. LCB is aft of the stem; coefficients are on LWL."
    return Panel("Hydrostatics", frame, caption)


def stability_panels(designs: Designs, brief: Brief, colours: Sequence[str]) -> Iterator[Panel]:
    v, flooding = designs.parameters, brief.settings.get("flooding_angle")
    kg = metrics.centre_of_gravity(v, brief)
    curves = stability.cross_curves(v, metrics.draft_ratios(v, brief))
    figure = figures.gz_curves(curves.heel_deg, curves.gz(kg), designs.names, flooding, colours)
    yield Panel("Righting lever", figure, "At constant displacement and even keel, deck closed.")
    found, highest = stability.assess(curves, kg, flooding), stability.highest_kg(curves, flooding)
    rows = [
        {"Design": name, "KG [m]": kg[row], "Highest KG that passes [m]": highest[row]}
        | {
            f"{c.label} ≥ {c.least:g} {c.unit}": f"{'pass' if met else 'FAIL'}: {value:.3g}"
            for c, value, met in zip(
                stability.CRITERIA, found.values[row], found.passed[row], strict=True
            )
        }
        for row, name in enumerate(designs.names)
    ]
    caption = "IS Code 2008, Part A, 2.2. The weather criterion and ship-type rules are separate."
    yield Panel("IMO intact stability", pd.DataFrame(rows), caption)


def resistance_curves(designs: Designs, brief: Brief) -> Panel:
    v, water = designs.parameters, metrics.water(brief)
    ratios = metrics.draft_ratios(v, brief)
    found = resistance(v, ratios[:, None], froude=np.linspace(0.1, 0.45, 50), **water)
    figure = Figure(layout={"xaxis_title": "Speed [m/s]", "yaxis_title": "Resistance [N]"})
    notes = []
    for row, name in enumerate(designs.names):
        speed, line = found.speed[row, 0], {"color": colour(row)}
        figure.add_scatter(x=speed, y=found.total[row, 0], name=plain(name), line=line)
        ship = holtrop.particulars(v[row], ratios[row])
        if reason := holtrop.breakdown(ship):
            notes.append(f"{name}: {reason}")
            continue
        total = holtrop.holtrop_resistance(ship, speed, **water).total
        figure.add_scatter(x=speed, y=total, line=line | {"dash": "dash"}, showlegend=False)
        service = [p.conditions["speed"] for p in brief.points if "speed" in p.conditions]
        if warnings := holtrop.range_warnings(ship, service or speed):
            notes.append(f"{name} is outside Holtrop–Mennen's range: {' '.join(warnings)}")
    caption = (
        "Solid: Michell + ITTC-57, converged, which overstates the drag of blunt hulls. "
        "Dashed: Holtrop–Mennen 1982, bare hull."
    )
    return Panel("Resistance against speed", figure, " ".join([caption, *notes]))
