"""Ship-D hulls under the panel method: its estimate, its verdict, and the speeds of a brief."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

import rdd_core as rdd
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.hull import estimate, metrics
from rdd_core.hull.export import shipd_csv
from rdd_core.hull.parameters import LOA
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro.resistance import SOLVER
from rdd_core.hydro.water import KNOT
from rdd_core.workflow.briefs import as_problem


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(12, np.random.default_rng(11), ship_like=True)


def measured(hulls, wanted, **conditions):
    brief = as_problem(rdd.amended("hull", conditions=conditions)).brief
    return metrics.measure(hulls, brief, wanted, Fidelity.FINAL)


def test_the_estimate_follows_the_panel_method(hulls):
    problem = as_problem("hull")
    names = ["resistance", "friction_resistance"]
    solved = problem.domain.verifier.verify(torch.tensor(hulls), problem.brief, names).metrics
    for fidelity in Fidelity:
        found = metrics.measure(hulls, problem.brief, names, fidelity)
        assert found[names[1]] == pytest.approx(solved[names[1]].numpy(), rel=0.05)
        assert np.median(abs(found[names[0]] / solved[names[0]].numpy() - 1)) < 0.2
        assert spearmanr(found[names[0]], solved[names[0]]).statistic > 0.85


def test_a_blunt_stern_is_charged_for(box):
    fine = {"Lb": 0.4, "Ls": 0.45, "Bs": 0.0, "Bc_trans": 0.0, "Dd": 0.06}
    tapered, square = box(**fine), box(**fine | {"Ls": 0.0, "Bs": 1.0, "Bc_trans": 0.2})
    names = ["resistance", "friction_resistance", "wave_resistance"]
    total, friction, waves = measured(np.array([tapered, square]), names, froude=0.1).values()
    form = ((total - waves) / friction)[:, 0]
    assert form[1] > form[0] + 0.3


def test_the_three_forms_of_a_speed_agree(hulls):
    lwl = measured(hulls[:1], ["waterline"])["waterline"].item()
    forms = {"speed": 2.5, "knots": 2.5 / KNOT, "froude": 2.5 / np.sqrt(9.81 * lwl)}
    found = [measured(hulls[:1], ["power"], **{form: forms[form]})["power"] for form in forms]
    assert np.ravel(found) == pytest.approx(found[0].item(), rel=1e-3)


def test_power_and_allowance_follow_the_settings(hulls):
    names = ["resistance", "power", "delivered_power", "wetted_area"]
    bare = measured(hulls, names, speed=2.0, allowance=0, efficiency=0.5, sea_margin=0.2)
    assert bare["power"] == pytest.approx(2 * bare["resistance"])
    assert bare["delivered_power"] == pytest.approx(2.4 * bare["power"])
    added = measured(hulls, names, speed=2.0, allowance=1e-3)["resistance"] - bare["resistance"]
    assert np.median(added[:, 0] / bare["wetted_area"]) == pytest.approx(1.025 * 2, rel=0.05)


@pytest.mark.parametrize("conditions", [{"speed": 25}, {"knots": 0.1}, {"froude": 0.9}])
def test_a_speed_that_is_not_modelled_is_refused(conditions):
    with pytest.raises(InputError, match="outside the range that is modelled"):
        as_problem(rdd.amended("hull", conditions=conditions))


def test_an_upper_limit_on_fullness_does_not_free_the_displacement():
    def is_guarded(requirement):
        bounds = as_problem(rdd.amended("hull", require=[requirement])).bounds
        return "volume_ratio" in {bound.column for bound in bounds}

    assert is_guarded("block_coefficient<=0.5") and not is_guarded("volume>=2")


def test_finalists_are_ranked_by_the_panel_method():
    table = rdd.generate("hull", count=6, candidates=4, verify=6).table
    best = table[table["feasible"]]
    assert (best["solver"] == SOLVER).all() and best["resistance"].is_monotonic_increasing
    assert (best["resistance"] != best["estimate"]).all()


def test_the_papers_sum_keeps_its_own_label_and_has_a_checked_figure_beside_it():
    run = rdd.generate("hull-paper", count=3, candidates=4, verify=1)
    best, solvers = run.table.iloc[0], run.record.verified_solvers
    assert best["solver"] == solvers["resistance_sum"] == metrics.THIN_SHIP
    assert solvers["resistance"] == SOLVER and SOLVER in run.verdict()


def test_analyze_solves_rows_at_a_speed_and_estimates_the_papers_conditions(hulls, tmp_path):
    large = hulls[:1].copy()
    large[:, LOA] = 100
    (tmp_path / "a.csv").write_bytes(shipd_csv(large))
    (solved,) = rdd.analyze(tmp_path / "a.csv", conditions={"knots": 15, "draft": 4})
    assert solved["solver"] == SOLVER and solved["draft"] == pytest.approx([4])
    assert solved["resistance"][0][0] > solved["wave_resistance"][0][0] > 0
    (estimated,) = rdd.analyze(tmp_path / "a.csv")
    assert estimated["solver"].startswith(estimate.NAME) and estimated["resistance_sum"] > 0
