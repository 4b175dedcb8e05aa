"""Every page on a user's table, with categories and names that Markdown would take for its own."""

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.own_data import store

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
