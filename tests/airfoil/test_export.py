"""Each file is read back by something other than what wrote it."""

import io

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from rdd_core.errors import InputError
from rdd_core.views import Designs
from rdd_core.workflow.export import export_designs

UPPER, LOWER = 0.25, -0.05


def section(gap, lower=LOWER):
    """With equal weights the Bernstein polynomials sum to 1, and a side is w √x (1 − x)."""
    return np.array([*[UPPER] * 8, *[lower] * 8, 0, gap])


def area(gap):
    return 4 / 15 * (UPPER - LOWER) + gap / 2


def exported(format, parameters, **options):
    (data,) = export_designs(
        "airfoil", Designs(["wing"], parameters[None]), format, options
    ).values()
    return data


@pytest.mark.parametrize(("format", "delimiter"), [("dat", None), ("csv", ",")])
def test_coordinates_lie_on_the_section_at_its_chord(format, delimiter):
    data = io.BytesIO(exported(format, section(0), chord=250))
    x, y = np.loadtxt(data, delimiter=delimiter, skiprows=1).T / 250

    weight = np.where(np.arange(len(x)) < x.argmin(), UPPER, LOWER)
    assert (x[0], x.min(), x[-1]) == (1, 0, 1)
    assert_allclose(y, weight * np.sqrt(x) * (1 - x), atol=1e-8)


@pytest.mark.parametrize(("switch", "length"), [(0, 0.3), (1, 300)])
def test_coordinates_take_their_chord_in_metres_as_the_other_formats_do(switch, length):
    data = exported("dat", section(0), chord=0.3, millimetres=switch)
    assert np.loadtxt(io.BytesIO(data), skiprows=1)[:, 0].max() == pytest.approx(length)


@pytest.mark.parametrize("gap", [0, 0.004])
@pytest.mark.parametrize(
    ("switch", "unit", "length"), [(0, "meters", 0.3), (1, "millimeters", 300)]
)
def test_the_dxf_is_one_closed_outline_with_its_units(gap, switch, unit, length):
    data = exported("dxf", section(gap), chord=0.3, millimetres=switch)
    path = trimesh.load_path(io.BytesIO(data), file_type="dxf")

    (outline,) = path.entities
    x, y = path.vertices[outline.points].T
    assert outline.closed and path.units == unit
    assert (x.min(), x.max()) == pytest.approx((0, length))
    # Chords between 121 stations a side cut off about 1e-4 of the area.
    assert -np.trapezoid(y, x) == pytest.approx(area(gap) * length**2, rel=3e-4)


@pytest.mark.parametrize("gap", [0, 1e-9, 0.004])
@pytest.mark.parametrize(("chord", "span"), [(0.01, 1e-4), (0.2, 1.5), (60, 400)])
def test_the_stl_is_watertight_faces_outward_and_holds_area_times_span(gap, chord, span):
    data = exported("stl", section(gap), chord=chord, span=span)
    layout = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets = np.frombuffer(data, layout, offset=84)
    corners = facets["corners"].astype(float)

    faces = np.unique(corners.reshape(-1, 3).round(8), axis=0, return_inverse=True)[1].reshape(
        -1, 3
    )
    edges = [(face[i - 1], face[i]) for face in faces.tolist() for i in range(3)]
    assert len(facets) == int.from_bytes(data[80:84], "little")
    assert len(set(edges)) == len(edges) and set(edges) == {(b, a) for a, b in edges}
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(area(gap) * chord**2 * span, rel=3e-4)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert_allclose(facets["normal"], normals / np.linalg.norm(normals, axis=1)[:, None], atol=1e-4)
    assert_allclose(corners.max((0, 1))[[0, 2]], [chord, span], rtol=1e-6)


@pytest.mark.parametrize("format", ["dxf", "stl"])
def test_a_section_whose_sides_cross_is_not_sent_to_be_made(format):
    with pytest.raises(InputError, match="sides of wing touch or cross"):
        exported(format, section(0.004, lower=0.3))
