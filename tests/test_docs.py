"""The manual's examples run, and it names every command, metric and dependency."""

import functools
import re
import shlex
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.loading import brief_from_toml
from rdd_core.cli import main
from rdd_core.cli.options import parser
from rdd_core.formats.files import zipped
from rdd_core.hull.parameters import LABELS
from rdd_core.method import pretraining
from rdd_core.runtime.storage import ROOT
from rdd_core.workflow import briefs

SMALL = {
    "generate": "-n 4 -M 2 --verify 0",
    "optimize": "-n 4 --effort 0.01 --no-polish --verify 0",
    "simulate": "--budget 20 --batch 20",  # a run takes 10 results, and XFOIL fails on some
    "propose": "-n 1",
}
SOLVER = "def solve(design): return {'cost': design['depth'], 'stress': 3e4 / design['depth']}\n"


def text(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)
    assert found
    return found


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines]


def run(words):
    """The command as it is printed, with options added that make it quick."""
    assert main([*words, *SMALL.get(words[0], "").split()]) == 0, words


@pytest.fixture
def own_files(tmp_path, monkeypatch):
    """The files that the page on own data names. Their models are barely trained."""
    monkeypatch.chdir(tmp_path)
    train = pretraining.pretrain
    monkeypatch.setattr(pretraining, "pretrain", lambda d, k, _, *rest: train(d, k, 3, *rest))
    depth = np.linspace(100, 500, 12)
    girders = {"material": ["steel", "oak"] * 6, "depth": depth}
    girders |= {"cost": depth + np.resize([50, 0], 12), "stress": 3e4 / depth}
    pd.DataFrame(girders).to_csv("girders.csv", index=False)
    (tmp_path / "model.py").write_text(SOLVER)
    (tmp_path / "solve").write_text(f"#!{sys.executable}\nprint(1)\n")
    (tmp_path / "solve").chmod(0o755)
    return tmp_path


def test_the_python_example_meets_its_targets():
    names = {}
    exec(blocks("docs/commands.md", "python")[0], names)
    assert names["run"].table["feasible"][0] and len(names["files"]) == 3


def test_the_example_brief_is_valid():
    problem = briefs.as_problem(brief_from_toml(blocks("docs/briefs.md", "toml")[0].encode()))
    assert "stall_margin@loiter" in problem.columns


def test_the_example_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wing.dat").write_bytes(registry.find("airfoil").views().library()["e387"]().data)
    for words in commands("docs/commands.md"):
        run(words)
    assert len([*tmp_path.glob("models-to-print/*.stl"), *tmp_path.glob("ribs/*.dxf")]) == 5


def test_the_examples_on_own_data_run(own_files):
    library = registry.find("airfoil").views().library()
    sections = {f"{name}.dat": library[name]().data for name in library if name.startswith("ag1")}
    sections |= {f"{name}.dat": library[name]().data for name in ("e387", "clarky", "sd7003")}
    (own_files / "sections").mkdir()
    for name, data in sections.items():
        (own_files / "sections" / name).write_bytes(data)
    (own_files / "sections.zip").write_bytes(zipped(sections))
    pd.DataFrame({"file": [*sections], "noise": np.arange(len(sections)) ** 0.5}).to_csv(
        "tunnel.csv"
    )
    fleet = pd.DataFrame(registry.find("hull").dataset().parameters[:12], columns=LABELS)
    fleet.assign(towed_resistance=np.arange(12.0) + 0.5).to_csv("fleet.csv", index=False)

    for number, words in enumerate(commands("docs/own-data.md")):
        if "xfoil" in words and not registry.find("airfoil").verifier:
            continue
        run([*words, "--out", f"run{number}"] if words[0] != "propose" else words)
        if words[0] == "propose":
            pd.read_csv(words[-1]).assign(cost=99).to_csv(words[-1], index=False)
    assert len(pd.read_csv("round2.csv")) == 1


def test_the_python_examples_on_own_data_run(own_files, monkeypatch):
    simulate = rdd.simulate
    small = functools.partial(rdd.optimize, count=4, effort=0.01, polish=False)
    monkeypatch.setitem(vars(rdd), "optimize", small)
    monkeypatch.setitem(vars(rdd), "simulate", lambda *a, **k: simulate(*a, **k | {"budget": 1}))
    names = {}
    exec("".join(blocks("docs/own-data.md", "python")), names)
    assert names["run"].table["solver"].tolist() == ["solve"]


def test_every_command_is_documented():
    verbs = re.findall(r"^    (\w+)", parser().format_help(), re.MULTILINE)
    assert verbs and not [verb for verb in verbs if f"`rdd {verb}" not in text("docs/commands.md")]


def test_every_dependency_has_its_licence_listed():
    project = tomllib.loads(text("pyproject.toml"))["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {re.match(r"[\w-]+", entry)[0] for entries in lists for entry in entries}
    assert not [name for name in names if f"`{name}`" not in text("docs/credits.md")]


@pytest.mark.parametrize("domain", registry.BUILT_IN)
def test_every_metric_is_documented(domain):
    metrics = registry.find(domain).metrics
    assert not [name for name in metrics if f"`{name}`" not in text("docs/briefs.md")]
