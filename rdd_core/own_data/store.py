"""A user's data as it is kept: in their data folder, under an id made from its content."""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from rdd_core.briefs.loading import load_brief
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.own_data.columns import Column
from rdd_core.runtime import storage, workspace

TABLE = "table"
CARD, _ROWS, _BRIEF = "card.json", "rows.safetensors", "brief.toml"


@dataclass(frozen=True)
class Card:
    """All that is needed to read and export designs. Each run carries a copy.

    Attributes:
        kind: "table", or the built-in domain whose designs these are.
        outputs: the range of each measured value.
        renamed: our names for the columns whose own were taken.
        held: parameters that the built-in domain would set to a constant of its own.
        hints: a brief on that domain, whose objectives by its physics help to predict the outputs.
    """

    kind: str
    title: str
    columns: tuple[Column, ...]
    outputs: tuple[Column, ...]
    renamed: dict[str, str]
    held: dict[str, float]
    notes: tuple[str, ...]
    hints: dict[str, Any] | None = None

    @property
    def original(self) -> dict[str, str]:
        """The user's names for the renamed columns, by ours."""
        return {new: old for old, new in self.renamed.items()}

    @staticmethod
    def parse(content: dict[str, Any]) -> "Card":
        try:
            parts: dict[str, Any] = {
                key: tuple(Column(**c | {"labels": tuple(c["labels"])}) for c in content[key])
                for key in ("columns", "outputs")
            }
            parts["notes"] = tuple(content["notes"])
            return Card(**content | parts)
        except (KeyError, TypeError) as error:
            raise InputError("The description of the data is damaged: load it again.") from error


@dataclass(frozen=True)
class Rows:
    """(n, d) designs; (n, outputs) values, NaN if unknown; (n,) groups; (n,) failed simulations."""

    designs: NDArray
    values: NDArray
    groups: NDArray
    failed: NDArray

    def __len__(self) -> int:
        return len(self.designs)


@dataclass(frozen=True)
class Data:
    card: Card
    rows: Rows

    @cached_property
    def name(self) -> str:
        """The domain's name. The same rows have the same one, however their file was saved."""
        content = asdict(replace(self.card, title="", notes=()))
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
        for array in vars(self.rows).values():
            digest.update(np.nan_to_num(array.astype("<f4") + 0, nan=-1e38).tobytes())
        return f"{self.card.kind}-{digest.hexdigest()[:12]}"


def folder(name: str) -> Path:
    return storage.home() / "data" / name


def keep(data: Data) -> None:
    """Store the data. If it is there already, its title and notes are brought up to date."""
    arrays = {name: np.ascontiguousarray(a) for name, a in vars(data.rows).items()}
    for name, content in ((_ROWS, save(arrays)), (CARD, storage.record(asdict(data.card)))):
        path = folder(data.name) / name
        if not path.is_file() or path.read_bytes() != content:
            storage.write_file(path, content)


def rows(name: str, title: str) -> Rows:
    try:
        return Rows(**load_file(folder(name) / _ROWS))
    except (OSError, SafetensorError, TypeError):
        raise missing(name, title) from None


def missing(name: str, title: str = "") -> InputError:
    return InputError(
        f"The rows of {title or 'your data'} are missing from {folder(name)}, or damaged: load the "
        "same file with the same columns again, or copy that folder from where it was loaded."
    )


def remember(brief: Brief) -> None:
    """Offer this brief with its data from now on."""
    storage.write_file(folder(brief.domain) / _BRIEF, brief.to_toml().encode())


def remembered() -> dict[str, Brief]:
    """The brief of each stored set of data, by domain."""
    found = {}
    for place in workspace.listing("data"):
        with contextlib.suppress(InputError):
            found[place.name] = load_brief(place / _BRIEF)
    return found
