"""Algorithm 1 of arXiv:2508.01509, as printed: reward-weighted maximum likelihood."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor

from rdd_core.diffusion.denoisers import Denoiser
from rdd_core.diffusion.sampling import RewardFunction, gaussian_like, predictor, trajectory
from rdd_core.diffusion.schedule import Schedule
from rdd_core.diffusion.training import adam, descend


def reward_weighted_mle(
    denoiser: Denoiser,
    schedule: Schedule,
    conditioning: Tensor,
    reward: RewardFunction,
    like: Tensor,
    generator: torch.Generator,
    temperature: float = 0.3,
    learning_rate: float = 1e-3,
    updates: int = 4,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Tune the denoiser in place, round after round, yielding the loss and its samples' rewards.

    For each step t, m trajectories follow the tuned policy down to x_t and the pre-trained one
    from there. The tuned mean is then drawn towards their x_{t−1}, weighted by exp(r(x₀) / α).
    The weights are normalised within each t, which avoids overflow and moves no optimum.

    Args:
        like: (m, d), which gives the shape and device of a batch.
    """
    pretrained = predictor(denoiser, schedule, conditioning)
    optimizer = adam(denoiser, learning_rate)
    times = schedule.times()
    t = like.new_tensor(times[:-1]).repeat_interleave(len(like))
    signal, noise = schedule.levels(t[:, None])
    transitions = like.new_tensor([schedule.transition(*pair) for pair in pairwise(times)])
    from_noisy, from_clean, spread = transitions.repeat_interleave(len(like), 0).split(1, 1)
    while True:
        tuned = predictor(denoiser, schedule, conditioning)
        roll_in = list(trajectory(tuned, schedule, gaussian_like(like, generator), 1.0, generator))
        following, weights = [], []
        for (x, _), time in zip(roll_in, times[:-1], strict=False):
            roll_out = list(trajectory(pretrained, schedule, x, time, generator))
            following.append(roll_out[1][0])
            weights.append((reward(roll_out[-1][1]) / temperature).softmax(0))
        x, target = torch.cat([x for x, _ in roll_in[:-1]]), torch.cat(following)
        for _ in range(updates):
            clean = signal * x - noise * denoiser(x, t, conditioning.expand(len(x), -1))
            miss = ((target - from_noisy * x - from_clean * clean) / spread).square().mean(1)
            loss = descend(optimizer, miss @ torch.cat(weights) / len(weights))
        yield loss, reward(roll_in[-1][1])
