"""Splines, solids and families, on sections whose sides are w √x (1 − x)."""

import io

import ezdxf
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core.airfoil import solids
from rdd_core.airfoil.wings import Wings
from rdd_core.errors import InputError
from rdd_core.workflow import family
from tests.airfoil.test_export import LOWER, UPPER, area, exported, section
from tests.hydro.solids import solid_volume


def volume(data, folder):
    (folder / "solid.step").write_bytes(data)
    return solid_volume(folder / "solid.step")


@pytest.mark.parametrize("count", [21, 160, 161])
def test_coordinates_come_in_any_number_and_keep_the_nose(count):
    points = np.loadtxt(io.BytesIO(exported("dat", section(0), points=count)), skiprows=1)
    assert len(points) == count and [0, 0] in points.tolist() and (points[[0, -1], 0] == 1).all()


def test_a_flap_turns_the_tail_about_its_hinge_and_is_named():
    data = exported("dat", section(0, -UPPER), flap=10, hinge=0.8)
    turn, tail = np.radians(10), np.loadtxt(io.BytesIO(data), skiprows=1)[0]
    assert data.startswith(b"wing flap 10\n")
    assert_allclose(tail, [0.8 + 0.2 * np.cos(turn), -0.2 * np.sin(turn)], atol=1e-7)


@pytest.mark.parametrize("gap", [0, 0.004])
def test_the_dxf_splines_lie_on_the_section_and_close(gap):
    data = exported("dxf", section(gap), chord=0.3, millimetres=1, spline=1)
    space = ezdxf.read(io.StringIO(data.decode(), newline=None)).modelspace()
    for spline, weight, side in zip(space.query("SPLINE"), (UPPER, LOWER), (1, -1), strict=True):
        x, y, _ = np.array(list(spline.construction_tool().approximate(97))).T / 300
        assert_allclose(y, weight * np.sqrt(abs(x)) * (1 - x) + side * gap * x / 2, atol=1e-6)
    assert len(space) == 2 + bool(gap)


@pytest.mark.parametrize(("gap", "flap"), [(0, 0), (0.004, 0), (0, 10)])
def test_the_step_solid_holds_area_times_span(gap, flap, tmp_path):
    data = exported("step", section(gap), chord=0.2, span=1.5, flap=flap)
    assert volume(data, tmp_path) == pytest.approx(area(gap) * 0.2**2 * 1.5, rel=1e-3)


def test_a_tapered_wing_holds_the_volume_of_its_frustums(tmp_path):
    chords, spans = np.array([0.3, 0.2, 0.1]), [0, 0.5, 1.5]
    gaps = [0, 1e-4, 0]  # so that faces narrow to nothing
    ribs = map(solids.Rib, map(section, gaps), chords, spans, [0, 0.05, 0.2])
    inner, outer = chords[:-1], chords[1:]
    expected = area(0) * (inner**2 + inner * outer + outer**2) @ np.diff(spans) / 3
    assert volume(solids.step_bytes(list(ribs), "wing"), tmp_path) == pytest.approx(expected, 1e-3)


def test_a_station_scales_all_reynolds_numbers_and_replaces_the_thickness():
    points = [{"name": "a", "cl": 1, "reynolds": 2e5}, {"name": "b", "cl": 0.25, "reynolds": 4e5}]
    brief = rdd.amended(rdd.Brief(domain="airfoil", points=points), require=["thickness>=0.1"])
    stations = [
        {"span": 0, "chord": 0.2, "reynolds": 3e5},
        {"span": 1, "chord": 0.1, "thickness": 0.08},
    ]
    root, tip = Wings().briefs(brief, stations)

    assert [p.reynolds for p in (*root.points, *tip.points)] == [3e5, 6e5, 1e5, 2e5]
    assert root.limits and not tip.limits and tip.targets == {"thickness": 0.08}


def test_a_family_steps_from_each_section_to_the_next(tmp_path, monkeypatch):
    def sample(brief, effort, **options):  # in place of the long search
        return rdd.generate(brief, candidates=4, **options)

    monkeypatch.setattr(family, "optimize", sample)
    along = {"span": [0, 1], "chord": 0.2, "thickness": [0.12, 0.1], "reynolds": [2e6, 2e5]}
    brief = rdd.amended("airfoil", require=["cd<=0.01", "cm>=-0.2"])
    made = rdd.family(brief, along=along, count=8, verify=0, out=tmp_path / "wing")
    tip = rdd.load(tmp_path / "wing" / "station-2")
    shapes = [np.loadtxt(tmp_path / "wing" / f"station-{n}.dat", skiprows=1) for n in (1, 2)]
    mean_area = np.mean([-np.trapezoid(y, x) for x, y in map(np.transpose, shapes)])

    drag, moment = tip.problem.brief.limits[:2]
    assert drag.max > 0.013 and moment.min == -0.2  # friction alone is over half as much again
    root_line, tip_line = made.verdicts()
    moved = f"cd ≤ {drag.max:g} in place of 0.01"
    assert moved in tip_line and moved.encode() in made.files["stations.csv"]
    assert not made.table["moved"][0] and "moved" not in root_line and "cm ≥" not in tip_line
    assert tip.problem.brief.start.name == "station-1" and made.table["distance"][1] < 0.01
    assert [run.table["thickness"][0] for run in made.runs] == pytest.approx([0.12, 0.1], abs=5e-4)
    assert volume(made.files["wing.step"], tmp_path) == pytest.approx(mean_area * 0.04, rel=1e-3)


@pytest.mark.parametrize(
    ("along", "cause"),
    [
        ({"span": [0, 1, 2], "chord": [1, 0.5]}, "chord has 2"),
        ({"span": [1, 0], "chord": 1}, "must rise"),
        ({"reynolds": [1e5, 2e5]}, "span and the chord"),
        ({"span": 0, "chord": 1}, "from 2"),
        ({"span": [0, 1], "chord": [1000, 0.01]}, "reynolds"),
    ],
)
def test_stations_that_make_no_sense_are_refused_before_the_search(along, cause):
    with pytest.raises(InputError, match=cause):
        rdd.family("airfoil", along=along)
