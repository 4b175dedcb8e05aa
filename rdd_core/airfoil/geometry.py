"""The Kulfan (CST) section that NeuralFoil takes, and what can be measured on it.

A section is 18 numbers: 8 weights a side, a nose weight and the trailing-edge gap. Ordinates are
linear in them, so every curve here is one matrix product. Lengths are fractions of chord.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.runtime.compute import dense

PARAMETERS = (
    *(f"upper_{i}" for i in range(1, 9)),
    *(f"lower_{i}" for i in range(1, 9)),
    "nose_weight",
    "te_gap",
)
UPPER, LOWER, NOSE, GAP = slice(0, 8), slice(8, 16), 16, 17

WEDGE_LENGTH = 0.05
"""The part of the chord in which `te_wedge` must fit."""

WORST_FIT = 0.004
"""A fit that misses its outline by more than this share of the chord is another section."""

FLAT = 0.01
"""Curvature below this (a radius over 100 chords) has no sign when reversals are counted."""

REVERSALS = ("upper_reversals", "lower_reversals")


def cosine_stations(count: int) -> NDArray:
    """From nose to tail, crowded at both ends."""
    return (1 - np.cos(np.linspace(0, np.pi, count))) / 2


def basis(x: NDArray) -> NDArray:
    """(18, 2, len(x)): the upper and lower ordinates that each parameter adds."""
    order = np.arange(8)[:, None]
    binomials = np.array([math.comb(7, i) for i in range(8)])[:, None]
    shapes = np.zeros((18, 2, len(x)))
    shapes[UPPER, 0] = shapes[LOWER, 1] = binomials * x ** (order + 0.5) * (1 - x) ** (8 - order)
    shapes[NOSE] = x * (1 - x) ** 8.5
    shapes[GAP] = x / 2, -x / 2
    return shapes


def outlines(sections: NDArray, per_side: int = 121) -> NDArray:
    """(n, 2 per_side − 1, 2) points in Selig order: tail, upper side, nose, lower side, tail."""
    x = cosine_stations(per_side)
    upper, lower = np.einsum("np,psx->snx", sections, basis(x))
    y = np.concatenate([upper[:, ::-1], lower[:, 1:]], axis=1)
    return np.stack(np.broadcast_arrays(np.concatenate([x[::-1], x[1:]]), y), axis=-1)


def selig(name: str, outline: NDArray) -> bytes:
    """A .dat file. XFOIL verifies these very digits, as the last one can decide if it converges.

    The name stays on one line, and never looks like a pair of coordinates.
    """
    title = " ".join(name.split())
    title = title if title[:1].isalpha() else f"airfoil {title}"
    return "\n".join([title, *(f"{x:.8f} {y:11.8f}" for x, y in outline), ""]).encode()


def fit(points: NDArray) -> tuple[NDArray, float]:
    """The least-squares section through (m, 2) points in Selig order, and its largest miss."""
    design, y = _basis_along(points).T, points[:, 1]
    gap = max(y[0] - y[-1], 0.0)
    weights = np.linalg.lstsq(design[:, :GAP], y - gap * design[:, GAP], rcond=None)[0]
    section = np.append(weights, gap)
    return section, largest_miss(section, points)


def largest_miss(section: NDArray, points: NDArray) -> float:
    """It is measured across the surface, since at the nose a tiny shift is a large ordinate."""
    step = 1e-4
    here, ahead = (section @ _basis_along(points, shift) for shift in (0, step))
    return float(np.max(np.abs(here - points[:, 1]) / np.hypot(1, (ahead - here) / step)))


def _basis_along(points: NDArray, shift: float = 0) -> NDArray:
    """(18, m) what each parameter adds to the ordinate at each point's x, on its own side."""
    rows = np.arange(len(points))
    side = (rows > points[:, 0].argmin()).astype(int)
    return basis(np.minimum(points[:, 0].clip(0, 1) + shift, 1))[:, side, rows]


def curvature_basis(x: NDArray) -> tuple[NDArray, NDArray]:
    """The first and second derivatives of `basis`, for 0 < x < 1."""
    step = 1e-3 * np.minimum(x, 1 - x)
    behind, here, ahead = basis(x - step), basis(x), basis(x + step)
    return (ahead - behind) / (2 * step), (ahead - 2 * here + behind) / step**2


def tail_basis() -> tuple[NDArray, NDArray]:
    """(18, 2) the first and the second derivative of `basis` at x = 1."""
    slope, bend = np.zeros((2, 18, 2))
    for side, last in enumerate((7, 15)):
        slope[last, side], bend[last - 1 : last + 1, side] = -1, (14, -15)
    slope[GAP] = 0.5, -0.5
    return slope, bend


_X = cosine_stations(66)[1:-1]
_X_CURVATURE = np.linspace(0.02, 0.98, 49)
_X_WEDGE = np.linspace(1 - WEDGE_LENGTH, 0.999, 8)
_X_WAVES = cosine_stations(41)[2:-1]


@functools.cache
def _tables(device: torch.device) -> dict[str, Tensor]:
    shapes, wedge = basis(_X), basis(_X_WEDGE)
    slope, bend = curvature_basis(_X_CURVATURE)
    waves = [np.dstack(each) for each in zip(curvature_basis(_X_WAVES), tail_basis(), strict=True)]
    opening = wedge[:, 0] - wedge[:, 1]
    opening[GAP] -= 1  # measured from the gap, or a blunt edge would hide a neck ahead of it
    angles = np.arccos(1 - 2 * _X)
    tables = {
        "x": _X,
        "dx": np.sin(angles) / 2 * (angles[1] - angles[0]),
        "upper": shapes[:, 0],
        "lower": shapes[:, 1],
        "thickness": shapes[:, 0] - shapes[:, 1],
        "camber": shapes.mean(1),
        "fullness": (shapes[:, 0] - shapes[:, 1]) / (np.sqrt(_X) * (1 - _X)),
        "wedge": opening / (2 * (1 - _X_WEDGE)),
        "slope_0": slope[:, 0],
        "slope_1": slope[:, 1],
        "bend_0": -bend[:, 0],
        "bend_1": bend[:, 1],
        "slope_waves": waves[0].reshape(18, -1),
        "bend_waves": (waves[1] * [[-1], [1]]).reshape(18, -1),
    }
    return {name: torch.tensor(t, dtype=torch.float32, device=device) for name, t in tables.items()}


@functools.lru_cache(maxsize=64)
def ordinate_matrix(x: tuple[float, ...], device: torch.device) -> Tensor:
    """(18, 2 len(x)): `sections @ this` is the upper ordinates, then the lower."""
    return torch.tensor(basis(np.array(x)).reshape(18, -1), dtype=torch.float32, device=device)


def _curve(sections: Tensor, name: str) -> Tensor:
    return dense(sections, _tables(sections.device)[name].T)


def _peak_position(sections: Tensor, y: Tensor) -> Tensor:
    """Where each curve (n, stations) is highest, by a parabola through its top three points."""
    top = y.argmax(1, keepdim=True).clamp(1, len(_X) - 2)
    behind, here, ahead = (y.gather(1, top + shift) for shift in (-1, 0, 1))
    shift = ((ahead - behind) / (2 * (2 * here - ahead - behind)).clamp(min=1e-12)).clamp(-1, 1)
    return (1 - torch.cos((top + 1 + shift)[:, 0] * (math.pi / (len(_X) + 1)))) / 2


def camber(sections: Tensor) -> Tensor:
    """The mean line's greatest distance from the chord, negative below it."""
    line = _curve(sections, "camber")
    low, high = line.amin(1), line.amax(1)
    return torch.where(high >= -low, high, low)


def thickness_at(sections: Tensor, x: float) -> Tensor:
    upper, lower = (sections @ ordinate_matrix((x,), sections.device)).T
    return upper - lower


def with_thickness(sections: Tensor, thickness: float | Tensor) -> Tensor:
    """The sections scaled about their mean lines to this greatest thickness. Gaps stay."""
    from_gap = sections[:, GAP, None] * _tables(sections.device)["x"]
    from_weights = (_curve(sections, "thickness") - from_gap).clamp(min=1e-6)
    scale = ((thickness - from_gap) / from_weights).amin(1, keepdim=True).clamp(0.01, 100)
    upper, lower = sections[:, UPPER], sections[:, LOWER]
    mean, half = (upper + lower) / 2, scale * (upper - lower) / 2
    return torch.cat([mean + half, mean - half, sections[:, NOSE:]], 1)


def zero_lift_angle(sections: Tensor) -> Tensor:
    """By thin-airfoil theory, −(1/π) ∫ z / (√x (1 − x)^1.5) dx [deg]."""
    tables = _tables(sections.device)
    kernel = tables["dx"] / (tables["x"].sqrt() * (1 - tables["x"]) ** 1.5)
    return -torch.rad2deg(sections @ (tables["camber"] @ kernel) / math.pi)


def _area(sections: Tensor) -> Tensor:
    return _curve(sections, "thickness") @ _tables(sections.device)["dx"]


def _inertia(sections: Tensor, *, flapwise: bool) -> Tensor:
    """Second moment of the solid section about its centroid [chord⁴]."""
    tables, height = _tables(sections.device), _curve(sections, "thickness")
    strips = height * tables["dx"]
    place = _curve(sections, "camber") if flapwise else tables["x"]
    centroid = (strips * place).sum(1, keepdim=True) / strips.sum(1, keepdim=True)
    own = height**2 / 12 if flapwise else 0
    return (strips * ((place - centroid) ** 2 + own)).sum(1)


def _nose_radii(sections: Tensor) -> Tensor:
    return torch.stack([sections[:, 0], -sections[:, 8]]).clamp(min=0) ** 2 / 2


def _te_angle(sections: Tensor) -> Tensor:
    half_gap = sections[:, GAP] / 2
    return torch.rad2deg((sections[:, 7] - half_gap).atan() - (sections[:, 15] + half_gap).atan())


def _curvature(sections: Tensor, stations: str) -> Tensor:
    """(n, stations) positive where a side is convex."""
    stretch = 1 + _curve(sections, f"slope_{stations}") ** 2
    return _curve(sections, f"bend_{stations}") / (stretch * stretch.sqrt())


def side_curvature(sections: Tensor, side: int) -> Tensor:
    """(n, stations) from 2% to 98% of chord on a side (0 is upper); positive where convex."""
    return _curvature(sections, str(side))


def _sides_curvature(sections: Tensor) -> Tensor:
    """(n, 2, stations) from just behind the nose to the very tail."""
    return _curvature(sections, "waves").unflatten(1, (2, -1))


def _waviness(sections: Tensor) -> Tensor:
    """By how much the curvature rises again on its way from nose to tail, on the wavier side.

    It falls all the way on a calm section. Rises count in proportion where it is large (asinh).
    """
    return _sides_curvature(sections).asinh().diff().clamp(min=0).sum(2).amax(1)


def reversals(sections: Tensor, side: int, *, graded: bool = False) -> Tensor:
    """Changes of the curvature's sign on a side (0 is upper), from 2% to 98% of chord.

    A count gives a search no slope. When `graded`, the last reversal counts for less the
    shallower the hollows are, but never for nothing, so whole-number limits mean the same.
    """
    curvature = side_curvature(sections, side)
    hollow = _hollows(curvature)
    count = (hollow[:, 0] + hollow.diff().abs().sum(1)).to(sections.dtype)
    if not graded:
        return count
    depth = (-curvature).clamp(min=0).mean(1)
    return (count - 0.05 / (0.05 + depth)).clamp(min=0)


def room_to_reverse(sections: Tensor, side: int, most: float, near: Tensor) -> Tensor:
    """(n, stations) over 0 while a side bends as that of `near` does, with `most` reversals.

    It is 2 where the side is straight. If `near` has too many, its shallowest bends are turned.
    """
    curvature = _curvature(near, str(side))
    signs = np.r_[1, 1 - 2 * _hollows(curvature)[0].cpu().numpy()]
    depths = np.r_[np.inf, curvature[0].abs().cpu().numpy()]  # the nose stays convex
    while len(changes := np.flatnonzero(np.diff(signs)) + 1) > max(most, 0):
        bends = np.split(np.arange(len(signs)), changes)
        signs[min(bends, key=lambda bend: depths[bend].sum())] *= -1
    signs[np.r_[changes - 1, changes]] = 0  # so that a reversal can move
    return 2 + 2 * sections.new_tensor(signs[1:]) * _curvature(sections, str(side)) / FLAT


def _hollows(curvature: Tensor) -> Tensor:
    """1 where a side is concave. Each station takes the sign of the last one that had any."""
    order = 2 * torch.arange(1, curvature.shape[1] + 1, device=curvature.device, dtype=torch.int16)
    return ((order + (curvature < 0)) * (curvature.abs() > FLAT)).cummax(1).values & 1


def _wiggliness(sections: Tensor) -> Tensor:
    return sections[:, :NOSE].unflatten(1, (2, 8)).diff(2).square().sum((1, 2))


MEASURES: dict[str, Callable[[Tensor], Tensor]] = {
    "thickness": lambda s: _curve(s, "thickness").amax(1),
    "camber": camber,
    "fullness": lambda s: _curve(s, "fullness").amin(1),
    "thickness_position": lambda s: _peak_position(s, _curve(s, "thickness")),
    "upper_crest": lambda s: _peak_position(s, _curve(s, "upper")),
    "lower_crest": lambda s: _peak_position(s, -_curve(s, "lower")),
    "nose_radius": lambda s: _nose_radii(s).amin(0),
    "nose_ratio": lambda s: _nose_radii(s).amax(0) / _nose_radii(s).amin(0).clamp(min=1e-6),
    "te_angle": _te_angle,
    "te_wedge": lambda s: 2 * torch.rad2deg(_curve(s, "wedge").amin(1).atan()),
    "te_curvature": lambda s: _sides_curvature(s)[..., -1].abs().amax(1),
    "waviness": _waviness,
    "area": _area,
    "flapwise_inertia": lambda s: _inertia(s, flapwise=True),
    "edgewise_inertia": lambda s: _inertia(s, flapwise=False),
    "polar_inertia": lambda s: _inertia(s, flapwise=True) + _inertia(s, flapwise=False),
    "upper_reversals": lambda s: reversals(s, 0),
    "lower_reversals": lambda s: reversals(s, 1),
    "wiggliness": _wiggliness,
}
"""Each takes (n, 18) sections and gives (n,) values."""
