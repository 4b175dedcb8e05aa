import base64
import json
import re

import numpy as np
import pytest

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, unpack
from rdd_core.hull import form
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD
from rdd_core.hull.sampling import random_hulls
from rdd_core.hull.views import HullViews
from rdd_core.hydro.figures import lines_plan
from rdd_core.hydro.lines import deck_edge
from rdd_core.hydro.scene import scene_html
from rdd_core.hydro.vessel import Vessel
from rdd_core.views import Designs


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(5, np.random.default_rng(4), ship_like=True)


def afloat(hull, ratio, name=""):
    mesh = hull_mesh(hull, fineness=0.5)
    return Vessel(name, mesh, ratio * mesh.size[2])


def test_the_decks_edge_lies_on_the_hull(hulls):
    x, y, z = deck_edge(hull_mesh(hulls[0]))[15:-15].T
    assert z == pytest.approx(10 * hulls[0, DD])
    assert y == pytest.approx(form.half_breadths(hulls[0], x, 10 * hulls[0, DD])[0, 0], abs=5e-3)


def test_the_gallery_is_light_and_names_stay_text(hulls):
    figure = HullViews().gallery(Designs(["<a href='x'>1</a>", *"2345"], hulls))
    assert len(figure.to_json()) < 20_000 * len(hulls)
    assert "<" not in figure.data[-1].text[0]
    assert HullViews().gallery(Designs([], hulls[:0])).data


def test_the_lines_plan_is_undistorted_with_one_legend_entry_a_hull(hulls):
    figure = lines_plan([afloat(hulls[0], 0.4, "A"), afloat(hulls[1], 0.5, "B")])
    assert [trace.name for trace in figure.data if trace.showlegend] == ["A", "B"]
    assert [axis.scaleanchor for axis in figure.select_yaxes()] == ["x", "x2", "x3"]


def unpacked(page):
    """The scene's renderer, and the points and normals of each actor."""
    archive = base64.b64decode(re.search(r'base64Str: "([^"]+)"', page)[1])
    index = json.loads(unpack(Upload("scene.zip", archive))[0].data)

    def array(entry):
        content = base64.b64decode(index["hashes"][entry["hash"]]["content"])
        return np.frombuffer(content, "f4").reshape(-1, 3)

    renderer = index["scene"]["dependencies"][0]
    _camera, *actors = renderer["dependencies"]
    surfaces = [actor["dependencies"][0]["dependencies"][0]["properties"] for actor in actors]
    return renderer, [(array(each["points"]), array(each["fields"][0])) for each in surfaces]


def test_the_scene_is_self_contained_and_floats_the_hull_at_its_draft(hulls):
    page = scene_html([afloat(hulls[0], 0.25)])

    assert not re.search(r"<script[^>]* src=|kitware\.github\.io/vtk-js/icon", page)
    renderer, (wet, dry, _water) = unpacked(page)
    assert renderer["properties"]["background"][3] == 0
    for (points, _), span in ((wet, [-0.25, 0]), (dry, [0, 0.75])):
        z = points[:, 2]
        assert [z.min(), z.max()] == pytest.approx(10 * hulls[0, DD] * np.array(span), abs=1e-5)


def test_a_sunken_box_is_all_bottom_and_has_crisp_edges(box):
    _, ((_, normals), _water) = unpacked(scene_html([afloat(box(), 1.2)]))
    assert abs(normals).max(axis=1) == pytest.approx(1, abs=1e-3)
    assert normals[:, 2].max() == pytest.approx(1)


def test_the_scene_refuses_a_crowd(hulls):
    with pytest.raises(InputError, match="1 to 12 hulls"):
        scene_html([afloat(hulls[0], 0.5)] * 15)
