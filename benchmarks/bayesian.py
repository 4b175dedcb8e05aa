"""The simulator loop beside BoTorch's qLogNEI, from the same rows and in the same batches.

python benchmarks/bayesian.py [--seeds 3] [--problems Ackley cliff] [--keep peer.json]

A result is the true cost of the design that each side would recommend: its best estimate among the
designs that were simulated and met the limits. BoTorch is set up as its tutorials are: a
SingleTaskGP with its default priors for each output, normalised inputs, standardised outputs,
limits as outcome constraints, and 10 restarts from 512 samples. Failure is one more outcome
constraint. Categories and whole numbers go to its alternating optimiser.
"""

import json
import math
import os
import statistics
import tempfile
import warnings
from pathlib import Path

import pandas as pd
import torch
from common import arguments, cpu_seconds, seeds, show
from formulas import FEW_ROWS, Task

import rdd_core as rdd

ROWS, CALLS, BATCH = 20, 40, 5
FAILED = 9999  # tells RDD which starting rows failed, as the peer is told
RESTARTS, RAW_SAMPLES, POSTERIOR_SAMPLES = 10, 512, 256


def by_rdd(task: Task, table: pd.DataFrame, seed: int) -> dict:
    """All of it is timed: loading, training, the rounds, the simulator's process and the run."""
    import torch._dynamo  # noqa: F401  (as for the peer, imports are not timed)
    import xgboost  # noqa: F401

    simulate, table = rdd.simulate, table.fillna({"cost": FAILED})
    ranges = {name: span for name, span in task.columns.items() if isinstance(span, tuple)}

    def scores(run: rdd.Run) -> pd.Series:
        designs = run.written()[list(task.columns)].to_dict("records")
        return pd.Series(map(task.score, designs), run.table["sample"])

    with tempfile.TemporaryDirectory() as home, rdd.cluster(workers=1):
        os.environ["RDD_HOME"], out, began = home, Path(home) / "loop", cpu_seconds()
        brief = rdd.from_data(
            table, minimize="cost", outputs=list(task.limits), require=task.require, ranges=ranges
        )
        run = simulate(brief, task.read, budget=CALLS, batch=BATCH, seed=seed, out=out)
        cpu, ranked = cpu_seconds() - began, scores(run)
        half = ranked[ranked.index < CALLS // 2]
        if task.noise:  # what it would have recommended then, without the later results
            journal = out / "journal.jsonl"
            journal.write_text("".join(journal.read_text().splitlines(True)[: CALLS // 2]))
            half = scores(simulate(brief, task.read, budget=CALLS // 2, seed=seed, out=out))
    failed = int(run.table["cost"].isna().sum())
    return {"half": half.iloc[0], "all": ranked.iloc[0], "failed": failed, "cpu": cpu}


class BoTorch:
    """A loop of qLogNEI. Designs are held as numbers, with each category as its index."""

    def __init__(self, task: Task, table: pd.DataFrame) -> None:
        self.task, self.rows = task, table.to_dict("records")
        spans = list(task.columns.values())
        ends = [(0, len(span) - 1) if isinstance(span, list) else span for span in spans]
        self.bounds = torch.tensor(ends, dtype=torch.double).T
        levels = {
            index: [float(level) for level in range(low, high + 1)]
            for index, (low, high) in enumerate(ends)
            if isinstance(low, int)
        }
        self.categories = {
            index: each
            for index, each in levels.items()
            if isinstance(spans[index], list) and len(each) > 2
        }
        self.whole = {i: each for i, each in levels.items() if i not in self.categories}

    def coded(self, row: dict) -> list[float]:
        columns = self.task.columns.items()
        return [s.index(row[name]) if isinstance(s, list) else row[name] for name, s in columns]

    def design(self, x: list[float]) -> dict:
        design = {}
        for (name, span), value in zip(self.task.columns.items(), x, strict=True):
            if isinstance(span, list):
                design[name] = span[round(value)]
            else:
                design[name] = round(value) if isinstance(span[0], int) else value
        return design

    def process(self, rows: list[dict], values: list[float]):
        from botorch.fit import fit_gpytorch_mll
        from botorch.models import MixedSingleTaskGP, SingleTaskGP
        from botorch.models.transforms import Normalize
        from gpytorch.mlls import ExactMarginalLogLikelihood

        x = torch.tensor([self.coded(row) for row in rows], dtype=torch.double)
        y = torch.tensor(values, dtype=torch.double)[:, None]
        ordered = [index for index in range(x.shape[1]) if index not in self.categories]
        scaling = Normalize(x.shape[1], indices=ordered, bounds=self.bounds)
        if self.categories:
            model = MixedSingleTaskGP(x, y, list(self.categories), input_transform=scaling)
        else:
            model = SingleTaskGP(x, y, input_transform=scaling)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        return model

    def simulate_batch(self) -> None:
        from botorch.acquisition import GenericMCObjective, qLogNoisyExpectedImprovement
        from botorch.models import ModelListGP
        from botorch.optim import optimize_acqf, optimize_acqf_mixed_alternating
        from botorch.sampling import SobolQMCNormalSampler

        good = [row for row in self.rows if math.isfinite(row["cost"])]
        outputs = zip(*([-row["cost"], *self.task.excess(row)] for row in good), strict=True)
        models = [self.process(good, list(values)) for values in outputs]
        if len(good) < len(self.rows):
            failures = [-1.0 if math.isfinite(row["cost"]) else 1.0 for row in self.rows]
            models.append(self.process(self.rows, failures))
        limits = [lambda y, index=index: y[..., index] for index in range(1, len(models))]
        acquisition = qLogNoisyExpectedImprovement(
            ModelListGP(*models) if limits else models[0],
            torch.tensor([self.coded(row) for row in good], dtype=torch.double),
            sampler=SobolQMCNormalSampler(torch.Size([POSTERIOR_SAMPLES])),
            objective=GenericMCObjective(lambda y, X=None: y[..., 0]),
            constraints=limits or None,
        )
        effort = {"q": BATCH, "num_restarts": RESTARTS, "raw_samples": RAW_SAMPLES}
        if self.whole or self.categories:
            x, _ = optimize_acqf_mixed_alternating(
                acquisition, self.bounds, self.whole, self.categories or None, **effort
            )
        else:
            x, _ = optimize_acqf(acquisition, self.bounds, options={"maxiter": 200}, **effort)
        self.rows += [design | self.task.read(design) for design in map(self.design, x.tolist())]

    def result(self) -> float:
        designs = [{name: row[name] for name in self.task.columns} for row in self.rows]
        if not self.task.noise:
            return min(map(self.task.score, designs[ROWS:]))
        model = self.process(self.rows, [row["cost"] for row in self.rows])
        x = torch.tensor([self.coded(row) for row in self.rows[ROWS:]], dtype=torch.double)
        return self.task.score(designs[ROWS + int(model.posterior(x).mean.argmin())])


def by_botorch(task: Task, table: pd.DataFrame, seed: int) -> dict:
    import botorch  # noqa: F401  (so that the import is not timed)

    torch.manual_seed(seed)
    loop, began = BoTorch(task, table), cpu_seconds()
    with warnings.catch_warnings(action="ignore"):
        for _ in range(CALLS // BATCH):
            loop.simulate_batch()
        result = loop.result()
    failed = sum(not math.isfinite(row["cost"]) for row in loop.rows[ROWS:])
    return {"all": result, "failed": failed, "cpu": cpu_seconds() - began}


def main(names: list[str], chosen: range, keep: Path | None, peer_only: bool) -> None:
    kept = json.loads(keep.read_text()) if keep and keep.exists() else {}
    ours = {}
    for seed in chosen:
        for name in names:
            task, key = FEW_ROWS[name], f"{name}, seed {seed}"
            if key not in kept:
                kept[key] = by_botorch(task, task.table(ROWS, seed), seed)
                if keep:
                    keep.write_text(json.dumps(kept, indent=1))
            if not peer_only:
                ours[key] = by_rdd(task, task.table(ROWS, seed), seed)
            print(key, "BoTorch", kept[key], "RDD", ours.get(key), flush=True)

    def median(side: dict, name: str, figure: str) -> float:
        return float(statistics.median(side[f"{name}, seed {seed}"][figure] for seed in chosen))

    figures = {
        f"BoTorch, {CALLS} calls": (kept, "all"),
        f"RDD, {CALLS} calls": (ours, "all"),
        f"RDD, {CALLS // 2} calls": (ours, "half"),
        "BoTorch failed": (kept, "failed"),
        "RDD failed": (ours, "failed"),
        "BoTorch CPU s": (kept, "cpu"),
        "RDD CPU s": (ours, "cpu"),
    }
    rows = [
        {"Problem": name}
        | {title: median(side, name, figure) for title, (side, figure) in figures.items() if side}
        for name in names
    ]
    show(f"Medians, from {ROWS} rows in batches of {BATCH}", rows)


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=3)
    parser.add_argument("--problems", nargs="+", choices=FEW_ROWS, default=list(FEW_ROWS))
    parser.add_argument("--keep", type=Path, help="a file in which BoTorch's results are kept")
    parser.add_argument("--peer-only", action="store_true", help="run BoTorch alone")
    options = parser.parse_args()
    main(options.problems, seeds(options), options.keep, options.peer_only)
