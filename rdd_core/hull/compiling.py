"""Compiles the hull kernels on their first use, half of them in a second process.

Numba compiles on one thread at a time, so only another process can help, by filling the cache on
disk. `python -m rdd_core.hull.compiling` is that process.
"""

import contextlib
import gc
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import estimate, mesh, stability
from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.parameters import BOUNDS
from rdd_core.hull.proportions import proportions
from rdd_core.hull.repair import repair
from rdd_core.hull.resistance import DRAFT, resistance
from rdd_core.runtime import kernels
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.runtime.threads import thread_count

Steps = dict[str, Callable[[NDArray], object]]

# The kernels of each half share formulas, and the halves take about equally long.
_OWN: Steps = {"constraints": violation, "repair": repair, "proportions": proportions}
_HELPERS: Steps = {
    "hydrostatics": lambda v: hydrostatics(v, 0.5, DRAFT),
    "wave resistance": lambda v: resistance(v, resolution=DRAFT),
    "bluntness": lambda v: estimate.describe(v[None], np.array([0.5]), np.atleast_2d, DRAFT),
    "surface": mesh.surface,
    "stability": lambda v: stability.cross_curves(v, 0.5, stability.COARSE),
}


def compile_kernels(on_progress: OnProgress) -> None:
    """Returns at once if they are all compiled. What the helper fails to do is done here."""
    if kernels.kernels_are_ready("rdd_core.hull"):
        return
    steps = _OWN | _HELPERS
    with _helper() as helper, _without_collection():
        for index, (name, step) in enumerate(steps.items()):
            text = f"Compiling the hull physics, the first time only: {name}"
            on_progress(Progress(index / len(steps), text))
            if helper and name in _HELPERS:
                helper.wait()
            step(_any_hull())


@contextlib.contextmanager
def _helper() -> Iterator["subprocess.Popen[bytes] | None"]:
    """The second process, if there is a core for it and it starts. It ends with the block."""
    process = None
    if thread_count() > 1:
        with contextlib.suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                cwd=Path(__file__).parents[2],  # so that it imports this copy of the package
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
    try:
        yield process
    finally:
        if process:
            process.kill()
            process.wait()


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Collecting garbage would take a tenth of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _any_hull() -> NDArray:
    return np.mean(BOUNDS, axis=1)


if __name__ == "__main__":
    with _without_collection():
        for compile_one in _HELPERS.values():
            compile_one(_any_hull())
