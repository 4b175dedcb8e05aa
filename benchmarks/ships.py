"""`optimize` against real ships, with every figure by the panel method at its fine resolution.

    python benchmarks/ships.py FOLDER [CASE ...]

FOLDER holds kcs.stl, kvlcc2.stl, dtmb5415.stl and dsyhs01.stl, in metres. The cases
named after a type are briefs drawn at random. Those without a start also try `generate`.
"""

import tempfile
from pathlib import Path

import numpy as np
import ship_search
from common import arguments, seeds, show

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
from rdd_core.hydro.water import KNOT
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.winners import random_briefs
from rdd_core.ship.winners.statement import PLACE
from rdd_core.workflow import briefs

MODEL_5415 = 5.72 / 142
BASIN = {"density": 998.5, "viscosity": 1.09e-6, "allowance": 0}
# A case: its real hull, that hull's scale and draft, the preset, and the conditions.
CASES = {
    "from-5415": ("dtmb5415", MODEL_5415, 6.15, None, {"froude": 0.28, "band": 0} | BASIN),
    "from-kcs": ("kcs", 1, 10.8, None, {"knots": 24}),
    "from-kcs-at-24": ("kcs", 1, 10.8, None, {"knots": 24}),
    "like-kcs": ("kcs", 1, 10.8, "container-ship", {"knots": 24}),
    "like-kvlcc2": ("kvlcc2", 1, 20.8, "tanker", {"knots": 15.5}),
    "like-5415": ("dtmb5415", 1, 6.15, "cutter", {"speed": 10.45}),
    "like-delft": ("dsyhs01", 6.25, 0.127, "yacht", {"speed": 3.47}),
}
# The 5415's benchmark keeps the length, the displacement and the dome, and says nothing of these.
BENCHMARK_LIMITS = ["km_ratio>=0", "waterplane_ratio>=0", "propeller_ratio>=0"]
BENCHMARK_LIMITS += ["lcb_shift>=-100", "lcb_shift<=100"]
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
    if case == "from-kcs-at-24":  # least at that speed, and no worse at the band's ends
        ends = resistance(real.mesh, real.draft, conditions["knots"] * KNOT * np.array([0.9, 1.1]))
        no_worse = [f"slow_resistance<={ends[0].total}", f"fast_resistance<={ends[1].total}"]
        brief = rdd.amended(brief, minimize=["resistance"], require=no_worse)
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


def random_brief(kind, seed):
    rng = np.random.default_rng([seed, list(TYPES).index(kind)])
    brief = random_briefs.brief_at(kind, rng.uniform(-1, 1, len(PLACE)), rng)
    return random_briefs.with_random_limits(brief, rng)


def against_real(run, real, case):
    brief, best, start = run.problem.brief, run.table.iloc[0], run.record.start
    found = run.problem.domain.views().vessel(run.designs([0]).parameters[0], brief, case)
    speed = speed_of(brief.points[0].conditions, real.hydrostatics.lwl)
    shares = [1, 0.9, 1.1] if case.startswith("from-kcs") else [1]
    speeds, service = speed * np.array(shares), Service.of(brief.settings)
    changes = fine(found, speeds, service) / fine(real, speeds, service) - 1
    ours, theirs = found.hydrostatics, real.hydrostatics
    return {
        "At the speed": f"{changes[0]:+.1%}",
        "10% under, over": ", ".join(f"{change:+.1%}" for change in changes[1:]),
        "Objective claimed": f"{best['estimate'] / start.estimate - 1:+.1%}" if start else "",
        "Verified": f"{best['objective'] / start.objective - 1:+.1%}" if start else "",
        "Waterplane": f"{ours.waterplane_area / theirs.waterplane_area:.1%}",
        "KM": f"{ours.km / theirs.km:.1%}",
        "Deck": f"{deck_area(found) / deck_area(real):.1%}",
    }


def measure(folder, case, seed, options):
    real, head = None if case in TYPES else real_ship(folder, case), {"Case": case}
    brief = brief_of(case, real) if real else random_brief(case, seed)
    out = options.out and Path(options.out, f"{case}-{seed}")
    found = ship_search.optimize(brief, seed, options.verify, out)
    run, best = found.run, found.run.table.iloc[0]
    search = {
        "Estimate's error": f"{best['estimate'] / best['objective'] - 1:+.1%}",
        "Meet the brief": f"{run.table['feasible'].mean():.0%}",
        "CPU s": round(found.seconds),
        "Outside solves": round(found.searching),
    }
    if real:
        show("Resistance against the real hull's", [head | against_real(run, real, case)])
        search["Distinct"], search["CMA-ES"] = ship_search.variety(found, seed, GOOD)
    show("The search", [head | search])
    if not run.record.start:
        show("`generate` behind `optimize`", [head | ship_search.against_optimize(found, seed)])


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("folder")
    parser.add_argument("cases", nargs="*", default=[*CASES, *TYPES])
    parser.add_argument("--verify", type=int, default=20, help="as for `rdd optimize`")
    parser.add_argument("--out", help="a folder to keep the runs in")
    options = parser.parse_args()
    for seed in seeds(options):
        for case in options.cases:
            measure(options.folder, case, seed, options)
