"""Ties between columns, and limits that are formulas of them."""

import numpy as np
import pandas as pd
import pytest
import torch

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.formulas import parse_formula
from rdd_core.domain import Fidelity
from rdd_core.problems.measurements import measured_objectives
from rdd_core.workflow.briefs import as_problem

NAMES = ["a", "b", "c"]


def with_strength(x, names=NAMES):
    table = pd.DataFrame(x, columns=names)
    return table.assign(strength=table.to_numpy() @ np.arange(1.0, len(names) + 1) + 0.5)


def ties(table):
    return registry.find(rdd.from_data(table, maximize="strength").domain).own_data.card.ties


def conformed(brief, count=200):
    problem = as_problem(brief)
    low, high = problem.domain.views().ranges()
    x = np.random.default_rng(5).uniform(low, high, (count, len(low)))
    return problem.conform(torch.tensor(x)).numpy()


@pytest.fixture(scope="module")
def mix():
    return with_strength((100 * np.random.default_rng(0).dirichlet([3, 3, 3], 30)).round(1))


@pytest.mark.parametrize(
    ("text", "spelling", "value"),
    [
        ("WATER / ( fly_ash+mass (kg) )", "water/(Fly Ash + mass (kg))", 0.25),
        ("-water^2 − 2*3*fly ash/6", "-water^2 - 2*3*Fly Ash/6", -7),
        ("water-water-water", "water - water - water", -2),
        ("1e2*water**-1", "100*water^-1", 50),
    ],
)
def test_a_formula_has_the_usual_meaning_and_one_spelling(text, spelling, value):
    columns = {"water": 2.0, "Fly Ash": 3.0, "mass (kg)": 5.0}
    formula = parse_formula(text, columns)

    assert (formula.text, formula.value(columns)) == (spelling, value)
    assert parse_formula(spelling, columns) == formula


@pytest.mark.parametrize(
    "text",
    ["abs(a)", "a.real+1", "a+", "(a", "a b", "a/0", "a^a", "1+2", "a*9^999", "(" * 99 + "a"],
)
def test_anything_else_is_refused(text):
    with pytest.raises(rdd.InputError):
        parse_formula(text, NAMES)


@pytest.mark.parametrize("seed", range(3))
def test_sums_products_and_loose_ties_are_found_and_chance_is_not(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(1, 4, (3, 60))
    shares = 100 * np.column_stack([a, b, c]) / (a + b + c)[:, None]
    mistyped = shares.round(1) + np.eye(60, 3, 2) * 8

    def found(*columns):
        table = with_strength(np.column_stack([*columns, rng.random(60)]), [*NAMES, "free"])
        return [(tie.formula, tie.level) for tie in ties(table)]

    assert found(shares.round(1)) == found(mistyped) == [("a + b + c", 100)]
    assert found(a, b, a * b) == [("a*b/c", 1)]
    assert found(a, 25.4 * a, c) == [("25.4*a - b", 0)]
    assert found(a, b, 10 - a - b + rng.normal(0, 0.2, 60)) == [("a + b + c", None)]
    assert found(a, b, c) == []


def test_designs_keep_an_exact_tie_unless_the_user_frees_them(mix):
    brief = rdd.from_data(mix, maximize="strength", locked={"a": 25.0}, require=["b/c>=0.7"])
    a, b, c = conformed(brief).T
    free = conformed(rdd.from_data(mix, maximize="strength", ties=False))

    assert a + b + c == pytest.approx(100, abs=1e-7) and set(a) == {25} and (b / c >= 0.7).all()
    assert np.ptp(free.sum(1)) > 50


def test_a_loose_mix_keeps_proportions_that_its_rows_have():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 4, (2, 200))
    a, b = a[a / b > 0.5], b[a / b > 0.5]
    table = with_strength(np.column_stack([a, b, 10 - a - b + rng.normal(0, 0.2, len(a))]))
    problem = as_problem(rdd.from_data(table, maximize="strength"))
    x = torch.tensor([[2.1, 3.5, 4.4], [1.6, 3.5, 4.9]], dtype=torch.float64)

    assert (problem.measure(x, Fidelity.FINAL)["odd_proportions"] > 0).tolist() == [False, True]


def test_whole_shares_stay_whole():
    parts = np.random.default_rng(0).multinomial(20, [0.3, 0.3, 0.4], 40)
    x = conformed(rdd.from_data(with_strength(parts), maximize="strength"))

    assert (x == x.round()).all() and (x.sum(1) == 20).all()


def test_a_formula_can_be_held_at_one_value(mix):
    problem = as_problem(rdd.from_data(mix, maximize="strength", require=["a/b>=0.9", "a/b<=0.9"]))
    values = problem.measure(torch.tensor(conformed(problem.brief)), Fidelity.FINAL, ["a/b"])

    assert values["a/b"].numpy() == pytest.approx(0.9, abs=1e-4)


def test_a_formula_of_an_output_judges_rows_by_what_was_measured(mix):
    problem = as_problem(rdd.from_data(mix, maximize="strength", require=["strength/b>=7"]))

    assert measured_objectives(problem).isfinite().tolist() == list(mix["strength"] / mix["b"] >= 7)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"require": ["a+b>=900"]}, "it goes from"),
        ({"require": ["a/b>=2", "A / B<=1"]}, "No design can meet both"),
        ({"locked": {"a": 50.0, "b": 50.0}}, "tie in the data"),
        ({"require": ["a/(b+d)<=1"]}, "Unknown column 'd'"),
    ],
)
def test_a_formula_that_nothing_can_meet_is_refused(mix, changes, cause):
    with pytest.raises(rdd.InputError, match=cause):
        rdd.from_data(mix, maximize="strength", **changes)


def test_proposals_obey_the_brief_and_their_sheet_says_what_to_expect(mix, tmp_path):
    brief = rdd.from_data(mix, maximize="strength", require=["c/(a+b)<=1"])
    rdd.propose(brief, count=3, out=tmp_path / "next.csv")
    sheet = pd.read_csv(tmp_path / "next.csv")
    truth = with_strength(sheet[NAMES].to_numpy())["strength"]

    assert sheet[NAMES].sum(axis=1).tolist() == pytest.approx([100] * 3)
    assert (sheet["c"] <= 50).all() and (sheet["extrapolation"] <= 1).all()
    assert (abs(sheet["strength_predicted"] - truth) < 3 * sheet["strength_uncertainty"]).all()
    assert truth.max() > mix.query("c <= a + b")["strength"].max()


def test_proposals_serve_a_target_and_a_trade(mix):
    aimed = rdd.from_data(mix, outputs=["strength"], targets={"strength": 210.0})
    traded = rdd.amended(aimed.changed(targets={}), minimize=["c"], maximize=["strength"])
    at_target, on_front = (
        with_strength(rdd.propose(brief, count=2).parameters) for brief in (aimed, traded)
    )

    assert at_target["strength"].tolist() == pytest.approx([210, 210], abs=2)
    for _, row in on_front.iterrows():
        assert not ((mix["c"] < row["c"]) & (mix["strength"] > row["strength"])).any()
