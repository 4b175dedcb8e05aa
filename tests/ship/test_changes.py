import numpy as np
import pytest
import pyvista
from numpy.testing import assert_allclose, assert_array_equal

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import X, Y, Z, open_edges
from rdd_core.hydro.nets import net_mesh
from rdd_core.ship.changes import Changes
from rdd_core.ship.measures import measure
from rdd_core.ship.parent import Parent
from rdd_core.ship.regions import Region
from tests.hydro.shapes import box, launch
from tests.ship.test_forms import ordinary, usual

DRAFT = usual("container").draft


@pytest.fixture(scope="module")
def net():
    return ordinary("container")[0]


def extremes(count):
    return np.random.default_rng(0).choice([-1.0, 1.0], (count, len(Changes.names)))


def test_a_change_is_linear_and_symmetric(net):
    changes, points = Changes(net, DRAFT, 0.5), net.reshape(-1, 3)
    first, second = extremes(2)

    moves = changes.displacements(points, [first, second, 0.3 * first - 0.5 * second])

    assert_allclose(moves[2], 0.3 * moves[0] - 0.5 * moves[1], atol=1e-12)
    assert_allclose(changes.displacements(points * [1, -1, 1], first)[0], moves[0] * [1, -1, 1])
    assert_allclose(changes.nets(first)[0].reshape(-1, 3), points + moves[0])


@pytest.mark.parametrize("distance", [0.2, 5.0])
def test_no_coefficients_fold_space_or_alter_the_main_dimensions(net, distance):
    changes = Changes(net, DRAFT, distance, ["stern", Region(30, 40, 1, 2)])
    mesh = net_mesh(net, 1)
    points = mesh.vertices[mesh.vertices[:, Y] >= 0]
    moves = changes.displacements(points, extremes(20))
    steps = [changes.displacements(points + 1e-5 * axis, extremes(20)) for axis in np.eye(3)]
    jacobians = np.eye(3) + (np.stack(steps, axis=-1) - moves[..., None]) / 1e-5

    assert np.linalg.det(jacobians).min() > 0.05
    assert (points + moves)[..., Y].min() == 0
    assert_allclose(np.ptp(points + moves, axis=1) / np.ptp(points, axis=0), 1, atol=5e-4)
    assert_allclose(moves[:, points[:, Z] >= usual("container").depth], 0, atol=1e-6)
    assert not moves[:, points[:, Z] == 0, Z].any()


def test_admitted_changes_keep_the_volume_and_stay_within_the_distance(net):
    changes, mesh = Changes(net, DRAFT, 0.3), net_mesh(net)
    surface = pyvista.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
    wishes = np.vstack([np.ones(len(Changes.names)), 3 * extremes(3)])

    for coefficients in changes.admit(wishes):
        changed = changes.mesh(mesh, coefficients)
        points = changed.vertices[::5]
        nearest = surface.find_closest_cell(points, return_closest_point=True)[1]
        assert 0.05 < np.linalg.norm(points - nearest, axis=1).max() <= 0.3
        assert_allclose(
            hydrostatics(changed, DRAFT).volume, hydrostatics(mesh, DRAFT).volume, rtol=3e-4
        )


def test_the_volume_may_be_let_go(net):
    changes = Changes(net, DRAFT, 0.3, hold_volume=False)
    fuller = changes.nets(changes.admit(["breadth" in name for name in Changes.names]))
    assert measure(fuller, DRAFT).volume[0] > 1.01 * usual("container").volume


def test_frozen_regions_stay_while_the_rest_moves(net):
    changes = Changes(net, DRAFT, 0.5, ["stern", "bulb"])
    moves = np.abs(changes.nets(extremes(5)) - net).max(axis=(0, 3))
    x, z = net[..., X], net[..., Z]

    assert not moves[(x > 80.1) | ((x < 7.9) & (z < DRAFT))].any()
    assert moves[(x > 79) & (x < 80)].max() < 0.02
    assert moves[(x > 20) & (x < 60)].max() > 0.3
    assert not changes.is_free[Changes.names.index("breadth_10_1")]


def test_a_users_mesh_changes_as_its_quick_measures_say():
    parent = Parent.from_mesh(launch())
    changes = Changes(parent.net, 1.2, 0.15, hold_volume=False)
    coefficients = changes.admit(extremes(1))

    quick = measure(changes.nets(coefficients), 1.2)
    exact = hydrostatics(changes.mesh(parent.mesh, coefficients), 1.2)

    for figure in ("volume", "wetted_area", "waterplane_area", "km", "lcb"):
        assert_allclose(getattr(quick, figure), getattr(exact, figure), rtol=4e-3, err_msg=figure)


def test_a_coarse_parent_is_split_finely_enough_to_bend_and_is_stored_whole():
    parent = Parent.from_mesh(box(40, 10, 8))
    reopened = Parent.from_bytes(parent.to_bytes())

    assert np.ptp(parent.mesh.triangles[..., X], axis=1).max() < 1
    assert len(open_edges(parent.mesh)) == 0
    assert_array_equal(reopened.mesh.triangles, parent.mesh.triangles)
    assert_array_equal(reopened.net, parent.net)
    with pytest.raises(InputError, match="damaged"):
        Parent.from_bytes(parent.to_bytes()[:-50])


@pytest.mark.parametrize(
    ("draft", "distance", "frozen", "word"),
    [
        (DRAFT, 0, [], "distance"),
        (99, 1, [], "draft"),
        (DRAFT, 1, ["funnel"], "stern"),
        (DRAFT, 1, ["dome"], "no dome"),
        (DRAFT, 1, ["forebody", "afterbody"], "no part"),
    ],
)
def test_impossible_changes_are_refused(net, draft, distance, frozen, word):
    with pytest.raises(InputError, match=word):
        Changes(net, draft, distance, frozen)
