"""Finding stored models, reward models and runs: those shipped, and the user's own."""

import contextlib
from pathlib import Path
from typing import Any

from rdd_core.errors import InputError, unknown
from rdd_core.runtime import storage

_RECORDS = {
    "models": "card.json",
    "surrogates": "card.json",
    "runs": "run.json",
    "jobs": "job.json",
    "data": "card.json",
}


def new_folder(kind: str) -> Path:
    """A place for one more of "models", "surrogates" or "runs". Its name is the id."""
    return storage.home() / kind / storage.new_id()


def listing(kind: str) -> dict[Path, dict[str, Any]]:
    """Each readable folder and its record: shipped ones, then the user's, newest first."""
    shipped = sorted((storage.ROOT / kind).glob("[!.]*")) if kind == "models" else []
    found = {}
    for folder in [*shipped, *sorted((storage.home() / kind).glob("[!.]*"), reverse=True)]:
        with contextlib.suppress(InputError, OSError):
            found[folder] = storage.read_record(folder / _RECORDS[kind])
    return found


def models(domain: str) -> dict[Path, dict[str, Any]]:
    """The domain's models and their cards. The first, if it bears the domain's name, is default."""
    return {folder: card for folder, card in listing("models").items() if card["domain"] == domain}


def model_folder(domain: str, name: str | Path | None) -> Path:
    """A model by folder or id; "unet" is short for "airfoil-unet", and None is the default."""
    if name and (Path(name) / _RECORDS["models"]).is_file():
        return Path(name)
    known = {folder.name: folder for folder in models(domain)}
    wanted = domain if name in (None, "mlp", "pretrained") else str(name)
    for candidate in (wanted, f"{domain}-{wanted}"):
        if candidate in known:
            return known[candidate]
    raise unknown(f"{domain} model", wanted, known)
