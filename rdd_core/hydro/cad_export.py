"""A hull as a solid of a few NURBS faces, written as STEP or IGES by Open CASCADE.

Each side is one bicubic surface. The deck, the transom and the flat of bottom are ruled straight
across between the two sides. Files are in metres, in the axes of `Mesh`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.cad import FORMATS, STRAIGHT, sew_solid, solid_bytes, spline_surface
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.mesh import Mesh, X, Y
from rdd_core.hydro.nets import DEGREE, knots


def cad_bytes(hull: Mesh | NDArray, kind: str, name: str = "hull") -> bytes:
    """The contents of a STEP or IGES file, as `kind` says, with one solid of this name.

    A net (see `hydro.nets`) is written exactly. A mesh is first lofted; see `hydro.lofting`.

    Raises:
        InputError: for another kind, or a hull whose faces do not close into a valid solid.
    """
    if kind not in FORMATS:
        raise InputError(f"A CAD file is one of {', '.join(FORMATS)}, not {kind!r}.")
    return solid_bytes(build_solid(loft_net(hull) if isinstance(hull, Mesh) else hull), kind, name)


def build_solid(net: NDArray) -> Any:
    """The hull of a net [m], as a valid `TopoDS_Solid` in millimetres."""
    surfaces = (_surface(net), _surface(net * [1, -1, 1]), *_closures(net))
    if (solid := sew_solid(surfaces, np.ptp(net[..., X]))) is None:
        raise InputError("The hull's surfaces do not close into a valid solid. Export it as STL.")
    return solid


def _closures(net: NDArray) -> Iterator[Any]:
    """A ruled surface across each stretch of the net's four edges that is off the centreplane."""
    for edge in (net[0], net[-1], net[:, 0], net[:, -1]):
        is_open = np.convolve(edge[:, Y] > 0, np.ones(DEGREE + 1), "valid") > 0
        changes = np.flatnonzero(np.diff(np.r_[0, is_open, 0]))
        for first, last in changes.reshape(-1, 2) / len(is_open):
            surface = _surface(np.stack([edge, edge * [1, -1, 1]]))
            surface.Segment(0.0, 1.0, first, last)
            yield surface


def _surface(net: NDArray) -> Any:
    """A B-spline surface that is cubic, or straight where the net has only two points."""
    return spline_surface(net, [knots(count) if count > 2 else STRAIGHT for count in net.shape[:2]])
