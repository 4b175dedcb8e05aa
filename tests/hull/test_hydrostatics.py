from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.hull import form
from rdd_core.hull import parameters as p
from rdd_core.hull.hydrostatics import CONVERGED, DRAFT, FAST, hydrostatics, proportions
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.proportions import dimensions
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro import hydrostatics as geometry


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(100, np.random.default_rng(0))


@pytest.mark.parametrize("resolution", [DRAFT, FAST, CONVERGED])
def test_a_box(box, resolution):
    h, draft = hydrostatics(box(), [0.25, 1.0], resolution), np.array([[0.5, 2.0]])
    expected = {
        "draft": draft,
        "volume": 80 * draft,
        "wetted_area": 80 + 48 * draft,
        "waterplane_area": 80,
        "lwl": 20,
        "lcb": 10,
        "vcb": draft / 2,
        "bm": 16 / (12 * draft),
        "waterline_beam": 4,
        "waterline_start": 0,
        "immersed_length": 20,
        "section_area": 4 * draft,
        "transom_area": 4 * draft,
        "bulb_area": 0,
        "bulb_height": 0,
    }
    for name, value in asdict(h).items():
        assert_allclose(value, expected[name], rtol=1e-6, err_msg=name)  # cells are float32
    assert_allclose(h.gm(1.0), draft / 2 + 16 / (12 * draft) - 1, rtol=1e-5)


def test_a_half_cylinder(box):
    h = hydrostatics(box(Rc=1.0), 1.0)
    assert_allclose(h.volume, 20 * 2 * np.pi, rtol=1e-4)
    assert_allclose(h.wetted_area, 20 * 2 * np.pi + 4 * np.pi, rtol=1e-3)
    assert_allclose(h.vcb + h.bm, 2, rtol=1e-4)  # the metacentre is on the axis


def test_a_bulbs_section_is_an_ellipse(box):
    hull = box(Lb=0.3, bit_BB=1, Lbb=0.1, Hbb=0.5, Bbb=0.2, Lbbm=0.5, Rbb=0.1)
    h, shape = hydrostatics(hull, 0.75), proportions(hull)
    assert_allclose([h.bulb_area, h.bulb_height], [[[np.pi * 0.4 * 0.5]], [[0.5]]], rtol=1e-4)
    assert_allclose([h.lwl[0], h.immersed_length[0], shape.length], [[20], [22], [22]])
    assert_allclose([shape.bulb_width_ratio, shape.undercut], [[0.2], [0]], atol=1e-6)


def test_tumblehome_is_an_undercut(box):
    shape = proportions(box(Bd=0.15))
    assert_allclose([shape.beam, shape.depth, shape.deck_length], [[4], [2], [20]])
    assert_allclose(shape.undercut, 0.25, rtol=1e-3)


def test_volume_and_extent_agree_with_a_plain_grid(hulls):
    hulls = hulls[:20]
    x, depth = np.arange(-2.995, 13, 0.01), hulls[:, [p.DD]] * 10
    y = form.half_breadths(hulls, x, (np.arange(200) + 0.5) / 200 * depth)
    volume = 2 * y.sum(axis=(1, 2))[:, None] * 0.01 * depth / 200
    assert_allclose(hydrostatics(hulls, 1.0).volume, volume, rtol=3e-3)
    assert_allclose(proportions(hulls).beam, 2 * y.max(axis=(1, 2)), rtol=0.02)


def test_fast_volumes_are_within_three_in_a_thousand(hulls):
    ratios = np.random.default_rng(1).uniform(0.2, 0.9, (len(hulls), 1))
    fast, converged = hydrostatics(hulls, ratios, FAST), hydrostatics(hulls, ratios)
    assert_allclose(fast.volume, converged.volume, rtol=3e-3)
    assert_allclose(fast.wetted_area, converged.wetted_area, rtol=0.02)  # from 8 chords a curve


def test_a_bad_draft_spoils_only_itself(box):
    volume = hydrostatics(box(), [0.5, 0, -1, 1.1, np.nan, 0.5]).volume[0]
    assert_allclose(volume, [80, np.nan, np.nan, np.nan, np.nan, 80], rtol=1e-6)


def test_dimensions_span_the_ends_of_all_waterlines(hulls):
    length, beam, depth = dimensions(hulls)
    ends = form.waterline_ends(hulls, np.linspace(0, 1, 1001) * depth[:, None])
    assert_allclose(length, np.ptp(ends, axis=(1, 2)), rtol=2e-3)  # a bulb's tip is between heights
    assert_allclose(beam, proportions(hulls).beam, rtol=1e-3)


def test_the_fast_path_agrees_with_the_geometry():
    for hull in random_hulls(6, np.random.default_rng(5), ship_like=True):
        fast = hydrostatics(hull, 0.45)
        afloat = geometry.hydrostatics(hull_mesh(hull), fast.draft.item())
        for name in ("volume", "wetted_area", "lwl", "lcb", "vcb", "bm", "block_coefficient"):
            assert getattr(fast, name).item() == pytest.approx(getattr(afloat, name), rel=5e-3)
