"""A plain, sealed flap. Its angle is in degrees, down positive, and its hinge is at an x/c."""

import functools
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.airfoil import geometry

USUAL_HINGE = 0.75

_BLEND = 0.02  # the skin bends over this much chord either side of the hinge


def deflect(outline: NDArray, flap_deg: float, hinge: float = USUAL_HINGE) -> NDArray:
    """An (m, 2) outline in Selig order with its flap turned about the mean line at the hinge.

    The main part stays where it is, so angles and coefficients refer to the undeflected chord.
    The turn is spread over a short strip, as a sealed hinge's is. That strip is at least as long
    as the inner skin needs to take up the turn without folding.
    """
    if not flap_deg:
        return outline
    nose = outline[:, 0].argmin()
    upper, lower = (np.interp(hinge, *side.T) for side in (outline[nose::-1], outline[nose:]))
    pivot, turn = complex(hinge, (upper + lower) / 2), math.radians(flap_deg)
    half_strip = max(_BLEND, abs(turn) * (upper - lower))
    share = ((outline[:, 0] - hinge) / (2 * half_strip) + 0.5).clip(0, 1)
    arms = outline[:, 0] + 1j * outline[:, 1] - pivot
    turned = pivot + arms * np.exp(-1j * turn * share**2 * (3 - 2 * share))
    return np.stack([turned.real, turned.imag], 1)


def refitted(sections: Tensor, flaps_deg: Tensor, hinge: float) -> tuple[Tensor, Tensor]:
    """Flapped sections in Kulfan's form, which is all that NeuralFoil takes.

    The flap is a kink in the mean line, so the fit is linear in the tangent of the angle. The
    flapped chord is taken to be as long as the plain one, which holds within 0.7% up to 15°.

    Args:
        sections: (n, 18).
        flaps_deg: (n, k).

    Returns:
        (n, k, 18) sections on their new chords, and (n, k) the angles of attack that those chords
        have when the undeflected one has none [deg].
    """
    turn = flaps_deg.deg2rad()
    tilt = torch.atan2((1 - hinge) * turn.sin(), hinge + (1 - hinge) * turn.cos())
    kink = tilt.tan() / (1 - hinge)
    return sections[:, None] + kink[..., None] * _kink(hinge, sections.device), tilt.rad2deg()


@functools.lru_cache(maxsize=16)
def _kink(hinge: float, device: torch.device) -> Tensor:
    """(18,) the change of a section whose mean line turns down by a unit slope at the hinge."""
    x = geometry.cosine_stations(101)
    line = (1 - hinge) * x - (x - hinge).clip(min=0)
    shapes = geometry.basis(x)[: geometry.GAP].reshape(geometry.GAP, -1)
    weights = np.linalg.lstsq(shapes.T, np.tile(line, 2), rcond=None)[0]
    return torch.tensor([*weights, 0], dtype=torch.float32, device=device)
