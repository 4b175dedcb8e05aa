import pytest
import torch

import rdd_core as rdd
from rdd_core.briefs.loading import brief_from_toml, load_brief, preset_names
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.problems import baseline
from rdd_core.workflow import briefs

CPU = torch.device("cpu")


def problem_of(text):
    return briefs.as_problem(brief_from_toml(text.encode()))


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_survives_toml_and_completing_it_again(name):
    whole = briefs.as_problem(name).brief
    assert brief_from_toml(whole.to_toml().encode()) == whole
    assert briefs.as_problem(whole).brief == whole


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    text = load_brief("glider").to_toml()
    assert brief_from_toml(text.replace("\n", "\r\n").encode("utf-8-sig")) == load_brief("glider")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('domain = "wing"', "Unknown domain 'wing'"),
        ("domain = airfoil", "not valid TOML"),
        ('format = 2\ndomain = "airfoil"', "upgrade"),
        ("name = 'x'", "domain: this is missing"),
        ('domain = "airfoil"\nlimits = 3', "limits: this must be a list"),
        ('domain = "airfoil"\nlocked = {te_gap = [1]}', "te_gap: this must be a number"),
        ('domain = "airfoil"\npoints = [{weight = 0}]', "row 1, weight: this must be over 0"),
        ('domain = "airfoil"\npoints = [{name = "a@b"}]', "made of letters"),
        ('domain = "airfoil"\nobjectives = [{metric = "cd", goal = "low"}]', "not 'low'"),
        ('domain = "airfoil"\nlimit = []', "limit: a brief has no such entry"),
        (
            'domain = "airfoil"\nlimits = [{metric = "thicknes", min = 0.1}]',
            "nearest are thickness",
        ),
        ('domain = "airfoil"\nlimits = [{metric = "cm"}]', "needs a min or a max"),
        ('domain = "airfoil"\nlimits = [{metric = "cm", min = 1, max = 0}]', "min 1.0 over max"),
        ('domain = "airfoil"\nlimits = [{metric = "cm", min = nan}]', "finite"),
        ('domain = "airfoil"\nlimits = [{metric = "cm@climb", min = 0}]', "'climb'"),
        ('domain = "airfoil"\nlimits = [{metric = "thickness@33", min = 0}]', "between 0 and 1"),
        ('domain = "airfoil"\npoints = [{cl = 1, angle = 2}]', "both cl and an angle"),
        ('domain = "airfoil"\npoints = [{reynolds = "high"}]', "must be a number"),
        ('domain = "airfoil"\npoints = [{cl = 1}, {cl = 0}]', "name of its own"),
        ('domain = "airfoil"\npoints = [{cl = true}]', "must be a number"),
        ('domain = "airfoil"\npoints = [{weight = 1e308}]', "weight is at most"),
        ('domain = "airfoil"\nlimits = [{metric = "thickness", min = 12}]', "outside the range"),
        ('domain = "airfoil"\npoints = [{cl = 0.5}]\ntargets = {cl = 0.8}', "operating point's"),
        (
            'domain = "airfoil"\nlimits = [{metric = "thickness", min = 0.1}]\n'
            "targets = {thickness = 0.08}",
            "both the limit thickness ≥ 0.1 and the target",
        ),
        (
            'domain = "airfoil"\nlimits = [{metric = "te_gap", min = 0.01}]\nlocked = {te_gap = 0}',
            "te_gap fixed at 0",
        ),
        ('domain = "hull"\nlimits = [{metric = "gm", max = 0.1}]', "default limit gm ≥ 0.15"),
        ('domain = "airfoil"\npareto = true', "two objectives"),
        ('domain = "airfoil"\nlocked = {chord = 1}', "Unknown parameter 'chord'"),
        ('domain = "hull"\ntargets = {draft = 3, depth = 2}', "less than the depth"),
        ('domain = "hull"\ntargets = {beam = -3}', "outside the range"),
        ('domain = "hull"\npoints = [{speed = 3, froude = 0.2}]', "not both"),
    ],
)
def test_a_bad_brief_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        problem_of(text)


def test_a_limit_holds_at_every_point_and_an_objective_is_the_weighted_mean():
    problem = problem_of("""
        domain = "airfoil"
        points = [{name = "a", angle = 0, weight = 3}, {name = "b", angle = 6}]
        objectives = [{metric = "cd", goal = "minimize"}]
        limits = [{metric = "cl", max = 0.7}, {metric = "te_curvature", max = 1}]
    """)
    x = torch.tensor(briefs.find_design(problem.domain, "naca2412").parameters).float()
    found = problem.measure(x, Fidelity.FINAL, problem.reported_columns())
    assert problem.objective(found) == found["band_cd"]
    for name in ("cd", "band_cd"):
        assert found[name] == pytest.approx(
            (3 * found[f"{name}@a"] + found[f"{name}@b"]).item() / 4
        )
    broken = [b.label for b in problem.bounds if b.slack(found) < 0]
    assert 3 * found["cl@a"] + found["cl@b"] < 4 * 0.7 and broken == ["cl@b ≤ 0.7"]


def test_default_limits_give_way_to_the_briefs_own():
    def limits(text):
        return {(b.column, b.level) for b in problem_of(f'domain = "hull"\n{text}').bounds}

    assert {("gm", 0.15), ("volume_ratio", 0.003)} <= limits("")
    own = limits('limits = [{metric = "gm", min = 0.02}, {metric = "volume", min = 1}]')
    assert {("gm", 0.02), ("deck_ratio", 0.96)} <= own and not {
        ("gm", 0.15),
        ("volume_ratio", 0.003),
    } & own
    assert {name for name, _ in limits("default_limits = false")} == {"violation", "draft_ratio"}


def test_a_limit_at_one_point_leaves_the_default_at_the_others():
    problem = briefs.as_problem(rdd.amended("glider", require=["confidence@fast>=0.5"]))
    levels = {b.column: b.level for b in problem.bounds if b.column.startswith("confidence")}
    assert levels == {"confidence@fast": 0.5, "confidence@cruise": 0.8, "confidence@thermal": 0.8}


@pytest.mark.parametrize(
    ("name", "given", "replaced"),
    [
        ("airfoil-paper", {"cl": 0.8}, "angle"),
        ("glider", {"angle": 2}, "cl"),
        ("wind-turbine", {"cl": 1.0}, "angle_of"),
        ("hull", {"speed": 2}, "froude"),
        ("kayak", {"froude": 0.3}, "knots"),
    ],
)
def test_a_condition_replaces_its_other_forms(name, given, replaced):
    for point in briefs.as_problem(rdd.amended(name, conditions=given)).brief.points:
        assert given.items() <= point.conditions.items() and replaced not in point.conditions


def test_the_reward_is_in_spreads_of_the_training_data_and_penalises_broken_limits():
    free = baseline.of(briefs.as_problem("airfoil"), CPU)
    tight = baseline.of(briefs.as_problem(rdd.amended("airfoil", require=["thickness>=0.11"])), CPU)
    x, values = free.sample
    gains = free.reward.fitness(values).gains[: baseline._SCALING]
    assert gains.median() == pytest.approx(0, abs=0.01)
    assert gains.std() == pytest.approx(1, abs=0.15)
    thickness = tight.sample[1]["thickness"]
    loss = free.reward(x) - tight.reward(x)
    assert (loss[thickness < 0.11] > 0).all()
    assert loss[thickness > 0.111].abs().max() < 1e-4


def test_a_cost_that_is_positive_in_training_can_be_taken_through_zero():
    reward = baseline.of(briefs.as_problem(rdd.amended("airfoil", minimize=["area"])), CPU).reward
    values = {column: torch.ones(4) for column in reward.problem.columns}
    gains = reward.fitness(values | {"area": torch.tensor([0.2, 0.1, 0.05, -0.01])}).gains[:, 0]
    assert (gains.diff() > 0).all()
    assert gains.diff()[0].item() == pytest.approx(gains.diff()[1].item(), rel=1e-3)
