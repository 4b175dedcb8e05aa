"""The domains by name. Each is imported when it is first asked for."""

import functools
import pkgutil
import re
from pathlib import Path
from typing import Any

from rdd_core.domain import Domain
from rdd_core.errors import unknown
from rdd_core.runtime import storage

BUILT_IN = {
    "airfoil": "rdd_core.airfoil.domain:Airfoils",
    "hull": "rdd_core.hull.domain:Hulls",
}

_OWN = re.compile(r"[a-z]+-[0-9a-f]{12}")
_described: dict[str, dict[str, Any]] = {}


def find(name: str) -> Domain:
    """A built-in domain, or one made from the user's stored data."""
    if name in BUILT_IN:
        return _built_in(name)
    if not is_own(name):
        raise unknown("domain", name, BUILT_IN)
    card = storage.home() / "data" / name / "card.json"
    return _own(name, card, card.stat().st_mtime_ns if card.is_file() else None)


def is_own(name: str) -> bool:
    return bool(_OWN.fullmatch(name))


def describe(name: str, card: dict[str, Any]) -> None:
    """Take a run's word for what its data is like, should that not be stored here."""
    _described[name] = card


@functools.cache
def _built_in(name: str) -> Domain:
    return pkgutil.resolve_name(BUILT_IN[name])()


@functools.lru_cache(maxsize=16)
def _own(name: str, path: Path, modified: int | None) -> Domain:
    from rdd_core.table import domain, store

    card = store.card(name)
    if card is None and name not in _described:
        raise store.missing(name)
    return domain.built(name, card or store.Card.parse(_described[name]))
