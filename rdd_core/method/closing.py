"""The last stage of a search: closing in on the optimum, under the verifier's eye.

The earlier stages stay a margin inside each limit, since their solvers are not the verifier. That
costs some of the objective, and a brief whose limits leave less room than the margins cannot be
met at all. Their strategies are also slow to find a corner where many limits meet.

Here the solvers are shifted to agree with the verifier at one design, the anchor. The best design
near it is found by sequential quadratic programming, and is verified and becomes the next anchor
(defect correction). Slopes are differences between designs, so a solver is still a black box.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.method.correction import mean_of_solvers
from rdd_core.method.setup import Setup
from rdd_core.problems.problem import Bound, Values

# Lengths are in the latent space, where the training designs have a spread of 1.
_FIRST_RADIUS = 2.0  # of the box around the anchor that is searched
_LEAST_RADIUS = 0.003
_SHRINKING = 0.5  # of the last step, for the radius after a trial that disappoints
_DIFFERENCE = 0.01  # long enough to stand out from the rounding of single precision
_UNIT = 0.1  # changes an objective by about 1%, which suits the method's first guess of curvature

# A limit that the verifier judges is kept these shares of its usual margin away: first, and least.
# In between, it follows how far that figure missed its last forecast.
_FIRST_SHARE, _LEAST_SHARE = 0.25, 0.08  # the least covers the rounding of printed figures
_EXACT_MARGINS = 4  # usual margins for any other limit, as a climb ends a little beside its aim
_NO_MARGIN = 1e-3  # spreads, for a limit that usually has none
_MARGIN_WORTH = 3.0  # the percent of the objective that keeping the margins may cost
_LIMIT_WORTH = 30.0  # and the price of each margin by which a limit is broken
_LEAST_GAIN = 0.03  # the percent that a trial must promise, to be worth verifying
_FAILED = -1e3  # in place of a figure that the solvers cannot give
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 6, 25  # of the first climb; later ones take half


@dataclass(frozen=True)
class _Anchor:
    """A (1, k) latent vector, its figures, and what the quick solvers need added to give those.

    Attributes:
        is_measured: whether the figures are the verifier's, confirmed or not.
    """

    latent: Tensor
    values: Values
    shifts: Values
    is_measured: bool


class Closing:
    """Attributes:
    best: (1, d) the best design that the verifier found to meet the brief, if there is one.
    closest: that design, or else the one that it found to miss the brief by least.
    """

    def __init__(self, setup: Setup, verifier: Verifier) -> None:
        self._setup, self._problem, self._verifier = setup, setup.problem, verifier
        # A model can have more latent numbers than a design has parameters.
        self._axes = torch.linalg.svd(setup.model.codec.backward, full_matrices=False).U.T
        scales = setup.baseline.reward.scales.tolist()
        self._usual_margins = {
            bound: bound.margin or _NO_MARGIN * scale
            for bound, scale in zip(self._problem.bounds, scales, strict=True)
            if bound.column not in self._problem.domain.parameters  # conforming keeps those
        }
        self._margins = {
            bound: usual * (_FIRST_SHARE if self._is_solved(bound) else _EXACT_MARGINS)
            for bound, usual in self._usual_margins.items()
        }
        self.best: Tensor | None = None
        self.closest: Tensor | None = None
        self._record, self._least_excess = -math.inf, math.inf

    def run(
        self, leader: Tensor, rounds: int, rounds_if_unmet: int, evaluations: int
    ) -> Iterator[float]:
        """Climb from a (1, k) latent vector, verifying once a round; yield the share done.

        Args:
            evaluations: the most designs that one climb may try. With too few, nothing is done.
        """
        iterations = min(evaluations // (2 * len(self._axes) + 1), _MOST_ITERATIONS)
        if iterations < _FEWEST_ITERATIONS:
            return
        anchor, radius = self._verify(leader), _FIRST_RADIUS
        for number in range(rounds_if_unmet):
            if radius < _LEAST_RADIUS or (number >= rounds and self.best is not None):
                return
            latent = self._climb(anchor, radius, iterations // 2 if number else iterations)
            forecast = self._forecast(anchor, self._setup.decode(latent))
            step = ((latent - anchor.latent) @ self._axes.T).abs().max().item()
            least = self._record + _LEAST_GAIN / 100 * abs(self._record)
            if self.best is not None and self._merit(forecast) < least:
                if not self._narrow_margins():
                    return
                continue
            trial = self._verify(latent)
            if trial.is_measured and anchor.is_measured:
                self._fit_margins(trial.values, forecast)
                trial = self._steadied(trial, anchor)
            if not anchor.is_measured or self._is_step_forward(anchor, trial):
                anchor = trial
            if anchor is not trial or not trial.is_measured:
                radius = _SHRINKING * step
            yield min((number + 1) / rounds, 1.0)

    def _steadied(self, trial: _Anchor, anchor: _Anchor) -> _Anchor:
        """The trial, with the shift of each limit's figure within a margin of the anchor's.

        Near a stall the verifier's answers scatter, and to chase each would upset the other limits.
        """
        shifts = dict(trial.shifts)
        for bound, usual in self._usual_margins.items():
            if self._is_solved(bound):
                before = anchor.shifts[bound.column]
                shifts[bound.column] = shifts[bound.column].clamp(before - usual, before + usual)
        return replace(trial, shifts=shifts)

    def _is_step_forward(self, anchor: _Anchor, trial: _Anchor) -> bool:
        """Until a design has met the brief, any is: near a stall, each is a fresh chance."""
        gains = self._merit(trial.values) > self._merit(anchor.values)
        mends = self._excess(trial.values) < self._excess(anchor.values)
        return trial.is_measured and (gains or mends or self.best is None)

    def _verify(self, latent: Tensor) -> _Anchor:
        """Where the verifier fails, the figures are the final solver's."""
        problem, x = self._problem, self._setup.decode(latent)
        found = self._verifier.verify(x, problem.brief, problem.keys(problem.columns))
        metrics = {name: v.to(x.device) for name, v in (found.unconfirmed or found.metrics).items()}
        asked = problem.select(metrics, problem.columns)
        asked = {column: value for column, value in asked.items() if value.isfinite()}
        values = problem.measure(x, Fidelity.FINAL) | asked
        meets_brief = not found.failures[0] and problem.feasible(values)
        if meets_brief and self._merit(values) > self._record:
            self.best, self.closest, self._record = x, x, self._merit(values)
        elif (
            not found.failures[0]
            and self.best is None
            and self._excess(values) < self._least_excess
        ):
            self.closest, self._least_excess = x, self._excess(values)
        quick = mean_of_solvers(problem, x)
        return _Anchor(latent, values, {c: values[c] - quick[c] for c in quick}, bool(asked))

    def _climb(self, anchor: _Anchor, radius: float, iterations: int) -> Tensor:
        """The best latent vector by the shifted solvers, within a radius of the anchor.

        Two more variables are the shares of a margin that the limits give up, within it and beyond
        it. So where the limits leave little room, the solution lies in the middle of that room.
        """
        from scipy.optimize import minimize

        size, near = len(self._axes), self._setup.decode(anchor.latent)
        percent = abs(self._merit(anchor.values)) / 100 or 1.0
        probes = _DIFFERENCE / _UNIT * np.eye(size)
        parts = zip(self._margins, self._slacks(anchor.values, near, near), strict=True)
        is_solved = np.array([self._is_solved(b) for b, part in parts for _ in part.ravel()], bool)
        # How much of each margin the two further variables free. A shape's limits never give way.
        freed = np.c_[np.where(is_solved, 1, 0.5), is_solved]
        prices = np.array([_MARGIN_WORTH, _LIMIT_WORTH])
        tried: list[tuple[float, NDArray]] = []

        def latents(moves: NDArray) -> Tensor:
            return anchor.latent + anchor.latent.new_tensor(_UNIT * moves) @ self._axes

        def figures(moves: NDArray) -> NDArray:
            """For each move, the objective in percent and then each slack in margins."""
            x = self._setup.decode(latents(moves))
            values = self._forecast(anchor, x)
            merit = self._problem.sign * self._problem.objective(values) / percent
            found = torch.column_stack([merit, *self._slacks(values, x, near)])
            return found.nan_to_num(_FAILED, _FAILED, _FAILED).cpu().double().numpy()

        def given_up(slacks: NDArray) -> NDArray:
            short = 1 - slacks[is_solved].min(initial=1.0)
            return np.array([min(short, 1), max(short - 1, 0)])

        @functools.lru_cache(1)
        def at(*move: float) -> NDArray:
            found = figures(np.array([move]))[0]
            broken = -found[1:][~is_solved].min(initial=0.0)
            score = found[0] - prices @ given_up(found[1:]) + _FAILED * broken
            tried.append((score, np.array([move])))
            return found

        @functools.lru_cache(1)
        def slopes(*move: float) -> NDArray:
            ahead, behind = np.split(figures(np.vstack([move + probes, move - probes])), 2)
            return (ahead - behind).T / (2 * probes[0, 0])

        minimize(
            lambda v: prices @ v[size:] - at(*v[:size])[0],
            np.r_[np.zeros(size), given_up(at(*np.zeros(size))[1:])],
            jac=lambda v: np.r_[-slopes(*v[:size])[0], prices],
            method="SLSQP",
            bounds=[*[(-radius / _UNIT, radius / _UNIT)] * size, (0, 1), (0, None)],
            constraints={
                "type": "ineq",
                "fun": lambda v: at(*v[:size])[1:] + freed @ v[size:] - 1,
                "jac": lambda v: np.c_[slopes(*v[:size])[1:], freed],
            },
            options={"maxiter": iterations, "ftol": _LEAST_GAIN / 3},
        )
        return latents(max(tried, key=lambda each: each[0])[1])

    def _forecast(self, anchor: _Anchor, x: Tensor) -> Values:
        quick = mean_of_solvers(self._problem, x)
        return {column: quick[column] + shift for column, shift in anchor.shifts.items()}

    def _slacks(self, values: Values, x: Tensor, near: Tensor) -> Iterator[Tensor]:
        """Each limit's slack in its margins. One whose figure jumps gives smooth ones instead."""
        smooth_limit = self._problem.domain.rules.smooth_limit
        for bound, margin in self._margins.items():
            smooth = smooth_limit(bound.column, bound.level, x, near) if bound.sign < 0 else None
            yield bound.slack(values) / margin if smooth is None else smooth

    def _fit_margins(self, found: Values, forecast: Values) -> None:
        for bound in filter(self._is_solved, self._margins):
            usual, miss = self._usual_margins[bound], found[bound.column] - forecast[bound.column]
            expected = _SHRINKING * miss.abs().item()
            self._margins[bound] = min(max(expected, _LEAST_SHARE * usual), usual)

    def _narrow_margins(self) -> bool:
        """Give the verifier's limits their least margins, and say if any had more."""
        before = self._margins.copy()
        for bound in filter(self._is_solved, self._margins):
            self._margins[bound] = _LEAST_SHARE * self._usual_margins[bound]
        return self._margins != before

    def _is_solved(self, bound: Bound) -> bool:
        return self._problem.metric(bound.column).solved

    def _merit(self, values: Values) -> float:
        return self._problem.sign * self._problem.objective(values).item()

    def _excess(self, values: Values) -> float:
        """By how many usual margins the limit that is broken most is broken, or 0."""
        slacks = (b.slack(values).item() / usual for b, usual in self._usual_margins.items())
        return -min([0.0, *slacks])
