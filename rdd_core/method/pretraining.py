"""Pre-training a model on a domain's data."""

import functools
import time
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from rdd_core import registry
from rdd_core.diffusion import model as models
from rdd_core.diffusion import training, winners
from rdd_core.diffusion.model import Model
from rdd_core.diffusion.winners import WinnerModel
from rdd_core.domain import Domain, design_tensor
from rdd_core.errors import unknown
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.progress import OnProgress, Progress, part

_ADAPTING_RATE = 5e-4


def load_model(folder: Path, device: torch.device) -> Model | WinnerModel:
    """A stored model. The last few are remembered, and must be copied before they are trained."""
    return _load(folder.resolve(), (folder / models.CARD).stat().st_mtime_ns, device)


@functools.lru_cache(maxsize=8)
def _load(folder: Path, modified: int, device: torch.device) -> Model | WinnerModel:
    reads_briefs = storage.read_record(folder / models.CARD).get("denoiser") == winners.KIND
    return winners.load(folder, device) if reads_briefs else models.load(folder, device)


def default_model(domain: Domain, device: torch.device, on_progress: OnProgress) -> Model:
    """The model of the domain's training designs. That of a user's data is made on first use."""
    prepare(domain, device, on_progress)
    model = load_model(workspace.model_folder(domain.name, None), device)
    assert isinstance(model, Model)
    return model


def prepare(domain: Domain, device: torch.device, on_progress: OnProgress) -> None:
    """Give the user's own data its default model, if it has none yet."""
    folder = storage.home() / "models" / domain.name
    if registry.is_own(domain.name) and not folder.is_dir():
        domain.dataset(part(on_progress, 0, 0.3))
        with FileLock(folder.with_name(f".{domain.name}.lock")):
            if not folder.is_dir():
                pretrain(domain, None, None, 0, device, part(on_progress, 0.3, 1)).save(folder)


def pretrain(
    domain: Domain,
    denoiser: str | None,
    steps: int | None,
    seed: int,
    device: torch.device,
    on_progress: OnProgress,
) -> Model:
    """Train a new model. `denoiser` and `steps` default to the domain's recipe."""
    kind = denoiser or next(iter(domain.training.recipes))
    if kind not in domain.training.recipes:
        raise unknown(f"denoiser for {domain.name}:", kind, domain.training.recipes)
    recipe, began = domain.training.recipes[kind], time.perf_counter()
    steps = steps or recipe.steps
    data = domain.dataset(part(on_progress, 0, 0.02))
    x = design_tensor(domain, data.parameters)
    rows, conditioning = domain.training.examples(x.to(device), seed)
    if recipe.parent:
        model = models.load(workspace.model_folder(recipe.parent, kind), device)
    else:
        codec = recipe.codec(x).to(device)
        model = models.untrained(kind, recipe.schedule, codec, conditioning, seed)
    generator = torch.Generator(device).manual_seed(seed)
    latents = model.codec.encode(x.to(device)[rows], generator)
    given = model.standardise(conditioning).expand(len(rows), -1)
    options: dict[str, Any] = {"learning_rate": _ADAPTING_RATE} if recipe.parent else {}
    options["context"] = len(domain.training.context)
    losses = training.pretrain(
        model.denoiser, model.schedule, latents, given, generator, steps, recipe.batch, **options
    )
    for step, loss in training.running_means(losses, steps):
        on_progress(
            Progress(0.02 + 0.98 * step / steps, "Pre-training", {"step": step, "loss": loss})
        )
    return model.copy(
        domain=domain.name,
        stage="pre-trained",
        data=data.notes[0],
        settings={"steps": steps, "batch": recipe.batch},
        seed=seed,
        command=f"rdd train {domain.name} --denoiser {kind} --steps {steps} --seed {seed}",
        quality={"loss": loss},
        seconds=round(time.perf_counter() - began, 1),
    )
