"""The panel method against towing tanks, an outside panel code, a finer grid and other files.

    python benchmarks/towing_tank.py FOLDER [tank variants delft panels files]

The folder holds tank.csv, delft.json, dtmb5415_variants.npz and the hulls that they name.
"""

import argparse
import functools
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from common import show
from scipy import optimize, stats

from rdd_core.formats.files import Upload
from rdd_core.hydro import holtrop
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh, X, Y, Z, grid_triangles, mirror, weld
from rdd_core.hydro.reading import read_hull
from rdd_core.hydro.resistance import COARSE, FINE, STANDARD, resistance
from rdd_core.hydro.water import GRAVITY, Water

DESIGN_FROUDE = {"kcs": 0.26, "kvlcc2": 0.142, "dtmb5415": 0.28, "dsyhs01": 0.35}
CAD_FILES = {"dtmb5415": "dtmb5415.iges", "dsyhs01": "dsyhs01.igs"}
SUSPECT_DELFT_MODELS = {"8", "9", "13", "19"}
DELFT_FROUDES = (0.3, 0.35, 0.4, 0.45)
DELFT_WATER = Water(999.0, 1.08e-6)


def scaled(mesh, factor):
    return Mesh(mesh.vertices * factor, mesh.faces)


@functools.cache
def full_size(folder, name):
    return read_hull(folder / f"{name}.stl").mesh


def model(folder, point):
    return scaled(full_size(folder, point.hull), 1 / point.scale)


def tow(mesh, point, resolution=STANDARD):
    """The resistance at a row of tank.csv."""
    water = Water(point.density, point.viscosity)
    options = {"water": water, "allowance": 0, "resolution": resolution}
    return resistance(mesh, point.model_draft, point.speed, **options)[0]


def by_holtrop(mesh, draft, speed, water):
    ship = holtrop.particulars(hydrostatics(mesh, draft))
    parts = holtrop.holtrop_resistance(ship, speed, water.density, water.viscosity)
    return parts.total - parts.correlation


def percent(value, reference):
    return np.round(100 * (value / reference - 1), 1)


def design_points(folder):
    points = pd.read_csv(folder / "tank.csv")
    return points[points.froude == points.hull.map(DESIGN_FROUDE)].itertuples()


def tank(folder):
    rows, parts = [], []
    for point in pd.read_csv(folder / "tank.csv").itertuples():
        mesh, water = model(folder, point), Water(point.density, point.viscosity)
        found = tow(mesh, point)
        forces = found.wave - found.breaking, found.breaking, found.total - found.wave
        parts.append(np.array(forces) / point.resistance)
        regression = by_holtrop(mesh, point.model_draft, point.speed, water)
        rows.append(
            {
                "hull": point.hull,
                "Fn": point.froude,
                "tank [N]": point.resistance,
                "panels [%]": percent(found.total, point.resistance),
                "Holtrop–Mennen [%]": percent(regression, point.resistance),
            }
        )
    show("Error in total resistance", rows)
    errors = pd.DataFrame(rows).iloc[:, -2:].abs()
    show("Size of the error", errors.agg(["mean", "max"]).round(1).reset_index(names=""))
    leave_out(np.array([row["hull"] for row in rows]), np.array(parts))


def leave_out(hulls, parts):
    """The method takes both wave terms at a weight of 1. This shows what fitting them would do."""
    rows = []
    for hull in dict.fromkeys(hulls):
        others, own = parts[hulls != hull], parts[hulls == hull]
        weights = optimize.nnls(others[:, :2], 1 - others[:, 2])[0]
        rows.append(
            {
                "left out": hull,
                "pattern": weights[0].round(2),
                "breaking": weights[1].round(2),
                "its mean error [%]": abs(percent(own @ [*weights, 1], 1)).mean().round(1),
                "at weights of 1 [%]": abs(percent(own.sum(axis=1), 1)).mean().round(1),
            }
        )
    show("Weights of the wave terms, fitted to the other hulls", rows)


def variants(folder):
    """The outside code holds the model at even keel, and has no form factor."""
    data, scale = np.load(folder / "dtmb5415_variants.npz"), 142 / 5.72
    waves, totals = [], []
    for y in data["y"]:
        side = grid_triangles(np.stack([-data["x"], y, data["z"]], axis=-1)[::-1].swapaxes(0, 1))
        mesh = scaled(weld(np.concatenate([side, mirror(side)])), 1 / scale)
        speed, water = 0.28 * np.sqrt(GRAVITY * 5.72), Water(998.5, 1.09e-6)
        (found,) = resistance(mesh, 6.16 / scale, speed, water=water, allowance=0, free=False)
        totals.append(found.total)
        waves.append(found.wave + found.transom + found.friction)
    theirs = data["resistance"] / data["resistance"][0] - 1
    rows = []
    for name, ours in {"total": totals, "without the form factor": waves}.items():
        ours = np.array(ours) / ours[0] - 1
        rows.append(
            {
                "resistance": name,
                "Spearman": stats.spearmanr(ours, theirs).statistic,
                "size of changes": np.sqrt(ours @ ours / (theirs @ theirs)),
                "slope": np.polyfit(theirs, ours, 1)[0],
            }
        )
    show("25 variants of DTMB 5415 at Fn 0.28, against the outside code", rows)


def delft_model(parent, first, wanted):
    """Model 1 at another's beam and draft, sheared to its volume, waterplane and centres.

    `first` and `wanted` are the two models' published figures.
    """
    draft = wanted["tc_m"]
    mesh = scaled(parent, [1, wanted["bwl_m"] / first["bwl_m"], draft / first["tc_m"]])
    afloat = hydrostatics(parent, first["tc_m"])
    along = np.clip((mesh.vertices[:, X] - afloat.waterline_start) / afloat.lwl, 0, 1)
    depth = np.clip(1 - mesh.vertices[:, Z] / draft, 0, 1)
    shapes = np.array([np.sin(n * np.pi * along) * w for n in (1, 2) for w in (1, depth)])

    def sheared(amounts):
        return Mesh(mesh.vertices + np.outer(amounts @ shapes, [1, 0, 0]), mesh.faces)

    def misses(amounts):
        found = hydrostatics(sheared(amounts), draft)
        return (
            found.volume / afloat.volume - wanted["vol_m3"] / first["vol_m3"],
            found.waterplane_area / afloat.waterplane_area - wanted["aw_m2"] / first["aw_m2"],
            found.lcb - afloat.lcb + wanted["lcb_m"] - first["lcb_m"],
            found.lcf - afloat.lcf + wanted["lcf_m"] - first["lcf_m"],
        )

    return sheared(optimize.least_squares(misses, np.zeros(4), xtol=1e-4).x)


def delft(folder):
    data = json.loads((folder / "delft.json").read_text())
    parent, first = full_size(folder, "dsyhs01"), data["hydrostatics"]["1"]
    speeds = np.array(DELFT_FROUDES) * np.sqrt(GRAVITY * 1.6)
    measured, found = [], {"panels": [], "Holtrop–Mennen": []}
    for number, wanted in data["hydrostatics"].items():
        if number in SUSPECT_DELFT_MODELS:
            continue
        runs = pd.DataFrame(data["resistance"][number]).query("rt_n > 0")
        measured.append(np.exp(np.interp(speeds, runs.v_ms, np.log(runs.rt_n))))
        mesh = delft_model(parent, first, wanted)
        towed = resistance(mesh, wanted["tc_m"], speeds, water=DELFT_WATER, allowance=0)
        found["panels"].append([each.total for each in towed])
        found["Holtrop–Mennen"].append(by_holtrop(mesh, wanted["tc_m"], speeds, DELFT_WATER))
    rows = [
        {
            "method": method,
            "Fn": froude,
            "Spearman": stats.spearmanr(ours, theirs).statistic,
            "bias [%]": percent(ours, theirs).mean().round(1),
            "mean error [%]": abs(percent(ours, theirs)).mean().round(1),
            "worst [%]": abs(percent(ours, theirs)).max(),
        }
        for method, totals in found.items()
        for froude, ours, theirs in zip(
            DELFT_FROUDES, np.transpose(totals), np.transpose(measured), strict=True
        )
    ]
    show(f"{len(measured)} Delft models, rebuilt from model 1", rows)


def panels(folder):
    rows = []
    for point in pd.read_csv(folder / "tank.csv").query("froude > 0.14").itertuples():
        mesh, totals, seconds = model(folder, point), {}, {}
        tow(mesh, point, COARSE)  # loads the compiled code
        for resolution in (COARSE, STANDARD, FINE):
            began = time.process_time()
            totals[resolution.name] = tow(mesh, point, resolution).total
            seconds[f"{resolution.name} [s]"] = round(time.process_time() - began, 2)
        changes = {f"{k} [%]": percent(totals[k], totals["standard"]) for k in ("coarse", "fine")}
        rows.append({"hull": point.hull, "Fn": point.froude} | changes | seconds)
    show("The total beside that of the standard grid, and processor time", rows)


def files(folder):
    rows = []
    for point in design_points(folder):
        whole = full_size(folder, point.hull)
        shapes = {
            "half": clip(whole.triangles, Y, 0.0),
            "turned round": whole.triangles * [-1, -1, 1],
        }
        meshes = {}
        for name, triangles in shapes.items():
            soup = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False)
            meshes[name] = read_hull(Upload("hull.stl", soup.export(file_type="stl"))).mesh
        if point.hull in CAD_FILES:
            meshes["IGES"] = read_hull(folder / CAD_FILES[point.hull]).mesh
        mesh = model(folder, point)
        row, total = {"hull": point.hull}, tow(mesh, point).total
        for name, other in meshes.items():
            other = scaled(other, mesh.size[Y] / other.size[Y])
            row[f"{name} [%]"] = percent(tow(other, point).total, total)
        rows.append(row)
    show("The total from other files of the same hull, beside the STL's", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tank, variants, delft, panels, files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)} (all)")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.folder)
