"""What a page shows is what is used: the brief's parts stay apart, and ids are never swapped."""

import shutil
import tomllib

import pytest

from pages.widgets.common import fields
from pages.widgets.designs import downloads
from rdd_core import jobs, registry
from rdd_core.briefs.loading import load_brief
from rdd_core.errors import InputError
from rdd_core.formats.cells import read_number
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import catalogue
from rdd_core.workflow.briefs import as_problem, find_design
from rdd_core.workflow.fit import fit
from rdd_core.workflow.generate import generate
from rdd_core.workflow.requests import Request, StartChoice, Trial

QUICK = {"count": 4, "candidates": 1, "view": "Report"}


def start(name):
    return StartChoice.of(find_design(registry.find("airfoil"), name))


def asked(page):
    """The brief of the designs on Generate, as its Report tab gives it."""
    return tomllib.loads(page.tab("Report").download("Download the brief").data.decode())


def point_names(brief):
    return [point.get("name") for point in brief["points"]]


@pytest.fixture
def started_jobs(monkeypatch):
    """The jobs that a test starts, which do no work."""
    monkeypatch.setattr(jobs.subprocess, "Popen", lambda *args, **kwargs: None)
    before = jobs.listing()
    yield (new := lambda: [job for name, job in jobs.listing().items() if name not in before])
    for job in new():
        storage.remove_folder(job.folder)


def test_a_trial_is_shown_everywhere_and_never_rewrites_the_brief(app):
    own = [point.name for point in load_brief("glider").points]
    page = app("glider", **QUICK).run().set("multiselect", "Aim at", ["cl"])
    tried = asked(page.set("slider", "Lift coefficient", 0.9))
    assert tried["targets"] == {"cl": 0.9} and len(tried["points"]) == 1 < len(own)

    for other in ("compare", "brief"):
        assert "Lift coefficient 0.9" in page.visit(other).said("markdown")
    assert tomllib.loads(page.download("Save (.toml)").data.decode())["targets"] == {"cl": 0.9}

    reloaded = app(None, query=page.link(), **QUICK, verify=0).run()
    assert asked(reloaded) == tried
    run_id = reloaded.press("Save run").link()["run"]
    assert point_names(asked(page.visit("generate").set("multiselect", "Aim at", []))) == own

    later = app(None, query={"run": run_id}, **QUICK, verify=0).run().press("Back to the sliders")
    assert asked(later) == tried
    assert point_names(asked(later.press("Clear"))) == own


def test_a_start_belongs_to_its_brief_and_the_next_start_replaces_it(app):
    page = app("airfoil-paper", **QUICK, **{"start:0:source": "Library"}).run()
    first = asked(page.set("selectbox", "Library", "naca2415"))
    assert first["targets"]["thickness"] == pytest.approx(0.15, abs=0.002)

    page.press("Save run").press("Back to the sliders")
    page.control("button_group", "Source").set_value("Library")
    second = asked(page.run().set("selectbox", "Library", "naca2412"))
    assert second["targets"]["thickness"] == pytest.approx(0.12, abs=0.002)

    other = asked(page.set("selectbox", "Brief", "glider"))
    assert "start" not in other and other.get("targets", {}) == load_brief("glider").targets


def test_starting_from_a_result_keeps_the_trial_target(app):
    page = app("airfoil-paper", **QUICK).run().set("multiselect", "Aim at", ["thickness"])
    page.set("slider", "Thickness", 0.135).tab("Select and export").press("Start from rank")
    found = asked(page)
    assert found["targets"]["thickness"] == 0.135 and "start" in found


def test_an_edited_target_outranks_the_trial_and_the_start():
    brief = load_brief("airfoil-paper")
    request = Request(brief=brief, trial=Trial(targets={"thickness": 0.1}), start=start("naca2415"))
    request = request.changed(start=request.start.model_copy(update={"own_size": True}))
    edited = request.with_brief(brief.changed(targets={"thickness": 0.13}))

    assert request.combined().targets["thickness"] == 0.1
    assert edited.combined().targets["thickness"] == 0.13
    flat = Request(brief=edited.combined())  # as from a saved TOML file
    assert flat.without("start").problem().brief == as_problem(edited.brief).brief


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("250,000", 250_000),
        ("2.5e5", 250_000),
        (" 1 250,5", 1250.5),
        ("0,250", 0.25),
        ("−.5", -0.5),
    ],
)
def test_numbers_are_read_as_people_type_them_and_shown_so_that_they_read_back(text, number):
    assert read_number(text, "Chord") == number
    assert read_number(fields.as_text(number / 3), "Chord") == number / 3


@pytest.mark.parametrize("text", ["12 m", "1,2,3", "nan", "1e999", "--1"])
def test_other_text_is_named(text):
    with pytest.raises(InputError, match="Chord"):
        read_number(text, "Chord")


def test_an_export_that_fails_says_why(app, monkeypatch):
    def fail(*arguments):
        raise InputError("The outline crosses itself.")

    monkeypatch.setattr(downloads, "export_designs", fail)
    page = app("airfoil-paper", **QUICK).tab("Select and export").press("Download", errors=True)
    assert "crosses itself" in page.said("error") and not page.at.get("download_button")


def test_a_file_that_is_loaded_again_undoes_the_edits(app):
    file = ("mine.toml", load_brief("glider").changed(name="Mine").to_toml().encode(), "text/plain")
    page = app("airfoil-paper", "brief").run().set("file_uploader", "Load a brief", file)
    page.set("text_input", "Name", "Edited").set("file_uploader", "Load a brief", file)
    assert page.control("text_input", "Name").value == "Mine"


@pytest.mark.parametrize(("label", "value"), [("Designs", 0), ("Seed", -1)])
def test_a_count_out_of_range_is_named_and_nothing_is_made(app, label, value):
    page = app("airfoil-paper", **QUICK).run().set("number_input", label, value, errors=True)
    assert label in page.said("error")
    assert "Optimise" not in [button.label for button in page.at.button]


@pytest.mark.parametrize("number", [0, 7])
def test_optimise_takes_the_sidebars_number_to_verify(app, use_verifier, started_jobs, number):
    page = app("airfoil-paper", **QUICK, verify=number)
    use_verifier(registry.find("airfoil"), None)
    page.run().press("Optimise")
    assert [job.options["verify"] for job in started_jobs()] == [number]


def test_jobs_are_capped_and_a_failed_one_is_listed_until_it_is_dismissed(app, started_jobs):
    for _ in range(jobs.MOST_AT_ONCE):
        job = jobs.start("generate", "Stuck", brief="glider")
    page = app("airfoil-paper", **QUICK).run().press("Optimise", errors=True)
    assert "running already" in page.said("error") and len(started_jobs()) == jobs.MOST_AT_ONCE
    with pytest.raises(InputError, match="cancel it first"):
        job.delete()

    failed = storage.record({"state": "failed", "text": "No room."})
    storage.write_file(job.folder / "status.json", failed)
    page = app("glider", "runs").run(errors=True)
    assert "Stuck failed: No room." in page.said("error")
    page.press("Dismiss")
    assert not job.folder.exists() and len(started_jobs()) == jobs.MOST_AT_ONCE - 1


def test_a_model_is_held_by_its_id(app):
    folder = workspace.new_folder("models")
    shutil.copytree(storage.ROOT / "models" / "airfoil", folder)
    page = app("glider", "models", **QUICK, **{"ticked_models:airfoil": [folder]})
    link = page.run().press("Use").link()

    catalogue.rename(folder, "Renamed")
    for tab in (page, app(None, query=link, **QUICK, verify=0)):
        assert f"Model: **{folder.name}**" in tab.tab("Report").said("markdown")

    catalogue.delete(folder)
    for tab in (page, app(None, query=link, **QUICK, verify=0)):
        assert folder.name in tab.run(errors=True).said("error")
        assert not tab.said("success", "info", "warning")
    assert "Model: **airfoil**" in page.set("selectbox", "Model", "airfoil").said("markdown")


def test_a_reward_model_is_chosen_and_held_by_its_id(app):
    brief = load_brief("airfoil-paper")
    older = fit(brief, trees=3, depth=2)[0]
    newer = older.with_name(f"9{older.name}")
    shutil.copytree(older, newer)
    page = app(brief, "reward_model", **QUICK | {"candidates": 2}).run()
    page.set("selectbox", "Trained for", older.name).set("text_input", "Name", "Good")
    assert page.control("selectbox", "Trained for").value == older.name

    link = page.press("Use").link()
    reloaded = app(None, query=link, **QUICK | {"candidates": 2}, verify=0, reward="xgboost")
    assert f"XGBoost {older.name}" in reloaded.tab("Report").said("markdown")

    page.visit("reward_model").press("Yes, delete 1 reward model")
    assert newer.exists() and not older.exists()
    assert older.name in reloaded.run(errors=True).said("error")
    chosen = reloaded.set("selectbox", "Reward model", newer.name)
    assert f"XGBoost {newer.name}" in chosen.said("markdown")
    catalogue.delete(newer)


def test_generate_shows_the_sliders_once_its_last_run_is_deleted(app):
    folder = catalogue.keep(generate("airfoil-paper", count=4, candidates=1, verify=0))
    page = app("airfoil-paper", query={"run": folder.name}, **QUICK).run().visit("runs")
    catalogue.delete(folder)
    page.at.query_params.clear()  # as a change of page does in a browser
    assert page.visit("generate").control("slider", "Candidates per step")
