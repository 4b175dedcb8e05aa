"""A user's data as it is kept: in their data folder, under an id made from its content."""

import contextlib
import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from rdd_core.briefs.loading import load_brief
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.formats.cells import Kind
from rdd_core.own_data.columns import Column
from rdd_core.own_data.groups import narrow_columns
from rdd_core.own_data.ties import Tie
from rdd_core.runtime import storage, workspace

TABLE = "table"
CARD, _ROWS, _BRIEF, _LOCK = "card.json", "rows.safetensors", "brief.toml", "briefs.lock"
_IDENTITY = ("kind", "columns", "outputs", "renamed", "held", "hints")  # with the rows, make the id


@dataclass(frozen=True)
class Card:
    """All that is needed to read and export designs. Each run carries a copy.

    Attributes:
        kind: "table", or the built-in domain whose designs these are.
        outputs: the range of each measured value.
        renamed: our names for the columns whose own were taken.
        held: parameters that the built-in domain would set to a constant of its own.
        hints: a brief on that domain, whose objectives by its physics help to predict the outputs.
        ties: between the design columns, which briefs keep by default.
        kept: the outputs whose values are never doubted.
        sources: the files whose results have been added.
        named: whether the user chose the title, which then outlasts the file's name.
    """

    kind: str
    title: str
    columns: tuple[Column, ...]
    outputs: tuple[Column, ...]
    renamed: dict[str, str]
    held: dict[str, float]
    notes: tuple[str, ...]
    hints: dict[str, Any] | None = None
    ties: tuple[Tie, ...] = ()
    kept: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    named: bool = False

    @property
    def original(self) -> dict[str, str]:
        """The user's names for the renamed columns, by ours."""
        return {new: old for old, new in self.renamed.items()}

    @property
    def kinds(self) -> dict[str, Kind]:
        """How to read the columns of a later file, under the user's names and under ours."""
        found = {c.name: Kind.CODES if c.labels else Kind.AMOUNTS for c in self.columns}
        found |= {output.name: Kind.AMOUNTS for output in self.outputs}
        return found | {old: found[new] for old, new in self.renamed.items() if new in found}

    @staticmethod
    def parse(content: dict[str, Any]) -> "Card":
        try:
            parts: dict[str, Any] = {
                key: tuple(Column(**c | {"labels": tuple(c["labels"])}) for c in content[key])
                for key in ("columns", "outputs")
            }
            parts["ties"] = tuple(Tie(**tie) for tie in content.get("ties", ()))
            parts |= {key: tuple(content.get(key, ())) for key in ("notes", "kept", "sources")}
            return Card(**content | parts)
        except (KeyError, TypeError) as error:
            raise InputError("The description of the data is damaged: load it again.") from error


@dataclass(frozen=True)
class Rows:
    """Attributes:
    designs: (n, d).
    values: (n, outputs), NaN if unknown.
    groups: (n,) rows that share a number are held out together.
    failed: (n,) whether the test or the simulation failed.
    doubted: (n, outputs) the sentinels and wild values that were left out; NaN elsewhere.
    """

    designs: NDArray
    values: NDArray
    groups: NDArray
    failed: NDArray
    doubted: NDArray

    def __getitem__(self, rows: NDArray) -> "Rows":
        return Rows(*(array[rows] for array in vars(self).values()))

    def __len__(self) -> int:
        return len(self.designs)


@dataclass(frozen=True)
class Data:
    card: Card
    rows: Rows

    @cached_property
    def name(self) -> str:
        """The domain's name. The same rows have the same one, however their file was saved."""
        card, rows = asdict(self.card), self.rows
        content = {key: card[key] for key in _IDENTITY} | {"title": "", "notes": ()}
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
        for array in (rows.designs, rows.values, rows.groups, rows.failed):
            digest.update(np.nan_to_num(array.astype("<f4") + 0, nan=-1e38).tobytes())
        for array in (rows.designs, rows.values):  # single precision alone would not tell these
            digest.update(np.nan_to_num(array[:, narrow_columns(array)].astype("<f8")).tobytes())
        return f"{self.card.kind}-{digest.hexdigest()[:12]}"


def folder(name: str) -> Path:
    return storage.home() / "data" / name


def keep(data: Data) -> Data:
    """Store the data, and return it as stored. Its card is renewed, but for a chosen title."""
    with contextlib.suppress(InputError, OSError):
        if (stored := read_card(data.name)).named:
            data = replace(data, card=replace(data.card, title=stored.title, named=True))
    arrays = {name: np.ascontiguousarray(a) for name, a in vars(data.rows).items()}
    for name, content in ((_ROWS, save(arrays)), (CARD, storage.record(asdict(data.card)))):
        path = folder(data.name) / name
        if not path.is_file() or path.read_bytes() != content:
            storage.write_file(path, content)
    return data


def read_card(name: str) -> Card:
    return Card.parse(storage.read_record(folder(name) / CARD))


def rows(name: str, title: str) -> Rows:
    try:
        arrays = load_file(folder(name) / _ROWS)
        return Rows(**{"doubted": np.full_like(arrays["values"], np.nan)} | arrays)
    except (OSError, SafetensorError, TypeError, KeyError):
        raise missing(name, title) from None


def count_rows(name: str) -> int:
    """How many rows the data has, without reading them."""
    try:
        with safe_open(folder(name) / _ROWS, "numpy") as arrays:
            return arrays.get_slice("groups").get_shape()[0]
    except (OSError, SafetensorError):
        raise missing(name) from None


def missing(name: str, title: str = "") -> InputError:
    return InputError(
        f"The rows of {title or 'your data'} are missing from {folder(name)}, or damaged: load the "
        "same file with the same columns again, or copy that folder from where it was loaded."
    )


def remember(brief: Brief) -> Brief:
    """Make this the data's latest brief, and keep the earlier ones beside it.

    Returns it under a name that none of the others has. One that is stored keeps its name.
    """
    place = folder(brief.domain)
    with FileLock(place / _LOCK):
        stored = _briefs(place)
        same = next((p for p, b in stored.items() if b.changed(name=brief.name) == brief), None)
        taken = {each.name for path, each in stored.items() if path != same}
        numbered = (f"{brief.name}, brief {number}" for number in range(2, len(taken) + 2))
        names = [brief.name, *([stored[same].name] if same else []), *numbered]
        brief = brief.changed(name=next(name for name in names if name not in taken))
        if (latest := stored.get(place / _BRIEF)) and same != place / _BRIEF:
            content = latest.to_toml().encode()
            storage.write_file(place / f"brief-{zlib.crc32(content):08x}.toml", content)
        storage.write_file(place / _BRIEF, brief.to_toml().encode())
        if same and same != place / _BRIEF:
            same.unlink()
    return brief


def remembered() -> dict[str, Brief]:
    """The stored briefs of all the data. Each one's latest goes by the data's id."""
    return {
        place.name if path.name == _BRIEF else f"{place.name}/{path.stem}": brief
        for place in workspace.listing("data")
        for path, brief in _briefs(place).items()
    }


def retitle(name: str, title: str) -> None:
    """Give the data a title of the user's, and its briefs names that start with it."""
    place, card = folder(name), read_card(name)
    with FileLock(place / _LOCK):
        for path, brief in _briefs(place).items():
            storage.write_file(path, retitled(brief, card.title, title).to_toml().encode())
        content = asdict(replace(card, title=title, named=True))
        storage.write_file(place / CARD, storage.record(content))


def retitled(brief: Brief, old: str, new: str) -> Brief:
    """The brief, with the data's new title in its name if the old one was."""
    is_derived = brief.name.startswith(old)
    return brief.changed(name=new + brief.name.removeprefix(old)) if is_derived else brief


def _briefs(place: Path) -> dict[Path, Brief]:
    found = {}
    for path in sorted(place.glob("brief*.toml"), reverse=True):
        with contextlib.suppress(InputError):
            found[path] = load_brief(path)
    return found
