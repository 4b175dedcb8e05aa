"""Compiles the kernels that a first ship needs, into Numba's cache on disk.

The app runs this in a process of its own as it starts, while it is itself busy with imports. So
this module must not import PyTorch.
"""

import numpy as np

from rdd_core.hydro.resistance import COARSE, resistance
from rdd_core.hydro.stability import cross_curves
from rdd_core.ship.designs import SHAPE, space_of, usual_frame


def compile_kernels() -> None:
    """Draw, tow and heel one hull."""
    frame = usual_frame("container")
    mesh = space_of(frame).mesh(np.zeros(len(SHAPE)), 1)
    resistance(mesh, draft=frame.draft, speeds=np.array([10.0]), resolution=COARSE)
    cross_curves(mesh, frame.draft, 0.0, frame.draft, heel_step_deg=10)


if __name__ == "__main__":
    compile_kernels()
