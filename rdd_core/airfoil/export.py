"""A section as files: coordinates, a DXF outline, and extruded STL and STEP solids.

The nose is at the origin, x runs along the chord and y is up. A solid's span is along z.
"""

import io
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.airfoil import geometry, solids
from rdd_core.airfoil.flaps import deflect
from rdd_core.airfoil.points import FIELDS, SETTINGS
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.formats.files import csv_bytes
from rdd_core.views import Exporter

_USUAL_POINTS = 241  # those that XFOIL verifies


def _outline(section: NDArray, options: Mapping[str, float]) -> NDArray:
    """(m, 2) in Selig order. Of an even number of points, the upper side has the extra one."""
    count = options.get("points", _USUAL_POINTS)
    if count != int(count):
        raise InputError(f"The number of points must be a whole number, not {count:g}.")
    above, below = int(count) // 2 + 1, (int(count) + 1) // 2
    upper, lower = (geometry.outlines(section[None], side)[0] for side in (above, below))
    points = np.vstack([upper[:above], lower[below:]])
    return deflect(points, options["flap"], options["hinge"]) * _drawn_chord(options)


def _drawn_chord(options: Mapping[str, float]) -> float:
    """The chord in the file's unit."""
    return options["chord"] * (1000 if options.get("millimetres") else 1)


def _loop(section: NDArray, options: Mapping[str, float]) -> NDArray:
    """(m, 2) the outline anticlockwise from the tail, with no point twice."""
    points = _outline(section, options)
    if abs(section[geometry.GAP]) < solids.SHARP:
        return np.vstack([(points[0] + points[-1]) / 2, points[1:-1]])
    return points


def _dat(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    return geometry.selig(flapped_name(name, options["flap"]), _outline(section, options))


def _csv(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    return csv_bytes(pd.DataFrame(_outline(section, options).round(8), columns=["x", "y"]))


def flapped_name(name: str, flap_deg: float) -> str:
    """What a section is called within its files, by which XFLR5 matches a polar to its shape."""
    return f"{name} flap {flap_deg:g}" if flap_deg else name


def _dxf(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    """One closed outline and nothing else, as a cutter would cut a label too."""
    from ezdxf import units, zoom
    from ezdxf.filemanagement import new

    solids.require_inside(section, name)
    unit = units.MM if options["millimetres"] else units.M
    document = new("R2000", units=unit)  # the oldest version that records its units
    space = document.modelspace()
    if options["spline"]:
        knots, sides = solids.side_splines(section, options["flap"], options["hinge"])
        sides = sides * _drawn_chord(options)
        for side in sides:
            space.add_open_spline(side.tolist(), solids.DEGREE, knots.tolist())
        if (sides[0, -1] != sides[1, -1]).any():
            space.add_line(*sides[:, -1].tolist())
    else:
        space.add_lwpolyline(_loop(section, options).tolist(), format="xy", close=True)
    zoom.extents(space, 1.2)
    stream = io.StringIO()
    document.write(stream)
    return document.encode(stream.getvalue())


def _step(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    chord, span = options["chord"], options.get("span", options["chord"])
    ribs = [solids.Rib(section, chord, z) for z in (0, span)]
    return solids.step_bytes(ribs, name, options["flap"], options["hinge"])


def _stl(section: NDArray, name: str, options: Mapping[str, float]) -> bytes:
    """Binary, closed and outward-facing."""
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    solids.require_inside(section, name)
    points = _loop(section, options).astype(np.float32)  # as the file will have them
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


def _halved(*corners: NDArray) -> NDArray:
    """Quadrilaterals as triangles. One with a corner twice, at a sharp end, gives only one."""
    faces = np.stack(corners, 1)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return faces[(faces != np.roll(faces, 1, axis=1)).all(1)]


_CHORD = {"chord": Field("Chord", "m", 1.0, 0.01, 1e4)}
_SPAN = Field("Span", "m", None, 1e-4, 1e4, "Else the same as the chord")
_MILLIMETRES = Field(
    "Write in millimetres", "", 0, 0, 1, "A chord of 0.25 m is then written as 250; the size stays"
)

_SPLINE = Field("Splines", "", 0, 0, 1, "One smooth curve a side, for CAD, in place of a polyline")
_POINTS = {"points": Field("Points", "", _USUAL_POINTS, 21, 2001, "Crowded at nose and tail")}
_FLAP = {"flap": replace(FIELDS["flap"], default=0), "hinge": SETTINGS["hinge"]}
_COORDINATES = {"chord": Field("Chord", "m", 1.0, 1e-3, 1e6), "millimetres": _MILLIMETRES}
_DRAWING = _CHORD | {"millimetres": _MILLIMETRES, "spline": _SPLINE} | _POINTS | _FLAP
_SOLID = _CHORD | {"span": _SPAN} | _FLAP

EXPORTERS = {
    "dat": Exporter("Selig coordinates (.dat)", ".dat", _dat, _COORDINATES | _POINTS | _FLAP),
    "csv": Exporter("Coordinates (.csv)", ".csv", _csv, _COORDINATES | _POINTS | _FLAP),
    "dxf": Exporter("Closed outline (.dxf)", ".dxf", _dxf, _DRAWING),
    "stl": Exporter("Extruded solid (.stl)", ".stl", _stl, _SOLID),
    "step": Exporter("Extruded CAD solid (.step)", ".step", _step, _SOLID),
}
