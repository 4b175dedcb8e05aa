"""The conditions that the airfoil models take.

Most of the spread of lift and drag comes from the angle and the Reynolds number, not the shape.
So the coefficients are given as differences from those of a typical section at the same point.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil import geometry
from rdd_core.airfoil.aerodynamics import at_points
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.airfoil.points import OperatingPoint
from rdd_core.domain import Fidelity

CONTEXT = ("angle", "log_reynolds")

_SHAPE = ("thickness", "camber")
_TYPICAL = (0.2,) * 8 + (-0.13, -0.11, -0.09, -0.07, -0.05, -0.04, -0.03, -0.02, 0.0, 0.0)
# What training covers. Beyond it the denoiser can diverge, so guidance has to go the rest alone.
_SEEN = {
    "cl": (-0.7, 1.55),
    "cd": (-0.95, 2.45),
    "cm": (-0.35, 0.12),
    "thickness": (0.02, 0.4),
    "camber": (-0.012, 0.14),
    "angle": (-5.0, 13.0),
    "log_reynolds": (11.3, 16.8),
}


def for_training(x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
    """Rows of x and their conditions: each twice at 0° and Re 1.8e6, twice at random points."""
    rng, everything = np.random.default_rng(seed), torch.arange(len(x))
    batches = [(everything, torch.zeros(len(x)), Flow())] * 2
    for rows in torch.tensor(rng.permutation(2 * len(x)) % len(x)).chunk(200):
        angles = torch.tensor(rng.triangular(-5, 2, 13, len(rows))).float()
        batches.append((rows, angles, Flow(reynolds=10 ** rng.uniform(4.9, 7.3))))
    parts = []
    for rows, angles, flow in batches:
        sections, angles = x[rows.to(x.device)], angles.to(x.device)
        solved = coefficients(sections, angles[:, None], (flow,))
        found = {name: solved[name][:, 0] for name in ("cl", "cd", "cm")}
        found |= {name: geometry.MEASURES[name](sections) for name in _SHAPE}
        parts.append(_relative(found, angles, flow))
    rows = torch.cat([batch[0] for batch in batches]).to(x.device)
    return rows, {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def for_targets(targets: Mapping[str, float], points: Sequence[OperatingPoint]) -> dict[str, float]:
    """Lift, drag and moment are conditions only where one operating point gives them a meaning."""
    point = points[0] if len(points) == 1 else OperatingPoint(Flow())
    names = (*_SHAPE, "cl", "cd", "cm") if len(points) == 1 else _SHAPE
    given = {name: torch.tensor([targets[name]]) for name in names if name in targets}
    if not given:
        return {}
    typical = at_points(torch.tensor([_TYPICAL]), [point], (), Fidelity.FAST)
    if point.cl is not None:
        given["cl"] = torch.tensor([point.cl])
    found = _relative(given, typical["angle"][0], point.flow)
    return {name: v.clamp(*_SEEN[name]).item() for name, v in found.items() if v.isfinite()}


def _relative(found: dict[str, Tensor], angles: Tensor, flow: Flow) -> dict[str, Tensor]:
    typical = angles.new_tensor(_TYPICAL).expand(len(angles), -1)
    usual = coefficients(typical, angles[:, None], (flow,), ["xlarge"])
    result = dict(found)
    for name in found.keys() & {"cl", "cm"}:
        result[name] = found[name] - usual[name][:, 0]
    if "cd" in found:  # squeezed, as stalled sections would otherwise set the scale
        result["cd"] = (2 * (found["cd"] / usual["cd"][:, 0]).log()).asinh()
    return result | {
        "angle": angles,
        "log_reynolds": torch.full_like(angles, math.log(flow.reynolds)),
    }
