"""Arrays that are slow to work out, kept in the data folder from one command to the next."""

import contextlib
import io
import zipfile
import zlib
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from rdd_core.runtime import storage


def cached_arrays(
    name: str, version: str, build: Callable[[], Mapping[str, NDArray]], most: int = 1
) -> Mapping[str, NDArray]:
    """The stored arrays of this name and version, or else new ones from `build`.

    Args:
        version: a digest of all that the arrays depend on, their code included.
        most: how many versions are kept. The oldest make room.
    """
    path = storage.home() / "cache" / f"{name}-{version}.npz"
    try:
        with np.load(path) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        arrays = build()
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    with contextlib.suppress(FileNotFoundError):  # another process is making room too
        kept = sorted(path.parent.glob(f"{name}-*.npz"), key=lambda file: -file.stat().st_mtime)
        for outdated in kept[most - 1 :]:
            outdated.unlink()
    storage.write_file(path, buffer.getvalue())
    return arrays
