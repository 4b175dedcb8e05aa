import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.hull import form
from rdd_core.hull import parameters as p
from rdd_core.hull.sampling import random_hulls


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(200, np.random.default_rng(0))


def plain_hull(**columns):
    """10 m × 2 m × 1 m with a flat bottom, upright sides, 3 m of entrance and 2 m of run."""
    values = {"LOA": 10, "Lb": 0.3, "Ls": 0.2, "Bd": 0.2, "Dd": 0.1, "WL": 0.5, "Bc": 0.2}
    values |= {"Rk": 0.5, "Kappa_stern": 1.0} | columns
    return np.array([values.get(label, 0.0) for label in p.LABELS])


def test_a_plain_waterline_is_a_cubic_a_line_and_a_parabola():
    y = form.half_breadths(plain_hull(), [-1, 1.5, 5, 9, 11], [0.5])
    assert_allclose(y[0, 0], [0, 0.5, 1, 0.75, 0], atol=1e-12)


def test_the_entrance_leaves_the_stem_at_its_angle():
    y = form.half_breadths(plain_hull(Cdrft=30), [1e-6], [0.5])
    assert_allclose(y, 1e-6 * np.tan(np.radians(30)), rtol=1e-5)


def test_the_bilge_is_a_quarter_circle():
    z = np.linspace(0, 0.5, 11)
    y = form.half_breadths(plain_hull(Rc=0.5), [5], z)[0, :, 0]
    assert_allclose(np.hypot(y - 0.5, z - 0.5), 0.5, rtol=1e-9)


def test_a_bulb_is_a_ledge_at_its_top_and_an_ellipsoid_at_its_nose():
    hull = plain_hull(bit_BB=1, Lbb=0.1, Hbb=0.5, Bbb=0.2, Lbbm=0.5, Rbb=0.1)
    heights, ledges = form.break_heights(hull)
    assert_allclose(heights[ledges], [0, 0.5])
    assert_allclose(form.waterline_ends(hull, [0.5], form.BELOW)[0, 0, 0], -0.5, atol=1e-9)
    assert_allclose(form.waterline_ends(hull, [0.5], form.ABOVE)[0, 0, 0], 0, atol=1e-9)
    y = form.half_breadths(hull, [-0.7], [0.35])
    assert_allclose((0.2 / 0.5) ** 2 + (0.1 / 0.25) ** 2 + (y / 0.2) ** 2, 1)


def test_a_slot_is_found_as_a_ledge():
    hull = plain_hull(bit_BB=1, Lbb=0.1, Hbb=0.5, Bbb=0.2, Lbbm=-0.5, Rbb=0.1)
    heights, ledges = form.break_heights(hull)
    z = heights[ledges][1]
    below, above = form.half_breadths(hull, [2.9], [z, z], [form.BELOW, form.ABOVE])[0, :, 0]
    assert below < 0.2 < 0.9 < above


def test_shapes_scale_with_length(hulls):
    x, z = np.linspace(-1, 11, 40), np.linspace(0.03, 0.97, 7) * hulls[:, [p.DD]] * 10
    longer = hulls.copy()
    longer[:, p.LOA] = 230
    expected = 23 * form.half_breadths(hulls, x, z)
    assert_allclose(form.half_breadths(longer, 23 * x, 23 * z), expected, atol=1e-8)


def test_pieces_are_in_order_and_fillets_meet_their_neighbours(hulls):
    z = np.linspace(0.02, 0.98, 25) * hulls[:, [p.DD]] * 10
    x = form.waterline_breaks(hulls, z)
    assert (np.diff(x) >= 0).all()
    for fillet, neighbour, edge in ((2, 3, 3), (6, 5, 6)):
        present = x[..., fillet + 1] > x[..., fillet]
        y = form.piece_half_breadths(hulls, [fillet, neighbour], x[..., [edge, edge]], z)[present]
        assert len(y) > 20
        assert_allclose(y[:, 0], y[:, 1], atol=1e-7)


def test_the_surface_jumps_in_height_only_at_ledges(hulls):
    heights, ledges = form.break_heights(hulls)
    x = np.linspace(0.1, 9.9, 30)
    jump = form.half_breadths(hulls, x, heights, form.ABOVE) - form.half_breadths(hulls, x, heights)
    assert np.abs(jump[np.isfinite(heights) & ~ledges]).max() < 1e-4


def test_bad_input_gives_nan_or_a_clear_error():
    assert np.isnan(form.half_breadths(plain_hull(Bd=np.nan), [5], [0.5])).all()
    assert np.isnan(form.half_breadths(plain_hull(), [5], [-0.1, 1.1])).all()
    assert form.half_breadths(plain_hull(Lbb=np.nan), [5], [0.5]) == 1  # an unused column
    with pytest.raises(ValueError, match="45"):
        form.break_heights(np.zeros((3, 44)))
