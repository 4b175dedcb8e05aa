"""Metrics at a place: `cd@cruise` is at an operating point, and `thickness@0.7` at a station."""

from typing import NamedTuple


class Placed(NamedTuple):
    """A metric's name, and its place. The place is empty for a bare name."""

    name: str
    place: str


def split_place(column: str) -> Placed:
    """Split `name@place`. A user's own column may have an @ in its name, but a place may not."""
    name, _, place = column.rpartition("@")
    return Placed(name, place) if name else Placed(column, "")


def at_place(name: str, place: str | float) -> str:
    """The reverse of `split_place`."""
    return name if place == "" else f"{name}@{place}"
