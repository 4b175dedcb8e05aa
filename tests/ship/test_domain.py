"""Ships as a domain: what briefs mean, how true the guide is, and starting from a user's hull."""

import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from trimesh import Trimesh

import rdd_core as rdd
from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.cli import main
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import X, Z
from rdd_core.hydro.reading import read_hull
from rdd_core.hydro.resistance import COARSE
from rdd_core.hydro.water import KNOT
from rdd_core.ship import store
from rdd_core.ship.briefs import frame_of
from rdd_core.ship.designs import SHAPE, Frame, joined, space_of, usual_frame
from rdd_core.ship.duty import Duty
from rdd_core.ship.guide import solve
from rdd_core.simulation.simulators import Command
from rdd_core.views import Designs
from rdd_core.workflow import briefs
from rdd_core.workflow.export import export_designs

SHIPS = registry.find("ship")
PARENT = np.zeros(len(SHAPE))
PRESETS = ("container-ship", "tanker", "cutter", "workboat", "yacht", "kayak")


def conformed(problem, count):
    return problem.conform(torch.tensor(SHIPS.dataset().parameters[:count]).float())


def parent_figures(brief, *columns):
    problem = briefs.as_problem(brief)
    x = torch.tensor(joined(PARENT[None], frame_of(problem.brief))).float()
    return {name: v.item() for name, v in problem.measure(x, Fidelity.FINAL, columns).items()}


@pytest.mark.parametrize("name", PRESETS)
def test_a_presets_hulls_have_its_size_and_its_parent_meets_it(name):
    problem = briefs.as_problem(name)
    targets, design = problem.brief.targets, conformed(problem, 1)[0].numpy()
    vessel = SHIPS.views().vessel(design, problem.brief, "")
    found = *vessel.mesh.size[:2], vessel.depth, vessel.hydrostatics.volume
    assert_allclose(found, [targets[n] for n in ("length", "beam", "depth", "volume")], rtol=0.01)
    parent = parent_figures(name, *(bound.column for bound in problem.bounds))
    assert all(bound.slack(parent) >= 0 for bound in problem.bounds)
    assert ("imo_margin" in parent) == (targets["length"] >= 24)


def test_tonnes_replace_a_presets_volume_in_the_briefs_water():
    brief = rdd.amended("tanker", targets={"displacement": 125e3}, conditions={"density": 1000})
    assert parent_figures(brief, "volume")["volume"] == pytest.approx(125e3, rel=1e-3)


def test_open_dimensions_follow_the_type_within_any_limits():
    asked = Brief(domain="ship", locked={"type": "tanker"}, targets={"displacement": 60_000})
    usual, frame = usual_frame("tanker"), frame_of(asked)
    assert frame.length / frame.beam == pytest.approx(usual.length / usual.beam)
    narrow = parent_figures(rdd.amended(asked, require=["beam<=32.2"]), "beam", "displacement")
    assert 32.19 < narrow["beam"] <= 32.2 < frame.beam
    assert narrow["displacement"] == pytest.approx(60_000, rel=1e-3)


def test_dimensions_leave_a_ship_its_objective_and_a_stated_lcb_frees_it_of_the_parents():
    asked = Brief(domain="ship", targets={"length": 200})
    usual = briefs.as_problem(asked)
    assert [goal.metric for goal in usual.brief.objectives] == ["band_resistance"]
    assert [b.level for b in usual.bounds if b.column == "lcb_shift"] == [-1, 1]
    assert "lcb_shift" not in briefs.as_problem(rdd.amended(asked, targets={"lcb": -3})).columns
    assert not briefs.as_problem(rdd.amended(asked, targets={"power": 1e7})).brief.objectives


def test_a_ballast_point_has_its_own_stability():
    points = [{"name": "laden", "knots": 15}, {"name": "light", "knots": 16, "draft": 7, "trim": 2}]
    brief = rdd.amended(briefs.as_brief("tanker").changed(points=points), conditions={"kg": 12})
    found, mesh = (
        parent_figures(brief, "gm@laden", "gm@light"),
        space_of(frame_of(brief)).mesh(PARENT),
    )
    exact = [hydrostatics(mesh, 14.8).km - 12, hydrostatics(mesh, 7, 2).km - 12]
    assert_allclose([*found.values()], exact, rtol=0.01)


def test_the_band_is_the_mean_coefficient_of_three_speeds():
    brief = briefs.as_brief("cutter")
    duty = Duty.of(brief, space_of(frame_of(brief)))
    speeds = duty.loadings[0].speed * duty.shares
    assert_allclose(sorted(speeds / KNOT), [25.2, 28, 30.8])
    force = speeds[None, None] ** 2 * np.array([1, 3, 5])
    found = duty.figures(force, force, force)
    assert found["band_resistance"] / found["resistance"] == pytest.approx(0.5 + 3 / 4 + 5 / 4)
    assert found["slow_resistance"] == pytest.approx(3 * (25.2 * KNOT) ** 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"targets": {"length": 30}}, "length / beam"),
        ({"targets": {"draft": 31}}, "less than the depth"),
        ({"targets": {"volume": 1000}}, "volume"),
        ({"targets": {"beam": -1}}, "above 0"),
        ({"conditions": {"knots": 150}}, "Froude"),
        ({"conditions": {"froude": 0.79}}, "band"),
        ({"conditions": {"draft": 35}}, "awash"),
        ({"conditions": {"freeze_bow": 1}}, "--start"),
        ({"locked": {"type": "submarine"}}, "submarine"),
        ({"locked": {"bulb_length": 7}}, "-1 to 1"),
        ({"locked": {"parent_beam": 40}}, "parent_beam"),
    ],
)
def test_a_brief_that_cannot_be_drawn_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        briefs.as_problem(rdd.amended("container-ship", **change))


@pytest.fixture(scope="module")
def cutter(tmp_path_factory):
    """A user's hull, in millimetres, and the options that start from it with its stern frozen."""
    mesh = space_of(usual_frame("patrol")).mesh(PARENT, 1)
    path = tmp_path_factory.mktemp("own") / "cutter.stl"
    Trimesh(1000 * mesh.vertices, mesh.faces).export(path)
    return path, {"unit": 0.001, "draft": 4.8, "knots": 22, "band": 0, "freeze_afterbody": 1}


@pytest.fixture(scope="module")
def improved(cutter, tmp_path_factory):
    folder, (path, conditions) = tmp_path_factory.mktemp("run"), cutter
    sets = [word for item in conditions.items() for word in ("--set", "{}={}".format(*item))]
    words = ["optimize", "ship", "--start", str(path), "--distance", "0.6", *sets]
    assert main([*words, "-n", "4", "--effort", "0.1", "--verify", "1", "--out", str(folder)]) == 0
    return folder


def test_a_start_is_improved_by_about_what_is_claimed(improved):
    run = rdd.load(improved)
    best, start = run.table.iloc[0], run.record.start
    assert run.table["feasible"].all() and best["verification"] == "verified"
    verified, claimed = best["objective"] / start.objective, best["estimate"] / start.estimate
    assert verified < 0.99 and claimed == pytest.approx(verified, abs=0.02)


def test_a_started_run_exports_anywhere_and_keeps_what_it_must(improved, tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    store.load.cache_clear()
    space_of.cache_clear()
    run = rdd.load(improved)
    ((name, data),) = rdd.export(run, top=1).items()
    frame, shape = Frame.of(design := run.designs([0]).parameters[0]), design[: len(SHAPE)]
    before, after = space_of(frame).mesh(PARENT), space_of(frame).mesh(shape)
    exported = read_hull(Upload(name, data)).mesh
    assert_allclose(exported.size, before.size, rtol=0.002)
    assert hydrostatics(exported, 4.8).volume == pytest.approx(frame.volume, rel=0.004)

    moves = np.linalg.norm(after.vertices - before.vertices, axis=1)
    x, z = before.vertices[:, X], before.vertices[:, Z]
    assert moves.max() > 0.1 and not moves[(x > 61) | (z > frame.depth)].any()
    assert 0.1 < run.table["distance"][0] <= 0.6
    assert "Moved outward" in SHIPS.views().change_scene(run.designs([0]), run.record.brief).page


@pytest.mark.parametrize("format", ["stl", "offsets"])
def test_an_export_at_another_length_reads_back_to_scale(format):
    design = conformed(briefs.as_problem("cutter"), 1).double().numpy()
    files = export_designs("ship", Designs(["model"], design), format, {"length": 12.7})
    mesh = read_hull(Upload(*files.popitem())).mesh
    assert mesh.size[X] == pytest.approx(12.7, rel=0.005)
    assert hydrostatics(mesh, 0.48).volume == pytest.approx(4.488, rel=0.01)


def test_a_start_needs_its_draft_and_the_regions_that_it_freezes(cutter):
    path, conditions = cutter
    with pytest.raises(InputError, match="draft"):
        briefs.started(rdd.amended("ship", conditions={"unit": 0.001}), path)
    with pytest.raises(InputError, match="dome"):
        briefs.started(rdd.amended("ship", conditions=conditions | {"freeze_dome": 1}), path)


def test_the_guide_follows_the_solver_and_the_geometry():
    problem = briefs.as_problem("ship")
    x, space = conformed(problem, 4), space_of(frame_of(problem.brief))
    quick, exact = (problem.measure(x, level) for level in (Fidelity.FAST, Fidelity.FINAL))
    for name in ("km_ratio", "waterplane_ratio", "deck_ratio"):
        assert_allclose(quick[name], exact[name], atol=0.006)
    assert (quick["band_resistance"] > exact["band_resistance"]).all()
    duty = Duty.of(problem.brief, space)
    solved = [solve(space, row[: len(SHAPE)], duty, COARSE)[0, 0, 0] for row in x.double().numpy()]
    guessed = problem.measure(x, Fidelity.FINAL, ["resistance"])["resistance"]
    assert_allclose(guessed, solved, rtol=0.04)


def test_a_simulator_is_given_each_hull_as_a_file(tmp_path):
    script = "import os, sys; print(os.path.getsize(sys.argv[1]) + len(sys.stdin.read()))"
    (tmp_path / "size.py").write_text(script)
    command = Command(f'"{sys.executable}" -S size.py {{file}}', tmp_path)
    brief = rdd.amended("ship", minimize=["size"])
    run = rdd.simulate(brief, command, budget=10, geometry="stl", out=tmp_path / "loop")
    sizes = [path.stat().st_size for path in (tmp_path / "loop" / "geometry").glob("*.stl")]
    assert len(sizes) == 10 and (run.table["size"] > min(sizes)).all()
