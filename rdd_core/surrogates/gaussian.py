"""Gaussian-process regression whose time and memory grow linearly with the rows.

The kernel is Matérn 5/2 with a length for each input, plus a linear trend. Its hyperparameters
come from a subset of the rows. The posterior is the projected process (Rasmussen and Williams,
Gaussian Processes for Machine Learning, §8.3.4), which is exact up to `CENTRES` rows.
All tensors are float64 on the CPU; inputs and values are standardised.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.optimize
import torch
from numpy.typing import NDArray
from torch import Tensor

CENTRES = 768
CHUNK = 256  # rows whose kernel stays in the cache


@dataclass(frozen=True)
class Process:
    """Attributes:
    theta: (k + 3,) logarithms of the lengths, and of the signal, trend and noise variances.
    centres: (m, k).
    weights: (m,) of the kernel at each centre in the mean.
    factor: (m, m) such that |kernel @ factor|² is the variance that the data explain.
    """

    theta: Tensor
    centres: Tensor
    weights: Tensor
    factor: Tensor

    def predict(self, u: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) the mean, and the standard deviation of a new measurement."""
        similarity = _kernel(self.theta, u, self.centres)
        unexplained = _prior(self.theta, u) - (similarity @ self.factor).square().sum(1)
        return similarity @ self.weights, (unexplained.clamp(min=0) + self.theta[-1].exp()).sqrt()


def hyperparameters(u: Tensor, y: Tensor, start: Tensor | None = None) -> Tensor:
    """`theta` at the mode of its posterior."""
    size = u.shape[1]
    usual = 0.5 * math.log(size) + 0.7
    identity = torch.eye(len(u), dtype=u.dtype)

    def cost(flat: NDArray) -> tuple[float, NDArray]:
        theta = torch.tensor(flat, requires_grad=True)
        with torch.enable_grad():
            noise = theta[-1].exp() + 1e-10 * theta[-3].exp()
            covariance = _kernel(theta, u, u) + noise * identity
            prior = (theta[:size] - usual).square().sum() / 8
            root = torch.linalg.cholesky(covariance.detach())
            inverse = torch.cholesky_inverse(root)
            alpha = inverse @ y
            # Equation 5.9 gives the gradient by the covariance, so Cholesky needs none.
            (((inverse - alpha.outer(alpha)) * covariance).sum() / 2 + prior).backward()
        assert theta.grad is not None
        return float(
            y @ alpha / 2 + root.diagonal().log().sum() + prior.detach()
        ), theta.grad.numpy()

    found = scipy.optimize.minimize(
        cost,
        np.array([usual] * size + [0, -1, -4]) if start is None else start.numpy(),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 7)] * size + [(-14, 6), (-10, 4), (-17, 1)],
        options={"maxfun": 45 if start is None else 8, "ftol": 1e-5},
    )
    return torch.tensor(found.x)


def posteriors(
    theta: Tensor, u: Tensor, y: Tensor, centres: Tensor, folds: Tensor
) -> Iterator[Process]:
    """The process given all rows; then given all but those of fold 0, of fold 1, and so on.

    Args:
        folds: (n,) −1 for rows that are never held out.
    """
    identity = torch.eye(len(centres), dtype=u.dtype)
    covariance = _kernel(theta, centres, centres)
    root = torch.linalg.cholesky(covariance + 1e-11 * covariance.diagonal().mean() * identity)
    whiten = torch.linalg.solve_triangular(root, identity, upper=False).T
    sums = u.new_zeros(int(folds.max()) + 2, len(centres), len(centres) + 1)
    for fold in folds.unique():
        for rows in (folds == fold).nonzero()[:, 0].split(CHUNK):
            basis = _kernel(theta, u[rows], centres) @ whiten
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


def _prior(theta: Tensor, u: Tensor) -> Tensor:
    """(n,) the kernel of each row with itself."""
    signal, trend = theta[-3:-1].exp()
    return signal + trend * (1 + u.square().mean(1))


def _kernel(theta: Tensor, a: Tensor, b: Tensor) -> Tensor:
    scale, (signal, trend) = 5**0.5 / theta[:-3].exp(), theta[-3:-1].exp()
    p, q = a * scale, b * scale
    squares = torch.addmm(p.square().sum(1)[:, None] + q.square().sum(1), p, q.T, alpha=-2)
    squares = squares.clamp(min=1e-30)
    distance = squares.sqrt()
    smooth = (1 + distance + squares / 3) * (signal.log() - distance).exp()
    return torch.addmm(smooth + trend, a * (trend / a.shape[1]), b.T)
