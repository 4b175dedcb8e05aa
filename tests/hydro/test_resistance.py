"""The resistance of whole hulls: measured values, invariances, smoothness and refusals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.errors import InputError
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh, weld
from rdd_core.hydro.resistance import COARSE, STANDARD, resistance
from rdd_core.hydro.sensitivity import linearise
from rdd_core.hydro.water import GRAVITY, Water, correlation_allowance, friction_coefficient
from tests.hydro.shapes import box, closed, from_offsets, launch, wigley


def speed_at(mesh, draft, froude):
    return np.multiply(froude, np.sqrt(GRAVITY * hydrostatics(mesh, draft).lwl))


def tow(mesh, draft, froude, resolution=COARSE, **options):
    speed = speed_at(mesh, draft, froude)
    return resistance(mesh, draft, speed, resolution=resolution, **options)[0]


def moved(mesh, x=0.0, y=0.0, z=0.0):
    return Mesh(mesh.vertices + np.stack(np.broadcast_arrays(x, y, z), axis=-1), mesh.faces)


def with_run(length):
    """A wall-sided hull of 100 × 14 m, whose run has this length."""
    x = np.r_[np.linspace(0, 40, 21), np.linspace(100 - length, 100, 21)]
    y = 7 * np.r_[1 - np.linspace(1, 0, 21) ** 2, 1 - np.linspace(0, 1, 21) ** 2]
    return closed(from_offsets(x, np.outer(y, [1, 1]), np.array([0, 10.0])))


def test_the_wigley_model_has_its_measured_resistance():
    mesh = wigley(4, 0.4, 0.25)
    found = tow(mesh, 0.25, 0.313, STANDARD, water=Water(1000, 1.1e-6), allowance=0)
    force = 500 * found.speed**2 * 0.1487 * 4**2
    plate = force * friction_coefficient(found.speed * 4 / 1.1e-6)
    assert found.friction == pytest.approx(plate, rel=0.003)
    assert 1.4e-3 < found.wave / force < 1.9e-3  # the spread of the towing tanks
    assert 0.04 < found.form / found.friction < 0.11
    assert 0.0018 < found.sinkage / 4 < 0.003
    assert found.transom < 1e-3 * found.total
    assert (found.allowance, found.warnings, found.failure) == (0, (), None)
    coarse = tow(mesh, 0.25, 0.313, water=Water(1000, 1.1e-6), allowance=0)
    assert coarse.total == pytest.approx(found.total, rel=0.05)


def test_waves_scale_by_froudes_law_wherever_the_hull_lies():
    model, ship = tow(launch(), 1.4, 0.3), tow(moved(launch(200, 50, 30), x=-70), 14, 0.3)
    assert_allclose(
        [ship.wave / 1000, ship.transom / 1000, ship.sinkage / 10, ship.trim / 10],
        [model.wave, model.transom, model.sinkage, model.trim],
        rtol=2e-3,
    )


def test_the_triangles_and_what_is_left_open_do_not_matter():
    total = tow(launch(), 1.4, 0.35).total
    assert tow(closed(launch()), 1.4, 0.35).total == pytest.approx(total, rel=1e-3)
    assert tow(launch(stations=71), 1.4, 0.35).total == pytest.approx(total, rel=0.01)
    to_the_waterline = weld(clip(wigley().triangles, 2, 6.2501))
    assert tow(to_the_waterline, 6.25, 0.35).total == pytest.approx(
        tow(wigley(), 6.25, 0.35).total, rel=1e-3
    )


def test_an_open_transom_may_be_raked():
    mesh = launch()
    x, _, z = mesh.vertices.T
    raked = moved(mesh, x=-0.3 * z * (x / 20) ** 8)
    assert tow(raked, 1.4, 0.3).total == pytest.approx(tow(closed(raked), 1.4, 0.3).total, rel=0.01)


@pytest.mark.parametrize("rows", [2, 30])
def test_a_rudder_adds_friction_and_no_waves(rows):
    x, z = np.linspace(0, 3, 9), np.linspace(0, 12, rows)  # it pierces the surface
    rudder = from_offsets(101 + x, np.outer(0.1 * x * (3 - x), np.ones(rows)), z)
    meshes = wigley(), weld(np.concatenate([wigley().triangles, rudder.triangles]))
    bare, fitted = (resistance(mesh, 6.25, 9.5, resolution=COARSE)[0] for mesh in meshes)
    assert fitted.wave == pytest.approx(bare.wave, rel=0.02)
    assert fitted.friction / bare.friction == pytest.approx(1 + 37.5 / 1487, abs=0.007)


def test_a_blunter_run_costs_more_even_without_waves():
    totals = [tow(with_run(length), 5, 0.08).total for length in (50, 25, 12, 6)]
    assert (np.diff(totals) > 0).all()
    assert totals[-1] > 1.5 * totals[0]


def test_resistance_is_smooth_while_the_stern_wave_leaves_the_transom():
    mesh = launch(40, 6, 3)
    aft = np.maximum(mesh.vertices[:, 0] / 20 - 1, 0) ** 2
    lifts = np.linspace(0.75, 0.95, 7)
    found = [resistance(moved(mesh, z=t * aft), 1.4, 5.5, resolution=COARSE)[0] for t in lifts]
    totals = np.array([each.total for each in found])
    assert abs(np.diff(totals, 2)).max() < 0.004 * totals.mean()


def test_slow_waves_fade_without_a_step_and_speeds_do_not_affect_each_other():
    speeds = speed_at(launch(), 1.4, [0.075, 0.1499, 0.1501, 0.1])
    slow, under, over, last = resistance(launch(), 1.4, speeds, resolution=COARSE)
    assert over.total == pytest.approx(under.total, rel=0.006)
    assert slow.wave == pytest.approx(under.wave / 2**6, rel=0.01)
    assert last.total == pytest.approx(tow(launch(), 1.4, 0.1).total)


def test_a_fast_hull_squats_unless_it_is_held():
    free, held = tow(wigley(), 6.25, 0.45), tow(wigley(), 6.25, 0.45, free=False)
    assert free.sinkage > 0.3 and free.trim > 1 and free.wave > 1.1 * held.wave
    assert held.sinkage == held.trim == 0
    assert tow(launch(), 1.4, 0.2, trim=0.4).transom > 1.2 * tow(launch(), 1.4, 0.2).transom


def test_odd_hulls_get_positive_parts_or_a_reason():
    rng = np.random.default_rng(0)
    found = []
    for vector in random_hulls(10, rng):
        mesh = hull_mesh(vector, 50, fineness=0.5)
        found.append(tow(mesh, rng.uniform(0.3, 0.7) * mesh.size[2], rng.uniform(0.08, 0.6)))
    solved = [each for each in found if each.failure is None]
    assert len(solved) >= 8
    for each in solved:
        assert min(each.wave, each.friction) > 0 and min(each.form, each.transom) >= 0
        assert np.isfinite(each.total) and each.pressure.max() <= 1.01


def test_the_pictures_are_in_the_meshs_axes():
    found = tow(moved(wigley(), x=30), 6.25, 0.3, free=False)
    assert_allclose(found.panels.min(axis=(0, 1)), [30, 0, 0], atol=0.3)
    assert_allclose(found.panels.max(axis=(0, 1)), [130, 5, 6.25], atol=0.01)
    assert np.add(found.pressure.shape, 1).tolist() == list(found.panels.shape[:2])
    x, _, z = found.waves[0][:, 0].T
    assert z[0] == pytest.approx(6.25, abs=0.05)
    assert 30 < x[x < 100][z[x < 100].argmax()] < 42  # the bow wave's crest


def test_power():
    found = tow(wigley(), 6.25, 0.2, allowance=4e-4)
    assert found.allowance == pytest.approx(4e-4 * 1025 / 2 * found.speed**2 * 1487, rel=0.003)
    assert found.delivered_power(0.7, 0.15) == pytest.approx(found.total * found.speed * 1.15 / 0.7)
    with pytest.raises(InputError, match="efficiency"):
        found.delivered_power(70)


@pytest.mark.parametrize(
    ("mesh", "draft", "froude", "word"),
    [
        (wigley(), 6.25, 0.6, "Froude"),
        (wigley(1, 0.1, 0.0625), 0.0625, 0.1, "Reynolds"),
        (box(), 3, 0.2, "blunt"),
        (wigley(beam=45), 6.25, 0.2, "beams"),
    ],
)
def test_doubtful_cases_warn(mesh, draft, froude, word):
    assert word in " ".join(tow(mesh, draft, froude).warnings)


@pytest.mark.parametrize(("mesh", "froude"), [(wigley(), 1.2), (box(10, 10), 0.2)])
def test_cases_out_of_range_fail_with_a_reason(mesh, froude):
    found = tow(mesh, 5, froude)
    assert found.failure and np.isnan(found.total)


@pytest.mark.parametrize(
    ("word", "arguments"),
    [
        ("speed", {"speeds": 0}),
        ("speed", {"speeds": np.nan}),
        ("draft", {"draft": 20}),
        ("viscosity", {"water": Water(1000, 0)}),
        ("allowance", {"allowance": 0.4}),
    ],
)
def test_bad_input_is_named(word, arguments):
    with pytest.raises(InputError, match=word):
        resistance(wigley(), **{"draft": 6.25, "speeds": 8} | arguments)


@pytest.mark.parametrize("free", [True, False])
def test_one_factorisation_gives_the_slopes_of_full_solves(free):
    mesh, speed = launch(40, 6, 3), 7.5
    x, y, _ = mesh.vertices.T
    modes = [
        lambda t: moved(mesh, y=t * 0.01 * y),
        lambda t: moved(mesh, x=t * 0.06 * np.sin(np.pi * x / 40)),
        lambda t: moved(mesh, z=t * 0.02 * (x / 40) ** 4),
    ]
    (roots,) = linearise(mesh, [mode(1) for mode in modes], 1.4, speed, free=free)
    assert (roots.wave[0] ** 2).sum() == pytest.approx(roots.hull.wave)
    rows = np.c_[roots.wave, roots.other]
    assert rows[0] @ rows[0] == pytest.approx(roots.hull.total)

    def total(shape):
        return resistance(shape, 1.4, speed, resolution=COARSE, free=free)[0].total

    slopes = [(total(mode(2)) - total(mode(-2))) / 4 for mode in modes]
    assert_allclose(2 * (rows[1:] - rows[0]) @ rows[0], slopes, atol=0.1 * np.abs(slopes).max())


def test_the_allowance_is_the_ittcs_for_a_ship_and_no_more_than_the_customary_one_for_a_boat():
    assert correlation_allowance([1e7, 1e9, 1e10]) == pytest.approx([4e-4, 2.8e-4, 0])
