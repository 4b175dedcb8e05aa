import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.errors import InputError
from rdd_core.hydro.cuts import cut
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import X, Y, Z, open_edges
from rdd_core.hydro.nets import facet_grids, net_mesh
from rdd_core.ship.forms import Dimensions, build_nets
from rdd_core.ship.measures import half_breadths, measure
from rdd_core.ship.parameters import NAMES, TYPES, ship_type

every_type = pytest.mark.parametrize("name", TYPES)


def usual(name):
    """The middle of a type's proportions, at a length of 100 m."""
    slenderness, shallowness, depth, block = TYPES[name].proportions.mean(axis=1)
    beam = 100 / slenderness
    draft = beam / shallowness
    return Dimensions(100.0, beam, depth * draft, draft, block * 100 * beam * draft)


def ordinary(name):
    return build_nets(TYPES[name].centre, usual(name))


def corners(name, count=100):
    """Nets from the corners of a type's box, at any of its proportions."""
    kind, rng = TYPES[name], np.random.default_rng(0)
    vectors = np.where(rng.random((count, len(NAMES))) < 0.5, kind.low, kind.high)
    table = kind.sample_dimensions(count, rng, 100.0)
    return build_nets(vectors, Dimensions(*table.T)), Dimensions(*table.T)


@every_type
def test_a_form_is_a_closed_hull_of_the_asked_dimensions(name):
    asked = usual(name)
    centre = measure(ordinary(name), asked.draft).lcb[0] + 1.0
    mesh = net_mesh(build_nets(TYPES[name].centre, asked._replace(lcb=centre))[0], 4)
    afloat = hydrostatics(mesh, asked.draft)

    assert len(open_edges(mesh)) == 0
    assert_allclose(mesh.vertices[:, [X, Z]].min(axis=0), 0, atol=0.005)
    assert_allclose(mesh.size[:2], [asked.length, asked.beam], rtol=2e-4)
    assert_allclose(cut(mesh.triangles, X, 52.0)[0][..., Z].max(), asked.depth, rtol=2e-3)
    assert_allclose([afloat.volume, afloat.lcb], [asked.volume, centre], rtol=1e-3)


@every_type
def test_nearly_every_sample_meets_any_usual_volume(name):
    kind, rng = TYPES[name], np.random.default_rng(1)
    vectors = kind.sample(200, rng)
    asked = Dimensions(*kind.sample_dimensions(200, rng, 50.0).T)

    volumes = measure(build_nets(vectors, asked), asked.draft).volume

    assert ((kind.low <= vectors) & (vectors <= kind.high)).all()
    assert (abs(volumes / asked.volume - 1) < 1e-3).mean() > 0.9


@every_type
def test_the_extremes_of_a_type_neither_fold_nor_pinch(name):
    nets, _ = corners(name)
    grids = facet_grids(nets)

    assert (np.diff(grids[..., X], axis=2) > 0).all()
    assert (np.diff(grids[:, :, :-1, Z], axis=1) > 0).all()
    assert (grids[:, 1:, 1:-1, Y] > 0).all()
    assert (nets[..., Y] >= 0).all()


@every_type
def test_the_extremes_of_a_type_have_waterlines_that_widen_once_and_no_tumblehome(name):
    nets, asked = corners(name, 30)
    for net, beam, depth, draft in zip(nets, *asked[1:4], strict=True):
        heights = np.linspace(1.1 * draft, 0.98 * depth, 6)
        y = half_breadths(net[None], np.linspace(0, 85, 86), heights)[0] / (beam / 2)

        from_bow, from_stern = np.maximum.accumulate(y), np.maximum.accumulate(y[::-1])[::-1]
        assert (np.minimum(from_bow, from_stern) - y).max() < 0.005
        assert np.diff(y).min() > -0.02


@pytest.mark.parametrize(
    ("name", "midship", "waterplane", "has_bulb", "has_wet_transom"),
    [
        ("container", (0.96, 0.99), (0.78, 0.87), True, False),
        ("tanker", (0.99, 1.0), (0.86, 0.93), True, True),
        ("patrol", (0.75, 0.85), (0.73, 0.81), False, True),
        ("workboat", (0.85, 0.96), (0.80, 0.92), False, True),
        ("yacht", (0.62, 0.76), (0.66, 0.74), False, False),
        ("kayak", (0.68, 0.82), (0.62, 0.72), False, False),
    ],
)
def test_an_ordinary_member_has_the_coefficients_and_features_of_its_type(
    name, midship, waterplane, has_bulb, has_wet_transom
):
    figures = measure(ordinary(name), usual(name).draft)

    assert midship[0] < figures.midship_coefficient[0] < midship[1]
    assert waterplane[0] < figures.waterplane_coefficient[0] < waterplane[1]
    assert (figures.bulb_area[0] > 0) == has_bulb
    assert (figures.transom_area[0] > 0) == has_wet_transom


@pytest.mark.parametrize("name", ["container", "tanker"])
def test_every_cargo_ship_has_room_for_a_propeller(name):
    nets, asked = corners(name)
    assert (measure(nets, asked.draft).propeller_diameter > 0.45 * asked.draft).all()


def test_a_batch_equals_its_hulls_one_by_one():
    vectors = TYPES["patrol"].sample(70, np.random.default_rng(2))
    together = build_nets(vectors, usual("patrol"))
    assert_allclose(together[-1], build_nets(vectors[-1], usual("patrol"))[0], atol=1e-4)


def test_a_volume_out_of_reach_gives_the_nearest_fair_hull():
    asked = usual("yacht")
    nets = build_nets(TYPES["yacht"].centre, asked._replace(volume=3 * asked.volume))

    assert 1.1 < measure(nets, asked.draft).volume[0] / asked.volume < 2
    assert (np.diff(nets[..., X], axis=2) > 0).all()


@pytest.mark.parametrize(
    ("wrong", "word"),
    [({"beam": 0}, "beam"), ({"volume": np.nan}, "volume"), ({"depth": 1}, "depth")],
)
def test_impossible_dimensions_are_refused(wrong, word):
    with pytest.raises(InputError, match=word):
        build_nets(TYPES["tanker"].centre, usual("tanker")._replace(**wrong))


def test_an_unknown_type_is_refused_with_the_choices():
    with pytest.raises(InputError, match="tanker"):
        ship_type("submarine")
