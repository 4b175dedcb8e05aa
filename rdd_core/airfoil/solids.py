"""Sections as splines, and a wing through some of them as a STEP solid.

x runs along the chord, y is up and z is along the span. Lengths are in metres.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.airfoil.flaps import USUAL_HINGE, deflect
from rdd_core.errors import InputError
from rdd_core.formats import cad

DEGREE = 3
SHARP = 1e-6  # of chord; a reader would merge the corners of a narrower trailing edge

_POLES, _FLAPPED_POLES = 41, 201  # a side; within a millionth of chord, or 1e-5 at a hinge
_TWIST_AXIS = 0.25  # x/c


@dataclass(frozen=True)
class Rib:
    """An (18,) section at a place along the span.

    Attributes:
        sweep: how far aft its nose lies, before it is twisted.
        twist_deg: nose up, about its quarter chord.
    """

    section: NDArray
    chord: float
    span: float
    sweep: float = 0.0
    twist_deg: float = 0.0


def side_splines(
    section: NDArray, flap_deg: float = 0.0, hinge: float = USUAL_HINGE
) -> tuple[NDArray, NDArray]:
    """The knots, and (2, m, 2) control points from nose to tail of the upper and the lower side.

    The splines' parameter is √x, in which a round nose is a smooth curve like any other.
    """
    from scipy.interpolate import make_interp_spline

    root = np.linspace(0, 1, _FLAPPED_POLES if flap_deg else _POLES)
    upper, lower = (np.c_[root**2, y] for y in np.tensordot(section, geometry.basis(root**2), 1))
    if abs(section[geometry.GAP]) < SHARP:
        upper[-1, 1] = lower[-1, 1] = 0
    outline = deflect(np.vstack([upper[::-1], lower[1:]]), flap_deg, hinge)
    sides = np.stack([outline[len(root) - 1 :: -1], outline[len(root) - 1 :]])
    spline = make_interp_spline(root, sides.swapaxes(0, 1), DEGREE)
    poles = spline.c.swapaxes(0, 1)
    poles[:, [0, -1]] = sides[:, [0, -1]]  # to the last digit, so that the sides meet
    return spline.t, poles


def require_inside(section: NDArray, name: str) -> None:
    upper, lower = np.tensordot(section, geometry.basis(geometry.cosine_stations(121)[1:-1]), 1)
    if section[geometry.GAP] <= -SHARP or not (upper > lower).all():
        raise InputError(
            f"The sides of {name} touch or cross, so it cannot be made: leave it out, or export "
            "its coordinates."
        )


def step_bytes(
    ribs: Sequence[Rib], name: str, flap_deg: float = 0.0, hinge: float = USUAL_HINGE
) -> bytes:
    """One solid with flat ends, whose skin runs straight from each rib to the next."""
    placed = []
    for rib in ribs:
        require_inside(rib.section, name)
        knots, sides = side_splines(rib.section, flap_deg, hinge)
        placed.append(_placed(sides, rib))
    panels = []
    for pair in map(np.array, itertools.pairwise(placed)):
        skin = [cad.spline_surface(pair[:, side], (cad.STRAIGHT, knots)) for side in (0, 1)]
        if _is_blunt(pair[0]) or _is_blunt(pair[1]):
            skin.insert(1, cad.spline_surface(pair[:, :, -1], (cad.STRAIGHT, cad.STRAIGHT)))
        panels.append(skin)
    ends = [
        [surface.UIso(place) for surface in (skin if _is_blunt(rib) else (skin[0], skin[-1]))]
        for skin, rib, place in ((panels[0], placed[0], 0.0), (panels[-1], placed[-1], 1.0))
    ]
    solid = cad.sew_solid(itertools.chain(*panels), min(rib.chord for rib in ribs), ends)
    if solid is None:
        raise InputError(f"The surfaces of {name} do not close into a valid solid.")
    return cad.solid_bytes(solid, "step", name)


def _placed(sides: NDArray, rib: Rib) -> NDArray:
    """(2, m, 3) the control points of a rib."""
    arms = sides[..., 0] + 1j * sides[..., 1] - _TWIST_AXIS
    turned = rib.sweep + rib.chord * (_TWIST_AXIS + arms * np.exp(-1j * np.radians(rib.twist_deg)))
    return np.stack([turned.real, turned.imag, np.full(turned.shape, rib.span)], -1)


def _is_blunt(sides: NDArray) -> bool:
    return bool((sides[0, -1] != sides[1, -1]).any())
