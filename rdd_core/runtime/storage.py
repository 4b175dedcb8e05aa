"""Where things are kept, and how: whole or not at all, and with a format version."""

import contextlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from rdd_core.errors import InputError, SaveError

FORMAT = 1

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""The read-only folder that holds app.py, pages, assets and the shipped models."""

_STAGING = ".rdd-draft"
_NEWER = ".rdd-newer"
_STALE_SECONDS = (
    3600  # a save takes seconds, so a staging folder this old was left by a killed process
)


def home() -> Path:
    """The user's data folder: RDD_HOME, or the platform's usual place."""
    return Path(os.environ.get("RDD_HOME") or platformdirs.user_data_dir("rdd", appauthor=False))


def new_id() -> str:
    """A name that sorts by time and is safe in a path and a link."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def record(content: Mapping[str, Any]) -> bytes:
    """`content` as JSON under the current format version."""
    return (json.dumps({"format": FORMAT, **content}, indent=2, allow_nan=False) + "\n").encode()


def read_record(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version = content.pop("format")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no {path.name} in {path.parent}.") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path) from error
    check_format(version, str(path))
    return content


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or was not written by RDD.")


def check_format(version: object, what: str) -> None:
    if version != FORMAT:
        raise InputError(f"{what} has format {version}, and this RDD reads {FORMAT}: upgrade RDD.")


def require_free(folder: Path) -> None:
    """Refuse a place that holds something already, or where no folder can be made."""
    if folder.is_dir():
        if any(path.suffix != _STAGING for path in folder.iterdir()):
            raise _taken(folder)
    elif folder.exists():
        raise _taken(folder)
    _require_writable(folder)


def free_folder(out: str | Path | None) -> Path | None:
    """The folder that the user named for a result, if any, once it is known to be free."""
    if out is None:
        return None
    require_free(Path(out))
    return Path(out)


def require_new(file: Path) -> None:
    """Refuse a file that exists, or that cannot be made."""
    if file.exists():
        raise _taken_file(file)
    _require_writable(file)


@contextlib.contextmanager
def saving(path: Path) -> Iterator[None]:
    """Name `path` in an error of the system, which for a full disk names none."""
    try:
        yield
    except OSError as error:
        raise SaveError(error.errno, error.strerror, str(path)) from error


def write_file(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a reader sees the old content or the new."""
    with saving(path), _staged(path.parent, {path.name: data}) as staging:
        (staging / path.name).replace(path)


def write_new(path: Path, data: bytes) -> None:
    """Make the file, or leave nothing. It never overwrites."""
    with saving(path), _staged(path.parent, {path.name: data}) as staging:
        try:
            _move_in(staging, [path.name])
        except FileExistsError:
            raise _taken_file(path) from None


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a folder with all these files, or leave nothing. It never overwrites.

    An empty folder is filled rather than replaced, as it may be a mount point or a shell's working
    folder. The files then appear in their order, so the one that vouches for the rest comes last.
    """
    require_free(folder)
    in_place = folder.is_dir()
    with saving(folder), _staged(folder if in_place else folder.parent, files) as staging:
        try:
            if in_place:
                _move_in(staging, list(files))
            else:
                staging.rename(folder)
        except OSError:
            require_free(folder)  # another writer may have come first
            raise


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace several files of a folder as one: readers who use `current` see all new or all old.

    The new files first appear together in a hidden folder, and are then moved out of it one by one.
    """
    _move_out(folder / _NEWER)  # those of a process that was killed
    write_folder(folder / _NEWER, files)
    _move_out(folder / _NEWER)


def current(path: Path) -> Path:
    """Where the newest version of a file is, even if `replace_files` was killed part way."""
    newer = path.parent / _NEWER / path.name
    return newer if newer.is_file() else path


def _move_out(newer: Path) -> None:
    if newer.is_dir():
        with saving(newer.parent):
            for file in newer.glob("[!.]*"):
                file.replace(newer.parent / file.name)
            shutil.rmtree(newer)


def remove_folder(folder: Path) -> None:
    """It vanishes in one step, so that no reader finds half of it. A full disk is no obstacle."""
    shutil.rmtree(folder.rename(_staging_in(folder.parent)), ignore_errors=True)


@contextlib.contextmanager
def _staged(parent: Path, files: Mapping[str, bytes]) -> Iterator[Path]:
    """A hidden folder with these files on the disk. What is left in it afterwards is removed."""
    for old in parent.glob(f".*{_STAGING}"):
        with contextlib.suppress(OSError):
            if old.stat().st_mtime < time.time() - _STALE_SECONDS:
                shutil.rmtree(old)
    staging = _staging_in(parent)
    try:
        staging.mkdir(parents=True)
        for name, data in files.items():
            with (staging / name).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _staging_in(parent: Path) -> Path:
    return parent / f".{secrets.token_hex(8)}{_STAGING}"


def _move_in(staging: Path, names: list[str]) -> None:
    """Move all the files into the folder's parent, or none. Each name is claimed first."""
    with contextlib.ExitStack() as undo:
        for name in names:
            (target := staging.parent / name).touch(exist_ok=False)
            undo.callback(target.unlink)
            (staging / name).replace(target)
        undo.pop_all()


def _require_writable(path: Path) -> None:
    place = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not place.is_dir() or not os.access(place, os.W_OK):
        raise InputError(f"Cannot make {path}: {place} is not a folder that you can write to.")


def _taken(folder: Path) -> InputError:
    return InputError(f"{folder} already exists: choose a new or empty folder.")


def _taken_file(file: Path) -> InputError:
    return InputError(f"{file} already exists: choose a new file.")
