"""The best designs seen so far, one to a niche, so that the search cannot collapse onto one."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from rdd_core.search.standing import Standing, merit, on_front

Judge = Callable[[Tensor], tuple[Standing, Tensor]]
"""(n, d) vectors to their standing and their (n, s) signatures, in units of the niche radius."""

_BLOCK = 512
_INFEASIBLE = 100.0  # more than any objective gains


def distinct(signatures: Tensor, radius: float, most: int | None = None) -> Tensor:
    """Indices of the rows that lie over `radius` from every earlier row that was kept."""
    signatures = signatures - signatures[:1]  # keeps the distances exact in single precision
    kept = torch.empty(0, dtype=torch.long, device=signatures.device)
    for block in torch.arange(len(signatures), device=kept.device).split(_BLOCK):
        if len(kept):
            block = block[torch.cdist(signatures[block], signatures[kept]).amin(1) > radius]
        near = (torch.cdist(signatures[block], signatures[block]) <= radius).triu(1).cpu().numpy()
        free = np.ones(len(block), bool)
        for row in np.flatnonzero(near.any(1)):
            if free[row]:
                free &= ~near[row]
        kept = torch.cat([kept, block[torch.as_tensor(free, device=kept.device)]])
        if most is not None and len(kept) >= most:
            break
    return kept[:most]


class Archive:
    """Mutually distinct vectors, best first. Those that meet every limit come before the rest.

    Attributes:
        vectors: (m, d).
        rewards: (m,) each one's reward, with any two objectives averaged.
        feasible: (m,).
        front: (f, 2) the Pareto front's gains, if there are two objectives.
    """

    def __init__(self, judge: Judge, vectors: Tensor, capacity: int) -> None:
        self.judge, self.capacity = judge, capacity
        self.front: Tensor | None = None
        self.evaluations = 0
        self._kept: list[Tensor] = []
        self._seen: list[list[Tensor]] = []
        self.assess(vectors)
        self.update()

    @property
    def vectors(self) -> Tensor:
        return self._kept[0]

    @property
    def signatures(self) -> Tensor:
        return self._kept[1]

    @property
    def feasible(self) -> Tensor:
        return self._kept[3] == 0

    @property
    def rewards(self) -> Tensor:
        return self._kept[2].mean(1) - self._kept[3]

    def assess(self, vectors: Tensor) -> Standing:
        """Judge the vectors, and remember them for the next `update`."""
        standing, signatures = self.judge(vectors)
        self._seen.append([vectors, signatures, standing.gains, standing.penalty()])
        self.evaluations += len(vectors)
        return standing

    def reward(self, vectors: Tensor) -> Tensor:
        """`assess` as a reward for guidance."""
        return self.assess(vectors).reward(self.front)

    def update(self) -> None:
        """Let what was assessed since the last update compete for the niches."""
        parts = [self._kept, *self._seen] if self._kept else self._seen
        columns = [torch.cat(column) for column in zip(*parts, strict=True)]
        _, signatures, gains, penalty = columns
        gains = gains - (_INFEASIBLE * (penalty > 0) + 10 * penalty)[:, None]
        if gains.shape[1] == 2:
            front = gains[on_front(gains)]
            front = front[distinct(front, float((front[0] - front[-1]).norm()) / 500)]
            self.front = front if bool((penalty == 0).any()) else None
        order = merit(gains, self.front).argsort(descending=True, stable=True)
        order = order[signatures[order].isfinite().all(1)]
        order = order[distinct(signatures[order], 1.0, self.capacity)]
        self._kept, self._seen = [column[order] for column in columns], []

    def draw(self, count: int, effective: float, generator: torch.Generator) -> Tensor:
        """`count` members, weighted by rank so that the effective sample size is `effective`."""
        ranks = torch.arange(len(self.vectors), device=self.vectors.device)
        weights = torch.exp(-2 * ranks / effective)
        return self.vectors[torch.multinomial(weights, count, True, generator=generator)]
