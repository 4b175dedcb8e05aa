"""Triangles from the surfaces of IGES and STEP files, by Open CASCADE.

Open CASCADE prints to standard output, keeps its settings in global state, and can crash on a
damaged file. So it runs in a process of its own: `python -m rdd_core.hydro.reading.cad IN OUT`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hydro.reading.placement import UNITS, Placement, Surface

_IGES, _STEP = (".iges", ".igs"), (".step", ".stp")
SUFFIXES = (*_IGES, *_STEP)

_SECONDS = 120  # a hull takes about two
_DEFLECTION = 4e-5  # of the length, by which a facet may miss the surface; 0.1% of the volume
_ANGLE = 0.5  # [rad] between neighbouring facets


def read_cad(upload: Upload) -> Surface:
    """The triangles of all the surfaces in a CAD file, in the unit that it states."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, f"hull{upload.suffix}"), Path(folder, "hull.npz")
        source.write_bytes(upload.data.removeprefix(b"\xef\xbb\xbf"))
        try:
            process = subprocess.run(
                [sys.executable, "-m", __name__, source, target],
                cwd=Path(__file__).parents[3],  # so that it imports this copy of the package
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(
                f"its surfaces were not meshed in {_SECONDS} s; export the hull alone, or as STL."
            ) from None
        if b"ImportError" in process.stderr or b"ModuleNotFoundError" in process.stderr:
            cause = process.stderr.decode(errors="replace").strip().splitlines()[-1]
            raise InputError(f"Open CASCADE (cadquery-ocp-novtk) does not load: {cause}")
        if process.returncode or not target.exists():
            kind = "IGES" if upload.suffix in _IGES else "STEP"
            raise InputError(f"it is damaged, holds no surfaces, or is no {kind} file.")
        with np.load(target) as result:
            return Surface(result["triangles"], Placement(unit=float(result["unit"])))


def _convert(source: Path, target: Path) -> None:
    shape, unit = _read_iges(source) if source.suffix in _IGES else _read_step(source)
    # Open CASCADE gives millimetres, whatever the file's unit.
    np.savez(target, triangles=_triangulate(shape) * UNITS["mm"] / unit, unit=unit)


def _read_iges(source: Path) -> tuple[Any, float]:
    """The shape, and the file's unit [m]."""
    from OCP.IGESControl import IGESControl_Reader

    reader = IGESControl_Reader()
    reader.SetReadVisible(True)  # designers leave their construction surfaces in, hidden
    reader.ReadFile(str(source))
    reader.TransferRoots()
    return reader.OneShape(), _metres(reader.IGESModel().GlobalSection().UnitValue())


def _read_step(source: Path) -> tuple[Any, float]:
    """The shape, and the file's unit [m]."""
    from OCP.STEPConstruct import STEPConstruct_UnitContext
    from OCP.STEPControl import STEPControl_Reader

    reader = STEPControl_Reader()
    reader.ReadFile(str(source))
    reader.TransferRoots()
    model, units = reader.StepModel(), STEPConstruct_UnitContext()
    for number in range(1, model.NbEntities() + 1):
        entity = model.Value(number)
        if hasattr(entity, "GlobalUnitAssignedContext"):
            units.ComputeFactors(entity.GlobalUnitAssignedContext())
            break
    return reader.OneShape(), _metres(units.LengthFactor() if units.LengthDone() else 1.0)


def _metres(millimetres: float) -> float:
    return round(millimetres * UNITS["mm"], 12)


def _triangulate(shape: Any) -> NDArray:
    from OCP.Bnd import Bnd_Box
    from OCP.BRep import BRep_Tool
    from OCP.BRepBndLib import BRepBndLib
    from OCP.BRepMesh import BRepMesh_IncrementalMesh
    from OCP.TopAbs import TopAbs_FACE, TopAbs_REVERSED
    from OCP.TopExp import TopExp_Explorer
    from OCP.TopLoc import TopLoc_Location
    from OCP.TopoDS import TopoDS

    faces, box = [], Bnd_Box()
    explorer = TopExp_Explorer(shape, TopAbs_FACE)
    while explorer.More():
        faces.append(TopoDS.Face(explorer.Current()))
        BRepBndLib.Add_s(faces[-1], box)
        explorer.Next()
    BRepMesh_IncrementalMesh(shape, _DEFLECTION * box.SquareExtent() ** 0.5, False, _ANGLE, False)

    parts = []
    for face in faces:
        location = TopLoc_Location()
        if (facets := BRep_Tool.Triangulation_s(face, location)) is None:
            continue  # a face of no area
        move = location.Transformation()
        nodes = [facets.Node(i + 1).Transformed(move).Coord() for i in range(facets.NbNodes())]
        corners = np.array([facets.Triangle(i + 1).Get() for i in range(facets.NbTriangles())]) - 1
        is_reversed = face.Orientation() == TopAbs_REVERSED
        parts.append(np.array(nodes)[corners[:, ::-1] if is_reversed else corners])
    return np.concatenate(parts)


if __name__ == "__main__":
    _convert(Path(sys.argv[1]), Path(sys.argv[2]))
