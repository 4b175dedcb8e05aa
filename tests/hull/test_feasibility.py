import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rdd_core.hull import feasibility as f
from rdd_core.hull import form, rules
from rdd_core.hull import parameters as p
from rdd_core.hull.sampling import random_hulls

BOW_BULB = {"bit_BB": 1, "Lbb": 0.1, "Hbb": 0.5, "Bbb": 0.2, "Lbbm": 0.5, "Rbb": 0.1}
STERN_BULB = {"bit_SB": 1, "Kappa_SB": 0.5, "Lsb": 0.1, "HSBOA": 0.8, "Hsb": 0.5, "Bsb": 0.2}


def plain_hull(**columns):
    values = {"LOA": 10, "Lb": 0.3, "Ls": 0.2, "Bd": 0.2, "Dd": 0.1, "WL": 0.5, "Bc": 0.2}
    values |= {"Rk": 0.5, "Rc": 0.2, "SK_z": 0.6, "Kappa_stern": 0.5, "Rk_trans": 0.1} | columns
    return np.array([values.get(label, 0.0) for label in p.LABELS])


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    hulls = random_hulls(2000, rng)
    return hulls + 0.02 * hulls.std(axis=0) * rng.normal(size=hulls.shape)


def test_every_rule_has_a_name_and_a_group():
    assert len(set(f.CONSTRAINT_NAMES)) == f.constraints(plain_hull()).shape[1] == 49
    assert len(f.FAIRNESS_NAMES) == f.fairness(plain_hull()).shape[1]
    assert sorted(sum(rules.GROUP_RULES.values(), ())) == list(range(rules.RULES))


@pytest.mark.parametrize("columns", [{}, BOW_BULB, STERN_BULB])
def test_plain_hulls_break_no_rule(columns):
    assert f.broken_rules(plain_hull(**columns)) == [[]]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"Lb": 0.9}, "longer than the hull"),
        ({"Rk": 0}, "keel radius is zero"),
        ({"Cdrft": -1}, "angle at the keel is negative"),
        ({"Bc_trans": 0.3}, "transom chine is outside"),
        (STERN_BULB | {"SK_z": 0.1}, "above the transom foot"),
        (BOW_BULB | {"Lbbm": -0.5}, "cuts a slot"),
        (STERN_BULB | {"Lsbm": -0.2}, "off square"),
        ({"Cdrft": 75}, "5% wider"),
        ({"bit_EP_T": 1, "Bs": 1.2}, "elliptic run steps out"),
        ({"Dd": np.nan}, "not a finite number"),
    ],
)
def test_a_fault_is_named(columns, words):
    assert any(words in rule for rule in f.broken_rules(plain_hull(**columns))[0])


def test_violation_is_zero_exactly_when_feasible_and_fair(noisy):
    good = f.is_feasible(noisy) & f.is_fair(noisy)
    assert 0.1 < good.mean() < 0.9
    assert_array_equal(f.violation(noisy) == 0, good)


def test_values_do_not_depend_on_length_or_threads(noisy, monkeypatch):
    hulls = np.tile(noisy, (4, 1))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    expected = f.constraints(hulls)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    hulls[:, p.LOA] = 300
    assert_array_equal(f.constraints(hulls), expected)


def test_the_bow_width_rule_agrees_with_the_surface():
    hull = plain_hull(Cdrft=60, Bdrft=1, Adrft=-1.2)
    widest = form.half_breadths(hull, np.linspace(0, 3, 300), np.linspace(0, 1, 300)).max()
    value = f.fairness(hull)[0, rules.WIDE_BOW - 49]
    assert_allclose(1.05 / (1 - value), widest, rtol=1e-3)


def test_fair_hulls_have_no_slot():
    hulls = random_hulls(2000, np.random.default_rng(1))
    hulls = hulls[hulls[:, p.BIT_BB] == 1]
    z = np.linspace(0, 1, 101) * hulls[:, [p.WL]] * hulls[:, [p.DD]] * 10
    x = form.waterline_breaks(hulls, z)
    slotted = (x[..., 2] == x[..., 4]).any(axis=1)  # the bulb runs on to the shoulder
    assert slotted.mean() < 0.01  # the rule samples 13 heights
