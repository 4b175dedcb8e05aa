"""The parent forms beside real hulls, their speed, and STEP files read back.

python benchmarks/ship_forms.py FOLDER [--only likeness|speed|cad] [--files 200]

FOLDER holds kcs.stl, kvlcc2.stl, dtmb5415.stl and dsyhs01.stl.
"""

import sys
import tempfile
import time
from pathlib import Path

import common
import numpy as np
import trimesh
from scipy.optimize import least_squares

from rdd_core.errors import InputError
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro import lines
from rdd_core.hydro.cad_export import cad_bytes
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh, X, Z, lids, weld
from rdd_core.hydro.nets import net_mesh
from rdd_core.hydro.reading import read_hull
from rdd_core.hydro.resistance import resistance
from rdd_core.ship.changes import Changes
from rdd_core.ship.forms import Dimensions, build_nets
from rdd_core.ship.measures import half_breadths, measure
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.parent import Parent

sys.path.append(str(Path(__file__).parents[1]))
from tests.hydro.solids import solid_volume

REAL_HULLS = {  # the file, the design draft [m] and the design speed [m/s]
    "container": ("kcs.stl", 10.8, 12.35),
    "tanker": ("kvlcc2.stl", 20.8, 7.97),
    "patrol": ("dtmb5415.stl", 6.15, 10.45),
    "yacht": ("dsyhs01.stl", 0.127, 1.39),
}


def particulars(parent, draft):
    length, beam, _ = parent.mesh.size
    edge = parent.net[-1]
    depth = np.interp(length / 2, edge[:, X], edge[:, Z])
    return Dimensions(length, beam, depth, draft, hydrostatics(parent.mesh, draft).volume)


def offset_errors(kind, parent, asked):
    """RMS differences [% of half-beam] of the ordinary member and of the nearest one.

    They are taken from the baseline to the lowest point of the deck, wherever either hull is.
    """
    x = (np.arange(80) + 0.5) / 80 * asked.length
    z = (np.arange(30) + 0.5) / 30 * parent.net[-1, :, Z].min()
    real = lines.half_breadths(parent.mesh, x, z)
    free = np.flatnonzero(kind.high > kind.low)

    def offsets(places):
        vectors = np.tile(kind.centre, (len(places), 1))
        vectors[:, free] += places * (kind.high - kind.low)[free] / 2
        return half_breadths(build_nets(vectors, asked), x, z)

    def misses(places):
        return (offsets(places) - real).reshape(len(places), -1) / asked.beam

    def slopes(place, step=0.03):
        rows = misses(np.vstack([place, place + step * np.eye(len(place))]))
        return (rows[1:] - rows[0]).T / step

    def error(place):
        y = offsets(place[None])[0]
        return 100 * np.sqrt(((y - real)[(y > 0) | (real > 0)] ** 2).mean()) / (asked.beam / 2)

    centre = np.zeros(len(free))
    fit = least_squares(lambda p: misses(p[None])[0], centre, slopes, (-1, 1), max_nfev=25)
    return error(centre), error(fit.x)


def likeness(parents):
    rows = []
    for name, (file, draft, speed) in REAL_HULLS.items():
        parent = parents[name]
        asked = particulars(parent, draft)
        nets = build_nets(TYPES[name].centre, asked)
        meshes = net_mesh(nets[0]), parent.mesh
        ours, real = (hydrostatics(mesh, draft) for mesh in meshes)
        drags = [resistance(mesh, draft, speed)[0].total for mesh in meshes]
        decks = [measure(each, draft).deck_area[0] for each in (nets, parent.net[None])]
        ordinary, nearest = offset_errors(TYPES[name], parent, asked)
        row = {
            "nearest, RMS %": nearest,
            "ordinary, RMS %": ordinary,
            "waterplane %": 100 * ours.waterplane_area / real.waterplane_area,
            "KM %": 100 * ours.km / real.km,
            "deck %": 100 * decks[0] / decks[1],
            "resistance %": 100 * drags[0] / drags[1],
        }
        rows.append({"type": name, "hull": file} | {key: round(v, 1) for key, v in row.items()})
    common.show("Each type at a real hull's particulars; resistance by the panel method", rows)


def speed(parents, rng, count=1000):
    def rate(work):
        work()
        began = time.process_time()
        work()
        return round(count / (time.process_time() - began), -2)

    kind = TYPES["container"]
    vectors = kind.sample(count, rng)
    asked = Dimensions(*kind.sample_dimensions(count, rng, 200.0).T)
    nets = build_nets(vectors, asked)
    changes = Changes(parents["container"].net, 10.8, 1.0)
    wishes = rng.uniform(-1, 1, (count, len(changes.names)))
    work = {
        "Draw a form and fit it to a volume": lambda: build_nets(vectors, asked),
        "Measure a form": lambda: measure(nets, asked.draft),
        "Change and measure KCS": lambda: measure(changes.nets(changes.admit(wishes)), 10.8),
    }
    common.show("Hulls a CPU second", [{"work": k, "hulls": rate(v)} for k, v in work.items()])


def hulls_to_export(parents, rng, count):
    """(group, what is exported, its mesh): three fifths forms, and a fifth each of the others."""
    for index in range(count - 2 * (count // 5)):
        kind = list(TYPES.values())[index % len(TYPES)]
        asked = Dimensions(*kind.sample_dimensions(1, rng, rng.uniform(4, 350))[0])
        net = build_nets(kind.sample(1, rng), asked)[0]
        yield "Parent forms", net, net_mesh(net, 3)
    for index in range(count // 5):
        name = list(REAL_HULLS)[index % len(REAL_HULLS)]
        parent = parents[name]
        changes = Changes(parent.net, REAL_HULLS[name][1], 0.05 * parent.mesh.size[1], (), False)
        mesh = changes.mesh(parent.mesh, changes.admit(rng.uniform(-1, 1, len(changes.names))))
        yield "Changed real hulls", mesh, mesh
    for vector in random_hulls(count // 5, rng, ship_like=True):
        drawn = hull_mesh(vector, 100.0)
        mesh = Mesh(drawn.vertices, drawn.faces)
        yield "Ship-D hulls", mesh, mesh


def cad(parents, rng, count):
    errors = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hull.step")
        for group, hull, mesh in hulls_to_export(parents, rng, count):
            closed = weld(np.concatenate([mesh.triangles, lids(mesh)]))
            volume = trimesh.Trimesh(closed.vertices, closed.faces, process=False).volume
            try:
                path.write_bytes(cad_bytes(hull, "step"))
                error = 100 * abs(solid_volume(path) / volume - 1)
            except InputError:
                error = np.nan
            errors.setdefault(group, []).append(error)
    rows = [
        {
            "hulls": group,
            "files": len(each),
            "valid solids": np.isfinite(each).sum(),
            "worst volume error %": round(np.nanmax(each), 2),
        }
        for group, each in errors.items()
    ]
    common.show("STEP files read back", rows)


if __name__ == "__main__":
    parser = common.arguments(__doc__, seeds=1)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["likeness", "speed", "cad"])
    parser.add_argument("--files", type=int, default=200, help="how many STEP files")
    options = parser.parse_args()
    rng = np.random.default_rng(list(common.seeds(options)))
    parents = {
        name: Parent.from_mesh(read_hull(options.folder / file).mesh)
        for name, (file, _, _) in REAL_HULLS.items()
    }
    if options.only in (None, "likeness"):
        likeness(parents)
    if options.only in (None, "speed"):
        speed(parents, rng)
    if options.only in (None, "cad"):
        cad(parents, rng, options.files)
