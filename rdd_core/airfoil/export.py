"""A section as files: coordinates, a DXF outline and an extruded STL.

The nose is at the origin, x runs along the chord and y is up. A solid's span is along z.
"""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.formats.files import csv_bytes
from rdd_core.views import Exporter

_SHARP = 1e-6  # of chord; a reader would merge the corners of a narrower trailing edge


def _outline(section: NDArray, chord: float) -> NDArray:
    return geometry.outlines(section[None])[0] * chord


def _loop(section: NDArray, chord: float) -> NDArray:
    """(m, 2) the outline anticlockwise from the tail, with no point twice."""
    points = _outline(section, chord)
    if abs(section[geometry.GAP]) < _SHARP:
        return np.vstack([(points[0] + points[-1]) / 2, points[1:-1]])
    return points


def _dat(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    return geometry.selig(name, _outline(section, options["chord"]))


def _csv(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    return csv_bytes(pd.DataFrame(_outline(section, options["chord"]).round(8), columns=["x", "y"]))


def _dxf(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    """One closed polyline and nothing else, as a cutter would cut a label too."""
    from ezdxf import units, zoom
    from ezdxf.filemanagement import new

    unit, per_metre = (units.MM, 1000) if options["millimetres"] else (units.M, 1)
    points = _loop(section, per_metre * options["chord"])
    _require_inside(points, name)
    document = new("R2000", units=unit)  # the oldest version that records its units
    space = document.modelspace()
    space.add_lwpolyline(points.tolist(), format="xy", close=True)
    zoom.extents(space, 1.2)
    stream = io.StringIO()
    document.write(stream)
    return document.encode(stream.getvalue())


def _stl(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    """Binary, closed and outward-facing."""
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    points = _loop(section, options["chord"]).astype(np.float32)  # as the file will have them
    _require_inside(points, name)
    count, (upper, lower) = len(points), _sides(points)
    here, ahead = np.arange(count), (np.arange(count) + 1) % count
    walls = _halved(here, ahead, ahead + count, here + count)
    cap = _halved(upper[:-1], upper[1:], lower[1:], lower[:-1])
    ends = (0, options.get("span", options["chord"]))
    vertices = np.vstack([np.c_[points, np.full(count, z)] for z in ends])
    faces = np.vstack([walls, cap[:, ::-1], cap + count])
    return export_stl(Trimesh(vertices, faces, process=False))


def _sides(loop: NDArray) -> tuple[NDArray, NDArray]:
    """The indices of the upper and the lower point at each station, from tail to nose."""
    upper = np.arange(len(loop) // 2 + 1)
    return upper, (2 * upper[-1] - upper) % len(loop)


def _require_inside(loop: NDArray, name: str) -> None:
    upper, lower = _sides(loop)
    if not ((loop[upper, 1] > loop[lower, 1]) | (upper == lower)).all():
        raise InputError(
            f"The sides of {name} touch or cross, so it cannot be made: leave it out, or export "
            "its coordinates."
        )


def _halved(*corners: NDArray) -> NDArray:
    """Quadrilaterals as triangles. One with a corner twice, at a sharp end, gives only one."""
    faces = np.stack(corners, 1)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return faces[(faces != np.roll(faces, 1, axis=1)).all(1)]


_ANY_CHORD = {"chord": Field("Chord", "any unit", 1.0, 1e-3, 1e6)}
_CHORD = {"chord": Field("Chord", "m", 1.0, 0.01, 1e4)}
_SPAN = Field("Span", "m", None, 1e-4, 1e4, "Else the same as the chord")
_MILLIMETRES = Field(
    "Draw in millimetres", "", 0, 0, 1, "For cutters that ignore a file's units; the size stays"
)

EXPORTERS = {
    "dat": Exporter("Selig coordinates (.dat)", ".dat", _dat, _ANY_CHORD),
    "csv": Exporter("Coordinates (.csv)", ".csv", _csv, _ANY_CHORD),
    "dxf": Exporter("Closed outline (.dxf)", ".dxf", _dxf, _CHORD | {"millimetres": _MILLIMETRES}),
    "stl": Exporter("Extruded solid (.stl)", ".stl", _stl, _CHORD | {"span": _SPAN}),
}
