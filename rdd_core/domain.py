"""The contract between a kind of design and everything general: search, commands and pages."""

import enum
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.brief import Brief, Limit
from rdd_core.diffusion.codec import Codec
from rdd_core.diffusion.schedule import Schedule
from rdd_core.errors import InputError, unknown
from rdd_core.runtime.progress import Report, silent

if TYPE_CHECKING:
    from pandas import DataFrame

    from rdd_core.views import Views


class Fidelity(enum.Enum):
    DRAFT = "draft"  # guides interactive sampling
    FAST = "fast"  # scores the search
    FINAL = "final"  # scores the results


@dataclass(frozen=True)
class Metric:
    """Something measured on a design.

    Attributes:
        per_point: it has a value at each operating point.
        stations: what s means in `name@s` (0 < s < 1), if the metric can be asked for there.
        solved: it comes from the flow solver, not from geometry alone; a surrogate can learn it.
        margin: how far inside a limit the search stays, as the final solver will differ.
        tolerance: how near counts as meeting a target; by default 1% of it.
        relative: margin and tolerance are fractions of the limit or target.
        source: where it comes from, if from neither the domain's solvers nor geometry.
    """

    label: str
    unit: str = ""
    per_point: bool = False
    stations: str = ""
    solved: bool = False
    margin: float = 0.0
    tolerance: float | None = None
    relative: bool = False
    source: str = ""


@dataclass(frozen=True)
class Field:
    """A number that the user sets: an operating condition, a setting, a target or an option."""

    label: str
    unit: str = ""
    default: float | None = None
    low: float = -math.inf
    high: float = math.inf
    help: str = ""


def filled(fields: Mapping[str, Field], given: Mapping[str, Any], where: str) -> dict[str, float]:
    """`given`, checked against `fields`, with their defaults for the rest."""
    for name, value in given.items():
        if name not in fields:
            raise unknown(f"entry of {where}", name, fields)
        spec = fields[name]
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"In {where}, {name} must be a number, not {value!r}.")
        if not spec.low <= value <= spec.high:
            raise InputError(
                f"In {where}, {name} = {value:g} is outside the range that is modelled, "
                f"{spec.low:g} to {spec.high:g}."
            )
    defaults = {name: spec.default for name, spec in fields.items() if spec.default is not None}
    return defaults | {name: float(value) for name, value in given.items()}


@dataclass(frozen=True)
class Dataset:
    """Training designs.

    Attributes:
        parameters: (n, d).
        groups: (n,) designs with a common origin share a number, and stay together in hold-outs.
        labels: (n,) metrics under the domain's default brief.
        notes: where the data came from, and what was dropped and why.
    """

    parameters: NDArray
    groups: NDArray
    labels: dict[str, NDArray]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """How a denoiser is set up and pre-trained; with a `parent` domain, from that one's model."""

    codec: Callable[[Tensor], Codec]
    schedule: Schedule = field(default_factory=Schedule)
    steps: int = 20_000
    batch: int = 256
    parent: str | None = None


@dataclass(frozen=True)
class Verification:
    """What the best solver found: metrics as `evaluate` gives them, and "" or why each failed."""

    metrics: dict[str, Tensor]
    failures: list[str]


class Domain(ABC):
    """A kind of design. All methods take batches: x is (n, d), in the order of `parameters`.

    Attributes:
        solvers: the name of the solver at each fidelity.
        point_fields: what an operating point holds; empty if the domain has none.
        setting_fields: what holds for a whole brief.
        target_fields: the targets that the app offers as sliders.
        validity: limits that every brief gets.
        reported: metrics that every result shows.
        recipes: by denoiser; the first is the default.
        families: kinds of design that are too unlike to search as one, each set by its limits.
        context: the last of the training conditions, which only give the others their meaning.
        distinct: two designs further apart than this (see `signature`) are different designs.
        distance: what that distance is.
        caveat: what to keep in mind when reading the solver's figures.
        outputs: metrics that are only predicted; the dataset's labels are their measured values.
        guards: metrics that hold results to where predictions can be trusted, and how to ease each.
        tabulated: a design is no more than its parameters, so tables show those.
    """

    name: str
    title: str
    parameters: tuple[str, ...]
    metrics: Mapping[str, Metric]
    solvers: Mapping[Fidelity, str]
    point_fields: Mapping[str, Field] = {}
    setting_fields: Mapping[str, Field] = {}
    target_fields: Mapping[str, Field] = {}
    validity: tuple[Limit, ...] = ()
    reported: tuple[str, ...]
    recipes: Mapping[str, Recipe]
    families: tuple[tuple[Limit, ...], ...] = ()
    context: tuple[str, ...] = ()
    distinct: float
    distance: Metric
    caveat: str = ""
    outputs: tuple[str, ...] = ()
    guards: Mapping[str, str] = {}
    tabulated: bool = False

    @abstractmethod
    def default_brief(self) -> Brief:
        """The operating points, objective and usual limits, for briefs that leave them out."""

    @abstractmethod
    def dataset(self, report: Report = silent) -> Dataset: ...

    @abstractmethod
    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        """At least the `wanted` metrics: (n,), or (n, points) if per point; NaN on failure."""

    @abstractmethod
    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        """Roughly the seconds that `evaluate` takes a design on one core.

        Searches are sized by this rather than by the clock, so that a seed repeats them.
        """

    @abstractmethod
    def signature(self, x: Tensor) -> Tensor:
        """(n, k) vectors whose Euclidean distances are the distances between the shapes."""

    @abstractmethod
    def views(self) -> "Views":
        """Drawings, readers and exporters, which sampling never needs to import."""

    def complete(self, brief: Brief) -> Brief:
        """The brief with everything that it leaves open filled in."""
        return brief.completed(self.default_brief())

    def check(self, brief: Brief) -> None:
        """Raise InputError if the brief's points or settings make no sense here."""
        filled(self.setting_fields, brief.settings, "the settings")
        for point in brief.points:
            filled(self.point_fields, point.conditions, f"point {point.name!r}")

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        """The designs with whatever can be set directly, such as a dimension, set as asked."""
        return x

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """The brief with the (1, d) design's size and duty held, for a like-for-like comparison."""
        return brief

    def training_conditions(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        """(m,) rows of x, which may repeat, and the (m,) conditions that a model learns."""
        return torch.arange(len(x), device=x.device), {}

    def conditions(self, brief: Brief) -> dict[str, float]:
        """Those of the model's conditions that the brief fixes."""
        return {}

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        """What a surrogate learns from: (n,) parameters and cheap quantities derived from them."""
        return dict(zip(self.parameters, x.T, strict=True))

    def choices(self) -> dict[str, tuple[str, ...]]:
        """The labels of the parameters that are categories, whose values are indices into them."""
        return {}

    def written(self, table: "DataFrame") -> "DataFrame":
        """The table with whatever parameters it has as people write them."""
        return table

    def frame(self, parameters: NDArray) -> "DataFrame":
        """(n, d) designs as people write them."""
        from pandas import DataFrame

        return self.written(DataFrame(decimals(parameters), columns=list(self.parameters)))

    def provenance(self) -> dict[str, Any]:
        """What a run records of the user's data: its card, `notes` and `warnings`."""
        return {}

    def verifier(self) -> str | None:
        """The name of a slow solver that is better than the final one, if one is installed."""
        return None

    def verification_cost(self, brief: Brief, wanted: Collection[str]) -> float:
        """As `cost`, for `verify`."""
        return math.inf

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        raise InputError(f"No better solver than {self.solvers[Fidelity.FINAL]} is installed.")


def decimals(values: NDArray) -> NDArray:
    """Single-precision numbers as the shortest decimals that give them: 0.35, not 0.349999994."""
    return values.astype(np.float32).astype(str).astype(float)


def restored(values: NDArray, levels: Iterable[float]) -> NDArray:
    """The values, with those that single precision cannot tell from a level set to it."""
    for level in levels:
        values = np.where(values.astype(np.float32) == np.float32(level), level, values)
    return values


def through_numpy(
    solver: Callable[[NDArray], Mapping[str, NDArray]], x: Tensor
) -> dict[str, Tensor]:
    """Run a NumPy solver on a tensor, and return its arrays as tensors beside it."""
    results = solver(np.ascontiguousarray(x.cpu().numpy(), dtype=np.float64))
    return {
        name: torch.as_tensor(np.asarray(values), dtype=x.dtype, device=x.device)
        for name, values in results.items()
    }
