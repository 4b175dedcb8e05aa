"""What a brief asks of a section's shape that can be set directly, with no search."""

import functools

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil import geometry
from rdd_core.airfoil.dataset import with_open_tail
from rdd_core.airfoil.geometry import GAP, LOWER, NOSE, UPPER
from rdd_core.briefs.schema import Brief

CALM_TAIL = 0.3
"""The most curvature that a tail has by default [1/c]. NACA 2412's is 0.28."""

_SPARE = 0.03  # of a limit, which setting the thickness afterwards may use up
_FAIRING_LENGTH = 0.07  # a change of the tail fades over about this much of the chord


def conform(sections: Tensor, brief: Brief) -> Tensor:
    """(n, 18) sections with the brief's symmetry and thickness, and a tail within its limits."""
    if brief.locked.keys() - {"te_gap", "nose_weight"}:
        return sections  # each change would move locked weights
    if brief.settings.get("symmetric"):
        sections = symmetrical(sections)
    thickness = brief.targets.get("thickness")

    def sized(x: Tensor) -> Tensor:
        return x if thickness is None else geometry.with_thickness(x, thickness)

    curvatures = [c.max for c in brief.limits if c.metric == "te_curvature" and c.max is not None]
    wedges = [c.min for c in brief.limits if c.metric == "te_wedge" and c.min is not None]
    sections = sized(with_open_tail(sections))
    if not curvatures:
        return sections
    faired = sized(with_calm_tail(sections, min(curvatures), max(wedges, default=0.0)))
    crosses = geometry.MEASURES["fullness"](faired) < 0  # as a paper-thin section can, once faired
    return sections.where(crosses[:, None], faired)


def symmetrical(sections: Tensor) -> Tensor:
    """The sections' thickness forms, with no camber."""
    half = (sections[:, UPPER] - sections[:, LOWER]) / 2
    return torch.cat([half, -half, 0 * sections[:, NOSE, None], sections[:, GAP:]], 1)


def with_calm_tail(
    sections: Tensor, curvature: float | Tensor, wedge_deg: float | Tensor
) -> Tensor:
    """The sections, faired to at most this curvature at the tail, and at least this wedge.

    NeuralFoil and XFOIL both reward a hook or a neck in the last few percent of the chord, which
    nobody can build. A section that has neither is left as it is.
    """
    measures, changes = _tail_tables(sections.device)
    now = sections @ measures
    most = torch.zeros_like(now[:, :1]) + curvature * (1 - _SPARE)
    bends = now[:, :2].clamp(-most, most)
    # Convex sides fall behind the tail's tangents, by this much at the wedge's far end.
    sag = bends.sum(1, keepdim=True).clamp(min=0) * geometry.WEDGE_LENGTH / 2
    half_wedge = (torch.zeros_like(sag) + wedge_deg).deg2rad() / 2
    opening = now[:, 2:].maximum(2 * half_wedge.tan() * (1 + _SPARE) + sag)
    return sections + (torch.cat([bends, opening], 1) - now) @ changes


@functools.cache
def _tail_tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """The tail's three linear measures, and the fairest change of a section that moves each alone.

    Returns:
        (18, 3) for each side's convexity and the slope of the thickness; and (3, 18).
    """
    slope, bend = geometry.tail_basis()
    measures = np.column_stack([-bend[:, 0], bend[:, 1], slope[:, 1] - slope[:, 0]])
    x = np.linspace(0.01, 0.99, 99)
    terms = np.hstack([geometry.basis(x), _FAIRING_LENGTH**2 * geometry.curvature_basis(x)[1]])
    terms = terms[:NOSE].reshape(NOSE, -1)
    eased = np.linalg.solve(terms @ terms.T, measures[:NOSE])
    changes = np.zeros((3, len(measures)))
    changes[:, :NOSE] = np.linalg.solve(measures[:NOSE].T @ eased, eased.T)
    return (
        torch.tensor(measures, dtype=torch.float32, device=device),
        torch.tensor(changes, dtype=torch.float32, device=device),
    )
