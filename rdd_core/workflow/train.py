"""The verb `train`."""

from pathlib import Path

from rdd_core import registry
from rdd_core.method import pretraining
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.compute import pick_device
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import TrainOptions


@verb(TrainOptions)
def train(options: TrainOptions) -> Path:
    """Pre-train a model, and return its folder: `out`, or a new one in the user's data folder."""
    folder = storage.free_folder(options.out) or workspace.new_folder("models")
    domain, device = registry.find(options.domain), pick_device(options.device)
    model = pretraining.pretrain(
        domain, options.denoiser, options.steps, options.seed, device, options.report
    )
    model.save(folder)
    return folder
