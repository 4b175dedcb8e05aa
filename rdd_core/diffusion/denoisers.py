"""Networks that predict v = signal ε − noise x₀ from a noisy vector.

Each takes x (n, d), times t (n,) and standardised conditioning (n, c), in which NaN means "not
given". Sampling uses `frozen`, in which all of x shares one time and one row of conditioning.
"""

import copy
import math
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from rdd_core.runtime.compute import aligned, dense, widened

Frozen = Callable[[Tensor, Tensor], Callable[[Tensor], Tensor]]
"""A time (1,) and conditioning (1, c) to the function from x to v. It has no gradient."""

_FREQUENCIES = 8


def _time_features(t: Tensor) -> Tensor:
    angles = t[:, None] * torch.arange(1, _FREQUENCIES + 1, device=t.device) * (math.pi / 2)
    return torch.cat([angles.sin(), angles.cos()], 1)


def condition_features(conditioning: Tensor) -> Tensor:
    """(…, c) values that may be NaN as (…, 2c) inputs: each value or 0, and whether it is given."""
    return torch.cat(
        [conditioning.nan_to_num(0.0), conditioning.isfinite().to(conditioning.dtype)], -1
    )


class Denoiser(nn.Module):
    """Attributes:
    sizes: the arguments, besides the data's own, that make a network of this shape again.
    """

    sizes: dict[str, int] = {}

    def frozen(self, dtype: torch.dtype) -> Frozen:
        """The network as it is now, computing in `dtype`."""
        network = copy.deepcopy(self).to(dtype)
        return lambda t, conditioning: lambda x: network(x, t, conditioning)


class ResidualMLP(Denoiser):
    """Residual blocks whose hidden biases are set by the time and the conditioning."""

    def __init__(self, size: int, conditioning: int, width: int = 192, blocks: int = 3) -> None:
        super().__init__()
        self.sizes = {"width": width, "blocks": blocks}
        self.context = nn.Sequential(
            nn.Linear(2 * _FREQUENCIES + 2 * conditioning, 128),
            nn.SiLU(),
            nn.Linear(128, 128),
            nn.SiLU(),
            nn.Linear(128, blocks * width),
        )
        self.enter = nn.Linear(size, width)
        self.inner = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(blocks))
        self.outer = nn.ModuleList(nn.Linear(width, width) for _ in range(blocks))
        self.leave = nn.Linear(width, size)
        _zero(self.leave)

    def forward(self, x: Tensor, t: Tensor, conditioning: Tensor) -> Tensor:
        h = self.enter(x)
        biases = _biases(self.context, t, conditioning).chunk(len(self.inner), 1)
        for inner, outer, bias in zip(self.inner, self.outer, biases, strict=True):
            h = h + outer(functional.silu(inner(h) + bias))
        return self.leave(h).float()

    @torch.no_grad()
    def given(self, conditioning: Tensor) -> "ResidualMLP":
        """A copy that takes no conditioning, as this (1, c) row is part of its biases."""
        network = copy.deepcopy(self)
        first, times = network.context[0], 2 * _FREQUENCIES
        assert isinstance(first, nn.Linear)
        first.bias.add_(first.weight[:, times:] @ condition_features(conditioning)[0])
        first.weight, first.in_features = nn.Parameter(first.weight[:, :times].clone()), times
        return network

    @torch.no_grad()
    def frozen(self, dtype: torch.dtype) -> Frozen:
        """The same function with little over half the arithmetic.

        The residual stream is a linear map of x and the activations so far. That map is multiplied
        into each layer that reads the stream, which is then never formed.
        """
        weights, context = self.state_dict(), copy.deepcopy(self.context)
        stream, offset, layers = aligned(weights["enter.weight"]), weights["enter.bias"], []
        for block in range(len(self.inner)):
            inner = weights[f"inner.{block}.weight"]
            layers.append(((inner @ stream).to(dtype), inner @ offset))
            stream = torch.cat([stream, weights[f"outer.{block}.weight"]], 1)
            offset = offset + weights[f"outer.{block}.bias"]
        last = [aligned(p, 0).to(dtype) for p in (self.leave.weight @ stream, self.leave(offset))]

        @torch.no_grad()
        def at(t: Tensor, conditioning: Tensor) -> Callable[[Tensor], Tensor]:
            biases = _biases(context, t, conditioning)[0].chunk(len(layers))
            hidden = [(w, (a + b).to(dtype)) for (w, a), b in zip(layers, biases, strict=True)]

            def velocity(x: Tensor) -> Tensor:
                known = widened(aligned(x.to(dtype)), hidden)
                return dense(known, *last)[:, : x.shape[1]].float()

            return velocity

        return at


def _biases(context: nn.Module, t: Tensor, conditioning: Tensor) -> Tensor:
    return context(torch.cat([_time_features(t), condition_features(conditioning)], 1))


class _ConvBlock(nn.Module):
    """Two convolutions around a scale and shift taken from the context."""

    def __init__(self, channels: int, context: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, (1, 3), padding=(0, 1))
        self.modulation = nn.Linear(context, 2 * channels)
        self.second = nn.Conv2d(channels, channels, (1, 3), padding=(0, 1))
        _zero(self.second)

    def forward(self, h: Tensor, context: Tensor) -> Tensor:
        scale, shift = self.modulation(context)[:, :, None, None].chunk(2, 1)
        return h + self.second(functional.silu(torch.addcmul(shift, self.first(h), 1 + scale)))


class UNet(Denoiser):
    """The 1D U-Net of Graves and Barati Farimani (arXiv:2408.15898, §3.4).

    x holds two channels of equal length. Time and conditioning are fused by a bilinear layer and
    fed to every block. The convolutions are Conv2d of height 1 only because that has the fast
    channels-last kernels.
    """

    def __init__(
        self,
        size: int,
        conditioning: int,
        channels: tuple[int, ...] = (16, 32, 64, 128),
        strides: tuple[int, ...] = (4, 5, 5),
    ) -> None:
        super().__init__()
        context = 96
        self.time = nn.Sequential(nn.Linear(2 * _FREQUENCIES, 64), nn.SiLU(), nn.Linear(64, 12))
        self.condition = nn.Sequential(
            nn.Linear(2 * conditioning, 128), nn.ReLU(), nn.Linear(128, 48), nn.ReLU()
        )
        self.fuse = nn.Linear(13 * 49, context)
        self.position = nn.Parameter(torch.zeros(1, channels[0], 1, size // 2))
        self.enter = nn.Conv2d(2, channels[0], (1, 5), padding=(0, 2))
        levels = list(zip(pairwise(channels), strides, strict=True))
        self.down = nn.ModuleList(nn.Conv2d(a, b, (1, k), (1, k)) for (a, b), k in levels)
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, (1, k), (1, k)) for (a, b), k in levels)
        self.encoders = nn.ModuleList(_ConvBlock(c, context) for c in channels[1:])
        self.decoders = nn.ModuleList(_ConvBlock(c, context) for c in channels)
        self.leave = nn.Conv2d(channels[0], 2, (1, 5), padding=(0, 2))
        _zero(self.leave)

    def forward(self, x: Tensor, t: Tensor, conditioning: Tensor) -> Tensor:
        dtype = self.position.dtype
        time = self.time(_time_features(t).to(dtype))
        condition = self.condition(condition_features(conditioning).to(dtype))
        # The bilinear layer, as a linear map of the outer product: far quicker than nn.Bilinear.
        time, condition = (functional.pad(part, (0, 1), value=1.0) for part in (time, condition))
        context = functional.silu(self.fuse((time[:, :, None] * condition[:, None]).flatten(1)))

        sides = x.to(dtype).reshape(len(x), 2, 1, -1).contiguous(memory_format=torch.channels_last)
        h = self.enter(sides) + self.position
        skips = []
        for down, block in zip(self.down, self.encoders, strict=True):
            skips.append(h)
            h = block(down(h), context)
        h = self.decoders[-1](h, context)
        for level in reversed(range(len(skips))):
            h = self.decoders[level](self.up[level](h) + skips[level], context)
        return self.leave(h).flatten(1).float()


def _zero(layer: nn.Module) -> None:
    """Start from v = 0, the exact denoiser of a unit Gaussian."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)


DENOISERS: dict[str, Callable[..., Denoiser]] = {"mlp": ResidualMLP, "unet": UNet}
