"""Showing, reading and writing hulls."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_table
from rdd_core.hull import export, figures, inspection, mesh, metrics, scene
from rdd_core.hull.feasibility import broken_rules, is_fair
from rdd_core.hull.form import half_breadths, waterline_ends
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.proportions import proportions
from rdd_core.hull.reading import read_hulls
from rdd_core.hull.resistance import PAPER_DRAFTS, PAPER_FROUDE, resistance
from rdd_core.plots.palette import colour
from rdd_core.views import Designs, Examples, Exporter, Panel, Views

_LENGTH = {"length": Field("Length overall", "m", None, 0.02, 1e4, "With bulbs; else as designed")}
_FINENESS = Field("Fineness", "", 1.0, *mesh.FINENESS_RANGE, "Edges shorten in proportion")


def _at_length(hull: NDArray, options: Mapping[str, float]) -> NDArray:
    if "length" not in options:
        return hull
    return mesh.at_length(hull, hull[LOA] * options["length"] / proportions(hull).length[0])


class HullViews(Views):
    exporters = {
        "stl": Exporter(
            "Closed mesh (.stl)",
            ".stl",
            lambda v, _, options: export.stl_bytes(
                _at_length(v, options), None, options["fineness"]
            ),
            _LENGTH | {"fineness": _FINENESS},
        ),
        "offsets": Exporter(
            "Table of offsets (.csv)",
            ".csv",
            lambda v, _, options: export.offsets_csv(_at_length(v, options)),
            _LENGTH,
        ),
        "shipd": Exporter(
            "Ship-D vector (.csv)",
            ".csv",
            lambda v, _, options: export.shipd_csv(_at_length(v, options)),
            _LENGTH,
        ),
        "dxf": Exporter(
            "Lines plan (.dxf)",
            ".dxf",
            lambda v, _, options: export.dxf_bytes(_at_length(v, options)),
            _LENGTH,
        ),
    }
    inspection_fields = {
        name: replace(metrics.SETTING_FIELDS[name], help="Else the brief's")
        for name in ("kg", "flooding_angle")
    }

    def __init__(self, domain: Domain) -> None:
        self.solver, self.caveat = domain.solvers[Fidelity.FINAL], domain.caveat

    def gallery(self, designs: Designs) -> Figure:
        return figures.gallery(designs.parameters, designs.names, colour=colour(0))

    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        ratios = metrics.draft_ratios(designs.parameters, brief)
        plan = figures.lines_plan(designs.parameters, designs.names, ratios, _colours(designs))
        yield Panel("Lines plan", plan, "The waterline is dashed.")

    def scene(self, designs: Designs, brief: Brief) -> str:
        shown = designs.parameters[: scene.MAX_HULLS]
        colours = _colours(designs) if len(shown) > 1 else [scene.TOPSIDES]
        return scene.scene_html(shown, metrics.draft_ratios(shown, brief), colours)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        brief = brief.changed(settings=brief.settings | dict(options))
        for name, ratio in zip(
            designs.names, metrics.draft_ratios(designs.parameters, brief), strict=True
        ):
            if not ratio < 1:
                raise InputError(f"The brief's draft is above the deck of {name}.")
        yield from self.draw(designs, brief)
        yield inspection.hydrostatic_table(designs, brief)
        yield from inspection.stability_panels(designs, brief, _colours(designs))
        yield inspection.resistance_curves(designs, brief)

    def read(self, upload: Upload) -> Designs:
        hulls = read_hulls(upload)
        problems = [f"Row {row}: {problem}." for row, problem in hulls.problems.items()]
        if not hulls.usable.any():
            raise InputError(f"{upload.name} has no feasible hull. {' '.join(problems[:3])}")
        names = [f"{upload.name} row {row}" for row in hulls.rows[hulls.usable]]
        return Designs(names, hulls.vectors[hulls.usable], [*hulls.notes, *problems])

    def read_examples(self, upload: Upload) -> Examples:
        hulls = read_hulls(upload)
        usable = hulls.usable
        dropped = [f"{upload.name}, row {row}: {why}" for row, why in hulls.problems.items()]
        aliases = (upload.name, PurePath(upload.name).stem) if len(hulls.rows) == 1 else ()
        names = [(f"{upload.name} row {row}", *aliases) for row in hulls.rows[usable]]
        return Examples(hulls.vectors[usable], hulls.values[usable], names, dropped, hulls.notes)

    def claims(self, upload: Upload) -> bool:
        """A table about as wide as Ship-D's. Outlines have 2 or 3 columns, or some hundreds."""
        try:
            return 30 <= read_table(upload).frame.shape[1] <= 200
        except InputError:
            return False

    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        """At the paper's 4 drafts and 8 speeds, or at the one draft or speed that is given."""
        fields = metrics.POINT_FIELDS | metrics.SETTING_FIELDS
        fields["draft_ratio"] = Field("Draft over depth", low=0.01, high=1)
        given, hulls = fill_in(fields, conditions, "the conditions"), read_hulls(upload)
        v = np.where(hulls.usable[:, None], hulls.vectors, np.nan)
        drafts = [given["draft_ratio"]] if "draft_ratio" in given else PAPER_DRAFTS
        froude = [given["froude"]] if "froude" in given else PAPER_FROUDE
        speeds: dict[str, Any] = (
            {"speeds": [given["speed"]]} if "speed" in given else {"froude": froude}
        )
        found = resistance(
            v, drafts, **speeds, density=given["density"], viscosity=given["viscosity"]
        )
        afloat, fair, faults = found.hydrostatics, is_fair(v) & hulls.usable, broken_rules(v)
        columns = {
            name: getattr(afloat, name) for name in ("draft", "volume", "wetted_area", "lcb", "vcb")
        } | {
            "gm": afloat.gm(given.get("kg", v[:, [DD]] * v[:, [LOA]] / 2)),
            "speed": found.speed,
            "wave_resistance": found.wave,
            "friction_resistance": found.friction,
        }
        return [
            {"name": f"{upload.name} row {row}", "row": row}
            | {"feasible": row not in hulls.problems, "fair": bool(fair[index])}
            | {"problem": hulls.problems.get(row) or "; ".join(faults[index]) or None}
            | {
                k: c[index].tolist() if np.isfinite(c[index]).all() else None
                for k, c in columns.items()
            }
            | {"solver": self.solver}
            for index, row in enumerate(hulls.rows.tolist())
        ]

    def points(self, parameters: NDArray) -> NDArray:
        length = parameters[:, [LOA]]
        z = length * parameters[:, [DD]] * np.linspace(0.02, 1, 12)
        ends = waterline_ends(parameters, z)
        x = ends[..., :1] + np.diff(ends) * np.linspace(1e-4, 1 - 1e-4, 40)
        cloud = np.stack(np.broadcast_arrays(x, half_breadths(parameters, x, z), z[..., None]), -1)
        return cloud.reshape(len(parameters), -1, 3) / length[..., None]


def _colours(designs: Designs) -> list[str]:
    return [colour(index) for index in range(len(designs.names))]
