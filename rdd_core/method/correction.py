"""The quick solvers plus their error, learned where the verifier has been asked."""

import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.problems.problem import Problem, Values
from rdd_core.surrogates.solver_error import SolverError

_CAUTION = 1.0  # standard deviations held against the objective where the error is unknown


def mean_of_solvers(problem: Problem, x: Tensor) -> Values:
    """The fast and final solvers' mean: each is too kind, and too harsh, in places of its own."""
    fast = problem.measure(x, Fidelity.FAST)
    solved = [column for column in fast if problem.metric(column).solved]
    final = problem.measure(x, Fidelity.FINAL, solved)
    return fast | {column: (fast[column] + final[column]) / 2 for column in final}


class Correction:
    """Estimates of what the verifier would say, which improve as it is asked about designs.

    Attributes:
        cost: roughly the seconds that the verifier takes for one design.
        signatures: (m, s) the signatures of the designs that it was asked about, in niche radii.
    """

    def __init__(self, problem: Problem, verifier: Verifier, device: torch.device) -> None:
        self.problem, self._verifier = problem, verifier
        self._keys = problem.keys(problem.columns)
        self.cost = verifier.cost(problem.brief, self._keys)
        self.signatures = self._errors = torch.empty(0, device=device)

    def learn(self, x: Tensor) -> Values:
        """Ask about (n, d) designs, and return the answers, NaN where the verifier failed."""
        problem = self.problem
        prior = mean_of_solvers(problem, x)
        found = self._verifier.verify(x, problem.brief, self._keys).metrics
        asked = {c: v.to(x.device) for c, v in problem.select(found, problem.columns).items()}
        self._columns = list(asked)
        errors = torch.stack([asked[column] - prior[column] for column in asked], 1)
        self.signatures = torch.cat([self.signatures, self._signatures(x)])
        self._errors = torch.cat([self._errors, errors])
        self._error = SolverError(self.signatures, self._errors)
        return prior | asked

    def measure(self, x: Tensor) -> Values:
        """The problem's columns, corrected. An objective is made worse where it is in doubt."""
        values = mean_of_solvers(self.problem, x)
        if not len(self.signatures):
            return values
        errors, doubt = self._error.predict(self._signatures(x))
        for column, error, spread in zip(self._columns, errors.T, self._error.spread, strict=True):
            values[column] = (
                values[column] + error - self._sense(column) * _CAUTION * spread * doubt
            )
        return values

    def _sense(self, column: str) -> int:
        """+1 for a column to maximise, −1 for one to minimise, 0 for one that is only limited."""
        goals = {objective.metric: objective.goal for objective in self.problem.brief.objectives}
        return {"maximize": 1, "minimize": -1, None: 0}[goals.get(column)]

    def _signatures(self, x: Tensor) -> Tensor:
        return self.problem.domain.signature(x) / self.problem.domain.distinct
