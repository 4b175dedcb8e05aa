"""The version of a piece of code, so that a cache is never served to code that did not fill it."""

import functools
import re
import zlib
from importlib import metadata
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from rdd_core\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_PLUMBING = {_PACKAGE / "errors.py", _PACKAGE / "runtime" / "storage.py"}  # these compute nothing


@functools.cache
def code_version(source_file: str, *packages: str) -> str:
    """A digest of a source file and of every module of RDD that it imports, however indirectly.

    The installed versions of any `packages` count too.
    """
    found, waiting = set(), {Path(source_file)}
    while waiting:
        found |= waiting
        waiting = {module for path in waiting for module in _imports(path)} - found - _PLUMBING
    parts = [path.read_bytes() for path in sorted(found)]
    parts += [metadata.version(package).encode() for package in packages]
    return f"{zlib.crc32(b''.join(parts)):08x}"


@functools.cache
def _imports(path: Path) -> frozenset[Path]:
    """The modules of RDD that a file imports, at its top or inside a function."""
    candidates: set[Path] = set()
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        place = _PACKAGE.joinpath(*module.split("."))
        candidates.update((place.with_suffix(".py"), place / "__init__.py"))
        candidates.update(place / f"{name}.py" for name in re.findall(r"\w+", names))
    return frozenset(filter(Path.is_file, candidates))
