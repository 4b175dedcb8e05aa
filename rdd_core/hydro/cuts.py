"""Cutting triangles with planes that are square to an axis.

A corner that lies exactly on a plane counts as beyond it, so a ledge at the waterline is dry.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def clip(triangles: NDArray, axis: int, level: float) -> NDArray:
    """(k, 3, 3) the parts of (m, 3, 3) triangles whose coordinate on `axis` is under `level`."""
    count = (triangles[..., axis] < level).sum(axis=1)
    crossing = (count == 1) | (count == 2)
    (lone, second, third), (near, far), is_under = _split(triangles[crossing], axis, level)
    tips = np.stack([lone, near, far], axis=1)[is_under]
    bases = [
        np.stack(part, axis=1)[~is_under] for part in ([near, second, third], [near, third, far])
    ]
    return np.concatenate([triangles[count == 3], tips, *bases])


def cut(triangles: NDArray, axis: int, levels: ArrayLike) -> tuple[NDArray, NDArray]:
    """Where planes at `levels` (n,) along an axis meet (m, 3, 3) triangles.

    Returns:
        Segments (k, 2, 3), which run anticlockwise round the body as seen from the positive end
        of the axis, and for each the index (k,) of its plane.
    """
    levels = np.atleast_1d(np.asarray(levels, dtype=float))
    order = np.argsort(levels)
    along = triangles[..., axis]
    first = np.searchsorted(levels[order], along.min(axis=1), side="right")
    count = np.searchsorted(levels[order], along.max(axis=1), side="right") - first
    face = np.repeat(np.arange(len(triangles)), count)
    plane = order[first[face] + np.arange(len(face)) - (count.cumsum() - count)[face]]
    _, (near, far), is_under = _split(triangles[face], axis, levels[plane])
    segments = np.stack([near, far], axis=1)
    return np.where(is_under[:, None, None], segments[:, ::-1], segments), plane


def _split(triangles: NDArray, axis: int, level: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
    """Take apart triangles that cross a plane.

    Returns:
        Their corners (3, m, 3), starting with the one that is alone on its side; the points
        (2, m, 3) at which that corner's edges meet the plane; and whether it is under the plane.
    """
    level = np.reshape(level, (-1, 1))
    under = triangles[..., axis] < level
    is_under = under.sum(axis=1) == 1
    lone = (under == is_under[:, None]).argmax(axis=1)
    corners = triangles[np.arange(len(triangles)), (lone + np.arange(3)[:, None]) % 3]

    # Going always from the corner under the plane gives two neighbours the very same point.
    low = np.where(is_under[:, None], corners[0], corners[1:])
    high = np.where(is_under[:, None], corners[1:], corners[0])
    share = (level.T - low[..., axis]) / (high[..., axis] - low[..., axis])
    points = low + share[..., None] * (high - low)
    points[..., axis] = level.T
    return corners, points, is_under
