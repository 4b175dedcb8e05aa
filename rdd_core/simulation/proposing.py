"""Choosing the designs to test next: guided diffusion finds them, and evolution refines them."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import Guidance, sample
from rdd_core.domain import design_tensor
from rdd_core.own_data.domain import OwnDomain
from rdd_core.problems.problem import Problem
from rdd_core.search.diversity import distinct, nearest
from rdd_core.simulation.acquisition import BROKEN, Acquisition, Mood

SAME = 3e-5
"""Designs whose signatures are nearer than this are one design."""

_MOST_SEARCHES = 16  # in a round; a larger batch takes several designs from each
_SAMPLES, _CANDIDATES = 48, 4  # guided samples in a round, and M
_RENOISED = 0.4  # the time to which the leading designs are noised, for half of the samples
_SEEDS = 512  # rows of the data that a search may start from
_GENERATIONS, _CHILDREN, _PARENTS = 14, 192, 24
_SMALLEST_STEP = 1e-3  # in latent units, of which the data spans about six
_MOST_KNOWN = 20_000
_TOLERATED_FAILURES = 0.1  # of the proposals; some are the price of an optimum at the edge
_MOST_WARINESS = 1.0  # standard deviations


@dataclass(frozen=True)
class Strategy:
    """Attributes:
    moods: for each design of a batch in turn.
    competing: whether each design must beat the predictions for those before it.
    """

    moods: tuple[Mood, ...]
    competing: bool

    def after_failures(self, share: float) -> "Strategy":
        """The strategy once this share of the proposals has failed."""
        more = min(max(share / _TOLERATED_FAILURES - 1, 0.0), _MOST_WARINESS)
        return replace(self, moods=tuple(replace(m, sure=m.sure + more) for m in self.moods))


SIMULATED = Strategy(
    moods=(
        Mood(daring=0.1, sure=1.3),
        Mood(daring=1.0, sure=0.9, spacing=0.6),
        Mood(daring=0.3, sure=0.5),
        Mood(daring=1.0, sure=1.3, spacing=1.8),
        Mood(daring=0.5, sure=0.9, spacing=0.25),
    ),
    competing=True,
)
BY_HAND = Strategy((Mood(daring=0.1, spacing=1.0), Mood(daring=0.5, spacing=1.0)), competing=False)
"""Tests are noisy and rounds are few, so each design is distinct and has a good chance itself."""


def propose_designs(
    domain: OwnDomain,
    brief: Brief,
    model: Model,
    count: int,
    generator: torch.Generator,
    strategy: Strategy,
) -> NDArray:
    """Up to `count` new designs that meet the brief; or the nearest misses, if none does."""
    search = _Search(domain, Problem(domain, brief), model, generator)
    searches, chosen = min(count, _MOST_SEARCHES), search.decode(search.seeds[:0])
    first = len(domain.own_data.data.rows) if count == 1 else 0  # lone designs take turns
    for index in range(searches):
        wanted = count * (index + 1) // searches - len(chosen)
        mood = strategy.moods[(first + index) % len(strategy.moods)]
        found = search.best(wanted, mood, chosen)
        if len(found):
            search.acquisition.expect(found[:1], strategy.competing)
        chosen = torch.cat([chosen, found])
    return chosen.cpu().numpy()


class _Search:
    """The searches of one round, in the model's latent space. Each starts from what the others
    have found.
    """

    def __init__(
        self, domain: OwnDomain, problem: Problem, model: Model, generator: torch.Generator
    ) -> None:
        self._problem, self._model, self._generator = problem, model, generator
        self.acquisition, self._has_met_brief = Acquisition(domain, problem), False
        rows = domain.own_data.data.rows
        tried = rows.designs[np.isfinite(rows.values).any(1) | rows.failed][-_MOST_KNOWN:]
        self._known = self._signatures(design_tensor(domain, tried))
        some = rows.designs[:: len(rows) // _SEEDS + 1]
        starts = [self.acquisition.leaders[:_SEEDS], design_tensor(domain, some)]
        if problem.brief.start:
            starts.insert(0, problem.start(torch.device("cpu")))
        self.seeds = model.codec.encode(torch.cat(starts).to(model.device), generator)
        self.seeds = torch.cat([self.seeds, self._guided_samples()])

    def decode(self, z: Tensor) -> Tensor:
        return self._problem.conform(self._model.codec.decode(z))

    def best(self, count: int, mood: Mood, chosen: Tensor) -> Tensor:
        """Up to `count` new designs, apart from each other and from those `chosen` before."""
        spacing = mood.spacing * self._problem.domain.distinct
        worth_of = partial(self._worth, mood=mood, chosen=chosen, spacing=max(spacing, SAME))
        z = torch.cat([self.seeds, 1.2 * self._noise(max(_CHILDREN, 4 * count))])
        worth = worth_of(z)
        for generation in range(_GENERATIONS):
            parents = self._parents(z, worth, 1 - generation / (0.6 * _GENERATIONS))
            children = self._breed(parents, z)
            z, worth = torch.cat([z, children]), torch.cat([worth, worth_of(children)])
        self.seeds = torch.cat([self.seeds, self._parents(z, worth, 0.3)])
        self._has_met_brief |= bool(worth.max() > -BROKEN)
        order = worth.argsort(descending=True, stable=True)
        order = order[worth[order] > (-BROKEN if self._has_met_brief else -torch.inf)]
        x = self.decode(z[order[: 1 if count == 1 else None].to(z.device)])
        radius = spacing or self._problem.domain.distinct / 2
        return x[distinct(self._signatures(x), radius, count).to(x.device)]

    def _worth(self, z: Tensor, mood: Mood, chosen: Tensor, spacing: float) -> Tensor:
        """(n,) on the CPU; −∞ for a design that is not new."""
        x = self.decode(z)
        signatures = self._signatures(x)
        is_new = nearest(signatures, self._known) > max(spacing / 2, SAME)
        if len(chosen):
            is_new &= nearest(signatures, self._signatures(chosen)) > spacing
        return self.acquisition(x, mood).where(is_new, -torch.inf)

    def _guided_samples(self) -> Tensor:
        """Fresh samples, and variations of the leading designs."""
        model, problem = self._model, self._problem
        predict = model.predictor(problem.domain.training.conditioning(problem.brief), 1.0)
        guidance = Guidance(lambda z: self.acquisition(self.decode(z), Mood()).to(z), _CANDIDATES)
        origins = self.seeds[torch.arange(_SAMPLES // 2) // 3 % len(self.seeds)]
        draw = partial(sample, predict, model.schedule, origins, self._generator, guidance)
        return torch.cat([draw(1.0), draw(_RENOISED)])

    def _parents(self, z: Tensor, worth: Tensor, apart: float) -> Tensor:
        """The best vectors that are so far `apart`, which keeps several hills in the running."""
        best = z[worth.topk(min(8 * _PARENTS, len(z))).indices.to(z.device)]
        return best[distinct(best, max(apart, 0.0), _PARENTS)]

    def _breed(self, parents: Tensor, others: Tensor) -> Tensor:
        """Steps of every size: at random, along the lines between parents, or in a few entries."""
        first = parents[(self._shares(_CHILDREN) ** 2 * len(parents)).long()]
        second, third = (parents[(self._shares(_CHILDREN) * len(parents)).long()] for _ in range(2))
        stranger = others[(self._shares(_CHILDREN) * len(others)).long()]
        size, kind, reach = self._shares(3, _CHILDREN, 1)
        few = self._shares(*first.shape) < 1.5 / first.shape[1]
        step = 1.5 * _SMALLEST_STEP**size * self._noise(_CHILDREN)
        children = first + step * torch.where(kind < 0.25, few, 2 / math.sqrt(first.shape[1]))
        crossed = first + reach * (parents[0] - first) + 1.2 * size * (second - third)
        children = torch.where(kind > 0.55, crossed, children)
        return torch.where(kind > 0.9, torch.where(few, stranger, first), children)

    def _signatures(self, x: Tensor) -> Tensor:
        return self._problem.domain.signature(x).cpu().double()

    def _noise(self, count: int) -> Tensor:
        shape = count, self.seeds.shape[1]
        return torch.randn(shape, generator=self._generator, device=self.seeds.device)

    def _shares(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self.seeds.device)
