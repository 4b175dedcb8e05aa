"""Hulls as files: STL, a table of offsets, Ship-D CSV and a DXF lines plan.

Lengths are metres. x runs aft from the stem and z up from the keel at 0. Where a function takes a
`length`, it is the length without bulbs [m]; None keeps the vector's own.
"""

import io

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rdd_core.formats.files import csv_bytes
from rdd_core.hull import form
from rdd_core.hull.lines import hull_lines
from rdd_core.hull.mesh import at_length, hull_mesh, surface
from rdd_core.hull.parameters import LABELS, LOA, as_vectors


def stl_bytes(vector: ArrayLike, length: float | None = None, fineness: float = 1.0) -> bytes:
    """A binary STL of one (45,) hull: closed and outward-facing."""
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    mesh = hull_mesh(vector, length, fineness)
    return export_stl(Trimesh(mesh.vertices, mesh.faces, process=False))


def offsets(
    vector: ArrayLike, length: float | None = None, stations: int = 41, waterlines: int = 21
) -> pd.DataFrame:
    """Half-breadths [m] with a row for each station and a column for each waterline.

    Stations are evenly spaced from x = 0 to LOA, and go on at that spacing over any bulb beyond.
    """
    hull = at_length(vector, length)
    side = surface(hull)
    spacing = hull[LOA] / (stations - 1)
    first = min(0, int(side.x.min() / spacing))
    last = max(stations - 1, int(side.x.max() / spacing))
    x = spacing * np.arange(first, last + 1)
    z = np.linspace(0, side.z[-1], waterlines)
    # A hair forward, so that an upright transom shows in the last station.
    y = form.half_breadths(hull, x - 1e-12 * hull[LOA], z)[0]
    table = pd.DataFrame(y.T, columns=[f"y [m] at z = {height:.5g} m" for height in z])
    table.insert(0, "x [m]", x)
    return table.round(6)


def offsets_csv(vector: ArrayLike, length: float | None = None) -> bytes:
    """The table of offsets of one (45,) hull."""
    return csv_bytes(offsets(vector, length))


def shipd_csv(vectors: ArrayLike) -> bytes:
    """(n, 45) hulls under Ship-D's labels, to full precision."""
    return csv_bytes(pd.DataFrame(as_vectors(vectors), columns=list(LABELS)))


def dxf_bytes(vector: ArrayLike, length: float | None = None) -> bytes:
    """A full-size lines plan: the profile at the origin, half-breadths below, body plan beside."""
    from ezdxf import units, zoom
    from ezdxf.filemanagement import new

    hull = at_length(vector, length)
    lines = hull_lines(hull, fineness=2.0)
    half_beam = max(curve[:, 1].max() for curve in lines.waterlines)
    (fore, _), (aft, depth) = lines.profile.min(axis=0), lines.profile.max(axis=0)
    gap = 0.06 * hull[LOA]
    below, beside = -half_beam - gap, aft + gap + half_beam
    centrelines = [[(fore, below), (aft, below)], [(beside, 0), (beside, depth)]]
    layers = {  # name: colour, curves
        "PROFILE": (7, [lines.profile]),
        "BUTTOCKS": (3, lines.buttocks),
        "WATERLINES": (5, [np.add(curve, (0, below)) for curve in lines.waterlines]),
        "SECTIONS": (1, [np.add(curve, (beside, 0)) for curve in lines.sections]),
        "CENTRELINES": (8, list(np.array(centrelines))),
    }
    titles = {
        f"Profile, length {hull[LOA]:g} m": (fore, depth + gap / 4),
        "Half-breadths": (fore, below - gap / 2),
        "Body plan": (beside - half_beam, depth + gap / 4),
    }

    document = new("R2010", units=units.M)
    space = document.modelspace()
    for layer, (colour, curves) in layers.items():
        document.layers.add(layer, color=colour)
        for curve in curves:
            space.add_lwpolyline(curve.tolist(), format="xy", dxfattribs={"layer": layer})
    for title, corner in titles.items():
        space.add_text(title, height=gap / 4).set_placement(corner)
    zoom.window(space, (fore - gap, below - gap), (beside + half_beam + gap, depth + gap))
    stream = io.StringIO()
    document.write(stream)
    return document.encode(stream.getvalue())
