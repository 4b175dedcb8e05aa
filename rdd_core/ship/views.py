"""Showing, reading and writing ships."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
from rdd_core.fields import Field
from rdd_core.formats.files import Upload
from rdd_core.hydro import export, figures, scene
from rdd_core.hydro.cad_export import cad_bytes
from rdd_core.hydro.mesh import Mesh, area_vectors
from rdd_core.hydro.nets import basis, combine, net_mesh
from rdd_core.hydro.reading import Placement, read_hull
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.views import GeometryViews
from rdd_core.ship import store
from rdd_core.ship.briefs import USUAL_DISTANCE, afloat, start_of
from rdd_core.ship.designs import KINDS, OWN, SHAPE, Frame, by_frame, joined, space_of
from rdd_core.ship.duty import Duty
from rdd_core.ship.parent import Parent
from rdd_core.ship.verification import vessel_of
from rdd_core.views import Designs, Exporter, Panel, Scene

_EXPORT_FINENESS = 4
_MOST_COLOURED = 4
_LENGTH = {"length": Field("Length overall", "m", None, 0.02, 1e4, "To scale to; else as designed")}
_FINENESS = {
    "fineness": Field("Fineness", "", 1.0, 0.25, 4, "Edges shorten in proportion, for a type")
}


def _net(design: NDArray) -> NDArray:
    return space_of(Frame.of(design)).nets(design[None, : len(SHAPE)])[0]


def _scale(design: NDArray, options: Mapping[str, float]) -> float:
    length = Frame.of(design).length
    return options.get("length", length) / length


def _from_mesh(label: str, suffix: str, write: Callable[[Mesh], bytes]) -> Exporter:
    def write_design(design: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        fineness = math.ceil(_EXPORT_FINENESS * options.get("fineness", 1))
        mesh = space_of(Frame.of(design)).mesh(design[: len(SHAPE)], fineness)
        return write(Mesh(_scale(design, options) * mesh.vertices, mesh.faces))

    return Exporter(label, suffix, write_design, _LENGTH | (_FINENESS if suffix == ".stl" else {}))


def _from_net(label: str, kind: str) -> Exporter:
    def write_design(design: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        return cad_bytes(_scale(design, options) * _net(design), kind, name)

    return Exporter(label, f".{kind}", write_design, _LENGTH)


class ShipViews(GeometryViews):
    exporters = {
        "stl": _from_mesh("Mesh (.stl)", ".stl", export.stl_bytes),
        "step": _from_net("NURBS solid (.step)", "step"),
        "iges": _from_net("NURBS surfaces (.iges)", "iges"),
        "offsets": _from_mesh("Table of offsets (.csv)", ".csv", export.offsets_csv),
        "dxf": _from_mesh("Lines plan (.dxf)", ".dxf", export.dxf_bytes),
    }

    def vessel(self, design: NDArray, brief: Brief, name: str) -> Vessel:
        return vessel_of(design, brief, name)

    def gallery(self, designs: Designs) -> Figure:
        meshes = [net_mesh(_net(design), 1) for design in designs.parameters]
        return figures.gallery(meshes, designs.names)

    def flow_scene(self, designs: Designs, brief: Brief) -> Scene:
        return super().flow_scene(designs, _at_one_speed(designs, brief))

    def change_scene(self, designs: Designs, brief: Brief) -> Scene | None:
        if (start := start_of(brief)) is None:
            return None
        before, frame = vessel_of(start, brief), Frame.of(afloat(start[None], brief)[0])
        changed = [
            vessel_of(design, brief, name)
            for design, name in zip(designs.parameters, designs.names, strict=True)
            if Frame.of(design) == frame and (design != start)[: len(SHAPE)].any()
        ][:_MOST_COLOURED]
        if not changed:
            return None
        moves = [_outward_moves(before.mesh, vessel.mesh) for vessel in changed]
        names = ", ".join(vessel.name for vessel in changed)
        caption = f"{names}: red is fuller than the start, and blue is finer."
        page = scene.coloured_scene(changed, moves, "Moved outward [m]")
        return Scene("The change", page, caption)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        yield from super().inspect(designs, _at_one_speed(designs, brief), options)

    def read(self, upload: Upload) -> Designs:
        return self.read_for(upload, Brief(domain="ship"))

    def read_for(self, upload: Upload, brief: Brief) -> Designs:
        """The hull as a parent with no change. It floats at half its depth until a brief says."""
        hull = read_hull(upload, Placement(unit=brief.settings.get("unit")))
        number = store.keep(Parent.from_mesh(hull.mesh).to_bytes())
        length, beam, depth = store.dimensions(store.load(number))
        sizes = length, beam, depth, depth / 2, 0.0
        frame = Frame.of(np.array(Frame(KINDS.index(OWN), number, *sizes, USUAL_DISTANCE * beam)))
        return Designs([upload.name], joined(np.zeros((1, len(SHAPE))), frame), hull.notes)

    def points(self, parameters: NDArray) -> NDArray:
        clouds = []
        for design in parameters:
            net = _net(design)
            up, along = basis(len(net), np.linspace(0, 1, 12)), np.linspace(0, 1, 40)
            grid = combine(net, up, basis(net.shape[1], along))
            clouds.append(grid.reshape(-1, 3) / Frame.of(design).length)
        return np.array(clouds)


def _at_one_speed(designs: Designs, brief: Brief) -> Brief:
    """The brief with each Froude number as a speed, if the designs are all of one parent."""
    frames = [frame for frame, _ in by_frame(afloat(designs.parameters, brief))]
    if len(frames) != 1 or designs.shapes:
        return brief
    loadings = Duty.of(brief, space_of(frames[0])).loadings
    return brief.changed(
        points=[
            point.model_dump(exclude={"froude", "knots"}) | {"speed": loading.speed}
            for point, loading in zip(brief.points, loadings, strict=True)
        ]
    )


def _outward_moves(before: Mesh, after: Mesh) -> NDArray:
    """(vertices,) how far each vertex of `after` lies outside the surface `before` [m]."""
    from scipy.spatial import KDTree

    normals = np.zeros_like(before.vertices)
    np.add.at(normals, before.faces, area_vectors(before.triangles)[:, None])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    nearest = np.arange(len(normals))
    if not np.array_equal(before.faces, after.faces):
        tree = KDTree(before.vertices)
        nearest = tree.query(after.vertices)[1]
    return ((after.vertices - before.vertices[nearest]) * normals[nearest]).sum(axis=1)
