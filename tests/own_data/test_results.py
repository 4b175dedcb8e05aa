"""Bad numbers do no harm, and data can be put right."""

import warnings

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.errors import Notice
from rdd_core.formats.files import Upload
from rdd_core.own_data import doubts, store
from rdd_core.workflow import data_sets
from rdd_core.workflow.briefs import as_brief

RNG = np.random.default_rng(2)
MIXES = pd.DataFrame({"a": RNG.random(40).round(3), "b": RNG.random(40).round(3)})
MIXES["strength"] = (40 + 20 * MIXES["a"] + 10 * MIXES["b"]).round(2)


def data(brief):
    return registry.find(brief.domain).own_data.data


def sheet(*results, name="round.csv"):
    rows = [f'0.{row + 1},0.5,"{result}"' for row, result in enumerate(results)]
    return Upload(name, "\n".join(["a,b,strength", *rows]).encode())


@pytest.fixture
def brief(tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    return rdd.from_data(MIXES, maximize="strength")


@pytest.mark.parametrize(
    ("value", "count", "fails"),
    [
        *[(9999, 25, True), (-999, 1, True), (1e10, 1, True), (3.4e38, 2, True)],
        *[(0, 4, True), (-1, 3, True), (612, 1, False), (5.12, 1, False)],
    ],
)
def test_sentinels_and_wild_values_are_named_and_left_out_unless_kept(value, count, fails):
    table = MIXES.copy()
    table.loc[3 : 2 + count, "strength"] = value
    found = data(rdd.from_data(table, maximize="strength"))
    is_odd = (table["strength"] == value).to_numpy()

    assert np.array_equal(np.isnan(found.rows.values[:, 0]), is_odd)
    assert np.array_equal(found.rows.failed, is_odd & fails)
    assert " 4" in next(filter(doubts.is_warning, found.card.notes))
    if value < doubts.LARGEST:
        kept = data(rdd.from_data(table, maximize="strength", keep=["Strength"]))
        assert kept.rows.values[:, 0].tolist() == table["strength"].tolist()


def test_a_sentinel_in_a_design_column_does_not_widen_its_range():
    table = MIXES.assign(a=MIXES["a"].mask(MIXES.index == 7, -999))

    assert data(rdd.from_data(table, maximize="strength")).card.columns[0].low >= 0


def test_true_values_are_seldom_doubted_however_long_their_tail():
    rng = np.random.default_rng(0)
    draws = rng.normal, rng.exponential, rng.lognormal, lambda size: rng.lognormal(0, 3, size)
    columns = [draw(size=size) for draw in draws for size in (20, 200) for _ in range(40)]

    assert np.mean([(doubts.wild(c) | doubts.sentinels(c)).any() for c in columns]) < 0.02


def test_a_slip_is_warned_of_and_its_correction_replaces_it(brief):
    with pytest.warns(Notice, match="612 in row 3"):
        slipped = rdd.add_results(brief, sheet(50, 612))
    mended = rdd.add_results(slipped, sheet(50, 61.2, name="again.csv"))
    mended_twice = rdd.add_results(mended, sheet(50, 62.1, name="third.csv"))

    assert np.nanmax(data(slipped).rows.values) < 70
    assert data(mended).rows.values[40:, 0].tolist() == [50, 61.2]
    assert data(mended_twice).rows.values[40:, 0].tolist() == [50, 62.1]


def test_a_second_test_of_a_design_is_one_more_reading(brief):
    twice = rdd.add_results(rdd.add_results(brief, sheet(50)), sheet(51, name="repeat.csv"))

    assert data(twice).rows.values[40:, 0].tolist() == [50, 51]


def test_results_are_read_as_typed_or_named_by_row(brief):
    with warnings.catch_warnings(record=True):
        found = data(
            rdd.add_results(brief, sheet("61.2 MPa", "63,0", 55.5, "failed", "ca. 60", ""))
        )

    assert np.array_equal(found.rows.values[40:, 0], [61.2, 63, 55.5, np.nan], equal_nan=True)
    assert found.rows.failed[40:].tolist() == [False, False, False, True]
    assert any("row 6" in note and "ca. 60" in note for note in found.card.notes)


def test_a_result_can_be_corrected_or_removed_and_the_old_data_stays(brief):
    changed = rdd.correct_results(brief, {2: {"strength": 612.0}}, remove=[1])

    assert data(changed).rows.values[:, 0].tolist() == [612, *MIXES["strength"][2:]]
    assert data(brief).rows.values[:, 0].tolist() == MIXES["strength"].tolist()
    with pytest.raises(rdd.InputError, match="no row 41"):
        rdd.correct_results(brief, remove=[41])


def test_loading_again_keeps_every_brief_and_the_chosen_name(brief):
    limited = rdd.from_data(MIXES, maximize="strength", require=["a<=0.5"])
    assert list(store.remembered().values()) == [limited, brief] and limited.name != brief.name
    assert rdd.from_data(MIXES, maximize="strength") == brief == as_brief(brief.domain)

    data_sets.rename(brief.domain, "Mixes")
    assert rdd.from_data(MIXES, maximize="strength").name == "Mixes"
    assert [each.name for each in store.remembered().values()] == ["Mixes", "Mixes, brief 2"]
