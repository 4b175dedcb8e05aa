"""The best designs seen so far, one to a niche, so that the search cannot collapse onto one."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from rdd_core.search.diversity import distinct
from rdd_core.search.fitness import Fitness, merit, on_front

Judge = Callable[[Tensor], tuple[Fitness, Tensor]]
"""(n, d) vectors to their fitness and their (n, s) signatures, in units of the niche radius."""

SPACINGS = (1.0, 0.35, 0.12)
"""The spacings, in niche radii, at which the archive keeps designs apart."""

_CLOSE = 384  # members kept at each of the closer spacings
_INFEASIBLE = 100.0  # more than any objective gains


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


def join(parts: list[Members]) -> Members:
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

    def assess(self, vectors: Tensor) -> tuple[Fitness, Tensor]:
        """Judge the vectors, and remember them for the next `update`."""
        fitness, signatures = self.judge(vectors)
        self._seen.append(Members(vectors, signatures, fitness.gains, fitness.penalty()))
        return fitness, signatures

    def adopt(self, members: Members) -> None:
        """Take in designs that have been judged already."""
        self._seen.append(members)
        self.update()

    def reward(self, vectors: Tensor) -> Tensor:
        """`assess` as a reward for guidance."""
        return self.assess(vectors)[0].reward(self.front)

    def update(self) -> None:
        """Let what was assessed since the last update compete for the niches."""
        seen = join(self._seen)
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
