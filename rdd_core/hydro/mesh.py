"""A hull as triangles, which is all that the physics in this package needs to know of it."""

from dataclasses import dataclass

from numpy.typing import NDArray


@dataclass(frozen=True)
class Mesh:
    """Both sides of a hull, as vertices (n, 3) [m] and outward-facing triangles (m, 3).

    x runs aft, y to starboard of the centreplane, and z up from the keel amidships at 0. The mesh
    may be open at the deck, and a sonar dome may reach below z = 0.
    """

    vertices: NDArray
    faces: NDArray
