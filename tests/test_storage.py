"""Nothing is lost to a kill, a full disk, a damaged or newer file, or another writer."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core.cli import main
from rdd_core.domain import datasets
from rdd_core.domain.datasets import Dataset
from rdd_core.errors import InputError
from rdd_core.runtime import storage

OLD = Path(__file__).parent / "format1" / "files"
NEW = {"table": b"new table", "record": b"new record"}

KILLED = """
import os, sys
from pathlib import Path
from rdd_core.runtime import storage

place, steps = Path(sys.argv[1]), iter(range(int(sys.argv[2])))
def hook(event, arguments):
    if event in ("open", "os.mkdir", "os.rename", "os.remove") and next(steps, None) is None:
        os._exit(9)
sys.addaudithook(hook)
"""


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def kills(tmp_path, call, before):
    """The folder after a process has died at its first touch of the disk, its second, and so on."""
    for step in itertools.count():
        folder = tmp_path / str(step) / "run"
        if before is not None:
            storage.write_folder(folder, before)
        done = subprocess.run([sys.executable, "-c", KILLED + call, folder, str(step)], check=False)
        yield folder
        if done.returncode != 9:
            assert done.returncode == 0 and step > 1
            return


def test_a_kill_during_a_save_leaves_all_or_nothing_and_the_save_can_be_made_again(tmp_path):
    for folder in kills(tmp_path, f"storage.write_folder(place, {NEW})", None):
        if not folder.exists():
            storage.write_folder(folder, NEW)
        assert visible(folder) == NEW


def test_a_kill_while_an_empty_folder_is_filled_never_leaves_a_record_alone(tmp_path):
    retried = 0
    for folder in kills(tmp_path, f"storage.write_folder(place, {NEW})", {}):
        if not visible(folder):
            retried += any(folder.iterdir())  # the draft is in no one's way
            storage.write_folder(folder, NEW)
        assert visible(folder) == NEW or not visible(folder).get("record")
    assert retried


def test_a_kill_while_a_run_is_renewed_leaves_the_whole_old_one_or_the_whole_new(tmp_path):
    old, seen = dict.fromkeys(NEW, b"old"), []
    for folder in kills(tmp_path, f"storage.replace_files(place, {NEW})", old):
        seen.append({name: storage.current(folder / name).read_bytes() for name in NEW})
        storage.replace_files(folder, old)
        assert visible(folder) == old and storage.current(folder / "table").parent == folder
    assert old in seen and NEW in seen and all(files in (old, NEW) for files in seen)


def test_a_kill_while_a_file_is_replaced_leaves_the_old_or_the_new(tmp_path):
    found = kills(tmp_path, "storage.write_file(place / 'a', b'new')", {"a": b"old"})
    assert {visible(folder)["a"] for folder in found} == {b"old", b"new"}


def test_a_kill_during_a_deletion_leaves_all_or_nothing(tmp_path):
    for folder in kills(tmp_path, "storage.remove_folder(place)", NEW):
        assert not folder.exists() or visible(folder) == NEW


def test_the_next_save_clears_stale_drafts_but_not_one_in_use(tmp_path):
    stale, fresh, mine = (tmp_path / name for name in (".a.rdd-draft", ".b.rdd-draft", ".c.draft"))
    for folder, age in ((stale, 7200), (fresh, 0), (mine, 7200)):
        folder.mkdir()
        os.utime(folder, (time.time() - age,) * 2)
    storage.write_folder(tmp_path / "run", NEW)

    assert [folder.exists() for folder in (stale, fresh, mine)] == [False, True, True]


@pytest.mark.parametrize("exists", [False, True])
def test_of_writers_racing_for_a_folder_one_wins_whole(exists, tmp_path, monkeypatch):
    folder, level = tmp_path / "run", threading.Barrier(4)
    monkeypatch.setattr(os, "fsync", lambda file: level.wait(10))
    if exists:
        folder.mkdir()
    with ThreadPoolExecutor(4) as pool:
        contents = [dict.fromkeys(NEW, bytes([writer])) for writer in range(4)]
        saves = [pool.submit(storage.write_folder, folder, files) for files in contents]
    errors = [save.exception() for save in saves]

    assert visible(folder) == contents[errors.index(None)]
    assert sum("already exists" in str(error) for error in errors) == 3
    assert not list(tmp_path.rglob(".*"))


def test_a_new_file_never_replaces_one_made_meanwhile(tmp_path):
    (tmp_path / "a").write_bytes(b"mine")
    with pytest.raises(InputError, match="already exists"):
        storage.write_new(tmp_path / "a", b"new")
    assert visible(tmp_path) == {"a": b"mine"}


@pytest.mark.parametrize("words", ["export RUN --out OUT", "report RUN --out OUT", "star RUN 2"])
def test_a_full_disk_gets_one_line_and_harms_nothing(words, tmp_path, monkeypatch, capsys):
    def full(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = shutil.copytree(OLD / "table-run", tmp_path / "run")
    rdd.star(run, [1])
    before, places = visible(run), {"RUN": str(run), "OUT": str(tmp_path / "out")}
    monkeypatch.setattr(os, "fsync", full)

    assert main([places.get(word, word) for word in words.split()]) == 2
    error = capsys.readouterr().err
    assert error.startswith(f"rdd: Cannot save {tmp_path}") and error.count("\n") == 1
    assert "No space left" in error
    assert visible(run) == before and {*tmp_path.rglob("*")} == {run, *map(run.joinpath, before)}


def without(key):
    return lambda data: json.dumps({k: v for k, v in json.loads(data).items() if k != key}).encode()


@pytest.mark.parametrize(
    ("name", "harm", "cause"),
    [
        ("run.json", lambda data: data[:200], "run.json is damaged"),
        ("run.json", lambda data: b"[]", "run.json is damaged"),
        ("run.json", without("settings"), "run.json is damaged"),
        ("run.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "upgrade RDD"),
        ("designs.csv", lambda data: b"", "cannot be read"),
        ("designs.csv", lambda data: bytes(len(data)), "cannot be read"),
        ("designs.csv", lambda data: data[:-300], "cannot be read"),
        ("designs.csv", lambda data: data.replace(b"objective", b"aim"), "cannot be read"),
        ("designs.csv", lambda data: data.replace(b"\n0", b"\nx", 1), "cannot be read"),
        ("designs.csv", lambda data: b"".join(data.splitlines(True)[:-1]), "lost or gained rows"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_by_name(name, harm, cause, tmp_path):
    run = shutil.copytree(OLD / "airfoil-run", tmp_path / "run")
    (run / name).write_bytes(harm((run / name).read_bytes()))
    with pytest.raises(InputError, match=cause):
        rdd.load(run)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("card.json", b"{", "card.json is damaged"),
        ("card.json", b'{"format": 1}', "damaged"),
        ("card.json", b'{"format": 2}', "upgrade RDD"),
        ("weights.safetensors", b"half", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_and_hides_no_other(name, content, cause, home):
    folder = shutil.copytree(storage.ROOT / "models" / "airfoil", home / "models" / "harmed")
    (folder / name).write_bytes(content)
    try:
        with pytest.raises(InputError, match=cause):
            rdd.generate(model="harmed")
        assert {"airfoil", "harmed"} <= {entry["id"] for entry in rdd.models()}
    finally:
        rdd.delete("harmed")


def test_a_damaged_training_set_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    data = Dataset(np.eye(3), np.arange(3), {}, ("three",))
    datasets.cached("set", lambda: data)
    (path,) = (tmp_path / "cache").iterdir()
    path.write_bytes(path.read_bytes()[:300])

    assert datasets.cached("set", lambda: data).notes == data.notes
    assert datasets.cached("set", lambda: None).notes == ("three",)


@pytest.mark.filterwarnings("error")
def test_a_wide_run_comes_back_to_the_last_digit_without_warnings(tmp_path):
    run, rng = rdd.load(OLD / "table-run"), np.random.default_rng(0)
    more = pd.DataFrame(rng.random((3, 120))).add_prefix("'")
    table = pd.concat([run.table, more], axis=1).assign(solver=["None", "=A1", "'quoted"])
    rdd.Run(table, run.record).save(tmp_path)
    again = rdd.load(tmp_path).table

    pd.testing.assert_frame_equal(again, table, check_dtype=False, check_exact=True)
    again["mine"] = 1
