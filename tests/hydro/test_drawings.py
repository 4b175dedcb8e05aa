import base64
import io
import json
import re
import zipfile

import ezdxf
import numpy as np
import pytest

from rdd_core.hydro import export, figures, lines, scene
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.vessel import Vessel
from tests.hydro.shapes import closed, launch, wigley


def wigleys_half_breadth(x, z):
    return 5 * (1 - (x / 50 - 1) ** 2) * (1 - np.minimum(z / 6.25 - 1, 0) ** 2)


def test_the_lines_lie_on_the_hull_and_leave_out_the_deck():
    drawn = lines.hull_lines(closed(wigley()), stations=11, waterlines=4, buttocks=1)
    assert len(drawn.sections) == 11 and len(drawn.waterlines) == 4
    for x, section in zip(np.linspace(0, 100, 11), drawn.sections, strict=True):
        exact = wigleys_half_breadth(x, section[:, 1]) * (1 if x <= 50 else -1)
        assert section[:, 0] == pytest.approx(exact, abs=0.01)
    (buttock,) = drawn.buttocks
    assert wigleys_half_breadth(*buttock.T) == pytest.approx(2.5, abs=0.01)
    assert drawn.deck[:, 1] == pytest.approx(wigleys_half_breadth(drawn.deck[:, 0], 10), abs=0.01)


def test_offsets_are_the_hulls_half_breadths():
    table = export.offsets(wigley()).to_numpy()
    exact = wigleys_half_breadth(table[:, :1], np.linspace(0, 10, 21))
    assert table[:, 1:] == pytest.approx(exact, abs=0.02)


def test_offsets_give_a_deck_with_sheer_its_own_columns():
    hull = launch()
    x, z = hull.vertices[:, 0], hull.vertices[:, 2]
    sheered = Mesh(np.column_stack([hull.vertices[:, :2], z * (1.2 - x / 100)]), hull.faces)
    table = export.offsets(sheered).dropna()
    assert table["deck height [m]"].tolist() == pytest.approx(3.6 - 0.03 * table["x [m]"], abs=0.01)


def test_the_dxf_is_full_size():
    space = ezdxf.read(io.StringIO(export.dxf_bytes(launch()).decode())).modelspace()
    profile = np.vstack([p.get_points("xy") for p in space.query("*[layer=='PROFILE']")])
    assert np.ptp(profile, axis=0) == pytest.approx([20, 3], abs=0.01)


def test_the_curve_of_areas_holds_the_volume_at_a_trim():
    vessel = Vessel("<b>", launch(), 1.5, trim=0.3)
    (curve,) = figures.sectional_area_curves([vessel]).data
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(vessel.hydrostatics.volume, rel=3e-3)
    assert curve.name == "&lt;b&gt;"


def test_the_curve_of_levers_ends_where_the_ship_floods():
    heel = np.arange(-30, 101.0, 2)
    (curve,) = figures.gz_curves(heel, np.sin(np.radians(heel))[None], ["a"], 35).data
    assert (curve.x[-1], curve.y[-1]) == pytest.approx((35, np.sin(np.radians(35))))


def contents(page):
    """The camera's position, and the arrays of a page by their type."""
    data = base64.b64decode(re.search(r'base64Str: "([^"]+)"', page)[1])
    index = zipfile.ZipFile(io.BytesIO(data)).read("index.json").decode()
    arrays = [
        (a["type"], base64.b64decode(a["content"])) for a in json.loads(index)["hashes"].values()
    ]
    return json.loads(re.search(r'"position": (\[.*?\])', index)[1]), arrays


def test_the_scene_opens_under_the_water():
    eye, _ = contents(scene.scene_html([Vessel("a", launch(), 1.5)]))
    assert eye[2] < 0


def test_a_figure_is_painted_from_blue_to_red():
    hull = launch()
    page = scene.coloured_scene([Vessel("a", hull, 1.5)], [hull.vertices[:, 1]], "y <m>")
    (paint,) = (data for kind, data in contents(page)[1] if kind == "Uint8Array")
    red, _, blue = np.frombuffer(paint, np.uint8).reshape(-1, 3).T.astype(int)
    assert (red - blue).min() < -100 and (red - blue).max() > 100
    assert "y &lt;m&gt;" in page and "+2.5" in page
