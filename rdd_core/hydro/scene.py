"""Hulls in 3D: afloat, coloured by any figure, or under way with their waves and pressure.

Each function gives a web page with the hulls side by side at true scale; see `viewer`.
"""

import html
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import trim_hull
from rdd_core.hydro.mesh import Mesh, X, Y, Z, grid_triangles, weld
from rdd_core.hydro.resistance import Resistance
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.viewer import ASPECT, VIEW_ANGLE_DEG, Part, viewer_page
from rdd_core.plots.palette import GREY

MAX_HULLS = 12
TOPSIDES, BOTTOM, WATER = "#c9d3dd", "#c2503f", "#4d9fd6"

_BLUE_TO_RED = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")
_TROUGH_TO_CREST = ("#08306b", "#2171b5", "#6baed6", "#c6e4f2", "#ffffff")
_ABREAST = 6
_MOST_FACES = 60_000  # in one page, which then takes about 3 MB
_FROM_BELOW = np.array([-0.6, -0.76, -0.25])  # off the port bow, under the water
_FROM_DEEP = np.array([-0.42, -0.78, -0.46])  # so that no hull hides the one beside it
_FROM_ABOVE = np.array([-0.4, -0.86, 0.32])
_PRESSURE_RANGE = 0.3  # of Cp, each way; only the stem's stagnation goes beyond it
_LEGENDS = (
    '<div style="position:fixed;left:12px;bottom:8px;display:flex;gap:24px;z-index:9;'
    f'pointer-events:none;font:12px sans-serif;color:{GREY}">{{}}</div>'
)


@dataclass(frozen=True)
class _Scale:
    """Colours spread evenly from −limit to +limit."""

    label: str
    limit: float
    colours: Sequence[str]

    def paint(self, values: NDArray) -> NDArray:
        stops = np.linspace(-self.limit, self.limit, len(self.colours))
        channels = np.array([list(bytes.fromhex(colour[1:])) for colour in self.colours]).T
        return np.column_stack([np.interp(values.ravel(), stops, c) for c in channels]).astype("u1")

    def legend(self) -> str:
        return (
            f'<div style="width:170px">{html.escape(self.label)}<div style="height:9px;'
            f'background:linear-gradient(to right,{",".join(self.colours)})"></div>'
            '<div style="display:flex;justify-content:space-between">'
            f"<span>−{self.limit:.2g}</span><span>0</span><span>+{self.limit:.2g}</span></div></div>"
        )


def scene_html(vessels: Sequence[Vessel], colours: Sequence[str] = (BOTTOM,)) -> str:
    """Hulls afloat, seen from below. `colours` are those of their bottoms, repeated as needed."""
    parts = []
    for vessel, shift, colour in zip(vessels, _berths(vessels), itertools.cycle(colours)):
        triangles = _thinned(vessel.floating, _MOST_FACES // len(vessels)).triangles + shift
        parts += [Part(weld(clip(triangles, Z, 0)), colour), Part(_dry(triangles), TOPSIDES)]
    return _in_still_water(parts, len(vessels))


def coloured_scene(vessels: Sequence[Vessel], values: Sequence[NDArray], label: str) -> str:
    """Hulls coloured blue where a figure is negative and red where it is positive.

    Args:
        values: for each vessel, the figure at each vertex of its mesh.
        label: the figure's name and unit, for the legend.
    """
    scale = _Scale(label, max(float(abs(each).max()) for each in values) or 1.0, _BLUE_TO_RED)
    parts = [
        Part(Mesh(vessel.floating.vertices + shift, vessel.mesh.faces), scale.paint(figure))
        for vessel, shift, figure in zip(vessels, _berths(vessels), values, strict=True)
    ]
    return _in_still_water(parts, len(vessels), _LEGENDS.format(scale.legend()))


def flow_scene(vessels: Sequence[Vessel], flows: Sequence[Resistance]) -> str:
    """Hulls under way, on one scale, each with the flow that the panel method found for it.

    The waves are drawn to starboard only, so that the pressure shows to port.
    """
    heights = [
        grid[..., Z].ravel() - vessel.draft
        for vessel, flow in zip(vessels, flows, strict=True)
        for grid in flow.waves
    ]
    if not heights:
        raise InputError(f"There is no flow to show. {flows[0].failure}")
    highest = float(np.percentile(abs(np.concatenate(heights)), 99)) or 1.0
    waves = _Scale("Wave height [m]", highest, _TROUGH_TO_CREST)
    pressure = _Scale("Pressure coefficient", _PRESSURE_RANGE, _BLUE_TO_RED)
    sea = max(float(grid[..., Y].max()) for flow in flows for grid in flow.waves)

    parts = []
    for vessel, flow, shift in zip(vessels, flows, _berths(vessels, sea), strict=True):
        if flow.panels is None or flow.pressure is None:
            continue
        shift[Y] -= sea / 3
        running = trim_hull(
            _thinned(vessel.floating, _MOST_FACES // len(vessels)), vessel.draft, flow.trim
        )
        parts.append(Part(_dry(running.triangles + shift - [0, 0, flow.sinkage]), TOPSIDES))
        at_nodes = uniform_filter(np.pad(flow.pressure, (0, 1), "edge"), 2, mode="nearest")
        for side in (1, -1):
            wetted = _grid_mesh((flow.panels * [1, side, 1] + shift)[::side])
            parts.append(Part(wetted, pressure.paint(at_nodes[::side]), shading=0.3))
        parts += [
            Part(_grid_mesh(grid + shift), waves.paint(grid[..., Z] - vessel.draft), shading=0.2)
            for grid in flow.waves
        ]
    legends = _LEGENDS.format(pressure.legend() + waves.legend())
    return viewer_page(
        parts,
        (0.7 if len(vessels) == 1 else 0.85) * _distance(parts) * _FROM_ABOVE,
        legends,
        turns=False,
    )


def _berths(vessels: Sequence[Vessel], room: float = 0.0) -> NDArray:
    """(n, 3) shifts that put the hulls in ranks about the origin, with the water at z = 0."""
    if not 1 <= len(vessels) <= MAX_HULLS:
        raise InputError(f"The 3D view shows 1 to {MAX_HULLS} hulls, not {len(vessels)}.")
    length, beam, _ = np.max([vessel.mesh.size for vessel in vessels], axis=0)
    rank, file = np.divmod(np.arange(len(vessels)), _ABREAST)
    middles = [v.mesh.vertices[:, X].min() + v.mesh.size[X] / 2 for v in vessels]
    x = (rank - rank.max() / 2) * (1.15 * length + room) - middles
    y = (file - file.max() / 2) * (1.4 * beam + 0.08 * length + room)
    return np.column_stack([x, y, [-vessel.draft for vessel in vessels]])


def _dry(triangles: NDArray) -> Mesh:
    return weld(-clip(-triangles, Z, 0))


def _grid_mesh(points: NDArray) -> Mesh:
    """A (rows, columns, 3) grid, with its vertices in that order."""
    numbers = np.arange(points[..., 0].size).reshape(points.shape[:2])
    return Mesh(points.reshape(-1, 3), grid_triangles(np.dstack([numbers] * 3))[..., 0])


def _thinned(mesh: Mesh, most_faces: int) -> Mesh:
    """The mesh with few enough faces to send to a browser."""
    import pyvista as pv

    if len(mesh.faces) <= 1.5 * most_faces:
        return mesh
    shell = pv.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
    shell = shell.decimate(1 - most_faces / len(mesh.faces))
    return Mesh(np.asarray(shell.points), np.asarray(shell.regular_faces))


def _in_still_water(parts: list[Part], hulls: int, overlay: str = "") -> str:
    angles = np.linspace(0, 2 * np.pi, 97)
    rim = 1.05 * _radius(parts) * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    water = Part(_grid_mesh(np.stack([0 * rim, rim])), WATER, opacity=0.22, shading=0)
    eye = _distance(parts) * (_FROM_BELOW if hulls == 1 else _FROM_DEEP)
    return viewer_page([*parts, water], eye, overlay)


def _radius(parts: list[Part]) -> float:
    return max(np.hypot(*part.mesh.vertices[:, :2].T).max(initial=0) for part in parts)


def _distance(parts: list[Part]) -> float:
    """From how far the parts just fill the frame, whichever way they are turned."""
    radius = _radius(parts)
    height = max(abs(part.mesh.vertices[:, Z]).max(initial=0) for part in parts)
    reach = max(1.1 * radius / ASPECT, 0.42 * radius + height)
    return reach / np.tan(np.radians(VIEW_ANGLE_DEG / 2)) + radius / 2
