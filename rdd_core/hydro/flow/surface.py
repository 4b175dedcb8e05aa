"""The grid on the still water, and its raised sources.

Strips run aft beside the waterline. A few more start at the stern, and fill the width of the
transom. Every array here is (rows, strips), with the strips behind the stern first; `is_water`
leaves out their rows ahead of the stern.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from rdd_core.hydro.mesh import X, Y, Z

_HEIGHT = 1.25  # of a source above the water, in cell lengths: lower ones damp the waves
_SHIFT = 0.3  # of a source aft of its point, in cell lengths: keeps waves from running ahead
_OUTLINE_SLOPE = 0.6  # strips that are more skewed make the differences unstable
_KELVIN_SLOPE = 0.32  # a little inside the wave pattern's edge: the last rows are not read
_FIRST_STRIP = 0.8  # its width, in mean cell lengths


@dataclass(frozen=True)
class Resolution:
    """How many panels there are. The counts are the same for every hull and speed."""

    name: str
    stations: int  # panels along the hull
    girth: int  # and round one side of it
    ahead: int  # rows of the water ahead of the hull
    beside: int
    behind: int
    strips: int  # of the water beside the hull
    wake_strips: int  # behind the stern

    @property
    def stern_row(self) -> int:
        """The first row behind the hull."""
        return self.ahead + self.beside

    @functools.cached_property
    def is_water(self) -> NDArray:
        """(rows, strips) False inside the hull."""
        mask = np.ones((self.stern_row + self.behind, self.wake_strips + self.strips), dtype=bool)
        mask[: self.stern_row, : self.wake_strips] = False
        return mask


COARSE = Resolution("coarse", 32, 8, ahead=7, beside=46, behind=22, strips=15, wake_strips=2)
STANDARD = Resolution("standard", 54, 12, ahead=10, beside=72, behind=33, strips=26, wake_strips=3)
FINE = Resolution("fine", 76, 17, ahead=14, beside=102, behind=47, strips=37, wake_strips=4)


@dataclass(frozen=True)
class Surface:
    """Cells of the still water, with a point in each and a line source above it."""

    resolution: Resolution
    x: NDArray  # (rows,) the middle of each row
    length: NDArray  # (rows,) of its cells
    edges: NDArray  # (rows, strips + 1) y of the cells' sides

    @property
    def y(self) -> NDArray:
        return (self.edges[:, 1:] + self.edges[:, :-1]) / 2

    @property
    def height(self) -> NDArray:
        """(rows, strips) of the sources."""
        return _HEIGHT * np.hypot(self.length[:, None], 0.4 * np.diff(self.edges))

    @functools.cached_property
    def points(self) -> NDArray:
        """(n, 3) where the free-surface condition is met."""
        return self._select(self.x[:, None], self.y, 0.0).T

    @functools.cached_property
    def lines(self) -> NDArray:
        """(4, n) the x, inner y, outer y and z of the sources."""
        x = (self.x + _SHIFT * self.length)[:, None]
        return self._select(x, self.edges[:, :-1], self.edges[:, 1:], self.height)

    def _select(self, *fields: NDArray | float) -> NDArray:
        """(fields, n) the values on the water of fields that broadcast to (rows, strips)."""
        is_water = self.resolution.is_water
        return np.array([np.broadcast_to(field, is_water.shape)[is_water] for field in fields])

    def spread(self, values: NDArray) -> NDArray:
        """(rows, strips) from (n,) values on the water, with 0 inside the hull."""
        field = np.zeros(self.resolution.is_water.shape)
        field[self.resolution.is_water] = values
        return field


def water_surface(nodes: NDArray, froude: float, resolution: Resolution) -> Surface:
    """The grid round a hull's (stations, girth, 3) nodes, sized for its waves."""
    waterline = nodes[:, -1]
    bow, stern = waterline[[0, -1], X]
    step = (stern - bow) / resolution.beside
    wavelength = 2 * np.pi * froude**2
    ahead = _stretch(step, 0.25 + 0.35 * min(wavelength, 2), resolution.ahead)
    behind = _stretch(step, 0.28 + 0.55 * min(wavelength, 2), resolution.behind, ramp=0.4)
    length = np.r_[ahead[::-1], np.full(resolution.beside, step), behind]
    x = bow - ahead.sum() + length.cumsum() - length / 2

    # Behind a pointed stern the wake's strips keep some width, or their sources would be as one.
    outline = _outline(waterline, x)
    narrowest = 0.35 * resolution.wake_strips * length * np.clip(2 * (x - bow) - 1, 0, 1)
    outline = (outline**4 + narrowest**4) ** 0.25
    width = 0.1 + _KELVIN_SLOPE * (x[-1] - bow)
    first = _FIRST_STRIP * np.sqrt(step * behind[-1])
    beside = np.r_[0, _stretch(first, width, resolution.strips).cumsum()]
    wake = np.linspace(0, 1, resolution.wake_strips, endpoint=False)
    edges = np.c_[np.outer(outline, wake), beside + np.outer(outline, 1 - beside / (2 * width))]
    return Surface(resolution, x, length, edges)


def transom_depths(nodes: NDArray, surface: Surface) -> NDArray:
    """(wake strips,) the mean depth of the hull's last section ahead of each strip."""
    y, z = nodes[-1, :, Y], nodes[-1, :, Z]
    edges = surface.edges[surface.resolution.stern_row, : surface.resolution.wake_strips + 1]
    inside = np.minimum((y[1:] + y[:-1]) / 2, edges[:, None]) @ np.diff(z)
    return np.diff(inside) / np.diff(edges)


def _stretch(first: float, total: float, count: int, ramp: float = 1.0) -> NDArray:
    """(count,) sizes that add up to a total, and grow from `first` over a share of the count."""
    steps = np.minimum(np.arange(count), ramp * count)
    growth = optimize.brentq(lambda g: first * (g**steps).sum() - total, 0.5, 3)
    return first * growth**steps


def _outline(waterline: NDArray, x: NDArray) -> NDArray:
    """Half-breadths at x of a gentle curve round the waterline. It stays open behind the stern."""
    stations, breadths = waterline[:, X], waterline[:, Y]
    x = np.minimum(x, stations[-1])
    slopes = (breadths - _OUTLINE_SLOPE * abs(x[:, None] - stations)).max(axis=1)
    return np.maximum(slopes, np.interp(x, stations, breadths))
