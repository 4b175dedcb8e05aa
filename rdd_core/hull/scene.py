"""Hulls in 3D, as a self-contained web page for stpyvista's component.

PyVista prepares the surfaces, and they are written straight into the scene format of the vtk.js
viewer that stpyvista ships. No Plotter is made, so the server needs no display, OpenGL or network.
"""

import base64
import functools
import hashlib
import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.formats.files import zipped
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import as_vectors
from rdd_core.hydro.mesh import Mesh

if TYPE_CHECKING:
    from pyvista import PolyData

MAX_HULLS = 12
TOPSIDES, BOTTOM, WATER = "#c9d3dd", "#c2503f", "#4d9fd6"

_VIEWER = "stpyvista/backends/v1/vtkjs_based/index.html"
_ABREAST = 6
_VIEW_ANGLE_DEG = 20
_EYE = np.array([-0.6, -0.72, 0.35])  # off the port bow, a little above the water

# The viewer puts its render window on `window`, and fills it some frames later; until then it is
# white. A frame is transparent only if its colour scheme is that of the page round it.
_SCRIPT = """
<style>body { margin: 0; overflow: hidden; } .content { visibility: hidden; }</style>
<script>
OfflineLocalView.load(document.querySelector(".content"), {base64Str: "SCENE"});
const DEGREES_PER_MS = 0.008;
let turning = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let before = null;
for (const type of ["pointerdown", "wheel"]) addEventListener(type, () => turning = false, true);

function matchPage() {
  document.documentElement.style.colorScheme = getComputedStyle(frameElement).colorScheme;
}
if (frameElement) {
  matchPage();
  setInterval(matchPage, 500);  // the page's theme can change without a reload
}

function turn(now) {
  const renderer = renderWindow.getRenderers().find(each => each.getActors().length);
  if (renderer) {
    const camera = renderer.getActiveCamera();
    if (before === null) {
      camera.zoom(Math.min(1, innerWidth / innerHeight / ASPECT));
      // The viewer's own empty renderer would otherwise take the mouse.
      renderWindow.removeRenderer(renderWindow.getRenderers()[0]);
      document.querySelector(".content").style.visibility = "visible";
    } else if (turning) {
      camera.azimuth(DEGREES_PER_MS * Math.min(now - before, 200));
    }
    before = now;
    renderer.resetCameraClippingRange();
    renderWindow.render();
  }
  if (turning || !renderer) requestAnimationFrame(turn);
}
requestAnimationFrame(turn);
</script>
"""
_ASPECT = 1.9  # the narrowest frame that the camera fits; the script backs away for less


def scene_html(
    vectors: ArrayLike,
    draft_ratio: ArrayLike,
    colours: Sequence[str] = (TOPSIDES,),
) -> str:
    """A page with (n, 45) hulls afloat side by side, at true scale, turning until it is dragged.

    Its background is transparent, so that it suits a light page and a dark one.

    Args:
        draft_ratio: draft over depth, scalar or (n,).
        colours: of the topsides, hull by hull, repeated as needed.
    """
    import pyvista as pv

    hulls = as_vectors(vectors)
    if not 1 <= len(hulls) <= MAX_HULLS:
        raise InputError(f"The 3D view shows 1 to {MAX_HULLS} hulls, not {len(hulls)}.")
    meshes = [hull_mesh(hull, fineness=min(1.0, 1.4 / len(hulls) ** 0.5)) for hull in hulls]
    meshes = _afloat(meshes, np.broadcast_to(np.asarray(draft_ratio, dtype=float), len(hulls)))
    points = np.vstack([mesh.vertices for mesh in meshes])
    radius = np.hypot(points[:, 0], points[:, 1]).max()

    scene = _Scene()
    actors = []
    for mesh, colour in zip(meshes, itertools.cycle(colours)):
        # Clipping welds vertices, so the edges are made crisp after it.
        shell = pv.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
        wet, dry = shell.clip("z", origin=(0, 0, 0), return_clipped=True)
        parts = (wet, BOTTOM), (dry, colour)
        actors += [scene.actor(_shaded(part), paint) for part, paint in parts if part.n_cells]
    actors.append(
        scene.actor(pv.Circle(radius=1.05 * radius).compute_normals(), WATER, opacity=0.22)
    )

    reach = max(1.1 * radius / _ASPECT, 0.38 * radius + abs(points[:, 2]).max())
    distance = reach / np.tan(np.radians(_VIEW_ANGLE_DEG / 2)) + radius / 2
    script = _SCRIPT.replace("ASPECT", str(_ASPECT))
    data = scene.archive(actors, distance)
    return _viewer() + script.replace("SCENE", base64.b64encode(data).decode()) + "</body></html>"


def _afloat(meshes: list[Mesh], draft_ratio: NDArray) -> list[Mesh]:
    """Move the hulls into ranks about the origin, with the water at z = 0."""
    sizes = np.array([np.ptp(mesh.vertices, axis=0) for mesh in meshes])
    length, beam, _ = sizes.max(axis=0)
    rank, file = np.divmod(np.arange(len(meshes)), _ABREAST)
    x = (rank - rank.max() / 2) * 1.15 * length
    y = (file - file.max() / 2) * (1.4 * beam + 0.08 * length)
    fore = [mesh.vertices[:, 0].min() for mesh in meshes]
    shifts = np.column_stack([x - fore - sizes[:, 0] / 2, y, -draft_ratio * sizes[:, 2]])
    return [Mesh(m.vertices + shift, m.faces) for m, shift in zip(meshes, shifts, strict=True)]


def _shaded(shell: "PolyData") -> "PolyData":
    """The surface with normals that are smooth on its curves and crisp at its edges."""
    shell = shell.triangulate()
    shell = shell.compute_normals(split_vertices=True, consistent_normals=False, feature_angle=35)
    # VTK counts every triangle alike, so slivers would tint the flat faces beside them.
    faces = np.asarray(shell.regular_faces, dtype=np.int64)
    a, b, c = np.asarray(shell.points)[faces.T]
    normals = np.zeros((shell.n_points, 3))
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    size = np.linalg.norm(normals, axis=1, keepdims=True)
    shell.point_data["Normals"] = normals / np.where(size > 0, size, 1)
    return shell


@functools.cache
def _viewer() -> str:
    """stpyvista's viewer up to the end of its body, without its links to other files."""
    page = Path(str(distribution("stpyvista").locate_file(_VIEWER))).read_text("utf-8")
    page = re.sub(r'<script type="text/javascript" src="[^"]+"></script>', "", page)
    page = re.sub(r"`https://kitware\.github\.io/vtk-js/icon/[^`]*`", '"data:,"', page)
    return page.rpartition("</body>")[0]


Node = dict[str, Any]


@dataclass
class _Scene:
    """Builds a .vtksz archive: a tree of VTK objects, and their arrays stored by hash."""

    arrays: dict[str, Node] = field(default_factory=dict)
    count: int = 0

    def actor(self, surface: "PolyData", colour: str, opacity: float = 1.0) -> Node:
        # `pyvista.Color` is missing while another thread imports this package; this import waits.
        from pyvista.plotting import Color

        normals = self._array(surface.point_data["Normals"], "float32", "vtkDataArray")
        normals |= {"name": "Normals", "location": "pointData", "registration": "setNormals"}
        geometry = {
            "points": self._array(surface.points, "float32", "vtkPoints"),
            "polys": self._array(surface.faces, "int32", "vtkCellArray"),
            "fields": [normals],
        }
        rgb = Color(colour).float_rgb
        paint = {"ambientColor": rgb, "diffuseColor": rgb, "opacity": opacity}
        ambient = 0.45 if opacity == 1 else 1  # the only light is at the eye
        paint |= {"ambient": ambient, "diffuse": 1 - ambient}
        mapper = self._node("vtkMapper", {}, setInputData=[self._node("vtkPolyData", geometry)])
        finish = self._node("vtkOpenGLProperty", paint)
        return self._node("vtkOpenGLActor", {}, setMapper=[mapper], setProperty=[finish])

    def archive(self, actors: list[Node], distance: float) -> bytes:
        view = {
            "position": (distance * _EYE).tolist(),
            "focalPoint": [0, 0, 0],
            "viewUp": [0, 0, 1],
            "viewAngle": _VIEW_ANGLE_DEG,
        }
        renderer = self._node(
            "vtkOpenGLRenderer",
            {"background": [0, 0, 0, 0]},
            setActiveCamera=[self._node("vtkOpenGLCamera", view)],
            addViewProp=actors,
        )
        window = self._node("vtkRenderWindow", {"numberOfLayers": 1}, addRenderer=[renderer])
        index = {"hashes": self.arrays, "scene": window | {"mtime": 1}}
        return zipped({"index.json": json.dumps(index).encode()})

    def _node(self, kind: str, properties: Node, **calls: list[Node]) -> Node:
        """A VTK object; each keyword is a method to call on it once for each of those children."""
        self.count += 1
        children = [(method, child) for method, group in calls.items() for child in group]
        return {
            "id": str(self.count),
            "type": kind,
            "properties": properties,
            "dependencies": [child for _, child in children],
            "calls": [[method, [f"instance:${{{child['id']}}}"]] for method, child in children],
        }

    def _array(self, values: NDArray, dtype: str, kind: str) -> Node:
        content = np.asarray(values, dtype).tobytes()
        key, js_type = hashlib.sha256(content).hexdigest(), f"{dtype.capitalize()}Array"
        self.arrays[key] = {"type": js_type, "content": base64.b64encode(content).decode()}
        return {
            "hash": key,
            "vtkClass": kind,
            "dataType": js_type,
            "size": values.size,
            "numberOfComponents": 1 if values.ndim == 1 else values.shape[1],
        }
