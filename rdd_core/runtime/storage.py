"""Where things are kept, and how: whole or not at all, and with a format version."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

from rdd_core.errors import InputError

FORMAT = 1

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""The read-only folder that holds app.py, pages, assets and the shipped models."""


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
    except FileNotFoundError:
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
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists: choose a new or empty folder.")
    parent = next(path for path in folder.absolute().parents if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Cannot make {folder}: {parent} is not a folder that you can write to.")


def write_file(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a reader sees the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft(path)
    try:
        _write_through(draft, data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a folder with all these files, or leave nothing. It never overwrites."""
    require_free(folder)
    in_place = folder.is_dir()  # it may be a mount point, or a shell's working folder
    draft = _draft(folder / "files" if in_place else folder)
    try:
        draft.mkdir(parents=True)
        for name, data in files.items():
            _write_through(draft / name, data)
        if in_place:
            for name in files:
                (draft / name).rename(folder / name)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    """It vanishes in one step, so that no reader finds half of it."""
    draft = _draft(folder)
    draft.mkdir()
    folder.rename(draft / folder.name)
    shutil.rmtree(draft, ignore_errors=True)


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")


def _write_through(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
