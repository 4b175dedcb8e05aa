import io

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.own_data.groups import shared_shapes
from rdd_core.workflow.briefs import as_problem

ROLES = {"minimize": "mass", "outputs": ["STRESS"]}


def card(table, **options):
    return registry.find(rdd.from_data(table, **ROLES | options).domain).own_data.card


def test_kinds_of_column(brackets):
    found = card(brackets)
    columns = {column.name: column for column in found.columns}

    assert [(name, c.kind) for name, c in columns.items()] == [
        ("Alloy", "choice"),
        ("Coated", "choice"),
        ("Bolts", "whole"),
        ("Depth", "number"),
        ("Filler", "number"),
    ]
    assert columns["Filler"].least == brackets["Filler"][brackets["Filler"] > 0].min()
    assert "Left out column 'Part': it holds names rather than categories." in found.notes


def test_the_same_rows_have_the_same_id_however_they_are_saved(brackets):
    workbook, parquet = io.BytesIO(), brackets.to_parquet()
    brackets.assign(Alloy=brackets["Alloy"].str.lstrip("=")).to_excel(workbook, index=False)
    german = "Brackets\n\n" + brackets.to_csv(index=False, sep=";", decimal=",")
    files = [
        Upload("a.csv", brackets.to_csv(index=False).encode()),
        Upload("b.csv", german.encode("utf-8-sig")),
        Upload("c.parquet", parquet),
    ]

    assert len({rdd.from_data(file, **ROLES).domain for file in [brackets, *files]}) == 1
    assert rdd.from_data(brackets[1:], **ROLES).domain != rdd.from_data(brackets, **ROLES).domain
    assert card(Upload("d.xlsx", workbook.getvalue())).columns[1:] == card(brackets).columns[1:]


def test_true_and_false_keep_their_spelling_and_codes_are_categories(brackets):
    table = brackets.assign(
        Coated=brackets["Coated"].map({"No": "FALSE", "Yes": "TRUE"}),
        Alloy=brackets["Alloy"].map({"=mild": "304", "None": "316", "7075 T6": "316L"}),
    )
    columns = card(
        Upload("a.csv", table.to_csv(index=False).encode()), categories=["bolts"]
    ).columns

    assert [c.labels for c in columns[:3]] == [
        ("304", "316", "316L"),
        ("FALSE", "TRUE"),
        tuple("2345678"),
    ]


def test_unusable_rows_are_counted(brackets):
    table = brackets.astype({"Depth": object})
    table.loc[4, "Depth"], table.loc[7, "Mass"] = "tbd", np.nan
    notes = card(table).notes

    assert notes[0] == "119 designs from the table."
    assert "Dropped 1 that cannot be used: in row 5, 'Depth' cannot be 'tbd'." in notes
    assert "Left 1 of the rows out of the fit of Mass (in row 8, column 'Mass' is empty)." in notes


def test_totals_and_dropped_rows_leave_nothing_behind(brackets):
    total = brackets.tail(1).assign(Part="Total", Depth=60.0)
    stray = brackets.tail(1).assign(Alloy="see note", Depth=np.nan)
    found = card(pd.concat([brackets, stray, total]))

    assert found.columns == card(brackets).columns
    assert "Dropped row 122, which sums up the others." in found.notes


def test_one_category_may_be_spelled_in_several_ways(brackets):
    spellings = ["Grün", "Grün", "GRU\u0308N ", "rot"] * 30
    found = card(brackets.assign(Alloy=[*spellings[:-1], "rott"]))

    assert found.columns[0].labels == ("Grün", "rot", "rott")
    assert "Check the spelling: only one row has Alloy 'rott'." in found.notes


def test_a_column_may_have_the_name_of_one_of_a_run(brackets):
    table = brackets.rename(columns={"Mass": "objective", "Depth": "distance"})
    brief = rdd.from_data(table, minimize="objective", require=["distance<=0.5"])

    assert as_problem(brief).columns[:2] == ("objective_data", "distance_data")


def test_rows_of_one_shape_at_several_speeds_are_one_group():
    shapes = np.random.default_rng(0).random((12, 3))
    x = np.column_stack([np.tile(np.arange(5), 12), shapes.repeat(5, 0)])
    groups, varied = shared_shapes(x)

    assert varied == 0
    assert groups.tolist() == np.arange(12).repeat(5).tolist()
    assert shared_shapes(shapes)[1] is None


def test_limits_move_to_values_that_a_column_can_take(brackets):
    brief = rdd.from_data(
        brackets, **ROLES, require=["bolts<=4.5", "filler<=1"], locked={"coated": "YES"}
    )
    whole = as_problem(brief).brief

    assert [limit.max for limit in whole.limits[:2]] == [4, 0]
    assert whole.locked == {"Coated": "Yes"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimize": ()}, "Name the table's objective"),
        ({"minimize": "weight"}, "No column 'weight'"),
        ({"minimize": "Alloy"}, "'Alloy' has 0 numbers"),
        ({"locked": {"Alloy": "brass"}}, "there are 7075 T6, =mild, None"),
        ({"locked": {"Depth": 7.0}}, "cannot be fixed at 7.0"),
        ({"locked": {"Stress": 70.0}}, "is an output"),
        ({"require": ["Alloy<=1"]}, "has no order"),
        ({"require": ["Bolts>=9"]}, "leaves nothing of whole numbers 2 to 8"),
        ({"require": ["Width>=9"]}, "Unknown column 'Width'"),
        ({"design": ["Part"]}, "120 categories"),
        ({"ranges": {"Depth": (2, 1)}}, "LOW < HIGH"),
    ],
)
def test_mistakes_are_named(brackets, options, message):
    with pytest.raises(InputError, match=message):
        rdd.from_data(brackets, **ROLES | options)


def test_too_few_rows_and_constant_outputs_are_refused(brackets):
    with pytest.raises(InputError, match="5 usable designs"):
        rdd.from_data(brackets.head(5), **ROLES)
    with pytest.raises(InputError, match="nothing to learn"):
        rdd.from_data(pd.DataFrame({"x": np.linspace(0, 1, 20), "y": 1.0}), minimize="y")


def test_a_range_that_holds_no_whole_number_is_refused(brackets):
    with pytest.raises(rdd.InputError, match=r"none lies between 1\.2 and 1\.8"):
        rdd.from_data(brackets, minimize="Mass", ranges={"Bolts": (1.2, 1.8)})
