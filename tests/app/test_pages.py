"""Every page under AppTest, on both domains."""

import io
import re
import zipfile

import numpy as np
import pytest
import trimesh

from rdd_core import jobs, registry
from rdd_core.briefs.loading import load_brief
from rdd_core.results.run import Run
from rdd_core.results.store import load_run
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import catalogue
from rdd_core.workflow.generate import generate

both_domains = pytest.mark.parametrize("brief", ["airfoil-paper", "hull-paper"])
PRETRAINED = {"airfoil-model": "airfoil", "hull-model": "hull"}


def medians(page):
    return {box["name"]: box["median"][0] for box in page.plot("boxes") if box["type"] == "box"}


def newest_job():
    return max(jobs.listing().values(), key=lambda job: job.started)


@both_domains
def test_generate_shows_what_the_workflow_gives_and_guidance_beats_none(app, brief):
    page = app(brief, candidates=8, query=PRETRAINED).run()
    run = generate(brief, model="pretrained", count=12, candidates=8, verify=0)

    shown = page.designs()
    np.testing.assert_allclose(shown["objective"], run.table["objective"])
    np.testing.assert_allclose(shown.filter(like="margin"), run.margins())
    assert run.verdict() in page.said("success", "info", "warning")
    assert shown["feasible"].any()
    assert medians(page.tab("Results"))["Guided"] == pytest.approx(run.table["estimate"].median())

    page.set("slider", "Candidates per step", 1)
    assert medians(page)["Guided"] == medians(page)["Pre-trained"]


@both_domains
def test_the_other_tabs_of_generate_draw(app, brief):
    page = app(brief, sweep=[1, 2], query=PRETRAINED)
    for tab, chart in (
        ("Gallery", "gallery"),
        ("Novelty", "neighbour-0"),
        ("Sweep over M", "sweep-boxes"),
    ):
        assert page.tab(tab).plot(chart)
    assert set(page.table("M")["M"]) == {1, 2}


def test_a_miss_is_never_shown_as_a_success(app):
    impossible = load_brief("airfoil-paper").changed(limits=[{"metric": "cd", "max": 1e-4}])
    page = app(impossible).run()

    assert not page.at.success
    assert "No design meets the brief" in page.said("warning")
    assert page.tab("Select and export").said("warning").count("CD ≤ 0.0001") == 1
    obstacle = page.table("met_by").iloc[0]
    assert (obstacle["limit"], obstacle["met_by"]) == ("CD ≤ 0.0001", 0)


def test_targets_alone_are_hit_at_the_point_that_the_user_sets(app):
    page = app("glider", candidates=8).run()
    page.set("multiselect", "Aim at", ["thickness", "cl"])
    page.control("slider", "Lift coefficient").set_value(0.9)
    page.control("text_input", "Angle of attack").set_value("3")
    page.set("toggle", "Combine with the objective", False)

    shown = page.designs()
    assert (shown["angle"] == 3).all()
    assert shown["cl"].median() == pytest.approx(0.9, abs=0.02)
    assert page.tab("Targets").plot("target-cl")

    reloaded = app(None, query=page.link()).designs()
    np.testing.assert_array_equal(reloaded["cl"], shown["cl"])


def test_results_stay_near_a_library_design_and_are_shown_against_it(app):
    page = app("airfoil-paper", **{"start:0:source": "Library"}).run()
    page.set("selectbox", "Library", "naca2412")

    shown = page.designs()
    assert shown["distance"][shown["feasible"]].max() <= 0.01
    assert "Against the reference" in page.figures().index
    assert "fit naca2412" in page.said("caption")


@both_domains
def test_selected_designs_go_to_compare_and_can_be_started_from(app, brief):
    page = app(brief, count=2, drawings=True)
    best = page.designs()["objective"].iloc[0]
    assert page.plot("drawing-0")

    figures = page.press("Compare").figures()
    assert float(figures["0"].iloc[2].replace(",", "")) == pytest.approx(best, rel=1e-3)
    assert len(page.at.get("plotly_chart")) >= 3

    page.visit("generate").tab("Select and export").press("Start from rank")
    assert "distance" in page.designs()


def test_a_hull_is_downloaded_closed_and_at_the_length_that_is_typed(app):
    page = app("hull-paper", count=1).tab("Select and export")
    page.control("text_input", "Length overall").set_value("2,5")
    mesh = trimesh.load(io.BytesIO(page.download("Download rank").data), "stl")
    assert mesh.is_volume and mesh.extents[0] == pytest.approx(2.5, rel=0.01)


def test_copies_of_one_shape_are_shown_and_selected_once_and_the_selected_are_reported(app):
    run = generate("airfoil-paper", model="pretrained", count=40, candidates=1, verify=0)  # varied
    table = run.table.iloc[[0, 0, 0, 1, 2, 3]].reset_index(drop=True).assign(sample=range(6))
    record = run.record.changed(settings=run.record.settings | {"count": 6})
    page = app("glider", query={"run": catalogue.keep(Run(table, record)).name}).run()

    assert set(re.findall(r"Rank (\d)", page.spec("best"))) == {"1", "4", "5", "6"}
    files = zipfile.ZipFile(io.BytesIO(page.tab("Select and export").download("Download 3").data))
    assert [name[:8] for name in files.namelist()] == ["rank-001", "rank-004", "rank-005"]
    assert b"Best and selected designs" in page.tab("Report").download("Download the report").data


def test_choices_outlive_a_page_change_and_stay_in_their_tab(app):
    page = app("airfoil-paper").run().set("select_slider", "Temperature", 0.5)
    page.visit("runs").visit("generate")
    assert page.control("select_slider", "Temperature").value == 0.5
    assert app("airfoil-paper").run().control("select_slider", "Temperature").value == 0


def test_a_link_holds_an_edited_brief_on_every_page(app):
    page = app("airfoil-paper", "brief").run().set("text_input", "Name", "Mine")
    assert "Changed" in page.said("caption")
    draft = app(None, "brief", query=page.link()).run()
    assert draft.control("text_input", "Name").value == "Mine"

    elsewhere = page.press("Use it").visit("shortlist").link()
    assert app(None, "brief", query=elsewhere).run().control("text_input", "Name").value == "Mine"


def test_a_name_stays_text(app):
    name = "![x](http://127.0.0.1/x.png) <b>b</b> :red[c] $d$"
    page = app("airfoil-paper", "brief").run().set("text_input", "Name", name)
    title = page.press("Use it").at.subheader[0].value
    assert page.said("subheader") == name
    assert all(f"\\{sign}" in title for sign in "![<:$")


@both_domains
def test_data_filters_and_bins_on_the_server(app, brief):
    data = registry.find(load_brief(brief).domain).dataset()
    name, values = next(iter(data.labels.items()))
    page = app(brief, "data").run().set("multiselect", "Filter by", [name])
    low, high = np.nanquantile(values, [0.25, 0.75]).tolist()
    page.at.slider[0].set_value((low, high))

    assert f"{((values >= low) & (values <= high)).sum():,} of" in page.run().said("markdown")
    assert 0 < sum(len(chart.proto.spec) for chart in page.at.get("plotly_chart")) < 1_000_000
    assert page.tab("Gallery", "data-view").plot("gallery")
    assert page.tab("Table", "data-view").table(name)[name].between(low, high).all()

    top = np.nanmax(values)
    page.at.slider[0].set_value((low, top - 1e-4 * (top - low)))  # as the browser rounds its end
    assert f"{(values >= low).sum():,} of" in page.run().said("markdown")


def test_a_reward_model_is_trained_scored_and_used(app):
    brief = "airfoil-paper"
    page = app(brief, "reward_model", **{"xgboost:trees": 30, "xgboost:learning_rate": "0.3"}).run()
    assert page.press("Train").table("Held-out R²")["Held-out R²"].iloc[0] > 0.5
    assert page.plot("parity") and page.plot("importances")
    page.at.session_state["reward"] = "xgboost"
    assert len(page.visit("generate").designs()) == 12
    page.visit("reward_model").press("Yes, delete 1 reward model")
    assert not page.at.get("plotly_chart")


@both_domains
def test_the_models_are_listed_and_shipped_ones_cannot_be_deleted(app, brief):
    page = app(brief, "training").run().visit("models")
    assert page.control("button", "Yes, delete 0")
    assert len(page.table("Kind")) == len(workspace.models(load_brief(brief).domain))


def test_a_job_can_be_cancelled_from_another_tab(app, finish):
    app("glider", "training").run().press("Start pre-training")
    job = newest_job()
    app("glider", "training").run().press("Cancel")
    assert finish(job).state == "cancelled"
    assert not job.result.exists()


def test_a_fine_tuned_model_takes_the_winners_place_in_the_plots_of_its_brief(app, finish):
    brief = load_brief("airfoil-paper").changed(limits=[{"metric": "thickness", "min": 0.07}])
    page = app(brief).run()
    of_winners = medians(page)["Fine-tuned + guided"]

    page.visit("training").control("number_input", "Rounds").set_value(1)
    page.press("Start fine-tuning")
    status = finish(newest_job())
    assert status.state == "done", status.text
    assert len(page.run().at.get("plotly_chart")) >= 2  # loss and reward
    assert medians(page.visit("generate"))["Fine-tuned + guided"] != of_winners

    model = newest_job().result
    page.at.session_state["ticked_models:airfoil"] = [model]
    page.visit("models").set("text_input", "Name", "Thick").press("Use")
    assert page.control("selectbox", "Model").value == model.name
    assert f"Thick ({model.name})" in page.control("selectbox", "Model").options
    both = app(
        brief, "models", **{"ticked_models:airfoil": [storage.ROOT / "models/airfoil", model]}
    )
    assert list(medians(both.run())) == ["1. airfoil", "2. Thick"]
    page.visit("models").press("Yes, delete 1 model")
    assert not model.exists()
    page.at.switch_page("pages/generate.py")
    assert model.name in page.run(errors=True).said("error")
    assert medians(page.set("selectbox", "Model", "airfoil"))["Fine-tuned + guided"] == of_winners


def test_optimise_runs_as_a_job_and_then_opens_its_run(app, finish):
    page = app("airfoil-paper", effort=0.1).run().press("Optimise")
    run_id = page.link()["run"]
    status = finish(jobs.listing()[run_id])
    assert status.state == "done", status.text
    run = load_run(storage.home() / "runs" / run_id)
    np.testing.assert_allclose(page.designs()["objective"], run.table["objective"])
