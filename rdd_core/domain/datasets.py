"""Training sets. One that a domain builds itself is built once, and kept in the data folder."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.runtime.cache import cached_arrays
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

    def as_arrays() -> dict[str, NDArray]:
        data = build()
        arrays = {"parameters": data.parameters, "groups": data.groups}
        labels = {_LABEL + key: values for key, values in data.labels.items()}
        return arrays | labels | {"notes": np.array(data.notes)}

    arrays = cached_arrays(name, code_version(inspect.getfile(build), *packages), as_arrays)
    labels = {k.removeprefix(_LABEL): v for k, v in arrays.items() if k.startswith(_LABEL)}
    return Dataset(arrays["parameters"], arrays["groups"], labels, tuple(arrays["notes"].tolist()))
