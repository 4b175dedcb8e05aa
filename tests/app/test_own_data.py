"""Every page on a user's table, with categories and names that Markdown would take for its own."""

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.own_data import store
from rdd_core.workflow import data_sets

RNG = np.random.default_rng(3)
PIPES = pd.DataFrame(
    {
        "grade": RNG.choice(["**A**", "B"], 40),
        "bends": RNG.integers(0, 5, 40),
        "bore": RNG.random(40) + 1,
    }
)
PIPES["loss"] = (1 + PIPES["bends"] + (PIPES["grade"] == "B")) / PIPES["bore"] ** 4


def upload(page, label, name, table):
    page.control("file_uploader", label).set_value(
        (name, table.to_csv(index=False).encode(), "text/csv")
    )
    return page.run()


@pytest.fixture(scope="module")
def pipes():
    return rdd.from_data(PIPES, minimize="loss").domain


def test_from_an_upload_to_designs(app):
    page = upload(app("glider", "own_data").run(), "Your table", "pipes.csv", PIPES)
    page.set("selectbox", "Objective", "loss").set("multiselect", "Limits on", ["bore"])
    page.set("multiselect", "Fix", ["grade"]).set("selectbox", "grade fixed at", "B")
    page.set("text_input", "bore at most", "1,7").press("Use it and generate")

    shown = page.designs()
    assert set(shown["grade"]) == {"B"} and shown["bore"].max() <= 1.7
    assert set(shown["solver"]) == {"prediction from your data"}
    assert shown["objective"][0] == pytest.approx(2 / 1.7**4, rel=0.1)


def test_the_other_pages(app, pipes):
    page = app(pipes)
    for tab, chart in (("Gallery", "gallery"), ("Novelty", "varied-gallery")):
        assert page.tab(tab).plot(chart)
    assert (
        page.tab("Select and export").press("Start from rank").table("distance")["feasible"].any()
    )
    assert page.press("Compare").plot("inspection-1")
    assert set(page.visit("data").tab("Table", "data-view").table("grade")["grade"]) == {
        "**A**",
        "B",
    }
    assert page.visit("reward_model").table("Chosen")["Held-out R²"][0] > 0.9
    assert page.press("Train").plot("parity")
    page.at.session_state["metrics"] = True
    assert "loss_uncertainty" in set(page.visit("brief").table("Meaning")["Name in files"])
    assert len(page.visit("training").visit("models").table("Kind")) == 1


def test_loading_the_same_table_in_another_tab_leaves_this_one_its_brief(app, pipes):
    brief = rdd.from_data(PIPES, minimize="loss")
    page = app(pipes, "brief").run()
    try:
        assert rdd.from_data(PIPES, maximize="loss").domain == pipes
        assert "Least loss" in page.run().said("caption")
        assert "Most loss" in app(pipes, "brief").run().said("caption")
    finally:
        store.remember(brief)


def test_a_round_by_hand(app, pipes):
    page = app(pipes, "own_data").run().set("number_input", "Candidates", 3).press("Propose")
    sheet = page.table("loss")
    upload(page, "Your results", "tested.csv", sheet.assign(loss=0.07)).press("Add the results")

    assert "Added 3 results from tested.csv" in page.said("success")
    chosen = page.at.session_state["current_brief"].request.brief
    assert len(registry.find(chosen.domain).dataset().parameters) == 43


def test_a_slip_is_corrected_and_the_data_is_renamed_and_deleted(app, tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    table = PIPES.assign(loss=PIPES["loss"].mask(PIPES.index == 6, 9999))
    page = app(rdd.from_data(table, minimize="loss"), "own_data").run()

    def losses():
        brief = page.at.session_state["current_brief"].request.brief
        return registry.find(brief.domain).dataset().labels["loss"].tolist()

    def on(tab, kind, label, value=None):
        page.at.session_state["own_view"] = tab
        control = page.control(kind, label)
        control.click() if value is None else control.set_value(value)
        page.run().at.session_state["own_view"] = tab
        page.run()

    page.at.session_state["own_view"] = "Correct results"
    assert "9999" in page.run().table("Remark")["Remark"][7]
    on("Correct results", "text_input", "loss", "0,25")
    on("Correct results", "button", "Save the correction")
    assert losses() == PIPES["loss"].mask(PIPES.index == 6, 0.25).tolist()
    on("Correct results", "button", "Remove the row")
    assert len(losses()) == 39 and len(data_sets.stored()) == 3

    name = page.at.session_state["current_brief"].request.brief.domain
    page.at.session_state["own_view"] = "Data sets"
    page.run()
    on("Data sets", "text_input", f"Name of {name}", "Pipes")
    assert data_sets.stored()[name].title == "Pipes"
    page.at.button(key=f"delete:{name}").click()
    page.at.session_state["own_view"] = "Data sets"
    page.run()
    assert name not in data_sets.stored() and len(data_sets.stored()) == 2


def test_the_page_names_ties_and_odd_values_and_takes_a_formula(app):
    shares = pd.DataFrame(RNG.dirichlet([3, 3, 3], 12), columns=["a", "b", "c"])
    table = shares.assign(wear=(1 + shares["a"]).mask(shares.index == 2, 9999))
    page = upload(app("glider", "own_data").run(), "Your table", "mix.csv", table)
    page.set("selectbox", "Objective", "wear").set("text_area", "Limits on sums", "a/b >= 1")

    assert "9999 in row 4" in page.said("warning") and "a + b + c = 1" in page.said("info")
    shown = page.press("Use it and generate").designs()
    assert shown[["a", "b", "c"]].sum(axis=1).to_numpy() == pytest.approx(1)
    assert (shown["a"] >= shown["b"]).all()
