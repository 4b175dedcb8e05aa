"""Kept runs and models: listing, naming, starring, deleting and repeating."""

import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rdd_core as rdd
from rdd_core.cli import main
from rdd_core.errors import InputError
from rdd_core.results import annotations
from rdd_core.results.store import renew_run
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import figures, repeat
from rdd_core.workflow.command_line import shell_line

OLD = Path(__file__).parent / "format1" / "files"


def command(*words):
    return main([str(word) for word in words])


def changed(run, **record):
    return rdd.Run(run.table, run.record.changed(**record))


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """A run of three airfoils, alone in a data folder."""
    monkeypatch.setenv("RDD_HOME", str(tmp_path / "home"))
    return rdd.keep(rdd.load(OLD / "airfoil-run"))


def test_names_and_stars_are_listed_and_leave_the_run_untouched(kept, capsys):
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in kept.iterdir()}
    assert command("rename", kept.name, "../=Wing <b>") == 0
    assert command("star", kept.name, 3, 1, 2) == 0
    assert command("star", kept, 2, "--off") == 0
    capsys.readouterr()

    assert annotations.read(kept) == annotations.Annotations("../=Wing <b>", (0, 2))
    assert annotations.shortlist() == {kept: (0, 2)}
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before}
    assert command("runs", "--json") == 0
    (entry,) = json.loads(capsys.readouterr().out)
    assert (entry["id"], entry["stars"], entry["designs"]) == (kept.name, [1, 3], 3)
    assert command("runs") == 0
    assert "../=Wing <b>  generate  Fast glider" in capsys.readouterr().out


def test_the_starred_designs_are_exported_from_one_run_or_from_all(kept):
    other = rdd.keep(rdd.load(OLD / "table-run"))
    with pytest.raises(InputError, match="No design is starred"):
        rdd.export(starred=True)
    rdd.star(kept.name, [3])
    rdd.star(other, [2])

    assert rdd.export(kept.name, starred=True) == {"rank-003.dat": rdd.export(kept)["rank-003.dat"]}
    assert {*rdd.export(starred=True)} == {
        f"{kept.name}-rank-003.dat",
        f"{other.name}-rank-002.csv",
    }


def test_a_report_has_the_runs_name_and_command_and_overwrites_nothing(kept, tmp_path, capsys):
    rdd.rename(kept.name, "Winter wing")
    assert command("report", kept.name, "--out", tmp_path / "a.html") == 0
    page = (tmp_path / "a.html").read_text("utf-8")

    assert "Winter wing" in page and f"rdd repeat {kept.name}" in page
    assert command("report", kept.name, "--out", tmp_path / "a.html") == 2
    assert command("figures", "--quick", "--out", tmp_path) == 2
    assert capsys.readouterr().err.count("already exists") == 2


def test_the_figures_command_passes_its_options_on_and_writes_the_files(tmp_path, monkeypatch):
    def study(task, scale, seed, device, on_progress):
        return f"{seed} {scale is figures.QUICK} {device}".encode()

    monkeypatch.setattr(figures, "run_study", study)
    monkeypatch.setattr(figures.papers, "files", lambda studies, _: {"figures.html": studies[0]})

    assert command("figures", "--seed", 4, "--quick", "--device", "cpu", "--out", tmp_path) == 0
    assert (tmp_path / "figures.html").read_text() == "4 True cpu"


def test_writers_at_once_lose_no_star_and_no_name(kept):
    run = rdd.load(kept)
    folder = rdd.keep(changed(run, settings=run.record.settings | {"count": 24}))
    with ThreadPoolExecutor(6) as pool:
        writes = [pool.submit(annotations.star, folder, [row]) for row in range(12)]
        writes.append(pool.submit(annotations.rename, folder, "Shared"))
        writes += [pool.submit(annotations.star, folder, [row]) for row in range(12, 24)]

    assert not any(write.exception() for write in writes)
    assert annotations.read(folder) == annotations.Annotations("Shared", tuple(range(24)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"format": 1, "stars": "1"}', "damaged"), (b'{"format": 2}', "upgrade")],
)
def test_unreadable_notes_are_reported_and_never_overwritten(content, cause, kept):
    (kept / annotations.NOTES).write_bytes(content)

    assert annotations.read(kept) == annotations.Annotations() and cause in rdd.runs()[0]["problem"]
    with pytest.raises(InputError, match=cause):
        annotations.star(kept, [0])
    assert (kept / annotations.NOTES).read_bytes() == content


def test_stars_follow_their_designs_when_a_run_grows(kept):
    run = rdd.load(kept)
    annotations.star(kept, [0])
    renew_run(kept, rdd.Run(run.table[::-1].reset_index(drop=True), run.record))

    assert annotations.read(kept).stars == (2,)


def test_a_deleted_run_is_gone_and_a_late_star_does_not_bring_it_back(kept):
    assert command("delete", kept.name) == 0
    with pytest.raises(InputError, match=r"no run\.json"):
        annotations.star(kept, [0])
    assert not list(kept.parent.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("delete KEPT airfoil", "comes with RDD"),
        ("delete KEPT OUTSIDE", "is no run or model kept"),
        ("delete SHELF", "is no run or model kept"),
        ("delete nothing", "no id"),
        ("rename airfoil Mine", "comes with RDD"),
        ("rename SHELF Mine", "no run or model"),
        (f"rename KEPT {'x' * 121}", "at most 120"),
        ("star KEPT 4", "no rank 4"),
        ("star KEPT 0", "no rank 0"),
        ("export --out OUT", "Name the run"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(words, cause, kept, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(storage, "ROOT", tmp_path)  # so that a fault here harms no real model
    storage.write_folder(tmp_path / "models" / "airfoil", {"card.json": storage.record({})})
    outside = shutil.copytree(kept, tmp_path / "outside")
    places = {"KEPT": kept.name, "OUTSIDE": outside, "SHELF": kept.parent, "OUT": tmp_path / "out"}
    before = {*tmp_path.rglob("[!.]*")}

    assert command(*(places.get(word, word) for word in words.split())) == 2
    assert cause in capsys.readouterr().err and {*tmp_path.rglob("[!.]*")} == before


def table(folder):
    return (folder / "designs.csv").read_bytes()


def test_a_presets_command_makes_the_same_table(tmp_path):
    options = {"count": 5, "candidates": 3, "temperature": 0.2, "seed": 7, "verify": 0}
    run = rdd.generate("glider", model="finetuned", out=tmp_path / "a", **options)
    words = shlex.split(repeat.command(run, tmp_path / "a"))

    assert words[:3] == ["rdd", "generate", "glider"]
    assert command(*words[1:], "--out", tmp_path / "b") == 0
    assert table(tmp_path / "a") == table(tmp_path / "b")


def test_any_other_brief_is_repeated_from_its_run_and_the_repeat_is_kept(capsys):
    brief = rdd.started(rdd.amended("airfoil", require=["cm>=-0.1"]), "e387")
    run = rdd.optimize(brief, count=5, effort=0.01, polish=False, seed=3, verify=0)
    folder, before = rdd.keep(run), set(workspace.folders("runs"))

    assert (
        "optimize brief.toml -n 5 --algorithm niches --effort 0.01 --no-polish"
        in repeat.command(run)
    )
    assert repeat.command(run, folder) == f"rdd repeat {folder.name}"
    assert command("repeat", folder.name) == 0
    (again,) = set(workspace.folders("runs")) - before - {folder}
    assert table(again) == table(folder) and "is the same" in capsys.readouterr().out


def test_a_repeat_takes_the_very_reward_model_of_the_run():
    brief = rdd.amended("airfoil", conditions={"angle": 1})
    folder, _ = rdd.fit(brief, trees=5)
    run = rdd.generate(brief, count=4, candidates=4, reward="xgboost", verify=0)
    newer = shutil.copytree(folder, folder.with_name("9-newer"))

    again = rdd.repeat(run)
    assert again.record.guide == run.record.guide and again.table.equals(run.table)
    rdd.delete([folder, newer])
    with pytest.raises(InputError, match=f"reward model, {folder.name}, has been deleted"):
        rdd.repeat(run)


@pytest.mark.parametrize(
    ("kind", "record", "cause"),
    [
        ("airfoil", {"model": "20200101-000000-abcdef"}, "has been deleted"),
        ("airfoil", {"model": "unsaved"}, "never saved"),
        ("table", {"verb": "simulate"}, "your simulator"),
        ("table", {}, "data is not kept here"),
    ],
)
def test_a_run_that_cannot_be_repeated_says_why(kind, record, cause, kept):
    with pytest.raises(InputError, match=f"cannot be repeated: .*{cause}"):
        repeat.command(changed(rdd.load(OLD / f"{kind}-run"), **record))


def test_a_shell_takes_users_text_as_text():
    words = ["my run", "a;b", "$HOME", "a&b", "it's", "`id`", "(x)"]
    line = shell_line([sys.executable, "-c", "import sys; print(sys.argv[1:])", *words])
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=True)

    assert done.stdout.strip() == str(words)


def test_windows_gets_its_own_quotes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = shell_line(["rdd", r"C:\runs\a", r"C:\R&D\my run"])

    assert line == r'rdd C:\runs\a "C:\R&D\my run"'


@pytest.mark.parametrize("words", ["--help", "runs", "models"])
def test_help_and_lists_load_no_heavy_library(words):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    code += "from rdd_core.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, words], capture_output=True, check=True)

    loaded = set(done.stdout.split())
    assert not {b"torch", b"pandas", b"numpy"} & loaded
    assert words != "--help" or b"pydantic" not in loaded  # the lists check records with it
