"""A final local polish, by several evolution strategies that run as one batch.

Each is a matrix-adaptation ES (Beyer and Sendhoff, 2017) with an active, exponential update, so
it needs no decomposition and no gradient of the reward. Each also learns what every limit is
worth to it: a fixed steep penalty would fold the optimum into a ridge that no ES can climb.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from rdd_core.diffusion.sampling import gaussian_like
from rdd_core.search.fitness import PENALTY_SLOPE, Fitness


class Strategies:
    """Attributes:
    means: (runs, d).
    best: (runs,) the highest reward that each has drawn.
    level: (runs,) the mean score of the last generation's parents. It is steadier than `best`.
    """

    def __init__(self, means: Tensor, shapes: Tensor, population: int) -> None:
        """`shapes`, (d, d) or (runs, d, d), are square roots of the starting covariances."""
        runs, size = means.shape
        self.means, self.shapes = means.clone(), shapes.expand(runs, size, size).clone()
        self.population = population
        self.best = means.new_full((runs,), -torch.inf)
        self.level = self.best.clone()
        self._paths = torch.zeros_like(means)
        self._slopes = means.new_full((runs, 1), PENALTY_SLOPE / 2)
        ranks = torch.arange(1, population + 1, device=means.device)
        weights = (math.log(population / 2 + 0.5) - ranks.log()).clamp(min=0)
        self._weights = weights / weights.sum()
        self._parents = parents = 1 / float(self._weights.square().sum())
        self._path_rate = (parents + 2) / (size + parents + 5)
        self._rank_one_rate = 2 / ((size + 1.3) ** 2 + parents)
        self._rank_rate = min(0.5, 2 * (parents - 2 + 1 / parents) / ((size + 2) ** 2 + parents))

    def restart(self, run: int, mean: Tensor, shape: Tensor) -> None:
        self.means[run], self.shapes[run], self.level[run] = mean, shape, -torch.inf
        self._paths[run], self._slopes[run] = 0, PENALTY_SLOPE / 2

    def step(self, assess: Callable[[Tensor], Fitness], generator: torch.Generator) -> None:
        """One generation. `assess` gets each run's population in turn, and gives one gain each."""
        (runs, size), population = self.means.shape, self.population
        draws = gaussian_like(self.means[:, None].expand(-1, population, -1).clone(), generator)
        fitness = assess((self.means[:, None] + draws @ self.shapes.mT).flatten(0, 1))
        gain = fitness.gains[:, 0]
        scores = gain - fitness.penalty(self._slopes.repeat_interleave(population, 0))
        scores, order = scores.view(runs, population).sort(1, descending=True)
        self.level = scores @ self._weights
        reward = (gain - fitness.penalty(100.0)).view(runs, population)
        self.best = self.best.maximum(reward.amax(1))

        ranked = draws.take_along_dim(order[..., None], 1)
        move = self._weights @ ranked
        self.means = self.means + (self.shapes @ move[..., None])[..., 0]
        rate = self._path_rate
        self._paths = (1 - rate) * self._paths + math.sqrt(self._parents * rate * (2 - rate)) * move
        signed = (self._weights - self._weights.flip(0))[:, None]
        identity = torch.eye(size, device=move.device)
        change = self._rank_rate * (signed * ranked).mT @ ranked
        change += self._rank_one_rate * (self._paths[..., None] * self._paths[:, None] - identity)
        growth = rate / 2 * (self._paths.square().mean(1) - 1).clamp(max=1)
        self.shapes = self.shapes @ torch.matrix_exp(change / 2) * growth.exp()[:, None, None]

        broken = (fitness.excess > 0).view(runs, population, -1).float()
        share = self._weights @ broken.take_along_dim(order[..., None], 1)
        active = broken.amax(1)
        self._slopes = (self._slopes * (0.4 * active * (share - 0.25)).exp()).clamp(0.02, 100)
