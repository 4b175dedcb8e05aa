"""XFOIL and NeuralFoil, as RDD runs them, against drags that were measured in wind tunnels.

    python benchmarks/wind_tunnel.py TABLE.csv

The table has a row for each measured point, with the columns `section` (its name in the library),
`model` (as there may be several of one section), `reynolds`, `mach`, `trip` (x/c, or 1 if clean),
`angle`, `cl` and `cd`. The solvers get the section as it was designed, not as it was built.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import polars
from rdd_core.airfoil.neuralfoil import Flow

SOLVERS = ("XFOIL", "NeuralFoil")
LIFTS = np.array([0.2, 0.4, 0.6, 0.8, 1.0])
BELOW_STALL = 0.85  # of a test's highest lift


def drags_at_lifts(polar: pd.DataFrame, highest: float = np.inf) -> np.ndarray:
    """CD at each of `LIFTS` before the stall, and NaN where the polar does not reach."""
    polar = polar.sort_values("angle").reset_index(drop=True)
    rising = polar.loc[: polar["cl"].idxmax()].sort_values("cl")
    drags = np.interp(LIFTS, rising["cl"], rising["cd"], left=np.nan, right=np.nan)
    return np.where(highest >= LIFTS, drags, np.nan)


def compare(test: pd.DataFrame) -> pd.DataFrame:
    """One model at one Reynolds number: the tunnel's and each solver's drag at each lift."""
    first, views = test.iloc[0], registry.find("airfoil").views()
    flow = {"reynolds": float(first["reynolds"]), "mach": float(first["mach"])}
    trips = dict.fromkeys(("trip_upper", "trip_lower"), float(first["trip"]))
    angles = {"angle_min": -5, "angle_max": 10, "angle_step": 1}
    (solved,) = rdd.polar(first["section"], conditions=flow | trips | angles)
    estimated = polars.sweep(
        views.read(views.library()[first["section"]]()), Flow(**flow), with_xfoil=False
    )
    drags = {
        "tunnel": drags_at_lifts(test, BELOW_STALL * test["cl"].max()),
        "XFOIL": drags_at_lifts(solved.table),
        "NeuralFoil": drags_at_lifts(estimated[estimated["tripped"] == (first["trip"] < 1)]),
    }
    nominal = float(f"{first['reynolds']:.1g}")
    return pd.DataFrame(drags).assign(lift=LIFTS, model=first["model"], reynolds=nominal).dropna()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    tests = pd.read_csv(parser.parse_args().table).groupby(["model", "reynolds"])
    warnings.simplefilter("ignore")  # angles that did not converge are left out of all three
    found = pd.concat([compare(test) for _, test in tests])
    print("| Re | Models | Points | Solver | Bias | Error, median | 90th percentile | Spearman |")
    print("|---" * 8 + "|")
    for reynolds, rows in found.groupby("reynolds"):
        for solver in SOLVERS:
            errors = rows[solver] / rows["tunnel"] - 1
            ranks = [
                alike[solver].corr(alike["tunnel"], method="spearman")
                for _, alike in rows.groupby("lift")
                if len(alike) >= 5
            ]
            print(
                f"| {reynolds:,.0f} | {rows['model'].nunique()} | {len(rows)} | {solver} "
                f"| {errors.median():+.1%} | {errors.abs().median():.1%} "
                f"| {errors.abs().quantile(0.9):.1%} | {f'{np.mean(ranks):.2f}' if ranks else ''} |"
            )


if __name__ == "__main__":
    main()
