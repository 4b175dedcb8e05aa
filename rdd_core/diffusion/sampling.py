"""The one sampling loop: DDPM, and with M > 1 Algorithm 2 of arXiv:2508.01509."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from rdd_core.diffusion.denoisers import Denoiser
from rdd_core.diffusion.schedule import Schedule
from rdd_core.runtime.chunks import in_chunks, rows_at_once, within_memory
from rdd_core.runtime.compute import quick_dtype

RewardFunction = Callable[[Tensor], Tensor]
"""(n, d) clean vectors to (n,) rewards, higher is better. It is never differentiated."""

Predictor = Callable[[Tensor, float], Tensor]
"""(n, d) noisy vectors at a time to their posterior means x̂₀."""


@dataclass(frozen=True)
class Guidance:
    """At each step, draw `candidates` (M) and keep one with probability ∝ exp(reward / α).

    `temperature` is α, in the reward's units: 0 is greedy, and a large value is unguided.
    """

    reward: RewardFunction
    candidates: int = 10
    temperature: float = 0.0


def predictor(
    denoiser: Denoiser, schedule: Schedule, conditioning: Tensor, scale: float = 1.0
) -> Predictor:
    """A frozen, reduced-precision copy of the denoiser as a `Predictor`.

    Args:
        conditioning: (1, c) standardised, NaN where not given.
        scale: classifier-free guidance; 0 ignores the conditioning, 1 is the conditional model.
    """
    network = denoiser.frozen(quick_dtype(conditioning.device))
    blank = torch.full_like(conditioning, torch.nan)

    def predict(x: Tensor, t: float) -> Tensor:
        time = x.new_full((1,), t)
        v = in_chunks(network(time, conditioning), x)
        if scale != 1:
            v = torch.lerp(in_chunks(network(time, blank), x), v, scale)
        signal, noise = schedule.at(t)
        return v.mul_(-noise).add_(x, alpha=signal)

    return predict


def gaussian_like(x: Tensor, generator: torch.Generator) -> Tensor:
    return torch.empty_like(x).normal_(generator=generator)


def trajectory(
    predict: Predictor,
    schedule: Schedule,
    x: Tensor,
    start: float,
    generator: torch.Generator,
    guidance: Guidance | None = None,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Denoise x from time `start`, yielding (x_t, x̂₀) there and after each step."""
    times = schedule.times(start)
    clean = predict(x, times[0])
    yield x, clean
    for t, s in pairwise(times):
        from_noisy, from_clean, spread = schedule.transition(t, s)
        mean = from_noisy * x + from_clean * clean
        if guidance is None or guidance.candidates == 1:
            x = mean + spread * gaussian_like(mean, generator)
            clean = predict(x, s)
        else:
            x, clean = _choose(predict, mean, spread, s, generator, guidance)
        yield x, clean


@within_memory
def sample(
    predict: Predictor,
    schedule: Schedule,
    origins: Tensor,
    generator: torch.Generator,
    guidance: Guidance | None = None,
    start: float = 1.0,
    on_step: Callable[[float], None] = lambda done: None,
    shifts: Tensor | None = None,
) -> Tensor:
    """One sample for each of `origins` (n, d), which are first noised to time `start`.

    At `start` = 1 nothing of them is left, and the samples are fresh. Memory does not grow with
    n or M beyond the result. `on_step` is told the share of the work that is done. With (n, d)
    `shifts`, each sample is drawn from the model moved by its own.
    """
    times = schedule.times(start)
    signal, noise = schedule.at(times[0])
    shifts = torch.zeros_like(origins) if shifts is None else shifts
    blocks, samples = torch.stack([origins, shifts]).split(_batch_rows(origins), 1), []
    for index, (block, shift) in enumerate(blocks):
        x = signal * (block - shift) + noise * gaussian_like(block, generator)
        moved = guidance and replace(guidance, reward=partial(_moved, guidance.reward, shift))
        states = trajectory(predict, schedule, x, start, generator, moved)
        for step in range(1, len(times) + 1):
            _, clean = next(states)
            on_step((index + step / len(times)) / len(blocks))
        samples.append(clean + shift)
    return torch.cat(samples)


def _moved(reward: RewardFunction, shift: Tensor, candidates: Tensor) -> Tensor:
    """The reward of some whole rounds of candidates, one for each row of `shift`, once moved."""
    return reward((candidates.unflatten(0, (-1, len(shift))) + shift).flatten(0, 1))


def _batch_rows(x: Tensor) -> int:
    """Candidates held at once: several chunks, so that a reward's fixed costs are shared."""
    return rows_at_once(x.device) * (8 if x.is_cpu else 2)


def _choose(
    predict: Predictor,
    mean: Tensor,
    spread: float,
    t: float,
    generator: torch.Generator,
    guidance: Guidance,
) -> tuple[Tensor, Tensor]:
    """Lines 2 to 6 of Algorithm 2: (x_t, x̂₀) of one candidate for each row of `mean`.

    Adding Gumbel noise and keeping the largest is the paper's categorical draw. It cannot
    overflow, and it lets the candidates pass by in groups while only the leader is kept.
    """
    count = len(mean)
    rows = torch.arange(count, device=mean.device)
    group = max(1, _batch_rows(mean) // count)
    leader: tuple[Tensor, Tensor, Tensor] | None = None
    for first in range(0, guidance.candidates, group):
        centres = mean.repeat(min(group, guidance.candidates - first), 1)
        x = centres.add_(gaussian_like(centres, generator), alpha=spread)
        clean = predict(x, t)
        keys = guidance.reward(clean).nan_to_num(-1e30).view(-1, count)
        if guidance.temperature:
            gumbel = -(-torch.empty_like(keys).uniform_(generator=generator).log()).log()
            keys = keys + guidance.temperature * gumbel
        key, index = keys.max(0)
        x, clean = x[index * count + rows], clean[index * count + rows]
        if leader is not None:
            ahead = (key > leader[0])[:, None]
            x, clean = x.where(ahead, leader[1]), clean.where(ahead, leader[2])
            key = key.maximum(leader[0])
        leader = key, x, clean
    return x, clean
