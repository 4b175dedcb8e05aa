"""What `rdd optimize PRESET` gives with its defaults, against each preset's published figures."""

import io
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import trimesh
from common import SHIP_D, arguments, cpu_seconds, seeds, show

import rdd_core as rdd
from rdd_core.airfoil import dataset, sweeps, xfoil
from rdd_core.airfoil.points import operating_points
from rdd_core.airfoil.reading import read_outline
from rdd_core.domain import Fidelity
from rdd_core.formats.files import gather
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro.export import stl_bytes
from rdd_core.search.diversity import distinct

COUNTS = {"airfoil-paper": 500, "hull-paper": 300}
SANDIA_FRONT = {136: 120.9, 177: 117.8, 202: 116.1, 234: 112.2, 249: 109.4}


def distinct_among(run, chosen):
    domain, rows = run.problem.domain, np.flatnonzero(chosen & run.table["feasible"])
    x = torch.tensor(run.designs(rows).parameters)
    return len(distinct(domain.signature(x), domain.distinct))


def airfoil_paper(run):
    """The top 20 are run again here, from their exported files."""
    (point,) = operating_points(run.problem.brief)
    outlines = [np.loadtxt(io.BytesIO(d), skiprows=1) for d in rdd.export(run, top=20).values()]
    with xfoil.started() as program:
        polars = [
            [program.polar(o, point.flow, ["alfa 0"], n)[0] for n in (160, 200)] for o in outlines
        ]
    ld = np.array([[p[0, 1] / p[0, 2] if len(p) else np.nan for p in pair] for pair in polars])
    return {
        "median of the top 20": np.median(ld[:, 0]),
        "of those, cold start and within 3%": (abs(ld[:, 1] / ld[:, 0] - 1) < 0.03).sum(),
        "distinct and above the training best": distinct_among(
            run, run.table["estimate"] > run.record.training.best
        ),
    }


def human_powered_aircraft(run):
    points, outline = (
        run.problem.brief.points,
        read_outline(*gather([dataset.library_files()["dae11"]])),
    )
    with xfoil.started() as program:
        drags = [
            sweeps.solve(program, outline.points, point.flow, cl=point.cl)[xfoil.CD]
            for point in operating_points(run.problem.brief)
        ]
    dae11 = np.average(drags, weights=[point.weight for point in points])
    return {"DAE-11": dae11, "under DAE-11 [%]": 100 * (1 - run.table["objective"][0] / dae11)}


def glider(run):
    return run.table.loc[0, ["ld@cruise", "ld@thermal", "cd@fast", "thickness"]].to_dict()


def wind_turbine(run):
    table = run.table[run.table["feasible"] & (run.table["verification"] == "verified")]
    table = table.sort_values("ld@clean")
    rough = table["ld@rough"][::-1].cummax()[::-1]
    return {
        f"rough L/D at clean {clean} (published {published})": np.interp(
            clean, table["ld@clean"], rough, right=np.nan
        )
        for clean, published in SANDIA_FRONT.items()
    }


def hull_paper(run):
    problem, objective = run.problem, run.table["objective"]
    drawn = torch.tensor(random_hulls(30_000, np.random.default_rng(run.record.seed)))
    values = problem.measure(drawn, Fidelity.FAST)
    return {
        "best of 30,000 random (coarse)": problem.objective(values)[problem.feasible(values)]
        .min()
        .item(),
        "distinct within 10% of the best": distinct_among(run, objective < 1.1 * objective[0]),
    }


def on_the_stl(run):
    """The worst miss of the brief's sizes, on every fifth design's mesh."""
    targets, misses = run.problem.brief.targets, []
    for hull in run.designs(np.flatnonzero(run.table["feasible"])[::5]).parameters:
        mesh = trimesh.load(io.BytesIO(stl_bytes(hull_mesh(hull))), "stl")
        below = trimesh.intersections.slice_faces_plane(
            mesh.vertices, mesh.faces, np.array([0, 0, -1.0]), np.array([0, 0, targets["draft"]])
        )
        # Tetrahedra from a point on the waterplane, to which the open top adds nothing.
        volume = np.linalg.det((below[0] - [0, 0, targets["draft"]])[below[1]]).sum() / 6
        asked = [targets[name] for name in ("length", "beam", "depth", "volume")]
        misses.append(100 * abs(np.append(mesh.extents, volume) / asked - 1))
    worst = np.max(misses, 0)
    return {"STL: worst dimension [%]": worst[:3].max(), "STL: worst volume [%]": worst[3]}


CHECKS = {
    "airfoil-paper": airfoil_paper,
    "human-powered-aircraft": human_powered_aircraft,
    "glider": glider,
    "wind-turbine": wind_turbine,
    "hull-paper": hull_paper,
}


def figures(name, seed, keep):
    began, cpu = time.perf_counter(), cpu_seconds()
    out = keep and keep / f"{name}-{seed}"
    run = rdd.optimize(name, count=COUNTS.get(name, 200), seed=seed, out=out)
    return {
        "seconds": time.perf_counter() - began,
        "processor seconds": cpu_seconds() - cpu,
        "meet the brief [%]": 100 * run.table["feasible"].mean(),
        f"best ({run.table['solver'][0]})": run.table["objective"][0],
        f"median ({run.problem.domain.solvers[Fidelity.FINAL]})": run.table["estimate"].median(),
    } | CHECKS.get(name, on_the_stl)(run)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("presets", nargs="*", default=[*CHECKS, *sorted(SHIP_D.values())])
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    chosen = seeds(options)
    for name in options.presets:
        rows = []
        for seed in chosen:
            rows.append(figures(name, seed, options.keep))
            print(name, seed, *(f"{value:.5g}" for value in rows[-1].values()), flush=True)
        found = pd.DataFrame(rows).astype(float)
        show(name, found.agg(["min", "median", "max"], skipna=False).T.reset_index(names="Figure"))
