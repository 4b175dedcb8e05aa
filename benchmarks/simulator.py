"""The simulator loop beside CMA-ES and Optuna's TPE, from the same 200 rows.

python benchmarks/simulator.py [--seeds 1 2 3] [--calls 250]

The peers get 500 calls, the same bounds, and each limit's own value. Each runs in two set-ups, and
its better result counts. RDD gets `--calls`, which is by default half as many.
"""

import argparse
import math
import os
import tempfile
import time
import warnings
from pathlib import Path

import cma
import numpy as np
import optuna
import pandas as pd
from formulas import HARDER, TASKS, Task

import rdd_core as rdd

ROWS, PEER_CALLS = 200, 500


def by_rdd(task: Task, table: pd.DataFrame, calls: int, seed: int, out: Path) -> list[float]:
    """Each call's true score, in the order in which they were made."""
    ranges = {name: span for name, span in task.columns.items() if isinstance(span, tuple)}
    brief = rdd.from_data(
        table, minimize="cost", outputs=list(task.limits), require=task.require, ranges=ranges
    )
    with rdd.cluster(workers=1):
        run = rdd.simulate(brief, task.formula, budget=calls, seed=seed, out=out)
    return [task.score(row) for row in run.written().sort_values("sample").to_dict("records")]


def by_cma(task: Task, table: pd.DataFrame, seed: int, lagrangian: bool) -> float:
    """From the table's best row, with steps from the spread of its best tenth.

    Limits are handled by pycma's augmented Lagrangian, or by ranking feasible designs first.
    """
    spans = {
        name: (0, len(span) - 1) if isinstance(span, list) else span
        for name, span in task.columns.items()
    }
    low, high = np.array(list(spans.values()), float).T
    whole = np.array([isinstance(span[0], int) for span in spans.values()])
    low, high = low - 0.49 * whole, high + 0.49 * whole
    choices = {name: span for name, span in task.columns.items() if isinstance(span, list)}
    scores = []

    def outputs(x: np.ndarray) -> dict:
        design = dict(zip(spans, np.where(whole, np.round(x), x).tolist(), strict=True))
        design |= {name: labels[int(design[name])] for name, labels in choices.items()}
        scores.append(task.score(design))
        return task.formula(design)

    def rank(found: dict) -> float:
        broken = sum(max(excess, 0) for excess in task.excess(found))
        return 1e9 * (1 + broken) if broken else found["cost"]

    order = np.argsort([rank(row) for row in table.to_dict("records")])
    coded = table[list(spans)].assign(**{n: table[n].map(c.index) for n, c in choices.items()})
    leaders = coded.to_numpy(float)[order[: ROWS // 10]]
    settings = {
        "bounds": [low, high],
        "CMA_stds": np.maximum(leaders.std(0) / 2, 0.02 * (high - low)),
        "integer_variables": np.flatnonzero(whole).tolist(),
        "seed": seed + 1,
        "verbose": -9,
    }
    strategy, last = cma.CMAEvolutionStrategy(leaders[0], 1.0, settings), {}
    merit = cma.ConstrainedFitnessAL(lambda x: last["cost"], lambda x: task.excess(last), logging=0)
    while len(scores) < PEER_CALLS:
        population, values = strategy.ask(), []
        for x in population:
            last.update(outputs(x))
            values.append(merit(x) if lagrangian else rank(last))
        strategy.tell(population, values)
        if lagrangian:
            merit.update(strategy)
    return min(scores[:PEER_CALLS])


def by_tpe(task: Task, table: pd.DataFrame, seed: int, multivariate: bool) -> float:
    """With the table's rows as finished trials, and the limits as Optuna's constraints."""
    kinds = optuna.distributions
    space = {
        name: kinds.CategoricalDistribution(span)
        if isinstance(span, list)
        else (kinds.IntDistribution if isinstance(span[0], int) else kinds.FloatDistribution)(*span)
        for name, span in task.columns.items()
    }
    sampler = optuna.samplers.TPESampler(
        seed=seed,
        multivariate=multivariate,
        constraints_func=lambda trial: task.excess(task.formula(trial.params)),
    )
    study, best = optuna.create_study(sampler=sampler), math.inf
    for row in table.to_dict("records"):
        trial = optuna.trial.create_trial(
            params={name: row[name] for name in space},
            distributions=space,
            value=row["cost"],
            system_attrs={"constraints": task.excess(row)},
        )
        study.add_trial(trial)
    for _ in range(PEER_CALLS):
        trial = study.ask(space)
        study.tell(trial, task.formula(trial.params)["cost"])
        best = min(best, task.score(trial.params))
    return best


def main(names: list[str], seeds: list[int], calls: int, folder: Path) -> None:
    print(
        f"| Problem | Seed | Table's best | CMA-ES, {PEER_CALLS} | TPE, {PEER_CALLS} "
        f"| RDD, {calls} | Calls to match CMA-ES | To match TPE | RDD's CPU s |"
    )
    for name in names:
        for seed in seeds:
            task = (TASKS | HARDER)[name]
            table = task.table(ROWS, seed)
            start = min(map(task.score, table.to_dict("records")))
            peers = [
                min(start, *(peer(task, table, seed, option) for option in (False, True)))
                for peer in (by_cma, by_tpe)
            ]
            began = time.process_time()
            scores = by_rdd(task, table, calls, seed, folder / f"{name}-{seed}")
            curve = np.minimum.accumulate([start, *scores])
            needed = [(curve <= p).argmax() if curve[-1] <= p else "not reached" for p in peers]
            figures = [f"{value:.6g}" for value in (start, *peers, curve[-1])]
            cells = [name, seed, *figures, *needed, f"{time.process_time() - began:.0f}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=TASKS | HARDER, default=list(TASKS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--calls", type=int, default=PEER_CALLS // 2)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", module="cma|optuna|__main__")
    with tempfile.TemporaryDirectory() as home:
        os.environ["RDD_HOME"] = home
        main(options.problems, options.seeds, options.calls, Path(home))
