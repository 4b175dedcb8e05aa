"""NeuralFoil's networks (Sharpe and Hansman), run in Torch from its installed weight files."""

import functools
import math
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil.geometry import GAP, LOWER, NOSE, UPPER
from rdd_core.compute import chunk_rows, dense, in_chunks

EDGE_STATIONS = (np.arange(32) + 0.5) / 32
"""Where along the chord the networks give the boundary layer's edge speed."""

_COEFFICIENTS = tuple(range(6))
_EDGE_SPEEDS = (*range(70, 102), *range(166, 198))


@dataclass(frozen=True)
class Flow:
    """The air and the surface finish. Transition is forced at these x/c; 1 leaves it free."""

    reynolds: float = 1.8e6
    mach: float = 0.0
    ncrit: float = 9.0
    trip_upper: float = 1.0
    trip_lower: float = 1.0

    @property
    def compressibility(self) -> float:
        """The Prandtl–Glauert factor on lift, moment and pressure."""
        return 1 / math.sqrt(1 - self.mach**2)


def coefficients(
    sections: Tensor,
    angle_deg: Tensor,
    flow: Flow,
    size: str = "xxxlarge",
    dtype: torch.dtype = torch.float32,
) -> dict[str, Tensor]:
    """cl, cd, cm, confidence and transition x/c, each (n,), for (n, 18) sections at (n,) angles."""
    straight, mirrored = _run(sections, angle_deg, flow, size, dtype, _COEFFICIENTS)
    even, odd = (straight + mirrored) / 2, (straight - mirrored) / 2
    return {
        "confidence": even[:, 0].sigmoid(),
        "cl": odd[:, 1] * (flow.compressibility / 2),
        "cd": (2 * even[:, 2] - 4).exp(),
        "cm": odd[:, 3] * (flow.compressibility / 20),
        "transition_upper": ((straight[:, 4] + mirrored[:, 5]) / 2).clamp(0, 1),
        "transition_lower": ((straight[:, 5] + mirrored[:, 4]) / 2).clamp(0, 1),
    }


def pressures(sections: Tensor, angle_deg: Tensor, flow: Flow) -> Tensor:
    """(n, 2, 32) Cp on the upper and lower sides at `EDGE_STATIONS`, by the largest network."""
    straight, mirrored = _run(sections, angle_deg, flow, "xxxlarge", torch.float32, _EDGE_SPEEDS)
    speeds = (straight.view(-1, 2, 32) - mirrored.view(-1, 2, 32).flip(1)) / 2
    return (1 - speeds**2) * flow.compressibility


@torch.no_grad()
def _run(
    sections: Tensor,
    angle_deg: Tensor,
    flow: Flow,
    size: str,
    dtype: torch.dtype,
    outputs: tuple[int, ...],
) -> tuple[Tensor, Tensor]:
    """Raw outputs for the case and for its mirror image, whose mean the networks were fitted to."""
    device = sections.device
    layers = _layers(size, outputs, dtype, device)
    to_inputs, offsets = _encoding(flow, device)
    centre, root = _training_spread(device)

    def both_ways(shapes: Tensor, angle: Tensor) -> Tensor:
        trigonometry = torch.stack([(2 * angle).sin(), angle.cos(), angle.sin() ** 2], 1)
        inputs = torch.addmm(offsets, torch.cat([shapes, trigonometry], 1), to_inputs).view(-1, 25)
        h = inputs.to(dtype)
        for weight, bias in layers[:-1]:
            h = dense(h, weight, bias, silu=True)
        y = dense(h, *layers[-1]).float()
        if outputs[0] == 0:  # confidence fades with the Mahalanobis distance from the training set
            y[:, 0] -= torch.linalg.vector_norm((inputs - centre) @ root, dim=1) ** 2 / 50
        return y.view(len(shapes), 2, len(outputs))

    rows = chunk_rows(device) // 2
    y = in_chunks(both_ways, sections.float(), angle_deg.deg2rad(), size=rows)
    return y[:, 0], y[:, 1]


@functools.lru_cache(maxsize=256)
def _encoding(flow: Flow, device: torch.device) -> tuple[Tensor, Tensor]:
    """The affine map from a section and 3 angle terms to 25 inputs and their 25 mirror images."""
    straight, mirrored = torch.eye(21, 25), torch.eye(21, 25)
    straight[GAP, GAP] = mirrored[GAP, GAP] = 50
    mirrored[:, UPPER], mirrored[:, LOWER] = -straight[:, LOWER], -straight[:, UPPER]
    mirrored[NOSE, NOSE] = mirrored[18, 18] = -1
    air = [0.0] * 21 + [(math.log(flow.reynolds) - 12.5) / 3.5, (flow.ncrit - 9) / 4.5]
    offsets = [*air, flow.trip_upper, flow.trip_lower, *air, flow.trip_lower, flow.trip_upper]
    return torch.cat([straight, mirrored], 1).to(device), torch.tensor(offsets, device=device)


def _weights(name: str) -> dict[str, Tensor]:
    folder = Path(str(distribution("neuralfoil").locate_file("neuralfoil/nn_weights_and_biases")))
    with np.load(folder / f"{name}.npz") as arrays:
        return {key: torch.tensor(arrays[key]) for key in arrays}


@functools.cache
def _layers(
    size: str, outputs: tuple[int, ...], dtype: torch.dtype, device: torch.device
) -> list[tuple[Tensor, Tensor]]:
    weights = {key: t.to(device, dtype) for key, t in _weights(f"nn-{size}").items()}
    indices = sorted({int(key.split(".")[1]) for key in weights})
    *hidden, (weight, bias) = [
        (weights[f"net.{i}.weight"], weights[f"net.{i}.bias"]) for i in indices
    ]
    return [*hidden, (weight[list(outputs)], bias[list(outputs)])]


@functools.cache
def _training_spread(device: torch.device) -> tuple[Tensor, Tensor]:
    """The mean of the networks' training inputs, and a square root of their inverse covariance."""
    spread = _weights("scaled_input_distribution")
    inverse = spread["inv_cov_inputs_scaled"].double()
    values, axes = torch.linalg.eigh((inverse + inverse.T) / 2)
    root = axes * values.clamp(min=0).sqrt()
    return spread["mean_inputs_scaled"].to(device, torch.float32), root.to(device, torch.float32)
