"""Showing, reading and writing ships."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.briefs.schema import Brief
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


def _net(design: NDArray) -> NDArray:
    return space_of(Frame.of(design)).nets(design[None, : len(SHAPE)])[0]


def _mesh(design: NDArray) -> Mesh:
    return space_of(Frame.of(design)).mesh(design[: len(SHAPE)], _EXPORT_FINENESS)


def _cad(kind: str, design: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    return cad_bytes(_net(design), kind, name)


class ShipViews(GeometryViews):
    exporters = {
        "stl": Exporter("Mesh (.stl)", ".stl", lambda x, *_: export.stl_bytes(_mesh(x))),
        "step": Exporter("NURBS solid (.step)", ".step", partial(_cad, "step")),
        "iges": Exporter("NURBS surfaces (.iges)", ".iges", partial(_cad, "iges")),
        "offsets": Exporter(
            "Table of offsets (.csv)", ".csv", lambda x, *_: export.offsets_csv(_mesh(x))
        ),
        "dxf": Exporter("Lines plan (.dxf)", ".dxf", lambda x, *_: export.dxf_bytes(_mesh(x))),
    }

    def vessel(self, design: NDArray, brief: Brief, name: str) -> Vessel:
        return vessel_of(design, brief, name)

    def gallery(self, designs: Designs) -> Figure:
        meshes = [net_mesh(_net(design), 1) for design in designs.parameters]
        return figures.gallery(meshes, designs.names)

    def flow_scene(self, designs: Designs, brief: Brief) -> Scene:
        return super().flow_scene(designs, _at_one_speed(designs, brief))

    def change_scene(self, designs: Designs, brief: Brief) -> str | None:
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
        return scene.coloured_scene(changed, moves, "Moved outward [m]")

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
        nearest = KDTree(before.vertices).query(after.vertices)[1]
    return ((after.vertices - before.vertices[nearest]) * normals[nearest]).sum(axis=1)
