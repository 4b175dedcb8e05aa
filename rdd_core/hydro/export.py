"""Any hull as a file: STL, a table of offsets, or a DXF lines plan.

Lengths are metres, with x aft and z up from the keel at 0. RDD reads the first two back.
"""

import io

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.formats.files import csv_bytes
from rdd_core.hydro.lines import deck_edge, half_breadths, hull_lines
from rdd_core.hydro.mesh import Mesh, X, Y, Z
from rdd_core.hydro.reading.grids import OWN_STATION_TITLE, OWN_WATERLINE_TITLE
from rdd_core.hydro.reading.meshes import HEADER_BYTES, stl_header

_HAIR = 3e-5  # of the length, inside the hull's box, so that an upright transom shows
_FLAT = 1e-3  # of the height: a bottom or a deck that rises less is flat


def stl_bytes(mesh: Mesh) -> bytes:
    """A binary STL, which is closed if the mesh is."""
    from trimesh import Trimesh
    from trimesh.exchange.stl import export_stl

    body = export_stl(Trimesh(mesh.vertices, mesh.faces, process=False))[HEADER_BYTES:]
    return stl_header(body) + body


def offsets(mesh: Mesh, stations: int = 41, waterlines: int = 21) -> pd.DataFrame:
    """Half-breadths [m] with a row for each station and a column for each waterline.

    The stations are evenly spaced from end to end, and the waterlines from the keel to the top.
    They go on at that spacing over anything below the keel, such as a sonar dome. A deck with
    sheer gets two more columns, for its edge.
    """
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    hair, spacing = _HAIR * mesh.size[X], high[Z] / (waterlines - 1)
    x = np.linspace(low[X], high[X], stations)
    z = spacing * np.arange(min(np.floor((low[Z] + hair) / spacing), 0), waterlines)
    inside = np.where(z == 0, _FLAT * high[Z], np.minimum(z, high[Z] - hair / 1000))
    y = half_breadths(mesh, np.clip(x, low[X] + hair, high[X] - hair), inside)
    table, deck = offsets_table(x, z, y), deck_edge(mesh)
    if np.ptp(deck[:, Z]) > _FLAT * high[Z]:
        for title, axis in (("deck half-breadth [m]", Y), ("deck height [m]", Z)):
            table[title] = np.interp(x, deck[:, X], deck[:, axis], np.nan, np.nan).round(6)
    return table


def offsets_table(x: NDArray, z: NDArray, y: NDArray) -> pd.DataFrame:
    """Half-breadths y (stations, waterlines) [m], under the titles by which RDD knows its own."""
    table = pd.DataFrame(y, columns=[OWN_WATERLINE_TITLE.format(height) for height in z])
    table.insert(0, OWN_STATION_TITLE, x)
    return table.round(6)


def offsets_csv(mesh: Mesh) -> bytes:
    return csv_bytes(offsets(mesh))


def dxf_bytes(mesh: Mesh) -> bytes:
    """A full-size lines plan: the profile at the origin, half-breadths below, body plan beside."""
    from ezdxf import units, zoom
    from ezdxf.filemanagement import new

    lines, length = hull_lines(mesh), mesh.size[X]
    fore, (aft, half_beam, depth) = mesh.vertices[:, X].min(), mesh.vertices.max(axis=0)
    gap = 0.06 * length
    below, beside = -half_beam - gap, aft + gap + half_beam
    centrelines = [[(fore, below), (aft, below)], [(beside, 0), (beside, depth)]]
    layers = {  # name: colour, curves
        "PROFILE": (7, lines.profile),
        "BUTTOCKS": (3, lines.buttocks),
        "WATERLINES": (5, [np.add(curve, (0, below)) for curve in [*lines.waterlines, lines.deck]]),
        "SECTIONS": (1, [np.add(curve, (beside, 0)) for curve in lines.sections]),
        "CENTRELINES": (8, list(np.array(centrelines))),
    }
    titles = {
        f"Profile, length {length:.5g} m": (fore, depth + gap / 4),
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
