"""The quick solvers plus their error, learned where the verifier has been asked."""

import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.problems.problem import Problem, Values

_LENGTH = 4.0  # niche radii over which the error is taken to change
_NOISE = 0.03  # of its variance
_CAUTION = 1.0  # standard deviations held against the objective where the error is unknown


class Correction:
    """A Gaussian process over shapes, for each column that the domain's verifier gives.

    Attributes:
        cost: nominal seconds of the verifier a design.
        signatures: (m, s) of the designs it was asked about, in niche radii.
    """

    def __init__(self, problem: Problem, device: torch.device) -> None:
        self.problem, self._keys = problem, problem.keys(problem.columns)
        self.cost = problem.domain.verification_cost(problem.brief, self._keys)
        self.signatures = self._errors = torch.empty(0, device=device)

    def learn(self, x: Tensor) -> Values:
        """Ask about (n, d) designs, and return the answers, NaN where the verifier failed."""
        problem = self.problem
        prior = self._prior(x)
        found = problem.domain.verify(x, problem.brief, self._keys).metrics
        asked = {c: v.to(x.device) for c, v in problem.select(found, problem.columns).items()}
        self._columns = list(asked)
        errors = torch.stack([asked[column] - prior[column] for column in asked], 1)
        self.signatures = torch.cat([self.signatures, self._signatures(x)])
        self._errors = torch.cat([self._errors, errors])
        self._fit()
        return prior | asked

    def measure(self, x: Tensor) -> Values:
        values = self._prior(x)
        if not len(self.signatures):
            return values
        similarity = _kernel(self._signatures(x), self._known)
        doubt = (1 - (similarity @ self._inverse * similarity).sum(1)).clamp(min=0).sqrt()
        errors = self._typical + similarity @ self._weights
        for column, error, spread in zip(self._columns, errors.T, self._spread, strict=True):
            values[column] = (
                values[column] + error - self._sense(column) * _CAUTION * spread * doubt
            )
        return values

    def _prior(self, x: Tensor) -> Values:
        """The mean of the two solvers: each is too kind, and too harsh, in places of its own."""
        fast, final = (self.problem.measure(x, level) for level in (Fidelity.FAST, Fidelity.FINAL))
        return {column: (fast[column] + final[column]) / 2 for column in fast}

    def _fit(self) -> None:
        solved = self._errors.isfinite().all(1)
        self._known, errors = self.signatures[solved], self._errors[solved]
        if not len(errors):
            self._known, errors = self.signatures[:1], torch.zeros_like(self._errors[:1])
        self._typical = errors.median(0).values
        self._spread = 1.5 * (errors - self._typical).abs().median(0).values
        covariance = _kernel(self._known, self._known)
        covariance.diagonal().add_(_NOISE)
        self._inverse = torch.linalg.inv(covariance)
        surprises = (errors - self._typical).clamp(-3 * self._spread, 3 * self._spread)
        self._weights = self._inverse @ surprises

    def _sense(self, column: str) -> int:
        """+1 for a column to maximise, −1 for one to minimise, 0 for one that is only limited."""
        goals = {objective.metric: objective.goal for objective in self.problem.brief.objectives}
        return {"maximize": 1, "minimize": -1, None: 0}[goals.get(column)]

    def _signatures(self, x: Tensor) -> Tensor:
        return self.problem.domain.signature(x) / self.problem.domain.distinct


def _kernel(a: Tensor, b: Tensor) -> Tensor:
    """Matérn 3/2."""
    distance = torch.cdist(a, b) * (3**0.5 / _LENGTH)
    return (1 + distance) * torch.exp(-distance)
