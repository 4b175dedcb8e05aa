"""Saved runs and the shortlist; also a damaged file, a full disk and a stale link."""

import errno
import json
import os

import numpy as np
import pytest

from rdd_core import jobs
from rdd_core.reports import charts
from rdd_core.results import annotations
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.workflow.catalogue import keep
from rdd_core.workflow.generate import generate

pytestmark = pytest.mark.usefixtures("no_saved_runs", "first_ranks_selected")


@pytest.fixture(scope="module")
def run():
    return generate("airfoil-paper", count=12, candidates=3, seed=5, verify=0)


def test_a_saved_run_is_listed_and_reopens_in_another_tab(app):
    brief = "airfoil-paper"
    first = app(brief)
    objectives = first.designs()["objective"]
    run_id = first.press("Save run").link()["run"]

    second = app("glider", query={"run": run_id})
    np.testing.assert_array_equal(second.designs()["objective"], objectives)
    assert second.tab("Report").at.code[0].value.startswith(f"rdd generate {brief} -n 12 -M 3")
    assert list(second.visit("runs").table("Made by")["Id"]) == [run_id]
    assert second.visit("brief").control("button_group", "For what").value == brief
    assert second.visit("generate").link()["run"] == run_id


def test_runs_are_named_compared_and_deleted(app, run):
    one, other = keep(run), keep(run)
    name = "<b>x</b> **y**"
    page = app("glider", "runs", ticked_runs=[one]).run().set("text_input", "Name", name)
    assert annotations.read(one).name == name

    both = app("glider", "runs", ticked_runs=[one, other]).run()
    assert sum("&lt;b&gt;x" in trace.get("name", "") for trace in both.plot("boxes")) == 1
    page.press("Yes, delete 1 run")
    assert workspace.folders("runs") == [other]


def test_repeat_starts_a_job_with_the_seed_and_settings(app, run, monkeypatch):
    """That such a job gives the same designs is tested with the workflow."""
    monkeypatch.setattr(jobs.subprocess, "Popen", lambda *args, **kwargs: None)
    keep(run)
    run_id = app("glider", "runs").run().press("Repeat").link()["run"]
    job = jobs.listing()[run_id]
    storage.remove_folder(job.folder)
    assert (job.verb, job.options["seed"], job.options["candidates"]) == ("generate", 5, 3)


def test_stars_outlast_the_tab_and_go_to_compare(app):
    best = (page := app("airfoil-paper")).designs()["objective"][:3]
    assert list(page.press("☆ Star").table("rank")["★"][:4]) == ["★", "★", "★", ""]

    later = app("hull-paper", "shortlist").run()
    np.testing.assert_allclose(later.table("Value")["Value"], best)
    figures = later.press("Compare").figures()
    np.testing.assert_allclose(figures.iloc[2].astype(float), best, rtol=1e-3)

    page.press("★ Unstar")
    assert "Nothing is starred" in later.visit("shortlist").said("info")


@pytest.mark.parametrize("run_id", ["missing", "../cache"])
def test_a_bad_link_gets_a_message(app, run_id):
    assert "no saved run" in app("glider", query={"run": run_id}).run(errors=True).said("error")


@pytest.mark.parametrize(
    ("file", "spoil", "words"),
    [
        ("designs.csv", lambda text: text[: len(text) // 2], "damaged"),
        ("run.json", lambda text: text[:40], "damaged"),
        ("run.json", lambda text: json.dumps(json.loads(text) | {"format": 99}), "upgrade"),
    ],
)
def test_a_damaged_or_newer_run_is_explained_and_can_be_deleted(app, run, file, spoil, words):
    folder = keep(run)
    annotations.star(folder, [0])
    (folder / file).write_text(spoil((folder / file).read_text("utf-8")), "utf-8")

    assert words in app("glider", query={"run": folder.name}).run(errors=True).said("error")
    assert words in app("glider", "shortlist").run(errors=True).said("error")
    page = app("glider", "runs").run(errors=True)
    assert words in page.said("error", "warning")
    page.press("Yes, delete")
    assert not folder.exists()


@pytest.mark.parametrize("button", ["Save run", "☆ Star", "Optimise"])
def test_a_full_disk_gets_a_message_and_leaves_the_designs_on_show(app, monkeypatch, button):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    page = app("airfoil-paper").tab("Select and export")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left on device" in page.press(button, errors=True).said("error")
    assert len(page.table("rank")) == 12
    assert not workspace.folders("runs")


def test_a_large_run_is_thinned_and_paged(app, run):
    table = run.table.loc[run.table.index.repeat(400)].reset_index(drop=True)
    settings = run.record.settings | {"count": len(table)}
    large = Run(table.assign(sample=table.index), run.record.changed(settings=settings))
    page = app("glider", query={"run": keep(large).name})

    assert len(page.designs()) == 1000
    ranks = [rank for trace in page.plot("scatter") for (rank,) in trace.get("customdata", [])]
    assert len(ranks) == charts.MOST_POINTS and {*range(1, 101), 4800} <= set(ranks)
    assert list(page.set("number_input", "From rank", 4799).table("rank")["rank"]) == [4799, 4800]
