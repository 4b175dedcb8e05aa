"""Optimising from a table alone: how good the results truly are, and how the cost grows.

python benchmarks/tables.py quality [--seeds 1 2 3] [--rows 500]
python benchmarks/tables.py scaling [--rows 25000 50000 100000]
python benchmarks/tables.py concrete --file concrete.csv [--seeds 1 2 3]
python benchmarks/tables.py failures [--seeds 1 2 3]

The concrete is I-Cheng Yeh's 1,030 mixes, from the UCI Machine Learning Repository, with the
columns named in `INGREDIENTS`, age_days and strength_mpa.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from formulas import TASKS

import rdd_core as rdd

TOP = 20
BINDERS = ["cement", "slag", "fly_ash"]
INGREDIENTS = [*BINDERS, "water", "superplasticizer", "coarse_aggregate", "fine_aggregate"]


def quality(seeds: list[int], rows: int) -> None:
    """A design that truly breaks a limit counts as infinitely costly in the median."""
    print("| Problem | Seed | Table's best | Median of top 20 | Truly meet the limits | CPU s |")
    for name, task in TASKS.items():
        for seed in seeds:
            table, began = task.table(rows, seed), time.process_time()
            best = min(map(task.score, table.to_dict("records")))
            brief = rdd.from_data(
                table, minimize="cost", outputs=list(task.limits), require=task.require
            )
            top = rdd.optimize(brief, seed=seed).written().head(TOP)
            scores = np.array([task.score(row) for row in top.to_dict("records")])
            print(
                f"| {name} | {seed} | {best:.5g} | {np.median(scores):.5g} | "
                f"{np.isfinite(scores).mean():.0%} | {time.process_time() - began:.0f} |",
                flush=True,
            )


def concrete(file: Path, seeds: list[int], folder: Path) -> None:
    """Ten proposals for the most strength at 28 days, with at most 350 kg/m³ of cement."""

    def line(title: str, mixes: pd.DataFrame, strengths: pd.Series) -> None:
        mass, ratio = mixes[INGREDIENTS].sum(axis=1), mixes["water"] / mixes[BINDERS].sum(axis=1)
        ranges = [f"{each.min():.5g} to {each.max():.5g}" for each in (mass, ratio, strengths)]
        print(f"| {title} | {' | '.join(ranges)} |", flush=True)

    data = pd.read_csv(file)
    asked = {"maximize": "strength_mpa", "require": ["cement<=350"], "locked": {"age_days": 28}}
    print("| Mixes | Total mass | Water over binder | Strength under the limits |")
    line("Measured", data, data.query("cement <= 350 and age_days == 28")["strength_mpa"])
    for seed in seeds:
        rdd.propose(rdd.from_data(file, **asked), seed=seed, out=(out := folder / f"{seed}.csv"))
        sheet = pd.read_csv(out)
        line(f"{len(sheet)} proposed, seed {seed}", sheet, sheet["strength_mpa_predicted"])


def ledge(design: dict) -> float:
    """It fails for 37% of all designs, and its least value, 0.3, is at the edge of those."""
    return (
        np.nan if design["a"] < 0.3 or design["b"] > 0.9 else design["a"] + (design["b"] - 0.5) ** 2
    )


def failures(seeds: list[int], folder: Path) -> None:
    """70 calls, of which the first 30 go to random designs."""
    print("| Seed | Failed, of 40 proposals | Best |")
    for seed in seeds:
        starts = pd.DataFrame(np.random.default_rng(seed).random((30, 2)), columns=["a", "b"])
        brief = rdd.from_data(starts, minimize="y", unmeasured=True)
        with rdd.cluster(workers=1):
            run = rdd.simulate(brief, ledge, budget=70, seed=seed, out=folder / f"loop-{seed}")
        results = run.table.sort_values("sample")["y"]
        print(f"| {seed} | {results[30:].isna().sum()} | {results.min():.4f} |", flush=True)


def bowl(x: np.ndarray) -> np.ndarray:
    weights = 0.9 ** np.arange(x.shape[1])
    return (x - 0.3) ** 2 @ weights + 0.5 * x[:, 0] * x[:, 1]


def scaling(sizes: list[int], folder: Path) -> None:
    """The whole command on a CSV file of 49 design columns and one output, with nothing cached."""
    print("| Rows | CPU s | Peak MB | Table's best | Median of top 20 |")
    for rows in sizes:
        x = np.random.default_rng(rows).random((rows, 49)).round(5)
        file, out = folder / f"{rows}.csv", folder / f"run-{rows}"
        pd.DataFrame(x).add_prefix("x").assign(loss=bowl(x)).to_csv(file, index=False)
        command = [Path(sys.executable).with_name("rdd"), "optimize", file, "--minimize", "loss"]
        process = subprocess.Popen([*command, "--out", out], stdout=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        top = pd.read_csv(out / "designs.csv").iloc[:TOP, :49].to_numpy()
        print(
            f"| {rows:,} | {usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 1024:,.0f} | "
            f"{bowl(x).min():.3f} | {np.median(bowl(top)):.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "scaling", "concrete", "failures"])
    parser.add_argument("--file", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--rows", type=int, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["RDD_HOME"] = home
        if options.what == "quality":
            quality(options.seeds, (options.rows or [500])[0])
        elif options.what == "concrete":
            concrete(options.file, options.seeds, Path(home))
        elif options.what == "failures":
            failures(options.seeds, Path(home))
        else:
            scaling(options.rows or [25_000, 50_000, 100_000], Path(home))
