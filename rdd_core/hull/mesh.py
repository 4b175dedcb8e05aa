"""A closed triangle mesh of one hull.

Rows of vertices are waterlines, and columns follow the pieces of a waterline, so the stem, the
shoulders, the transom and every ledge are edges of the mesh at any fineness.

The mesh is closed by construction. Its vertices form a grid with the topology of a sphere, and
they are kept a hair apart in x, y and z, so that no program welds two of them on reading an STL.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hull import form
from rdd_core.hull.parameters import LOA, as_vectors
from rdd_core.hull.waterline import ENTRANCE, MIDBODY, NOSE, RUN, TAIL
from rdd_core.hydro.mesh import Mesh

FINENESS_RANGE = (0.1, 6.0)
LENGTH_RANGE = (0.01, 10_000.0)  # [m]

_HAIR = 1e-5  # of the length: about a hundred steps of single precision
_ROWS = 30  # in a band as deep as the hull, at fineness 1
_COLUMNS = (10, 0, 4, 20, 0, 20, 4, 0, 10)  # in each piece of a waterline; 0 where it is straight


@dataclass(frozen=True)
class SideGrid:
    """One side of a hull as waterlines from keel to deck, each from bow to stern [m]."""

    x: NDArray  # (rows, columns)
    y: NDArray  # (rows, columns)
    z: NDArray  # (rows,); two rows share the height of a ledge
    piece: NDArray  # (columns,) index into form.PIECE_NAMES


def at_length(vector: ArrayLike, length: float | None) -> NDArray:
    """A copy of a (45,) hull vector with this length without bulbs [m], or with its own."""
    (hull,) = as_vectors(vector).copy()
    hull[LOA] = hull[LOA] if length is None else length
    _check_range("length in metres", hull[LOA], LENGTH_RANGE)
    return hull


def hull_mesh(vector: ArrayLike, length: float | None = None, fineness: float = 1.0) -> Mesh:
    """Mesh a (45,) hull vector at a length [m]. Edge lengths go as 1 / fineness."""
    hull = at_length(vector, length)
    side = surface(hull, fineness)
    hair = _HAIR * hull[LOA]

    # Neighbours that coincide, as where a waterline lacks a piece, share one vertex.
    distinct = np.ones(side.x.shape, dtype=bool)
    distinct[:, 1:] = np.hypot(np.diff(side.x), np.diff(side.y)) > hair
    distinct[:, side.piece == MIDBODY] = True  # so that no row is only its two ends
    grid = distinct.cumsum().reshape(distinct.shape) - 1

    x = _spread(side.x, hair / 4 * (grid - grid[:, :1]))
    z = _spread(side.z, hair * np.arange(len(side.z)))
    z = np.broadcast_to((z * side.z[-1] / z[-1])[:, None], x.shape)
    starboard = np.stack([x, np.maximum(side.y, hair), z], axis=-1)[distinct]
    ends = grid[:, [0, -1]]
    starboard[ends, 1] = 0

    is_ledge = np.diff(side.z) == 0
    faces = [_stitch_columns(grid[:-1][~is_ledge], grid[1:][~is_ledge], starboard)]
    faces += [_stitch_ledge(grid[i], grid[i + 1], starboard) for i in np.flatnonzero(is_ledge)]
    shell = np.vstack(faces)

    inner = starboard[:, 1] > 0
    mirror = np.where(inner, len(starboard) + inner.cumsum() - 1, np.arange(len(starboard)))
    vertices = np.vstack([starboard, starboard[inner] * [1, -1, 1]])
    bottom = _stitch_columns(mirror[grid[:1]], grid[:1], vertices)
    deck = _stitch_columns(grid[-1:], mirror[grid[-1:]], vertices)
    return Mesh(vertices, np.vstack([shell, mirror[shell[:, ::-1]], bottom, deck]))


def surface(vector: ArrayLike, fineness: float = 1.0, z: NDArray | None = None) -> SideGrid:
    """Points on a (45,) hull, crowded where it curves and with both sides of every jump.

    With heights z (rows,) [m], only those waterlines.
    """
    _check_range("fineness", fineness, FINENESS_RANGE)
    z, limit = waterline_heights(vector, fineness) if z is None else (z, np.array(form.BELOW))
    piece, share = _columns(fineness)
    breaks = form.waterline_breaks(vector, z, limit)[0]
    start, span = breaks[:, piece], np.diff(breaks)[:, piece]
    x = start + share * span
    y = form.piece_half_breadths(vector, piece, x[None], z, limit)[0]
    if not np.isfinite(x + y).all():
        raise _no_shape()

    # Close both ends on the centreplane. A piece of no length repeats the point before it.
    x = np.column_stack([breaks[:, 0], x, breaks[:, -1]])
    y = np.pad(y, ((0, 0), (1, 1)))
    present = np.pad((span > 0) | (piece == MIDBODY), ((0, 0), (1, 1)), constant_values=True)
    source = np.maximum.accumulate(present * np.arange(x.shape[1]), axis=1)
    y = np.take_along_axis(y, source, axis=1)
    return SideGrid(x, y, z, np.r_[NOSE, piece, TAIL])


def waterline_heights(vector: ArrayLike, fineness: float) -> tuple[NDArray, NDArray]:
    """Heights (rows,) [m] crowded towards each break, and the side of it that each is taken on."""
    (heights,), (ledges,) = form.break_heights(vector)
    heights = heights[np.isfinite(heights)]
    if len(heights) < 2 or not heights[-1] > 0:
        raise _no_shape()
    z, limit = [], []
    for (low, high), is_ledge in zip(itertools.pairwise(heights), ledges, strict=False):
        if is_ledge:
            z.append(low)
            limit.append(form.ABOVE)
        count = _count(_ROWS * ((high - low) / heights[-1]) ** 0.4, fineness)
        share = (1 - np.cos(np.pi * np.arange(1, count) / count)) / 2
        z += [*(low + share * (high - low)), high]
        limit += [form.BELOW] * count
    return np.array(z), np.array(limit)


def _columns(fineness: float) -> tuple[NDArray, NDArray]:
    """For each column, its piece and how far along that piece it lies, from 0 to 1."""
    shares = []
    for piece, count in enumerate(_COLUMNS):
        t = np.linspace(0, 1, _count(count, fineness) + 1)
        if piece == NOSE:  # equal angles round an ellipse
            t = 1 - np.cos(np.pi / 2 * t)
        elif piece in (RUN, TAIL):
            t = np.sin(np.pi / 2 * t)
        elif piece == ENTRANCE:
            t = (t + t * t * (3 - 2 * t)) / 2
        shares.append(t)
    return np.repeat(np.arange(len(shares)), [len(t) for t in shares]), np.concatenate(shares)


def _count(at_unit_fineness: float, fineness: float) -> int:
    return max(1, int(np.ceil(at_unit_fineness * fineness)))


def _spread(values: NDArray, ramp: NDArray) -> NDArray:
    """Raise values just enough that, along the last axis, they rise at least as fast as `ramp`."""
    return np.maximum.accumulate(values - ramp, axis=-1) + ramp


def _stitch_columns(lower: NDArray, upper: NDArray, vertices: NDArray) -> NDArray:
    """Triangles between (rows, columns) vertex indices, cutting each cell the shorter way."""
    a, b, c, d = (
        corner.ravel() for corner in (lower[:, :-1], upper[:, :-1], upper[:, 1:], lower[:, 1:])
    )
    rising, falling = vertices[a] - vertices[c], vertices[b] - vertices[d]
    cut_ac = (rising**2).sum(axis=1) <= (falling**2).sum(axis=1)
    first = np.column_stack([a, b, np.where(cut_ac, c, d)])
    second = np.column_stack([np.where(cut_ac, a, b), c, d])
    faces = np.vstack([first, second])
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _stitch_ledge(lower: NDArray, upper: NDArray, vertices: NDArray) -> NDArray:
    """Triangles across a ledge. Its two waterlines have different pieces, so go by x instead."""
    # The aft ends come last, or an edge could join two ends along the centreplane.
    keys = [np.r_[vertices[row[0] + 1 : row[-1], 0], np.inf] for row in (lower, upper)]
    on_upper = np.argsort(np.concatenate(keys), kind="stable") >= len(keys[0])
    below = lower[0] + np.r_[0, np.cumsum(~on_upper)[:-1]]
    above = upper[0] + np.r_[0, np.cumsum(on_upper)[:-1]]
    return np.column_stack([below, above, np.where(on_upper, above, below) + 1])


def _check_range(name: str, value: float, limits: tuple[float, float]) -> None:
    if not limits[0] <= value <= limits[1]:
        raise InputError(
            f"A hull's {name} must be from {limits[0]:g} to {limits[1]:g}, not {value:g}."
        )


def _no_shape() -> InputError:
    return InputError("This hull has no shape: its parameters are not all valid numbers.")
