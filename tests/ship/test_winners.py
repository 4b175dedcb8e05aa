"""The model of winners for ships: what it is told, its training data, and what it draws."""

import numpy as np
import pytest
import torch

import rdd_core as rdd
from rdd_core.domain import Fidelity
from rdd_core.hydro.resistance import COARSE
from rdd_core.problems.problem import Bound
from rdd_core.ship import response
from rdd_core.ship.briefs import frame_of
from rdd_core.ship.dataset import random_shapes
from rdd_core.ship.designs import SHAPE, joined, space_of
from rdd_core.ship.duty import Duty
from rdd_core.ship.first_guide import first_guide
from rdd_core.ship.guide import solve
from rdd_core.ship.metrics import parent_figures
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.winners.expectation import expected_shape
from rdd_core.ship.winners.random_briefs import brief_at
from rdd_core.ship.winners.solving import best_shapes
from rdd_core.ship.winners.statement import PLACE
from rdd_core.workflow import briefs


def words(brief):
    problem = briefs.as_problem(brief)
    bounds = [(bound.column, bound.sign, bound.level) for bound in problem.bounds]
    statement = problem.domain.training.winners.describe(problem.brief, bounds)
    return {name: value.item() for name, value in statement.items()}


@pytest.mark.parametrize("kind", ["tanker", "kayak"])
def test_a_random_brief_is_described_by_the_place_that_it_was_drawn_at(kind):
    rng = np.random.default_rng(0)
    place = rng.uniform(-1, 1, len(PLACE))
    told = words(brief_at(kind, place, rng))
    assert [told[name] for name in PLACE] == pytest.approx(place, abs=1e-3)
    assert [name for name in TYPES if told[name]] == [kind]


def test_limits_are_told_against_the_parent_in_whatever_words_they_were_given():
    own = parent_figures(space_of(frame_of(briefs.as_brief("tanker"))))
    limits = [f"km>={1.02 * own['km']}", f"lcb<={own['lcb'] - 2}"]
    told = words(rdd.amended("tanker", require=limits))
    assert (told["least_km_ratio"], told["most_lcb"]) == pytest.approx((1.02, -2), abs=1e-4)
    assert "least_lcb" not in told


@pytest.mark.parametrize("name", ["cutter", "workboat"])
def test_the_expected_winner_beats_the_parent_by_the_panel_method(name):
    brief = briefs.as_problem(rdd.amended(name, conditions={"band": 0})).brief
    space = space_of(frame_of(brief))
    duty = Duty.of(brief, space)
    shapes = np.zeros(len(SHAPE)), expected_shape(space, duty, brief)
    parent, expected = (solve(space, shape, duty, COARSE)[0].item() for shape in shapes)
    assert expected < 0.95 * parent


def test_gradients_find_different_winners_that_meet_a_new_limit():
    problem = briefs.as_problem("ship")
    guide = first_guide(problem.brief)
    level = guide.estimate(guide.centre[None], ["lcb"])["lcb"].item() - 0.5
    leanings = random_shapes(3, np.random.default_rng(0))
    shapes = best_shapes(guide, [Bound("lcb", -1, level, 0.1)], leanings)
    x = torch.tensor(joined(shapes, guide.space.frame)).float()
    exact = problem.measure(x, Fidelity.FINAL, ["lcb", "volume"])
    assert (exact["lcb"] < level + 0.1).all()
    assert exact["volume"].numpy() == pytest.approx(guide.space.frame.volume, rel=0.005)
    assert torch.pdist(problem.domain.signature(x)).min() > 0.2 * problem.domain.distinct


def test_a_response_is_solved_once_for_each_case(monkeypatch, tmp_path):
    def find(*case):
        cases.append(case)
        return response.Response(np.full(1, len(cases)), np.zeros(1))

    def kept(**conditions):
        duty = Duty.of(rdd.amended(brief, conditions=conditions), space)
        return response.kept_response(space, np.zeros(len(SHAPE)), duty, COARSE).slopes.item()

    cases, brief = [], briefs.as_brief("cutter")
    space = space_of(frame_of(brief))
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    monkeypatch.setattr(response, "find_response", find)
    assert [kept(), kept(kg=5), kept(knots=20), kept(band=0), kept()] == [1, 1, 2, 3, 1]
