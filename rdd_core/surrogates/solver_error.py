"""The error of a quick solver, learned from the designs that a better one has checked."""

import torch
from torch import Tensor

_LENGTH = 4.0  # niche radii over which the error is taken to change
_NOISE = 0.03  # of its variance


class SolverError:
    """A Gaussian process over shapes, for each of c figures. It is robust to wild errors.

    Attributes:
        spread: (c,) how much each figure's error varies from shape to shape.
    """

    def __init__(self, signatures: Tensor, errors: Tensor) -> None:
        """Learn (m, c) errors, NaN where unknown, at (m, s) signatures in niche radii."""
        solved = errors.isfinite().all(1)
        if solved.any():
            self._known, errors = signatures[solved], errors[solved]
        else:
            self._known, errors = signatures[:1], torch.zeros_like(errors[:1])
        self._typical = errors.median(0).values
        self.spread = 1.5 * (errors - self._typical).abs().median(0).values
        covariance = _kernel(self._known, self._known)
        covariance.diagonal().add_(_NOISE)
        self._inverse = torch.linalg.inv(covariance)
        surprises = (errors - self._typical).clamp(-3 * self.spread, 3 * self.spread)
        self._weights = self._inverse @ surprises

    def predict(self, signatures: Tensor) -> tuple[Tensor, Tensor]:
        """The (n, c) expected errors, and their (n,) doubt: 0 at a known shape, and 1 far away."""
        similarity = _kernel(signatures, self._known)
        doubt = (1 - (similarity @ self._inverse * similarity).sum(1)).clamp(min=0).sqrt()
        return self._typical + similarity @ self._weights, doubt


def _kernel(a: Tensor, b: Tensor) -> Tensor:
    """Matérn 3/2."""
    distance = torch.cdist(a, b) * (3**0.5 / _LENGTH)
    return (1 + distance) * torch.exp(-distance)
