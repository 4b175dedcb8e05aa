"""Reward = objective − feasibility penalty, in spreads of the training data.

Every brief's reward is thus of the same size, so that α means the same in all of them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.problems.problem import Problem, Values
from rdd_core.search.fitness import Fitness

Measure = Callable[[Tensor], Values]
"""(n, d) conformed designs to the problem's columns, by physics or by a reward model."""

_FAILED = 1e3  # spreads; what a design gets where its solver gave no number


@dataclass(frozen=True)
class Reward:
    """Call it on (n, d) designs for their (n,) rewards; higher is better.

    Attributes:
        knees: for each gain that is a positive cost, the size above which it is compared by
            ratios; 0 for the others.
        centres, spreads: (k,) of the gains in the training data.
        scales: (limits,) the spread of each limit's metric.
        margins: (limits,) how far inside each limit to stay.
    """

    problem: Problem
    measure: Measure
    knees: tuple[float, ...]
    centres: Tensor
    spreads: Tensor
    scales: Tensor
    margins: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return self.fitness(self.measure(self.problem.conform(x))).reward()

    def fitness(self, values: Values) -> Fitness:
        gains = (_gains(self.problem, values, self.knees) - self.centres) / self.spreads
        excess = (self.margins - self.problem.slack(values)) / self.scales
        failed = ~gains.isfinite().all(1, keepdim=True)
        excess = torch.cat([excess.nan_to_num(_FAILED, _FAILED, -_FAILED), failed * _FAILED], 1)
        return Fitness(
            gains.masked_fill(failed, 0).clamp(-_FAILED, _FAILED).float(), excess.float()
        )

    def worth(self, gains: Tensor, fraction: float) -> Tensor:
        """(k,) how much these (k,) gains fall when each objective worsens by this fraction."""
        sizes = (gains * self.spreads + self.centres).abs() * fraction
        by_ratio = gains.new_tensor(self.knees) > 0
        return torch.where(by_ratio, math.log1p(fraction), sizes) / self.spreads

    def by(self, source: Fidelity | Measure) -> "Reward":
        """The same reward from another solver, or from a reward model."""
        if isinstance(source, Fidelity):
            source = partial(self.problem.measure, fidelity=source)
        return replace(self, measure=source)


def standardise(problem: Problem, training: Values) -> Reward:
    """The problem's reward by the fast solver, scaled by its columns for the training designs."""
    plain = _gains(problem, training, (0, 0))
    costs = (plain.nan_to_num(-1) < 0).all(0) & bool(problem.brief.objectives)
    knees = tuple((-1e-3 * plain.nanmedian(0).values).nan_to_num(0).where(costs, 0).tolist())
    gains = _gains(problem, training, knees)
    sizes = plain.new_tensor([abs(bound.level) for bound in problem.bounds])
    # A metric that the training designs barely vary in, such as one that is set directly.
    scales = _spread(problem.slack(training))
    scales = scales.where(scales > 1e-3 * sizes, sizes.where(sizes > 0, 10.0) / 10)
    spreads = _spread(gains)
    return Reward(
        problem,
        partial(problem.measure, fidelity=Fidelity.FAST),
        knees,
        gains.nanmedian(0).values.nan_to_num(0),
        spreads.where(spreads > 0, 1.0),
        scales,
        plain.new_tensor([bound.margin for bound in problem.bounds]),
    )


def _gains(problem: Problem, values: Values, knees: tuple[float, ...]) -> Tensor:
    """(n, k) the objectives, turned so that higher is better."""
    if problem.brief.pareto:
        goals = problem.brief.objectives
        gains = [values[o.metric] * (1 if o.goal == "maximize" else -1) for o in goals]
    else:
        gains = [problem.sign * problem.objective(values)]
    terms = zip(gains, knees, strict=False)
    # asinh is a logarithm that also lets a cost pass through zero.
    return torch.stack([(gain / knee).asinh() if knee else gain for gain, knee in terms], 1)


def _spread(columns: Tensor) -> Tensor:
    """Each column's standard deviation, from its 5th and 95th percentiles to ignore outliers."""
    if not columns.numel():
        return columns.new_empty(0)
    finite = columns.where(columns.isfinite(), torch.nan)
    low, high = finite.nanquantile(columns.new_tensor([0.05, 0.95]), 0)
    return ((high - low) / 3.29).nan_to_num(0)
