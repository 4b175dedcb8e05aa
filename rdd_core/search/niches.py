"""Two uses of the evolution strategies on an archive: climbing to the top, and spreading out."""

import itertools
import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from rdd_core.search.archive import Archive
from rdd_core.search.diversity import nearest
from rdd_core.search.fitness import Fitness, merit
from rdd_core.search.polish import Strategies

_PATIENCE = 30  # generations over which a run's progress is taken
_HOPE = 4  # times that progress is still to come
_SETTLED = 3e-4  # spreads
_INHERITED = 0.5  # of a new start's coordinates come from the best design


def climb(
    archive: Archive, evaluations: int, generator: torch.Generator, step: float
) -> Iterator[float]:
    """Polish the archive's leaders, yielding the share done.

    A run settles on a local optimum long before the budget ends. So one that has stalled, or is
    too slow to catch the best, starts again: from the next leader that lies apart from the others,
    crossed with the best design so far. With two objectives, each takes its own weighting of them.
    """
    members, size = archive.members, archive.members.vectors.shape[1]
    population, traded = 3 * size // 2 + 12, members.gains.shape[1] == 2
    generations = 6 * size if traded else max(6 * size, 270)  # a front needs more runs
    runs = min(max(math.ceil(evaluations / (population * generations)), 3 if traded else 1), 16)
    share = torch.linspace(0.02, 0.98, runs, device=members.gains.device)
    weights = torch.stack([share, 1 - share], 1) if traded else torch.ones_like(share)[:, None]
    apart, shape = members.spaced(2.0, 64).vectors, step * step_shape(members.vectors[:384])
    others = itertools.cycle(apart)

    def leaders() -> Tensor:
        return archive.members.vectors[(archive.members.scores @ weights.T).argmax(0)]

    def assess(vectors: Tensor) -> Fitness:
        fitness = archive.assess(vectors)[0]
        gains = fitness.gains.view(runs, population, -1) @ weights[..., None]
        return Fitness(gains.view(-1, 1), fitness.excess)

    starts = leaders() if traded else torch.stack([next(others) for _ in range(runs)])
    strategies = Strategies(starts, shape, population)
    before = strategies.level.clone()
    for done in _run(archive, strategies, assess, evaluations, generator, _PATIENCE):
        record = strategies.best if traded else strategies.best.max()
        progress = (strategies.level - before).abs()
        ended = (progress < _SETTLED) | (strategies.level + _HOPE * progress < record)
        for run in ended.nonzero()[:, 0].tolist():
            inherited = torch.empty_like(apart[0]).uniform_(generator=generator) < _INHERITED
            strategies.restart(run, leaders()[run].where(inherited, next(others)), shape)
        before = strategies.level.clone()
        yield done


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
        starts, 0.3 * step_shape(members.vectors[: max(len(good), 256)]), population
    )

    def assess(vectors: Tensor) -> Fitness:
        fitness, signatures = archive.assess(vectors)
        niches = archive.niches
        filled = niches.signatures[
            : max(int((merit(niches.scores, archive.front) >= floor).sum()), 1)
        ]
        room = nearest(signatures, filled)[:, None].nan_to_num(0)
        shortfall = floor - merit(fitness.gains, archive.front)
        return Fitness(
            0.1 * room.clamp(max=1.5), torch.cat([fitness.excess, shortfall[:, None]], 1)
        )

    stride = max(2048 // (runs * population), 1)
    yield from _run(archive, strategies, assess, evaluations, generator, stride)


def _run(
    archive: Archive,
    strategies: Strategies,
    assess: Callable[[Tensor], Fitness],
    evaluations: int,
    generator: torch.Generator,
    stride: int,
) -> Iterator[float]:
    """Update the archive, and yield the share done, every `stride` generations."""
    generations = max(evaluations // (len(strategies.means) * strategies.population), 1)
    for generation in range(1, generations + 1):
        strategies.step(assess, generator)
        if generation % stride == 0 or generation == generations:
            archive.update()
            yield generation / generations


def step_shape(vectors: Tensor) -> Tensor:
    """A square root of their covariance, widened so that no direction is shut."""
    identity = torch.eye(vectors.shape[1], device=vectors.device)
    covariance = torch.cov(vectors.T, correction=0).view_as(identity)
    return torch.linalg.cholesky(
        covariance + (0.02 * covariance.diagonal().mean() + 1e-5) * identity
    )
