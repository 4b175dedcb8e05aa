"""A hull as triangles, which is all that the physics in this package needs to know of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

X, Y, Z = range(3)


@dataclass(frozen=True)
class Mesh:
    """Both sides of a hull, as vertices (n, 3) [m] and outward-facing triangles (m, 3).

    x runs aft, y to starboard of the centreplane, and z up from the keel amidships at 0. The mesh
    may be open at the deck, and a sonar dome may reach below z = 0.
    """

    vertices: NDArray
    faces: NDArray

    @property
    def triangles(self) -> NDArray:
        """(m, 3, 3) the corners of each face [m]."""
        return np.asarray(self.vertices, dtype=float)[self.faces]

    @property
    def size(self) -> NDArray:
        """(3,) length, beam and height overall [m]."""
        return np.ptp(self.vertices, axis=0)


def area_vectors(triangles: NDArray) -> NDArray:
    """(m, 3) the outward normal of each of (m, 3, 3) triangles, times its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def weld(triangles: NDArray) -> Mesh:
    """Join (m, 3, 3) triangles at the corners that they share, and drop those that collapse."""
    corners = triangles.reshape(-1, 3)
    order = np.lexsort(corners.T)
    is_new = np.diff(corners[order], axis=0, prepend=np.nan).any(axis=1)
    vertex = np.empty(len(corners), dtype=np.int64)
    vertex[order] = is_new.cumsum() - 1
    faces = vertex.reshape(-1, 3)
    return Mesh(corners[order][is_new], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def mirror(triangles: NDArray) -> NDArray:
    """(m, 3, 3) triangles reflected in the centreplane, still facing outward."""
    return triangles[:, ::-1] * [1, -1, 1]


def grid_triangles(points: NDArray) -> NDArray:
    """(m, 3, 3) triangles through a (rows, columns, 3) grid of points.

    They face outward on the starboard side if the rows run aft and the columns upward.
    """
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    halves = np.stack([a, b, c], axis=-2), np.stack([a, c, d], axis=-2)
    return np.concatenate(halves).reshape(-1, 3, 3)


def open_edges(mesh: Mesh) -> NDArray:
    """(k, 2) vertices of the edges that no neighbour closes, in the order of their own face."""
    start, end = mesh.faces.ravel(), np.roll(mesh.faces, -1, axis=1).ravel()
    count = len(mesh.vertices)
    keys = np.minimum(start, end).astype(np.int64) * count + np.maximum(start, end)
    keys, edge = np.unique(keys, return_inverse=True)
    balance = np.bincount(edge, np.where(start < end, 1, -1))
    edges = np.column_stack(np.divmod(keys, count))
    edges = np.where(balance[:, None] > 0, edges, edges[:, ::-1])
    return edges.repeat(np.abs(balance).astype(int), axis=0)


def lids(mesh: Mesh) -> NDArray:
    """(k, 3, 3) triangles that close a welded mesh, from each open edge across to the centreplane.

    An open deck gets a deck without camber, and an open stern a flat transom. The two lids that a
    crack gets cancel in every integral over the volume.
    """
    edges = mesh.vertices[open_edges(mesh)]
    strips = np.stack([edges * [1, 0, 1], edges], axis=2)  # (k, end, inner or outer, 3)
    a, b, c, d = strips[:, 0, 1], strips[:, 0, 0], strips[:, 1, 0], strips[:, 1, 1]
    triangles = np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])
    return triangles[area_vectors(triangles).any(axis=1)]
