"""Triangles from STL, OBJ and PLY files."""

import io
import re
import zlib

import numpy as np

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hydro.reading.placement import OWN_AXES, UNITS, Placement, Surface

SUFFIXES = (".stl", ".obj", ".ply")

HEADER_BYTES, _COUNT_BYTES, _FACE_BYTES = 80, 4, 50  # of a binary STL


def stl_header(body: bytes) -> bytes:
    """The header by which RDD knows its own STL, for as long as nobody has changed the body."""
    text = f"RDD hull: metres, x aft, z up from the keel. CRC {zlib.crc32(body):08x}"
    return text.encode().ljust(HEADER_BYTES)


def read_mesh(upload: Upload) -> Surface:
    """The triangles of every object in a mesh file."""
    import trimesh

    data, kind = upload.data, upload.suffix[1:]
    if kind == "obj" or (kind == "stl" and not _is_binary_stl(data)):
        try:
            data = upload.text().encode()
        except InputError:
            raise _damaged(kind) from None
    try:
        mesh = trimesh.load_mesh(io.BytesIO(data), kind, process=False, skip_materials=True)
        triangles = np.asarray(mesh.vertices, dtype=float)[np.asarray(mesh.faces, dtype=int)]
        triangles = triangles.reshape(len(triangles), 3, 3)
    except Exception:  # trimesh lets out whatever its parsers trip on
        raise _damaged(kind) from None
    return Surface(triangles, _stated(data))


def _is_binary_stl(data: bytes) -> bool:
    start = HEADER_BYTES + _COUNT_BYTES
    return len(data) == start + _FACE_BYTES * int.from_bytes(data[HEADER_BYTES:start], "little")


def _stated(data: bytes) -> Placement:
    """What the header says: that the file is RDD's own, or its unit, as in "UNITS=mm"."""
    if data[:HEADER_BYTES] == stl_header(data[HEADER_BYTES:]):
        return OWN_AXES
    unit = re.search(rb"(?i)\bunits? ?[=:] ?(mm|cm|m|ft|in)\b", data[: 5 * HEADER_BYTES])
    return Placement(unit=UNITS[unit[1].decode().lower()] if unit else None)


def _damaged(kind: str) -> InputError:
    return InputError(f"it is damaged or cut short, or is no {kind.upper()} file.")
