"""Finite differences on the grid of the still water."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rdd_core.hydro.flow.surface import Resolution, Surface
from rdd_core.hydro.mesh import X, Y

UPWIND = np.array([10, -15, 6, -1]) / 6  # Dawson's four-point difference, which damps little
_RIPPLE_DECAY = 30.0  # for each length run
_RIPPLE_ORDER = 4  # so that a wave of four strips decays sixteen times more slowly


@dataclass(frozen=True)
class _Stencils:
    """Matrices on the values at the n points, for steps of one row and of one strip."""

    upwind: sparse.csr_array  # along a strip; ahead of the grid, values are 0
    from_edge: sparse.csr_array  # (n, wake strips) the same, for values at the transom's edge
    along: sparse.csr_array  # central, and one-sided at the ends
    across: sparse.csr_array
    ripple: sparse.csr_array  # picks out waves that change sign from strip to strip
    beside_stern: sparse.csr_array  # (1, n) the value at the hull's side, abreast of the transom
    is_first: NDArray  # (n,) whether a point is the innermost of a row ahead of the stern


def flux_divergence(
    surface: Surface, velocity: NDArray, edge: NDArray, freedom: NDArray
) -> tuple[sparse.csr_array, NDArray]:
    """∇·(f V) of a field f that is carried by (n, 3) velocities V, as a matrix and a constant.

    At the transom's edge, each wake strip starts from its value in `edge`, plus its share in
    `freedom` of the value alongside. Ripples are made to decay: the widening strips cannot carry
    them away, and would send them back to the stern.
    """
    stencils, points = _stencils(surface.resolution), surface.points
    length, width = stencils.along @ points[:, X], stencils.across @ points[:, Y]
    skew = stencils.along @ points[:, Y] / length
    u, v = velocity[:, X], velocity[:, Y]
    spreading = stencils.along @ u / length
    spreading += (stencils.across @ v - skew * (stencils.across @ u)) / width

    # Where the stream enters the first strip from the hull's side, the difference across it would
    # look downstream, and make waves grow. The field is taken as level there.
    crossing = (v - skew * u) / width
    crossing -= np.maximum(crossing, 0) * stencils.is_first

    start = stencils.from_edge @ sparse.csr_array(freedom[:, None]) @ stencils.beside_stern
    matrix = sparse.diags_array(u / length) @ (stencils.upwind + start)
    matrix += sparse.diags_array(crossing) @ stencils.across
    matrix += sparse.diags_array(spreading) + _RIPPLE_DECAY * stencils.ripple
    return sparse.csr_array(matrix), u / length * (stencils.from_edge @ edge)


@functools.cache
def _stencils(resolution: Resolution) -> _Stencils:
    rows, strips = resolution.is_water.shape
    wake, stern = resolution.wake_strips, resolution.stern_row
    keep = np.flatnonzero(resolution.is_water)

    def on_grid(*blocks: tuple[NDArray, NDArray]) -> sparse.csr_array:
        """The sum of products of a matrix on the rows and one on the strips."""
        products = (sparse.kron(sparse.coo_array(a), b, format="csr") for a, b in blocks)
        return sparse.csr_array(functools.reduce(np.add, products))[keep][:, keep]

    def along(beside: NDArray, behind: NDArray) -> sparse.csr_array:
        is_wake = np.arange(strips) < wake
        return on_grid(
            (beside, np.diag(1.0 - is_wake)), (_pad(behind, rows), np.diag(1.0 * is_wake))
        )

    def across(behind: NDArray, beside: NDArray) -> sparse.csr_array:
        is_aft = np.arange(rows) >= stern
        return on_grid(
            (np.diag(1.0 * is_aft), behind), (np.diag(1.0 - is_aft), _pad(beside, strips))
        )

    # The first rows behind the transom have fewer points upstream, and its edge half a cell away.
    upwind = np.sum([weight * np.eye(rows, k=-lag) for lag, weight in enumerate(UPWIND)], axis=0)
    behind = upwind[stern:, stern:].copy()
    behind[:3, :3] = [[2, 0, 0], [-3, 5 / 3, 0], [0.5, -2, 1.5]]
    from_edge = np.zeros((rows, 1))
    from_edge[stern : stern + 2, 0] = -2, 4 / 3
    beside_stern = np.zeros((rows, strips))
    beside_stern[stern - 1 : stern + 1, wake] = 0.5
    return _Stencils(
        upwind=along(upwind, behind),
        from_edge=sparse.csr_array(np.kron(from_edge, np.eye(strips, wake))[keep]),
        along=along(_central(rows), _central(rows - stern)),
        across=across(_central(strips), _central(strips - wake)),
        ripple=across(_ripple(strips), _ripple(strips - wake)),
        beside_stern=sparse.csr_array(beside_stern.reshape(1, -1)[:, keep]),
        is_first=(keep % strips == wake) & (keep < stern * strips),
    )


def _central(count: int) -> NDArray:
    return np.asarray(np.gradient(np.eye(count), axis=0))


def _ripple(count: int) -> NDArray:
    difference = np.diff(np.eye(count), _RIPPLE_ORDER, axis=0) / 2**_RIPPLE_ORDER
    return difference.T @ difference


def _pad(matrix: NDArray, size: int) -> NDArray:
    """A square matrix as the last rows and columns of a larger one."""
    return np.pad(matrix, (size - len(matrix), 0))
