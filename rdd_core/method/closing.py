"""The last stage of a search: closing in on the limits that bind, under the verifier's eye.

The earlier stages stay a margin inside each limit, since their solvers are not the verifier. That
costs some of the objective, and a brief whose limits leave less room than the margins cannot be
met at all. Here the solvers are shifted to agree with the verifier at one design, a strategy climbs
on with slim margins, and its best is verified and becomes the next anchor (defect correction).
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.method.correction import mean_of_solvers
from rdd_core.method.setup import Setup
from rdd_core.problems.problem import Problem, Values
from rdd_core.search.fitness import Fitness
from rdd_core.search.polish import Strategies

_MARGIN_SHARE = 0.15  # of the usual margins; it is halved whenever they leave no room
_BINDING = 2  # a limit binds if a design is within this many margins of it
# A shifted limit's excess is counted in this many margins. The spreads of the training data differ
# tenfold between figures, and would have one limit given up to meet the others.
_SCALE = 10
_FEASIBILITY_FIRST = 1e3  # the slope of the penalty when a round's best is chosen


def is_bound(problem: Problem, x: Tensor) -> bool:
    """Whether a limit on a figure of the flow holds back a (1, d) design, or is broken by it."""
    values = problem.measure(x, Fidelity.FAST)
    return any(
        bool(bound.slack(values) < _BINDING * bound.margin)
        for bound in problem.bounds
        if problem.metric(bound.column).solved
    )


class Closing:
    """One strategy, which keeps what it has learned of the landscape from anchor to anchor.

    Attributes:
        best: (1, d) the best design that the verifier found to meet the brief, if there is one.
    """

    def __init__(self, setup: Setup, verifier: Verifier, leader: Tensor, shape: Tensor) -> None:
        """Start at the (1, k) latent `leader`, with steps whose covariance has the root `shape`."""
        self._setup, self._verifier, self._leader = setup, verifier, leader
        self._strategy = Strategies(leader, shape, 3 * leader.shape[1] // 2 + 12)
        self._anchored, self._shape = leader, shape
        self._shifts: Values = {}
        self._share = _MARGIN_SHARE
        self.best: Tensor | None = None
        self._record = -math.inf

    def run(self, rounds: int, evaluations: int) -> Iterator[float]:
        """Verify the leader, and after each of some climbs of this size; yield the share done."""
        self._anchor()
        for number in range(rounds):
            self._climb(max(evaluations // self._strategy.population, 1))
            self._anchor()
            yield (number + 1) / rounds

    def _anchor(self) -> None:
        """Shift the solvers to the verifier's figures for the leader, unless it fails there."""
        problem, x = self._setup.problem, self._setup.decode(self._leader)
        found = self._verifier.verify(x, problem.brief, problem.keys(problem.columns))
        if found.failures[0]:  # so go back to where it did not, as this climb would end here again
            self._strategy.restart(0, self._anchored[0], self._shape)
            return
        self._anchored = self._leader
        asked = problem.select(
            {k: v.to(x.device) for k, v in found.metrics.items()}, problem.columns
        )
        prior = mean_of_solvers(problem, x)
        self._shifts = {column: asked[column] - prior[column] for column in asked}
        values = problem.measure(x, Fidelity.FINAL) | asked
        merit = problem.sign * problem.objective(values).item()
        if problem.feasible(values) and merit > self._record:
            self.best, self._record = x, merit

    def _climb(self, generations: int) -> None:
        """Make the best design that these generations draw the leader."""
        setup, reward = self._setup, self._setup.baseline.reward
        shifted = [b.column in self._shifts and b.margin > 0 for b in setup.problem.bounds]
        slim = reward.margins.new_tensor(shifted).bool()
        reward = replace(
            reward,
            margins=reward.margins.where(~slim, self._share * reward.margins),
            scales=reward.scales.where(~slim, _SCALE * reward.margins),
        )
        drawn: list[tuple[Tensor, Fitness]] = []

        def assess(z: Tensor) -> Fitness:
            values = mean_of_solvers(setup.problem, setup.decode(z))
            fitness = reward.fitness({c: v + self._shifts.get(c, 0) for c, v in values.items()})
            drawn.append((z, fitness))
            return fitness

        for _ in range(generations):
            self._strategy.step(assess, setup.generator)
        scores = torch.cat([f.gains[:, 0] - f.penalty(_FEASIBILITY_FIRST) for _, f in drawn])
        self._leader = torch.cat([z for z, _ in drawn])[scores.argmax()][None]
        if all(fitness.broken.all() for _, fitness in drawn):
            self._share /= 2
