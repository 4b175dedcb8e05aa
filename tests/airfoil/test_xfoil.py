"""XFOIL itself where it is installed, and stand-ins for the ways in which it fails."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.airfoil import dataset, geometry, sweeps, verification, xfoil
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.points import OperatingPoint
from rdd_core.airfoil.reading import read_outline
from rdd_core.formats.files import Upload, gather

needs_xfoil = pytest.mark.skipif(not xfoil.installed(), reason="XFOIL is not on PATH")


def outline(name):
    return read_outline(*gather([dataset.library_files()[name]])).points


def verified(name, points, *wanted):
    own = outline(name)
    return verification.verify(geometry.fit(own)[0][None], points, wanted, [own])


@pytest.fixture(scope="module")
def program():
    with xfoil.started() as running:
        yield running


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a shell script on PATH as `xfoil`."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")

    def install(script):
        (tmp_path / "xfoil").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "xfoil").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        return xfoil.Xfoil(None)

    return install


# As XFOIL 6.97 writes them: fewer columns in the polar, and y between x and Cp.
ONE_POINT = """
printf '  alpha CL CD CDp CM Top_Xtr Bot_Xtr\\n ---- ----\\n 2.0 0.4 0.006 0.001 -0.05 0.5 0.9\\n' > polar.txt
printf 'section\\n Alfa = 2.0 Re = 1e6\\n# x y Cp\\n1.0 0.001 0.2\\n0.5 0.06 -0.7\\n' > cp.txt
echo ' Cm = -0.05  CD = 0.006  =>  CDf =  0.00400  CDp = 0.00200'
echo ' Point written to save file  polar.txt'
"""  # noqa: E501


def test_another_builds_columns_are_found_by_their_titles(stand_in):
    rows, pressures = stand_in(ONE_POINT).polar(outline("e387"), Flow(), ["alfa 2"])
    assert_allclose(rows, [[2, 0.4, 0.006, -0.05, 0.5, 0.9, np.nan, 0.002]])
    assert_allclose(pressures, [[1, 0.2], [0.5, -0.7]])


def test_waiting_for_the_processor_is_no_failure_but_an_endless_loop_is(stand_in, monkeypatch):
    monkeypatch.setattr(xfoil, "_ITERATION_SECONDS", 0.1)
    monkeypatch.setattr(xfoil, "_WATCH_SECONDS", 0.02)
    program = stand_in(f"sleep 0.5\n{ONE_POINT}\nwhile :; do :; done")
    first, second = program.march(outline("e387"), Flow(), ["alfa 2", "alfa 3"])
    assert first[xfoil.CL] == 0.4 and second is None


def test_a_program_that_cannot_run_is_not_blamed_on_the_section(stand_in, monkeypatch):
    stand_in("echo ' Cannot open display...aborting'; exit 1")
    monkeypatch.setattr(xfoil.shutil, "which", {"xfoil": "xfoil"}.get)
    found = verified("e387", [OperatingPoint(Flow())], "cd")
    assert "Cannot open display" in found.failures[0] and "Xvfb" in found.failures[0]


@needs_xfoil
def test_the_stall_and_its_margin_are_xfoils_own():
    point = OperatingPoint(Flow(3e6, 0.3), angle=4)
    found = verified("naca0012", [point], "stall_margin").metrics
    assert found["cl_max"].item() == pytest.approx(1.47, abs=0.03)
    assert found["stall_margin"].item() == pytest.approx(10, abs=0.5)


@needs_xfoil
@pytest.mark.parametrize(("name", "angle"), [("naca4412", 6), ("naca0012", -12)])
def test_a_trip_ahead_of_the_stagnation_point_still_trips_its_side(program, name, angle):
    row = sweeps.solve(program, outline(name), Flow(3e6, 0, 9, 0, 0), angle=angle)
    assert max(row[xfoil.TRANSITION_UPPER], row[xfoil.TRANSITION_LOWER]) < 0.1
    if name == "naca4412":  # 0.0107 with the lower side free
        assert row[xfoil.CD] == pytest.approx(0.0119, rel=0.02)


@needs_xfoil
def test_a_tripped_sweep_reaches_the_stall(program):
    cl_max, _ = sweeps.stall(program, outline("naca0012"), Flow(3e6, 0, 9, 0.02, 0.02))
    assert 1.4 < cl_max < 1.8


@needs_xfoil
def test_a_flap_adds_the_lift_of_thin_airfoil_theory_and_a_band_spans_its_edges():
    flow = Flow(6e6)
    points = [
        OperatingPoint(flow, flap=4),
        OperatingPoint(flow, band=0.22),
        OperatingPoint(flow, 2),
    ]
    found = {k: v.numpy() for k, v in verified("naca0012", points, "band_cd").metrics.items()}
    (flapped, _, at_two), (_, centre, edge) = found["cl"][0], found["cd"][0]
    # Glauert: a quarter-chord flap is worth 0.609 of its angle. The boundary layer takes a little.
    assert flapped / at_two / 2 == pytest.approx(0.609, abs=0.05)
    assert found["band_cd"][0, 1] == pytest.approx((centre + edge) / 2, rel=0.005)
    assert found["cp_min"][0, 1] == pytest.approx(-0.41, abs=0.01)  # Abbott and von Doenhoff


@pytest.mark.parametrize(
    ("drags", "counted", "known"),
    [
        ((0.0100, 0.0102, 0.5), 0.0100, 0.0100),
        ((0.0110, 0.0100, 0.0101), 0.0110, 0.0110),
        ((0.0090, 0.0100, 0.0101), 0.0100, 0.0100),
        ((0.0090, 0.0100, 0.0110), np.nan, 0.0095),
    ],
)
def test_a_drag_counts_once_a_finer_panelling_confirms_it(drags, counted, known, monkeypatch):
    def solve(*_, panels, **__):
        drag = dict(zip((160, 200, 260), drags, strict=True))[panels]
        return np.array([0, 0.5, drag, 0, 1, 1, -1, 0])

    monkeypatch.setattr(sweeps, "solve", solve)
    monkeypatch.setattr(xfoil.shutil, "which", {"xfoil": "xfoil"}.get)
    monkeypatch.setattr(verification, "_solved", {})
    found = verified("e387", [OperatingPoint(Flow())], "cd")

    assert_allclose(
        [found.metrics["cd"].item(), found.unconfirmed["cd"].item()], [counted, known], 1e-6
    )
    assert bool(found.failures[0]) == np.isnan(counted)


class Fragile:
    """A solver of CL = α/10 that fails on steps of over 0.4° to `hard`, and always at `never`."""

    def __init__(self, hard=(), never=()):
        self.hard, self.never = hard, never

    def march(self, outline, flow, steps, panels):
        before = 0
        for angle in (float(step.split()[1]) for step in steps):
            fails = angle in self.never or (angle in self.hard and abs(angle - before) > 0.4)
            yield None if fails else np.r_[angle, angle / 10, np.ones(len(xfoil.COLUMNS) - 2)]
            before = angle


def test_a_sweep_creeps_up_on_hard_angles_and_steps_over_hopeless_ones():
    rows = sweeps.sweep(Fragile(hard=(-3, 4, 5), never=(0, 7, 8)), None, Flow(), range(-5, 12))
    assert rows[:, xfoil.ANGLE].tolist() == [a for a in range(-5, 12) if a not in (0, 7, 8)]


@pytest.mark.parametrize(
    ("missing", "expected"), [((), 2.4), ((5, 6), 2.4), ((10, 11), None), (range(10, 15), None)]
)
def test_the_last_lift_before_a_gap_is_not_taken_for_the_greatest(missing, expected):
    lift = [*np.linspace(1.19, 2.4, 12), 2.0, 1.9, 1.8]
    rows = np.delete(np.c_[np.arange(15), lift], list(missing), axis=0)
    found = sweeps.peak(rows)
    assert (found and found[0]) == expected


@pytest.mark.parametrize(
    "closing",
    ["L.E. radius: 1.58", "L. E. radius: 1.58\nSlope of radius through L.E.: 0.10", "r = 1.58"],
)
def test_a_naca_reports_closing_lines_are_not_points(closing):
    x = np.array([0, 1.25, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100])
    y = 1.5 * np.sqrt(x) * (1 - x / 102)
    table = "\n".join(f"{a} {b:.2f} {-b:.2f}" for a, b in zip(x, y, strict=True))
    clean, closed = (read_outline(Upload("a.txt", f"{table}\n{s}".encode())) for s in ("", closing))
    assert_allclose(closed.points, clean.points)
