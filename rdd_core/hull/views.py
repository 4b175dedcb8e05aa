"""Showing, reading and writing hulls."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_table
from rdd_core.hull import export, mesh, metrics
from rdd_core.hull.analysis import analyze_vectors
from rdd_core.hull.form import half_breadths, waterline_ends
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.proportions import proportions
from rdd_core.hull.reading import read_hulls
from rdd_core.hydro import cad_export, figures
from rdd_core.hydro.export import dxf_bytes, stl_bytes
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.reading import is_hull_file
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.views import GeometryViews
from rdd_core.views import Designs, Examples, Exporter

_LENGTH = {"length": Field("Length overall", "m", None, 0.02, 1e4, "With bulbs; else as designed")}
_FINENESS = Field("Fineness", "", 1.0, *mesh.FINENESS_RANGE, "Edges shorten in proportion")
_THUMBNAIL_FINENESS = 0.25

Options = Mapping[str, float]


def _at_length(hull: NDArray, options: Options) -> NDArray:
    if "length" not in options:
        return hull
    return mesh.at_length(hull, hull[LOA] * options["length"] / proportions(hull).length[0])


def _mesh(hull: NDArray, options: Options) -> Mesh:
    return mesh.hull_mesh(_at_length(hull, options), fineness=options.get("fineness", 2.0))


def _cad_bytes(kind: str, hull: NDArray, name: str, options: Options) -> bytes:
    return cad_export.cad_bytes(_mesh(hull, options), kind, name)


class HullViews(GeometryViews):
    exporters = {
        "stl": Exporter(
            "Closed mesh (.stl)",
            ".stl",
            lambda v, _, options: stl_bytes(_mesh(v, options)),
            _LENGTH | {"fineness": _FINENESS},
        ),
        "step": Exporter("NURBS solid (.step)", ".step", partial(_cad_bytes, "step"), _LENGTH),
        "iges": Exporter("NURBS surfaces (.iges)", ".iges", partial(_cad_bytes, "iges"), _LENGTH),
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
            "Lines plan (.dxf)", ".dxf", lambda v, _, options: dxf_bytes(_mesh(v, options)), _LENGTH
        ),
    }

    def vessel(self, design: NDArray, brief: Brief, name: str) -> Vessel:
        return metrics.vessel(design, brief, name)

    def gallery(self, designs: Designs) -> Figure:
        meshes = [mesh.hull_mesh(v, fineness=_THUMBNAIL_FINENESS) for v in designs.parameters]
        return figures.gallery(meshes, designs.names)

    def read(self, upload: Upload) -> Designs:
        if is_hull_file(upload):
            raise InputError(
                f"{upload.name} is a hull as geometry, which Ship-D's 45 numbers cannot describe. "
                "Analyse it, add it to your files on Compare, or start from it in the domain ship."
            )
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
        """A table of Ship-D vectors, or else a hull as geometry."""
        if is_hull_file(upload):
            return super().analyze(upload, conditions)
        try:
            hulls = read_hulls(upload)
        except InputError:
            if "draft" not in conditions:
                raise
            return super().analyze(upload, conditions)  # offsets with no words to tell them by
        return analyze_vectors(upload.name, hulls, conditions)

    def points(self, parameters: NDArray) -> NDArray:
        length = parameters[:, [LOA]]
        z = length * parameters[:, [DD]] * np.linspace(0.02, 1, 12)
        ends = waterline_ends(parameters, z)
        x = ends[..., :1] + np.diff(ends) * np.linspace(1e-4, 1 - 1e-4, 40)
        cloud = np.stack(np.broadcast_arrays(x, half_breadths(parameters, x, z), z[..., None]), -1)
        return cloud.reshape(len(parameters), -1, 3) / length[..., None]
