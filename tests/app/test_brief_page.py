"""The Brief page: its short form, its tables and its TOML file are one brief."""

import tomllib

import pytest

from rdd_core.briefs.loading import load_brief
from rdd_core.workflow.briefs import as_problem


def saved(page):
    return tomllib.loads(page.download("Save (.toml)").data.decode())


def edit_cell(page, table, row, **cells):
    """As the browser reports an edit."""
    key = next(each.key for each in page.at.dataframe if each.key.endswith(table))
    edits = {"edited_rows": {row: cells}, "added_rows": [], "deleted_rows": []}
    page.at.session_state[key] = edits


def test_a_new_tab_begins_with_the_form_of_a_ship(app):
    page = app(None).run()
    assert page.control("text_input", "Length overall").value == "366"
    assert page.link() == {"brief": "container-ship"}


def test_what_is_designed_and_for_what_choose_the_brief(app):
    page = app("container-ship", "brief").run().set("button_group", "For what", "tanker")
    assert page.control("text_input", "Speed [kn]").value == "15"

    page.set("button_group", "What are you", "airfoil")
    assert page.control("text_input", "Thickness [%]").value == "12"
    assert "Fast glider" in page.control("button_group", "For what").options
    assert "Tanker" not in page.control("button_group", "For what").options


def test_the_form_the_tables_and_the_file_agree(app):
    page = app("container-ship", "brief").run()
    page.control("text_input", "Displacement").set_value("180,000")
    page.control("selectbox", "Of what").set_value("delivered_power")
    page.control("toggle", "Meet the IMO").set_value(False)
    from_form = saved(page)
    assert from_form["targets"]["displacement"] == 180_000 and "description" not in from_form
    assert from_form["objectives"] == [{"metric": "delivered_power", "goal": "minimize"}]

    assert saved(page.press("Full tables")) == from_form
    assert "imo_margin" not in set(page.table("min")["metric"])
    edit_cell(page, "targets", 1, value="48")
    assert page.press("Short form").control("text_input", "Beam").value == "48"
    assert saved(page) == from_form | {"targets": from_form["targets"] | {"beam": 48}}


def test_what_cannot_be_read_is_named_and_stays_in_its_box(app):
    page = app("container-ship", "brief").run().set("text_input", "Beam", "wide", errors=True)
    for button in ("Full tables", "Use it"):
        assert "Beam: 'wide' is not a number" in page.press(button, errors=True).said("error")
        assert page.control("text_input", "Beam").value == "wide"


@pytest.mark.parametrize(
    "name", ["container-ship", "hull-paper", "wind-turbine", "human-powered-aircraft", "f5j"]
)
def test_the_tables_give_back_a_brief_unchanged(name, app):
    page, problem = app(name, "brief", metrics=True, brief_in_full=True).run(), as_problem(name)
    assert len(page.table("min")) == len(problem.brief.limits)
    assert set(page.table("Meaning")["Name in files"]) == set(problem.domain.metrics)
    assert "Changed" not in page.said("caption")


def test_a_limit_is_picked_by_its_meaning_and_placed_beside_it(app):
    page = app("glider", "brief", brief_in_full=True).run()
    limits = next(each for each in page.at.dataframe if each.key.endswith("limits"))
    assert "Nose radius, sharper side [c]" in limits.proto.columns

    edit_cell(page, "limits", 0, metric="cm", at="fast", min="-0.05")
    assert saved(page)["limits"][0] == {"metric": "cm@fast", "min": -0.05}


def test_a_brief_that_makes_no_sense_gets_a_message_and_cannot_be_used(app):
    page = app("airfoil-paper", "brief", brief_in_full=True).run()
    assert "needs two objectives" in page.set("toggle", "Trade", True, errors=True).said("error")
    assert page.press("Use it", errors=True).control("toggle", "Trade two")


@pytest.mark.parametrize("text", ["no-such-preset", "~eNpLy0_KTFEA", "~é"])
def test_a_stale_or_cut_link_to_a_brief_says_so(app, text):
    page = app(None, "brief", query={"brief": text}).run()
    assert "The link's brief" in page.said("warning")
    assert page.control("text_input", "Name").value == load_brief("container-ship").name
