import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from rdd_core.errors import InputError
from rdd_core.formats import tabular
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import find_column, read_table

CLEAN = pd.DataFrame(
    {
        "Länge": [1.5, -2.25, 1234.125, 0.001],
        "ribs": [3, 4, 5, 1200],
        "alloy": ["steel", "6061, T6", "steel", "oak"],
        "welded": [True, False, True, True],
    }
)


def read(text, encoding="utf-8"):
    return read_table(Upload("table.csv", text.encode(encoding)))


def saved(name, write):
    buffer = io.BytesIO()
    write(buffer)
    return Upload(name, buffer.getvalue())


def assert_clean(table):
    assert_frame_equal(table.frame.reset_index(drop=True), CLEAN, check_exact=True)


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", ","), (",", ",")])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Tests of 3 May, rig 2\r\n\r\n"])
def test_text_forms_give_the_clean_table(sep, decimal, encoding, title):
    text = title + CLEAN.to_csv(sep=sep, decimal=decimal, index=False, lineterminator="\r\n")
    assert_clean(read(text, encoding))


@pytest.mark.parametrize("index", [False, True])
def test_every_format_gives_the_clean_table(index):
    assert_clean(read(CLEAN.to_csv(index=index)))
    assert_clean(read_table(saved("t.parquet", lambda f: CLEAN.to_parquet(f, index=index))))
    book = read_table(saved("t.XLSX", lambda f: CLEAN.to_excel(f, index=index, startrow=2)))
    assert_clean(book)
    assert list(book.frame.index) == [4, 5, 6, 7]


def test_numbers_typed_as_text_in_a_workbook():
    frame = pd.DataFrame({"a": [0, 0, "2,5", 1.125], "b": ["1.040", 7, 8, "９"]})
    table = read_table(saved("t.xlsx", lambda f: frame.to_excel(f, index=False)))
    assert_array_equal(numbers(table.frame).T, [[0, 0, 2.5, 1.125], [1040, 7, 8, np.nan]])


def test_tables_without_a_header_keep_their_first_row():
    values = np.random.default_rng(0).normal(size=(5, 3))
    for upload in (
        saved("t.npy", lambda f: np.save(f, values)),
        saved("t.txt", lambda f: np.savetxt(f, values, fmt="%26.18e")),
        saved("t.csv", lambda f: np.savetxt(f, values, delimiter=",")),
        saved("t.csv", pd.DataFrame(values).to_csv),
    ):
        table = read_table(upload)
        assert not table.has_header
        assert_array_equal(numbers(table.frame), values)


def test_rows_keep_their_numbers_and_dropped_rows_are_counted():
    table = read("Title\n\na,b\nm,kg\n1,2\n\n,\n3,oops\n5,\n7,8\n9,10\nEnd of data\n\n")

    assert list(table.frame.index) == [5, 8, 9, 10, 11]
    assert bad_cells(table.frame) == {
        8: "column 'b' is 'oops', not a number",
        9: "column 'b' is empty",
    }
    assert table.notes == (
        "Skipped 1 title row above the table.",
        "Dropped 2 empty rows.",
        "Dropped 2 text-only rows, the first being row 4.",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1.234;0,5\n12;−1,5\n", [[1234, 0.5], [12, -1.5]]),
        ('a,b\n"1,234",0.5\n12,+1.5\n', [[1234, 0.5], [12, 1.5]]),
        ("a;b\n1 234,5;1\n2,5E-1;2\n", [[1234.5, 1], [0.25, 2]]),
        ("a;b\n1.234;0,5\n0.5;1,5\n", [[1.234, 0.5], [0.5, 1.5]]),
        ("a;b\n1,234;2,500\n3,125;1,000\n", [[1.234, 2.5], [3.125, 1]]),
        ("mass, kg;span, m\n" + "1,5;2,5\n" * 5, [[1.5, 2.5]] * 5),
    ],
)
def test_spellings_of_numbers(text, expected):
    assert_array_equal(numbers(read(text).frame), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows of data"),
        ("a,a\n1,2\n", "named 'a'"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "row 2 has more cells"),
        ("a,b\n" + "1,2\n" * 200 + "1,2,3\n", "line 202"),
        ('a,b\n"1,234",1\n2,3\n', "row 2, column 'a': '1,234'"),
    ],
    ids=range(6),
)
def test_unclear_tables_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.npy", "t.xls"])
def test_damaged_files_are_refused(name):
    with pytest.raises(InputError, match=name):
        read_table(Upload(name, b"a,b\n1,2\n"))


def test_python_objects_are_never_loaded():
    with pytest.raises(InputError, match="Python objects"):
        read_table(saved("t.npy", lambda f: np.save(f, np.array([{}]))))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits_hold_in_every_format(monkeypatch, limit):
    monkeypatch.setattr(tabular, limit, 3)
    for upload in (
        saved("t.csv", CLEAN.to_csv),
        saved("t.xlsx", CLEAN.to_excel),
        saved("t.parquet", CLEAN.to_parquet),
        saved("t.npy", lambda f: np.save(f, np.ones((4, 4)))),
    ):
        with pytest.raises(InputError, match="the limit is 3"):
            read_table(upload)


def test_columns_are_found_whatever_their_case_and_spacing():
    frame = pd.DataFrame(columns=["Fly Ash", "T", "t", "water"])
    assert find_column(frame, " fly_ash") == "Fly Ash"
    assert find_column(frame, "t") == "t"
    with pytest.raises(InputError, match="'T' or 't'"):
        find_column(frame, "t ")
    with pytest.raises(InputError, match="has 'water'"):
        find_column(frame, "watr")


@pytest.mark.parametrize("header", ["", "span mass\n", "Wings, 2nd batch\nspan mass\n"])
def test_spaces_between_numbers_with_decimal_commas(header):
    table = read_table(Upload("a.txt", f"{header}1,5 2,25\n-3,5  4\n5,75 6,5\n".encode()))

    assert table.frame.to_numpy().tolist() == [[1.5, 2.25], [-3.5, 4], [5.75, 6.5]]
