"""Volume, areas, centres and form coefficients of any upright hull.

Every integral is taken across the ship, as ∮ y f(x, z) n_y dA, which is exact for triangles. A
deck, a flat bottom and a transom add nothing to it, so a mesh may be open at any of them, and a
crack costs only its own area. Appendages count as part of the hull.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import clip, cut
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors

_STATIONS = 41  # among which the greatest section is sought
_TRANSOM_REACH = 0.1  # of the waterline, from its aft end: room for a raked transom
_TRANSOM_RAKE_DEG = 65  # from the vertical; a flatter face is the bottom
_TRANSOM_SWEEP_DEG = 20  # in plan; a face that is swept further is the side
_LEAST_TRANSOM = 0.03  # of the beam; a narrower one is a sternpost or a rudder's trailing edge
_HAIR = 1e-4  # of a length: more than a file's rounding, and less than any feature


@dataclass(frozen=True)
class Hydrostatics:
    """A hull at rest, in SI units. The form coefficients are on the waterline's length and beam."""

    draft: float  # amidships, above the keel
    volume: float
    wetted_area: float  # with the transom
    waterplane_area: float
    lwl: float  # length of the waterline
    waterline_beam: float
    waterline_start: float  # x of the waterline's fore end
    lcb: float  # x of the centre of buoyancy
    vcb: float  # its height above the keel, KB
    lcf: float  # x of the centre of flotation
    bm: float  # transverse metacentric radius
    bml: float  # longitudinal metacentric radius
    section_area: float  # the greatest immersed section
    transom_area: float  # immersed, and projected on a section
    bulb_area: float  # the section at the waterline's fore end
    bulb_height: float  # of that section's centre above the keel; 0 without a bulb

    @property
    def km(self) -> float:
        """Height of the transverse metacentre above the keel [m]."""
        return self.vcb + self.bm

    @property
    def block_coefficient(self) -> float:
        return self.volume / (self.lwl * self.waterline_beam * self.draft)

    @property
    def prismatic_coefficient(self) -> float:
        return self.volume / (self.lwl * self.section_area)

    @property
    def midship_coefficient(self) -> float:
        return self.section_area / (self.waterline_beam * self.draft)

    @property
    def waterplane_coefficient(self) -> float:
        return self.waterplane_area / (self.lwl * self.waterline_beam)

    @property
    def lcb_percent(self) -> float:
        """The centre of buoyancy forward of the waterline's middle, in percent of its length."""
        return 100 * (self.waterline_start + self.lwl / 2 - self.lcb) / self.lwl


def hydrostatics(mesh: Mesh, draft: float, trim: float = 0.0) -> Hydrostatics:
    """The hydrostatics at a draft amidships [m] and a trim by the stern [m]; see `trim_hull`.

    Raises:
        InputError: if the water does not cut the hull.
    """
    triangles = trim_hull(mesh, draft, trim).triangles
    waterline = _waterline(triangles, draft)
    wet = clip(triangles, Z, draft)
    areas = area_vectors(wet)

    # The middles of a triangle's edges integrate a quadratic exactly.
    middles = (wet + np.roll(wet, 1, axis=1)) / 2
    weights = middles[..., Y] * areas[:, [Y]] / 3
    volume = weights.sum()
    x, y, lengths = _gauss_points(waterline, X, Y)
    strips = -y * lengths
    if not (volume > 0 and strips.sum() > 0):
        raise InputError(f"The hull encloses no volume at a draft of {draft:g} m.")
    lcf = np.average(x, weights=strips)
    unclosed = areas.sum(axis=0) + np.array([0, 0, strips.sum()])  # an open transom or bottom

    start, end = waterline[..., X].min(), waterline[..., X].max()
    stem = start - _HAIR * (end - start)
    sections, moments = _sections(wet, np.r_[stem, np.linspace(start, end, _STATIONS)])
    has_bulb = sections[0] > _HAIR * sections.max()
    return Hydrostatics(
        draft=float(draft),
        volume=float(volume),
        wetted_area=float(np.linalg.norm(areas, axis=1).sum() + np.linalg.norm(unclosed)),
        waterplane_area=float(strips.sum()),
        lwl=float(end - start),
        waterline_beam=float(np.ptp(waterline[..., Y])),
        waterline_start=float(start),
        lcb=float((weights * middles[..., X]).sum() / volume),
        vcb=float((weights * middles[..., Z]).sum() / volume),
        lcf=float(lcf),
        bm=float((strips * y**2).sum() / 3 / volume),
        bml=float((strips * (x - lcf) ** 2).sum() / volume),
        section_area=float(sections.max()),
        transom_area=_transom_area(wet, areas, draft, end - _TRANSOM_REACH * (end - start)),
        bulb_area=float(sections[0]) if has_bulb else 0.0,
        bulb_height=float(moments[0] / sections[0]) if has_bulb else 0.0,
    )


def sectional_areas(mesh: Mesh, draft: float, x: ArrayLike, trim: float = 0.0) -> NDArray:
    """(n,) immersed areas [m²] of the sections at x (n,) [m], at a draft and a trim [m]."""
    return _sections(clip(trim_hull(mesh, draft, trim).triangles, Z, draft), np.ravel(x))[0]


def trim_hull(mesh: Mesh, draft: float, trim: float) -> Mesh:
    """The hull turned so that it floats `trim` [m] deeper aft than forward, with z = draft level.

    The trim is taken over the length of the even-keel waterline, and about its middle.
    """
    if trim == 0:
        return mesh
    x = _waterline(mesh.triangles, draft)[..., X]
    if not abs(trim) < np.ptp(x):
        raise InputError(f"A trim of {trim:g} m is too much for a waterline of {np.ptp(x):.4g} m.")
    angle = np.arctan2(trim, np.ptp(x))
    cos, sin = np.cos(angle), np.sin(angle)
    pivot = np.array([(x.min() + x.max()) / 2, 0, draft])
    rotation = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    return Mesh((mesh.vertices - pivot) @ rotation.T + pivot, mesh.faces)


def _waterline(triangles: NDArray, draft: float) -> NDArray:
    """(k, 2, 3) the segments of the waterline."""
    top = triangles[..., Z].max()
    # A hull that is drawn up to its waterline may end a rounding error short of it.
    level = min(draft, top) if draft < top * (1 + _HAIR) else draft
    segments, _ = cut(triangles, Z, level if draft > 0 else np.nan)
    if not len(segments):
        raise InputError(
            f"The draft must be above 0 and at most the hull's height of {top:.4g} m, "
            f"not {draft:g} m."
        )
    return segments


def _gauss_points(segments: NDArray, along: int, across: int) -> tuple[NDArray, NDArray, NDArray]:
    """Two coordinates (k, 2) on each segment, and weights to integrate a cubic in the first."""
    middle, half = segments.mean(axis=1), (segments[:, 1] - segments[:, 0]) / 2
    points = middle[:, None] + half[:, None] * np.array([[-1], [1]]) / np.sqrt(3)
    return points[..., along], points[..., across], half[:, [along]]


def _sections(wet: NDArray, x: NDArray) -> tuple[NDArray, NDArray]:
    """Areas of the sections at x, and their moments about the keel."""
    segments, station = cut(wet, X, x)
    z, y, heights = _gauss_points(segments, Z, Y)
    areas, moments = (y * heights).sum(axis=1), (z * y * heights).sum(axis=1)
    return np.bincount(station, areas, len(x)), np.bincount(station, moments, len(x))


def _transom_area(wet: NDArray, areas: NDArray, draft: float, foremost: float) -> float:
    """The faces that look aft and reach down unbroken from the waterline, or the hole they leave.

    A propeller boss and a rudder look aft too, but from further down.
    """
    aft = areas[:, X]
    looks_aft = (
        (abs(areas[:, Z]) < aft * np.tan(np.radians(_TRANSOM_RAKE_DEG)))
        & (abs(areas[:, Y]) < aft * np.tan(np.radians(_TRANSOM_SWEEP_DEG)))
        & (wet[..., X].min(axis=1) > foremost)
    )
    at_surface = wet[looks_aft][wet[looks_aft][..., Z] >= draft * (1 - _HAIR)]
    looks_aft &= abs(at_surface[:, Y]).max(initial=0) > _LEAST_TRANSOM * wet[..., Y].max()
    heights = wet[looks_aft][..., Z]
    order = np.argsort(-heights.max(axis=1))
    reached = np.minimum.accumulate(np.r_[draft, heights.min(axis=1)[order]])[:-1]
    is_joined = np.logical_and.accumulate(heights.max(axis=1)[order] >= reached - _HAIR * draft)
    area = aft[looks_aft][order][is_joined].sum() + max(-aft.sum(), 0)
    return float(area) if area > 10 * _HAIR * abs(aft).sum() / 2 else 0.0
