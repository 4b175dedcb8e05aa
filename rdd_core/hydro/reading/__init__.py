"""Reading a hull from a mesh, a CAD surface or a table of offsets, as people have them.

The file may hold one side or both, be open or closed, lie along any axis with its bow either way,
and have any origin. What had to be inferred comes back as a `Placement`, and each part of that can
be overruled.
"""

from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats import tabular
from rdd_core.formats.files import Upload, gather
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors, mirror, weld
from rdd_core.hydro.reading import cad, meshes, offsets, orientation, screening
from rdd_core.hydro.reading.normals import turn_outward
from rdd_core.hydro.reading.placement import Placement, Surface

__all__ = ["HullFile", "Placement", "is_hull_file", "read_hull"]

SURFACE_SUFFIXES = (*meshes.SUFFIXES, *cad.SUFFIXES)
MAX_TRIANGLES = 3_000_000

_LONGEST_SHIP = 500.0  # [m]; a longer hull in a file with no unit is not in metres
_SIZE_RANGE = (1e-3, 1e5)  # [m]
_WELD = 1e-7  # of the length: corners this near are one, as single precision rounds them
_ON_CENTREPLANE = 2e-6  # of the length, within which a point lies on it
_AMIDSHIPS = 0.05  # of the length, each side of its middle, in which the keel is sought
_KEEL_DIGITS = 6  # in the hull's height; the rest of the keel's position is noise
_WORTH_A_NOTE = 0.005  # of the triangles; fewer that face inward are specks


@dataclass(frozen=True)
class HullFile:
    """A hull that has been read.

    Attributes:
        mesh: both sides, in metres, with x aft from the foremost point and z up from the keel.
        placement: how it lay in the file, whether that was given, stated or inferred.
        notes: the same in sentences, with whatever was mended or left out.
    """

    name: str
    mesh: Mesh
    placement: Placement
    notes: tuple[str, ...]


def read_hull(source: Upload | str | PathLike[str], given: Placement | None = None) -> HullFile:
    """Read the hull in an STL, OBJ, PLY, IGES or STEP file, or in a table of offsets.

    Args:
        given: what is known of how the hull lies in the file. The rest is inferred.

    Raises:
        InputError: if the file is damaged, or holds anything but one monohull.
    """
    upload = source if isinstance(source, Upload) else _only_file(source)
    try:
        with np.errstate(all="ignore"):
            return _place(upload.name, _read_surface(upload), given or Placement())
    except InputError as error:
        if str(error).startswith(upload.name):
            raise
        raise InputError(f"{upload.name}: {error}") from None


def is_hull_file(upload: Upload) -> bool:
    """Whether this is a mesh or a CAD file, or a table that is plainly one of offsets."""
    return upload.suffix in SURFACE_SUFFIXES or offsets.looks_like_offsets(upload)


def _only_file(path: str | PathLike[str]) -> Upload:
    uploads = gather([str(path)])
    if len(uploads) > 1:
        raise InputError(f"{path} holds {len(uploads)} files; give the one with the hull.")
    return uploads[0]


def _read_surface(upload: Upload) -> Surface:
    if not upload.data.strip():
        raise InputError("the file is empty.")
    if upload.suffix in meshes.SUFFIXES:
        surface = meshes.read_mesh(upload)
    elif upload.suffix in cad.SUFFIXES:
        surface = cad.read_cad(upload)
    elif upload.suffix in (*tabular.ANY_SUFFIX, ".dat", ".xyz"):
        surface = offsets.read_offsets(upload)
    else:
        raise InputError("a hull is read from STL, OBJ, PLY, IGES, STEP or a table of offsets.")
    triangles = surface.triangles
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(f"it has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}.")
    if not (abs(triangles) < 1e12).all():
        raise InputError("some of its coordinates are not numbers, or are absurdly large.")
    triangles = triangles[area_vectors(triangles).any(axis=1)]
    if not len(triangles):
        raise InputError("it holds no surface. Points and curves alone are not read.")
    return replace(surface, triangles=triangles)


def _place(name: str, surface: Surface, given: Placement) -> HullFile:
    """Turn a file's triangles into RDD's axes, and record how they lay."""
    known = given.over(surface.stated)
    if surface.lacks_length and known.length is None:
        raise InputError(
            "its stations are numbered, not placed. Add a column x, or give the length overall "
            "(--set length=…)."
        )
    triangles = surface.triangles
    if surface.lacks_length and known.length:
        length, known = known.length / (known.unit or 1), replace(known, unit=known.unit or 1.0)
        triangles = triangles * [length / np.ptp(triangles[..., X]), 1, 1]
    triangles, found = orientation.stand_upright(triangles, known)
    triangles = _both_sides(triangles, bool(found.half))
    mesh, turned = turn_outward(_welded(triangles))
    screening.check_monohull(mesh)

    is_sure = True
    if known.bow is None:
        lead = orientation.bow_evidence(mesh)
        is_sure = abs(lead) > orientation.CLEAR_EVIDENCE
        if lead < -orientation.SLIGHT_EVIDENCE:
            mesh = Mesh(mesh.vertices * [-1, -1, 1], mesh.faces)
            found = replace(found, bow=orientation.opposite(str(found.bow)))

    sign = 1 if str(found.up).startswith("+") else -1
    keel = _keel_amidships(mesh) if known.keel is None else sign * known.keel
    scales = _scales(mesh.size, known)
    found = replace(found, unit=known.unit or float(scales[X]), keel=sign * keel + 0.0)
    mesh = Mesh((mesh.vertices - [mesh.vertices[:, X].min(), 0, keel]) * scales, mesh.faces)

    notes = found.describe(given, surface.stated)
    if not is_sure:
        notes.append("The two ends are much alike, so check which of them is the bow.")
    if turned > _WORTH_A_NOTE * len(mesh.faces):
        notes.append(f"Turned {turned:,} of {len(mesh.faces):,} triangles to face outward.")
    return HullFile(name, mesh, found, (*notes, *surface.notes))


def _both_sides(triangles: NDArray, is_half: bool) -> NDArray:
    """The whole hull, without any wall in its centreplane."""
    triangles = triangles.copy()
    across = triangles[..., Y]
    hair = _ON_CENTREPLANE * np.ptp(triangles[..., X])
    across[(across if is_half else abs(across)) < hair] = 0
    triangles = triangles[across.any(axis=1)]
    if not len(triangles):
        raise InputError("it is flat, so it is no hull.")
    return np.concatenate([triangles, mirror(triangles)]) if is_half else triangles


def _welded(triangles: NDArray) -> Mesh:
    """Joined at its corners, with one copy of each face that the file repeats."""
    step = 2.0 ** np.round(np.log2(_WELD * np.ptp(triangles[..., X])))
    mesh = weld(np.round(triangles / step) * step)
    corners = np.sort(mesh.faces, axis=1)
    order = np.lexsort(corners.T)
    is_first = np.r_[True, np.diff(corners[order], axis=0).any(axis=1)]
    return Mesh(mesh.vertices, mesh.faces[np.sort(order[is_first])])


def _keel_amidships(mesh: Mesh) -> float:
    """The lowest point about the middle of the length, which no dome or rudder reaches."""
    middle, reach = mesh.vertices[:, X].min() + mesh.size[X] / 2, _AMIDSHIPS * mesh.size[X]
    midbody = clip(-clip(mesh.triangles, X, middle + reach), X, reach - middle)
    digits = _KEEL_DIGITS - int(np.ceil(np.log10(mesh.size[Z])))
    return round(float(-midbody[..., Z].max()), digits)


def _scales(size: NDArray, known: Placement) -> NDArray:
    """(3,) metres in one of the file's units along each axis.

    A length alone scales the whole hull, unless the unit is known.
    """
    unit = known.unit or (known.length / size[X] if known.length else 1.0)
    wanted = known.length, known.beam, known.height
    scales = np.array(
        [want / own if want else unit for want, own in zip(wanted, size, strict=True)]
    )
    length = scales[X] * size[X]
    if length > _LONGEST_SHIP and not (known.unit or known.length):
        raise InputError(
            f"it states no unit, and in metres the hull would be {length:,.0f} m long. Give the "
            "unit in metres, such as 0.001 for millimetres (--set unit=0.001)."
        )
    if not _SIZE_RANGE[0] <= length <= _SIZE_RANGE[1]:
        raise InputError(f"the hull would be {length:.3g} m long; check its unit.")
    return scales
