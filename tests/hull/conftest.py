import numpy as np
import pytest

from rdd_core.hull.compiling import compile_kernels
from rdd_core.hull.parameters import LABELS
from rdd_core.runtime.progress import silent


@pytest.fixture(autouse=True, scope="session")
def kernels():
    """On a fresh checkout, two processes compile them sooner than the tests would."""
    compile_kernels(silent)


@pytest.fixture
def box():
    """Makes the vector of a box of 20 m × 4 m × 2 m, with any columns changed."""

    def make(**columns):
        values = {"LOA": 20, "Bd": 0.2, "Dd": 0.1, "Bs": 1, "WL": 0.5, "Bc": 0.2, "Rk": 0.5}
        values |= {"Bc_trans": 0.2, "Rk_trans": 0.1} | columns
        return np.array([values.get(label, 0.0) for label in LABELS])

    return make
