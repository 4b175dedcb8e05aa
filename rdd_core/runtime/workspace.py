"""Finding stored models, reward models and runs: those shipped, and the user's own."""

import contextlib
from numbers import Real
from pathlib import Path
from typing import Any

from rdd_core.errors import InputError, unknown
from rdd_core.runtime import storage

RECORDS = {
    "models": "card.json",
    "surrogates": "card.json",
    "runs": "run.json",
    "jobs": "job.json",
    "data": "card.json",
}
KEPT = ("runs", "models", "surrogates")
"""The kinds that users name and delete."""

_NEEDED: dict[str, dict[str, type]] = {
    "models": {"domain": str},
    "surrogates": {"key": str},
    "runs": {},  # `results.record` checks these in full
    "jobs": {"id": str, "verb": str, "title": str, "options": dict, "started": Real},
    "data": {},
}


def new_folder(kind: str) -> Path:
    """A place for one more of "models", "surrogates" or "runs". Its name is the id."""
    return storage.home() / kind / storage.new_id()


def folders(kind: str) -> list[Path]:
    """Shipped ones, then the user's, newest first; damaged ones too."""
    shipped = sorted((storage.ROOT / kind).glob("[!.]*")) if kind == "models" else []
    found = [*shipped, *sorted((storage.home() / kind).glob("[!.]*"), reverse=True)]
    return [folder for folder in found if folder.is_dir()]


def record(kind: str, folder: Path) -> dict[str, Any]:
    """What the folder says of itself."""
    path = folder / RECORDS[kind]
    content = storage.read_record(path)
    if not all(isinstance(content.get(key), form) for key, form in _NEEDED[kind].items()):
        raise storage.damaged(path)
    return content


def listing(kind: str) -> dict[Path, dict[str, Any]]:
    """Each readable one of `folders`, and its record."""
    found = {}
    for folder in folders(kind):
        with contextlib.suppress(InputError, OSError):
            found[folder] = record(kind, folder)
    return found


def find(kind: str, name: str | Path) -> Path:
    """The folder at this path, or else the stored one with this id."""
    if (Path(name) / RECORDS[kind]).is_file():
        return Path(name)
    for folder in folders(kind):
        if folder.name == str(name):
            return folder
    raise InputError(f"There is no {RECORDS[kind]} in {name}, and nothing is kept under that id.")


def reference(kind: str, folder: Path) -> str:
    """What `find` takes for this folder from anywhere: its id if it is stored, or its path."""
    place = folder.resolve()
    return place.name if place in {f.resolve() for f in folders(kind)} else str(place)


def is_shipped(folder: Path) -> bool:
    return folder.resolve().parent == (storage.ROOT / "models").resolve()


def models(domain: str) -> dict[Path, dict[str, Any]]:
    """The domain's models and their cards. The first, if it bears the domain's name, is default."""
    return {folder: card for folder, card in listing("models").items() if card["domain"] == domain}


def winners_folder(domain: str) -> Path | None:
    """The domain's usual model of winners, if it has one."""
    return next((folder for folder in models(domain) if folder.name == f"{domain}-winners"), None)


def model_folder(domain: str, name: str | Path | None) -> Path:
    """A model by folder or id; "unet" is short for "airfoil-unet", and None is the library's.

    "finetuned" is the model of winners, unless the domain ships one that was tuned for one brief.
    """
    if name and (Path(name) / RECORDS["models"]).is_file():
        return Path(name)
    wanted = domain if name in (None, "mlp", "pretrained") else str(name)
    known = {folder.name: folder for folder in models(domain)}
    tuned = [f"{domain}-winners"] if wanted == "finetuned" else []
    for candidate in (wanted, f"{domain}-{wanted}", *tuned):
        if candidate in known:
            return known[candidate]
    for folder in folders("models"):
        if folder.name == wanted:
            record("models", folder)  # says so if it is damaged, or from a newer RDD
    raise unknown(f"{domain} model", wanted, known)
