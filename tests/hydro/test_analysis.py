import json

import numpy as np
import pytest

import rdd_core as rdd
from rdd_core.briefs.schema import Brief
from rdd_core.cli import main
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hydro import export, inspection
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import weld
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.views import HullReader
from tests.hydro.shapes import closed, launch, wigley


@pytest.fixture(scope="module")
def stl(tmp_path_factory):
    path = tmp_path_factory.mktemp("hulls") / "launch.stl"
    path.write_bytes(export.stl_bytes(closed(launch())))
    return path


def test_the_command_prints_one_object_for_a_hull(tmp_path, capsys):
    path = tmp_path / "wigley.stl"
    path.write_bytes(bytes(80) + export.stl_bytes(wigley(4000, 400, 250))[80:])
    settings = ["draft=0.25", "froude=0.313", "unit=mm"]
    settings += ["allowance=0", "density=1000", "viscosity=1e-6"]
    assert main(["analyze", str(path), "--json", *(f"--set={each}" for each in settings)]) == 0
    (hull,) = json.loads(capsys.readouterr().out)
    assert (hull["waterline"], hull["block_coefficient"]) == pytest.approx((4, 4 / 9), rel=1e-3)
    parts = [f"{part}_resistance" for part in ("wave", "friction", "form", "transom", "allowance")]
    assert hull["resistance"] == pytest.approx(sum(hull[part] for part in parts))
    dynamic = 500 * hull["speed"] ** 2 * hull["wetted_area"]
    assert 1.2e-3 < hull["wave_resistance"] / dynamic < 2e-3  # tanks measure 1.4 to 1.9
    assert hull["allowance_resistance"] == 0 and hull["placement"]["unit"] == 0.001


def test_a_half_turned_round_and_a_table_of_offsets_give_the_same_resistance(stl, tmp_path):
    half = weld(clip(launch().triangles, 1, 0) * [-1, -1, 1])
    (tmp_path / "half.stl").write_bytes(bytes(80) + export.stl_bytes(half)[80:])
    table = export.offsets(launch()).to_csv(index=False, header=["", *np.linspace(0, 3, 21)])
    (tmp_path / "table.txt").write_text(table)
    files = [stl, tmp_path / "half.stl", tmp_path / "table.txt"]
    whole, *others = rdd.analyze(files, conditions={"draft": 1.2, "knots": 8})
    assert [each["resistance"] for each in others] == pytest.approx([whole["resistance"]] * 2, 0.02)


def test_without_a_speed_there_are_hydrostatics_and_with_a_kg_stability(stl):
    (hull,) = rdd.analyze(stl, conditions={"draft": 1.5, "kg": 2.6})
    assert hull["resistance"] is None and hull["gm"] == pytest.approx(hull["km"] - 2.6)
    assert hull["highest_kg"] < 2.6 and hull["imo_margin"] < 0 and hull["imo_failures"]


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({"speed": 3}, "Give its draft"),
        ({"draft": 9, "speed": 3}, "at most the hull's height"),
        ({"draft": 1, "knots": 60}, "Froude number of 2"),
        ({"draft": 1, "knots": 6, "speed": 3}, "not both"),
        ({"draft": 1, "drafts": 6}, "Unknown condition"),
        ({"draft": "deep"}, "must be a number"),
    ],
)
def test_conditions_that_cannot_be_are_refused(stl, conditions, cause):
    with pytest.raises(InputError, match=cause):
        rdd.analyze(stl, conditions=conditions)


def test_an_uploaded_hull_is_inspected_at_the_briefs_draft_speed_and_kg(stl):
    brief = Brief(
        domain="hull", points=[{"knots": 8}], targets={"draft": 1.2}, settings={"kg": 2.9}
    )
    shape = HullReader().read(Upload("a.stl", stl.read_bytes()), brief, {})
    panels = {p.title: p.content for p in inspection.inspect_vessels([shape.geometry], brief)}

    stability = panels["IMO intact stability"].set_index("Figure")["a.stl"]
    assert (stability["KG [m]"], stability["All six criteria"]) == ("2.9", "✗ fail")
    (analysed,) = rdd.analyze(stl, conditions={"draft": 1.2, "knots": 8})
    figure = panels["Resistance against speed"]
    curve, unit = figure.data[0], 1000 if "kN" in figure.layout.yaxis.title.text else 1
    assert unit * np.interp(8, curve.x, curve.y) == pytest.approx(analysed["resistance"], rel=1e-4)
    assert 4 < curve.x[0] < curve.x[-1] < 10 and figure.layout.shapes[0].x0 == pytest.approx(8)


def test_a_brief_for_a_ship_of_another_length_does_not_load_an_uploaded_hull(stl):
    upload = Upload("a.stl", stl.read_bytes())
    length = HullReader().read(upload, Brief(domain="hull"), {}).options["length"]
    drafts = [
        HullReader().read(upload, Brief(domain="hull", targets=targets), {}).geometry.draft
        for targets in ({"draft": 1.1, "length": length}, {"draft": 1.1, "length": 1.5 * length})
    ]
    assert drafts[0] == 1.1 != drafts[1]


def test_the_headline_ranks_hulls_and_owns_up_to_unequal_displacements(stl):
    brief, upload = Brief(domain="hull", points=[{"knots": 8}]), Upload("a.stl", stl.read_bytes())
    deep = HullReader().read(upload, brief, {"draft": 1.2}).geometry
    light = Vessel("light", deep.mesh, 1.0)
    heavy, lighter = (rdd.analyze(stl, conditions={"draft": d, "knots": 8})[0] for d in (1.2, 1))

    text = inspection.headline([deep, light], brief)
    assert text.startswith("At 8 kn, light has the least")
    assert f"a.stl has {heavy['resistance'] / lighter['resistance'] - 1:.1%} more" in text
    assert f"{heavy['volume'] / lighter['volume']:.3g} times the displacement" in text
