import numpy as np
import pytest
from numpy.testing import assert_allclose
from trimesh import Trimesh

from rdd_core.errors import InputError
from rdd_core.hull import form
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD
from rdd_core.hull.sampling import random_hulls


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(24, np.random.default_rng(1))


def test_volume_centre_and_area_agree_with_the_hydrostatics(hulls):
    expected = hydrostatics(hulls, 1.0)
    meshes = [Trimesh(m.vertices, m.faces, process=False) for m in map(hull_mesh, hulls)]

    assert_allclose([m.volume for m in meshes], expected.volume[:, 0], rtol=0.005)
    assert_allclose([m.center_mass[0] for m in meshes], expected.lcb[:, 0], atol=0.01)
    area = expected.wetted_area + expected.waterplane_area
    assert_allclose([m.area for m in meshes], area[:, 0], rtol=0.01)


def test_a_coarse_mesh_has_its_centreline_vertices_on_the_stem_and_stern(hulls):
    for hull in hulls:
        vertices = hull_mesh(hull, fineness=0.2).vertices
        x, _, z = vertices[vertices[:, 1] == 0].T
        heights = np.clip(z[:, None] + np.linspace(-1e-3, 1e-3, 21), 0, z.max())
        ends = form.waterline_ends(hull, heights.ravel()).reshape(len(z), 21, 2)
        low, high = ends.min(axis=1) - 0.01, ends.max(axis=1) + 0.01
        assert ((low <= x[:, None]) & (x[:, None] <= high)).any(axis=1).all()


def test_length_scales_the_mesh_with_the_keel_at_zero(hulls):
    z = hull_mesh(hulls[0], length=250).vertices[:, 2]
    assert_allclose([z.min(), z.max()], [0, 250 * hulls[0, DD]])


def test_bad_settings_are_refused(hulls):
    with pytest.raises(InputError, match="length"):
        hull_mesh(hulls[0], length=-1)
    with pytest.raises(InputError, match="fineness"):
        hull_mesh(hulls[0], fineness=1000)
    with pytest.raises(InputError, match="no shape"):
        hull_mesh(np.full(45, np.nan), length=10)
