"""What the benchmarks share: fresh seeds, a fair clock, and Markdown tables."""

import argparse
import os
import secrets
import statistics
import time
from pathlib import Path

import pandas as pd

from rdd_core.briefs.loading import load_brief, preset_names

FERRY = str(Path(__file__).with_name("ro-pax-ferry.toml"))
SHIP_D = {path.stem: str(path) for path in Path(__file__).parents[1].glob("assets/shipd/*.toml")}
"""C-ShipGen's cases as briefs for Ship-D hulls, by name."""


def arguments(description, seeds=5):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=seeds, help="how many")
    parser.add_argument("--first-seed", type=int, default=secrets.randbelow(10**6), help="(fresh)")
    return parser


def seeds(options):
    chosen = range(options.first_seed, options.first_seed + options.seeds)
    print(f"Seeds {chosen[0]} to {chosen[-1]}", flush=True)
    return chosen


def cpu_seconds():
    """Processor time of this process and its finished children, such as XFOIL."""
    return sum(os.times()[:4])


def timed(work, repeats):
    """(seconds, result): the median of `repeats` after a first call, or with 0 that call's."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:] or times), result


def show(title, rows):
    frame = pd.DataFrame(rows).map(lambda v: f"{v:.5g}" if isinstance(v, float) else str(v))
    lines = [list(frame.columns), ["---"] * frame.shape[1], *frame.to_numpy().tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def cases():
    """The presets, with Ship-D's briefs in place of the ships, which ships.py measures."""
    others = [name for name in preset_names() if load_brief(name).domain != "ship"]
    return [*others, *sorted(SHIP_D.values())]
