"""What it is worth to test a design: the logarithm of its expected improvement within the limits.

The logarithm (Ament et al., arXiv:2310.20708) keeps telling designs apart where the improvement
itself rounds to 0. Designs that are already chosen count as if they had come out as predicted.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rdd_core.domain import Fidelity, design_tensor
from rdd_core.own_data.domain import OwnDomain
from rdd_core.own_data.predictors import SURE
from rdd_core.own_data.roles import UNCERTAINTY
from rdd_core.problems.measurements import measured_objectives
from rdd_core.problems.problem import Problem, Values
from rdd_core.search.fitness import merit, on_front
from rdd_core.surrogates.predictor import Warp

BROKEN = 1e9
"""What a design loses if it is sure to break a limit, or likely to fail: more than any can gain."""

_LEADERS = 256  # of the rows that meet the brief
_FLOOR = 1e-6  # of an uncertainty, as a share of the output's spread
_WORST = -1e8


@dataclass(frozen=True)
class Mood:
    """How one design of a batch is chosen.

    Attributes:
        daring: the share of the objective's uncertainty that counts. Near 0, the best prediction
            wins.
        sure: see `predictors.SURE`.
        spacing: niche radii from the batch's earlier designs. Wide steps see past ripples.
    """

    daring: float = 1.0
    sure: float = SURE
    spacing: float = 0.0


@dataclass(frozen=True)
class _Outlook:
    """Attributes:
    gains, doubts: (n, k) each objective, higher being better, and its uncertainty.
    chance: (n,) the logarithm of the probability that the limits on outputs hold.
    excess: (n,) how far the other limits are broken; 0 if they all hold.
    """

    gains: Tensor
    doubts: Tensor
    chance: Tensor
    excess: Tensor


class Acquisition:
    """Attributes:
    leaders: (m, d) the tested designs that meet the brief, the best first.
    """

    def __init__(self, domain: OwnDomain, problem: Problem) -> None:
        self._problem, self._own = problem, domain.own_data
        self._predictors = self._own.predictors()
        objectives = problem.sign * measured_objectives(problem)
        order = objectives.nan_to_num(-torch.inf).argsort(descending=True, stable=True)
        order = order[: int(objectives.isfinite().sum())]
        if problem.brief.pareto:  # the ends of a front are far down in the weighted order
            order = order[:: len(order) // (8 * _LEADERS) + 1]
        rows = order[: None if problem.brief.pareto else _LEADERS].numpy()
        self.leaders = design_tensor(domain, self._own.data.rows.designs[rows])
        self._sizes = torch.ones(1)
        some = self._own.data.rows.designs[:: len(objectives) // _LEADERS + 1]
        gains = self._outlook(design_tensor(domain, some)).gains
        spreads = (gains - gains.nanmean(0)).square().nanmean(0).sqrt()
        self._sizes = spreads.where(spreads > 0, 1.0)
        self._front = self._outlook(self.leaders).gains if len(rows) else None

    def __call__(self, x: Tensor, mood: Mood) -> Tensor:
        """(n,) the worth of (n, d) conformed designs."""
        outlook = self._outlook(x)
        if self._front is None:  # nothing meets the brief yet, which matters most
            worth = outlook.gains.mean(1).asinh()
        else:
            doubt = (mood.daring * outlook.doubts.mean(1)).clamp(min=_FLOOR)
            worth = doubt.log() + _log_improvement(self._advance(outlook.gains) / doubt)
        worth = (worth + outlook.chance).nan_to_num(_WORST, _WORST, _WORST).clamp(min=_WORST)
        excess = outlook.excess
        if (clearance := self._predictors.clearance(x.cpu(), mood.sure)) is not None:
            excess = excess + (-clearance).clamp(min=0).log1p()
        return torch.where(excess > 0, -BROKEN * (1 + excess), worth)

    def expect(self, x: Tensor, raises_the_bar: bool) -> None:
        """Count a (1, d) design as tested, so that the next one is sought elsewhere.

        Args:
            raises_the_bar: whether the next must also beat this one's prediction.
        """
        outlook = self._outlook(x)
        self._predictors = self._predictors.expecting(x)
        if raises_the_bar and outlook.excess == 0 and outlook.chance > math.log(0.5):
            known = [outlook.gains] if self._front is None else [self._front, outlook.gains]
            self._front = torch.cat(known)

    def _advance(self, gains: Tensor) -> Tensor:
        """(n,) by how much the gains are beyond the best so far, or beyond the Pareto front."""
        assert self._front is not None
        front = self._front[self._front.isfinite().all(1)]
        if gains.shape[1] == 1:
            return gains[:, 0] - np.max(front.numpy(), initial=_WORST)
        return merit(gains, front[on_front(front)])

    def _outlook(self, x: Tensor) -> _Outlook:
        problem, own = self._problem, self._own
        exact = [column for column in problem.columns if not own.is_predicted(column)]
        values = {c: v.cpu().double() for c, v in problem.measure(x, Fidelity.FAST, exact).items()}
        x = x.cpu()
        predicted = [column for column in problem.columns if own.is_predicted(column)]
        beliefs = self._predictors.beliefs({n for c in predicted for n in own.outputs_in(c)}, x)
        for name, (mean, spread) in beliefs.items():
            values[name], values[name + UNCERTAINTY] = self._warp(name).unwarp(mean, spread)
        values |= own.derive_with_uncertainty(x, values, problem.brief, predicted)
        for column in problem.columns:
            if column not in beliefs:
                beliefs[column] = values[column], values.get(column + UNCERTAINTY, 0 * x[:, 0])

        chance, excess = torch.zeros(2, len(x), dtype=torch.float64)
        for bound in problem.bounds:
            if bound.column in predicted:
                mean, spread = beliefs[bound.column]
                slack = bound.sign * (mean - self._level(bound.column, bound.level))
                chance += torch.special.log_ndtr(slack / spread.clamp(min=1e-300))
            else:
                miss = (bound.margin - bound.slack(values)) / (abs(bound.level) or 1)
                excess += miss.nan_to_num(1e3, 1e3, 0).clamp(min=0).log1p()
        gains, doubts = self._gains(values, beliefs)
        return _Outlook(gains / self._sizes, doubts / self._sizes, chance, excess)

    def _gains(
        self, values: Values, beliefs: dict[str, tuple[Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor]:
        """An output is compared on the scale of its fit, where its errors are normal."""
        problem, goals = self._problem, self._problem.brief.objectives
        if problem.brief.pareto or len(goals) == 1:
            signs = torch.tensor([1 if goal.goal == "maximize" else -1 for goal in goals])
            means, spreads = zip(*(beliefs[goal.metric] for goal in goals), strict=True)
            return signs * torch.stack(means, 1), torch.stack(spreads, 1)
        objective = problem.objective(values)
        variance = torch.zeros_like(objective)
        for column in filter(self._own.is_predicted, problem.columns):
            moved = values | {column: values[column] + values[column + UNCERTAINTY]}
            variance += (problem.objective(moved) - objective).square()
        return problem.sign * objective[:, None], variance.sqrt()[:, None]

    def _level(self, column: str, level: float) -> float:
        """A limit on the scale of the column's belief."""
        if column not in self._own.outputs:
            return level
        warped = self._warp(column).to_values(torch.tensor(level, dtype=torch.float64))
        return float(warped.nan_to_num(_WORST, neginf=_WORST))  # a logarithm stays above 0

    def _warp(self, name: str) -> Warp:
        return self._predictors.by_output[name].warp


def _log_improvement(z: Tensor) -> Tensor:
    """log(φ(z) + z Φ(z)), the expected improvement of a standard normal beyond −z."""
    density = -(z**2) / 2 - math.log(2 * math.pi) / 2
    near = (density.exp() + z * torch.special.ndtr(z)).clamp(min=1e-300).log()
    return torch.where(z > -5, near, density - (z**2 + 2.5).log())
