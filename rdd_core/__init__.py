"""Reward-directed diffusion for engineering design.

    import rdd_core as rdd
    run = rdd.optimize("glider", count=100, seed=1)

The public names are listed in `__init__.pyi`. Each is imported on first use, since PyTorch takes
seconds to load.
"""

import os
import sys

import lazy_loader

# By default an OpenMP thread spins for milliseconds when it waits, which starves the thread that it
# waits for whenever another program, such as the browser, has a core. PyTorch reads this on import.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
if sys.platform == "darwin" and "OMP_NUM_THREADS" not in os.environ:
    # The OpenMP runtimes of PyTorch and XGBoost clash there. RDD's own threads use neither.
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ.setdefault("RDD_THREADS", str(os.cpu_count() or 1))

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
