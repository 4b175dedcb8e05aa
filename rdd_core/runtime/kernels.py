"""How numerical kernels are compiled with Numba, and how a batch is spread over threads.

Compiled code counts no references, which keeps threads from contending.
So it cannot allocate: Python passes in all storage. Call a `formula` only from code compiled
with these decorators, since code that does count would free arrays that a formula hands back.

Numba compiles a formula again for each constant integer passed to it; `int(CONSTANT)` avoids that.
"""

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numba import config, njit
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray

from rdd_core.runtime import storage
from rdd_core.runtime.threads import shared_pool, thread_count
from rdd_core.runtime.versions import code_version

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_CHUNKS_PER_THREAD = 4  # evens out threads that share a core with other work
_KERNELS: list[Any] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. Division by zero gives NaN or inf, as in NumPy.

    Numba keeps the machine code beside the source, or else in the user's cache folder. Where it
    can write to neither, RDD's data folder serves.
    """
    # Numba names its files after the function, and would notice no edit to another file's formula.
    function.__qualname__ += f"_{code_version(function.__code__.co_filename)}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        config.CACHE_DIR = str(storage.home() / "cache" / "numba")  # type: ignore[attr-defined]
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
    _KERNELS.append(compiled)
    return cast(Function, compiled)


def kernels_are_ready(package: str) -> bool:
    """Whether every imported kernel of a package is compiled, in memory or on disk."""
    return all(
        each.signatures
        or any(Path(each.stats.cache_path or "").glob(f"*.{each.py_func.__qualname__}-*.nbi"))
        for each in _KERNELS
        if each.py_func.__module__.startswith(f"{package}.")
    )


def formula[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function callable from kernels."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def vector_loop[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `formula`, but sums may be reordered so that loops vectorise. NaN still propagates."""
    flags = {"reassoc", "contract", "arcp", "nsz"}
    compiled = register_jitable(**_OPTIONS, fastmath=flags)(function)
    return cast(Function, compiled)


def run_rows(
    function: Callable[..., None], rows: Sequence[NDArray], *shared: object, grain: int = 1
) -> None:
    """Call `function(*rows, *shared)` on slices of the rows, on as many threads as pay off.

    The threads are not Numba's, so any number of callers may run at once.

    Args:
        function: A kernel that writes its results into some of `rows`.
        rows: Arrays whose first axis is the batch.
        shared: Arguments that every slice gets whole.
        grain: The fewest rows worth a thread, about half a millisecond of work.
    """
    count = len(rows[0])
    threads = min(thread_count(), count // grain)
    if threads <= 1:
        function(*rows, *shared)
        return
    chunks = min(threads * _CHUNKS_PER_THREAD, count // grain)
    edges = [count * chunk // chunks for chunk in range(chunks + 1)]
    waiting = iter([slice(*pair) for pair in itertools.pairwise(edges)])

    def run() -> None:
        for chunk in waiting:
            function(*(array[chunk] for array in rows), *shared)

    helpers = [shared_pool(thread_count()).submit(run) for _ in range(threads - 1)]
    run()
    for helper in helpers:
        if not helper.cancel():  # one that never began was queued behind another caller's
            helper.result()


def per_hull(values: ArrayLike, count: int) -> NDArray[np.float64]:
    """A scalar, (k,) or (count, k) as a fresh (count, k) array."""
    array = np.atleast_1d(np.asarray(values, dtype=np.float64))
    return np.array(np.broadcast_to(array, (count, array.shape[-1])), order="C")


def padded(rows: Sequence[tuple[float, ...]], fill: float) -> NDArray:
    """Rows of unequal length as a table that kernels can read; each ends in at least one `fill`."""
    width = max(map(len, rows)) + 1
    return np.array([(*row, *[fill] * (width - len(row))) for row in rows])


def aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Empty float32 storage that starts on a cache line, so that vector loads do not straddle."""
    size = math.prod(shape)
    buffer = np.empty(size + 16, dtype=np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)
