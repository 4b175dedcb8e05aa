"""Denoising score matching, for pre-training and for refitting to good samples."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from rdd_core.compute import quick_dtype
from rdd_core.diffusion.sampling import gaussian_like
from rdd_core.diffusion.schedule import Schedule


def adam(denoiser: nn.Module, learning_rate: float) -> torch.optim.Optimizer:
    on_meta = next(denoiser.parameters()).is_meta
    return torch.optim.Adam(denoiser.parameters(), learning_rate, (0.9, 0.99), fused=not on_meta)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    """One clipped gradient step. Returns the loss, detached and still on its device."""
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0, foreach=not loss.is_meta)
    optimizer.step()
    return loss.detach()


def denoising_loss(
    denoiser: nn.Module,
    schedule: Schedule,
    clean: Tensor,
    conditions: Tensor,
    generator: torch.Generator,
) -> Tensor:
    """The DDPM loss (Equation 6 of arXiv:2508.01509), on v so that it holds at pure noise."""
    t = clean.new_empty(len(clean)).uniform_(0.5 / schedule.steps, 1, generator=generator)
    signal, noise = schedule.levels(t[:, None])
    epsilon = gaussian_like(clean, generator)
    reduced = quick_dtype(clean.device) == torch.bfloat16
    with torch.autocast("cuda" if clean.is_cuda else "cpu", torch.bfloat16, enabled=reduced):
        v = denoiser(signal * clean + noise * epsilon, t, conditions.expand(len(clean), -1))
    return (v - (signal * epsilon - noise * clean)).square().mean()


def pretrain(
    denoiser: nn.Module,
    schedule: Schedule,
    data: Tensor,
    conditions: Tensor,
    generator: torch.Generator,
    steps: int,
    batch: int = 256,
    learning_rate: float = 2e-3,
) -> Iterator[Tensor]:
    """Fit the denoiser to `data` (n, d), yielding each step's loss.

    `conditions` (n, c) are hidden at random, so that one model serves any subset of them.
    """
    optimizer = adam(denoiser, learning_rate)
    for step in range(steps):
        warm_up, decay = min(1, 50 * (step + 1) / steps), math.cos(math.pi / 2 * step / steps) ** 2
        optimizer.param_groups[0]["lr"] = learning_rate * warm_up * decay
        rows = torch.randint(len(data), (batch,), generator=generator, device=data.device)
        given = _hide_some(conditions[rows], generator)
        yield descend(optimizer, denoising_loss(denoiser, schedule, data[rows], given, generator))


def _hide_some(conditions: Tensor, generator: torch.Generator) -> Tensor:
    """Each row keeps its own share of the conditions; about a quarter keep none."""
    share = conditions.new_empty(len(conditions), 1).uniform_(-0.2, 1.1, generator=generator)
    hidden = torch.empty_like(conditions).uniform_(generator=generator) > share
    return conditions.masked_fill(hidden, torch.nan)
