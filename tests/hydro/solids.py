"""CAD files read back by Open CASCADE's own readers."""

from OCP.Bnd import Bnd_Box
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepBuilderAPI import BRepBuilderAPI_Sewing
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.GProp import GProp_GProps
from OCP.IGESControl import IGESControl_Reader
from OCP.ShapeFix import ShapeFix_Solid
from OCP.STEPControl import STEPControl_Reader
from OCP.TopAbs import TopAbs_SOLID
from OCP.TopoDS import TopoDS


def step_size(path):
    """The extents [m] of a STEP file's shape along x, y and z."""
    reader, box = STEPControl_Reader(), Bnd_Box()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    BRepBndLib.AddOptimal_s(reader.OneShape(), box)
    corners = zip(box.CornerMin().Coord(), box.CornerMax().Coord(), strict=True)
    return [(high - low) / 1000 for low, high in corners]


def solid_volume(path):
    """The volume [m³] of the file's solid, or NaN if it is not one valid solid."""
    reader = STEPControl_Reader() if path.suffix == ".step" else IGESControl_Reader()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    shape = reader.OneShape()
    if path.suffix == ".iges":  # which holds loose surfaces
        sewing = BRepBuilderAPI_Sewing(0.01)
        sewing.Add(shape)
        sewing.Perform()
        shape = ShapeFix_Solid().SolidFromShell(TopoDS.Shell(sewing.SewedShape()))
    if shape.ShapeType() != TopAbs_SOLID or not BRepCheck_Analyzer(shape).IsValid():
        return float("nan")
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(shape, properties, 1e-5)
    return properties.Mass() / 1e9
