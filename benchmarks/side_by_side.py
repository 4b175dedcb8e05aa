"""RDD against CMA-ES, a genetic algorithm and AeroSandbox, with the same reward and time.

Everything runs on one thread. Each peer gets the processor time that RDD took, XFOIL included.
Two traded objectives are summed here, so that all methods have one reward.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import FERRY, arguments, cases, cpu_seconds, seeds, show
from peers import PEERS

from rdd_core.diffusion import model as models
from rdd_core.domain import Fidelity
from rdd_core.method.setup import Setup
from rdd_core.method.stages import GOOD, Search
from rdd_core.problems import baseline
from rdd_core.results import scoring
from rdd_core.results.verifying import verify
from rdd_core.runtime import workspace
from rdd_core.runtime.progress import silent
from rdd_core.search.archive import SPACINGS
from rdd_core.search.diversity import distinct
from rdd_core.workflow import briefs

CPU = torch.device("cpu")
OURS, UNPOLISHED = "RDD", "RDD, no polish"
FINALISTS, VERIFIED = 40, 4


class Log:
    """Every design that meets the brief among those that the fast solver is asked about."""

    def __init__(self, problem):
        self.problem, self.rows, self.on = problem, [], True

    def measure(self, x):
        values = self.problem.measure(x, Fidelity.FAST)
        if self.on:
            met = self.problem.feasible(values)
            self.rows.append((x[met], self.problem.objective(values)[met]))
        return values

    def packed(self, spacing, most):
        """(designs, objectives) that are good and this far apart, best first."""
        x, objective = map(torch.cat, zip(*self.rows, strict=True))
        order = (self.problem.sign * objective).argsort(descending=True)
        x, objective, domain = x[order], objective[order], self.problem.domain
        good = (objective - objective[:1]).abs() <= 1.01 * GOOD * objective[:1].abs()
        rows = distinct(domain.signature(x[good]) / domain.distinct, spacing, most)
        return x[rows], objective[rows]


def contest(name, seed, effort):
    problem = briefs.as_problem(briefs.as_brief(name).changed(pareto=False))
    shared, domain = baseline.of(problem, CPU), problem.domain
    model = models.load(workspace.model_folder(domain.name, None), CPU)
    reward, _ = shared.reward, shared.starts

    def entrant():
        log = Log(problem)
        vars(shared)["reward"] = replace(reward, measure=log.measure)
        return Setup(shared, model.copy(), torch.Generator().manual_seed(seed)), log

    def result(method, log, finalists, seconds):
        vars(shared)["reward"], best = reward, None
        if len(finalists):
            run = scoring.score(shared, finalists, {"verb": "optimize"}, silent)
            winner = verify(run, VERIFIED, silent).table.iloc[0]
            if winner["feasible"] and (winner["verification"] == "verified" or not domain.verifier):
                best = float(winner["objective"])
        return {
            "case": Path(name).stem,
            "seed": seed,
            "method": method,
            "seconds": seconds,
            "sign": problem.sign,
            "best": best,
            "niches": log.packed(1.0, 10_000)[1].tolist(),
        }

    for method in (UNPOLISHED, OURS):
        (setup, log), began = entrant(), cpu_seconds()
        search = Search(setup)
        for text, stage in search.stages(effort, method == OURS, setup.problem.domain.verifier):
            # The estimates x̂₀ that guidance scores on the way are not finished designs.
            log.on = text != "Fine-tuning"
            list(stage)
        finalists, seconds, log.on = search.results(FINALISTS), cpu_seconds() - began, True
        log.measure(search.leaders(len(search.archive.niches)))
        yield result(method, log, finalists, seconds)
    for method, peer in PEERS.items():
        if method != "AeroSandbox" or domain.name == "airfoil":
            setup, log = entrant()
            peer(setup, seed, cpu_seconds() + seconds)
            yield result(method, log, log.packed(SPACINGS[2], FINALISTS)[0], seconds)


def summary(results):
    """Medians over seeds of the best design, and of the count of good, distinct ones."""
    bests, counts = [], []
    for case, rows in pd.DataFrame(results).groupby("case", sort=False):
        sign = rows["sign"].iloc[0]
        known = sign * max(sign * niches[0] for niches in rows["niches"] if niches)
        good = [int((abs(np.array(n) - known) <= GOOD * abs(known)).sum()) for n in rows["niches"]]
        rows = rows.assign(score=(sign * rows["best"].astype(float)).fillna(-np.inf), good=good)
        medians = rows.groupby("method")[["score", "good", "seconds"]].median()
        peers = medians.drop([OURS, UNPOLISHED])
        order = [m for m in (OURS, UNPOLISHED, *PEERS) if m in medians.index]
        lead = (medians["score"][OURS] - peers["score"].max()) / abs(peers["score"].max())
        means = rows.groupby("method")["good"].mean()
        head = {"Case": case, "Seeds": rows["seed"].nunique()}
        bests.append(
            head
            | {"Seconds": round(medians["seconds"][OURS])}
            | {method: sign * medians["score"][method] for method in order}
            | {"Lead": f"{lead:+.1%}"}
        )
        counts.append(head | {m: f"{medians['good'][m]:.0f} ({means[m]:.0f})" for m in order})
    show("Best design, by the final solver (inf: none met the brief)", bests)
    show(
        "Distinct designs that meet the brief within 5% of the best known, by the fast solver: "
        "median (mean)",
        counts,
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("cases", nargs="*", default=[*cases(), FERRY])
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--log", type=Path, help="append results here, and summarise all it holds")
    options = parser.parse_args()
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    results = []
    for seed in seeds(options) if options.seeds else ():
        for case in options.cases:
            for row in contest(case, seed, options.effort):
                results.append(row)
                print(
                    *(row[k] for k in ("case", "seed", "method", "best")),
                    row["niches"][:1],
                    len(row["niches"]),
                    round(row["seconds"]),
                    flush=True,
                )
                if options.log:
                    with options.log.open("a") as file:
                        print(json.dumps(row), file=file)
    summary(map(json.loads, options.log.read_text().splitlines()) if options.log else results)
