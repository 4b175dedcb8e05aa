"""The verbs on kept runs and models, which take an id or a folder. Listing needs no PyTorch."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rdd_core.errors import InputError
from rdd_core.results import annotations
from rdd_core.results.record import read_record
from rdd_core.runtime import storage, workspace
from rdd_core.workflow.options import RunLike

if TYPE_CHECKING:
    from rdd_core.results.run import Run

Item = str | Path
Entry = dict[str, Any]


def home() -> Path:
    """The user's data folder, in which runs and models are kept."""
    return storage.home()


def runs() -> list[Entry]:
    """The kept runs, newest first. `stars` are ranks; `problem` says why one cannot be read."""

    def about(folder: Path) -> Entry:
        record = read_record(folder)
        return {
            "verb": record.verb,
            "brief": record.brief.name or record.brief.domain,
            "designs": record.settings.get("count"),
            "seed": record.seed,
            "stars": _ranks(annotations.read(folder)),
        }

    return _entries("runs", about, ("verb", "brief", "designs", "seed"), stars=[])


def models() -> list[Entry]:
    """The shipped models, then the user's models and reward models, newest first."""

    def about(kind: str, folder: Path) -> Entry:
        card = workspace.record(kind, folder)
        brief = card.get("brief") or {}
        name = brief.get("name") or brief.get("domain")
        return {"domain": card.get("domain"), "brief": name, "kind": card.get("stage")}

    keys = ("domain", "brief", "kind")
    rewards = _entries("surrogates", partial(about, "surrogates"), keys)
    rewards = [entry | {"kind": "reward model"} for entry in rewards]
    return _entries("models", partial(about, "models"), keys) + rewards


def load(run: RunLike) -> "Run":
    """The run in a folder, or the kept one with this id."""
    from rdd_core.results.store import load_run

    return load_run(workspace.find("runs", run)) if isinstance(run, Item) else run


def keep(run: "Run") -> Path:
    """Save the run in the user's data folder, and return its folder. Its name is the run's id."""
    folder = workspace.new_folder("runs")
    run.save(folder)
    return folder


def rename(item: Item, name: str) -> None:
    """Name a run, a model or a reward model. Its id stays."""
    annotations.rename(_folder(item), name)


def star(run: Item, ranks: Iterable[int], on: bool = True) -> list[int]:
    """Star the designs at these ranks, 1 being the best, or unstar them. Returns all starred."""
    folder = workspace.find("runs", run)
    annotations.star(folder, [rank - 1 for rank in ranks], on)
    return _ranks(annotations.read(folder))


def delete(items: Iterable[Item] | Item) -> list[Path]:
    """Delete kept runs, models or reward models: all of them, or none if one cannot be."""
    named = [items] if isinstance(items, Item) else items
    folders = list(dict.fromkeys(_deletable(_folder(item)) for item in named))
    with annotations.lock():
        for folder in folders:
            if (job := storage.home() / "jobs" / folder.name).is_dir():
                storage.remove_folder(job)
            storage.remove_folder(_deletable(folder))
    return folders


def _deletable(folder: Path) -> Path:
    """The folder's real place, or InputError if it is not the user's to delete."""
    place = folder.resolve()
    if workspace.is_shipped(place):
        raise InputError(f"{place.name} comes with RDD, and cannot be deleted.")
    shelves = [(storage.home() / kind).resolve() for kind in workspace.KEPT]
    if place.parent not in shelves or not place.is_dir():
        raise InputError(f"{folder} is no run or model kept in {storage.home()}.")
    return place


def _folder(item: Item) -> Path:
    """An id comes first, so that a folder of that name in the working one cannot hide it."""
    stored = (folder for kind in workspace.KEPT for folder in workspace.folders(kind))
    if found := next((folder for folder in stored if folder.name == str(item)), None):
        return found
    if not Path(item).is_dir():
        raise InputError(f"{item} is no folder, and no id in {storage.home()}: see `rdd runs`.")
    return Path(item)


def _entries(
    kind: str, about: Callable[[Path], Entry], keys: tuple[str, ...], **blanks: Any
) -> list[Entry]:
    """An entry for each folder. Of one that cannot be read, the `keys` are None."""
    entries = []
    for folder in workspace.folders(kind):
        details, name, problem = dict.fromkeys(keys) | blanks, "", None
        try:
            details = about(folder)
            name = annotations.read_checked(folder).name
        except (InputError, OSError) as error:
            problem = str(error)
        entry = {"id": folder.name, "name": name, **details}
        entries.append(entry | {"problem": problem, "folder": str(folder)})
    return entries


def _ranks(notes: annotations.Annotations) -> list[int]:
    return [row + 1 for row in notes.stars]
