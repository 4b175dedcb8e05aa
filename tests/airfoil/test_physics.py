"""Geometry against formulas and published sections; NeuralFoil against its public call."""

import neuralfoil
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import aerodynamics, dataset, geometry, xfoil
from rdd_core.airfoil.neuralfoil import Flow, coefficients, pressures
from rdd_core.airfoil.points import OperatingPoint
from rdd_core.domain import Fidelity, complete_brief
from rdd_core.runtime import compute
from rdd_core.workflow import briefs

AIRFOILS = registry.find("airfoil")
OSO_UPPER = [0.2757, 0.3343, 0.4037, 0.2473, 0.2473, 0.3284, 0.1486, 0.4907]
OSO_LOWER = [-0.3666, -0.1745, -0.4438, -0.3568, -0.0012, 0, 0.0667, 0.2004]
OSO = torch.tensor([[*OSO_UPPER, *OSO_LOWER, 0, 0.00751]])
needs_xfoil = pytest.mark.skipif(not xfoil.installed(), reason="XFOIL is not on PATH")


def section(name):
    return torch.tensor(briefs.find_design(AIRFOILS, name).parameters).float()


def measure(name, x):
    return geometry.MEASURES[name](x).item()


def public(x, angle, flow, size):
    row = x[0].double().numpy()
    shape = {"upper_weights": row[:8], "lower_weights": row[8:16]}
    shape |= {"leading_edge_weight": row[16], "TE_thickness": row[17]}
    air = (flow.reynolds, flow.ncrit, flow.trip_upper, flow.trip_lower)
    return neuralfoil.get_aero_from_kulfan_parameters(shape, angle, *air, model_size=size)


def test_naca_0012_has_the_measures_of_its_formula():
    x = section("naca0012")
    assert measure("thickness", x) == pytest.approx(0.12, abs=2e-4)
    assert measure("thickness_position", x) == pytest.approx(0.3, abs=0.01)
    assert measure("camber", x) == pytest.approx(0, abs=1e-5)
    assert measure("area", x) == pytest.approx(0.685 * 0.12, rel=2e-3)
    assert measure("nose_radius", x) == pytest.approx(1.1019 * 0.12**2, rel=0.07)  # of a fit
    assert measure("te_angle", x) == pytest.approx(2 * np.degrees(np.arctan(1.169 * 0.12)), abs=0.5)
    assert measure("upper_reversals", x) == measure("lower_reversals", x) == 0


def test_equal_weights_give_the_moments_of_the_beta_function():
    x = torch.tensor([[0.2] * 8 + [-0.2] * 8 + [0, 0]])  # thickness 0.4 √x (1 − x)
    assert measure("area", x) == pytest.approx(0.4 * 4 / 15, rel=1e-4)
    assert measure("flapwise_inertia", x) == pytest.approx(0.4**3 / 12 * 32 / 1155, rel=1e-4)
    assert measure("edgewise_inertia", x) == pytest.approx(0.4 * (4 / 63 - 12 / 245), rel=1e-3)
    assert measure("thickness_position", x) == pytest.approx(1 / 3, abs=1e-3)


def test_a_graded_count_of_reversals_rounds_up_to_the_count():
    x = torch.tensor(AIRFOILS.dataset().parameters[:2000])
    counts = geometry.reversals(x, 1)
    assert set(counts.tolist()) >= {0, 1, 2}
    assert torch.equal(geometry.reversals(x, 1, graded=True).ceil(), counts)


def test_a_fit_returns_the_section_that_drew_the_outline():
    found, miss = geometry.fit(geometry.outlines(OSO.double().numpy())[0])
    assert_allclose(found, OSO[0], atol=1e-9)
    assert miss < 1e-9


def test_setting_the_thickness_keeps_the_camber_and_the_gap():
    x = geometry.with_thickness(OSO, 0.15)
    assert measure("thickness", x) == pytest.approx(0.15, abs=1e-6)
    assert measure("camber", x) == pytest.approx(measure("camber", OSO), abs=1e-6)
    assert x[0, geometry.GAP] == OSO[0, geometry.GAP]


@pytest.mark.parametrize("size", ["large", "xlarge", "xxlarge", "xxxlarge"])
def test_the_networks_equal_neuralfoils_public_call(size):
    flows, angles = (Flow(3e5, 0, 6, 0.3, 0.8), Flow(5e6)), torch.tensor([[-3.0, 8.0]])
    found = coefficients(OSO.expand(200, -1), angles.expand(200, -1), flows, [size])
    names = {"cl": "CL", "cd": "CD", "cm": "CM", "confidence": "analysis_confidence"}
    names |= {"transition_upper": "Top_Xtr", "transition_lower": "Bot_Xtr"}
    for column, flow in enumerate(flows):
        expected = public(OSO, angles[0, column].item(), flow, size)
        for ours, theirs in names.items():
            assert_allclose(found[ours][:, column], expected[theirs][0], rtol=2e-4, atol=2e-6)


def test_pressures_come_from_neuralfoils_edge_speeds():
    expected = public(OSO, 4.0, Flow(), "xxxlarge")
    speeds = [
        [expected[f"{side}_bl_ue/vinf_{i}"][0] for i in range(32)] for side in ("upper", "lower")
    ]
    assert_allclose(
        pressures(OSO, torch.tensor([4.0]), Flow())[0], 1 - np.square(speeds), atol=1e-4
    )


def test_lift_follows_prandtl_and_glauert_at_a_small_angle():
    lift = coefficients(section("naca2408"), torch.ones(1, 2), (Flow(), Flow(mach=0.3)))["cl"][0]
    assert lift[1] / lift[0] == pytest.approx((1 - 0.3**2) ** -0.5, rel=0.01)


def test_the_angle_found_for_a_lift_gives_that_lift():
    points = [OperatingPoint(Flow(), cl=cl) for cl in (-0.3, 0.5, 1.2, 3.0)]
    found = aerodynamics.at_points(section("naca2412"), points, (), Fidelity.FINAL)
    again = coefficients(section("naca2412"), found["angle"], (Flow(),))
    assert_allclose(again["cl"][0, :3], [-0.3, 0.5, 1.2], atol=1e-3)
    assert_allclose(again["cd"][0, :3], found["cd"][0, :3], rtol=2e-3)
    assert found["lift_error"][0, 3] > 1


def test_rounding_does_not_make_the_draft_solver_miss_a_lift(monkeypatch):
    monkeypatch.setattr(aerodynamics, "quick_dtype", lambda device: torch.bfloat16)
    monkeypatch.setattr(compute, "_has_onednn", lambda: False)  # PyTorch's own runs on any CPU
    noise = 1e-3 * torch.randn(200, 18, generator=torch.Generator().manual_seed(0))
    twins = section("sd7003") * (1 + noise)
    points = [OperatingPoint(Flow(reynolds=4e5), cl=cl) for cl in (0.15, 0.6, 1.1, 3.0)]
    found = aerodynamics.at_points(twins, points, (), Fidelity.GUIDE)
    exact = coefficients(twins, found["angle"][:, :3], (points[0].flow,), ["xlarge"])
    assert found["lift_error"][:, :3].max() < 0.005  # half of what is allowed
    assert found["lift_error"][:, 3].min() > 1
    # bfloat16 has 8 bits.
    assert_allclose(exact["cl"], [[0.15, 0.6, 1.1]] * 200, atol=0.015)
    assert_allclose(exact["cd"], found["cd"][:, :3], rtol=0.025)


def test_the_stall_is_the_first_peak():
    angles = torch.arange(0.0, 25, 2)
    lift = (1.5 - 0.01 * (angles - 11.3) ** 2).where(angles < 20, 3.0)
    assert_allclose(torch.cat(aerodynamics.stall(angles, lift[None])), [1.5, 11.3], rtol=1e-5)


def test_sandias_section_has_its_known_figures_under_the_wind_turbine_brief():
    problem = briefs.as_problem("wind-turbine")
    found = problem.measure(OSO, Fidelity.FINAL, [*problem.columns, "angle@rough"])
    known = {"ld@clean": 175.3, "ld@rough": 116.3, "angle@rough": 6.64, "lift_change": 0.032}
    for name, value in (known | {"area": 0.1343, "flapwise_inertia": 4.153e-4}).items():
        assert found[name].item() == pytest.approx(value, rel=0.015), name


def test_blends_stay_within_their_family():
    parents = np.eye(40)
    rows, families = dataset.augmented(parents, 500, np.random.default_rng(0))
    assert len(rows) == 500 and len(set(families)) == 10
    for row, family in zip(rows, families, strict=True):
        assert set(families[np.flatnonzero(row)]) == {family}


@needs_xfoil
def test_xfoil_gives_naca_0012_its_measured_drag():
    brief = complete_brief(AIRFOILS, rdd.amended("airfoil", conditions={"reynolds": 6e6}))
    found = AIRFOILS.verifier.verify(section("naca0012"), brief, ["cd"]).metrics
    # Abbott and von Doenhoff: 0.0058 at Re 6e6. XFOIL's transition is later than the tunnel's.
    assert found["cd"].item() == pytest.approx(0.0055, abs=0.0006)
    assert found["cl"].item() == pytest.approx(0, abs=1e-3)


@needs_xfoil
def test_xfoil_takes_trips_ncrit_and_linked_angles():
    problem = briefs.as_problem("wind-turbine")
    found = AIRFOILS.verifier.verify(OSO, problem.brief, ["ld"]).metrics
    assert_allclose(found["ld"][0], [175.3, 116.3], rtol=0.03)
    assert found["angle"][0, 0] == found["angle"][0, 1]
    assert found["transition_lower"][0, 1] == pytest.approx(0.05, abs=1e-3)


@needs_xfoil
def test_a_case_that_xfoil_cannot_converge_says_so():
    brief = complete_brief(AIRFOILS, rdd.amended("airfoil", conditions={"cl": 3.4}))
    found = AIRFOILS.verifier.verify(section("naca0012"), brief, ["cd"])
    assert "did not converge" in found.failures[0]
    assert found.metrics["cd"].isnan().all()
