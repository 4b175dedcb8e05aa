"""Denoising score matching, for pre-training and for refitting to good samples."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from rdd_core.diffusion.sampling import gaussian_like
from rdd_core.diffusion.schedule import Schedule
from rdd_core.runtime.compute import quick_dtype, repeated


def adam(network: nn.Module, learning_rate: float, decay: float = 0.0) -> torch.optim.Optimizer:
    """On CUDA its rate is a tensor, so that a recorded step follows `set_rate`."""
    like = next(network.parameters())
    rate = like.new_full((), learning_rate) if like.is_cuda else learning_rate
    return torch.optim.AdamW(
        network.parameters(),
        rate,
        (0.9, 0.99),
        weight_decay=decay,
        fused=not like.is_meta,
        capturable=like.is_cuda,
    )


def set_rate(optimizer: torch.optim.Optimizer, learning_rate: float) -> None:
    group = optimizer.param_groups[0]
    group["lr"] = group["lr"].fill_(learning_rate) if group["capturable"] else learning_rate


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
    conditioning: Tensor,
    generator: torch.Generator,
) -> Tensor:
    """The DDPM loss (Equation 6 of arXiv:2508.01509), on v so that it holds at pure noise."""
    t = clean.new_empty(len(clean)).uniform_(0.5 / schedule.steps, 1, generator=generator)
    signal, noise = schedule.levels(t[:, None])
    epsilon = gaussian_like(clean, generator)
    reduced = quick_dtype(clean.device) == torch.bfloat16
    kind = "cuda" if clean.is_cuda else "cpu"
    with torch.autocast(kind, torch.bfloat16, enabled=reduced, cache_enabled=False):
        v = denoiser(signal * clean + noise * epsilon, t, conditioning.expand(len(clean), -1))
    return (v - (signal * epsilon - noise * clean)).square().mean()


def pretrain(
    denoiser: nn.Module,
    schedule: Schedule,
    data: Tensor,
    conditioning: Tensor,
    generator: torch.Generator,
    steps: int,
    batch: int = 256,
    learning_rate: float = 2e-3,
    context: int = 0,
) -> Iterator[Tensor]:
    """Fit the denoiser to `data` (n, d), yielding each step's loss.

    `conditioning` (n, c) are hidden at random, so that one model serves any subset of them. The
    last `context` of them, such as an operating point, only give the others their meaning, and
    are shown whenever any of those is.
    """
    optimizer = adam(denoiser, learning_rate)
    batches = _batches(conditioning, context, batch, generator)

    def one_step() -> Tensor:
        rows, given = next(batches)
        return descend(optimizer, denoising_loss(denoiser, schedule, data[rows], given, generator))

    return annealed(one_step, optimizer, learning_rate, steps, generator)


def annealed(
    one_step: Callable[[], Tensor],
    optimizer: torch.optim.Optimizer,
    learning_rate: float,
    steps: int,
    generator: torch.Generator,
) -> Iterator[Tensor]:
    """The losses of these steps, whose rate rises quickly to `learning_rate` and falls to 0."""
    losses = repeated(one_step, generator)
    for step in range(steps):
        warm_up, decay = min(1, 50 * (step + 1) / steps), math.cos(math.pi / 2 * step / steps) ** 2
        set_rate(optimizer, learning_rate * warm_up * decay)
        yield next(losses)


def running_means(losses: Iterator[Tensor], steps: int) -> Iterator[tuple[int, float]]:
    """(step, mean loss since the last one) now and then, so that a GPU is seldom waited for."""
    every, recent = min(max(steps // 50, 1), 200), []
    for step, loss in enumerate(losses, 1):
        recent.append(loss)
        if step % every == 0 or step == steps:
            yield step, torch.stack(recent).mean().item()
            recent = []


def _batches(
    conditioning: Tensor, context: int, size: int, generator: torch.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """(rows, their conditioning with some hidden), without end.

    Half of the rows are drawn evenly. Each of the others is drawn to even out one condition, and
    shows it: targets are often asked for where the data is thin. As the weight depends only on
    what is shown, no conditional distribution is biased, nor the unconditional one.
    """
    count, kinds, device = len(conditioning), conditioning.shape[1] - context, conditioning.device
    values = conditioning.T[:kinds].contiguous()
    ordered = values.sort(1).values
    crowds = torch.searchsorted(ordered, values + 0.15) - torch.searchsorted(ordered, values - 0.15)
    rarity = (crowds + count / 2000).reciprocal().cumsum(1)
    each = size // (2 * kinds) if kinds else 0
    shown = torch.eye(kinds, dtype=torch.bool, device=device).repeat_interleave(each, 0)
    shown = torch.cat([shown, shown.new_zeros(size - len(shown), kinds)])

    def uniform(*shape: int) -> Tensor:
        return conditioning.new_empty(shape).uniform_(generator=generator)

    while True:
        rare = torch.searchsorted(rarity, uniform(kinds, each) * rarity[:, -1:]).flatten()
        rows = torch.cat([rare, (uniform(size - len(rare)) * count).long()]).clamp(max=count - 1)
        share = 2 * uniform(size, 1) - 1.1  # over half of the rows show nothing more
        hidden = ~shown & (uniform(size, kinds) > share)
        hidden = torch.cat([hidden, hidden.all(1, keepdim=True).expand(-1, context)], 1)
        yield rows, conditioning[rows].masked_fill(hidden, torch.nan)
