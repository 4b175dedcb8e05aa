"""The best designs seen so far, one to a niche, so that the search cannot collapse onto one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rdd_core.search.standing import Standing, merit, on_front

Judge = Callable[[Tensor], tuple[Standing, Tensor]]
"""(n, d) vectors to their standing and their (n, s) signatures, in units of the niche radius."""

SPACINGS = (1.0, 0.35, 0.12)
"""In niche radii."""

_CLOSE = 384
_BLOCK = 512
_INFEASIBLE = 100.0  # more than any objective gains


def nearest(rows: Tensor, others: Tensor) -> Tensor:
    """(n,) the distance from each of the (n, s) rows to the closest of the (m, s) others."""
    return _squared_distances(rows - others[0], others - others[0]).amin(1).clamp(min=0).sqrt()


def distinct(signatures: Tensor, radius: float, most: int | None = None) -> Tensor:
    """Indices of the rows that lie over `radius` from every earlier row that was kept."""
    signatures = signatures - signatures[:1]  # keeps the distances exact in single precision
    kept = torch.empty(0, dtype=torch.long, device=signatures.device)
    for block in torch.arange(len(signatures), device=kept.device).split(_BLOCK):
        for earlier in kept.split(_BLOCK) if len(kept) else ():
            gaps = _squared_distances(signatures[block], signatures[earlier])
            block = block[gaps.amin(1) > radius**2]
        gaps = _squared_distances(signatures[block], signatures[block])
        near, free = (gaps <= radius**2).triu(1).cpu().numpy(), np.ones(len(block), bool)
        for row in np.flatnonzero(near.any(1)):
            if free[row]:
                free &= ~near[row]
        kept = torch.cat([kept, block[torch.as_tensor(free, device=kept.device)]])
        if most is not None and len(kept) >= most:
            break
    return kept[:most]


def _squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return torch.addmm(b.square().sum(1), a, b.T, alpha=-2).add_(a.square().sum(1, keepdim=True))


@dataclass(frozen=True)
class Members:
    """Rows of (m, d) vectors, (m, s) signatures, (m, k) gains and (m,) penalties."""

    vectors: Tensor
    signatures: Tensor
    gains: Tensor
    penalties: Tensor

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Tensor | slice) -> "Members":
        return Members(*(column[rows] for column in vars(self).values()))

    def spaced(self, radius: float, most: int | None = None) -> "Members":
        return self[distinct(self.signatures, radius, most)]

    @property
    def scores(self) -> Tensor:
        """(m, k) the gains, less so much for a broken limit that feasible rows always lead."""
        return self.gains - (_INFEASIBLE * (self.penalties > 0) + 10 * self.penalties)[:, None]


def joined(parts: list[Members]) -> Members:
    return Members(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))


class Archive:
    """Attributes:
    niches: mutually distinct members, best first.
    members: those, and the best few at closer spacings, since a tight brief has few niches.
    front: (f, 2) the gains along the Pareto front, if there are two objectives.
    """

    def __init__(self, judge: Judge, vectors: Tensor, capacity: int) -> None:
        self.judge, self.capacity = judge, capacity
        self.front: Tensor | None = None
        self._seen: list[Members] = []
        self.assess(vectors)
        self.update()

    def assess(self, vectors: Tensor) -> tuple[Standing, Tensor]:
        """Judge the vectors, and remember them for the next `update`."""
        standing, signatures = self.judge(vectors)
        self._seen.append(Members(vectors, signatures, standing.gains, standing.penalty()))
        return standing, signatures

    def adopt(self, members: Members) -> None:
        """Take in designs that have been judged already."""
        self._seen.append(members)
        self.update()

    def reward(self, vectors: Tensor) -> Tensor:
        """`assess` as a reward for guidance."""
        return self.assess(vectors)[0].reward(self.front)

    def update(self) -> None:
        """Let what was assessed since the last update compete for the niches."""
        seen = joined(self._seen)
        seen = seen[seen.signatures.isfinite().all(1)]
        scores = seen.scores
        if scores.shape[1] == 2 and bool((seen.penalties == 0).any()):
            front = scores[on_front(scores)]
            self.front = front[distinct(front, float((front.amax(0) - front.amin(0)).norm()) / 300)]
        seen = seen[merit(scores, self.front).argsort(descending=True, stable=True)]
        niches = distinct(seen.signatures, 1.0, self.capacity)
        closer = [distinct(seen.signatures, radius, _CLOSE) for radius in SPACINGS[1:]]
        self.niches, self.members = seen[niches], seen[torch.cat([niches, *closer]).unique()]
        self._seen = [self.members]

    def draw(self, count: int, effective: float, generator: torch.Generator) -> Tensor:
        """`count` vectors, weighted by rank so that the effective sample size is `effective`."""
        drawn = []
        for rows, share in ((self.members, count // 3), (self.niches, count - count // 3)):
            ranks = torch.arange(len(rows), device=rows.vectors.device)
            weights = torch.exp(-2 * ranks / effective) * torch.where(rows.penalties > 0, 0.1, 1)
            drawn.append(rows.vectors[torch.multinomial(weights, share, True, generator=generator)])
        order = torch.randperm(count, generator=generator, device=generator.device)
        return torch.cat(drawn)[order]
