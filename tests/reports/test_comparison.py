"""The answer that Compare opens with."""

import numpy as np
import pytest

import rdd_core as rdd
from rdd_core.briefs.schema import parse_brief
from rdd_core.reports import comparison
from rdd_core.results import comparing, scoring
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_problem

NAMES = ["A", "B", "C"]
BRIEF = {
    "domain": "airfoil",
    "points": [{"name": "cruise", "cl": 0.3, "band": 0}, {"name": "climb", "cl": 0.7, "band": 0}],
    "objectives": [{"metric": "cd", "goal": "minimize"}],
    "limits": [{"metric": "thickness", "min": 0.1}, {"metric": "te_curvature", "max": 50}],
}


@pytest.fixture(scope="module")
def section():
    """One real section, three times over, for the tests to write their own figures into."""
    problem = as_problem(parse_brief(BRIEF))
    views = problem.domain.views()
    parameters = views.read(views.library()["naca2412"]()).parameters
    return comparing.evaluate(problem, Designs(NAMES, np.repeat(parameters, 3, axis=0)))


def compared(section, cruise, climb, thickness=(0.12, 0.12, 0.12), **columns):
    mean = np.mean([cruise, climb], axis=0)
    drags = {"cd@cruise": cruise, "cd@climb": climb, "cd": mean, "objective": mean}
    table = section.table.assign(**drags, thickness=thickness, **{"estimate": mean} | columns)
    return scoring.judge(rdd.Run(table, section.record))


def test_the_best_is_set_against_the_next_and_its_losses_are_named(section):
    run = compared(section, [0.007, 0.004, 0.005], [0.009, 0.005, 0.005], (0.12, 0.11, 0.13))
    best, _, gain, losses = comparison.answer(run, NAMES, with_reference=False)
    assert best.startswith("B is best") and "10.0% better than C" in gain
    assert "0.11 against 0.13" in losses and "climb" not in losses and "cruise" not in losses


def test_a_reference_that_is_better_is_said_to_be(section):
    run = compared(section, [0.007, 0.004, 0.004], [0.009, 0.007, 0.006])
    best, _, gain, losses = comparison.answer(run, NAMES, with_reference=True)
    assert best.startswith("B is best") and "10.0% worse than C" in gain
    assert "climb, 0.007 against 0.006" in losses


def test_a_design_that_breaks_a_limit_does_not_win_and_its_limit_is_shown(section):
    run = compared(section, [0.003, 0.004, 0.005], [0.003, 0.004, 0.005], (0.08, 0.12, 0.12))
    assert comparison.leader(run, with_reference=False) == 1
    first = comparison.limits(run)[0].squeeze()
    assert first.name.endswith("at least 0.1") and first.tolist() == ["✗ 0.08", "✓ 0.12", "✓ 0.12"]


def test_designs_of_two_solvers_are_ranked_by_the_one_that_has_both(section):
    drags, solvers = [0.003, 0.005, 0.006], ["XFOIL", *section.table["solver"][1:]]
    run = compared(section, drags, drags, solver=solvers, estimate=[0.008, 0.005, 0.006])
    assert comparison.leader(run, with_reference=False) == 1
