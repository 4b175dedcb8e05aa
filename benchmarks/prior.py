"""What the model of winners earns, on airfoil briefs that are drawn afresh.

It sets `generate` against a full `optimize`, takes the method apart, and races it against other
optimisers. Everything runs on one thread, and is timed by the processor. Gaps are percentages of
the objective, by NeuralFoil xxxlarge unless they name XFOIL.
"""

import json
import math
import os
from dataclasses import replace
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import peers
import torch
from common import arguments, cpu_seconds, seeds, show
from fresh_briefs import fresh_briefs

import rdd_core as rdd
from rdd_core.diffusion import model as models
from rdd_core.domain import Fidelity
from rdd_core.method import priors
from rdd_core.method.generation import sample_designs
from rdd_core.method.stages import GOOD
from rdd_core.problems import baseline
from rdd_core.problems.problem import Problem
from rdd_core.results.verifying import verify
from rdd_core.runtime.progress import silent
from rdd_core.search.diversity import distinct
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

VERIFIED, FEW = 2, 16
TIMES = np.geomspace(0.05, 20, 27)  # at which the racers are compared
PEER_SECONDS = {Fidelity.GUIDE: 2, Fidelity.FAST: 3}  # each peer is run on each solver


def costs(problem, x):
    """Each design's objective as a logarithm that is lower for a better one; inf out of limits."""
    values = problem.measure(x, Fidelity.FINAL)
    return (-problem.sign * problem.objective(values).log()).where(
        problem.feasible(values), math.inf
    )


def figures(problem, x):
    """The costs of those designs that meet the brief, and of those among them that differ."""
    found, order = costs(problem, x).sort()
    met, domain = found.isfinite(), problem.domain
    apart = distinct(domain.signature(x[order[met]]), domain.distinct) if met.any() else []
    return {"count": len(x), "costs": found[met].tolist(), "distinct": found[apart].tolist()}


def of_run(run):
    problem, best = run.problem, run.table.iloc[0]
    is_confirmed = best["feasible"] and best["verification"] == "verified"
    x = torch.tensor(run.designs().parameters).float()
    xfoil = -problem.sign * math.log(best["objective"]) if is_confirmed else math.inf
    return figures(problem, x) | {"xfoil": xfoil, "model": run.record.model}


class Trace:
    """While it is entered, it notes the best design of each batch that a solver is given."""

    def __enter__(self):
        self.began, self.rows, measure = cpu_seconds(), [], Problem.measure

        def noting(problem, x, fidelity, columns=None):
            values = measure(problem, x, fidelity, columns)
            if columns is None and len(x):
                merits = problem.sign * problem.objective(values)
                margins = x.new_tensor([bound.margin / 2 for bound in problem.bounds])
                for met in (problem.feasible(values), (problem.slack(values) >= margins).all(1)):
                    merit, row = merits.where(met, -math.inf).nan_to_num(-1e9, neginf=-1e9).max(0)
                    self.rows.append((cpu_seconds() - self.began, merit.item(), x[row]))
            return values

        self.patch = mock.patch.object(Problem, "measure", noting)
        self.patch.start()
        return self

    def __exit__(self, *_):
        self.patch.stop()

    def curve(self, problem):
        """At each of `TIMES`, the least cost of the few leaders of each interval so far."""
        found = []
        for start, end in zip([-1, *TIMES], TIMES, strict=False):
            rows = sorted((r for r in self.rows if start < r[0] <= end), key=lambda r: -r[1])[:8]
            found.append(
                costs(problem, torch.stack([r[2] for r in rows])).min() if rows else math.inf
            )
        return np.minimum.accumulate(np.array(found, float))


def timed(work):
    began = cpu_seconds()
    return work(), cpu_seconds() - began


def measure(brief, seed, with_parts, with_peers):
    problem = as_problem(brief)
    shared = baseline.of(problem, torch.device("cpu"))
    scaling = timed(lambda: shared.reward)[1]
    row = {"brief": brief.name, "scaling": scaling, "library": timed(lambda: shared.summary)[1]}
    with Trace() as trace:  # first, so that it pays for tuning the prior
        vars(shared)["reward"] = shared.reward.by(Fidelity.FAST)
        run, seconds = timed(lambda: rdd.optimize(brief, seed=seed, verify=VERIFIED))
    vars(shared)["reward"] = shared.reward.by(Fidelity.FAST)
    row["optimize"] = of_run(run) | {"seconds": seconds}
    row["curves"] = {"RDD": trace.curve(problem).tolist()}
    priors.prior_for.cache_clear()
    setup, row["tuning"] = timed(lambda: set_up(brief, SamplingOptions(seed=seed)))
    run, seconds = timed(lambda: rdd.generate(brief, seed=seed, verify=0))
    row["generate"] = of_run(verify(run, VERIFIED, silent)) | {"seconds": seconds}
    library = set_up(brief, SamplingOptions(model="pretrained", seed=seed))
    if with_parts:
        row["parts"] = dict(parts(setup, library))
    for name, peer in peers.PEERS.items() if with_peers else ():
        curves, finalists = [], []
        for fidelity in PEER_SECONDS:
            own = baseline.Baseline(problem, shared.device)
            vars(own).update(vars(shared), starts=shared.starts)
            curves.append(raced(peer, replace(library, baseline=own), fidelity, seed, finalists))
        row["curves"][name] = np.min(curves, 0).tolist()
        row.setdefault("xfoil", {})[name] = by_xfoil(problem, torch.stack(finalists))
    return row


def raced(peer, setup, fidelity, seed, finalists):
    """A peer's curve. Ranking the training designs that it starts from is not charged to it."""
    starts, problem = peers.starts(setup), setup.problem
    with mock.patch.object(peers, "starts", lambda _: starts), Trace() as trace:
        vars(setup.baseline)["reward"] = setup.baseline.reward.by(fidelity)
        peer(setup, seed, cpu_seconds() + PEER_SECONDS[fidelity])
    finalists += [row[2] for row in sorted(trace.rows, key=lambda row: -row[1])[:20]]
    return trace.curve(problem)


def by_xfoil(problem, x):
    x = x[costs(problem, x).argsort()[:VERIFIED]]
    found = problem.domain.verifier.verify(x, problem.brief, problem.keys(problem.columns))
    values = problem.measure(x, Fidelity.FINAL) | problem.select(found.metrics, problem.columns)
    cost = -problem.sign * problem.objective(values).log()
    return cost.where(problem.feasible(values), math.inf).min().item()


def parts(setup, library):
    """A few samples of each part of the method, with the seconds that 200 would take."""
    model = library.model
    untrained = replace(library, model=models.untrained("mlp", model.schedule, model.codec, {}, 0))
    with mock.patch.multiple(priors, _GENERATIONS=1, _MOST_ROUNDS=1, _FIRST_STEP=1e-6):
        priors.prior_for.cache_clear()
        unmoved = set_up(setup.problem.brief, SamplingOptions(model="winners"))
        priors.prior_for.cache_clear()
    unmoved = replace(unmoved, prior=replace(unmoved.prior, is_trusted=True))
    for title, own, candidates in (
        ("An untrained model, M = 10", untrained, 10),
        ("The library's model, M = 10", library, 10),
        ("The winners' model alone, M = 1", unmoved, 1),
        ("With guidance, M = 10", unmoved, 10),
        ("And with its centre tuned", setup, 10),
    ):
        yield title, figures(setup.problem, sample_designs(own, FEW, candidates))


def gaps(found, best):
    """(best, median) percent behind, or NaN if no design meets the brief."""
    behind = 100 * np.expm1(np.array(found["costs"] or [np.nan]) - best)
    return behind.min(), np.median(behind)


def summary(rows, plot):
    table, taken_apart = [], []
    for row in rows:
        generated, optimized = row["generate"], row["optimize"]
        best = min(optimized["costs"], default=np.nan)
        good = [
            sum(c <= best + math.log1p(GOOD) for c in r["distinct"]) for r in (generated, optimized)
        ]
        table.append(
            {"Brief": row["brief"], "Model": generated["model"]}
            | dict(zip(("Best", "Median"), gaps(generated, best), strict=True))
            | {"Best by XFOIL": 100 * np.expm1(generated["xfoil"] - optimized["xfoil"])}
            | {"Met [%]": 100 * len(generated["costs"]) / generated["count"]}
            | {"Distinct": good[0], "Distinct by optimize": good[1]}
            | {
                "Reward [s]": row["scaling"],
                "Tuning [s]": row["tuning"],
                "Library [s]": row["library"],
            }
            | {"generate [s]": generated["seconds"], "optimize [s]": optimized["seconds"]}
        )
        taken_apart += [
            {"Part": title, "Met [%]": 100 * len(found["costs"]) / FEW}
            | dict(zip(("Best", "Median"), gaps(found, best), strict=True))
            for title, found in row.get("parts", {}).items()
        ]
    frame = pd.DataFrame(table).replace([np.inf, -np.inf], np.nan)
    means = {"Brief": "Mean", "Model": ""} | frame.mean(numeric_only=True).to_dict()
    show("generate behind optimize", pd.DataFrame([*table, means]).round(2))
    if taken_apart:
        by_part = pd.DataFrame(taken_apart).groupby("Part", sort=False)
        counted = by_part.mean().assign(Briefs=by_part["Best"].count())
        show(f"{FEW} samples of each part, behind optimize", counted.round(2).reset_index())
    if races := [row for row in rows if len(row["curves"]) > 1]:
        race(races, plot)


def race(rows, plot):
    names = list(rows[0]["curves"])
    curves = np.array([[row["curves"][name] for name in names] for row in rows])
    known = [min(row["optimize"]["costs"] + row["generate"]["costs"]) for row in rows]
    best = np.minimum(curves.min((1, 2)), known)
    behind = 100 * np.expm1(curves - best[:, None, None])
    arrivals = np.where(behind <= 1, TIMES, np.inf).min(2)
    briefs = [{"Brief": row["brief"]} for row in rows]
    show(
        "Seconds to come within 1% of the best known",
        [
            brief | dict(zip(names, times, strict=True))
            for brief, times in zip(briefs, arrivals, strict=True)
        ],
    )
    show(
        "Finalists behind optimize's, by XFOIL",
        [
            brief
            | {
                name: 100 * np.expm1(cost - row["optimize"]["xfoil"])
                for name, cost in row["xfoil"].items()
            }
            for brief, row in zip(briefs, rows, strict=True)
        ],
    )
    medians = np.median(behind, 0)
    show(
        "Median gap",
        [
            {"Seconds": t} | dict(zip(names, at, strict=True))
            for t, at in zip(TIMES, medians.T, strict=True)
        ],
    )
    if plot:
        figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
        for name, gap in zip(names, medians, strict=True):
            last = TIMES[-1] if name == "RDD" else max(PEER_SECONDS.values())
            axes.step(TIMES[last >= TIMES], gap[last >= TIMES], where="post", label=name)
        axes.axhline(1, color="grey", linestyle=":")
        axes.set(xscale="log", xlabel="Processor time [s]", ylim=0)
        axes.set_ylabel(f"Behind the best known [%], median of {len(rows)} briefs")
        axes.legend(frameon=False)
        figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--briefs", type=int, default=20)
    parser.add_argument("--parts", type=int, default=20, help="briefs to take the method apart on")
    parser.add_argument("--peers", type=int, default=20, help="briefs to race the peers on")
    parser.add_argument(
        "--log", type=Path, help="append results here, and go on from what it holds"
    )
    parser.add_argument("--plot", type=Path, help="an image file for quality against time")
    options = parser.parse_args()
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    seed, log = seeds(options)[0], options.log
    rows = (
        [json.loads(line) for line in log.read_text().splitlines()] if log and log.exists() else []
    )
    rdd.generate(count=2, verify=0)  # loads the networks and the training data
    for number, brief in list(enumerate(fresh_briefs(options.briefs, seed)))[len(rows) :]:
        rows.append(measure(brief, seed, number < options.parts, number < options.peers))
        if log:
            with log.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
    summary(rows, options.plot)
