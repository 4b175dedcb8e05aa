"""What ships.py measures of the search itself: `optimize`, `generate` and CMA-ES on one brief."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from common import cpu_seconds
from peers import cma_es

import rdd_core as rdd
from rdd_core.domain import Fidelity
from rdd_core.method import optimizer, pretraining
from rdd_core.method.setup import Setup
from rdd_core.problems import baseline
from rdd_core.results.run import Run
from rdd_core.runtime.progress import silent
from rdd_core.search.diversity import distinct
from rdd_core.workflow.options import OptimizeOptions
from rdd_core.workflow.setup import make_run

CPU = torch.device("cpu")
SOLVING = "Solving around the best design"
CMA_SECONDS = (1, 10)


@dataclass
class Searched:
    """A run of `optimize`, its last guides, and its processor seconds with and without solves."""

    run: Run
    baseline: baseline.Baseline
    seconds: float
    searching: float


def optimize(brief, seed, verify, out):
    """`rdd.optimize`, with a clock on its stages."""
    options, began = OptimizeOptions(brief, seed=seed, verify=verify, out=out), cpu_seconds()
    found = Searched(None, None, 0, 0)

    def design(setup, _):
        setup.baseline.reward  # noqa: B018 (the first guide's solves are not the search's time)
        last = cpu_seconds()

        def clock(progress):
            nonlocal last
            found.searching += 0 if progress.text == SOLVING else cpu_seconds() - last
            last = cpu_seconds()

        plan = optimizer.Plan(options.algorithm, options.effort, options.polish, None)
        x, found.baseline = optimizer.optimize(setup, options.count, plan, clock)
        return x, found.baseline

    found.run = make_run("optimize", options, design)
    found.seconds = cpu_seconds() - began
    return found


def cma_designs(start, seed, seconds):
    """(processor seconds so far, designs, objectives) of what meets the brief in each generation.

    CMA-ES starts from the best library hull, in the library's coordinates, on the given guide.
    """
    problem, log = start.problem, []

    def measure(x):
        values = problem.measure(x, Fidelity.FAST)
        met = problem.feasible(values)
        log.append((cpu_seconds() - began, x[met], problem.objective(values)[met]))
        return values

    logged = baseline.Baseline(problem, CPU)
    vars(logged).update(starts=start.starts, reward=replace(start.reward, measure=measure))
    library = pretraining.default_model(problem.domain, CPU, silent)
    began = cpu_seconds()
    cma_es(Setup(logged, library, torch.Generator().manual_seed(seed)), seed, began + seconds)
    return log


def count_distinct(problem, x, most):
    """How many mutually distinct designs have an objective of no more than `most`."""
    columns = [goal.metric for goal in problem.brief.objectives]
    objective = problem.objective(problem.measure(x, Fidelity.FINAL, columns))
    good = x[objective.argsort()][: int((objective <= most).sum())]
    return len(distinct(problem.domain.signature(good), problem.domain.distinct))


def feasible_designs(run):
    return torch.tensor(run.designs(run.table.index[run.table["feasible"]]).parameters).float()


def variety(found, seed, share):
    """Distinct hulls within a share of the best: RDD's results, and all that CMA-ES tries.

    CMA-ES is given RDD's last guide for nothing, and the time that RDD spent outside its solves.
    """
    problem, most = found.baseline.problem, (1 + share) * found.run.table["estimate"].min()
    tried = torch.cat([x for _, x, _ in cma_designs(found.baseline, seed, found.searching)])
    return [count_distinct(problem, x, most) for x in (feasible_designs(found.run), tried)]


def against_optimize(found, seed):
    """How far `generate` and CMA-ES, on the brief's first guide, are behind by the panel method."""
    brief, best = found.run.record.brief, found.run.table.iloc[0]
    problem, began = found.run.problem, cpu_seconds()
    run = rdd.generate(brief, seed=seed, verify=0)
    seconds, x = cpu_seconds() - began, feasible_designs(run)

    def behind(design):
        metrics = problem.domain.verifier.verify(design[None], brief, ["band_resistance"]).metrics
        return (
            problem.objective(problem.select(metrics, problem.columns)).item() / best["objective"]
            - 1
        )

    row = {
        "Best": f"{behind(x[0]):+.1%}" if len(x) else "",
        "Median": f"{behind(x[len(x) // 2]):+.1%}" if len(x) else "",
        "Meet the brief": f"{run.table['feasible'].mean():.0%}",
        "Distinct": count_distinct(found.baseline.problem, x, 1.05 * best["estimate"]),
        "CPU s": round(seconds, 1),
    }
    log = cma_designs(baseline.of(problem, CPU), seed, max(CMA_SECONDS))
    for limit in CMA_SECONDS:
        _, designs, objectives = zip(*(each for each in log if each[0] <= limit), strict=True)
        designs, objectives = torch.cat(designs), torch.cat(objectives)
        gap = behind(designs[objectives.argmin()]) if len(designs) else np.nan
        row[f"CMA-ES, {limit} s"] = f"{gap:+.1%}"
    return row
