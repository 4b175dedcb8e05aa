"""Starting from a Ship-D hull: is the result verified better, and within the distance set?"""

import numpy as np
import torch
from common import arguments, seeds, show

import rdd_core as rdd
from rdd_core import registry
from rdd_core.domain import Fidelity
from rdd_core.formats.files import gather
from rdd_core.hull.sampling import random_hulls
from rdd_core.views import Designs
from rdd_core.workflow import briefs


def hulls(table, seed):
    """The first three of a Ship-D table, or else three fresh random hulls that are ship-like."""
    if table:
        found = registry.find("hull").views().read(*gather([table]))
        return [Designs(found.names[i : i + 1], found.parameters[i : i + 1]) for i in range(3)]
    problem = briefs.as_problem("hull")
    drawn = torch.tensor(random_hulls(300, np.random.default_rng(seed), ship_like=True))
    drawn = drawn[problem.feasible(problem.measure(drawn, Fidelity.FAST))]
    return [Designs([f"random hull {i + 1}"], drawn[i : i + 1].numpy()) for i in range(3)]


def improved(domain, start, seed):
    run = rdd.generate(rdd.started(domain, start), count=100, seed=seed, verify=5)
    best, before = run.table.iloc[0], run.record.start
    return {
        "Start": run.problem.brief.start.name,
        "Objective": run.problem.objective_title,
        "Before": before.objective,
        "After": best["objective"],
        "Solvers": " / ".join(dict.fromkeys([before.solver, best["solver"]])),
        "Distance": best["distance"],
        "Allowed": run.problem.brief.start.distance,
        "Meet the brief": f"{run.table['feasible'].mean():.0%}",
    }


if __name__ == "__main__":
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--hulls", help="a Ship-D table")
    options = parser.parse_args()
    for seed in seeds(options):
        rows = [improved("hull", hull, seed) for hull in hulls(options.hulls, seed)]
        show("By `rdd generate --start`", rows)
