"""Airfoils beside the sections that engineers know, by XFOIL on the exported files.

With no BRIEF, it improves library sections drawn at random and sweeps each before and after. With
one, it optimises that brief and sets the winner beside a rival: a library name, or a file.
"""

from dataclasses import replace

import numpy as np
import torch
from common import arguments, cpu_seconds, seeds, show

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import dataset, sweeps, xfoil
from rdd_core.airfoil.aerodynamics import flap_angles
from rdd_core.airfoil.outline import flapped
from rdd_core.airfoil.points import operating_points
from rdd_core.airfoil.xfoil import CD, CL
from rdd_core.formats.files import Upload
from rdd_core.workflow.briefs import find_design

AIRFOILS = registry.find("airfoil")
RIVALS = {"f5j": "ag40d-02r", "flying-wing": "mh60", "hydrofoil": "e817", "glider": "sd7003"}
BEYOND = 0.1  # of lift, past each end of a brief's points
FLAP_TRIALS = 7


def exported(run):
    """The best design, read back from its .dat file."""
    ((name, data),) = rdd.export(run, top=1, format="dat").items()
    return AIRFOILS.views().read(Upload(name, data))


def lift_and_drag(program, design, flow):
    """The rising part of the polar, by degrees."""
    rows = sweeps.sweep(program, design.outline(0), flow, np.arange(-8, 22.0))
    rows = rows[: rows[:, CL].argmax() + 1]
    rows = rows[rows[:, CL].argmin() :]
    return np.maximum.accumulate(rows[:, CL]), rows[:, CD]


def improved(name, seed, options):
    began = cpu_seconds()
    brief = rdd.started("airfoil", name)
    run = rdd.generate(brief, count=options.count, seed=seed, verify=options.verify)
    seconds, flow = cpu_seconds() - began, operating_points(run.problem.brief)[0].flow
    with xfoil.started() as program:
        before = lift_and_drag(program, find_design(AIRFOILS, name), flow)
        after = lift_and_drag(program, exported(run), flow)
    lifts = np.linspace(0.2, 0.7 * before[0].max(), 25)
    old, new = np.interp(lifts, *before), np.interp(lifts, *after)
    return {
        "Start": name,
        "Mean CD [%]": 100 * (new.mean() / old.mean() - 1),
        "Worst CD [%]": 100 * (new / old - 1).max(),
        "CLmax [%]": 100 * (after[0].max() / before[0].max() - 1),
        "Confirmed": bool(run.table["feasible"][0] and run.table["solver"][0] == xfoil.NAME),
        "Processor seconds": seconds,
    }


def least_drag(program, design, point, flaps):
    """XFOIL's row at the best of these flap angles, with that angle last."""
    rows = []
    for flap in flaps:
        outline = flapped(design.outline(0), flap, point.hinge)
        for panels in (xfoil.PANELS, xfoil.FINER_PANELS):
            row = sweeps.solve(program, outline, point.flow, cl=point.cl, panels=panels)
            if row is not None:
                rows.append([*row, flap])
                break
    row = min(rows, key=lambda each: each[CD], default=[np.nan] * (len(xfoil.COLUMNS) + 1))
    return dict(zip((*xfoil.COLUMNS, "flap"), row, strict=True))


def beside(run, rival):
    """A row for each of the brief's points, and for one beyond each end.

    Ours has the flap that the search chose. The rival may also have the best of a range by XFOIL.
    """
    points = operating_points(run.problem.brief)
    lowest, highest = min(points, key=lambda p: p.cl), max(points, key=lambda p: p.cl)
    points += [replace(lowest, cl=lowest.cl - BEYOND), replace(highest, cl=highest.cl + BEYOND)]
    designs, rows = {"ours": exported(run), "rival": find_design(AIRFOILS, rival)}, []
    with xfoil.started() as program:
        for point in points:
            row = {"CL": point.cl}
            for whose, design in designs.items():
                flaps = [flap_angles(torch.tensor(design.parameters).float(), [point]).item()]
                if whose == "rival" and point.flap_range:
                    flaps += np.linspace(*point.flap_range, FLAP_TRIALS).tolist()
                found = least_drag(program, design, point, flaps)
                row |= {f"{name}, {whose}": found[name] for name in ("cd", "cm", "cp_min", "flap")}
            rows.append(row | {"CD [%]": 100 * (row["cd, ours"] / row["cd, rival"] - 1)})
    weights = [point.weight for point in run.problem.brief.points]
    ours, theirs = (
        np.average([row[f"cd, {whose}"] for row in rows[:-2]], weights=weights) for whose in designs
    )
    show(f"Mean CD {ours:.5f} against {theirs:.5f} for {rival}: {ours / theirs - 1:+.1%}", rows)


def main():
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("brief", nargs="?")
    parser.add_argument("--rival", help="by default the preset's usual section")
    parser.add_argument("--starts", type=int, default=10)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--verify", type=int, default=20)
    parser.add_argument("--out", help="a folder for the brief's run")
    options = parser.parse_args()
    for seed in seeds(options):
        if not options.brief:
            names = list(dataset.library_files())
            rows = []
            for name in np.random.default_rng(seed).choice(names, options.starts, replace=False):
                rows.append(improved(str(name), seed, options))
                print(*rows[-1].values(), flush=True)
            show("Over the working range, against the start's own points", rows)
            continue
        began = 0 if seed == options.first_seed else cpu_seconds()  # the first pays for imports
        out = options.out and f"{options.out}/{seed}"
        settings = {name: getattr(options, name) for name in ("count", "effort", "verify")}
        run = rdd.optimize(options.brief, seed=seed, out=out, **settings)
        print(f"{cpu_seconds() - began:.0f} processor seconds. {run.verdict()}", flush=True)
        print(f"Curvature at the tail: {run.table['te_curvature'][0]:.3f}")
        beside(run, options.rival or RIVALS[options.brief])


if __name__ == "__main__":
    main()
