"""Polars, read back as the programs that take them do; and a reference beside a run."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import dataset, geometry, polar_files, sweeps, xfoil
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.cli import main
from rdd_core.errors import InputError
from rdd_core.results import comparing
from rdd_core.workflow.briefs import find_design
from tests.airfoil.test_xfoil import needs_xfoil, outline

SHORT = {"angle_min": -2, "angle_max": 4, "angle_step": 2}


@pytest.fixture(scope="module")
def polars():
    return rdd.polar("e387", conditions=SHORT | {"reynolds": [460_000, 202_500], "ncrit": 8})


def direct_drag(points, flow, **place):
    with xfoil.started() as program:
        return sweeps.solve(program, points, flow, **place)[xfoil.CD]


@needs_xfoil
def test_a_polar_is_of_the_files_own_points_and_near_the_wind_tunnel(polars):
    files = polar_files.write(polars, "csv")
    table = pd.read_csv(io.BytesIO(files["E387_Re460000_Ncrit8.csv"])).set_index("angle")
    own, flow = outline("e387"), Flow(4.6e5, 0.01, 8)
    fit = geometry.outlines(geometry.fit(own)[0][None])[0]

    assert table.index.tolist() == [-2, 0, 2, 4] and set(table["reynolds"]) == {460_000}
    assert table["cd"][-2] == pytest.approx(direct_drag(own, flow, angle=-2), abs=1e-5)
    assert table["cd"][-2] != pytest.approx(direct_drag(fit, flow, angle=-2), abs=1e-5)
    # McGhee, Walker and Millard measured about 0.39 and 0.007 at 0°.
    assert_allclose(table.loc[0, ["cl", "cd"]].astype(float), [0.39, 0.007], rtol=0.15)


@needs_xfoil
def test_the_xfoil_file_has_its_header_where_xflr5_looks(polars):
    (data,) = polar_files.write(polars[1:], "xfoil").values()
    _, name, kind, trips, air, _, _, *rows = filter(str.strip, data.decode().splitlines())

    assert (name[22:].strip(), int(kind[:2]), int(kind[2:4])) == ("E387", 1, 1)
    assert (float(trips[9:15]), float(trips[28:34])) == (1, 1)
    assert (float(air[8:14]), float(air[24:34]), float(air[52:60])) == (0.01, 0.2025, 8)
    columns = ["angle", "cl", "cd", "cd_pressure", "cm", "transition_upper", "transition_lower"]
    assert_allclose(np.loadtxt(rows), polars[1].table[columns])


@needs_xfoil
def test_the_aerodyn_file_has_rising_tables_that_close_the_circle(polars):
    (data,) = polar_files.write(polars, "aerodyn").values()
    lines = (words for line in data.decode().splitlines() if (words := line.split("!")[0].split()))

    def entry(name):
        value, found = next(lines)
        assert found == name
        return value

    *_, count = map(entry, ["InterpOrd", "NonDimArea", "NumCoords", "BL_file", "NumTabs"])
    assert count == "2"
    for polar in polars[::-1]:
        reynolds, _, _, rows = map(entry, ["Re", "UserProp", "InclUAdata", "NumAlf"])
        table = np.array([next(lines) for _ in range(int(rows))], float)
        assert float(reynolds) * 1e6 == pytest.approx(polar.conditions["reynolds"])
        assert (np.diff(table[:, 0]) > 0).all() and (table[:, 2] > 0).all()
        assert table[[0, -1], 0].tolist() == [-180, 180] and (table[0, 1:] == table[-1, 1:]).all()
        assert_allclose(table[abs(table[:, 0]) < 5], polar.table[["angle", "cl", "cd", "cm"]])
    assert next(lines, None) is None


def test_the_extrapolation_leaves_the_polar_smoothly_and_is_a_flat_plate_broadside():
    ends = {"angle": [-13.9, 18.9], "cl": [-0.9, 1.3], "cd": [0.05, 0.09], "cm": [-0.03, -0.05]}
    table = pd.DataFrame(polar_files.full_circle(pd.DataFrame(ends))).set_index(0)
    drag = polar_files.BROADSIDE_DRAG

    assert_allclose(table.loc[[-15, 20]], table.loc[[-13.9, 18.9]], atol=0.05)
    assert_allclose(table.loc[[-90, 90]], [[0, drag, drag / 4], [0, drag, -drag / 4]], atol=1e-4)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "reynolds=250,000"], "reynolds = 250"),
        (["--set", "cl=1"], "'cl'"),
        (["--set", "angle_min=20"], "angle_max"),
        (["--set", "angle_step=1,2"], "one angle_step"),
        (["--format", "pdf"], "aerodyn"),
    ],
)
def test_a_bad_polar_is_refused_and_writes_nothing(words, cause, tmp_path, capsys):
    assert main(["polar", "e387", *words, "--out", str(tmp_path / "out")]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


@needs_xfoil
def test_a_reference_is_verified_on_its_own_points_and_outlives_its_file(tmp_path):
    file = tmp_path / "mine.dat"
    file.write_bytes(dataset.library_files()["e387"].read_bytes())
    brief = rdd.amended("airfoil", minimize=["cd"], require=["thickness>=0.1"])
    brief = rdd.amended(brief, conditions={"cl": 0.8, "reynolds": 4.6e5, "band": 0})
    run = rdd.generate(brief, count=2, candidates=2, verify=1, against=file, out=tmp_path / "run")
    file.unlink()
    reference, drag = run.record.reference, direct_drag(outline("e387"), Flow(4.6e5, 0.01), cl=0.8)
    designs = find_design(registry.find("airfoil"), "e387")

    assert reference.solver == "XFOIL" and reference.figures["objective"] == pytest.approx(drag)
    assert "thickness" in reference.unmet and "E387" in run.verdict()
    assert comparing.evaluate(run.problem, designs, verify=True).table["cd"][0] == pytest.approx(
        drag
    )
    assert rdd.repeat(tmp_path / "run").record.reference == reference
    assert b"Reference: E387" in rdd.report(tmp_path / "run")

    (polar,) = rdd.polar(tmp_path / "run", conditions={"angle_min": 2, "angle_max": 3})
    assert (polar.name, polar.conditions["reynolds"]) == ("rank-001", 4.6e5)


def test_an_unknown_reference_is_refused_before_the_search():
    with pytest.raises(InputError, match="e387"):
        rdd.optimize("glider", against="e387x")
