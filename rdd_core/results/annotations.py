"""The names that users give to runs and models, and the designs that they star.

These are in a file of their own, so that a run or a model is never rewritten.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from rdd_core.errors import InputError
from rdd_core.results.record import read_record
from rdd_core.runtime import storage, workspace

NOTES = "notes.json"
MAX_NAME = 120


@dataclass(frozen=True)
class Annotations:
    """A name, and the starred rows of a run's table, counted from 0 and in rising order."""

    name: str = ""
    stars: tuple[int, ...] = ()


def read(folder: Path) -> Annotations:
    """A folder's annotations. Unreadable ones count as none, so that its run still opens."""
    with contextlib.suppress(InputError, OSError):
        return read_checked(folder)
    return Annotations()


def read_checked(folder: Path) -> Annotations:
    """As `read`, but a damaged or newer file raises InputError."""
    if not (path := storage.current(folder / NOTES)).exists():
        return Annotations()
    match storage.read_record(path):
        case {"name": str(name), "stars": list(stars)} if all(type(s) is int for s in stars):
            return Annotations(name, tuple(stars))
    raise storage.damaged(folder / NOTES)


def rename(folder: Path, name: str) -> None:
    """Name a run or one of the user's models. Its id stays, and an empty name removes the name."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"A name is at most {MAX_NAME} printable characters.")
    with lock():
        if workspace.is_shipped(folder):
            raise InputError(f"{folder.name} comes with RDD, and cannot be renamed.")
        if not any((folder / record).is_file() for record in workspace.RECORDS.values()):
            raise InputError(f"There is no run or model in {folder}.")
        _write(folder, replace(read_checked(folder), name=name))


def star(folder: Path, rows: Iterable[int], on: bool = True) -> None:
    """Add these rows of the run's table, counted from 0, to the shortlist; or take them off it."""
    rows = set(map(int, rows))
    with lock():
        count = int(read_record(folder).settings.get("count", 0))
        if outside := sorted(row for row in rows if not 0 <= row < count):
            raise InputError(f"The run has ranks 1 to {count:,}, and no rank {outside[0] + 1}.")
        before = read_checked(folder)
        stars = rows.union(before.stars) if on else set(before.stars) - rows
        _write(folder, replace(before, stars=tuple(sorted(stars))))


def shortlist() -> dict[Path, tuple[int, ...]]:
    """The starred rows of every kept run that has any, newest run first."""
    return {folder: rows for folder in workspace.folders("runs") if (rows := read(folder).stars)}


def lock() -> FileLock:
    """One lock serves all folders, so that a late star cannot bring a deleted one back."""
    return FileLock(storage.home() / ".notes.lock")


def files(content: Annotations) -> dict[str, bytes]:
    """The annotations as a folder holds them, by file name."""
    return {NOTES: storage.record(asdict(content))}


def _write(folder: Path, content: Annotations) -> None:
    storage.write_file(storage.current(folder / NOTES), files(content)[NOTES])
