from dataclasses import asdict

import numpy as np
import pytest
import trimesh

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import hydrostatics, sectional_areas
from rdd_core.hydro.mesh import Mesh, open_edges, weld
from tests.hydro.shapes import box, closed, launch, wigley


def test_a_box_is_exact():
    afloat = hydrostatics(box(40, 10, 8), 4)
    assert asdict(afloat) == pytest.approx(
        {
            "draft": 4,
            "volume": 1600,
            "wetted_area": 800,
            "waterplane_area": 400,
            "lwl": 40,
            "waterline_beam": 10,
            "waterline_start": 0,
            "lcb": 20,
            "vcb": 2,
            "lcf": 20,
            "bm": 10**2 / (12 * 4),
            "bml": 40**2 / (12 * 4),
            "section_area": 40,
            "transom_area": 40,
            "bulb_area": 0,
            "bulb_height": 0,
        }
    )
    assert afloat.block_coefficient == pytest.approx(1)


def test_trim_by_the_stern_keeps_a_boxs_volume_and_moves_its_buoyancy_aft():
    afloat = hydrostatics(box(40, 10, 8), 4, trim=0.4)
    assert afloat.volume == pytest.approx(1600)
    # The centre moves by BML tan θ along the hull, which is turned about a point 2 m above it.
    assert afloat.lcb - 20 == pytest.approx((40**2 / 48 - 2) * 0.01, rel=1e-3)


def test_wigleys_hull_has_its_closed_forms():
    afloat = hydrostatics(wigley(), 6.25)
    found = [
        afloat.block_coefficient,
        afloat.prismatic_coefficient,
        afloat.midship_coefficient,
        afloat.waterplane_coefficient,
        afloat.vcb,
        afloat.bm,
        afloat.wetted_area,
    ]
    exact = [4 / 9, 2 / 3, 2 / 3, 2 / 3, 5 / 8 * 6.25, 3 / 35 * 100 / 6.25, 1487.9]
    assert found == pytest.approx(exact, rel=1e-3)  # the facets lose about 3e-4
    assert afloat.transom_area == afloat.bulb_area == 0
    x = np.array([50, 10, 75, 120])
    parabola = np.maximum(1 - (x / 50 - 1) ** 2, 0)
    assert sectional_areas(wigley(), 6.25, x) == pytest.approx(125 / 3 * parabola, rel=1e-3)


def test_an_open_deck_and_transom_change_nothing():
    assert len(open_edges(launch())) and not len(open_edges(closed(launch())))
    leaky, tight = (asdict(hydrostatics(mesh, 1.5)) for mesh in (launch(), closed(launch())))
    assert tight["transom_area"] == pytest.approx(sectional_areas(launch(), 1.5, 20)[0])
    assert leaky == pytest.approx(tight)


def test_a_submerged_sphere_at_the_stem_is_a_bulb():
    sphere = trimesh.creation.icosphere(4, radius=2).triangles + np.array([0, 0, 2.5])
    bare = hydrostatics(wigley(), 6.25)
    afloat = hydrostatics(weld(np.concatenate([wigley().triangles, sphere])), 6.25)
    assert afloat.volume - bare.volume == pytest.approx(4 / 3 * np.pi * 8, rel=5e-3)
    assert (afloat.bulb_area, afloat.bulb_height) == pytest.approx((4 * np.pi, 2.5), rel=5e-3)


@pytest.mark.parametrize("draft", [0, -1, 8.1, np.nan, np.inf])
def test_water_that_does_not_cut_the_hull_is_refused(draft):
    with pytest.raises(InputError, match="draft"):
        hydrostatics(box(), draft)


def test_a_hull_turned_inside_out_is_refused():
    with pytest.raises(InputError, match="no volume"):
        hydrostatics(Mesh(box().vertices, box().faces[:, ::-1]), 4)
