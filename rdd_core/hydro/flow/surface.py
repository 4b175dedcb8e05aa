"""The grid on the still water, its raised sources, and differences along it.

Strips run aft beside the waterline. A few more start at the stern, and fill the width of the
transom. Every array here is (rows, strips), with the strips behind the stern first; `is_water`
leaves out their rows ahead of the stern.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from rdd_core.hydro.mesh import X, Y, Z

_HEIGHT = 1.25  # of a source above the water, in cell lengths: lower ones damp the waves
_SHIFT = 0.3  # of a source aft of its point, in cell lengths: keeps waves from running ahead
_OUTLINE_SLOPE = 0.6  # strips that are more skewed make the differences unstable
_KELVIN_SLOPE = 0.36  # of the edge of the wave pattern
_FIRST_STRIP = 0.8  # its width, in mean cell lengths
_RIPPLE_DECAY = 30.0  # for each length run
UPWIND = np.array([10, -15, 6, -1]) / 6  # Dawson's four-point difference, which damps little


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
    is_water: NDArray  # (rows, strips)

    @property
    def y(self) -> NDArray:
        return (self.edges[:, 1:] + self.edges[:, :-1]) / 2

    @property
    def skew(self) -> NDArray:
        """(rows, strips) dy/dx along each strip."""
        return np.gradient(self.y, self.x, axis=0)

    @property
    def height(self) -> NDArray:
        """(rows, strips) of the sources."""
        return _HEIGHT * np.hypot(self.length[:, None], 0.4 * np.diff(self.edges))

    @property
    def points(self) -> NDArray:
        """(n, 3) where the free-surface condition is met."""
        return self.select(self.x[:, None], self.y, 0.0).T

    @property
    def lines(self) -> NDArray:
        """(4, n) the x, inner y, outer y and z of the sources."""
        x = (self.x + _SHIFT * self.length)[:, None]
        return self.select(x, self.edges[:, :-1], self.edges[:, 1:], self.height)

    @property
    def stern_row(self) -> int:
        """The first row behind the hull."""
        return self.resolution.ahead + self.resolution.beside

    def select(self, *fields: NDArray | float) -> NDArray:
        """(fields, n) the values on the water of fields that broadcast to (rows, strips)."""
        return np.array([np.broadcast_to(f, self.is_water.shape)[self.is_water] for f in fields])

    def spread(self, values: NDArray) -> NDArray:
        """(rows, strips) from (n,) values on the water, with 0 inside the hull."""
        field = np.zeros(self.is_water.shape)
        field[self.is_water] = values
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
    width = 0.15 + _KELVIN_SLOPE * (x[-1] - bow)
    first = _FIRST_STRIP * np.sqrt(step * behind[-1])
    beside = np.r_[0, _stretch(first, width, resolution.strips).cumsum()]
    wake = np.linspace(0, 1, resolution.wake_strips, endpoint=False)
    edges = np.c_[np.outer(outline, wake), beside + np.outer(outline, 1 - beside / (2 * width))]
    is_water = np.ones((len(x), edges.shape[1] - 1), dtype=bool)
    is_water[x < stern, : resolution.wake_strips] = False
    return Surface(resolution, x, length, edges, is_water)


def transom_depths(nodes: NDArray, surface: Surface) -> NDArray:
    """(wake strips,) the mean depth of the hull's last section ahead of each strip."""
    y, z = nodes[-1, :, Y], nodes[-1, :, Z]
    edges = surface.edges[surface.stern_row, : surface.resolution.wake_strips + 1]
    inside = np.minimum((y[1:] + y[:-1]) / 2, edges[:, None]) @ np.diff(z)
    return np.diff(inside) / np.diff(edges)


def stream_derivative(surface: Surface, velocity: NDArray) -> tuple[sparse.csr_array, NDArray]:
    """V·∇ by upwind differences, for (n, 3) velocities V at the points.

    Returns:
        A matrix (n, n) for the values at the points, and one (n, wake strips) for the values at
        the transom's edge. Ahead of the grid, values are 0.
    """
    rows, strips = surface.is_water.shape
    wake, stern = surface.resolution.wake_strips, surface.stern_row
    is_wake = (np.arange(strips) < wake).astype(float)
    beside = sum(weight * np.eye(rows, k=-lag) for lag, weight in enumerate(UPWIND))

    # The first rows behind the transom have fewer points upstream, and its edge half a cell away.
    behind = np.array(beside)
    behind[: stern + 3] = 0
    behind[stern : stern + 3, stern : stern + 3] = [[2, 0, 0], [-3, 5 / 3, 0], [0.5, -2, 1.5]]
    from_edge = np.zeros((rows, 1))
    from_edge[stern : stern + 2, 0] = -2, 4 / 3
    along = sparse.kron(beside, np.diag(1 - is_wake)) + sparse.kron(behind, np.diag(is_wake))

    keep = np.flatnonzero(surface.is_water)
    length, skew = surface.select(surface.length[:, None], surface.skew)
    rate = (velocity[:, X] / length)[:, None]
    crossing = (velocity[:, Y] - skew * velocity[:, X])[:, None]
    matrix = along.tocsr()[keep][:, keep].multiply(rate)
    matrix += _cross_derivative(surface).multiply(crossing)
    return sparse.csr_array(matrix), rate * np.kron(from_edge, np.eye(strips, wake))[keep]


def gradient(surface: Surface, values: NDArray) -> NDArray:
    """(n, 2) ∂/∂x and ∂/∂y of (n,) values at the points, by central differences."""
    wake = np.s_[surface.stern_row :, : surface.resolution.wake_strips]
    field = surface.spread(values)
    along = np.gradient(field, surface.x, axis=0)
    along[wake] = np.gradient(field[wake], surface.x[surface.stern_row :], axis=0)
    along, skew = surface.select(along, surface.skew)
    across = _cross_derivative(surface) @ values
    return np.c_[along - skew * across, across]


def beside_stern(surface: Surface) -> sparse.csr_array:
    """(1, n) weights that give a value at the hull's side, abreast of the transom."""
    weights = np.zeros(surface.is_water.shape)
    weights[surface.stern_row - 1 : surface.stern_row + 1, surface.resolution.wake_strips] = 0.5
    return sparse.csr_array(surface.select(weights))


def ripple_damping(surface: Surface) -> sparse.csr_array:
    """(n, n) a rate of decay for waves that change sign from strip to strip, and for few others.

    The widening strips cannot carry such waves away, and would send them back to the stern.
    """
    row = np.nonzero(surface.is_water)[0]
    order = 4  # so that a wave of four strips decays sixteen times more slowly
    weights = np.poly(np.ones(order)) / 2**order
    shape = len(row) - order, len(row)
    difference = sparse.diags_array(weights, offsets=range(order + 1), shape=shape).tocsr()
    difference = difference[row[order:] == row[:-order]]
    return _RIPPLE_DECAY * (difference.T @ difference)


def _cross_derivative(surface: Surface) -> sparse.csr_array:
    """(n, n) ∂/∂y by central differences, and one-sided ones at the ends of a row."""
    point = np.arange(surface.is_water.sum())
    row = np.nonzero(surface.is_water)[0]
    inner = point - np.r_[False, row[1:] == row[:-1]]
    outer = point + np.r_[row[1:] == row[:-1], False]
    y = surface.points[:, Y]
    weight = 1 / (y[outer] - y[inner])
    return sparse.csr_array((np.r_[weight, -weight], (np.r_[point, point], np.r_[outer, inner])))


def _stretch(first: float, total: float, count: int, ramp: float = 1.0) -> NDArray:
    """(count,) sizes that add up to a total, and grow from `first` over a share of the count."""
    steps = np.minimum(np.arange(count), ramp * count)
    growth = optimize.brentq(lambda g: first * (g**steps).sum() - total, 0.5, 3)
    return first * growth**steps


def _outline(waterline: NDArray, x: NDArray) -> NDArray:
    """Half-breadths at x of a gentle curve round the waterline. It stays open behind the stern."""
    fine = np.linspace(waterline[0, X], waterline[-1, X], 400)
    breadth = np.interp(fine, waterline[:, X], waterline[:, Y])
    distance = abs(np.minimum(x, fine[-1])[:, None] - fine)
    return np.maximum((breadth - _OUTLINE_SLOPE * distance).max(axis=1), 0)
