"""The domains' short forms: they read what a brief says, and write only what is answered."""

from functools import partial

import pytest

from rdd_core import registry
from rdd_core.briefs.loading import brief_from_toml, load_brief, preset_names
from rdd_core.domain import complete_brief
from rdd_core.errors import InputError
from rdd_core.workflow.briefs import as_problem

KCS = {"length": 243.8, "beam": 32.2, "depth": 19, "draft": 10.8, "displacement": 53_330}


def answers(brief):
    domain = registry.find(brief.domain)
    return domain.form.read(brief, partial(complete_brief, domain))


def answered(brief, **changes):
    """The brief after these boxes are changed. Its file must then read as the form does."""
    brief = load_brief(brief) if isinstance(brief, str) else brief
    domain, given = registry.find(brief.domain), answers(brief) | changes
    changed = domain.form.write(brief, given, partial(complete_brief, domain))
    assert answers(brief_from_toml(changed.to_toml().encode())).items() >= changes.items()
    return changed


def limited(brief):
    return {limit.metric for limit in as_problem(brief).brief.limits}


@pytest.mark.parametrize("name", preset_names())
def test_an_untouched_form_gives_back_the_brief(name):
    assert answered(name) == load_brief(name)


@pytest.mark.parametrize("name", ["airfoil", "hull"])
def test_a_blank_brief_makes_a_problem(name):
    assert as_problem(registry.find(name).form.blank).brief.objectives


def test_a_ship_is_given_in_tonnes_and_knots_whatever_its_brief_used():
    brief = load_brief("container-ship").changed(points=[{"froude": 0.2}])
    brief = brief.changed(targets={"volume": 1000}, settings={"density": 1010})
    assert answers(brief)["displacement"] == 1010 and answers(brief)["knots"] is None

    ship = answered(brief, **KCS, knots=24, kg=13.5, type="patrol")
    assert ship.targets == KCS and ship.locked == {"type": "patrol"}
    assert [point.conditions for point in ship.points] == [{"knots": 24}]
    assert ship.settings == {"density": 1010, "kg": 13.5}
    assert "depth" not in answered(ship, depth=None).targets


def test_the_imo_switch_lifts_that_limit_alone_and_holds_for_a_boat_too():
    usual = limited(load_brief("container-ship"))
    without = answered("container-ship", imo_margin=0)
    assert limited(without) == usual - {"imo_margin"} != usual
    assert limited(answered(without, imo_margin=1)) == usual

    # At this length the criteria are no default, but the switch is still on.
    sizes = dict.fromkeys(KCS) | {"length": 20}
    assert "imo_margin" in limited(answered("workboat", **sizes, knots=8, imo_margin=1))


def test_a_lift_range_takes_the_place_of_the_points_and_keeps_their_flow():
    section = answered("hydrofoil", cl=0.1, cl_to=0.5, thickness=7)
    points = [point.conditions for point in as_problem(section).brief.points]
    assert {point["cl"] for point in points} == {0.1, 0.3, 0.5}
    assert {(each["reynolds"], each["ncrit"]) for each in points} == {(7e5, 4), (1.5e6, 4)}
    assert section.targets == {"thickness": 0.07}

    with pytest.raises(InputError, match="share an angle"):
        answered("wind-turbine", cl=1.0)


def test_a_reynolds_number_and_a_flap_go_to_every_point_and_can_be_taken_off():
    plain = answered("f5j", reynolds=2e5, flap_min=None, flap_max=None)
    assert [set(point.conditions) for point in plain.points] == [{"cl", "reynolds"}] * 5
    assert answered(answered(plain, flap_min=-2, flap_max=8), flap_min=None, flap_max=None) == plain
