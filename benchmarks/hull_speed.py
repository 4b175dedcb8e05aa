"""Speed of the hull physics, and the error of its coarse resolutions, on fresh random hulls.

python benchmarks/hull_speed.py [--hulls N] [--seed S]

One-thread rates are per second of process CPU time, so other work on the machine hardly counts.
Two-thread rates are per second of wall clock and need two idle cores.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import proportions
from rdd_core.hull.resistance import CONVERGED, DRAFT, FAST, resistance
from rdd_core.hull.sampling import random_hulls, repair


def rate(function: Callable[[NDArray], object], hulls: NDArray, threads: int) -> float:
    """Hulls a second, the best of three runs."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    clock = time.process_time if threads == 1 else time.perf_counter
    function(hulls[:2])
    seconds = []
    for _ in range(3):
        start = clock()
        function(hulls)
        seconds.append(clock() - start)
    return len(hulls) / min(seconds)


def print_speeds(hulls: NDArray, noisy: NDArray) -> None:
    one = partial(resistance, draft_ratios=0.5, froude=0.25, resolution=FAST)
    print(f"{'Hulls a second':32}{'1 thread':>12}{'2 threads':>12}")
    for name, function, batch in (
        ("CONVERGED, 32 conditions", partial(resistance, resolution=CONVERGED), hulls[:60]),
        ("FAST, 32 conditions", partial(resistance, resolution=FAST), hulls[:4000]),
        ("DRAFT, 32 conditions", partial(resistance, resolution=DRAFT), hulls[:12000]),
        ("FAST, one condition", one, hulls[:8000]),
        ("proportions", proportions, hulls),
        ("violation", violation, noisy),
        ("repair", repair, noisy),
    ):
        print(f"{name:32}{rate(function, batch, 1):12,.0f}{rate(function, batch, 2):12,.0f}")


def print_errors(name: str, hulls: NDArray) -> None:
    paper, single = resistance(hulls), resistance(hulls, 0.4, froude=[0.17, 0.25, 0.4])
    print(f"\n{f'Error on {name} hulls [%]':32}{'median':>8}{'95%':>8}{'worst':>8}")
    for label, resolution in (("FAST", FAST), ("DRAFT", DRAFT)):
        total = resistance(hulls, resolution=resolution).total
        one = resistance(hulls, 0.4, froude=[0.17, 0.25, 0.4], resolution=resolution)
        for quantity, ratio in (
            ("sum of 32", total.sum(axis=(1, 2)) / paper.total.sum(axis=(1, 2))),
            ("Fn 0.17", one.total[:, 0, 0] / single.total[:, 0, 0]),
            ("Fn 0.25", one.total[:, 0, 1] / single.total[:, 0, 1]),
            ("Fn 0.40", one.total[:, 0, 2] / single.total[:, 0, 2]),
            ("volume", one.hydrostatics.volume / single.hydrostatics.volume),
        ):
            errors = 100 * np.quantile(np.abs(ratio - 1), [0.5, 0.95, 1])
            print(f"{f'{label}, {quantity}':32}" + "".join(f"{error:8.2f}" for error in errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hulls", type=int, default=500, help="of each kind, for the errors")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)

    random_hulls(1, rng)
    start = time.process_time()
    hulls = random_hulls(30_000, rng)
    print(f"30,000 random hulls: {time.process_time() - start:.1f} s")
    noisy = hulls + 0.3 * hulls.std(axis=0) * rng.normal(size=hulls.shape)
    before, after = (np.mean(violation(v) == 0) for v in (noisy, repair(noisy)))
    print(f"Feasible and fair after noise of 0.3 σ: {before:.2%}; repaired: {after:.2%}\n")

    print_speeds(hulls, noisy)
    print_errors("random", hulls[: args.hulls])
    print_errors("ship-like", random_hulls(args.hulls, rng, ship_like=True))


if __name__ == "__main__":
    main()
