"""Pre-training a model on a domain's data."""

import time
from collections.abc import Iterator
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor

from rdd_core import registry, workspace
from rdd_core.diffusion import model as models
from rdd_core.diffusion import training
from rdd_core.diffusion.model import Model
from rdd_core.domain import Domain
from rdd_core.errors import unknown
from rdd_core.runtime import storage
from rdd_core.runtime.progress import Progress, Report, part

_ADAPTING_RATE = 5e-4


def prepare(domain: Domain, device: torch.device, report: Report) -> None:
    """Give the user's own data its default model, if it has none yet."""
    folder = storage.home() / "models" / domain.name
    if registry.is_own(domain.name) and not folder.is_dir():
        domain.dataset(part(report, 0, 0.3))
        with FileLock(folder.with_name(f".{domain.name}.lock")):
            if not folder.is_dir():
                pretrained(domain, None, None, 0, device, part(report, 0.3, 1)).save(folder)


def pretrained(
    domain: Domain,
    denoiser: str | None,
    steps: int | None,
    seed: int,
    device: torch.device,
    report: Report,
) -> Model:
    """A new model; `denoiser` and `steps` default to the domain's recipe."""
    kind = denoiser or next(iter(domain.recipes))
    if kind not in domain.recipes:
        raise unknown(f"denoiser for {domain.name}:", kind, domain.recipes)
    recipe, began = domain.recipes[kind], time.perf_counter()
    steps = steps or recipe.steps
    data = domain.dataset(part(report, 0, 0.02))
    x = torch.tensor(data.parameters, dtype=torch.float32)
    rows, conditions = domain.training_conditions(x.to(device), seed)
    if recipe.parent:
        model = models.load(workspace.model_folder(recipe.parent, kind), device)
    else:
        codec = recipe.codec(x).to(device)
        model = models.untrained(kind, recipe.schedule, codec, conditions, seed)
    generator = torch.Generator(device).manual_seed(seed)
    latents = model.codec.encode(x.to(device)[rows], generator)
    given = model.standardise(conditions).expand(len(rows), -1)
    options: dict[str, Any] = {"learning_rate": _ADAPTING_RATE} if recipe.parent else {}
    options["context"] = len(domain.context)
    losses = training.pretrain(
        model.denoiser, model.schedule, latents, given, generator, steps, recipe.batch, **options
    )
    for step, loss in _running_means(losses, steps):
        report(Progress(0.02 + 0.98 * step / steps, "Pre-training", {"step": step, "loss": loss}))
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


def _running_means(losses: Iterator[Tensor], steps: int) -> Iterator[tuple[int, float]]:
    """(step, mean loss since the last one) now and then, so that a GPU is seldom waited for."""
    every, recent = min(max(steps // 50, 1), 200), []
    for step, loss in enumerate(losses, 1):
        recent.append(loss)
        if step % every == 0 or step == steps:
            yield step, torch.stack(recent).mean().item()
            recent = []
