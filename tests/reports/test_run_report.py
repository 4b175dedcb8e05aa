"""Reports of runs that are given designs, so that no model has to be trained or sampled."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import torch
from bs4 import BeautifulSoup

import rdd_core as rdd
from rdd_core.errors import InputError
from rdd_core.problems import baseline
from rdd_core.reports import run_report
from rdd_core.results import scoring
from rdd_core.results.record import Origin
from rdd_core.results.run import Run
from rdd_core.results.store import load_run
from rdd_core.runtime.progress import silent
from rdd_core.workflow.briefs import as_problem

MARKUP = "</script><img src=x><a href=y>z</a>"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
RECORD = {
    "verb": "generate",
    "seed": 4321,
    "model": "model",
    "guide": "guide",
    "device": "cpu",
    "sampling_seconds": 1.0,
}


def run_of(brief, designs):
    record = Origin(**RECORD, settings={"count": len(designs)})
    found = baseline.of(as_problem(brief), torch.device("cpu"))
    return scoring.score(found, torch.tensor(designs, dtype=torch.float32), record, silent)


def page(run, *arguments, **options):
    return BeautifulSoup(run_report.html(run, {}, *arguments, **options), "html.parser")


def figure(soup, title):
    return soup.find("h3", string=title).parent


def cells(soup, title):
    lines = figure(soup, title).select("tr")
    return [[" ".join(cell.text.split()) for cell in line.select("th, td")] for line in lines]


@pytest.fixture(scope="module")
def beams():
    """Mass is width × depth and sag is 1 / (width × depth³); a third column has a wicked name."""
    rng = np.random.default_rng(0)
    width, depth = rng.uniform(1, 2, (2, 60))
    columns = {"width": width, "depth": depth, MARKUP: rng.choice([MARKUP, "plain"], 60)}
    table = pd.DataFrame(columns | {"mass": width * depth, "sag": 1 / (width * depth**3)})
    return rdd.from_data(table, minimize="mass", outputs=["sag"]).changed(default_limits=False)


def at_least(brief, width):
    return brief.changed(limits=[{"metric": "width", "min": width}])


def test_a_miss_is_a_warning_and_shows_the_closest_design_and_its_margin(beams):
    soup = page(run_of(at_least(beams, 1.9), [[1.2, 1.5, 0], [1.75, 1.5, 0]]))

    assert soup.select_one(".warning").text.startswith("No design meets the brief")
    assert not soup.select(".success") and soup.find("h2", string="Closest design")
    header, margin = cells(soup, "Margins")
    assert (header[2], margin[:3]) == ("Rank 1 (breaks a limit)", ["width", "≥ 1.9", "-0.15"])
    assert [cell.text for cell in soup.select(".alarming")] == ["no", "-0.15"]


@pytest.mark.parametrize(
    ("depth", "verification", "tone"),
    [(1.0, "", "success"), (2.0, "", "info"), (1.0, "did not converge", "warning")],
)
def test_only_a_sound_gain_on_the_training_data_is_a_success(beams, depth, verification, tone):
    run = run_of(at_least(beams, 1.5), [[1.5, depth, 0]])
    soup = page(Run(run.table.assign(verification=verification), run.record))

    assert [note["class"] for note in soup.select(".success, .info, .warning")] == [[tone]]


def test_it_holds_what_repeats_the_run_and_its_starred_designs(beams):
    run = run_of(at_least(beams, 1.0), [[1 + row / 30, 1.2, 0] for row in range(30)])
    soup = page(run, command="rdd repeat 'a b'", stars=[29, 0, 20])

    toml = tomllib.loads(figure(soup, "The brief as TOML").pre.text)
    assert toml["limits"] == [{"metric": "width", "min": 1.0}]
    assert figure(soup, "To repeat it").pre.text == "rdd repeat 'a b'"
    assert ["Seed", "4321"] in cells(soup, "Settings")
    header, margin = cells(soup, "Margins")
    assert header[2:5] == ["Rank 1 ★", "Rank 21 ★", "Rank 30 ★"]
    assert margin[2:5] == ["0", "0.66667", "0.96667"]
    mass = next(line for line in cells(soup, "Figures") if line[0] == "mass")
    assert mass[-1] == "By prediction from your data."
    with pytest.raises(InputError, match="no rank 31"):
        run_report.html(run, {}, stars=[30])


def test_a_front_among_100_000_designs_is_drawn_from_end_to_end_in_a_small_file(beams):
    goals = [{"metric": name, "goal": "minimize"} for name in ("mass", "sag")]
    designs = [[1 + row % 5 / 5, 1 + row // 5 / 5, 0] for row in range(25)]
    few = run_of(beams.changed(objectives=goals, pareto=True, limits=[]), designs)
    many = Run(few.table.loc[few.table.index.repeat(4000)].reset_index(drop=True), few.record)
    soup = page(many)

    traces = json.loads(figure(soup, "Pareto front").script.text)["data"]
    assert "Pareto front" in [trace["name"] for trace in traces]
    front = few.table.query("pareto")["mass"]
    listed = [float(line[1]) for line in cells(soup, "Along the Pareto front")[1:13]]
    assert (listed[0], listed[-1]) == pytest.approx((front.min(), front.max()), rel=1e-4)
    assert len(run_report.html(many, {})) < len(run_report.html(few, {})) + 100_000


def test_a_run_whose_data_is_elsewhere_still_has_a_report(beams, tmp_path, monkeypatch):
    run_of(at_least(beams, 1.5), [[1.75, 1.0, 0]]).save(tmp_path / "run")
    monkeypatch.setenv("RDD_HOME", str(tmp_path / "another machine"))
    soup = page(load_run(tmp_path / "run"))

    assert cells(soup, "Margins")[1][2] == "0.25"
    assert "Some plots are left out" in soup.text


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_a_browser_draws_every_plot_asks_for_nothing_and_shows_names_as_text(beams, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    run = run_of(at_least(beams, 1.0).changed(description=MARKUP), [[1.5, 1.0, 0], [1.2, 1.2, 1]])
    (path := tmp_path / "report.html").write_bytes(run_report.html(run, {}, MARKUP, MARKUP, [1]))
    asked, errors = [], []

    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update"]
        tab = driver.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(offline=True)
        tab.on("request", lambda request: asked.append(request.url))
        # What the page's own policy blocks is no request, but it is an error.
        tab.on("console", lambda said: said.type == "error" and errors.append(said.text))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(path.as_uri())
        tab.wait_for_selector("body.drawn", timeout=90_000)

        assert tab.title() == tab.inner_text("h1") == MARKUP
        assert tab.locator(".js-plotly-plot").count() == tab.locator(".plot").count() == 7
        assert MARKUP in tab.locator(".xtick text").all_text_contents()
        assert not tab.locator("img, a:not(nav a)").count()
    assert (asked, errors) == ([path.as_uri()], [])
