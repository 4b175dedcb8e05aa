"""What holds for every brief."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rdd_core as rdd
from rdd_core.briefs.loading import brief_from_toml, preset_names
from rdd_core.briefs.schema import Brief
from rdd_core.workflow.briefs import as_problem

DISPLACEMENT = {"volume", "displacement", "volume_ratio", "block_coefficient"}

numbers = st.floats(allow_nan=False, allow_infinity=False)
positive = st.floats(1e-300, 1e300)
words = st.text(max_size=12)
limits = st.builds(
    lambda metric, ends, sides: {"metric": metric} | {s: sorted(ends)[s == "max"] for s in sides},
    words,
    st.tuples(numbers, numbers),
    st.sampled_from([["min"], ["max"], ["min", "max"]]),
)
points = st.fixed_dictionaries(
    {"name": st.from_regex(r"[a-z][a-z .+-]{0,8}", fullmatch=True)},
    optional={"weight": positive, "cl": numbers, "angle_of": words},
)
objectives = st.fixed_dictionaries(
    {"metric": words, "goal": st.sampled_from(["minimize", "maximize"]), "weight": positive}
)
by_name = st.dictionaries(words, numbers, max_size=3)
entries = {
    "name": words,
    "description": st.text(max_size=40),
    "default_limits": st.booleans(),
    "settings": by_name,
    "points": st.lists(points, max_size=3, unique_by=lambda point: point["name"]),
    "objectives": st.lists(objectives, max_size=2),
    "limits": st.lists(limits, max_size=3),
    "targets": by_name,
    "locked": st.dictionaries(words, numbers | words, max_size=2),
    "start": st.fixed_dictionaries({"distance": positive, "parameters": by_name}),
}
briefs = st.fixed_dictionaries({"domain": words}, optional=entries).map(Brief.model_validate)
known = st.sampled_from([*preset_names(), "airfoil", "hull"])


def tightest(problem):
    """By column and side, the level that a design must reach, signed so that higher is stricter."""
    levels = {}
    for bound in problem.bounds:
        key, level = (bound.column, bound.sign), bound.sign * bound.level
        levels[key] = max(level, levels.get(key, level))
    return levels


@given(briefs)
def test_any_brief_survives_toml(brief):
    assert brief_from_toml(brief.to_toml().encode()) == brief


@settings(max_examples=300)
@given(known, st.data())
def test_a_stricter_request_never_loosens_a_brief(name, data):
    before = as_problem(name)
    levels = tightest(before)
    bare = [column.partition("@")[0] for column, _ in levels]
    column = data.draw(st.sampled_from([*(c for c, _ in levels), *bare, *before.domain.reported]))
    sign, level = data.draw(st.sampled_from([1, -1])), data.draw(st.floats(-2, 2))
    # A weaker limit on a default's own side is how one loosens it, so this one is never weaker.
    same = [levels[c, sign] for c in before.at_each_point(column) if (c, sign) in levels]
    level = sign * max([sign * level, *same])
    if sign > 0 and column in DISPLACEMENT:  # the user's own least displacement replaces the guard
        levels.pop(("volume_ratio", 1), None)
    try:
        brief = rdd.amended(name, require=[f"{column}{'>=' if sign > 0 else '<='}{level!r}"])
        after = tightest(as_problem(brief))
    except rdd.InputError as error:
        assert "No design can meet" in str(error) or "outside the range" in str(error)
    else:
        assert all(after[key] >= level for key, level in levels.items())


@given(known, st.data())
def test_a_limit_beyond_the_opposite_one_is_refused(name, data):
    bound = data.draw(st.sampled_from(as_problem(name).bounds))
    level = bound.level - bound.sign * data.draw(st.floats(1e-6, 10))
    request = f"{bound.column}{'<=' if bound.sign > 0 else '>='}{level!r}"
    with pytest.raises(rdd.InputError, match=r"No design can meet|outside the range"):
        as_problem(rdd.amended(name, require=[request]))


@given(known, st.data())
def test_a_condition_outside_its_range_is_refused(name, data):
    rules = as_problem(name).domain.rules
    fields = {**rules.point_fields, **rules.setting_fields}
    condition = data.draw(st.sampled_from(sorted(fields)))
    beyond, field = data.draw(st.floats(1e-3, 1e9)), fields[condition]
    value = data.draw(st.sampled_from([field.low - beyond, field.high + beyond]))
    with pytest.raises(rdd.InputError):
        as_problem(rdd.amended(name, conditions={condition: value}))
