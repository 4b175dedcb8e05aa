"""Training sets. One that a domain builds itself is built once, and kept in the data folder."""

import inspect
import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.runtime import storage
from rdd_core.runtime.versions import code_version

_LABEL = "label:"


@dataclass(frozen=True)
class Dataset:
    """Training designs.

    Attributes:
        parameters: (n, d).
        groups: (n,) designs with a common origin share a number, and stay together in hold-outs.
        labels: (n,) metrics under the domain's default brief.
        notes: where the data came from, and what was dropped and why.
    """

    parameters: NDArray
    groups: NDArray
    labels: dict[str, NDArray]
    notes: tuple[str, ...]


def cached(name: str, build: Callable[[], Dataset], packages: Sequence[str] = ()) -> Dataset:
    """The stored set of this name, or else a new one from `build`.

    A stored set is used only if the code that built it was that of `build`'s module, of all that
    this imports, and of these versions of some `packages`.
    """
    version = code_version(inspect.getfile(build), *packages)
    path = storage.home() / "cache" / f"{name}-{version}.npz"
    try:
        with np.load(path) as arrays:
            labels = {k.removeprefix(_LABEL): arrays[k] for k in arrays if k.startswith(_LABEL)}
            notes = tuple(arrays["notes"].tolist())
            return Dataset(arrays["parameters"], arrays["groups"], labels, notes)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        data = build()
    buffer = io.BytesIO()
    np.savez(
        buffer,
        allow_pickle=False,
        parameters=data.parameters,
        groups=data.groups,
        notes=np.array(data.notes),
        **{_LABEL + key: values for key, values in data.labels.items()},
    )
    for outdated in path.parent.glob(f"{name}-*.npz"):
        outdated.unlink(missing_ok=True)
    storage.write_file(path, buffer.getvalue())
    return data
