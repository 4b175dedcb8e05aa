"""How an airfoil brief is read, and that its winners are winners by the product's own solver."""

import math

import numpy as np
import pytest
import torch

import rdd_core as rdd
from rdd_core.airfoil import dataset
from rdd_core.airfoil.winners import random_briefs, solving
from rdd_core.airfoil.winners.statement import describe
from rdd_core.briefs.schema import parse_brief
from rdd_core.diffusion import codec
from rdd_core.domain import Fidelity
from rdd_core.method.stages import Search, _starting_designs
from rdd_core.search.diversity import distinct
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

PLANK = {
    "domain": "airfoil",
    "points": [
        {"name": "slow", "cl": 0.8, "reynolds": 3e5},
        {"name": "fast", "cl": 0.25, "reynolds": 5e5, "weight": 3},
    ],
    "objectives": [{"metric": "cd", "goal": "minimize"}],
    "limits": [{"metric": "cm", "min": -0.02}, {"metric": "thickness@0.8", "min": 0.03}],
    "targets": {"thickness": 0.11},
}


def problem_of(**entries):
    return as_problem(parse_brief(PLANK | entries))


def statement_of(problem):
    return describe(problem.brief, [(b.column, b.sign, b.level) for b in problem.bounds])


def test_weights_limits_and_sizes_are_stated():
    found = {name: v[0].tolist() for name, v in statement_of(problem_of()).items()}
    assert found["aim_cd"] == [0.5, 1.5]
    assert found["cm_min"] == pytest.approx([-0.02, -0.02])
    assert found["middle_spar_station"] + found["middle_spar_min"] == pytest.approx([0.8, 0.03])
    assert found["thickness"] == pytest.approx([0.11]) and "thickness_min" not in found


def test_a_least_glide_ratio_is_stated_as_the_most_drag_at_its_own_point():
    limits = [{"metric": "ld@slow", "min": 80}, {"metric": "cd@slow", "max": 0.02}]
    slow, fast = statement_of(problem_of(limits=limits))["log_cd_max"][0].tolist()
    assert math.exp(slow) == pytest.approx(0.8 / 80) and math.isnan(fast)


def test_the_solver_of_training_briefs_agrees_with_the_products(monkeypatch):
    problem, generator = problem_of(), torch.Generator().manual_seed(0)
    library = torch.tensor(problem.domain.dataset().parameters).float()
    drawn = random_briefs.draw(1, library, generator)
    nothing = {n: torch.full_like(v[:, :2], torch.nan) for n, v in drawn.stated.items()}
    offsets = {name: torch.full((1, 2), torch.nan) for name in drawn.offsets}
    briefs = random_briefs.RandomBriefs(
        nothing | statement_of(problem), offsets, drawn.sections, torch.tensor([False])
    )
    monkeypatch.setattr(solving, "_FROM_LIBRARY", solving._Plan(10, 70, 0.35))

    x = solving.solve(briefs, codec.whitening(library), None, generator)[1][0]

    x = x[x.isfinite().all(1)]
    values = problem.measure(x, Fidelity.FINAL)
    blends = problem.conform(library[:300])
    rivals = problem.measure(blends, Fidelity.GUIDE)
    assert problem.feasible(values).any()
    assert (
        problem.objective(values).max() < problem.objective(rivals)[problem.feasible(rivals)].min()
    )
    assert len(distinct(problem.domain.signature(x), problem.domain.distinct)) >= 2


def test_one_command_trains_a_model_that_generate_takes(tmp_path, monkeypatch):
    few = dataset.Library([], as_problem("airfoil").domain.dataset().parameters[:80], {})
    monkeypatch.setattr(dataset, "library", lambda: few)
    monkeypatch.setattr(solving, "_TOLERANCE", np.inf)  # so few steps meet no brief
    monkeypatch.setattr(type(as_problem("airfoil").domain.training.winners), "rounds", (0.5, 0.5))
    for plan in ("_FROM_LIBRARY", "_FROM_MODEL"):
        monkeypatch.setattr(solving, plan, solving._Plan(1, 2, 0.3))

    folder = rdd.train("airfoil", denoiser="winners", briefs=16, steps=4, out=tmp_path / "model")

    run = rdd.generate(model=folder, count=4, candidates=1, verify=0)
    assert run.record.model == str(folder) and run.table["objective"].notna().all()


def test_only_a_model_of_winners_takes_a_number_of_briefs():
    with pytest.raises(rdd.InputError, match="--denoiser winners"):
        rdd.train("airfoil", briefs=100)
    with pytest.raises(rdd.InputError, match="no model of winners"):
        rdd.train("hull", denoiser="winners")


def test_the_usual_model_is_the_winners_and_a_few_steps_beat_the_librarys_many():
    brief = "airfoil"
    usual, library = (rdd.generate(brief, count=8, model=m, verify=0) for m in (None, "pretrained"))
    assert usual.record.model == "airfoil-winners" and usual.table["feasible"].mean() > 0.7
    assert usual.table["objective"].median() > library.table["objective"].median()


def test_a_search_from_the_winners_leads_with_different_shapes():
    run = rdd.optimize("airfoil", count=12, effort=0.1, verify=0)
    domain, top = run.problem.domain, torch.tensor(run.designs(range(3)).parameters)
    assert run.table["feasible"].all()
    assert len(distinct(domain.signature(top), 0.99 * domain.distinct)) == 3


def test_a_brief_that_the_winners_do_not_know_is_not_trusted_to_them():
    brief = rdd.amended("airfoil", maximize=["thickness"])
    setup = set_up(brief, SamplingOptions(model="winners"))
    search = Search(setup)
    assert not setup.starts_near_best and search.setup.prior is None
    assert search.stages(1, True, None)[0][0] == "Fine-tuning"
    assert _starting_designs(setup)[1] is setup.baseline.starts
