"""`optimize` against real ships, with every figure by the panel method at its fine resolution.

    python benchmarks/ships.py FOLDER [CASE ...]

FOLDER holds kcs.stl, kvlcc2.stl, dtmb5415.stl and dsyhs01.stl, in metres.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from common import arguments, cpu_seconds, seeds, show

import rdd_core as rdd
from rdd_core.hydro.conditions import Service, speed_of
from rdd_core.hydro.export import stl_bytes
from rdd_core.hydro.lines import deck_edge
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.mesh import Mesh, X, Y
from rdd_core.hydro.nets import net_mesh
from rdd_core.hydro.reading import read_hull
from rdd_core.hydro.resistance import FINE, resistance
from rdd_core.hydro.vessel import Vessel
from rdd_core.search.diversity import distinct
from rdd_core.workflow import briefs

MODEL_5415 = 5.72 / 142
BASIN = {"density": 998.5, "viscosity": 1.09e-6, "allowance": 0}
# A case: its real hull, that hull's scale and draft, the preset, and the conditions.
CASES = {
    "from-5415": ("dtmb5415", MODEL_5415, 6.15, None, {"froude": 0.28, "band": 0} | BASIN),
    "from-kcs": ("kcs", 1, 10.8, None, {"knots": 24}),
    "like-kcs": ("kcs", 1, 10.8, "container-ship", {"knots": 24}),
    "like-kvlcc2": ("kvlcc2", 1, 20.8, "tanker", {"knots": 15.5}),
    "like-5415": ("dtmb5415", 1, 6.15, "cutter", {"speed": 10.45}),
    "like-delft": ("dsyhs01", 6.25, 0.127, "yacht", {"speed": 3.47}),
}
# The 5415's benchmark keeps the length, the displacement and the dome, and says nothing of KM.
BENCHMARK_LIMITS = ["km_ratio>=0", "waterplane_ratio>=0", "propeller_ratio>=0"]
BENCHMARK_DISTANCE = 2.0 * MODEL_5415
WITH_RUDDER = ("kcs", "kvlcc2")
GOOD = 0.03


def real_ship(folder, case):
    name, scale, draft = CASES[case][:3]
    mesh = read_hull(Path(folder, f"{name}.stl")).mesh
    if CASES[case][3] and name in WITH_RUDDER:  # a type has none, so it must not be charged one
        mesh = net_mesh(loft_net(mesh))
    return Vessel(name, Mesh(scale * mesh.vertices, mesh.faces), scale * draft)


def brief_of(case, real):
    preset, conditions = CASES[case][3:]
    if preset:
        length, beam, _ = real.mesh.size
        sizes = {"length": length, "beam": beam, "depth": real.depth, "draft": real.draft}
        sizes["volume"] = real.hydrostatics.volume
        targets = {name: float(value) for name, value in sizes.items()}
        return rdd.amended(preset, targets=targets, conditions=conditions)
    brief, distance = rdd.amended("ship", conditions=conditions | {"draft": real.draft}), None
    if case == "from-5415":
        beam = real.hydrostatics.waterline_beam
        within = [f"waterline_beam>={0.95 * beam}", f"waterline_beam<={1.05 * beam}"]
        brief = rdd.amended(brief, require=BENCHMARK_LIMITS + within, conditions={"freeze_dome": 1})
        distance = BENCHMARK_DISTANCE
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"{real.name}.stl")).write_bytes(stl_bytes(real.mesh))
        return briefs.started(brief, path, distance)


def fine(vessel, speeds, service):
    flows = resistance(
        vessel.mesh,
        vessel.draft,
        speeds,
        water=service.water,
        allowance=service.allowance,
        resolution=FINE,
    )
    return np.array([flow.total for flow in flows])


def deck_area(vessel):
    edge = deck_edge(vessel.mesh)
    return 2 * abs(np.trapezoid(edge[:, Y], edge[:, X]))


def distinct_good(run):
    """How many designs that meet the brief are within 3% of the best estimate, and distinct."""
    table, domain = run.table[run.table["feasible"]], run.problem.domain
    table = table[table["estimate"] <= (1 + GOOD) * table["estimate"].min()]
    x = torch.tensor(run.designs(table.sort_values("estimate").index).parameters)
    return len(distinct(domain.signature(x), domain.distinct))


def measure(folder, case, seed, options):
    real = real_ship(folder, case)
    began = cpu_seconds()
    out = options.out and Path(options.out, f"{case}-{seed}")
    run = rdd.optimize(brief_of(case, real), seed=seed, verify=options.verify, out=out)
    seconds, brief, best = cpu_seconds() - began, run.problem.brief, run.table.iloc[0]
    found = run.problem.domain.views().vessel(run.designs([0]).parameters[0], brief, case)
    speed = speed_of(brief.points[0].conditions, real.hydrostatics.lwl)
    shares = [1, 0.9, 1.1] if case == "from-kcs" else [1]
    speeds, service = speed * np.array(shares), Service.of(brief.settings)
    changes = fine(found, speeds, service) / fine(real, speeds, service) - 1
    ours, theirs, start = found.hydrostatics, real.hydrostatics, run.record.start
    return {
        "Case": case,
        "At the speed": f"{changes[0]:+.1%}",
        "10% under, over": ", ".join(f"{change:+.1%}" for change in changes[1:]),
        "Objective claimed": f"{best['estimate'] / start.estimate - 1:+.1%}" if start else "",
        "Verified": f"{best['objective'] / start.objective - 1:+.1%}" if start else "",
        "Estimate's error": f"{best['estimate'] / best['objective'] - 1:+.1%}",
        "Waterplane": f"{ours.waterplane_area / theirs.waterplane_area:.0%}",
        "KM": f"{ours.km / theirs.km:.0%}",
        "Deck": f"{deck_area(found) / deck_area(real):.0%}",
        "Meet the brief": f"{run.table['feasible'].mean():.0%}",
        "Distinct": distinct_good(run),
        "CPU s": round(seconds),
    }


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("folder")
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--verify", type=int, default=20, help="as for `rdd optimize`")
    parser.add_argument("--out", help="a folder to keep the runs in")
    options = parser.parse_args()
    chosen = seeds(options)
    for case in options.cases:
        rows = [measure(options.folder, case, seed, options) for seed in chosen]
        show("Resistance against the real hull's", rows)
