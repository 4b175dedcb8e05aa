import numpy as np
import pytest
import pyvista
from numpy.testing import assert_allclose

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.mesh import Mesh, X, Z, open_edges, weld
from rdd_core.hydro.nets import net_mesh
from tests.hydro.shapes import box, closed, from_offsets, launch, wigley


def with_dome_and_sheer():
    x, up = np.linspace(0, 100, 101), np.linspace(0, 1, 31)
    along = x[:, None]
    dome = np.exp(-(((along - 10) / 5) ** 2))
    y = 6 * (1 - (1 - np.minimum(along / 60, 1)) ** 2) * np.sqrt(up)
    y += 2 * dome * np.sin(np.pi * np.minimum(3 * up, 1)) * (along > 0)
    deck = 8 + 3 * (1 - along / 100) ** 2
    return from_offsets(x, y, -2 * dome + (deck + 2 * dome) * up)


@pytest.mark.parametrize(
    ("hull", "draft"), [(wigley, 6.25), (launch, 1.5), (box, 4.0), (with_dome_and_sheer, 5.0)]
)
def test_the_surface_lies_on_the_hull_and_floats_like_it(hull, draft):
    mesh = closed(hull())
    lofted = net_mesh(loft_net(mesh))
    surface = pyvista.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
    points = lofted.vertices[::11]
    misses = points - surface.find_closest_cell(points, return_closest_point=True)[1]

    assert len(open_edges(lofted)) == 0
    assert np.linalg.norm(misses, axis=1).max() < 0.01 * mesh.size[1]
    assert_allclose(lofted.size, mesh.size, rtol=5e-3)
    for figure in ("volume", "wetted_area", "km"):
        ours, theirs = (getattr(hydrostatics(each, draft), figure) for each in (lofted, mesh))
        assert_allclose(ours, theirs, rtol=4e-3, err_msg=figure)


def test_a_rudder_behind_the_hull_is_left_out():
    rudder = box(2, 0.4, 5).triangles + np.array([102, 0, 0])
    net = loft_net(weld(np.concatenate([wigley().triangles, rudder])))
    assert net[..., X][net[..., Z] < 5].max() < 100.1


def test_a_rudder_is_not_joined_to_a_fin_keel():
    fin, rudder = box(14, 1, 9).triangles, box(3, 0.4, 8).triangles
    places = np.array([[0, 0, 8], [40, 0, 0], [88, 0, 3]])
    parts = [wigley().triangles + places[0], fin + places[1], rudder + places[2]]
    net = loft_net(weld(np.concatenate(parts)))
    assert_allclose(np.ptp(net[..., X][net[..., Z] < 7.5]), 14, rtol=0.01)


def test_a_step_in_the_deck_leaves_no_mark_under_water():
    x, up = np.r_[np.linspace(0, 14, 15), np.linspace(14.001, 20, 7)], np.linspace(0, 1, 9)
    z = np.column_stack([np.tile(2 * up, (len(x), 1)), np.where(x > 14, 2.001, 3)])
    plan = 2.5 * (1 - np.maximum(1 - x[:, None] / 10, 0) ** 2)
    lofted = net_mesh(loft_net(from_offsets(x, plan * np.minimum(z / 2, 1), z)))

    along, y, height = lofted.vertices[(lofted.vertices[:, 1] > 0.1)].T
    is_midbody = (along > 11) & (height < 1.5)
    assert_allclose(y[is_midbody], 1.25 * height[is_midbody], atol=0.005)


def test_a_mesh_without_a_starboard_side_is_refused():
    mesh = box()
    with pytest.raises(InputError, match="starboard"):
        loft_net(Mesh(mesh.vertices - [0, 99, 0], mesh.faces))
