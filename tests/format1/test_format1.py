"""What the first release wrote must open whole for ever. Never remake or edit `files`.

Its models have the shipped codecs and cards, and weights in a short pattern that zips well.
`expected.json` holds what that release made of each file.
"""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import pytest
import torch
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.loading import load_brief
from rdd_core.diffusion import model as models
from rdd_core.workflow import briefs, repeat

FILES = Path(__file__).parent / "files"
EXPECTED = json.loads((FILES / "expected.json").read_bytes())


def rows(data):
    return list(csv.reader(data.decode("utf-8-sig").splitlines()))


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("kind", ["airfoil", "hull", "table"])
def test_a_run_opens_with_every_cell_and_exports(kind):
    folder = FILES / f"{kind}-run"
    run = rdd.load(folder)

    assert rows(run.files()["designs.csv"]) == rows((folder / "designs.csv").read_bytes())
    assert {"format": 1, **run.record.content()} == json.loads((folder / "run.json").read_bytes())
    assert run.verdict() == EXPECTED["verdicts"][kind]
    assert (run.margins() >= 0).all(axis=1).tolist() == run.table["feasible"].tolist()
    assert len(*rdd.export(run, top=1).values()) > 30
    assert "<table" in rdd.report(folder).decode()


def test_a_run_can_be_repeated():
    verb, options = repeat.repetition(rdd.load(FILES / "airfoil-run"))

    assert (verb, options["count"], options["seed"], options["verify"]) == ("generate", 3, 1, 1)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_computes_what_it_did(name, tmp_path):
    shutil.unpack_archive(FILES / "models.zip", tmp_path)
    model = models.load(tmp_path / name, torch.device("cpu"))
    x = torch.linspace(-1, 1, model.codec.size)[None]
    given = {n: mean + spread for n, (mean, spread) in list(model.conditioning.items())[:2]}
    with torch.no_grad():
        denoised = model.denoiser(x, torch.tensor([0.5]), model.standardise(given))

    assert_allclose(denoised[0], EXPECTED["models"][name]["denoised"], atol=1e-3)
    assert_allclose(model.codec.decode(x)[0], EXPECTED["models"][name]["decoded"], atol=1e-4)
    assert model.card["command"].startswith("rdd train")


def test_a_brief_keeps_every_entry():
    brief = load_brief(FILES / "brief.toml")

    assert brief.content() == EXPECTED["brief"]
    assert tomllib.loads(brief.to_toml())["start"] == EXPECTED["brief"]["start"]
    assert "stall_margin@loiter" in briefs.as_problem(brief).columns


def test_stored_data_predicts_what_it_did(tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    shutil.unpack_archive(FILES / "data.zip", tmp_path)
    run = rdd.load(FILES / "table-run")
    domain = registry.find(run.problem.domain.name)
    mass, _ = domain.own_data.predictors().predict("Mass", torch.tensor(run.designs().parameters))

    assert_allclose(mass, run.table["Mass"], rtol=1e-5)
    assert domain.own_data.data.name == domain.name  # so the same file finds its runs again
