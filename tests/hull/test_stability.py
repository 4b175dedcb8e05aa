import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rdd_core.errors import InputError
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.sampling import random_hulls
from rdd_core.hull.stability import COARSE, cross_curves, keel_levers
from rdd_core.hydro import stability as geometry
from rdd_core.hydro.imo import CrossCurves, assess, highest_kg

HEEL_DEG = np.arange(-30.0, 101)
HEEL = np.radians(HEEL_DEG)


@pytest.fixture(scope="module")
def hulls():
    vectors = random_hulls(8, np.random.default_rng(3), ship_like=True)
    vectors[:, LOA] = 100
    return vectors


def box(beam, depth, draft):
    y, z = np.full((1, 1, 2), beam / 2), np.array([[0.0, depth]])
    km = np.array([draft / 2 + beam**2 / (12 * draft)])
    return CrossCurves(HEEL_DEG, keel_levers(y, z, np.array([draft]), HEEL_DEG), km)


def test_a_box_follows_the_wall_sided_formula_and_then_lies_on_its_side():
    curves, bm, gm = box(beam=10, depth=12, draft=5), 10**2 / 60, 2.5 + 10**2 / 60 - 3
    gz = curves.gz(3)[0]

    wall_sided = HEEL_DEG < 45  # then the bilge emerges
    expected = np.sin(HEEL) * (gm + bm * np.tan(HEEL) ** 2 / 2)
    assert_allclose(gz[wall_sided], expected[wall_sided], atol=1e-5)
    assert gz[HEEL_DEG == 90] == pytest.approx(12 / 2 - 3)


def test_a_cylinder_has_its_metacentre_on_its_axis():
    angle = np.linspace(0, np.pi, 400)
    y, z = np.sin(angle)[None, None], 1 - np.cos(angle)[None]
    assert_allclose(keel_levers(y, z, np.array([0.1]), HEEL_DEG)[0], np.sin(HEEL), atol=1e-4)


def test_the_fast_path_agrees_with_the_geometry(hulls):
    fast = cross_curves(hulls[:4], 0.5)
    for hull, kn in zip(hulls, fast.kn, strict=False):
        depth = 100 * hull[DD]
        curves = geometry.cross_curves(hull_mesh(hull, fineness=0.7), depth / 2, heel_step_deg=10)
        assert_allclose(kn[::10], curves.kn[0], atol=0.004 * depth)


def test_the_peak_is_found_between_heels():
    kn = np.sin(HEEL * 90 / 24.4) * np.where(HEEL_DEG < 60, 1, 0)
    result = assess(CrossCurves(HEEL_DEG, kn[None], np.array([3.0])), 0)
    assert result.values[0, 4] == pytest.approx(24.4, abs=0.01)
    assert_array_equal(result.passed, [[True, True, True, True, False, True]])


def test_the_highest_kg_passes_and_a_millimetre_more_fails(hulls):
    curves = cross_curves(hulls, 0.5, COARSE)
    kg = highest_kg(curves)
    assert assess(curves, kg).passed.all()
    assert (assess(curves, kg + 0.001).margin < 0).all()
    assert np.isnan(highest_kg(curves, flooding_deg=20)).all()


def test_resolutions_agree_and_the_slope_upright_is_km(hulls):
    fine, coarse = cross_curves(hulls, 0.5), cross_curves(hulls, 0.5, COARSE)
    depth = 100 * hulls[:, [DD]]
    assert (abs(coarse.kn - fine.kn[:, ::5]) < 0.02 * depth).all()
    assert_allclose(fine.kn[:, 31] / np.sin(HEEL[31]), fine.km, rtol=0.01)


def test_garbage_gives_nan_and_leaves_other_rows_alone(hulls):
    vectors = np.r_[
        hulls[:4], np.zeros((1, 45)), np.full((1, 45), np.nan), np.full((1, 45), np.inf)
    ]
    curves = cross_curves(vectors, [0.5, 0, 1.5, np.nan, 0.5, 0.5, 0.5], COARSE)

    assert_array_equal(curves.kn[:1], cross_curves(hulls[0], 0.5, COARSE).kn)
    assert np.isnan(curves.kn[1:]).all()
    assert not assess(curves, 1.0).passed[1:].any()
    assert np.isnan(highest_kg(curves)[1:]).all()
    highest_kg(cross_curves(np.random.default_rng(0).normal(size=(200, 45)), 0.5, COARSE))
    with pytest.raises(InputError, match="flooding"):
        assess(curves, 1.0, flooding_deg=0)
