"""A brief bound to its domain: which numbers it needs, and how designs stand against it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rdd_core import registry
from rdd_core.briefs.places import at_place, split_place
from rdd_core.briefs.schema import Brief, Limit
from rdd_core.domain import Domain, Fidelity, complete_brief, design_tensor
from rdd_core.errors import InputError, unknown
from rdd_core.fields import Metric

Values = dict[str, Tensor]
"""(n,) columns by name: `thickness`, `thickness@0.3`, `cd@cruise`, and `cd` for the mean."""

DISTANCE = "distance"
RESERVED_COLUMNS = (
    *("objective", "feasible", "estimate", "sample", "solver", "verification", "unmet", "pareto"),
    *("rank", DISTANCE),
)
"""The names that a run's table has for its own columns, which no metric or parameter may take."""


@dataclass(frozen=True)
class Bound:
    """One side of a limit on one column. It is met when sign × (value − level) ≥ 0."""

    column: str
    sign: int
    level: float
    margin: float

    @property
    def label(self) -> str:
        return f"{self.column} {'≥' if self.sign > 0 else '≤'} {self.level:.6g}"

    def slack(self, values: Values) -> Tensor:
        """(n,) how far inside the bound each design is, in the metric's unit."""
        return self.sign * (values[self.column] - self.level)


class Problem:
    """A completed brief and its domain. New work also passes it through `checking`.

    Attributes:
        bounds: every limit of the brief, with those of its targets, its start and its domain.
        columns: the figures that the objective and the bounds need.
        sign: +1 if a higher `objective` is better, −1 if a lower one is.
    """

    def __init__(self, domain: Domain, brief: Brief) -> None:
        brief = complete_brief(domain, brief)
        self.domain, self.brief = domain, brief
        self._starts: dict[torch.device, Tensor] = {}
        self._check_parameters()
        self.bounds = tuple(bound for limit in self._limits() for bound in self.bounds_of(limit))
        asked = [objective.metric for objective in brief.objectives]
        self.columns = tuple(dict.fromkeys([*asked, *(bound.column for bound in self.bounds)]))
        for column in self.columns:
            self.metric(column)
        self.sign = 1 if brief.objectives and brief.objectives[0].goal == "maximize" else -1

    def metric(self, column: str) -> Metric:
        """What a column measures. An unknown one raises InputError."""
        return self._parse(column)[0]

    def title(self, column: str) -> str:
        """A column's name for people, with its unit."""
        metric, key, point = self._parse(column)
        placed = point is not None or (metric.stations and key not in self.domain.metrics)
        place = split_place(column).place if placed else ""
        if metric.per_point and not place and len(self.brief.points) > 1:
            return f"Mean {metric.label}{metric.unit and f' [{metric.unit}]'}"
        return f"{metric.label}{place and f' at {place}'}{metric.unit and f' [{metric.unit}]'}"

    @property
    def objective_title(self) -> str:
        objectives = self.brief.objectives
        if len(objectives) == 1:
            return self.title(objectives[0].metric)
        return "Weighted objective" if objectives else "Miss of the targets [tolerances]"

    def solver(self, usual: Fidelity | str) -> str:
        """What gives the objective, where the domain's figures are by this solver or fidelity."""
        name = self.domain.solvers[usual] if isinstance(usual, Fidelity) else usual
        names = [self.metric(goal.metric).solver or name for goal in self.brief.objectives]
        return " and ".join(dict.fromkeys(names)) or name

    def keys(self, columns: Iterable[str]) -> set[str]:
        """The domain's metrics that these columns are taken from."""
        keys = {self._parse(column)[1] for column in columns}
        return keys - {DISTANCE} - (set(self.domain.parameters) - set(self.domain.metrics))

    def conform(self, x: Tensor) -> Tensor:
        """The designs with locks, parameter limits and the domain's direct settings applied."""
        if not self.brief.locked and not any(
            b.column in self.domain.parameters for b in self.bounds
        ):
            return self.domain.conform(x, self.brief)
        return self._pinned(self.domain.conform(self._pinned(x), self.brief))

    def measure(
        self, x: Tensor, fidelity: Fidelity, columns: Iterable[str] | None = None
    ) -> Values:
        """The `columns`, by default the problem's own, for (n, d) conformed designs."""
        columns = self.columns if columns is None else tuple(columns)
        metrics = self.domain.evaluate(x, self.brief, self.keys(columns), fidelity)
        metrics = dict(zip(self.domain.parameters, x.T, strict=True)) | metrics
        if DISTANCE in columns and self.brief.start:
            metrics[DISTANCE] = self.domain.distances(x, self.start(x.device), self.brief)
        return self.select(metrics, columns)

    def select(self, metrics: Mapping[str, Tensor], columns: Iterable[str]) -> Values:
        """Those `columns` that can be taken from a solver's `metrics`."""
        values = {}
        for column in columns:
            metric, key, point = self._parse(column)
            if key not in metrics:
                continue
            if not metric.per_point:
                values[column] = metrics[key]
            elif point is not None:
                values[column] = metrics[key][:, point]
            else:
                total = sum(p.weight for p in self.brief.points)
                shares = zip(self.brief.points, metrics[key].T, strict=True)
                values[column] = torch.stack([v * (p.weight / total) for p, v in shares]).sum(0)
        return values

    def objective(self, values: Values) -> Tensor:
        """(n,) the weighted sum of the objectives, in the sense of the first.

        A single objective keeps its own value and unit. With only targets, it is their mean miss.
        """
        objectives, targets = self.brief.objectives, self.brief.targets
        if len(objectives) == 1:
            return values[objectives[0].metric]
        if objectives:
            total = sum(o.weight for o in objectives)
            senses = [1 if o.goal == objectives[0].goal else -1 for o in objectives]
            terms = zip(objectives, senses, strict=True)
            return torch.stack([values[o.metric] * (s * o.weight / total) for o, s in terms]).sum(0)
        misses = [
            (values[column] - target).abs() / self.tolerance(name)
            for name, target in targets.items()
            for column in self.at_each_point(name)
        ]
        return torch.stack(misses).mean(0)

    def slack(self, values: Values) -> Tensor:
        """(n, bounds) each bound's slack."""
        slacks = [bound.slack(values) for bound in self.bounds]
        return torch.stack(slacks, 1) if slacks else self.objective(values)[:, None][:, :0]

    def feasible(self, values: Values) -> Tensor:
        return (self.slack(values) >= 0).all(1) & self.objective(values).isfinite()

    def tolerance(self, name: str) -> float:
        metric, size = self.metric(name), abs(self.brief.targets[name])
        if metric.tolerance is None:
            return 0.01 * size or 1e-3
        return metric.tolerance * (size or 1.0 if metric.relative else 1)

    def start(self, device: torch.device) -> Tensor:
        """(1, d) the brief's starting design."""
        assert self.brief.start
        if device not in self._starts:  # copying to a GPU waits for it
            row = [self.brief.start.parameters[name] for name in self.domain.parameters]
            self._starts[device] = design_tensor(self.domain, np.array([row])).to(device)
        return self._starts[device]

    def families(self) -> list[list[Bound]]:
        """The bounds of each of the domain's families that the brief leaves room for."""

        def possible(bound: Bound) -> bool:
            return bound.column not in self.brief.locked and all(
                bound.sign * (own.level - bound.level) >= 0
                for own in self.bounds
                if own.column == bound.column and own.sign != bound.sign
            )

        each = [
            [b for limit in kind for b in self.bounds_of(limit)]
            for kind in self.domain.rules.families
        ]
        return [bounds for bounds in each if all(map(possible, bounds))]

    def reported_columns(self) -> tuple[str, ...]:
        """The columns of a result: the objectives, the domain's usual figures, the limits."""
        columns = [objective.metric for objective in self.brief.objectives]
        besides = [(self.metric(c).beside, split_place(c).place) for c in columns]
        columns += [at_place(name, place) for name, place in besides if name]
        for name in [*columns, *self.domain.reported]:
            columns += self.at_each_point(name)
        columns += self.columns
        return tuple(dict.fromkeys(columns))

    def _parse(self, column: str) -> tuple[Metric, str, int | None]:
        """(metric, the key that the domain knows it by, the index of its point if it names one)."""
        if column in self.domain.metrics:
            return self.domain.metrics[column], column, None
        if column in self.domain.parameters:
            return Metric(column), column, None
        if column == DISTANCE and self.brief.start:
            return self.domain.distance, column, None
        if self.domain.own_data.formula(column):
            return Metric(column, source="its formula"), column, None
        name, place = split_place(column)
        if name not in self.domain.metrics:
            if self.domain.own_data.tabulated:
                raise unknown("column", name, [*self.domain.metrics, *self.domain.parameters])
            raise unknown(f"{self.domain.name} metric", name, self.domain.metrics)
        metric, points = self.domain.metrics[name], [point.name for point in self.brief.points]
        if metric.per_point:
            if place not in points:
                raise unknown(f"operating point in {column}:", place, points)
            return metric, name, points.index(place)
        if not metric.stations:
            raise InputError(f"{name} has one value for a design: drop the @{place}.")
        if not (place.replace(".", "", 1).isdecimal() and 0 < float(place) < 1):
            raise InputError(f"In {column}, the {metric.stations} must lie between 0 and 1.")
        return metric, column, None

    def at_each_point(self, column: str) -> list[str]:
        """The columns that a limit on this one applies to."""
        metric, _, point = self._parse(column)
        if metric.per_point and point is None and len(self.brief.points) > 1:
            return [at_place(column, point.name) for point in self.brief.points]
        return [column]

    def _limits(self) -> list[Limit]:
        limits = [*self.domain.rules.validity, *self.brief.limits]
        for name, target in self.brief.targets.items():
            tolerance = self.tolerance(name)
            limits.append(Limit(metric=name, min=target - tolerance, max=target + tolerance))
        if self.brief.start:
            limits.append(Limit(metric=DISTANCE, max=self.brief.start.distance))
        return limits

    def bounds_of(self, limit: Limit) -> list[Bound]:
        """Each side of a limit, at each point where it must hold."""
        metric = self.metric(limit.metric)
        width = math.inf if limit.min is None or limit.max is None else limit.max - limit.min
        bounds = []
        for column in self.at_each_point(limit.metric):
            for sign, level in ((1, limit.min), (-1, limit.max)):
                if level is not None:
                    margin = metric.margin * (abs(level) if metric.relative else 1)
                    bounds.append(Bound(column, sign, level, min(margin, width / 4)))
        return bounds

    def _check_parameters(self) -> None:
        parameters, start = self.domain.parameters, self.brief.start
        for name in [*self.brief.locked, *(start.parameters if start else ())]:
            if name not in parameters:
                raise unknown("parameter", name, parameters)
        for name, value in self.brief.locked.items():
            if isinstance(value, str) and name not in self.domain.own_data.choices:
                raise InputError(f"{name} must be fixed at a number, not {value!r}.")
        if start and (missing := [name for name in parameters if name not in start.parameters]):
            raise InputError(f"The starting design lacks {', '.join(missing)}.")

    def _pinned(self, x: Tensor) -> Tensor:
        x, parameters = x.clone(), self.domain.parameters
        for limit in self.brief.limits:
            if limit.metric in parameters:
                x[:, parameters.index(limit.metric)].clamp_(limit.min, limit.max)
        for name, value in self.brief.locked.items():
            if isinstance(value, float):
                x[:, parameters.index(name)] = value
        return x


def bind(brief: Brief) -> Problem:
    """The problem of a brief, in the domain that it names."""
    return Problem(registry.find(brief.domain), brief)
