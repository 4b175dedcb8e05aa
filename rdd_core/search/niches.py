"""Two uses of the evolution strategies on an archive: climbing to the top, and spreading out."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from rdd_core.search.archive import Archive, nearest
from rdd_core.search.polish import Strategies
from rdd_core.search.standing import Standing, merit

# Evaluations between updates of the archive. Only spreading depends on what it holds.
_CLIMBING, _SPREADING = 12_288, 2048


def climb(
    archive: Archive, evaluations: int, generator: torch.Generator, step: float
) -> Iterator[float]:
    """Polish the archive's leaders, yielding the share done.

    With one objective, runs start far apart and the laggards are dropped along the way. With two,
    each run takes its own weighting of them.
    """
    members, size = archive.members, archive.members.vectors.shape[1]
    population = 3 * size // 2 + 12
    runs = int(min(max(evaluations / (population * 6 * size), 1), 16))
    if members.gains.shape[1] == 2:
        share = torch.linspace(0.02, 0.98, max(runs, 3), device=members.gains.device)
        weights, phases = torch.stack([share, 1 - share], 1), [len(share)]
        starts = members.vectors[(members.scores @ weights.T).argmax(0)]
    else:
        starts = members.spaced(2.0, 2 * runs - 1).vectors
        weights, phases = starts.new_ones(1, 1), [len(starts), runs, (runs + 2) // 3]
    strategies = Strategies(starts, step * _shape(members.vectors[:384]), population)

    def assess(vectors: Tensor) -> Standing:
        standing = archive.assess(vectors)[0]
        gains = standing.gains.view(-1, population, weights.shape[1]) @ weights[..., None]
        return Standing(gains.view(-1, 1), standing.excess)

    for phase, kept in enumerate(phases):
        if phase:
            strategies.keep(kept)
        for done in _run(archive, strategies, assess, evaluations // len(phases), generator):
            yield (phase + done) / len(phases)


def spread(
    archive: Archive, evaluations: int, floor: Tensor, generator: torch.Generator
) -> Iterator[float]:
    """Look for empty niches whose merit is at least `floor`, yielding the share done.

    Each run moves away from the niches that are filled, with the floor as one more limit.
    """
    members, size = archive.members, archive.members.vectors.shape[1]
    good = members[merit(members.scores, archive.front) >= floor]
    if not len(good):
        return
    population = size + 14
    runs = int(min(max(evaluations / (population * 120), 1), 24))
    starts = good.vectors[
        torch.randint(len(good), (runs,), generator=generator, device=floor.device)
    ]
    strategies = Strategies(
        starts, 0.3 * _shape(members.vectors[: max(len(good), 256)]), population
    )

    def assess(vectors: Tensor) -> Standing:
        standing, signatures = archive.assess(vectors)
        niches = archive.niches
        filled = niches.signatures[
            : max(int((merit(niches.scores, archive.front) >= floor).sum()), 1)
        ]
        room = nearest(signatures, filled)[:, None].nan_to_num(0)
        shortfall = floor - merit(standing.gains, archive.front)
        return Standing(
            0.1 * room.clamp(max=1.5), torch.cat([standing.excess, shortfall[:, None]], 1)
        )

    yield from _run(archive, strategies, assess, evaluations, generator, _SPREADING)


def _run(
    archive: Archive,
    strategies: Strategies,
    assess: Callable[[Tensor], Standing],
    evaluations: int,
    generator: torch.Generator,
    every: int = _CLIMBING,
) -> Iterator[float]:
    batch = len(strategies.means) * strategies.population
    generations, stride = max(evaluations // batch, 1), max(every // batch, 1)
    for generation in range(1, generations + 1):
        strategies.step(assess, generator)
        if generation % stride == 0 or generation == generations:
            archive.update()
            yield generation / generations


def _shape(vectors: Tensor) -> Tensor:
    """A square root of their covariance, widened so that no direction is shut."""
    identity = torch.eye(vectors.shape[1], device=vectors.device)
    covariance = torch.cov(vectors.T, correction=0).view_as(identity)
    return torch.linalg.cholesky(
        covariance + (0.02 * covariance.diagonal().mean() + 1e-5) * identity
    )
