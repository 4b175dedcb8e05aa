"""The verb `train`."""

from pathlib import Path

from rdd_core import registry
from rdd_core.diffusion.model import Model
from rdd_core.diffusion.winners import KIND, WinnerModel
from rdd_core.errors import InputError
from rdd_core.method import pretraining, winners
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.compute import pick_device
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import TrainOptions


@verb(TrainOptions)
def train(options: TrainOptions) -> Path:
    """Pre-train a model, and return its folder: `out`, or a new one in the user's data folder."""
    folder = storage.free_folder(options.out) or workspace.new_folder("models")
    domain, device = registry.find(options.domain), pick_device(options.device)
    work = (options.steps, options.seed, device, options.report)
    model: Model | WinnerModel
    if options.denoiser == KIND:
        model = winners.train(domain, options.briefs, *work)
    elif options.briefs:
        raise InputError("Only a model of winners learns from briefs: add --denoiser winners.")
    else:
        model = pretraining.pretrain(domain, options.denoiser, *work)
    model.save(folder)
    return folder
