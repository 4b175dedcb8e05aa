import io
import zipfile

import pandas as pd
import pytest

from rdd_core.errors import InputError
from rdd_core.formats import files
from rdd_core.formats.files import Upload, csv_bytes, gather, safe_name, unpack, zipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("title", ["Flügel 0°", "kg/m³", "µ"])
def test_text_is_the_same_however_it_was_saved(encoding, line_end, title):
    text = f"{title}\n1.0 0.0\n"
    assert Upload("a.dat", text.replace("\n", line_end).encode(encoding)).text() == text


def test_binary_data_is_not_text():
    with pytest.raises(InputError, match="not readable text"):
        Upload("a.dat", bytes(range(256))).text()


def test_gather_reads_files_folders_and_zips_without_hidden_entries(tmp_path):
    (tmp_path / "set/deep").mkdir(parents=True)
    (tmp_path / "set/deep/b.dat").write_bytes(b"b")
    (tmp_path / "set/.DS_Store").write_bytes(b"")
    (tmp_path / "set/z.ZIP").write_bytes(
        zipped({"c.dat": b"c", "__MACOSX/._c.dat": b"", "d/": b""})
    )
    (tmp_path / "a.dat").write_bytes(b"a")

    found = gather([tmp_path / "a.dat", tmp_path / "set"])

    assert found == [Upload("a.dat", b"a"), Upload("deep/b.dat", b"b"), Upload("c.dat", b"c")]


def test_missing_empty_and_damaged_inputs_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.dat"):
        gather([tmp_path / "absent.dat"])
    with pytest.raises(InputError, match="holds no files"):
        gather([tmp_path])
    data = zipped({"a": b"text" * 100})
    for damaged in (data[:40], data[:33] + b"\xff\xff" + data[35:]):
        with pytest.raises(InputError, match=r"a\.zip is damaged"):
            unpack(Upload("a.zip", damaged))


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_FILES", 2), ("MAX_TOTAL_BYTES", 20_000), ("MAX_FILE_BYTES", 5_000)]
)
def test_a_zip_past_a_limit_is_refused_before_it_is_unpacked(monkeypatch, limit, value):
    data = zipped({name: bytes(10_000) for name in "abc"})
    monkeypatch.setattr(files, limit, value)
    monkeypatch.setattr(zipfile.ZipFile, "read", None)
    with pytest.raises(InputError, match="limit"):
        unpack(Upload("a.zip", data))


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    frame = pd.DataFrame({"=A1": ["=1+1", " @x", "-2", "ok"], "n": [-1.5, 2, 3, 4]})
    frame["kind"] = pd.Categorical(["+a", "b", "b", "b"])

    back = pd.read_csv(io.BytesIO(csv_bytes(frame)))

    assert list(back["'=A1"]) == ["'=1+1", "' @x", "'-2", "ok"]
    assert back["n"][0] == -1.5
    assert back["kind"][0] == "'+a"


@pytest.mark.parametrize(
    ("text", "name"),
    [("../a/b", "a_b"), ("NACA 2412", "NACA_2412"), ("..", "design"), ("CON", "_CON"), ("-x", "x")],
)
def test_safe_name(text, name):
    assert safe_name(text) == name
