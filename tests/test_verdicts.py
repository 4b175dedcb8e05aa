"""A design has one verdict, by the best solver that has measured it; gains are by one solver."""

from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import rdd_core as rdd
from rdd_core.cli import main
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verification
from rdd_core.method.correction import Correction
from rdd_core.reports import charts, comparison
from rdd_core.reports.series import Series
from rdd_core.results import comparing
from rdd_core.results.verdicts import compare_best
from rdd_core.results.verifying import verify
from rdd_core.runtime.progress import silent
from rdd_core.workflow.briefs import as_problem, find_design


@pytest.fixture(scope="module")
def run():
    brief = rdd.amended("airfoil", require=["cm>=-0.15"], conditions={"band": 0})
    return rdd.generate(brief, count=24, candidates=4, seed=1, verify=0)


def answering(domain, change, fails=lambda design: False):
    """A verifier that gives the final solver's figures, changed."""

    def answer(x, brief, wanted):
        found = domain.evaluate(x.float(), brief, {*wanted, "ld"}, Fidelity.FINAL)
        failures = ["no convergence" if fails(design) else "" for design in x]
        failed = torch.tensor([bool(failure) for failure in failures])[:, None]
        metrics = {name: v.masked_fill(failed, torch.nan) for name, v in change(found).items()}
        return Verification(metrics, failures)

    return answer


def doubled(found):
    return {"ld": 2 * found["ld"]}


def gain(run):
    versus = compare_best(run.table.iloc[0], run.record)
    return versus.ours / versus.theirs


def test_a_kinder_verifier_adds_nothing_to_the_gain_on_the_training_data(run, use_verifier):
    use_verifier(run.problem.domain, answering(run.problem.domain, doubled))
    verified = verify(run, 2, silent)

    assert gain(verified) == pytest.approx(gain(run), rel=1e-4)
    assert verified.verdict().count("Oracle") == 2 and "NeuralFoil" not in verified.verdict()


def test_without_the_verifiers_figure_to_beat_both_figures_are_estimates(run, use_verifier):
    use_verifier(run.problem.domain, answering(run.problem.domain, doubled))
    verified = verify(run, 2, silent)
    stored = rdd.Run(verified.table, verified.record.changed(training=run.record.training))

    assert gain(stored) == pytest.approx(gain(run)) and "By NeuralFoil" in stored.verdict()


@pytest.mark.parametrize("start_fails", [True, False])
def test_a_start_is_compared_by_a_solver_that_has_both_designs(start_fails, use_verifier):
    brief = rdd.started(rdd.amended("airfoil", conditions={"angle": 0, "band": 0}), "naca2412")
    run = rdd.generate(brief, count=4, candidates=4, verify=0)
    domain, start = run.problem.domain, run.problem.start(torch.device("cpu"))[0]

    def fails(design):
        return torch.allclose(design.float(), start) == start_fails

    use_verifier(domain, answering(domain, lambda found: {"cd": 2 * found["cd"]}, fails))
    assert gain(verify(run, 4, silent)) == pytest.approx(gain(run), rel=1e-4)


def test_compared_designs_get_the_verifiers_verdict(run, use_verifier):
    domain, designs = run.problem.domain, run.designs([0, 1])
    reference = torch.tensor(designs.parameters[1])
    pitching = answering(
        domain,
        lambda found: doubled(found) | {"cm": found["cm"] - 1},
        lambda design: torch.equal(design, reference),
    )
    use_verifier(domain, pitching)
    figures = comparison.figures(comparing.evaluate(run.problem, designs, verify=True), True)

    assert figures.loc["Meets the brief"].tolist() == ["no", "not confirmed"]
    estimated = run.table["objective"][0] / run.table["objective"][1] - 1
    assert figures.loc["Against the reference"].iloc[0].startswith(f"{estimated:.1%} better")


def test_a_verified_front_has_no_unverified_member(use_verifier):
    run = rdd.generate(
        rdd.amended("airfoil-paper", maximize=["cl"], minimize=["cd"]), count=30, verify=0
    )
    domain = run.problem.domain
    use_verifier(domain, answering(domain, lambda found: {"cd": found["cd"] + 1}))
    verified = verify(run, 4, silent)

    assert set(verified.table["solver"][verified.table["pareto"]]) == {"Oracle"}
    each, table = Series("run", verified, "key", "#000000"), verified.table
    drawn = {t.name: len(t.x) for t in charts.scatter(each, table["cl"], table["cd"], []).data}
    assert drawn["Not verified"] == (table["feasible"] & (table["solver"] != "Oracle")).sum()


def test_the_plot_of_the_training_data_agrees_with_the_verdict(run):
    sample = comparing.training_run(run.problem)
    rare = sample.record.training.model_copy(update={"meet_brief": 3})
    sample = rdd.Run(sample.table.assign(feasible=False), sample.record.changed(training=rare))
    star = charts.boxes([Series("Training", sample, "key", "#000000")], False).data[-1]

    assert "3 of 38,000 comply" in star.x[0] and star.y[0] == run.record.training.best


def test_when_nothing_meets_the_brief_rank_1_is_the_closest_and_export_says_so(tmp_path, capsys):
    brief = rdd.amended("airfoil", require=["thickness>=0.6"]).changed(default_limits=False)
    unguided = {"model": "pretrained", "candidates": 1, "verify": 0}
    table = rdd.generate(brief, count=12, **unguided, out=tmp_path / "run").table

    assert table["thickness"][0] == table["thickness"][table["unmet"] == "thickness ≥ 0.6"].max()
    assert main(["export", str(tmp_path / "run"), "--out", str(tmp_path / "files")]) == 0
    assert "Rank 1 breaks thickness ≥ 0.6" in capsys.readouterr().err
    assert (tmp_path / "run" / "designs.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("lacking", [[], ["rank"]])
def test_a_table_that_a_spreadsheet_sorted_still_exports_by_rank(run, lacking, tmp_path):
    run.save(tmp_path)
    table = pd.read_csv(tmp_path / "designs.csv", dtype=str).drop(columns=lacking)
    table.sort_values("upper_3").to_csv(tmp_path / "designs.csv", index=False)

    assert rdd.export(tmp_path, top=3) == rdd.export(run, top=3)


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_many_points_raise_no_warning():
    points = [{"name": f"p{index}", "cl": 0.2 + index / 50} for index in range(32)]
    problem = as_problem(rdd.Brief(domain="airfoil", points=points))
    found = comparing.evaluate(problem, find_design(problem.domain, "e387"))

    assert found.table["cl@p31"][0] == pytest.approx(0.82, abs=0.01)


def test_optimize_with_nothing_to_verify_never_asks_the_verifier(run, use_verifier):
    use_verifier(run.problem.domain, lambda *_: pytest.fail("The verifier was asked"), 0.001)
    found = rdd.optimize(run.problem.brief, count=4, effort=0.01, verify=0)

    assert set(found.table["verification"]) == {""}


def test_the_correction_learns_a_smooth_error_and_doubts_what_is_far_away(run, use_verifier):
    problem, domain = run.problem, run.problem.domain
    correction = Correction(problem, SimpleNamespace(cost=lambda *_: 0), torch.device("cpu"))
    uncorrected = correction.measure

    def biased(x, brief, wanted):
        """The estimate that a correction starts from, plus an error that grows with camber."""
        camber = domain.evaluate(x, brief, ["camber"], Fidelity.FAST)["camber"]
        ld = uncorrected(x)["ld"] + 10 + 400 * camber
        return Verification({"ld": ld[:, None]}, [""] * len(x))

    use_verifier(domain, biased)
    learned = Correction(problem, domain.verifier, torch.device("cpu"))
    x = torch.tensor(run.designs().parameters).float()
    errors = learned.learn(x)["ld"] - uncorrected(x)["ld"]
    near, far = 1.002 * x, 0.2 * x[:1]
    misses = learned.measure(near)["ld"] - biased(near, problem.brief, ()).metrics["ld"][:, 0]

    assert misses.abs().median() < 0.5 * errors.std() < 0.1 * errors.median()
    assert (
        learned.measure(far)["ld"] < uncorrected(far)["ld"] + errors.median() - 0.3 * errors.std()
    )
