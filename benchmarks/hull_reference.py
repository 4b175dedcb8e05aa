"""Check the hull physics against a folder of reference values; exits with 1 on any miss.

python benchmarks/hull_reference.py FOLDER

The folder holds constraints.npz (Ship-D's own values), geometry.npz and resistance.npz (converged
values for public Ship-D hulls), wigley.csv, shipd_1000.csv and shipd_sample_hulls.csv.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import feasibility, form, rules
from rdd_core.hull import parameters as p
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.resistance import FAST, GRAVITY, michell_resistance, resistance

Check = tuple[str, float, float]  # what, measured, allowed


def relative(ours: NDArray, reference: NDArray) -> NDArray:
    return np.abs(ours / reference - 1)


def check_constraints(folder: Path) -> Iterator[Check]:
    data = np.load(folder / "constraints.npz")
    v, g = data["vectors"], data["g"]
    ours = feasibility.constraints(v)
    error = np.where(np.isnan(g) & np.isnan(ours), 0, np.abs(ours - g) / (1 + np.abs(g)))
    yield "constraint values, worst over 1 + |g|", error.max(), 1e-9
    yield "verdicts that differ", np.sum(feasibility.is_feasible(v) != data["feasible"]), 0
    for name, header in (("shipd_1000.csv", 1), ("shipd_sample_hulls.csv", 0)):
        v = np.loadtxt(folder / name, delimiter=",", skiprows=header)
        yield f"infeasible rows of {name}", np.sum(~feasibility.is_feasible(v)), 0


def check_geometry(folder: Path) -> Iterator[Check]:
    data = np.load(folder / "geometry.npz")
    v = data["vectors"]
    z = data["z_over_depth"] * v[:, [p.DD]] * v[:, [p.LOA]]
    y = form.half_breadths(v, data["x"], z)
    yield "half-breadths, worst over 1 m + y", np.max(np.abs(y - data["y"]) / (1 + data["y"])), 1e-6
    yield "waterline ends, worst [m]", np.abs(form.waterline_ends(v, z) - data["ends"]).max(), 1e-8
    h = hydrostatics(v, data["draft_over_depth"])
    yield "waterline length, worst [m]", np.abs(h.lwl - data["lwl"]).max(), 1e-8
    for name, ours, allowed in (
        ("volume", h.volume, 0.003),
        ("waterplane", h.waterplane_area, 0.003),
        ("lcb", h.lcb, 0.003),
        ("vcb", h.vcb, 0.003),
        ("wetted", h.wetted_area, 0.01),
    ):
        yield f"{name}, worst relative", relative(ours, data[name]).max(), allowed
    raked = h.transom_area * np.hypot(1, v[:, [p.ATRANS]])
    yield (
        "transom, worst over wetted",
        np.max(np.abs(raked - data["transom"]) / h.wetted_area),
        0.01,
    )
    yield "slotted hulls called fair", np.sum(data["slotted"] & feasibility.is_fair(v)), 0
    wide = feasibility.fairness(v)[:, rules.WIDE_BOW - rules.CONSTRAINTS] > rules.TOLERANCE
    yield "wide-bow verdicts that differ", np.sum(wide != (data["overshoot"] > 1.05)), 0


def check_resistance(folder: Path) -> Iterator[Check]:
    data = np.load(folder / "resistance.npz")
    total = data["rw"] + data["rf"]
    v = np.load(folder / "geometry.npz")["vectors"][: len(total)]
    error = relative(resistance(v).total, total)
    yield "Rw + Rf, 95th percentile", np.quantile(error, 0.95), 0.01
    fast = resistance(v, resolution=FAST).total.sum(axis=(1, 2))
    error = relative(fast, total.sum(axis=(1, 2)))
    yield "FAST sum of Rw + Rf, 95th percentile", np.quantile(error, 0.95), 0.01

    wigley = np.genfromtxt(folder / "wigley.csv", delimiter=",", names=True)
    froude, wave = (wigley[name] for name in wigley.dtype.names[:2])
    x, z = (np.arange(1024) + 0.5) / 512 - 1, np.linspace(-0.625, 0, 201)
    y = np.outer(1 - (z / 0.625) ** 2, 1 - x**2) / 2
    ours = michell_resistance(y[None], 10.0, z, froude * np.sqrt(GRAVITY * 10))[0]
    yield "Wigley hull Rw, worst relative", relative(ours, wave).max(), 0.001


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(f"{'Check':44}{'Measured':>10}{'Allowed':>10}")
    misses = 0
    for checks in (check_constraints, check_geometry, check_resistance):
        for name, measured, allowed in checks(folder):
            missed = not measured <= allowed
            misses += missed
            print(f"{name:44}{measured:10.2g}{allowed:10.2g}{'  MISS' if missed else ''}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
