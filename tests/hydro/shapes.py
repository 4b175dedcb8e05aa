"""Hulls whose figures are known in closed form."""

import numpy as np

from rdd_core.hydro.mesh import Mesh, grid_triangles, lids, mirror, weld


def from_offsets(x, y, z):
    """Both sides of half-breadths y (stations, heights), open wherever they do not close."""
    side = grid_triangles(np.stack(np.broadcast_arrays(x[:, None], y, z), axis=-1))
    return weld(np.concatenate([side, mirror(side)]))


def closed(mesh: Mesh):
    return weld(np.concatenate([mesh.triangles, lids(mesh)]))


def box(length=40.0, beam=10.0, depth=8.0):
    return closed(
        from_offsets(np.array([0, length]), np.full((2, 2), beam / 2), np.array([0, depth]))
    )


def wigley(length=100.0, beam=10.0, draft=6.25, stations=81):
    """Open at the deck, with upright sides to 1.6 drafts."""
    x = np.linspace(0, length, stations)
    z = np.r_[np.linspace(0, draft, stations // 2), 1.6 * draft]
    y = beam / 2 * np.outer(1 - (2 * x / length - 1) ** 2, 1 - np.minimum(z / draft - 1, 0) ** 2)
    return from_offsets(x, y, z)


def launch(length=20.0, beam=5.0, depth=3.0, stations=41):
    """A sharp bow, flare, a bottom that rises aft and a transom; open at deck and transom."""
    along, up = np.linspace(0, 1, stations)[:, None], np.linspace(0, 1, stations // 2)
    keel = 0.3 * depth * np.maximum(along / 0.4 - 1.5, 0) ** 2
    plan = (1 - np.maximum(1 - along / 0.55, 0) ** 2) * (1 - 0.2 * along**4)
    y = beam / 2 * plan * (1 - (1 - up) ** 3)
    return from_offsets(length * along[:, 0], y, keel + (depth - keel) * up**1.5)
