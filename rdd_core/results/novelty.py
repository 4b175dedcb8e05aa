"""How new designs are, and how different from each other."""

import functools
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.domain import Domain, design_tensor
from rdd_core.results.run import Run
from rdd_core.search.diversity import distinct, farthest_first

_NEIGHBOURS = 16
_GOOD = 0.05
_LEADING = 100  # of the best designs, among which the different shapes are sought
_POOL = 4096


@dataclass(frozen=True)
class Neighbours:
    """For each design, the row of its nearest training design and the Chamfer distance to it."""

    rows: NDArray
    distances: NDArray


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    """Equation 10 of arXiv:2408.15898 between point sets (…, m, dims) and (…, k, dims)."""
    gaps = torch.cdist(a, b)
    return gaps.amin(-1).mean(-1) + gaps.amin(-2).mean(-1)


def nearest(domain: Domain, parameters: NDArray) -> Neighbours:
    """The nearest by Chamfer distance, among the 16 training designs nearest by signature."""
    training, points = domain.dataset().parameters, domain.views().points
    signatures = _training_signatures(domain)
    rows, distances = [], []
    for design, signature in zip(parameters, _signatures(domain, parameters), strict=True):
        gaps = (signatures - signature).square().sum(1).nan_to_num(torch.inf)
        near = gaps.topk(min(_NEIGHBOURS, len(gaps)), largest=False).indices.numpy()
        clouds = torch.tensor(points(np.vstack([design, training[near]])), dtype=torch.float64)
        distance, index = chamfer(clouds[:1], clouds[1:]).min(0)
        rows.append(near[index])
        distances.append(distance.item())
    return Neighbours(np.array(rows, int), np.array(distances))


def shape_map(domain: Domain, parameters: NDArray) -> tuple[NDArray, NDArray]:
    """(n, 2) places of the training designs and of these, on the training shapes' main axes."""
    training = _training_signatures(domain)
    centre = training.mean(0)
    axes = torch.linalg.eigh(torch.cov(training.T)).eigenvectors[:, -2:].flip(1)
    designs = _signatures(domain, parameters)
    return ((training - centre) @ axes).numpy(), ((designs - centre) @ axes).numpy()


def distinct_rows(run: Run, count: int) -> list[int]:
    """The rows of the best `count` designs, passing over any that is the shape of a better one."""
    domain = run.problem.domain
    parameters = run.designs(range(min(len(run.table), _LEADING))).parameters
    return distinct(_signatures(domain, parameters).nan_to_num(), domain.distinct, count).tolist()


def diverse_rows(run: Run, count: int) -> list[int]:
    """The rows of up to `count` good designs that differ most from each other, in rank order.

    Good ones meet the brief and are within 5% of the best, or are on the Pareto front; if those
    are few, the best 3 × `count` are taken. It starts from the best, and then keeps adding the
    design that is farthest from all that are chosen. Of very many good ones, every nth is tried.
    """
    table = run.table[run.table["feasible"]] if run.table["feasible"].any() else run.table
    best = table["objective"].iloc[0]
    good = table.get("pareto", (table["objective"] - best).abs() <= _GOOD * abs(best))
    pool = table.index[good | (np.arange(len(table)) < 3 * count * (good.sum() < 3 * count))]
    pool = pool[:: -(-len(pool) // _POOL)]
    signatures = _signatures(run.problem.domain, run.designs(pool).parameters)
    return sorted(pool[farthest_first(signatures, count)].tolist())


def _signatures(domain: Domain, parameters: NDArray) -> Tensor:
    return domain.signature(design_tensor(domain, parameters))


@functools.lru_cache(maxsize=4)
def _training_signatures(domain: Domain) -> Tensor:
    return _signatures(domain, domain.dataset().parameters)
