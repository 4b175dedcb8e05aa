"""Whatever bytes a reader is given, it returns a result or raises InputError."""

import contextlib
import functools
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.loading import brief_from_toml
from rdd_core.formats.files import Upload, unpack, zipped
from rdd_core.formats.tabular import read_table
from rdd_core.hull.export import shipd_csv
from rdd_core.workflow.briefs import as_problem

EXAMPLES = 40
TESTS = Path(__file__).parent
RUN = TESTS / "format1" / "files" / "airfoil-run"
TABLE = pd.DataFrame({"x": np.linspace(0.5, 6, 12), "kind": ["a", "b"] * 6, "y": range(12)})
TOKENS = [*'\0\n\r,;."=[]{}-e9 ', "nan", "inf", "1e999", "true", "null", "\ufeff", "²"]


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def read_designs(domain):
    return lambda upload: registry.find(domain).views().read(upload)


def read_brief(upload):
    return as_problem(brief_from_toml(upload.data))


@functools.cache
def samples():
    """By file name, a reader and a file that it reads."""
    hulls = rdd.load(RUN.with_name("hull-run")).designs().parameters
    return {
        "a.csv": (read_table, TABLE.to_csv(index=False).encode()),
        "a.xlsx": (read_table, saved(TABLE.to_excel)),
        "a.parquet": (read_table, saved(TABLE.to_parquet)),
        "a.npy": (read_table, saved(lambda file: np.save(file, np.eye(4)))),
        "a.zip": (unpack, zipped({"a.csv": b"1,2", "b/c.dat": b"0 0"})),
        "a.dat": (read_designs("airfoil"), (TESTS / "airfoil/files/ok_sparse.dat").read_bytes()),
        "hull.csv": (read_designs("hull"), shipd_csv(hulls)),
        "a.toml": (read_brief, RUN.with_name("brief.toml").read_bytes()),
    }


def damaged(data):
    """Any bytes, or the file with a few stretches replaced."""

    def edited(edits):
        result = data
        for share, length, new in edits:
            place = share * len(data) // 10_000
            result = result[:place] + new + result[place + length :]
        return result

    pieces = st.binary(max_size=4) | st.sampled_from(TOKENS).map(str.encode)
    lengths = st.integers(0, 6) | st.just(len(data))
    edits = st.lists(st.tuples(st.integers(0, 10_000), lengths, pieces), min_size=1, max_size=3)
    return edits.map(edited) | st.binary(max_size=60)


@pytest.mark.parametrize(
    "name", ["a.csv", "a.xlsx", "a.parquet", "a.npy", "a.zip", "a.dat", "hull.csv", "a.toml"]
)
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_a_reader_gives_a_result_or_an_input_error(name, data):
    read, content = samples()[name]
    with contextlib.suppress(rdd.InputError):
        assert read(Upload(name, data.draw(damaged(content)))) is not None


@pytest.mark.parametrize("name", ["run.json", "designs.csv"])
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_a_damaged_run_opens_or_gives_an_input_error(name, tmp_path_factory, data):
    folder = shutil.copytree(RUN, tmp_path_factory.mktemp("run"), dirs_exist_ok=True)
    (folder / name).write_bytes(data.draw(damaged((RUN / name).read_bytes())))
    with contextlib.suppress(rdd.InputError):
        assert rdd.load(folder).verdict()


def test_a_record_that_lacks_an_entry_names_it(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    record = folder / "run.json"
    record.write_bytes(record.read_bytes().replace(b'"solvers"', b'"other"'))
    with pytest.raises(rdd.InputError, match="'solvers' is missing"):
        rdd.report(folder)
