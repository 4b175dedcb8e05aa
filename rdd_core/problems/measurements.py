"""How the rows that a user measured stand against a brief."""

import torch
from torch import Tensor

from rdd_core.domain import Fidelity, design_tensor
from rdd_core.problems.problem import Problem
from rdd_core.problems.summary import TrainingSummary

MEASURED = "measured"


def is_measured(problem: Problem) -> bool:
    """Whether the user's data holds measurements of all that the brief aims at."""
    aims = {goal.metric for goal in problem.brief.objectives} or set(problem.brief.targets)
    return aims <= set(problem.domain.own_data.outputs)


def measured_objectives(problem: Problem) -> Tensor:
    """(n,) the objective of each of the user's rows as it is; NaN unless it meets the brief."""
    domain, data = problem.domain, problem.domain.dataset()
    x = design_tensor(domain, data.parameters)
    bounds = [b for b in problem.bounds if b.column not in domain.own_data.guards]
    columns = {*(c for c in problem.columns if c not in domain.own_data.guards)} - {
        *domain.own_data.outputs
    }
    values = problem.measure(x, Fidelity.FAST, columns)
    values |= {name: torch.tensor(data.labels[name]) for name in domain.own_data.outputs}
    values |= domain.own_data.derive(x, values, problem.brief, columns)
    met, choices = torch.ones(len(x), dtype=torch.bool), domain.own_data.choices
    for bound in bounds:
        met &= bound.slack(values) >= 0
    for name, value in problem.brief.locked.items():
        level = choices[name].index(value) if isinstance(value, str) else value
        met &= x[:, domain.parameters.index(name)] == level
    return problem.objective(values).where(met, torch.nan)


def summarise(objectives: Tensor, sign: int) -> TrainingSummary:
    """The summary of some `measured_objectives`. `sign` is the problem's."""
    met = objectives[objectives.isfinite()]
    return TrainingSummary(
        designs=len(objectives),
        meet_brief=len(met),
        median=met.median().item() if len(met) else None,
        median_solver=MEASURED,
        best=sign * (sign * met).max().item() if len(met) else None,
        best_solver=MEASURED,
    )
