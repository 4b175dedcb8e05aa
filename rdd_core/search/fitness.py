"""Objectives and limit violations, free of units, and the reward that follows from them."""

from dataclasses import dataclass

import torch
from torch import Tensor

PENALTY_SLOPE = 4.0
PENALTY_STEP = 0.25


@dataclass(frozen=True)
class Fitness:
    """How good some designs are. The unit is the spread of each figure in the training data.

    Attributes:
        gains: (n, k) objectives, higher is better; k = 2 for a Pareto front and else 1.
        excess: (n, limits) how far each limit is broken; at most 0 when it is met.
    """

    gains: Tensor
    excess: Tensor

    @property
    def broken(self) -> Tensor:
        return (self.excess > 0).any(1)

    def penalty(self, slopes: Tensor | float = PENALTY_SLOPE) -> Tensor:
        """(n,) the cost of broken limits. Its logarithm stops one wild limit hiding the others."""
        return (slopes * self.excess.clamp(min=0).log1p()).sum(1)

    def reward(self, front: Tensor | None = None) -> Tensor:
        """(n,) objective − feasibility penalty."""
        return merit(self.gains, front) - self.penalty() - PENALTY_STEP * self.broken


def merit(gains: Tensor, front: Tensor | None) -> Tensor:
    """(n, k) gains as one number: how far beyond the (m, k) `front`, or without one their mean.

    That distance (the additive ε-indicator) is 0 on the front, negative behind it, and positive
    in its gaps and past its ends, so one reward both advances a front and fills it.
    """
    if front is None or gains.shape[1] == 1:
        return gains.mean(1)
    return torch.maximum(gains[:, :1] - front[:, 0], gains[:, 1:] - front[:, 1]).amin(1)


def on_front(gains: Tensor) -> Tensor:
    """(n,) whether no other row of the (n, 2) gains is better in one and as good in the other."""
    order = gains[:, 1].argsort(descending=True, stable=True)
    order = order[gains[order, 0].argsort(descending=True, stable=True)]
    second = gains[order, 1]
    leads = torch.ones_like(second, dtype=torch.bool)
    leads[1:] = second[1:] > second.cummax(0).values[:-1]
    return torch.empty_like(leads).scatter_(0, order, leads)
