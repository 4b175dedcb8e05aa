"""Values stay what they were, and what the user says of a column overrules every guess."""

import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rdd_core as rdd
from rdd_core import registry
from rdd_core.cli.briefs import described
from rdd_core.cli.options import parser
from rdd_core.domain import parameter_records
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_table
from rdd_core.own_data.shapes import _matched
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.export import export_designs

SIZES = np.random.default_rng(0).uniform(1, 5, 12).round(2)


def table(cells, name="kind"):
    rows = [f"{cell},{t},{2 * t}" for cell, t in zip(np.resize(cells, 12), SIZES, strict=True)]
    return Upload("a.csv", "\n".join([f"{name},t,cost", *rows]).encode())


def loaded(source, **options):
    return registry.find(rdd.from_data(source, **{"minimize": "cost"} | options).domain)


@pytest.mark.parametrize(
    ("cells", "said", "values"),
    [
        (["FALSE", "TRUE"], {}, [False, True]),
        (["False", "True", "True", "False", "True", ""], {}, [False, True, True]),
        (["0012", "2412"], {}, ["0012", "2412"]),
        (["01", "02", "10"], {"require": ["kind<=5"]}, [1, 2, 10]),
        (["1.1", "1.10"], {"categories": ["KIND"]}, ["1.1", "1.10"]),
        (["Co", "CO", "H7", "h7"], {}, ["Co", "CO", "H7", "h7"]),
        (["yes", "Yes", "yes", "no"], {}, ["yes", "yes", "yes", "no"]),
        (["NA", "zinc", "-"], {}, ["NA", "zinc", "-"]),
        (list("abcdefg"), {"categories": ["kind"]}, list("abcdefg")),
        (list("abcdefg"), {"locked": {"kind": "c"}}, list("abcdefg")),
        (range(1, 13), {}, list(range(1, 13))),
        ([2_400_000_120, 2_400_000_121], {}, [2_400_000_120, 2_400_000_121]),
        (["0.12345678901234566", "3.3e-12"], {}, [0.12345678901234566, 3.3e-12]),
        (["10%", "12.5%"], {}, [0.1, 0.125]),
        (["10%", "12", "14"], {}, [10, 12, 14]),
        (["5 mm", "7.5 mm"], {}, [5.0, 7.5]),
        (["5 mm", "1 m"], {}, ["5 mm", "1 m"]),
        (["1:30:00", "0:00:45"], {}, [5400, 45]),
    ],
)
def test_a_program_gets_the_files_values(cells, said, values):
    domain = loaded(table(cells), **said)
    designs = domain.own_data.data.rows.designs[: len(values)]
    given = [record["kind"] for record in parameter_records(domain, designs)]
    exported = export_designs(domain.name, Designs(["a"], designs[:1]), "json")["a.json"]

    assert [(type(v), v) for v in given] == [(type(v), v) for v in values]
    assert json.loads(exported)["kind"] == values[0]


def test_a_column_that_is_named_as_a_counter_is_left_out():
    assert loaded(table(range(1, 13), "Run no.")).parameters == ("t",)


def test_a_fixed_value_is_one_that_the_column_can_take(tmp_path):
    (file := tmp_path / "a.csv").write_bytes(table(["1.1", "1.10", "2"]).data)
    words = ["generate", str(file), "--minimize", "cost", "--category", "kind", "--out", "o"]
    options = vars(parser().parse_args([*words, "--fix", "kind=1.10", "--fix", "t=2.50"]))

    assert as_problem(described(options, False)).brief.locked == {"kind": "1.10", "t": 2.5}
    with pytest.raises(rdd.InputError, match="whole numbers"):
        loaded(table([1, 2, 3]), locked={"kind": 2.5})


def test_a_small_change_in_a_large_number_is_searched_and_tells_tables_apart():
    rng = np.random.default_rng(1)
    tuning = pd.DataFrame({"hertz": 2_400_000_000 + rng.integers(0, 200, 24), "w": rng.random(24)})
    bowl = ((tuning["hertz"] - 2_400_000_120) / 100) ** 2 + (tuning["w"] - 0.5) ** 2
    brief = rdd.from_data(tuning.assign(energy=bowl - 7.6e7), minimize="energy")
    best = rdd.generate(brief, count=8).written().iloc[0]
    truth = ((best["hertz"] - 2_400_000_120) / 100) ** 2 + (best["w"] - 0.5) ** 2

    assert truth < 0.02 and best["energy"] == pytest.approx(truth - 7.6e7, abs=0.01)
    swapped = tuning.assign(energy=np.roll(bowl, 1) - 7.6e7)
    assert rdd.from_data(swapped, minimize="energy").domain != brief.domain


def test_a_workbook_as_people_keep_it_is_the_clean_table():
    book = openpyxl.Workbook()
    sheet, hidden = book.active, book.create_sheet("lookup")
    sheet.append(["resin", "fibre", "cure", "cost"])
    for row in range(4):
        resin = None if row % 2 else ["epoxy", "vinyl"][row // 2]
        sheet.append([resin, f"{10 + row}%", datetime.timedelta(hours=30 - 8 * row), row + 0.5])
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    sheet["XFD2"].font = openpyxl.styles.Font(bold=True)
    for row in range(9):
        hidden.append([row] * 9)
    hidden.sheet_state = "hidden"
    book.save(file := io.BytesIO())
    clean = {"resin": ["epoxy", "epoxy", "vinyl", "vinyl"], "fibre": [0.1, 0.11, 0.12, 0.13]}
    clean |= {"cure": [108_000, 79_200, 50_400, 21_600], "cost": [0.5, 1.5, 2.5, 3.5]}

    found = read_table(Upload("a.xlsx", file.getvalue())).frame.reset_index(drop=True)
    assert_frame_equal(found, pd.DataFrame(clean), check_exact=True)


@pytest.mark.parametrize("names", ["0012,2412", "12,2412"])
def test_files_that_are_named_by_number_find_their_values(names):
    rows = [f"{name},{value}" for name, value in zip(names.split(","), (0.5, 0.7), strict=True)]
    upload = Upload("values.csv", "\n".join(["file,noise", *rows]).encode())
    values, _ = _matched([("2412.dat", "2412"), ("0012.dat", "0012")], None, upload)

    assert values["noise"].tolist() == [0.7, 0.5]
