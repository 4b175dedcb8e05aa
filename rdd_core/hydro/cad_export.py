"""A hull as a solid of a few NURBS faces, written as STEP or IGES by Open CASCADE.

Each side is one bicubic surface. The deck, the transom and the flat of bottom are ruled straight
across between the two sides. Files are in metres, in the axes of `Mesh`.
"""

import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.mesh import Mesh, X, Y
from rdd_core.hydro.nets import DEGREE, knots

FORMATS = ("step", "iges")
_MILLIMETRES = 1000.0  # in a metre; Open CASCADE works in them
_TOLERANCE = 1e-8  # of the hull's length: points as near as this are one point
_ONE_WRITER = threading.Lock()  # Open CASCADE keeps its writers' settings in global state


def cad_bytes(hull: Mesh | NDArray, kind: str, name: str = "hull") -> bytes:
    """The contents of a STEP or IGES file, as `kind` says, with one solid of this name.

    A net (see `hydro.nets`) is written exactly. A mesh is first lofted; see `hydro.lofting`.

    Raises:
        InputError: for another kind, or a hull whose faces do not close into a valid solid.
    """
    if kind not in FORMATS:
        raise InputError(f"A CAD file is one of {', '.join(FORMATS)}, not {kind!r}.")
    solid = build_solid(loft_net(hull) if isinstance(hull, Mesh) else hull)
    with _ONE_WRITER, tempfile.TemporaryDirectory() as folder:
        _silence()
        path = Path(folder, f"hull.{kind}")
        write = _write_step if kind == "step" else _write_iges
        # Both formats are ASCII, and give quotes and commas a meaning.
        write(solid, path, re.sub(r"[^\w .-]", "_", name, flags=re.ASCII)[:60])
        return path.read_bytes()


def build_solid(net: NDArray) -> Any:
    """The hull of a net [m], as a valid `TopoDS_Solid` in millimetres."""
    from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeFace, BRepBuilderAPI_Sewing
    from OCP.BRepCheck import BRepCheck_Analyzer
    from OCP.ShapeFix import ShapeFix_Solid
    from OCP.TopAbs import TopAbs_SHELL
    from OCP.TopoDS import TopoDS

    net = net * _MILLIMETRES
    tolerance = _TOLERANCE * np.ptp(net[..., X])
    sewing = BRepBuilderAPI_Sewing(tolerance)
    for surface in (_surface(net), _surface(net * [1, -1, 1]), *_closures(net)):
        sewing.Add(BRepBuilderAPI_MakeFace(surface, tolerance).Face())
    sewing.Perform()
    shell = sewing.SewedShape()
    if shell.ShapeType() == TopAbs_SHELL and not sewing.NbFreeEdges():
        solid = ShapeFix_Solid().SolidFromShell(TopoDS.Shell(shell))
        if BRepCheck_Analyzer(solid).IsValid():
            return solid
    raise InputError("The hull's surfaces do not close into a valid solid. Export it as STL.")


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
    from OCP.collections import Array1_double, Array1_int, Array2_gp_Pnt
    from OCP.Geom import Geom_BSplineSurface
    from OCP.gp import gp_Pnt

    def array(kind: Any, values: NDArray) -> Any:
        filled = kind(1, len(values))
        for index, value in enumerate(values.tolist(), 1):
            filled.SetValue(index, value)
        return filled

    poles = Array2_gp_Pnt(1, net.shape[0], 1, net.shape[1])
    for row, column in np.ndindex(net.shape[:2]):
        poles.SetValue(row + 1, column + 1, gp_Pnt(*net[row, column].tolist()))
    sequences = [knots(count) if count > 2 else [0.0, 0.0, 1.0, 1.0] for count in net.shape[:2]]
    distinct = [np.unique(sequence, return_counts=True) for sequence in sequences]
    return Geom_BSplineSurface(
        poles,
        *(array(Array1_double, values) for values, _ in distinct),
        *(array(Array1_int, repeats) for _, repeats in distinct),
        *(int(repeats[0]) - 1 for _, repeats in distinct),
    )


def _silence() -> None:
    """Stop Open CASCADE from printing its statistics to standard output."""
    from OCP.Message import Message, Message_PrinterOStream

    Message.DefaultMessenger_s().RemovePrinters(Message_PrinterOStream.get_type_descriptor_s())


def _write_step(solid: Any, path: Path, name: str) -> None:
    from OCP.Interface import Interface_Static
    from OCP.STEPControl import (
        STEPControl_Controller,
        STEPControl_ManifoldSolidBrep,
        STEPControl_Writer,
    )

    STEPControl_Controller.Init_s()
    Interface_Static.SetCVal_s("write.step.unit", "M")
    Interface_Static.SetCVal_s("write.step.product.name", name)
    writer = STEPControl_Writer()
    writer.Transfer(solid, STEPControl_ManifoldSolidBrep)
    writer.Write(str(path))


def _write_iges(solid: Any, path: Path, name: str) -> None:
    from OCP.IGESControl import IGESControl_Writer
    from OCP.TCollection import TCollection_HAsciiString

    # Trimmed surfaces, which every hull modeller reads; few of them read IGES's own solids.
    writer = IGESControl_Writer("M", 0)
    writer.AddShape(solid)
    header = writer.Model().GlobalSection()
    header.SetSendName(TCollection_HAsciiString(name))
    header.SetFileName(TCollection_HAsciiString(f"{name}.iges"))
    header.SetAuthorName(TCollection_HAsciiString(""))  # in place of the user's login
    writer.Model().SetGlobalSection(header)
    writer.Write(str(path))
