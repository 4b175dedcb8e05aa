"""Refusing a body that is no monohull, before any figure is worked out for it."""

import numpy as np

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors, lids
from rdd_core.hydro.reading.sampling import highest, in_unit_box, lowest, scatter

_LENGTH_OVER_BEAM = (1.2, 60)  # from a coracle to beyond a rowing eight
_MOST_LENGTH_OVER_HEIGHT = 100
_TUNNEL_HEIGHT = 0.15  # of the hull's height, by which the bottom rises between two hulls
_TUNNEL_LENGTH = 0.5  # of the length; twin skegs and bilge keels are shorter
_LEAST_FILL = 0.7  # of its own outline; the cells of the map overstate the outline
_MOST_LAYERS = 3.0  # of shell that a ray meets on each side, on average


def check_monohull(mesh: Mesh) -> None:
    """Raise an `InputError` unless this upright, outward-facing mesh could be one hull."""
    length, beam, height = mesh.size
    if not (
        _LENGTH_OVER_BEAM[0] * beam <= length <= _LENGTH_OVER_BEAM[1] * beam
        and length <= _MOST_LENGTH_OVER_HEIGHT * height
    ):
        raise InputError(
            f"a body {length:.4g} long, {beam:.4g} wide and {height:.4g} high is no hull."
        )
    mesh = Mesh(in_unit_box(mesh.vertices) - np.array([0, 0.5, 0]), mesh.faces)
    triangles = mesh.triangles
    points = scatter(triangles)
    outline = highest(points[:, [X, Z]], abs(points[:, Y]), (60, 40))
    stations = np.isfinite(outline).any(axis=1)
    sideways = abs(area_vectors(triangles)[:, Y]).sum() / 2
    if not stations.all() or sideways > _MOST_LAYERS * np.isfinite(outline).mean():
        raise InputError("it is not one shell, so it is no hull. Export the outer surface alone.")

    points = scatter(np.concatenate([triangles, lids(mesh)]))
    points[:, Y] = 2 * abs(points[:, Y])
    bottom = np.nan_to_num(lowest(points[:, [X, Y]], points[:, Z], (40, 20)), nan=1)
    rise = np.maximum.accumulate(bottom, axis=1) - bottom  # on the way in to the centreplane
    if (rise.max(axis=1) > _TUNNEL_HEIGHT).mean() > _TUNNEL_LENGTH:
        raise InputError(
            "it has hulls side by side, as a catamaran or a trimaran has. Only monohulls are read."
        )

    lower = clip(triangles, Z, 0.5)
    volume = (lower[..., Y].mean(axis=1) * area_vectors(lower)[:, Y]).sum()
    within_outline = np.nansum(2 * outline[:, :20]) / outline.size
    if not volume > _LEAST_FILL * within_outline:
        raise InputError(
            "it is hollow, or has walls inside its shell. Export the hull's outer surface alone."
        )
