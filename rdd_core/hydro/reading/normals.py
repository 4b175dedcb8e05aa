"""Turning a hull's triangles to face outward, whichever way its file has them."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors
from rdd_core.hydro.reading.sampling import cells, highest, in_unit_box, lowest, scatter

_CELLS = 40  # along each axis of the maps
_SHARPEST_FOLD = -0.985  # the cosine of 170°; faces that fold further may lie back to back


def turn_outward(mesh: Mesh) -> tuple[Mesh, int]:
    """A welded, upright hull with its faces outward, and how many of them were turned.

    Faces that share edges form a patch, and turn together. A patch faces the way that, on the
    whole, leads away from the middle of the hull.
    """
    triangles = in_unit_box(mesh.triangles)
    patch, side = _patches(mesh)
    outwardness = np.bincount(patch, side * _outwardness(triangles))
    is_inward = side * outwardness[patch] < 0
    faces = np.where(is_inward[:, None], mesh.faces[:, ::-1], mesh.faces)
    return Mesh(mesh.vertices, faces), int(is_inward.sum())


def _patches(mesh: Mesh) -> tuple[NDArray, NDArray]:
    """For each face its patch, and +1 or -1 for the side of that patch which it shows."""
    count = len(mesh.faces)
    start, end = mesh.faces.ravel(), np.roll(mesh.faces, -1, axis=1).ravel()
    keys = np.minimum(start, end) * len(mesh.vertices) + np.maximum(start, end)
    order = np.argsort(keys)
    _, first, sharers = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[first[sharers == 2]], order[first[sharers == 2] + 1]
    disagree = start[one] == start[other]  # faces that agree run along their edge both ways
    one, other = one // 3, other // 3

    normals = area_vectors(mesh.triangles)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    fold = (normals[one] * normals[other]).sum(axis=1) * np.where(disagree, -1, 1)
    one, other, disagree = (each[fold > _SHARPEST_FOLD] for each in (one, other, disagree))

    # Each face is two nodes, its front and its back, and each side of a patch is one component.
    rows = np.r_[one, one + count]
    columns = np.r_[other + count * disagree, other + count * ~disagree]
    graph = coo_array((np.ones(len(rows), dtype=bool), (rows, columns)), (2 * count, 2 * count))
    front, back = connected_components(graph, directed=False)[1].reshape(2, count)
    return np.minimum(front, back), np.where(front <= back, 1, -1)


def _outwardness(triangles: NDArray) -> NDArray:
    """(m,) each face's flux of a field that points away from the hull's middle along every axis.

    Over a closed body it sums to three times the volume, whatever the body's shape.
    """
    centres = triangles.mean(axis=1)
    points = np.vstack([scatter(triangles), centres])
    shape = _CELLS, _CELLS
    ends = [find(points[:, [Y, Z]], points[:, X], shape) for find in (lowest, highest)]
    bottom = lowest(points[:, [X, Y]], points[:, Z], shape)
    top = highest(points[:, [X]], points[:, Z], (_CELLS,))  # of a whole section, as decks may lack
    middles = [
        ((ends[0] + ends[1]) / 2)[cells(centres[:, [Y, Z]], shape)],
        np.full(len(centres), 0.5),
        ((bottom + top[:, None]) / 2)[cells(centres[:, [X, Y]], shape)],
    ]
    return (area_vectors(triangles) * (centres - np.column_stack(middles))).sum(axis=1)
