"""The verbs: all that pages, commands and the Python API call.

Each long one takes `report`, which is told of progress and may cancel by raising. Nothing is
written until the work is complete, and nothing that exists is overwritten.
"""

from rdd_core.workflow.delivering import analyze, export, exported, figures, report
from rdd_core.workflow.designing import generate, optimize, repeat
from rdd_core.workflow.preparing import default_model, set_up
from rdd_core.workflow.training import finetune, fit, train

__all__ = [
    "analyze",
    "default_model",
    "export",
    "exported",
    "figures",
    "finetune",
    "fit",
    "generate",
    "optimize",
    "repeat",
    "report",
    "set_up",
    "train",
]
