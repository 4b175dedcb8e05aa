"""Training a model of winners, on random briefs that its domain solves."""

import time
from dataclasses import replace
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from rdd_core.diffusion import winners
from rdd_core.diffusion.training import running_means
from rdd_core.diffusion.winners import WinnerModel
from rdd_core.domain import Domain
from rdd_core.domain.parts import Winners
from rdd_core.errors import InputError
from rdd_core.runtime.progress import OnProgress, Progress, part

_SOLVING_SHARE = 0.7  # of a round's time
_HELD_OUT = 50  # one brief in so many, to tell whether the model has only learned them by heart
_FEWEST_BRIEFS = 8  # in a round


def train(
    domain: Domain,
    briefs: int | None,
    steps: int | None,
    seed: int,
    device: torch.device,
    on_progress: OnProgress,
) -> WinnerModel:
    """Solve briefs and learn their winners, in turn. The numbers default to the recipe's."""
    if not (recipe := domain.training.winners):
        raise InputError(f"{domain.title} have no model of winners: leave out the denoiser.")
    briefs, steps, began = briefs or recipe.briefs, steps or recipe.steps, time.process_time()
    generator, solved, model = torch.Generator(device).manual_seed(seed), [], None
    for number, (start, end) in enumerate(pairwise(accumulate((0.0, *recipe.rounds)))):
        told, count = (
            part(on_progress, start, end),
            max(round((end - start) * briefs), _FEWEST_BRIEFS),
        )
        own_seed = (seed * len(recipe.rounds) + number) % 2**63
        solved.append(recipe.solve(count, own_seed, device, part(told, 0, _SOLVING_SHARE), model))
        statement, designs, distinct = _joined(solved, device)
        if model is None:
            usual = next(iter(domain.training.recipes.values()))
            codec = recipe.codec(designs.flatten(0, 1).cpu(), usual)
            model = winners.untrained(codec.to(device), statement, seed)
        model = model.familiar_with(statement)
        rows = model.standardise(statement)
        latents = model.codec.encode(designs.flatten(0, 1), generator).unflatten(
            0, designs.shape[:2]
        )
        is_held = torch.arange(len(rows), device=device) % _HELD_OUT == 0
        own_steps, learning = max(round((end - start) * steps), 1), part(told, _SOLVING_SHARE, 1)
        losses = winners.fit(
            model, rows[~is_held], latents[~is_held], generator, own_steps, recipe.batch
        )
        for step, loss in running_means(losses, own_steps):
            values = {"step": round(start * steps) + step, "loss": loss}
            learning(Progress(step / own_steps, "Learning the winners", values))
    assert model
    with torch.no_grad():
        held_out_loss = winners.loss(model, rows[is_held], latents[is_held], generator).item()
    options = f"--denoiser {winners.KIND} --briefs {briefs} --steps {steps} --seed {seed}"
    card = {
        "domain": domain.name,
        "stage": "pre-trained",
        "data": f"{distinct:,} winners of {len(rows):,} random briefs. {solved[-1].note}",
        "settings": {"briefs": briefs, "steps": steps, "batch": recipe.batch},
        "seed": seed,
        "command": f"rdd train {domain.name} {options}",
        "quality": {"loss": loss, "held-out loss": held_out_loss},
        "seconds": round(time.process_time() - began, 1),
    }
    return replace(model, card=card)


def _joined(solved: list[Winners], device: torch.device) -> tuple[dict[str, Tensor], Tensor, int]:
    """The briefs that were met, their (briefs, k, d) winners, and how many of those differ.

    A brief that has fewer winners than the others repeats them.
    """
    designs = torch.cat([each.designs for each in solved]).to(device)
    is_there = designs.isfinite().all(2)
    if (is_met := is_there.any(1)).sum() < 2:
        raise InputError(f"Hardly any of {len(designs):,} briefs could be met: solve more of them.")
    statement = {
        name: torch.cat([each.statement[name] for each in solved]).to(device)[is_met]
        for name in solved[0].statement
    }
    designs, is_there = designs[is_met], is_there[is_met]
    order = is_there.int().argsort(dim=1, descending=True, stable=True)
    turns = torch.arange(order.shape[1], device=device) % is_there.sum(1, keepdim=True)
    return (
        statement,
        designs.take_along_dim(order.gather(1, turns)[..., None], 1),
        int(is_there.sum()),
    )
