import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rdd_core.hull import compiling
from rdd_core.hull.proportions import proportions
from rdd_core.hull.repair import repair
from rdd_core.hull.resistance import DRAFT, resistance
from rdd_core.hull.sampling import random_hulls
from rdd_core.runtime import kernels


def test_five_callers_at_once_get_what_one_thread_gets(monkeypatch):
    def work(v):
        v = repair(v)
        return np.c_[resistance(v, 0.5, resolution=DRAFT).total[:, 0], proportions(v).ledge]

    batches = 1.01 * random_hulls(3000, np.random.default_rng(0)).reshape(5, 600, -1)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = [work(v) for v in batches]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with ThreadPoolExecutor(5) as pool:
        assert_array_equal(list(pool.map(work, batches)), alone)


@pytest.mark.parametrize("bad", [0, 7])
def test_a_failure_in_any_slice_reaches_the_caller(monkeypatch, bad):
    def invert(rows):
        return [1 / (row - bad) for row in rows.tolist()]

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        kernels.run_rows(invert, (np.arange(8),))


def test_compiling_reports_progress_and_needs_no_second_process(monkeypatch):
    told = []
    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "2")
        patch.setattr(sys, "executable", "no-such-python")
        patch.setattr(kernels, "kernels_are_ready", lambda package: False)
        compiling.compile_kernels(told.append)
    assert len(told) > 1
    assert all(np.diff([progress.done for progress in told]) > 0)
    assert kernels.kernels_are_ready("rdd_core.hull")


@pytest.mark.skipif(sys.platform == "win32", reason="its cache folder ignores HOME")
def test_machine_code_goes_to_the_data_folder_when_nowhere_else_will_take_it(tmp_path):
    """A file in the place of a folder stops even an administrator."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "script.py").write_text(
        "from rdd_core.runtime.kernels import kernel\nassert kernel(lambda x: x + 1)(1) == 2"
    )
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "__pycache__"))
    places = {
        "RDD_HOME": str(tmp_path / "data"),
        "PYTHONPATH": str(Path(kernels.__file__).parents[2]),
    }
    env = os.environ | blocked | places | {"NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, tmp_path / "script.py"], env=env, check=True)
    assert any((tmp_path / "data").rglob("*.nbi"))
