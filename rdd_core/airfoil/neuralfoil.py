"""NeuralFoil's networks (Sharpe and Hansman), run in Torch from its installed weight files."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil.geometry import GAP, LOWER, NOSE, UPPER
from rdd_core.runtime.chunks import ROWS, in_chunks
from rdd_core.runtime.compute import aligned, dense

EDGE_STATIONS = (np.arange(32) + 0.5) / 32
"""Where along the chord the networks give the boundary layer's edge speed."""

_COEFFICIENTS = tuple(range(8))  # six are used; eight suit a GPU's products
_EDGE_SPEEDS = (*range(70, 102), *range(166, 198))

_INCOMPRESSIBLE = 0.05  # up to this Mach number, lift changes by about 0.1% or less
# These five were fitted to XFOIL's polars of six sections, from Mach 0.2 to 0.6.
_LEAD, _LEAD_ANGLE_POWER, _LEAD_NOSE_POWER = 0.75, 1.15, 1.3
_LIFT_OF_LEAD, _DRAG_RISE = 0.079, 0.115
_USUAL_NOSE = 0.17  # the first Kulfan weight of NACA 0012
_MOST_LEAD = 15  # by when any section has stalled [°]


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
        """The Prandtl–Glauert factor."""
        return 1 / math.sqrt(1 - self.mach**2)


def coefficients(
    sections: Tensor,
    angles_deg: Tensor,
    flows: tuple[Flow, ...],
    sizes: Sequence[str] = ("xxxlarge",),
    dtype: torch.dtype = torch.float32,
) -> dict[str, Tensor]:
    """cl, cd, cm, confidence and transition x/c, each (n, k).

    Several `sizes` give their mean, with drag raised by their standard deviation. A search finds
    the places where one network is too kind, but they are seldom all too kind in the same place.

    Args:
        sections: (n, 18); or (n, k, 18), if each angle has a shape of its own.
        angles_deg: (n, k).
        flows: one for each of the k angles, or one for all.
    """
    sections = sections if sections.dim() == 3 else sections[:, None]
    lead = torch.zeros_like(angles_deg)
    drag_factor: Tensor | float = 1.0
    if any(flow.mach > _INCOMPRESSIBLE for flow in flows):
        sections, angles_deg, lead, drag_factor = _equivalent(sections, angles_deg, flows)
    straight, mirrored = _run(sections, angles_deg, flows, sizes, dtype, _COEFFICIENTS)
    log_drags = straight[2] + mirrored[2] - 4
    log_drag = log_drags.mean(0)
    if len(sizes) > 1:
        log_drag += (log_drags - log_drag).square().mean(0).sqrt()
    straight, mirrored = straight.mean(1), mirrored.mean(1)
    return {
        "confidence": ((straight[0] + mirrored[0]) / 2).sigmoid(),
        "cl": (straight[1] - mirrored[1]) / 4 - _LIFT_OF_LEAD * lead,
        "cd": log_drag.exp() * drag_factor,
        "cm": (straight[3] - mirrored[3]) / 40,
        "transition_upper": ((straight[4] + mirrored[5]) / 2).clamp(0, 1),
        "transition_lower": ((straight[5] + mirrored[4]) / 2).clamp(0, 1),
    }


def pressures(sections: Tensor, angle_deg: Tensor, flow: Flow) -> Tensor:
    """(n, 2, 32) Cp on the upper and lower sides at `EDGE_STATIONS`, by the largest network."""
    cases = (sections[:, None], angle_deg[:, None], (flow,))
    both = _run(*cases, ["xxxlarge"], torch.float32, _EDGE_SPEEDS)
    straight, mirrored = both[:, :, 0, :, 0].mT.unflatten(2, (2, 32))
    return (1 - ((straight - mirrored.flip(1)) / 2) ** 2) * flow.compressibility


def _equivalent(
    sections: Tensor, angles_deg: Tensor, flows: tuple[Flow, ...]
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The incompressible case whose boundary layer meets the same pressures.

    By Göthert's rule, it has the ordinates and the angle divided by √(1 − M²). A suction peak at
    the nose grows faster than that, which brings on transition and the stall. So the angle is
    given a lead, most for a sharp nose, and the lift that this adds is taken off again.

    Returns:
        (n, k, 18) sections, (n, k) their angles and the lead in those [deg], and a factor on drag.
    """
    mach_squared = _encoding(flows, sections.device)[2] ** 2
    stretch = (1 - mach_squared).rsqrt()
    nose = ((sections[..., UPPER][..., 0] - sections[..., LOWER][..., 0]) / 2).clamp(min=0.05)
    peak = (angles_deg.abs() / 10) ** _LEAD_ANGLE_POWER * (_USUAL_NOSE / nose) ** _LEAD_NOSE_POWER
    lead = (_LEAD * mach_squared * stretch * angles_deg * peak).clamp(-_MOST_LEAD, _MOST_LEAD)
    drag_factor = 1 + _DRAG_RISE * mach_squared
    return sections * stretch[:, None], angles_deg * stretch + lead, lead, drag_factor


def _run(
    sections: Tensor,
    angles_deg: Tensor,
    flows: tuple[Flow, ...],
    sizes: Sequence[str],
    dtype: torch.dtype,
    outputs: tuple[int, ...],
) -> Tensor:
    """(2, outputs, sizes, n, k) raw outputs for each case and for its mirror image.

    The networks were fitted to the mean of the two, which makes them exactly symmetric.
    """
    device, (count, cases) = sections.device, angles_deg.shape
    networks = [_layers(size, outputs, dtype, device) for size in sizes]
    to_inputs, offsets, _ = _encoding(flows, device)
    whitening = _training_spread(device)

    def both_ways(shapes: Tensor, angles: Tensor) -> Tensor:
        terms = torch.stack([(2 * angles).sin(), angles.cos(), angles.sin() ** 2], 2)
        known = torch.cat([shapes.expand(-1, cases, -1), terms], 2).flatten(0, 1)
        inputs = dense(known, to_inputs).view(-1, cases, 64).add_(offsets).view(-1, 32)
        reduced, results = inputs.to(dtype), []
        for layers in networks:
            h = reduced
            for weight, bias in layers[:-1]:
                h = dense(h, weight, bias, silu=True)
            results.append(dense(h, *layers[-1]))
        y = torch.stack(results, 1).float()
        if outputs[0] == 0:  # confidence fades with the Mahalanobis distance from the training set
            distances = torch.linalg.vector_norm(dense(inputs, *whitening), dim=1, keepdim=True)
            y[..., 0] -= distances**2 / 50
        return y

    rows = max(ROWS // (2 * cases), 1)
    y = in_chunks(both_ways, sections.float(), angles_deg.float().deg2rad(), size=rows)
    return y.view(count, cases, 2, len(sizes), len(outputs)).permute(2, 4, 3, 0, 1).contiguous()


@functools.lru_cache(maxsize=256)
def _encoding(flows: tuple[Flow, ...], device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The affine map from a section and 3 angle terms to 25 inputs and their 25 mirror images.

    Returns:
        The (64, 21) matrix, and each flow's (64,) offsets and its Mach number. Both
        sets of inputs are padded to 32.
    """
    straight, mirrored = torch.eye(21, 25), torch.eye(21, 25)
    straight[GAP, GAP] = mirrored[GAP, GAP] = 50
    mirrored[:, UPPER], mirrored[:, LOWER] = -straight[:, LOWER], -straight[:, UPPER]
    mirrored[NOSE, NOSE] = mirrored[18, 18] = -1
    offsets = []
    for flow in flows:
        air = [0.0] * 21 + [(math.log(flow.reynolds) - 12.5) / 3.5, (flow.ncrit - 9) / 4.5]
        trips = [flow.trip_upper, flow.trip_lower]
        offsets.append([[*air, *trips], [*air, *reversed(trips)]])
    return (
        torch.cat([aligned(straight).T, aligned(mirrored).T]).to(device),
        aligned(torch.tensor(offsets, device=device)).flatten(1),
        torch.tensor([float(flow.mach) for flow in flows], device=device),
    )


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
        (aligned(weights[f"net.{i}.weight"]), weights[f"net.{i}.bias"]) for i in indices
    ]
    return [*hidden, (weight[list(outputs)], bias[list(outputs)])]


@functools.cache
def _training_spread(device: torch.device) -> tuple[Tensor, Tensor]:
    """The weight and bias that take the networks' training inputs to unit covariance about 0."""
    spread = _weights("scaled_input_distribution")
    inverse = spread["inv_cov_inputs_scaled"].double()
    values, axes = torch.linalg.eigh((inverse + inverse.T) / 2)
    weight = (axes * values.clamp(min=0).sqrt()).T
    bias = -weight @ spread["mean_inputs_scaled"].double()
    return aligned(weight).to(device, torch.float32), bias.to(device, torch.float32)
