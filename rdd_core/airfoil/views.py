"""Showing, reading and writing airfoils."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path, PurePath
from typing import Any

import torch
from numpy.typing import NDArray
from pandas import DataFrame
from plotly.graph_objects import Figure

from rdd_core.airfoil import dataset, export, figures, geometry, polars, xfoil
from rdd_core.airfoil.fitting import read_sections
from rdd_core.airfoil.geometry import WORST_FIT
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.points import FIELDS, OperatingPoint, operating_points
from rdd_core.airfoil.polar_sets import XfoilPolars
from rdd_core.airfoil.wings import Wings
from rdd_core.briefs.schema import Brief, Point
from rdd_core.domain import Domain, Fidelity
from rdd_core.fields import Field
from rdd_core.formats.files import Upload
from rdd_core.views import Designs, Examples, Panel, Views

_ANALYSED = ("thickness", "camber", "cl", "cd", "cm", "ld", "angle", "confidence", "lift_error")


def _upload(path: Path) -> Upload:
    return Upload(path.name, path.read_bytes())


def _curvature(designs: Designs) -> Panel:
    fitted = any(own is not None for own in designs.outlines)
    caption = f"Positive where a side is convex.{' Of its fit, for a file.' if fitted else ''}"
    return Panel("Curvature", figures.curvatures(designs), caption)


def _near_design(
    designs: Designs, table: DataFrame, brief: Brief, flow: Flow, caption: str
) -> Iterator[Panel]:
    """The polars round the brief's points that they hold for: in `flow`, clean and unflapped."""
    clean = replace(flow, trip_upper=1.0, trip_lower=1.0)
    points = {
        named.name: point
        for named, point in zip(brief.points, operating_points(brief), strict=True)
        if point.flow == clean
        and not (point.flap or point.flap_range or point.angle_of is not None)
    }
    if lifts := {name: point.cl for name, point in points.items() if point.cl is not None}:
        figure = figures.near_design(designs.names, table, "cl", "cd", lifts)
        yield Panel("Drag near the design lift", figure, caption, wide=True, leads=True)
    elif angles := {name: point.angle for name, point in points.items()}:
        figure = figures.near_design(designs.names, table, "angle", "ld", angles)
        yield Panel("Glide ratio near the design angle", figure, caption, wide=True, leads=True)


class AirfoilViews(Views):
    exporters = export.EXPORTERS
    families = Wings()
    polars = XfoilPolars()
    inspection_fields = {
        "angle": Field("Angle of attack for Cp", "°", 4, -15, 20),
        "reynolds": replace(FIELDS["reynolds"], default=None, help="Else the brief's"),
        "xfoil": Field("Overlay XFOIL", "", 0, 0, 1, "A few seconds a design, if it is installed"),
    }

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.solver = domain.solvers[Fidelity.FINAL]

    def gallery(self, designs: Designs) -> Figure:
        return figures.gallery(designs)

    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        points = operating_points(brief)
        curves = polars.pressures(designs, points, with_xfoil=False)
        flaps = sorted({(d, round(f, 1)) for d, f in curves[["design", "flap"]].values if f})
        shapes = figures.shapes(designs, [(int(d), f) for d, f in flaps], points[0].hinge)
        yield Panel("Shape", shapes, "Dotted: the flap at each point." if flaps else "", wide=True)
        names = [point.name for point in brief.points]
        place = f"point “{names[0]}”" if len(names) == 1 else "the point chosen in the menu"
        caption = f"From the edge speeds of {self.solver}, at {place}."
        yield Panel("Pressure", figures.pressures(designs.names, curves, names), caption)
        yield _curvature(designs)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        flow = operating_points(brief)[0].flow
        flow = replace(flow, reynolds=options.get("reynolds", flow.reynolds))
        with_xfoil = bool(options["xfoil"]) and xfoil.installed()
        caption = f"Re {flow.reynolds:,.0f}, Ncrit {flow.ncrit:g}. Lines: {self.solver}."
        if options["xfoil"]:
            caption += (
                " Markers: XFOIL, where it converged." if with_xfoil else " XFOIL is not installed."
            )
        yield next(self.draw(designs, brief))
        point = OperatingPoint(flow, options["angle"])
        curves = polars.pressures(designs, [point], with_xfoil=with_xfoil)
        yield Panel(
            f"Pressure at {point.angle:g}°", figures.pressures(designs.names, curves), caption
        )
        yield _curvature(designs)
        table = polars.sweep(designs, flow, with_xfoil=with_xfoil)
        yield from _near_design(designs, table, brief, flow, caption)
        caption += f" Tripped (dashed): transition forced at {polars.TRIP:.0%} of chord."
        for title, x, y in figures.POLAR_PLOTS:
            yield Panel(title, figures.polar(designs.names, table, x, y), caption)
        caption = caption.partition(" Tripped")[0] + " Dashed: the lower side."
        yield Panel("Transition", figures.transition(designs.names, table), caption)

    def read(self, upload: Upload) -> Designs:
        fitted = read_sections(upload)
        file = fitted.file
        notes = [*file.notes, *(f"Row {row}: {text}" for row, text in file.problems.items())]
        notes += [f"{o.name}: {note}" for o in file.outlines for note in o.notes]
        worst = fitted.misses.max()
        notes.append(f"18 Kulfan numbers fit {upload.name} within {worst:.3%} of chord.")
        warnings = [
            f"The fit misses {name} by {miss:.2%} of chord. Only XFOIL gets its own points."
            for name, miss in zip(fitted.names, fitted.misses, strict=True)
            if miss > WORST_FIT
        ]
        outlines = [outline.points for outline in file.outlines]
        return Designs(fitted.names, fitted.sections, notes, outlines=outlines, warnings=warnings)

    def read_examples(self, upload: Upload) -> Examples:
        fitted, path = read_sections(upload), PurePath(upload.name)
        file, good = fitted.file, fitted.misses <= WORST_FIT
        dropped = [f"{upload.name}, row {row}: {why}" for row, why in file.problems.items()]
        dropped += [
            f"18 Kulfan numbers miss {name} by {miss:.2%} of chord"
            for name, miss in zip(fitted.names, fitted.misses, strict=True)
            if miss > WORST_FIT
        ]
        aliases = (upload.name, path.name, path.stem) if len(good) == 1 else ()
        names = [(name, *aliases) for name in compress(fitted.names, good)]
        return Examples(fitted.sections[good], file.values[good], names, dropped, file.notes)

    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        brief = Brief(domain=self.domain.name, points=(Point.model_validate(conditions),))
        self.domain.rules.check(brief)
        fitted = read_sections(upload)
        found, x = fitted.file, torch.tensor(fitted.sections, dtype=torch.float32)
        metrics = self.domain.evaluate(x, brief, _ANALYSED, Fidelity.FINAL)
        most_error = max(limit.max or 0 for limit in self.domain.rules.validity)
        results: list[dict[str, Any]] = []
        for row, (outline, miss) in enumerate(
            zip(found.outlines, fitted.misses.tolist(), strict=True)
        ):
            values = {name: metrics[name][row].item() for name in _ANALYSED}
            notes = list(outline.notes)
            if values.pop("lift_error") > most_error:
                notes.append("It does not reach the lift coefficient asked for.")
            if miss > WORST_FIT:
                notes.append("The fitted section, which is what was analysed, is a poor match.")
            about = {"solver": self.solver, "fit_error": miss, "notes": notes}
            results.append({"name": outline.name} | values | about)
        return results + [{"name": f"row {n}", "problem": p} for n, p in found.problems.items()]

    def library(self) -> Mapping[str, Callable[[], Upload]]:
        return {name.lower(): partial(_upload, p) for name, p in dataset.library_files().items()}

    def points(self, parameters: NDArray) -> NDArray:
        return geometry.outlines(parameters, 100)
