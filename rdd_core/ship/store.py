"""Users' hulls, kept in the data folder under a number that comes from their content.

A design names its parent by that number, and a run carries a copy of the file.
"""

import functools
import hashlib
from pathlib import Path

from rdd_core.errors import InputError
from rdd_core.hydro.mesh import X, Y
from rdd_core.hydro.vessel import Vessel
from rdd_core.runtime import storage
from rdd_core.ship.parent import Parent

_NUMBERS = 2**24 - 1  # the whole numbers that single precision holds exactly


def keep(contents: bytes) -> int:
    """Store the bytes of a `Parent`, unless they are stored already, and return its number."""
    number = _number(Parent.from_bytes(contents))
    if not _path(number).is_file() or _path(number).read_bytes() != contents:
        storage.write_file(_path(number), contents)
    return number


def file_name(number: int) -> str:
    return f"parent-{number}.npz"


def read_bytes(number: int) -> bytes:
    if not _path(number).is_file():
        raise InputError(
            "The hull that this design starts from is not kept here. Start from its file again, "
            f"or open a run that has it as {file_name(number)}."
        )
    return _path(number).read_bytes()


@functools.lru_cache(maxsize=8)
def load(number: int) -> Parent:
    return Parent.from_bytes(read_bytes(number))


def dimensions(parent: Parent) -> tuple[float, float, float]:
    """The length overall, the greatest beam and the depth amidships [m]."""
    mesh = parent.mesh
    return mesh.size[X], mesh.size[Y], Vessel("", mesh, 0).depth


def _number(parent: Parent) -> int:
    digest = hashlib.sha256(parent.mesh.vertices.astype("<f4").tobytes()).digest()
    return 1 + int.from_bytes(digest[:8]) % _NUMBERS


def _path(number: int) -> Path:
    return storage.home() / "parents" / file_name(number)
