"""Bands and ranges, flaps, the tail, suction and Mach number, and what a start holds."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core.airfoil import aerodynamics, flaps, geometry, improving, suction
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.airfoil.points import OperatingPoint, operating_points
from rdd_core.briefs.editing import without_start
from rdd_core.briefs.schema import parse_brief
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.errors import InputError
from rdd_core.method.closing import Closing
from rdd_core.problems.problem import bind
from rdd_core.workflow.briefs import as_problem, find_design
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up
from tests.airfoil.test_physics import AIRFOILS, measure, needs_xfoil, section

LEAST_DRAG = [{"metric": "cd", "goal": "minimize"}]


def problem_of(*points, **entries):
    content = {"domain": "airfoil", "points": points, "objectives": LEAST_DRAG} | entries
    return as_problem(parse_brief(content))


def solved(name, point, *wanted):
    found = aerodynamics.at_points(section(name), [point], wanted, Fidelity.FINAL)
    return {key: values.item() for key, values in found.items()}


def test_an_objective_spans_a_band_and_a_limit_does_not():
    problem = problem_of({"cl": 0.5, "reynolds": 4e5}, limits=[{"metric": "cd", "max": 0.01}])
    x = section("sd7003")
    found = problem.measure(x, Fidelity.FINAL, [*problem.columns, "angle"])
    across = coefficients(x, found["angle"] + torch.tensor([[-1, 0, 1]]) / 1.1, (Flow(4e5),))

    assert_allclose(across["cl"][0], [0.4, 0.5, 0.6], atol=0.01)
    assert_allclose(problem.objective(found), np.trapezoid(across["cd"][0]) / 2, rtol=1e-3)
    assert_allclose(found["cd"], across["cd"][0, 1], rtol=1e-3)


@pytest.mark.parametrize(
    ("conditions", "defaults", "metric"),
    [({"band": 0}, True, "cd"), ({}, False, "cd"), ({"band": 0.2}, False, "band_cd")],
)
def test_the_band_can_be_removed_or_asked_for(conditions, defaults, metric):
    problem = problem_of({"cl": 0.5} | conditions, default_limits=defaults)

    assert problem.brief.objectives[0].metric == metric
    assert operating_points(problem.brief)[0].band == conditions.get("band", 0)


def test_a_range_becomes_points_that_share_its_weight_and_its_limits():
    wing = {"name": "wing", "weight": 3, "cl": 0.4, "cl_to": 0.9, "reynolds_sqrt_cl": 2e5}
    limits = [{"metric": "cm@wing", "min": -0.1}]
    problem = problem_of(
        wing, {"name": "dash", "cl": 0.1, "ncrit": 5, "ncrit_to": 9}, limits=limits
    )
    points = operating_points(problem.brief)

    assert [point.cl for point in points[:4]] == pytest.approx(np.linspace(0.4, 0.9, 4), abs=1e-4)
    assert [p.flow.reynolds * p.cl**0.5 for p in points[:4]] == pytest.approx([2e5] * 4)
    assert [point.flow.ncrit for point in points[4:]] == [5, 9]
    assert [point.weight for point in problem.brief.points] == [0.75] * 4 + [0.5] * 2
    assert sum(bound.column.startswith("cm@") for bound in problem.bounds) == 4
    assert bind(problem.brief).brief == problem.brief


@pytest.mark.parametrize(
    ("point", "settings", "cause"),
    [
        ({"cl_to": 1.0}, {}, "needs cl"),
        ({"reynolds": 1e5, "reynolds_to": -1}, {}, "outside"),
        ({"cl": 0, "reynolds_sqrt_cl": 1e5}, {}, "other than 0"),
        ({"cl": 0.5, "flap_min": 2}, {}, "flap_max"),
        ({"cl": 0.5, "flap_min": 2, "flap_max": 1}, {}, "over"),
        ({"flap_min": 0, "flap_max": 5}, {}, "needs a cl"),
        ({"mach": 0.8}, {}, "outside"),
        ({}, {"te_gap_mm": 0.5}, "chord_mm"),
        ({}, {"symmetric": 0.5}, "0 or 1"),
    ],
)
def test_conditions_that_make_no_sense_are_refused(point, settings, cause):
    with pytest.raises(InputError, match=cause):
        problem_of(point, settings=settings)


def test_every_sample_has_a_calm_open_tail_and_the_symmetry_and_gap_asked():
    settings = {"symmetric": 1, "te_gap_mm": 0.5, "chord_mm": 250}
    noise = 0.05 * torch.randn(200, 18, generator=torch.Generator().manual_seed(0))
    wild = section("naca2412") + noise
    calm = problem_of({}, targets={"thickness": 0.1}, locked={"te_gap": 0.002}).conform(wild)
    even = problem_of({}, settings=settings).conform(wild)
    (x0, y0), (x1, y1), (x2, y2) = geometry.outlines(calm.double().numpy(), 400)[:, :3].transpose(
        1, 2, 0
    )
    bend = 2 * ((y2 - y1) / (x2 - x1) - (y1 - y0) / (x1 - x0)) / (x2 - x0)

    assert geometry.MEASURES["te_curvature"](wild).median() > 1
    assert 0.25 < np.abs(bend).max() < 0.305
    assert geometry.MEASURES["te_wedge"](calm).min() > 3.5
    assert_allclose(geometry.MEASURES["thickness"](calm), 0.1, atol=1e-5)
    assert_allclose(geometry.camber(even), 0, atol=1e-6)
    assert_allclose(even[:, geometry.GAP], 0.002)


def test_a_blunt_edge_does_not_hide_a_neck():
    necked = torch.tensor([[*[0.15] * 6, 0.02, -0.01, *[-0.15] * 6, -0.02, 0.01, 0, 0.002]])

    assert 0.001 < geometry.thickness_at(necked, 0.97) < 0.002
    assert measure("te_wedge", necked) < 0


def test_waviness_is_nil_for_a_calm_section_and_finds_a_bump():
    calm = torch.tensor([[0.2] * 8 + [-0.2] * 8 + [0, 0]])  # 0.2 √x (1 − x) bends ever less
    bumped = calm + 0.15 * torch.eye(18)[4]

    assert measure("waviness", calm) == 0
    assert measure("waviness", bumped) > 0.5


@pytest.mark.parametrize(
    ("name", "is_calm"),
    [*((name, True) for name in ("naca2412", "naca2415", "naca4412", "clarky")), ("s1223", False)],
)
def test_a_fit_has_the_tail_of_its_section_and_no_ripple_of_its_own(name, is_calm):
    design = find_design(AIRFOILS, name)
    x, (_, least_miss) = torch.tensor(design.parameters).float(), geometry.fit(design.outline(0))

    assert bool(measure("te_curvature", x) <= 0.3 and measure("waviness", x) <= 0.5) == is_calm
    assert geometry.largest_miss(design.parameters[0], design.outline(0)) <= 2 * least_miss


@pytest.mark.parametrize("most", [0, 1])
def test_a_side_with_room_to_reverse_has_no_more_reversals_than_allowed(most):
    near, generator = section("sd7003"), torch.Generator().manual_seed(0)  # it has one below
    blends = torch.lerp(near, section("naca0008"), torch.rand(4000, 1, generator=generator))
    x = blends + 0.01 * torch.randn(4000, 18, generator=generator)
    has_room = (geometry.room_to_reverse(x, 1, most, near) > 0).all(1)

    assert has_room.any() and (geometry.reversals(x, 1) > most).any()
    assert (geometry.reversals(x[has_room], 1) <= most).all()


class Harsh(Verifier):
    """A solver that finds 4% more drag than the final one, which is beyond every margin."""

    name = "harsh"

    def cost(self, brief, wanted):
        return 0.1

    def verify(self, x, brief, wanted):
        found = AIRFOILS.evaluate(x, brief, wanted, Fidelity.FINAL)
        return Verification({"cd": 1.04 * found["cd"], "ld": found["ld"] / 1.04}, [""] * len(x))


def test_closing_in_ends_on_the_limit_as_the_verifier_sees_it():
    problem = problem_of(
        {"name": "fast", "cl": 0.15, "reynolds": 4e5, "band": 0},
        {"name": "slow", "cl": 0.8, "reynolds": 4e5},
        objectives=[{"metric": "cd@fast", "goal": "minimize"}],
        limits=[{"metric": "ld@slow", "min": 85}, {"metric": "lower_reversals", "max": 0}],
        targets={"thickness": 0.085},
    )
    setup, verifier = set_up(problem.brief, SamplingOptions(device="cpu")), Harsh()
    closing = Closing(setup, verifier)
    list(closing.run(setup.model.codec.encode(section("sd7003"), setup.generator), 3, 9, 500))
    found = verifier.verify(torch.cat([section("sd7003"), closing.best]), problem.brief, ["cd"])
    start, best = found.metrics["ld"][:, 1]

    assert start < 85 <= best < 85.5
    assert (
        measure("lower_reversals", closing.best)
        == 0
        < measure("lower_reversals", section("sd7003"))
    )


def test_a_flap_turns_about_its_hinge_and_leaves_the_rest():
    outline = geometry.outlines(section("naca0012").double().numpy())[0]
    bent = flaps.deflect(outline, 10, 0.7)
    tail = 0.7 + 0.3 * np.exp(-1j * math.radians(10))

    assert_allclose((bent[0] + bent[-1]) / 2, [tail.real, tail.imag], atol=1e-5)
    assert_allclose(bent[outline[:, 0] < 0.67], outline[outline[:, 0] < 0.67], atol=1e-12)


def test_a_small_flap_adds_the_lift_of_thin_airfoil_theory():
    hinge = math.acos(1 - 2 * 0.75)
    expected = 2 * (math.pi - hinge + math.sin(hinge)) * math.radians(3)
    found = solved("naca0008", OperatingPoint(Flow(6e6), flap=3))
    # Thickness adds a few percent, and the boundary layer takes about as much.
    assert found["cl"] == pytest.approx(expected, rel=0.08)


def test_the_chosen_flap_is_as_good_as_any_in_its_range():
    flow = Flow(1.2e5)
    chosen = solved("sd7003", OperatingPoint(flow, cl=0.9, flap_range=(-4, 10)))
    fixed = [solved("sd7003", OperatingPoint(flow, cl=0.9, flap=f))["cd"] for f in range(-4, 11, 2)]

    assert 0 < chosen["flap"] <= 10
    assert chosen["cd"] < 1.01 * min(fixed)


@needs_xfoil
def test_xfoil_agrees_on_flaps_suction_and_compressible_drag():
    problem = problem_of(
        {"name": "flapped", "cl": 0.8, "reynolds": 5e5, "flap": 5, "band": 0},
        {"name": "fast", "cl": 0.4, "reynolds": 2e6, "mach": 0.55, "band": 0},
    )
    x, wanted = section("naca2410"), ["cd", "cp_min"]
    ours = AIRFOILS.evaluate(x, problem.brief, wanted, Fidelity.FINAL)
    theirs = AIRFOILS.verifier.verify(x, problem.brief, wanted).metrics

    for name, share in {"cd": 0.06, "cp_min": 0.06, "mach_critical": 0.02}.items():
        assert_allclose(ours[name], theirs[name], rtol=share, err_msg=name)
    assert_allclose(ours["angle"], theirs["angle"], atol=0.2)


def test_naca_0012_has_its_published_suction_and_critical_mach_number():
    found = solved("naca0012", OperatingPoint(Flow(6e6)), "cp_min")
    # Abbott and von Doenhoff: (v/V)² = 1.411. Sea water then boils at 21.7 m/s.
    assert found["cp_min"] == pytest.approx(-0.411, abs=0.006)
    assert found["mach_critical"] == pytest.approx(0.725, abs=0.01)
    assert found["cavitation_speed"] == pytest.approx(21.7, abs=0.2)


def test_the_critical_mach_number_does_not_depend_on_where_the_peak_was_measured():
    peak, machs = torch.tensor(-0.8), torch.tensor([0.0, 0.3, 0.5])
    critical = suction.critical_mach(suction.compressed(peak, machs), machs)

    assert_allclose(critical, critical[0].item(), rtol=1e-5)


def test_mach_number_brings_on_the_stall_and_costs_drag_as_in_xfoil():
    stalling = solved("naca0012", OperatingPoint(Flow(3e6, 0.3), 15), "cl_max", "cp_min")
    gliding = solved("e387", OperatingPoint(Flow(2e5, 0.3), 4))
    # XFOIL 6.99.
    assert stalling["cl_max"] == pytest.approx(1.48, abs=0.06)
    assert stalling["cd"] > 0.025 and stalling["mach_margin"] < 0  # XFOIL has 0.038
    assert gliding["ld"] == pytest.approx(67.9, rel=0.025)


def test_a_section_past_its_critical_mach_number_fails_any_brief():
    problem = problem_of({"cl": 0.3, "mach": 0.68}, default_limits=False)
    x = torch.cat([section("naca2408"), section("naca2415")])

    assert problem.feasible(problem.measure(x, Fidelity.FINAL)).tolist() == [True, False]


def test_a_start_with_no_points_holds_its_whole_working_range():
    brief = rdd.started("airfoil", "naca2412")
    problem, start = as_problem(brief), section("naca2412")
    lifts = [point.cl for point in operating_points(problem.brief)]
    sharper = problem.conform(start * torch.tensor([0.6, *[1] * 7] * 2 + [1, 1]))
    values = problem.measure(torch.cat([start, sharper]), Fidelity.FINAL)
    (stall,) = [column for column in values if column.startswith("cl_max_change")]

    assert min(lifts) <= 0.2 and max(lifts) >= 0.7 * 1.64
    assert problem.feasible(values).tolist() == [True, False]
    assert values[stall][1] < -0.02
    assert without_start(brief).content() == {"domain": "airfoil"}


def test_only_a_symmetric_start_is_held_symmetric():
    brief = rdd.started("airfoil", "naca0012")

    assert brief.settings == {"symmetric": 1}
    assert not without_start(brief).settings
    assert not rdd.started("airfoil", "naca1412").settings


def test_the_worst_loss_is_named():
    start = {"cd@dash": 0.005, "cd@climb": 0.01}
    sentence = improving.drawbacks({"cd@dash": 0.003, "cd@climb": 0.0123}, start)

    assert "climb" in sentence and "+23.0%" in sentence


def test_a_section_is_inspected_under_a_compressible_brief():
    problem = as_problem(rdd.amended("airfoil", conditions={"mach": 0.4}))
    views = problem.domain.views()
    section = views.read(views.library()["naca0012"]())
    panels = {p.title: p for p in views.inspect(section, problem.brief, {"angle": 2, "xfoil": 0})}
    lift = panels["Lift"].content.data[0]
    slope = (np.interp(2, lift.x, lift.y) - np.interp(-2, lift.x, lift.y)) / np.radians(4)
    assert slope == pytest.approx(2 * np.pi / np.sqrt(1 - 0.4**2), rel=0.08)
