"""The training designs under a brief: the reward's yardstick, and the figure to beat."""

import functools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from rdd_core.briefs.loading import brief_from_toml
from rdd_core.domain import Domain, Fidelity, design_tensor
from rdd_core.problems import reward as rewards
from rdd_core.problems.problem import Problem, Values
from rdd_core.problems.summary import TrainingSummary

_SAMPLE = 2048  # designs that stand for them all, in plots and as starts
_SCALING = 256  # of those set the reward's scale; no design can be sampled before they are scored
_RESCORED = 32  # of the best by screening, which the final one scores again
_LONG_WAIT = 3.0  # nominal seconds
_BEST_STARTS = 256
_CHUNK = 16_384


@dataclass(frozen=True)
class Baseline:
    """The training designs, each first conformed to the brief, as by scaling it to its size."""

    problem: Problem
    device: torch.device

    @cached_property
    def designs(self) -> Tensor:
        parameters = self.problem.domain.dataset().parameters
        return design_tensor(self.problem.domain, parameters).to(self.device)

    @cached_property
    def sample(self) -> tuple[Tensor, Values]:
        """A fixed random part of the designs, and its columns by the fast solver."""
        return self._scored(_SAMPLE)

    def _scored(self, count: int) -> tuple[Tensor, Values]:
        rows = np.random.default_rng(0).permutation(len(self.designs))[:count]
        x = self.problem.conform(self.designs[rows])
        return x, self.problem.measure(x, Fidelity.FAST)

    @cached_property
    def reward(self) -> rewards.Reward:
        return rewards.standardise(self.problem, self._scored(_SCALING)[1])

    @cached_property
    def screening(self) -> Fidelity:
        """What scores all the designs: the fast solver, unless the guide saves a long wait."""
        problem, keys = self.problem, self.problem.keys(self.problem.columns)
        guide, fast = (
            len(self.designs) * problem.domain.cost(problem.brief, keys, fidelity)
            for fidelity in (Fidelity.GUIDE, Fidelity.FAST)
        )
        return Fidelity.GUIDE if fast > max(_LONG_WAIT, 3 * guide) else Fidelity.FAST

    @cached_property
    def compliant(self) -> tuple[Tensor, Tensor]:
        """All the designs that meet the brief by `screening`, best first, and objectives."""
        problem, designs, objectives = self.problem, [], []
        cheap = [bound for bound in problem.bounds if not problem.metric(bound.column).solved]
        for x in map(problem.conform, self.designs.split(_CHUNK)):
            values = problem.measure(x, Fidelity.FAST, {bound.column for bound in cheap})
            passes = torch.ones_like(x[:, 0], dtype=torch.bool)
            for bound in cheap:
                passes &= bound.slack(values) >= 0
            x = x[passes]
            values = problem.measure(x, self.screening)
            designs.append(x[problem.feasible(values)])
            objectives.append(problem.objective(values)[problem.feasible(values)])
        objective = torch.cat(objectives)
        order = (problem.sign * objective).argsort(descending=True, stable=True)
        return torch.cat(designs)[order], objective[order]

    @cached_property
    def starts(self) -> Tensor:
        """Where a search may begin: the best designs that meet the brief, and the sample."""
        return torch.cat([self.compliant[0][:_BEST_STARTS], self.sample[0]])

    @cached_property
    def leaders(self) -> tuple[Tensor, Tensor]:
        """The best few designs that meet the brief by the final solver, and their objectives."""
        problem, x = self.problem, self.compliant[0][:_RESCORED]
        values = problem.measure(x, Fidelity.FINAL)
        met = problem.feasible(values)
        x, objective = x[met], problem.objective(values)[met]
        order = (problem.sign * objective).argsort(descending=True, stable=True)
        return x[order], objective[order]

    @cached_property
    def summary(self) -> TrainingSummary:
        """How many designs meet the brief, and their median and best objective."""
        problem, (x, objective) = self.problem, self.compliant
        best = self.leaders[1]
        return TrainingSummary(
            designs=len(self.designs),
            meet_brief=len(x),
            median=objective.median().item() if len(x) else None,
            median_solver=problem.solver(self.screening),
            best=best[0].item() if len(best) else None,
            best_solver=problem.solver(Fidelity.FINAL),
        )

    def centred(self, x: Tensor) -> "Baseline":
        """The same yardstick, for the problem with its solvers centred on a (1, d) design."""
        brief = self.problem.brief
        problem = Problem(self.problem.domain.centred(x, brief), brief)
        moved = Baseline(problem, self.device)
        reward = replace(self.reward, problem=problem).by(Fidelity.FAST)
        vars(moved).update(sample=self.sample, compliant=self.compliant, reward=reward)
        return moved


def of(problem: Problem, device: torch.device) -> Baseline:
    """The problem's baseline; the last few are remembered, so that sliders need not wait."""
    return _remembered(problem.domain, problem.brief.to_toml(), device)


@functools.lru_cache(maxsize=8)
def _remembered(domain: Domain, brief: str, device: torch.device) -> Baseline:
    return Baseline(Problem(domain, brief_from_toml(brief.encode())), device)
