"""Coloured meshes in 3D, as a self-contained web page for stpyvista's component.

PyVista prepares the surfaces, and they are written straight into the scene format of the vtk.js
viewer that stpyvista ships. No Plotter is made, so the server needs no display, OpenGL or network.
"""

import base64
import functools
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.formats.files import zipped
from rdd_core.hydro.mesh import Mesh

if TYPE_CHECKING:
    from pyvista import PolyData

VIEW_ANGLE_DEG = 20
_VIEWER = "stpyvista/backends/v1/vtkjs_based/index.html"

# The viewer puts its render window on `window`, and fills it some frames later; until then it is
# white. A frame is transparent only if its colour scheme is that of the page round it.
_SCRIPT = """
<style>body { margin: 0; overflow: hidden; } .content { visibility: hidden; }</style>
<script>
OfflineLocalView.load(document.querySelector(".content"), {base64Str: "SCENE"});
const DEGREES_PER_MS = 0.008;
let turning = TURNS && !matchMedia("(prefers-reduced-motion: reduce)").matches;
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
      camera.zoom(Math.min(1, innerWidth / innerHeight / NARROWEST));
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
ASPECT = 1.9  # the narrowest frame that the camera fits; the script backs away for less


@dataclass(frozen=True)
class Part:
    """A surface to show.

    Attributes:
        paint: one colour, or (n, 3) bytes of red, green and blue for the vertices.
        shading: the share of its light that comes from the eye; the rest is even.
    """

    mesh: Mesh
    paint: str | NDArray
    opacity: float = 1.0
    shading: float = 0.55


def viewer_page(parts: Sequence[Part], eye: NDArray, overlay: str = "", turns: bool = True) -> str:
    """A page that looks at the origin from `eye` (3,), with z up.

    Its background is transparent, so that it suits a light page and a dark one.

    Args:
        overlay: HTML to lay over the view.
        turns: whether the view circles until it is dragged.
    """
    archive = _Archive()
    data = archive.pack([archive.actor(part) for part in parts if len(part.mesh.faces)], eye)
    script = _SCRIPT.replace("NARROWEST", str(ASPECT)).replace("TURNS", json.dumps(turns))
    script = script.replace("SCENE", base64.b64encode(data).decode())
    return _viewer() + script + overlay + "</body></html>"


def _shaded(part: Part) -> "PolyData":
    """The surface with normals that are smooth on its curves and crisp at its edges."""
    import pyvista as pv

    shell = pv.PolyData.from_regular_faces(part.mesh.vertices, part.mesh.faces)
    if not isinstance(part.paint, str):
        shell.point_data["colours"] = part.paint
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
class _Archive:
    """Builds a .vtksz archive: a tree of VTK objects, and their arrays stored by hash."""

    arrays: dict[str, Node] = field(default_factory=dict)
    count: int = 0

    def actor(self, part: Part) -> Node:
        # `pyvista.Color` is missing while another thread imports this package; this import waits.
        from pyvista.plotting import Color

        surface, opacity = _shaded(part), part.opacity
        normals = self._array(surface.point_data["Normals"], "float32", "vtkDataArray")
        normals |= {"name": "Normals", "location": "pointData", "registration": "setNormals"}
        fields = [normals]
        if not isinstance(part.paint, str):
            colours = self._array(surface.point_data["colours"], "uint8", "vtkDataArray")
            place = {"name": "colours", "location": "pointData", "registration": "setScalars"}
            fields.append(colours | place)
        geometry = {
            "points": self._array(surface.points, "float32", "vtkPoints"),
            "polys": self._array(surface.faces, "int32", "vtkCellArray"),
            "fields": fields,
        }
        rgb = Color(part.paint if isinstance(part.paint, str) else "white").float_rgb
        paint = {"ambientColor": rgb, "diffuseColor": rgb, "opacity": opacity}
        ambient = 1 - part.shading
        paint |= {"ambient": ambient, "diffuse": 1 - ambient}
        mapper = self._node("vtkMapper", {}, setInputData=[self._node("vtkPolyData", geometry)])
        finish = self._node("vtkOpenGLProperty", paint)
        return self._node("vtkOpenGLActor", {}, setMapper=[mapper], setProperty=[finish])

    def pack(self, actors: list[Node], eye: NDArray) -> bytes:
        view = {
            "position": eye.tolist(),
            "focalPoint": [0, 0, 0],
            "viewUp": [0, 0, 1],
            "viewAngle": VIEW_ANGLE_DEG,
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
