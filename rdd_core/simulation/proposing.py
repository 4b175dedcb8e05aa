"""Choosing the designs to simulate next, by diffusion under the surrogate's reward."""

from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.model import Model
from rdd_core.method import generation
from rdd_core.method.setup import Setup
from rdd_core.method.stages import Search
from rdd_core.own_data.domain import OwnDomain
from rdd_core.own_data.importing import EXTRAPOLATION
from rdd_core.problems.baseline import Baseline
from rdd_core.problems.measurements import measured_objectives
from rdd_core.problems.problem import Problem
from rdd_core.search.archive import Archive
from rdd_core.search.diversity import nearest

_MOODS = ((0.0, 1.0), (-1.5, 0.0))
"""(pessimism, caution): to gain on what is known, and to try what might be better."""

_REACH = 2.0  # usual gaps: a simulator will check, so proposals may stray further than predictions
_WIDEST = 3.0  # niche radii between the designs of a batch
_SAME = 1e-4  # niche radii within which a design is not worth simulating again
_STARTS = 4096  # rows that a search may begin from

# Each mood gets a very short search, as there is one every round. See `method.budgets`.
_TUNING_SECONDS, _CLIMBING_SECONDS, _CLIMBING_STEP, _ARCHIVE = 0.3, 0.6, 0.5, 512


class _Starts(Baseline):
    """A large table is stood for by a sample and its best measured rows: predicting all is slow."""

    @cached_property
    def designs(self) -> Tensor:
        x = torch.tensor(self.problem.domain.dataset().parameters, dtype=torch.float32)
        merit = self.problem.sign * measured_objectives(self.problem)
        best = merit.nan_to_num(-torch.inf).argsort(descending=True, stable=True)[: _STARTS // 8]
        sample = np.random.default_rng(0).permutation(len(x))[:_STARTS]
        return x[np.union1d(sample, best)].to(self.device)


def propose_designs(
    domain: OwnDomain,
    brief: Brief,
    model: Model,
    count: int,
    generator: torch.Generator,
    closest: float = 0.1,
) -> NDArray:
    """Up to `count` new designs. The model is fine-tuned in place, and so goes on learning.

    Args:
        closest: niche radii between the best design and its nearest variant.
    """
    problem = Problem(domain, brief)
    limits = [
        limit.model_copy(update={"max": _REACH * limit.max})
        if limit.metric == EXTRAPOLATION and limit.max
        else limit
        for limit in problem.brief.limits
    ]
    rows = domain.own_data.data.rows
    tried = rows.designs[np.isfinite(rows.values).any(1) | rows.failed][-20_000:]
    known = torch.tensor(tried, dtype=torch.float32, device=model.device)
    chosen = known[:0]
    for index, (pessimism, caution) in enumerate(_MOODS):
        if (wanted := count * (index + 1) // len(_MOODS) - len(chosen)) == 0:
            continue
        if count == 1:  # a lone proposal takes the moods in turn
            pessimism, caution = _MOODS[len(rows) % len(_MOODS)]
        settings = {"pessimism": pessimism, "caution": caution} | brief.settings
        mood = Problem(domain, problem.brief.changed(settings=settings, limits=limits))
        setup = Setup(_Starts(mood, model.device), model, generator)
        search = Search(setup, _ARCHIVE)
        for stage in (
            search.tune(1, _TUNING_SECONDS),
            search.climb(_CLIMBING_SECONDS, _CLIMBING_STEP),
        ):
            for _ in stage:
                pass
        pool = _pool(setup, search.archive)
        spacing = closest if pessimism >= 0 else 1.5
        chosen = torch.cat([chosen, _apart(domain, pool, known, chosen, wanted, spacing)])
    if len(chosen) < count:
        fresh = generation.sample_designs(setup, 8 * count, 1)
        chosen = torch.cat([chosen, _apart(domain, fresh, known, chosen, count - len(chosen), 0)])
    return chosen.cpu().numpy()


def _pool(setup: Setup, archive: Archive) -> Tensor:
    """The archive's designs, best first; along a Pareto front, in no order."""
    vectors = archive.members.vectors
    if archive.front is not None:
        order = torch.randperm(
            min(len(vectors), 64), generator=setup.generator, device=vectors.device
        )
        vectors = torch.cat([vectors[order], vectors[len(order) :]])
    return setup.decode(vectors)


def _apart(
    domain: OwnDomain, pool: Tensor, known: Tensor, chosen: Tensor, count: int, spacing: float
) -> Tensor:
    """The first of `pool` that are new, each further from those before it than the last was."""

    def gaps(others: Tensor) -> Tensor:
        if not len(others):
            return torch.full((len(pool),), torch.inf, device=pool.device)
        return nearest(*(domain.signature(x).double() / domain.distinct for x in (pool, others)))

    earlier = gaps(torch.cat([known, chosen]))
    taken = pool[:0]
    for place in range(count):
        radius = max(min(spacing * 2 ** (place - 1), _WIDEST), _SAME)
        novelty = max(spacing / 4 if place else spacing**2 / 8, _SAME)
        free = (earlier > novelty) & (gaps(taken) > radius)
        if not free.any():
            break
        taken = torch.cat([taken, pool[free][:1]])
    return taken
