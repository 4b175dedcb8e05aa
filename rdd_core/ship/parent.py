"""A user's hull, made ready to be changed and to be kept with a run."""

import io
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.mesh import Mesh

MOST_FACES = 150_000  # about 1.5 MB as stored, and finer than any solver's panels
# The fewest edges along the length, beam and height with which a mesh can follow a smooth change.
FEWEST_EDGES = (60, 8, 10)


@dataclass(frozen=True)
class Parent:
    """A hull as a mesh, for solvers and export, and as a net, for quick measures."""

    mesh: Mesh
    net: NDArray

    @classmethod
    def from_mesh(cls, mesh: Mesh) -> "Parent":
        """Split the faces that are too long to bend, or thin out a very fine mesh, and loft it."""
        import pyvista

        cell = mesh.size / FEWEST_EDGES
        surface = pyvista.PolyData.from_regular_faces(mesh.vertices / cell, mesh.faces)
        if surface.n_cells > MOST_FACES:
            kept = MOST_FACES / surface.n_cells
            surface = surface.decimate(1 - kept, volume_preservation=True)
        surface = surface.subdivide_adaptive(max_edge_len=1.0, max_tri_area=np.inf)
        # Rounded as it will be stored, so that a reopened run has the very same hull.
        vertices = (np.asarray(surface.points) * cell).astype(np.float32).astype(float)
        ready = Mesh(vertices, np.array(surface.regular_faces))
        return cls(ready, loft_net(ready))

    def to_bytes(self) -> bytes:
        """The contents of an .npz file."""
        file = io.BytesIO()
        np.savez_compressed(
            file,
            vertices=self.mesh.vertices.astype(np.float32),
            faces=self.mesh.faces.astype(np.int32),
            net=self.net,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, contents: bytes) -> "Parent":
        """The parent that `to_bytes` stored.

        Raises:
            InputError: if the contents are damaged.
        """
        try:
            with np.load(io.BytesIO(contents)) as arrays:
                mesh = Mesh(arrays["vertices"].astype(float), arrays["faces"].astype(np.int64))
                return cls(mesh, arrays["net"])
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError("The stored parent hull is damaged and cannot be read.") from error
