"""A start adds to a brief, and never overrides what was asked."""

import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.editing import without_start
from rdd_core.briefs.loading import brief_from_toml, load_brief
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_problem


def test_a_second_start_takes_the_place_of_the_first_and_of_all_that_it_held():
    first = as_problem(rdd.started("airfoil", "naca4415")).brief
    second = rdd.started(brief_from_toml(first.to_toml().encode()), "naca2412")
    alone = rdd.started("airfoil", "naca2412")

    assert second.targets["thickness"] == pytest.approx(0.12, abs=1e-3)
    assert (second.points, second.locked) == (alone.points, alone.locked)


@pytest.mark.parametrize("name", ["glider", "airfoil-paper"])
def test_taking_the_start_away_gives_back_the_brief(name):
    assert without_start(rdd.started(name, "e387")) == load_brief(name)


def test_a_start_of_another_thickness_is_scaled_to_the_brief_and_the_verdict_says_so():
    run = rdd.generate(rdd.started("glider", "naca2412"), count=4, candidates=2, verify=0)

    assert run.problem.brief.targets["thickness"] == 0.08
    assert run.record.start.metrics["thickness"] == pytest.approx(0.08, abs=5e-4)
    assert "thickness from 0.12" in run.verdict() and "start itself breaks" in run.verdict()


def test_a_start_holds_nothing_that_the_brief_bounds_away_from_it_or_aims_at():
    thick = rdd.started(rdd.amended("airfoil", require=["thickness>=0.14"]), "naca2412")
    lifting = rdd.started(rdd.amended("airfoil", maximize=["cl"]), "naca2412")

    assert "thickness" not in thick.targets
    assert "cl" not in lifting.points[0].conditions


@pytest.mark.parametrize(
    "asked", [{"length": 65.0}, {"length": 60.0, "displacement": 1350.0}, {"draft_ratio": 0.4}]
)
def test_a_hull_keeps_the_size_that_the_brief_asks_for(asked):
    design = Designs(["mine"], registry.find("hull").dataset().parameters[:1])
    targets = as_problem(rdd.started(rdd.amended("hull", targets=asked), design)).brief.targets

    assert asked.items() <= targets.items() and {"beam", "depth"} <= targets.keys()
    assert not {"volume", "displacement"} <= targets.keys()
    assert not {"draft", "draft_ratio"} <= targets.keys()


def test_a_default_that_the_start_breaks_at_one_point_is_eased_there_alone():
    points = [{"name": "low", "angle": 2}, {"name": "stalled", "angle": 25}]
    brief = rdd.Brief(domain="airfoil", points=points)
    levels = {b.column: b.level for b in as_problem(rdd.started(brief, "ag03", hold=False)).bounds}

    assert levels["confidence@stalled"] < levels["confidence@low"] == 0.8
