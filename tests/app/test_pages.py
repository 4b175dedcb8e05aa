"""Every page under AppTest, on both domains."""

import time

import numpy as np
import pytest

from rdd_core import brief as briefs
from rdd_core import jobs, registry, workflow, workspace
from rdd_core.problems.briefing import as_problem
from rdd_core.results import runs
from rdd_core.runtime import storage

both_domains = pytest.mark.parametrize("brief", ["airfoil-paper", "hull-paper"])


def medians(page):
    return {box["name"]: box["median"][0] for box in page.plot("boxes") if box["type"] == "box"}


def newest_job():
    return max(jobs.listing().values(), key=lambda job: job.started)


def finished(job):
    deadline = time.monotonic() + 120
    while job.status().active and time.monotonic() < deadline:
        time.sleep(0.1)
    return job.status()


def test_the_app_opens_on_the_brief_of_its_data_file(app):
    page = app(None, "brief").run()
    assert page.control("text_input", "Name").value == briefs.load("glider").name


@both_domains
def test_generate_shows_what_the_workflow_gives_and_guidance_beats_none(app, brief):
    page = app(brief, candidates=8, series="Guided").run()
    run = workflow.generate(brief, count=12, candidates=8, verify=0)

    shown = page.table("rank")
    np.testing.assert_allclose(shown["objective"], run.table["objective"])
    np.testing.assert_allclose(shown.filter(like="margin"), run.margins())
    assert run.verdict() in page.said("success", "info", "warning")
    assert medians(page)["Guided"] == pytest.approx(run.table["estimate"].median())
    assert shown["feasible"].any()

    page.set("slider", "Candidates per step", 1)
    assert medians(page)["Guided"] == medians(page)["Pre-trained"]


@both_domains
def test_the_other_tabs_of_generate_draw(app, brief):
    page = app(brief, sweep=[1, 2], series="Guided")
    for tab, chart in (
        ("Gallery", "gallery"),
        ("Novelty", "neighbour-0"),
        ("Sweep over M", "sweep-boxes"),
    ):
        page.at.session_state["view"] = tab
        assert page.run().plot(chart)
    assert set(page.table("M")["M"]) == {1, 2}


def test_a_miss_is_never_shown_as_a_success(app):
    impossible = briefs.load("airfoil-paper").changed(limits=[{"metric": "cd", "max": 1e-4}])
    page = app("(own)", own_brief=impossible).run()

    assert not page.at.success
    assert "No design meets the brief" in page.said("warning")
    obstacle = page.table("met_by").iloc[0]
    assert (obstacle["limit"], obstacle["met_by"]) == ("cd ≤ 0.0001", 0)


def test_targets_alone_are_hit_at_the_point_that_the_user_sets(app):
    page = app("glider", candidates=8).run()
    page.set("multiselect", "Aim at", ["thickness", "cl"])
    page.control("slider", "Lift coefficient").set_value(0.9)
    page.control("number_input", "Angle of attack").set_value(3.0)
    page.set("toggle", "Combine with the objective", False)

    shown = page.table("rank")
    assert (shown["angle"] == 3).all()
    assert shown["cl"].median() == pytest.approx(0.9, abs=0.02)
    page.at.session_state["view"] = "Targets"
    assert page.run().plot("target-cl")


def test_results_stay_near_a_library_design_and_are_shown_against_it(app):
    page = app("airfoil-paper", **{"start:airfoil:source": "Library"}).run()
    page.set("selectbox", "Library", "naca2412")

    shown = page.table("rank")
    assert shown["distance"][shown["feasible"]].max() <= 0.01
    assert "Against the reference" in page.table("0").index
    assert "fit naca2412" in page.said("caption")


@both_domains
def test_selected_designs_go_to_compare_and_can_be_started_from(app, brief):
    page = app(brief).run()
    best = page.table("rank")["objective"].iloc[0]

    figures = page.press("Compare").table("0")
    assert float(figures["0"].iloc[1].replace(",", "")) == pytest.approx(best, rel=1e-3)
    assert len(page.at.get("plotly_chart")) >= 3

    page.visit("generate").press("Start from rank")
    assert "distance" in page.table("rank")


@both_domains
def test_a_saved_run_is_listed_and_reopens_in_another_tab(app, brief):
    first = app(brief, seed=7).run()
    objectives = first.table("rank")["objective"]
    run_id = "".join(first.press("Save run").at.query_params["run"])

    second = app("glider", query={"run": run_id}).run()
    np.testing.assert_array_equal(second.table("rank")["objective"], objectives)
    assert run_id in list(second.visit("runs").table("Made by")["Run"])
    assert second.visit("brief").control("selectbox", "Brief").value == brief


@pytest.mark.parametrize("run_id", ["missing", "../cache"])
def test_a_bad_link_gets_a_message(app, run_id):
    assert "no saved run" in app("glider", query={"run": run_id}).run(errors=True).said("error")


def test_choices_outlive_a_page_change_and_stay_in_their_tab(app):
    page = app("airfoil-paper").run().set("select_slider", "Temperature", 0.5)
    page.visit("runs").visit("generate")
    assert page.control("select_slider", "Temperature").value == 0.5
    assert app("airfoil-paper").run().control("select_slider", "Temperature").value == 0


@pytest.mark.parametrize("brief", briefs.presets())
def test_the_editor_gives_back_each_preset_unchanged(brief, app):
    page = app(brief, "brief").run()
    assert len(page.table("about")) == len(as_problem(brief).brief.limits)
    assert set(page.table("Meaning")["Metric"]) == set(as_problem(brief).domain.metrics)
    assert "Changed" not in page.said("caption")
    assert "Changed" in page.set("text_input", "Name", "Another").said("caption")


def test_a_name_stays_text(app):
    name = "![x](http://127.0.0.1/x.png) <b>b</b> :red[c] $d$"
    page = app("airfoil-paper", "brief").run().set("text_input", "Name", name)
    title = page.press("Use it").at.subheader[0].value
    assert page.said("subheader") == name
    assert all(f"\\{sign}" in title for sign in "![<:$")


def test_a_brief_that_makes_no_sense_gets_a_message_and_cannot_be_used(app):
    page = app("airfoil-paper", "brief").run().set("toggle", "Trade two", True, errors=True)
    assert "pareto needs two objectives" in page.said("error")
    assert page.control("button", "Use it").disabled


@both_domains
def test_data_filters_and_bins_on_the_server(app, brief):
    data = registry.find(briefs.load(brief).domain).dataset()
    name, values = next(iter(data.labels.items()))
    page = app(brief, "data").run().set("multiselect", "Filter by", [name])
    low, high = np.nanquantile(values, [0.25, 0.75]).tolist()
    page.at.slider[0].set_value((low, high))

    assert f"{((values >= low) & (values <= high)).sum():,} of" in page.run().said("markdown")
    assert page.table(name)[name].between(low, high).all()
    assert sum(len(chart.proto.spec) for chart in page.at.get("plotly_chart")) < 1_000_000


@both_domains
def test_a_reward_model_is_trained_scored_and_used(app, brief):
    page = app(brief, "reward_model", **{"xgboost:trees": 30, "xgboost:learning_rate": 0.3}).run()
    assert page.press("Train").table("Held-out R²")["Held-out R²"].iloc[0] > 0.5
    assert page.plot("parity") and page.plot("importances")
    page.at.session_state["reward"] = "xgboost"
    assert len(page.visit("generate").table("rank")) == 12


@both_domains
def test_training_lists_the_models(app, brief):
    page = app(brief, "training").run()
    assert len(page.table("Model")) == len(workspace.models(briefs.load(brief).domain))


def test_a_job_can_be_cancelled_from_another_tab(app):
    app("glider", "training").run().press("Start pre-training")
    job = newest_job()
    try:
        app("glider", "training").run().press("Cancel")
        assert finished(job).state == "cancelled"
    finally:
        job.cancel()
    assert not job.result.exists()


def test_a_fine_tuned_model_joins_the_plots_of_its_own_brief_only(app):
    brief = briefs.load("airfoil-paper").changed(limits=[{"metric": "thickness", "min": 0.07}])
    page = app("(own)", own_brief=brief).run()
    assert "Fine-tuned + guided" not in medians(page)
    assert page.control("button", "Fine-tune for this brief")

    page.visit("training").control("number_input", "Rounds").set_value(1)
    page.press("Start fine-tuning")
    status = finished(newest_job())
    assert status.state == "done", status.text
    assert len(page.run().at.get("plotly_chart")) >= 2  # loss and reward
    assert "Fine-tuned + guided" in medians(page.visit("generate"))


def test_optimise_runs_as_a_job_and_then_opens_its_run(app):
    page = app("airfoil-paper", effort=0.1).run().press("Optimise")
    run_id = "".join(page.at.query_params["run"])
    status = finished(jobs.listing()[run_id])
    assert status.state == "done", status.text
    run = runs.load(storage.home() / "runs" / run_id)
    np.testing.assert_allclose(page.run().table("rank")["objective"], run.table["objective"])


def test_the_table_is_verified_after_the_plots_are_drawn(app):
    if not (verifier := registry.find("airfoil").verifier()):
        pytest.skip("XFOIL is not installed")
    page = app("airfoil-paper", verify=2, series="Guided").run()
    before = medians(page)
    page.at.session_state["check"].future.result(60)
    assert list(page.run().table("rank")["solver"][:2]) == [verifier] * 2
    assert medians(page) == before
