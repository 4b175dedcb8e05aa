import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import rdd_core as rdd
from rdd_core import cli, registry
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.results.run import Run
from rdd_core.results.store import load_run


@pytest.fixture(scope="module")
def folder(brackets, tmp_path_factory):
    place = tmp_path_factory.mktemp("brackets")
    brackets.to_csv(place / "brackets.csv", index=False)
    words = ["optimize", place / "brackets.csv", "--minimize", "mass", "--output", "stress"]
    words += ["--require", "stress<=120", "--require", "depth<=0.3", "--fix", "coated=yes"]
    words += ["-n", 30, "--effort", 0.15, "--out", place / "run"]
    assert cli.main(list(map(str, words))) == 0
    return place / "run"


def test_designs_come_back_in_their_kinds_and_truly_beat_the_table(folder, brackets):
    found = pd.read_csv(folder / "designs.csv", keep_default_na=False)
    top = found.head(5)
    density = top["Alloy"].map({"=mild": 3.0, "None": 2.0, "7075 T6": 1.0})
    mass = 1.2 + density * top["Depth"] + 0.1 * top["Bolts"] + 0.1 * top["Filler"]

    assert len(found) == 30 and top["feasible"].all()
    assert set(found["Coated"]) == {"Yes"} and top["Alloy"][0] == "7075 T6"
    assert found["Bolts"].dtype.kind == "i" and found["Bolts"].between(2, 8).all()
    assert ((found["Filler"] == 0) | found["Filler"].between(2, 5)).all()
    assert found["Depth"].between(brackets["Depth"].min(), 0.3).all()
    assert (100 / (top["Depth"] * top["Bolts"] ** 0.5) <= 120).all()
    assert (abs(top["Mass"] - mass) < 3 * top["Mass_uncertainty"]).all()
    assert top["Filler"][0] == 0 and (top["extrapolation"] <= 1).all()
    assert set(found["solver"]) == {"prediction from your data"}


def test_the_figure_to_beat_is_a_measured_one(folder, brackets):
    domain = load_run(folder).problem.domain
    brief = rdd.amended(domain.name, minimize=["Mass"]).changed(
        limits=[{"metric": "Stress", "max": 120.0}]
    )
    training = rdd.generate(brief, count=2, candidates=1).record.training
    rows = brackets.query("Stress <= 120 and Coated == 'Yes'")

    assert (training.best, training.meet_brief) == (rows["Mass"].min(), len(rows))


def test_the_search_is_pessimistic_and_far_designs_are_out_of_limits(folder):
    problem = load_run(folder).problem
    x = torch.tensor([[0, 1, 8, 0.3, 0], [0, 1, 30, 0.3, 0]])
    final = problem.measure(x, Fidelity.FINAL, problem.reported_columns())

    worse = final["Mass"] + final["Mass_uncertainty"]
    assert torch.allclose(problem.measure(x, Fidelity.FAST)["Mass"], worse)
    assert problem.feasible(final).tolist() == [True, False]


def test_categories_survive_saving_whatever_they_are_called(folder, tmp_path):
    run = load_run(folder)
    table = run.table.assign(Alloy=np.arange(30.0) % 3)
    Run(table, run.record).save(tmp_path / "again")

    assert set(run.table["verification"]) == {""}
    assert b"'=mild" in (tmp_path / "again" / "designs.csv").read_bytes()
    pd.testing.assert_frame_equal(load_run(tmp_path / "again").table, table, check_dtype=False)


def test_a_run_opens_and_exports_where_its_data_is_not(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path / "other machine"))
    run = load_run(shutil.copytree(folder, tmp_path / "run"))
    files = rdd.export(run, top=2, format="json", diverse=True)

    assert json.loads(files["rank-001.json"])["Alloy"] == "7075 T6"
    with pytest.raises(InputError, match=r"rows of .* are missing from .*other machine"):
        rdd.generate(run.problem.brief)


def test_a_design_held_at_a_limit_meets_it_to_the_last_digit(folder):
    brief = load_run(folder).problem.brief
    limits = [{"metric": "Depth", "min": 0.7000000123, "max": 0.7000000123}]
    table = rdd.generate(brief.changed(limits=limits), count=4, candidates=1).written()

    assert set(table["Depth"]) == {0.7000000123} and table["feasible"].all()


def test_copies_among_the_designs_are_reported(folder):
    brief = load_run(folder).problem.brief
    brief = rdd.amended(brief, locked={"Alloy": "None", "Depth": 0.3, "Filler": 0})
    run = rdd.generate(brief, count=12, candidates=1)

    assert f"Only {run.table['Bolts'].nunique()} of the designs differ" in run.verdict()
    assert "differ" not in load_run(folder).verdict()


def test_a_poor_fit_is_reported():
    noise = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=["a", "b", "y"])
    warnings = registry.find(rdd.from_data(noise, maximize="y").domain).own_data.provenance()[
        "warnings"
    ]

    assert "held-out fit of y is too poor" in warnings[0]


def test_a_loop_by_hand(folder, tmp_path):
    brief = load_run(folder).problem.brief
    rdd.propose(brief, count=4, out=tmp_path / "next.csv")
    sheet = pd.read_csv(tmp_path / "next.csv", keep_default_na=False, na_values=[""])
    assert sheet[["Mass", "Stress"]].isna().all(axis=None) and len(sheet.drop_duplicates()) == 4
    with pytest.raises(InputError, match="has no results"):
        rdd.add_results(brief, tmp_path / "next.csv")

    sheet.loc[:2, ["Mass", "Stress"]] = [2.5, 110.0]
    results = Upload("results.csv", sheet.to_csv(index=False, sep=";", decimal=",").encode())
    after = rdd.add_results(brief, results)

    assert registry.find(after.domain).own_data.data.rows.values[120:].tolist() == [[2.5, 110]] * 3
    assert after.limits == brief.limits
    with pytest.raises(InputError, match="in the data already"):
        rdd.add_results(after, results)
