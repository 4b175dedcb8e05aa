import numpy as np
import pytest
from scipy.optimize import fsolve

from rdd_core.errors import InputError
from rdd_core.hydro import imo
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.stability import cross_curves
from tests.hydro.shapes import box, closed, launch


def test_a_box_follows_the_wall_sided_formula():
    curves = cross_curves(box(40, 10, 8), 4)
    heel = np.radians(curves.heel_deg)
    bm = 10**2 / (12 * 4)
    exact = np.sin(heel) * (2 + bm - 3.5 + bm / 2 * np.tan(heel) ** 2)
    before_the_deck_dips = abs(np.tan(heel)) < 0.8
    assert curves.gz(3.5)[0, before_the_deck_dips] == pytest.approx(
        exact[before_the_deck_dips], abs=1e-5
    )
    assert curves.gz(3.5)[0, curves.heel_deg == 90] == pytest.approx(4 - 3.5)


def test_an_open_hull_is_given_a_deck():
    assert cross_curves(launch(), 1.5).kn == pytest.approx(cross_curves(closed(launch()), 1.5).kn)


def test_free_trim_agrees_with_a_balance_found_by_turning_the_mesh():
    hull, kg, heel = closed(launch()), 1.8, np.radians(50)
    afloat = hydrostatics(hull, 1.5)
    x, y, z = (hull.vertices - np.array([afloat.lcb, 0, kg])).T
    across, up = y * np.cos(heel) + z * np.sin(heel), z * np.cos(heel) - y * np.sin(heel)

    def buoyancy(trim, level):
        """Volume and centre of what is under the surface."""
        cos, sin = np.cos(trim), np.sin(trim)
        points = np.column_stack([x * cos + up * sin, across, up * cos - x * sin - level])
        wet = clip(Mesh(points, hull.faces).triangles, 2, 0)
        volumes = np.linalg.det(wet) / 6  # of tetrahedra whose apex is in the surface
        return volumes.sum(), volumes @ wet.sum(axis=1) / 4 / volumes.sum()

    def imbalance(state):
        volume, centre = buoyancy(*state)
        return volume - afloat.volume, centre[0]

    exact = buoyancy(*fsolve(imbalance, [0, 0]))[1][1]
    free, held = (cross_curves(hull, 1.5, kg=kg, free_trim=free) for free in (True, False))
    assert free.gz(kg)[0, free.heel_deg == 50] == pytest.approx(exact, abs=1e-4)
    assert abs(held.gz(kg)[0, held.heel_deg == 50] - exact) > 1e-3


def test_a_hull_without_freeboard_is_refused():
    with pytest.raises(InputError, match="deck"):
        cross_curves(box(40, 10, 8), 8)


def sine_curve():
    """GZ = sin 2φ at KG = 0."""
    heel = imo.heel_angles(2)
    return imo.CrossCurves(heel, np.sin(2 * np.radians(heel))[None], np.array([2.0]))


def area(start, end):
    return (np.cos(2 * np.radians(start)) - np.cos(2 * np.radians(end))) / 2


@pytest.mark.parametrize(
    ("flooding", "exact"),
    [
        (None, [area(0, 30), area(0, 40), area(30, 40), 1, 45, 2]),
        (35, [area(0, 30), area(0, 35), area(30, 35), np.sin(np.radians(70)), 35, 2]),
        (21, [area(0, 21), area(0, 21), 0, 0, 21, 2]),
    ],
)
def test_the_criteria_end_at_the_flooding_angle(flooding, exact):
    assert imo.assess(sine_curve(), 0, flooding).values[0] == pytest.approx(exact, rel=1e-3)


def test_the_highest_kg_just_passes():
    curves = cross_curves(launch(), 1.5)
    (highest,) = imo.highest_kg(curves)
    assert imo.assess(curves, highest).margin == pytest.approx(0, abs=1e-4)
    assert not imo.assess(curves, highest + 0.01).passed.all()
