"""The map between a design's parameters and the roughly Gaussian vectors that diffuse."""

from dataclasses import dataclass, fields, replace

import torch
from torch import Tensor

_KNOTS = 257
_REACH = 3.2  # the normal score of the smallest and the largest value seen


@dataclass(frozen=True)
class Codec:
    """z = (normal scores of x, or x itself, − mean) @ forward.

    Attributes:
        knots: (d, k) quantiles of each column at evenly spaced normal scores; k = 0 for none.
        mean: (d,).
        forward: (d, size).
        backward: (size, d), the least-squares inverse of `forward`.
    """

    knots: Tensor
    mean: Tensor
    forward: Tensor
    backward: Tensor

    @property
    def size(self) -> int:
        return self.forward.shape[1]

    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to(self, device: torch.device) -> "Codec":
        return replace(self, **{name: t.to(device) for name, t in self.tensors().items()})

    def encode(self, x: Tensor, generator: torch.Generator) -> Tensor:
        """(n, d) parameters to (n, size). A value that many designs share is spread at random."""
        x = x.to(self.knots.dtype)
        if self.knots.numel():
            x = _normal_scores(self.knots, x.T.contiguous(), generator).T.float()
        return (x - self.mean) @ self.forward

    def decode(self, z: Tensor) -> Tensor:
        """(n, size) to (n, d) parameters. Quantile columns stay within the range seen."""
        x = torch.addmm(self.mean, z, self.backward)
        if not self.knots.numel():
            return x
        place = ((x.nan_to_num() / _REACH + 1) / 2).clamp(0, 1) * (_KNOTS - 1)
        below = place.long().clamp(max=_KNOTS - 2)
        knots = self.knots.T
        share = (place - below).to(knots.dtype)
        return torch.lerp(knots.gather(0, below), knots.gather(0, below + 1), share)


def whitening(x: Tensor) -> Codec:
    """Decorrelate the columns. It is linear, so samples can leave the range of the data."""
    variances, axes = torch.linalg.eigh(torch.cov(x.double().T))
    spreads = variances.clamp(min=1e-10 * float(variances[-1])).sqrt()
    return _linear(x, axes / spreads)


def stations(x: Tensor, basis: Tensor) -> Codec:
    """Diffuse `x @ basis`, such as ordinates, each scaled by its spread. Decoding is a fit."""
    spreads = (x.double() @ basis.double()).std(0)
    return _linear(x, basis.double() / spreads.clamp(min=0.1 * float(spreads.max())))


def quantiles(x: Tensor, precision: torch.dtype = torch.float32) -> Codec:
    """Make each column Gaussian by rank, which suits bounds, bits and often-zero columns."""
    levels = torch.special.ndtr(torch.linspace(-_REACH, _REACH, _KNOTS))
    rows = ((levels - levels[0]) / (levels[-1] - levels[0]) * (len(x) - 1)).round().long()
    identity = torch.eye(x.shape[1])
    knots = x.to(precision).sort(0).values[rows].T.contiguous()
    return Codec(knots, torch.zeros(x.shape[1]), identity, identity.clone())


def _linear(x: Tensor, forward: Tensor) -> Codec:
    backward = torch.linalg.pinv(forward)
    return Codec(torch.empty(x.shape[1], 0), x.mean(0).float(), forward.float(), backward.float())


def _normal_scores(knots: Tensor, x: Tensor, generator: torch.Generator) -> Tensor:
    """(d, n) values to their normal scores."""
    x = x.clamp(knots[:, :1], knots[:, -1:])
    first, past = torch.searchsorted(knots, x), torch.searchsorted(knots, x, right=True)
    above = first.clamp(1, _KNOTS - 1)
    low, high = knots.gather(1, above - 1), knots.gather(1, above)

    def score(place: Tensor) -> Tensor:
        return (2 * place / (_KNOTS - 1) - 1) * _REACH

    between = score(above - 1 + (x - low) / (high - low).clamp(min=1e-30))
    start, end = torch.special.ndtr(score(first)), torch.special.ndtr(score(past - 1))
    share = torch.rand(x.shape, generator=generator, device=x.device)
    return torch.where(past > first, torch.special.ndtri(torch.lerp(start, end, share)), between)
