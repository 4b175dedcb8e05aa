"""A design has one verdict on every page: that of a verifier that disagrees with the estimate."""

import itertools
import threading

import pytest
import torch

from rdd_core import registry
from rdd_core.briefs.loading import load_brief
from rdd_core.domain.parts import Verification
from rdd_core.results import annotations
from rdd_core.results.store import load_run
from rdd_core.runtime import workspace
from rdd_core.workflow import catalogue
from rdd_core.workflow.generate import generate

BRIEF = load_brief("airfoil-paper").changed(limits=[{"metric": "cd", "max": 0.5}])
SEEDS = itertools.count(100)  # the app remembers a verified draw, so each test has its own

pytestmark = pytest.mark.usefixtures("no_saved_runs", "first_ranks_selected")


class Oracle:
    """It finds the same drag for every design, counts those that it is asked of, and can wait."""

    def __init__(self):
        self.drag, self.asked, self.free = 0.9, 0, threading.Event()
        self.free.set()

    def __call__(self, x, brief, wanted):
        assert self.free.wait(60)
        self.asked += len(x)
        return Verification({"cd": torch.full((len(x), 1), self.drag)}, [""] * len(x))


@pytest.fixture
def oracle(app, use_verifier):
    use_verifier(registry.find("airfoil"), found := Oracle())
    yield found
    found.free.set()


def verdicts(page):
    return list(page.figures().loc["Meets the brief"])


def test_what_compare_finds_is_remembered_and_reaches_the_run_and_the_shortlist(app, oracle):
    page = app(BRIEF, seed=next(SEEDS))
    assert page.designs()["feasible"][:3].all()

    assert verdicts(page.press("☆ Star").press("Compare")) == ["no"] * 3
    assert set(page.figures().loc["Solver"]) == {"Oracle"}
    assert page.said("warning").count("cd ≤ 0.5") == 3  # beside the download
    assert verdicts(page.visit("runs").visit("compare")) == ["no"] * 3 and oracle.asked == 3

    (folder,) = workspace.folders("runs")
    starred = load_run(folder).table.iloc[list(annotations.read(folder).stars)]
    assert list(starred["solver"]) == ["Oracle"] * 3 and not starred["feasible"].any()
    assert list(page.visit("shortlist").table("Value")["Meets brief"]) == ["no"] * 3
    assert page.said("warning").count("cd ≤ 0.5") == 3
    assert page.spec("starred").count("breaks a limit") >= 3
    assert (page.visit("generate").designs()["solver"] == "Oracle").sum() == 3


def test_compare_keeps_a_runs_verdict_where_the_verifier_is_not_installed(app, oracle, monkeypatch):
    run = generate(BRIEF, count=3, candidates=2, seed=next(SEEDS), verify=3)
    annotations.star(catalogue.keep(run), [0])
    monkeypatch.setattr(type(run.problem.domain), "verifier", None)
    assert verdicts(app("glider", "shortlist").run().press("Compare")) == ["no"]


def test_stars_given_during_a_check_end_on_one_verified_run(app, oracle):
    oracle.drag, seed = 0.01, next(SEEDS)
    oracle.free.clear()
    page = app(BRIEF, seed=seed, verify=3).tab("Select and export").press("☆ Star")
    check = page.at.session_state["check"]
    (folder,) = workspace.folders("runs")
    assert not load_run(folder).table["verification"].any()

    assert page.press("Save run").link()["run"] == folder.name
    oracle.free.set()
    check.future.result(60)
    assert set(page.visit("shortlist").table("Value")["Solver"]) == {"Oracle"}

    reloaded = app(BRIEF, seed=seed, verify=0)
    shown = reloaded.designs()
    assert list(shown["★"]).count("★") == 3 and shown["solver"][0] == "Oracle"
    reloaded.press("★ Unstar").press("☆ Star")
    assert workspace.folders("runs") == [folder] and len(annotations.read(folder).stars) == 3


def test_designs_of_two_briefs_are_compared_under_the_one_that_is_chosen(app):
    strict = BRIEF.changed(name="Strict", limits=[{"metric": "cd", "max": 1e-4}])
    runs = [generate(brief, count=2, candidates=1, verify=0) for brief in (strict, BRIEF)]
    first, _ = folders = [catalogue.keep(run) for run in runs]
    for folder in folders:
        annotations.star(folder, [0])

    page = app("glider", "shortlist").run()
    assert page.control("button", "Compare").disabled
    page.set("selectbox", "Compare under", first.name).press("Compare")
    assert verdicts(page) == ["no", "no"] and "Strict" in page.said("caption")


def test_a_poor_fit_is_a_warning_beside_its_figures(app):
    x = (1 - torch.linspace(0, torch.pi, 81).cos()) / 2
    half = 0.15 * x.sqrt() * (1 - x)
    bump = 0.03 * torch.exp(-(((x - 0.5) / 0.03) ** 2))  # too sharp for the fit to follow

    def file(name, upper):
        points = [*zip(x.flip(0), upper.flip(0), strict=True), *zip(x[1:], -half[1:], strict=True)]
        return name, "\n".join(f"{a:.6f} {b:.6f}" for a, b in points).encode(), "text/plain"

    files = [file("smooth.dat", half), file("bumped.dat", half + bump)]
    page = app(BRIEF, "compare").run().set("file_uploader", "Your files", files)
    (warning,) = [each.value for each in page.at.warning if "The fit" in each.value]
    assert "bumped" in warning and "smooth" not in warning


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_compare_has_no_second_value_for_a_setting_of_the_brief_such_as_kg(name):
    domain = registry.find(name)
    assert not domain.views().inspection_fields.keys() & domain.rules.setting_fields.keys()
