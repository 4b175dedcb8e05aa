"""The domains by name. It imports none of them until one is asked for."""

import functools
import pkgutil
import re
from typing import TYPE_CHECKING, Any

from rdd_core.errors import unknown

if TYPE_CHECKING:
    from rdd_core.domain import Domain

BUILT_IN = {
    "ship": "rdd_core.ship.domain:Ships",
    "airfoil": "rdd_core.airfoil.domain:Airfoils",
    "hull": "rdd_core.hull.domain:Hulls",
}
PREPARATIONS = ("rdd_core.ship.compiling",)
"""Modules that the app runs in the background as it starts, to shorten a first wait."""

UNCLAIMED = "airfoil"
"""The domain that reads a file which none claims."""

_OWN_DATA = "rdd_core.own_data.domain:find"
_OWN_NAME = re.compile(r"[a-z]+-[0-9a-f]{12}")
_described: dict[str, dict[str, Any]] = {}


def find(name: str) -> "Domain":
    """A built-in domain, or one made from the user's stored data."""
    if name in BUILT_IN:
        return _built_in(name)
    if not is_own(name):
        raise unknown("domain", name, BUILT_IN)
    return pkgutil.resolve_name(_OWN_DATA)(name, _described.get(name))


def is_own(name: str) -> bool:
    """Whether the name has the form of an id of the user's data."""
    return bool(_OWN_NAME.fullmatch(name))


def describe(name: str, card: dict[str, Any]) -> None:
    """Remember a run's own copy of its data's card, in case that data is not stored here."""
    _described[name] = card


@functools.cache
def _built_in(name: str) -> "Domain":
    return pkgutil.resolve_name(BUILT_IN[name])()
