import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rdd_core.hull import form
from rdd_core.hull import parameters as p
from rdd_core.hull.hydrostatics import proportions
from rdd_core.hull.resistance import CONVERGED, DRAFT, FAST, michell_resistance, resistance
from rdd_core.hull.sampling import random_hulls

G, RHO = 9.81, 1025.0


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(60, np.random.default_rng(0))


def michell_integral(amplitude, speed):
    """Rw from a closed-form amplitude A(k, decay rate)."""
    k0, step = G / speed**2, 2e-5
    secant = np.cosh(np.arange(step / 2, 6, step))
    a = amplitude(k0 * secant, k0 * secant**2)
    return 4 * RHO * G * k0**3 / np.pi * np.sum(secant**4 * a**2) * step


@pytest.mark.parametrize("froude", [0.1, 0.17, 0.25, 0.35, 0.5, 1.0])
def test_the_wigley_hull(froude):
    length, beam, draft, speed = 10.0, 1.0, 0.625, froude * np.sqrt(G * 10)

    def amplitude(k, decay):
        a, u = k * length / 2, decay * draft
        along = 2 * length * (np.sin(a) - a * np.cos(a)) / a**3
        down = draft * (1 / u - 2 / u**3 + 2 * np.exp(-u) * (1 + u) / u**3)
        return beam / 2 * along * down

    x, z = (np.arange(512) + 0.5) / 256 - 1, np.linspace(-draft, 0, 101)
    y = beam / 2 * np.outer(1 - (z / draft) ** 2, 1 - x**2)
    wave = michell_resistance(y[None], length, z, [speed])
    assert_allclose(wave, michell_integral(amplitude, speed), rtol=1e-3)


# All of a box's waves come from two steps, the hardest case for cells of finite length.
@pytest.mark.parametrize(("resolution", "tolerance"), [(CONVERGED, 1e-3), (FAST, 0.02)])
@pytest.mark.parametrize("speed", [3.0, 6.0])
def test_a_box(box, speed, resolution, tolerance):
    result = resistance(box(), 0.5, speeds=speed, resolution=resolution)

    wave = michell_integral(
        lambda k, decay: 4 * np.sin(10 * k) / k * -np.expm1(-decay) / decay, speed
    )
    friction = RHO / 2 * speed**2 * 128 * 0.075 / (np.log10(speed * 20 / 1.19e-6) - 2) ** 2
    assert_allclose(result.wave, wave, rtol=tolerance)
    assert_allclose(result.friction, friction, rtol=1e-6)


def test_wave_resistance_follows_froude_scaling(hulls):
    ships = hulls.copy()
    ships[:, p.LOA] = 200
    model = resistance(hulls, resolution=FAST)
    ship = resistance(ships, density=1000, resolution=FAST)
    assert_allclose(ship.wave, model.wave * 20**3 * 1000 / RHO, rtol=1e-4)


def test_speeds_and_froude_numbers_agree(hulls):
    by_froude = resistance(hulls, 0.4, froude=[0.2, 0.3], resolution=FAST)
    by_speed = resistance(hulls, 0.4, speeds=by_froude.speed[:, 0], resolution=FAST)
    assert_allclose(by_speed.total, by_froude.total, rtol=1e-5)
    assert_allclose(by_speed.froude[0, 0], [0.2, 0.3])
    with pytest.raises(ValueError, match="not both"):
        resistance(hulls, froude=0.2, speeds=2.0)


def test_rest_has_no_resistance(hulls):
    total = resistance(hulls[0], 0.5, speeds=[0, -1, np.nan], resolution=FAST).total
    assert_array_equal(total[0, 0], [0, np.nan, np.nan])


def test_coarse_resolutions_track_the_converged_sum(hulls):
    converged = resistance(hulls).total.sum(axis=(1, 2))
    for resolution, tolerance in ((FAST, 0.01), (DRAFT, 0.02)):
        total = resistance(hulls, resolution=resolution).total.sum(axis=(1, 2))
        assert np.quantile(np.abs(total / converged - 1), 0.9) < tolerance


def test_a_batch_on_threads_equals_a_loop(hulls, monkeypatch):
    loop = np.concatenate([resistance(hull, resolution=FAST).total for hull in hulls])
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    batch = resistance(np.tile(hulls, (3, 1)), resolution=FAST).total
    assert_array_equal(batch, np.tile(loop, (3, 1, 1)))
    assert resistance(hulls[:0]).total.shape == (0, 4, 8)


@pytest.mark.filterwarnings("error")
def test_garbage_neither_raises_nor_disturbs_its_neighbours(hulls):
    rng = np.random.default_rng(2)
    v = np.tile(hulls, (100, 1))
    odd = rng.choice([np.nan, np.inf, -np.inf, 0, 1, -1, 1e-300, 1e300, -1e9, 50], v.shape)
    spoil = rng.random(v.shape) < rng.choice([0.03, 0.3], (len(v), 1))
    spoil[::100] = False
    v[spoil] = odd[spoil]

    total = resistance(v, resolution=FAST).total
    proportions(v)
    form.break_heights(v)
    assert np.isnan(total[~np.isfinite(v[:, : p.LBB]).all(axis=1)]).all()
    assert_array_equal(total[::100], resistance(v[::100], resolution=FAST).total)
