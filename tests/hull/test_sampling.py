import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rdd_core.hull import parameters as p
from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import FAST, hydrostatics, proportions
from rdd_core.hull.sampling import random_hulls, repair

KEPT = [p.LOA, p.BD, p.DD]


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(3000, np.random.default_rng(0))


@pytest.fixture(scope="module")
def noisy(hulls):
    return hulls + 0.3 * hulls.std(axis=0) * np.random.default_rng(1).normal(size=hulls.shape)


def test_random_hulls_are_seeded_sound_and_varied(hulls):
    assert_array_equal(hulls, random_hulls(3000, np.random.default_rng(0)))
    assert (violation(hulls) == 0).all()
    inside = (p.BOUNDS[:, 0] <= hulls) & (hulls <= p.BOUNDS[:, 1])
    assert inside[:, : p.LBB].all()
    assert inside[(hulls[:, p.BIT_BB] == 1) & (hulls[:, p.BIT_SB] == 1)].all()
    assert len(np.unique(hulls[:, p.BIT_COLUMNS], axis=0)) == 16
    assert 0.25 < (hulls[:, p.BETA] == 0).mean() < 0.45
    assert not hulls[hulls[:, p.BIT_BB] == 0][:, p.BOW_BULB_COLUMNS].any()
    assert not hulls[hulls[:, p.BIT_SB] == 0][:, p.STERN_BULB_COLUMNS].any()
    assert random_hulls(0, np.random.default_rng(0)).shape == (0, 45)


def test_ship_like_hulls_meet_the_limits_at_every_fullness():
    ships = random_hulls(650, np.random.default_rng(0), ship_like=True)
    shape, h = proportions(ships), hydrostatics(ships, 0.5, FAST)
    assert (violation(ships) == 0).all()
    assert shape.deck_length.min() >= 9.6
    assert shape.bulb_width_ratio.max() <= 0.3
    assert shape.undercut.max() <= 0.1
    block = h.volume[:, 0] / (10 * shape.beam * h.draft[:, 0])
    assert np.histogram(block, 13, (0.25, 0.9))[0].min() > 30


def test_repair_leaves_sound_hulls_alone(hulls):
    assert_array_equal(repair(hulls), hulls)


def test_repair_mends_noise_and_keeps_the_main_dimensions(noisy):
    mended = repair(noisy)
    assert (violation(mended) == 0).mean() > 0.99
    assert (violation(mended.astype(np.float32)) == 0).mean() > 0.99
    assert_array_equal(mended[:, KEPT], noisy[:, KEPT])
    assert np.isin(mended[:, p.BIT_COLUMNS], [0, 1]).all()
    assert_array_equal(repair(mended), mended)


def test_repair_is_continuous_along_almost_every_short_step(hulls, noisy):
    scale = hulls.std(axis=0) + 1e-9
    step = 1e-4 * scale * np.random.default_rng(2).normal(size=noisy.shape)
    change = np.abs((repair(noisy + step) - repair(noisy)) / scale)[:, 1:].max(axis=1)
    assert (change < 0.02).mean() > 0.99


def test_repair_survives_garbage(hulls):
    rng = np.random.default_rng(3)
    v = hulls.copy()
    spoil = rng.random(v.shape) < 0.1
    v[spoil] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e300], spoil.sum())
    mended = repair(v)
    assert_array_equal(mended[:, KEPT], v[:, KEPT])
    assert not (violation(mended[np.isnan(v[:, : p.LBB]).any(axis=1)]) == 0).any()
