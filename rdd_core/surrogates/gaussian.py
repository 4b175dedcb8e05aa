"""Gaussian-process regression whose time and memory grow linearly with the rows.

The kernel is Matérn 5/2 with a length for each input, plus a linear trend and perhaps a bowl. Its
hyperparameters come from a subset of the rows. The posterior is the projected process (Rasmussen
and Williams, Gaussian Processes for Machine Learning, §8.3.4), which is exact up to `CENTRES` rows.
All tensors are float64 on the CPU; inputs and values are standardised.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.spatial
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

CENTRES = 768
CHUNK = 256  # rows whose kernel stays in the cache


@dataclass(frozen=True)
class Process:
    """Attributes:
    theta: (k + 4,) logarithms of the lengths, and of the bowl, signal, trend and noise variances.
    centres: (m, k).
    weights: (m,) of the kernel at each centre in the mean.
    factor: (m, m) such that |kernel @ factor|² is the variance that the data explain.
    """

    theta: Tensor
    centres: Tensor
    weights: Tensor
    factor: Tensor

    @property
    def noise(self) -> float:
        """The standard deviation of a measurement about the true value."""
        return math.exp(self.theta[-1] / 2)

    def predict(self, u: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) the mean, and the standard deviation of the true value."""
        similarity = kernel(self.theta, u, self.centres)
        unexplained = _prior(self.theta, u) - (similarity @ self.factor).square().sum(1)
        return similarity @ self.weights, unexplained.clamp(min=1e-20).sqrt()

    def expecting(self, u: Tensor) -> "Process":
        """The process after a measurement at a (1, k) input that came out as predicted."""
        spread = math.hypot(self.predict(u)[1], self.noise)
        known = self.factor @ (kernel(self.theta, u, self.centres) @ self.factor)[0]
        column = torch.cat([-known, known.new_ones(1)]) / spread
        factor = torch.column_stack([pad(self.factor, (0, 0, 0, 1)), column])
        return Process(self.theta, torch.cat([self.centres, u]), pad(self.weights, (0, 1)), factor)


@dataclass(frozen=True)
class Prior:
    """Attributes:
    bowl: whether the trend may curve, as it does around an optimum that is inside the ranges.
    likeness: the standard deviation of the lengths' logarithms about their mean.
    quiet: the logarithm of the noise variance above which more noise is ever less likely.
    """

    bowl: bool = False
    likeness: float = math.inf
    quiet: float = math.inf


def hyperparameters(u: Tensor, y: Tensor, prior: Prior) -> tuple[Tensor, float]:
    """`theta` at the mode of its posterior, and the negative logarithm of its density there."""
    (count, size), inputs, values = u.shape, u.numpy(), y.numpy()
    usual, identity = 0.5 * math.log(size) + 0.7, np.eye(count)
    bowl, trend = ((terms @ terms.T).numpy() for terms in _trend_terms(u))

    def cost(theta: NDArray) -> tuple[float, NDArray]:
        scaled, variances = inputs * (5**0.5 / np.exp(theta[:size])), np.exp(theta[size:])
        distance = scipy.spatial.distance.cdist(scaled, scaled)
        decay = np.exp(-distance)
        parts = bowl, (1 + distance + distance**2 / 3) * decay + 1e-10 * identity, trend, identity
        root = scipy.linalg.cho_factor(np.tensordot(variances, parts, 1), check_finite=False)
        inverse = scipy.linalg.cho_solve(root, identity, check_finite=False)
        alpha = inverse @ values
        slope = (inverse - np.outer(alpha, alpha)) / 2  # by the covariance; equation 5.9
        pulls = slope * (1 + distance) * decay * (2 * variances[1] / 3)
        by_length = pulls.sum(1) @ scaled**2 - (scaled * (pulls @ scaled)).sum(0)
        by_variance = variances * [np.vdot(slope, part) for part in parts]
        odd, uneven = (theta[:size] - usual) / 2, (theta[:size] - theta[:size].mean())
        penalty = (odd @ odd + uneven @ uneven / prior.likeness**2) / 2
        by_length += odd / 2 + uneven / prior.likeness**2
        loud = max(theta[-1] - prior.quiet, 0.0)
        penalty, by_variance[-1] = penalty + loud**2, by_variance[-1] + 2 * loud
        misfit = values @ alpha / 2 + np.log(root[0].diagonal()).sum()
        return misfit + penalty, np.concatenate([by_length, by_variance])

    bowls = (-14, 3) if prior.bowl else (-80, -80)
    found = scipy.optimize.minimize(
        cost,
        np.array([usual] * size + [min(-2, bowls[1]), 0, -1, -4]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 7)] * size + [bowls, (-14, 6), (-10, 4), (-17, 1)],
        options={"maxfun": 45, "ftol": 1e-5},
    )
    return torch.tensor(found.x), float(found.fun)


def posteriors(
    theta: Tensor, u: Tensor, y: Tensor, centres: Tensor, folds: Tensor
) -> Iterator[Process]:
    """The process given all rows; then given all but those of fold 0, of fold 1, and so on.

    Args:
        folds: (n,) −1 for rows that are never held out.
    """
    identity = torch.eye(len(centres), dtype=u.dtype)
    covariance = kernel(theta, centres, centres)
    root = torch.linalg.cholesky(covariance + 1e-11 * covariance.diagonal().mean() * identity)
    whiten = torch.linalg.solve_triangular(root, identity, upper=False).T
    sums = u.new_zeros(int(folds.max()) + 2, len(centres), len(centres) + 1)
    for fold in folds.unique():
        for rows in (folds == fold).nonzero()[:, 0].split(CHUNK):
            basis = kernel(theta, u[rows], centres) @ whiten
            sums[fold].addmm_(basis.T, torch.cat([basis, y[rows, None]], 1))
    total = sums.sum(0)
    # What the centres cannot express is noise to this fit, however clean the data.
    noise = theta[-1].exp() + (_prior(theta, u).mean() - total.trace() / len(u)).clamp(min=0)
    for left_out in [0, *sums[:-1]]:
        kept = total - left_out
        strengths, axes = torch.linalg.eigh(kept[:, :-1])
        strengths, back = strengths.clamp(min=0), whiten @ axes
        damped = strengths + noise
        weights = back @ (axes.T @ kept[:, -1] / damped)
        yield Process(theta, centres, weights, back * (strengths / damped).sqrt())


def kernel(theta: Tensor, a: Tensor, b: Tensor) -> Tensor:
    scale, (bowl, signal, trend) = 5**0.5 / theta[:-4].exp(), theta[-4:-1].exp().tolist()
    p, q = a * scale, b * scale
    squares = torch.addmm(p.square().sum(1)[:, None] + q.square().sum(1), p, q.T, alpha=-2)
    distance = squares.clamp_(min=1e-30).sqrt()
    found = (squares / 3).add_(distance).add_(1).mul_(distance.neg_().exp_()).mul_(signal)
    for variance, left, right in zip((bowl, trend), _trend_terms(a), _trend_terms(b), strict=True):
        found.addmm_(left, right.T, alpha=variance)
    return found


def _prior(theta: Tensor, u: Tensor) -> Tensor:
    """(n,) the kernel of each row with itself."""
    bowl, signal, trend = theta[-4:-1].exp().tolist()
    curved, flat = (terms.square().sum(1) for terms in _trend_terms(u))
    return signal + bowl * curved + trend * flat


def _trend_terms(u: Tensor) -> tuple[Tensor, Tensor]:
    """(n, k + 1) terms of the bowl (the squares and their sum) and the trend (the inputs and 1)."""
    flat = u / math.sqrt(u.shape[1])
    curved = (u.square() - 1) / math.sqrt(u.shape[1])
    return torch.column_stack([curved, curved.sum(1)]), pad(flat, (0, 1), value=1.0)
