"""Reward-directed diffusion for engineering design.

    import rdd_core as rdd
    run = rdd.optimize("glider", count=100, seed=1)

The verbs are imported on first use, since PyTorch takes seconds to load.
"""

import os
import pkgutil
import sys
from typing import Any

# By default an OpenMP thread spins for milliseconds when it waits, which starves the thread that it
# waits for whenever another program, such as the browser, has a core. PyTorch reads this on import.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
if sys.platform == "darwin":  # the OpenMP runtimes of PyTorch and XGBoost clash there
    os.environ.setdefault("OMP_NUM_THREADS", "1")

_PUBLIC = {
    "workflow.training": ("train", "fit", "finetune"),
    "workflow.designing": ("generate", "optimize", "repeat"),
    "workflow.delivering": ("export", "report", "figures", "analyze"),
    "results.catalogue": ("runs", "models", "load", "rename", "star", "delete"),
    "results.keeping": ("keep",),
    "problems.briefing": ("amended", "started"),
    "table.briefing": ("from_data", "add_results"),
    "simulation.loop": ("simulate", "propose"),
    "simulation.simulators": ("Command",),
    "runtime.parallel": ("cluster",),
    "brief": ("Brief",),
    "errors": ("InputError",),
    "results.runs": ("Run",),
}


def __getattr__(name: str) -> Any:
    for module, names in _PUBLIC.items():
        if name in names:
            return pkgutil.resolve_name(f"{__name__}.{module}:{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
