"""Speed of the hull physics, and the error of its coarse resolutions, on fresh random hulls.

python benchmarks/hull_speed.py [--hulls N] [--seed S]

Rates are for one thread, per second of process CPU time. benchmarks/speed.py has two threads.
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

FROUDE = (0.12, 0.17, 0.25, 0.4)


def rate(function: Callable[[NDArray], object], hulls: NDArray) -> float:
    """Hulls a second, the best of three runs."""
    function(hulls[:2])
    seconds = []
    for _ in range(3):
        start = time.process_time()
        function(hulls)
        seconds.append(time.process_time() - start)
    return len(hulls) / min(seconds)


def print_speeds(hulls: NDArray, noisy: NDArray) -> None:
    one = partial(resistance, draft_ratios=0.5, froude=0.25)
    print("Hulls a second")
    for name, function, batch in (
        ("CONVERGED, 32 conditions", partial(resistance, resolution=CONVERGED), hulls[:60]),
        ("FAST, 32 conditions", partial(resistance, resolution=FAST), hulls[:4000]),
        ("DRAFT, 32 conditions", partial(resistance, resolution=DRAFT), hulls[:12000]),
        ("CONVERGED, one condition", one, hulls[:200]),
        ("FAST, one condition", partial(one, resolution=FAST), hulls[:8000]),
        ("DRAFT, one condition", partial(one, resolution=DRAFT), hulls[:20000]),
        ("proportions", proportions, hulls),
        ("violation", violation, noisy),
        ("repair", repair, noisy),
    ):
        print(f"{name:32}{rate(function, batch):12,.0f}")


def print_errors(name: str, hulls: NDArray) -> None:
    paper, single = resistance(hulls), resistance(hulls, 0.4, froude=FROUDE)
    print(f"\n{f'Error on {name} hulls [%]':32}{'median':>8}{'95%':>8}{'worst':>8}")
    for label, resolution in (("FAST", FAST), ("DRAFT", DRAFT)):
        total = resistance(hulls, resolution=resolution).total
        one = resistance(hulls, 0.4, froude=FROUDE, resolution=resolution)
        for quantity, ratio in (
            ("sum of 32", total.sum(axis=(1, 2)) / paper.total.sum(axis=(1, 2))),
            *zip([f"Fn {fn}" for fn in FROUDE], (one.total / single.total)[:, 0].T, strict=True),
            ("volume", one.hydrostatics.volume / single.hydrostatics.volume),
        ):
            errors = 100 * np.quantile(np.abs(ratio - 1), [0.5, 0.95, 1])
            print(f"{f'{label}, {quantity}':32}" + "".join(f"{error:8.2f}" for error in errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hulls", type=int, default=500, help="of each kind, for the errors")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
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
