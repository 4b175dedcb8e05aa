"""The verbs, through the command line wherever it reaches."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import xfoil
from rdd_core.cli import main
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verification
from rdd_core.hull.export import shipd_csv
from rdd_core.method import generation
from rdd_core.method.stages import Search
from rdd_core.results import novelty
from rdd_core.results.store import load_run
from rdd_core.results.verifying import verify
from rdd_core.runtime import storage
from rdd_core.runtime.progress import silent
from rdd_core.runtime.storage import ROOT
from rdd_core.workflow import briefs
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

CUTTER = ROOT / "assets/shipd/cutter.toml"
OF_THE_LIBRARY = {"model": "pretrained", "count": 60, "seed": 1, "verify": 0}


def command(*words):
    return main([str(word) for word in words])


@pytest.fixture(scope="module")
def guided():
    return rdd.generate("airfoil-paper", **OF_THE_LIBRARY)


def test_guidance_lifts_airfoils_above_the_training_data_and_a_seed_repeats_it(guided):
    plain = rdd.generate("airfoil-paper", candidates=1, **OF_THE_LIBRARY)
    training = guided.record.training
    assert plain.table["objective"].median() == pytest.approx(training.median, rel=0.3)
    assert guided.table["objective"].median() > training.best
    assert guided.table.equals(rdd.generate("airfoil-paper", **OF_THE_LIBRARY).table)


def test_a_run_is_saved_whole_and_exported_by_rank(guided, tmp_path):
    guided.save(tmp_path / "run")
    again = load_run(tmp_path / "run")
    pd.testing.assert_frame_equal(again.table, guided.table, check_dtype=False)
    assert again.record == guided.record
    assert command("export", tmp_path / "run", "--top", 11, "--out", tmp_path / "files") == 0
    analysed = rdd.analyze(tmp_path / "files")
    np.testing.assert_allclose([a["ld"] for a in analysed], guided.table["ld"][:11], rtol=1e-3)


def test_a_shortlist_starts_with_the_best_and_differs_more_than_the_top(guided):
    def closest(rows):
        x = torch.tensor(guided.designs(rows).parameters)
        return torch.pdist(guided.problem.domain.signature(x)).min()

    rows = novelty.diverse_rows(guided, 5)
    assert rows[0] == 0 and len(rows) == 5
    assert closest(rows) > closest(range(5))


def test_verification_reorders_and_says_what_failed(guided, use_verifier):
    domain, first = guided.problem.domain, torch.tensor(guided.designs([0]).parameters)

    def reversing(x, brief, wanted):
        """It cannot converge the best design, and likes the others in reverse."""
        ld = 1000 - domain.evaluate(x.float(), brief, wanted, Fidelity.FINAL)["ld"]
        return Verification(
            {"ld": ld}, ["no convergence" if torch.equal(r, first[0]) else "" for r in x.double()]
        )

    use_verifier(domain, reversing)
    table = verify(guided, 3, silent).table
    done = (table["verification"] == "verified").sum()  # they are checked a few at a time
    assert 3 <= done < 6
    assert table["sample"][: done + 1].tolist() == guided.table["sample"][done::-1].tolist()
    assert table["solver"][: done + 1].tolist() == ["Oracle"] * done + ["NeuralFoil xxxlarge"]
    assert table["verification"][done : done + 2].tolist() == ["no convergence", ""]


@pytest.mark.skipif(not xfoil.installed(), reason="XFOIL is not on PATH")
def test_optimize_beats_the_library_by_xfoil(tmp_path):
    options = ["-n", 30, "--effort", 0.15, "--verify", 4, "--out", tmp_path]
    assert command("optimize", "airfoil-paper", *options) == 0
    run = load_run(tmp_path)
    assert len(run.table) == 30 and (run.table["solver"][:4] == "XFOIL").all()
    assert run.table["objective"][0] > 1.15 * 234  # E63, the library's best
    assert run.record.verified_solvers["ld"] == "XFOIL" and run.record.sampling_seconds > 0


def test_optimised_hulls_have_the_briefs_size_on_their_stl(tmp_path):
    assert command("optimize", CUTTER, "-n", 8, "--effort", 0.1, "--out", tmp_path / "run") == 0
    assert command("export", tmp_path / "run", "--top", 1, "--out", tmp_path / "stl") == 0
    run, mesh = load_run(tmp_path / "run"), trimesh.load(tmp_path / "stl" / "rank-001.stl")
    # No training hull meets every limit, so they are let off one.
    eased = rdd.amended(CUTTER, require=["stern_clearance>=0"])
    trained = rdd.generate(eased, count=1, candidates=1, verify=0).record.training.best
    assert run.table["feasible"].all() and run.table["estimate"][0] < trained
    assert mesh.is_volume and mesh.bounds[0, 2] == pytest.approx(0, abs=1e-3)
    np.testing.assert_allclose(mesh.extents, [127, 16, 11], rtol=0.01)


def test_mending_brings_samples_into_the_brief_and_leaves_the_others_alone(monkeypatch):
    def by_sample():
        return (
            rdd.generate(CUTTER, count=40, seed=1, verify=0).table.set_index("sample").sort_index()
        )

    mended = by_sample()
    monkeypatch.setattr(generation, "_MENDS", 0)
    plain = by_sample()
    assert mended["feasible"].sum() >= plain["feasible"].sum() + 5
    assert (mended["objective"] == plain["objective"])[plain["feasible"]].mean() > 0.7


@pytest.mark.parametrize("default_limits", [True, False])
def test_a_search_within_a_family_keeps_to_it(default_limits):
    brief = briefs.as_brief(CUTTER).changed(default_limits=default_limits)
    setup = set_up(brief, SamplingOptions(device="cpu"))
    found = []
    for family in setup.problem.families():
        search = Search(replace(setup, model=setup.model.copy()), 64, family)
        list(search.tune(2, 0.5))
        x = search.leaders(1)
        found.append(setup.problem.measure(x, Fidelity.FAST, ["bit_BB", "bulb_section"]))
    assert [values["bit_BB"].item() for values in found] == [1, 0]
    assert found[0]["bulb_section"] >= 0.03


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ({"locked": {"bit_BB": 1.0}}, 0),
        ({"limits": [{"metric": "bulb_section", "max": 0.02}]}, 1),
        ({"limits": [{"metric": "bit_BB", "min": 1}]}, 1),
    ],
)
def test_a_family_that_the_brief_rules_out_is_not_searched(change, left):
    problem = briefs.as_problem(briefs.as_brief(CUTTER).changed(**change))
    assert len(problem.families()) == left


def test_a_brief_can_require_the_imo_criteria():
    brief = rdd.amended(CUTTER, require=["imo_margin>=0"], conditions={"kg": 6.5})
    table = rdd.generate(brief, count=16, candidates=4, verify=0).table
    assert (table["imo_margin"][table["feasible"]] >= 0).all()
    assert (table["imo_margin"] >= 0).mean() > 0.5


def test_two_objectives_return_a_front():
    brief = rdd.amended("hull", minimize=["resistance"], maximize=["volume"])
    table = rdd.optimize(brief, count=30, effort=0.06, verify=0).table
    front = table[table["pareto"]].sort_values("volume")
    assert len(front) >= 10 and front["resistance"].is_monotonic_increasing


def test_an_unreachable_target_is_a_miss_with_the_nearest_value():
    run = rdd.generate(rdd.amended("airfoil", targets={"cd": 0.001}), count=20, verify=0)
    worst = run.obstacles().iloc[0]
    assert run.verdict().startswith("No design meets the brief") and "cd ≤" in run.verdict()
    assert worst["met_by"] == 0 and worst["nearest"] == pytest.approx(run.table["cd"].min())
    assert run.table["cd"].median() < run.problem.domain.dataset().labels["cd"].mean()


def test_a_start_is_improved_at_equal_thickness_and_lift_within_the_distance():
    brief = rdd.started(rdd.amended("airfoil", conditions={"angle": 0}), "NACA 2412", 0.006)
    run = rdd.generate(brief, count=20, verify=0)
    best, start = run.table.iloc[0], run.record.start.metrics
    assert best["feasible"] and best["distance"] <= 0.006 and best["cd"] < start["cd"]
    assert best[["cl", "thickness"]].tolist() == pytest.approx(
        [start["cl"], start["thickness"]], abs=1e-3
    )


@pytest.mark.parametrize("algorithm", ["niches", "paper"])
def test_fine_tuning_raises_unguided_samples(algorithm, tmp_path):
    rounds = 2 if algorithm == "niches" else 8
    options = ["--model", "pretrained", "--algorithm", algorithm, "--rounds", rounds]
    assert command("finetune", "airfoil", *options, "--out", tmp_path) == 0
    run = rdd.generate(count=400, candidates=1, model=tmp_path, verify=0)
    assert run.table["objective"].median() > 1.15 * run.record.training.median


def test_training_teaches_a_model_the_shape_of_its_data(tmp_path, home):
    """The designs lie on a ring, which no scaling of each column by itself can express."""
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 200)
    table = pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle), "cost": 3 + np.cos(angle)})
    brief = rdd.from_data(table, minimize="cost")

    def off_the_ring(steps, folder):
        assert command("train", brief.domain, "--steps", steps, "--out", folder) == 0
        assert f"--steps {steps}" in storage.read_record(folder / "card.json")["command"]
        run = rdd.generate(brief, count=200, candidates=1, model=folder)
        return (np.hypot(run.table["x"], run.table["y"]) - 1).abs().median()

    assert off_the_ring(1, home / "models" / brief.domain) > 0.15
    assert off_the_ring(600, tmp_path) < 0.08


@pytest.mark.parametrize("model", ["mlp", "unet"])
def test_a_shipped_model_has_learned_to_hit_a_target_unguided(model):
    """Nothing but the model's conditioning sets the camber, which is 0.025 for a usual section."""
    brief = rdd.amended("airfoil", targets={"camber": 0.07})
    run = rdd.generate(brief, count=6, candidates=1, model=model, verify=0)
    assert run.table["camber"].median() == pytest.approx(0.07, abs=0.008)


def test_the_u_net_is_guided_and_fine_tuned_like_the_mlp(tmp_path):
    tuned = rdd.finetune("airfoil", model="unet", rounds=1, out=tmp_path)
    run = rdd.generate(count=8, candidates=3, model=tuned, verify=0)
    assert run.table["objective"].median() > 2 * run.record.training.median


def test_xgboost_guides_but_physics_gives_the_figures(tmp_path):
    folder, fitted = rdd.fit("airfoil", trees=40, learning_rate=0.3, split="family", out=tmp_path)
    assert fitted.card["columns"]["band_ld"]["r2"] > 0.85
    run = rdd.generate(count=20, model="pretrained", reward=str(folder), verify=0)
    assert run.record.guide.startswith("XGBoost") and set(run.table["solver"]) == {
        "NeuralFoil xxxlarge"
    }
    assert run.table["objective"].median() > 2 * run.record.training.median
    with pytest.raises(rdd.InputError, match="another brief"):
        rdd.generate("glider", reward=str(folder))


def test_analyze_names_bad_hull_rows_and_scores_the_rest(tmp_path, capsys):
    hulls = registry.find("hull").dataset().parameters[:3].copy()
    hulls[1, 1:3] = 0.8
    lines = shipd_csv(hulls).decode().splitlines()
    lines[3] = lines[3].replace("10", "ten", 1)
    (tmp_path / "hulls.csv").write_text("\n".join(lines))
    assert command("analyze", tmp_path / "hulls.csv", "--json") == 0
    good, too_long, text = json.loads(capsys.readouterr().out)
    assert good["feasible"] and good["fair"] and np.shape(good["wave_resistance"]) == (4, 8)
    assert (too_long["row"], too_long["feasible"], too_long["volume"]) == (3, False, None)
    assert "longer than the hull" in too_long["problem"] and "ten" in text["problem"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("generate nothing", "No brief 'nothing'"),
        ("generate airfoil -n 0", "Number of designs"),
        ("generate airfoil -M ten", "invalid int"),
        ("generate airfoil --alpha nan", "α"),
        ("generate airfoil --target cl", "NAME=NUMBER"),
        ("generate airfoil --target lift=1", "'lift'"),
        ("generate airfoil --model hull", "model"),
        ("generate airfoil --reward magic", "'magic'"),
        ("generate airfoil --device tpu", "'tpu'"),
        ("generate airfoil --require cm", "Cannot read the limit"),
        ("generate airfoil --start nonesuch", "'nonesuch'"),
        ("optimize airfoil --distance 0.01", "need --start"),
        ("export nowhere", "no run.json"),
    ],
)
def test_a_bad_option_gets_one_line_and_leaves_nothing(words, cause, tmp_path, capsys):
    assert command(*words.split(), "--out", tmp_path / "run") == 2
    error = capsys.readouterr().err
    assert cause in error and error.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert command("generate", "airfoil", "--out", tmp_path) == 2
    assert "already exists" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_sampling_imports_no_app_or_drawing_library(guided):
    code = "import sys, rdd_core; rdd_core.generate(count=2, verify=0); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"streamlit", "plotly", "pyvista", "aerosandbox", "neuralfoil", "xgboost", "numba"}
    assert not heavy & set(loaded.stdout.split())


def test_the_shipped_fine_tuned_model_is_for_the_preset_that_its_command_names():
    card = storage.read_record(storage.ROOT / "models" / "hull-finetuned" / "card.json")
    assert card["brief"] == briefs.as_problem(card["command"].split()[2]).brief.content()
