"""The verbs on kept runs and models, which take an id or a folder. Only `load` needs PyTorch."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from rdd_core import workspace
from rdd_core.errors import InputError
from rdd_core.results import keeping
from rdd_core.runtime import storage

if TYPE_CHECKING:
    from rdd_core.results.runs import Run

Item = str | Path
RunLike: TypeAlias = "Run | Item"
Entry = dict[str, Any]


def runs() -> list[Entry]:
    """The kept runs, newest first. `stars` are ranks; `problem` says why one cannot be read."""

    def about(record: Entry, notes: keeping.Notes) -> Entry:
        return {
            "verb": record.get("verb"),
            "brief": _brief_name(record),
            "designs": record.get("settings", {}).get("count"),
            "seed": record.get("seed"),
            "stars": _ranks(notes),
        }

    return _entries("runs", about)


def models() -> list[Entry]:
    """The shipped models, then the user's models and reward models, newest first."""

    def about(card: Entry, notes: keeping.Notes) -> Entry:
        return {"domain": card.get("domain"), "brief": _brief_name(card), "kind": card.get("stage")}

    rewards = [entry | {"kind": "reward model"} for entry in _entries("surrogates", about)]
    return _entries("models", about) + rewards


def load(run: RunLike) -> "Run":
    """The run in a folder, or the kept one with this id."""
    from rdd_core.results import runs

    return run if isinstance(run, runs.Run) else runs.load(workspace.find("runs", run))


def rename(item: Item, name: str) -> None:
    """Name a run, a model or a reward model. Its id stays."""
    keeping.rename(_folder(item), name)


def star(run: Item, ranks: Iterable[int], on: bool = True) -> list[int]:
    """Star the designs at these ranks, 1 being the best, or unstar them. Returns all starred."""
    folder = workspace.find("runs", run)
    keeping.star(folder, [rank - 1 for rank in ranks], on)
    return _ranks(keeping.notes(folder))


def delete(items: Iterable[Item] | Item) -> list[Path]:
    """Delete kept runs, models or reward models: all of them, or none if one cannot be."""
    named = [items] if isinstance(items, Item) else items
    folders = list(dict.fromkeys(keeping.deletable(_folder(item)) for item in named))
    for folder in folders:
        keeping.delete(folder)
    return folders


def _folder(item: Item) -> Path:
    """An id comes first, so that a folder of that name in the working one cannot hide it."""
    stored = (folder for kind in workspace.KEPT for folder in workspace.folders(kind))
    if found := next((folder for folder in stored if folder.name == str(item)), None):
        return found
    if not Path(item).is_dir():
        raise InputError(f"{item} is no folder, and no id in {storage.home()}: see `rdd runs`.")
    return Path(item)


def _entries(kind: str, about: Callable[[Entry, keeping.Notes], Entry]) -> list[Entry]:
    entries = []
    for folder in workspace.folders(kind):
        record, notes, problem = {}, keeping.Notes(), None
        try:
            record = workspace.record(kind, folder)
            notes = keeping.checked_notes(folder)
        except (InputError, OSError) as error:
            problem = str(error)
        entry = {"id": folder.name, "name": notes.name, **about(record, notes)}
        entries.append(entry | {"problem": problem, "folder": str(folder)})
    return entries


def _brief_name(record: Entry) -> str | None:
    match record.get("brief"):
        case {"name": name} | {"domain": name}:
            return name
    return None


def _ranks(notes: keeping.Notes) -> list[int]:
    return [row + 1 for row in notes.stars]
