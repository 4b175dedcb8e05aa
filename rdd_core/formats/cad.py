"""Solids of NURBS faces, written as STEP or IGES by Open CASCADE. Lengths are in metres."""

import re
import tempfile
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMATS = ("step", "iges")
_MILLIMETRES = 1000.0  # in a metre; Open CASCADE works in them
_TOLERANCE = 1e-8  # of a solid's size: points as near as this are one point
_ONE_WRITER = threading.Lock()  # Open CASCADE keeps its writers' settings in global state

STRAIGHT = np.array([0.0, 0.0, 1.0, 1.0])
"""The knots of a straight line between two control points."""


def spline_surface(net: NDArray, knots: Sequence[NDArray]) -> Any:
    """The surface of (rows, columns, 3) control points, with clamped knots in each direction."""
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
        poles.SetValue(row + 1, column + 1, gp_Pnt(*(net[row, column] * _MILLIMETRES).tolist()))
    distinct = [np.unique(sequence, return_counts=True) for sequence in knots]
    return Geom_BSplineSurface(
        poles,
        *(array(Array1_double, values) for values, _ in distinct),
        *(array(Array1_int, repeats) for _, repeats in distinct),
        *(int(repeats[0]) - 1 for _, repeats in distinct),
    )


def sew_solid(surfaces: Iterable[Any], size: float, ends: Iterable[Iterable[Any]] = ()) -> Any:
    """The `TopoDS_Solid`, in millimetres, that these enclose; or None if it would not be valid.

    Args:
        size: the solid's length [m].
        ends: flat faces, each as the curves around it, in order.
    """
    from OCP.BRepBuilderAPI import (
        BRepBuilderAPI_MakeEdge,
        BRepBuilderAPI_MakeFace,
        BRepBuilderAPI_MakeWire,
        BRepBuilderAPI_Sewing,
    )
    from OCP.BRepCheck import BRepCheck_Analyzer
    from OCP.ShapeFix import ShapeFix_Solid
    from OCP.TopAbs import TopAbs_SHELL
    from OCP.TopoDS import TopoDS

    tolerance = _TOLERANCE * size * _MILLIMETRES
    sewing = BRepBuilderAPI_Sewing(tolerance)
    for surface in surfaces:
        sewing.Add(BRepBuilderAPI_MakeFace(surface, tolerance).Face())
    for curves in ends:
        wire = BRepBuilderAPI_MakeWire()
        for curve in curves:
            wire.Add(BRepBuilderAPI_MakeEdge(curve).Edge())
        sewing.Add(BRepBuilderAPI_MakeFace(wire.Wire(), True).Face())
    sewing.Perform()
    shell = sewing.SewedShape()
    if shell.ShapeType() != TopAbs_SHELL or sewing.NbFreeEdges():
        return None
    solid = ShapeFix_Solid().SolidFromShell(TopoDS.Shell(shell))
    return solid if BRepCheck_Analyzer(solid).IsValid() else None


def solid_bytes(solid: Any, kind: str, name: str) -> bytes:
    """The contents of a file, of one of the `FORMATS`, with one solid of this name."""
    with _ONE_WRITER, tempfile.TemporaryDirectory() as folder:
        _silence()
        path = Path(folder, f"solid.{kind}")
        write = _write_step if kind == "step" else _write_iges
        # Both formats are ASCII, and give quotes and commas a meaning.
        write(solid, path, re.sub(r"[^\w .-]", "_", name, flags=re.ASCII)[:60])
        return path.read_bytes()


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
