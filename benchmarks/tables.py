"""Optimising from a table alone: how good the results truly are, and how the cost grows.

python benchmarks/tables.py quality [--seeds 1 2 3] [--rows 500]
python benchmarks/tables.py scaling [--rows 25000 50000 100000]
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
    parser.add_argument("what", choices=["quality", "scaling"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--rows", type=int, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["RDD_HOME"] = home
        if options.what == "quality":
            quality(options.seeds, (options.rows or [500])[0])
        else:
            scaling(options.rows or [25_000, 50_000, 100_000], Path(home))
