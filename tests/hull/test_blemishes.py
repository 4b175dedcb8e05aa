"""On variants of a box of 20 m × 4 m × 2 m, whose figures follow by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.hull.proportions import proportions

POINTED_STERN = {"Ls": 0.5, "Bs": 0, "Bc_trans": 0, "SK_z": 0.5, "Kappa_stern": 1}
BULB = {"Lb": 0.3, "bit_BB": 1, "Lbb": 0.1, "Hbb": 0.5, "Bbb": 0.2, "Lbbm": 0.5, "Rbb": 0.1}


def test_a_smooth_hull_has_none(box):
    shape = proportions(box(Lb=0.3, **POINTED_STERN))
    for name in ("ledge", "overhang", "stem_knuckle", "bulb_bluntness", "bulb_length"):
        assert_allclose(getattr(shape, name), 0, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("bit", ["bit_EP_S", "bit_EP_T"])
def test_a_ledge_lies_between_an_ellipse_and_a_parabola(box, bit):
    ledge = proportions(box(**POINTED_STERN, **{bit: 1})).ledge
    assert_allclose(ledge, 0.5 * (np.pi / 4 - 2 / 3), rtol=3e-3)  # 48 cells, and a round tip


@pytest.mark.parametrize(("top", "share"), [(0.5, 1), (0.05, 0.5)])
def test_a_stern_bulb_at_the_shoulder_cuts_the_run_away_below_its_top(box, top, share):
    hull = box(**POINTED_STERN, bit_SB=1, Kappa_SB=0, HSBOA=top, Hsb=0.5)
    assert_allclose(proportions(hull).ledge, share * 0.5 * 2 / 3, rtol=1e-5)


def test_a_ledge_under_a_flat_counter_hardly_counts(box):
    counter = POINTED_STERN | {"Bs": 1, "Bc_trans": 0.2, "Beta_trans": 3, "Rk_trans": 1e-4}
    assert proportions(box(**counter, bit_EP_S=1)).ledge < 0.005


def test_a_bulbs_size(box):
    shape = proportions(box(**BULB))
    assert_allclose(shape.bulb_length, 2 / 22)
    assert_allclose(shape.bulb_section, np.pi * 0.4 * 0.5 / (4 * 2))


@pytest.mark.parametrize(
    ("change", "excess"),
    [({}, 0), ({"Lbbm": 0.9}, 0.2), ({"Lbbm": 1}, 0.4), ({"Hbb": 0.9}, 0.25), ({"Hbb": 1}, 0.4)],
)
def test_a_bulb_is_blunt_by_the_width_that_it_cannot_round(box, change, excess):
    assert_allclose(proportions(box(**BULB | change)).bulb_bluntness, excess / 2, atol=1e-9)


@pytest.mark.parametrize(("keel_start", "angle"), [(0.25, 45), (0.75, 0), (1, 0)])
def test_a_stem_raked_at_45_degrees_over_its_forefoot(box, keel_start, angle):
    """Below the forefoot it is upright, then at 45° too, then cut away further."""
    hull = box(Lb=0.2, Bbow=-1, BK_z=0.5, Kappa_bow=keel_start)
    assert_allclose(proportions(hull).stem_knuckle, angle, atol=1e-9)


@pytest.mark.parametrize(
    ("change", "height"),
    [
        ({}, 0),
        ({"Kappa_stern": 0.4}, 0.9**2),  # a parabola from the keel, 6 m long and 1 m high
        ({"Atrans": 1, "SK_z": 0.25}, 2 - 0.6),  # a transom raked at 45°
        ({"Kappa_stern": 0.4, "bit_SB": 1, "HSBOA": 0.5, "Kappa_SB": 0.6, "Lsb": 0.1}, 0.9**2),
        ({"Kappa_stern": 0.4, "bit_SB": 1, "HSBOA": 0.5, "Kappa_SB": 0.6, "Lsb": 0.19}, 0),
    ],
)
def test_the_clear_height_under_the_last_three_percent(box, change, height):
    assert_allclose(proportions(box(**POINTED_STERN | change)).stern_clearance, height, atol=1e-9)


def test_flare_is_an_overhang(box):
    assert_allclose(proportions(box(Bd=0.3)).overhang, 0.15 / 3, rtol=1e-5)
