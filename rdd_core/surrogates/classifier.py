"""Telling where a simulator works from where it fails, by a Gaussian process of probits.

The posterior comes from expectation propagation (Rasmussen and Williams, Gaussian Processes for
Machine Learning, §3.6), with all sites updated at once. Inputs are standardised, in float64.
"""

import math

import torch
from torch import Tensor

from rdd_core.surrogates import gaussian
from rdd_core.surrogates.gaussian import Process

MOST_ROWS = 400

_SWEEPS, _DAMPING = 20, 0.5
_KERNELS = ((2.0, 30, 300), (1.5, 300, 100), (0.7, 100, 10), (0.35, 30, 3), (1.0, 0.1, 1))
"""(length, signal, trend): from a flat edge, through pockets, to failures that come by chance."""


def classify(u: Tensor, works: Tensor) -> Process:
    """A process that is positive where designs work, from (n, k) inputs and (n,) outcomes.

    Its kernel is the one that best predicts each outcome from the others.
    """
    size, trials = u.shape[1], []
    for length, signal, trend in _KERNELS:
        entries = [length * math.sqrt(size)] * size + [0, signal, trend, 1]
        trials.append(_propagate(u.new_tensor(entries).log(), u, 2 * works.to(u) - 1))
    return max(trials, key=lambda trial: trial[0])[1]


def _propagate(theta: Tensor, u: Tensor, signs: Tensor) -> tuple[float, Process]:
    """The logarithm of the leave-one-out likelihood, and the posterior."""
    covariance, identity = gaussian.kernel(theta, u, u), torch.eye(len(u), dtype=u.dtype)
    precision, shift = torch.zeros_like(signs), torch.zeros_like(signs)  # of the sites
    mean, variance = torch.zeros_like(signs), covariance.diagonal()
    for _ in range(_SWEEPS):
        cavity_variance = 1 / (1 / variance - precision).clamp(min=1e-12)
        cavity_mean = cavity_variance * (mean / variance - shift)
        width = (1 + cavity_variance).sqrt()
        z = signs * cavity_mean / width
        likelihood = torch.special.log_ndtr(z)
        ratio = (-(z**2) / 2 - likelihood).exp() / math.sqrt(2 * math.pi)
        new_mean = cavity_mean + signs * cavity_variance * ratio / width
        new_variance = cavity_variance - (cavity_variance / width) ** 2 * ratio * (z + ratio)
        precision = precision.lerp((1 / new_variance - 1 / cavity_variance).clamp(min=0), _DAMPING)
        shift = shift.lerp(new_mean / new_variance - cavity_mean / cavity_variance, _DAMPING)
        roots = precision.sqrt()
        lower = torch.linalg.cholesky(identity + roots[:, None] * covariance * roots)
        factor = torch.linalg.solve_triangular(lower, roots.diag(), upper=False).T
        explained = covariance @ factor
        weights = shift - factor @ (explained.T @ shift)
        mean, variance = covariance @ weights, covariance.diagonal() - explained.square().sum(1)
    return float(likelihood.sum()), Process(theta, u, weights, factor)
