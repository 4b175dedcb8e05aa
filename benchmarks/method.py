"""The paper's claims, on its two tasks: M, α, fine-tuning, the XGBoost reward, and speed."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from common import arguments, seeds, show

import rdd_core as rdd
from rdd_core import surrogate
from rdd_core.domain import Fidelity
from rdd_core.hull.feasibility import violation
from rdd_core.problems import briefing

TASKS = {"airfoil-paper": 500, "hull-paper": 200}


def sampled(task, seed, **options):
    return rdd.generate(task, count=TASKS[task], seed=seed, verify=0, **options)


def median(task, seed, **options):
    """Median objective by the final solver, and the share of designs that meet the brief."""
    table = sampled(task, seed, **options).table
    return f"{table['objective'].median():.5g} ({table['feasible'].mean():.0%})"


def guidance(task, seed):
    show(
        f"{task}: by M, at α = 0",
        [{f"M = {m}": median(task, seed, candidates=m) for m in (1, 2, 5, 10, 30)}],
    )
    show(
        f"{task}: by α, at M = 10",
        [{f"α = {a}": median(task, seed, temperature=a) for a in (0, 0.1, 0.3, 1, 10)}],
    )


def fine_tuning(task, seed):
    rows = []
    for algorithm in ("paper", "niches"):
        with tempfile.TemporaryDirectory() as folder:
            model = rdd.finetune(task, algorithm=algorithm, seed=seed, out=Path(folder))
            medians = {f"M = {m}": median(task, seed, model=model, candidates=m) for m in (1, 10)}
            run = sampled(task, seed, model=model, candidates=1)
        domain = run.problem.domain
        gaps = torch.pdist(domain.signature(torch.tensor(run.designs().parameters)))
        distinct = f"{(gaps > domain.distinct).float().mean():.1%}"
        rows.append({"Algorithm": algorithm} | medians | {"Distinct pairs at M = 1": distinct})
    show(f"{task}: after fine-tuning", rows)


def reward_model(task, seed):
    """On the training designs as they are; only the objective is learned."""
    problem = briefing.as_problem(briefing.as_brief(task).changed(limits=(), default_limits=False))
    rows = []
    for split in surrogate.SPLITS if task == "airfoil-paper" else ["random"]:
        card = surrogate.fit(problem, surrogate.Settings(split=split, seed=seed)).card
        quality = card["columns"][problem.columns[0]]
        rows.append({"Split": split} | {k: quality[k] for k in ("r2", "r2_of_log", "mean_error")})
    show(f"{task}: XGBoost on held-out designs", rows)
    show(f"{task}: guided by XGBoost", [{"M = 10": median(task, seed, reward="xgboost")}])


def speed(seed):
    runs = [rdd.generate("airfoil-paper", count=1000, seed=seed + i, verify=0) for i in range(3)]
    row = {
        "Seconds": np.median([run.record["sampling_seconds"] for run in runs]),
        "Threads": torch.get_num_threads(),
        "Median L/D": runs[0].table["objective"].median(),
        "Solver": runs[0].problem.domain.solvers[Fidelity.FINAL],
    }
    show("1,000 airfoils at M = 10", [row])


def fair_hulls(seed):
    rows = []
    for candidates in (1, 10):
        run = rdd.generate("hull-paper", count=1000, candidates=candidates, seed=seed)
        rows.append({"M": candidates, "Share": np.mean(violation(run.designs().parameters) == 0)})
    show("Hulls that are feasible and fair", rows)


if __name__ == "__main__":
    parts = {"guidance": guidance, "fine-tuning": fine_tuning, "xgboost": reward_model}
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("parts", nargs="*", default=[*parts, "fair", "speed"])
    options = parser.parse_args()
    for seed in seeds(options):
        for part in options.parts:
            if part in parts:
                for task in TASKS:
                    parts[part](task, seed)
            else:
                {"fair": fair_hulls, "speed": speed}[part](seed)
