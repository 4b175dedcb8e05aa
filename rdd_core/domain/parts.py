"""The optional parts of a `Domain`. A domain subclasses those that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.editing import with_defaults
from rdd_core.briefs.formulas import Formula
from rdd_core.briefs.schema import Brief, Limit
from rdd_core.diffusion.codec import Codec, quantiles
from rdd_core.diffusion.schedule import Schedule
from rdd_core.diffusion.winners import Statement, WinnerModel
from rdd_core.fields import Field, fill_in
from rdd_core.runtime.progress import OnProgress

if TYPE_CHECKING:
    from pandas import DataFrame


class BriefRules:
    """What a domain's briefs may say beyond objectives, limits and targets. By default, nothing.

    Attributes:
        point_fields: the conditions of an operating point, such as a speed.
        alternatives: groups of those, or of targets, that say the same. Each replaces the others.
        setting_fields: the conditions that hold for a whole brief, such as the water's density.
        start_fields: those of the two kinds that the app offers beside a start, such as its draft.
        target_fields: the targets that the app offers as sliders.
        validity: limits that every brief gets, and that no brief can lift.
        families: kinds of design that are too unlike to search as one, each set by its limits.
    """

    point_fields: Mapping[str, Field] = {}
    alternatives: tuple[tuple[str, ...], ...] = ()
    setting_fields: Mapping[str, Field] = {}
    start_fields: Mapping[str, Field] = {}
    target_fields: Mapping[str, Field] = {}
    validity: tuple[Limit, ...] = ()
    families: tuple[tuple[Limit, ...], ...] = ()

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """Fill in what the brief leaves open, from the domain's `default` brief."""
        return with_defaults(brief, default)

    def check(self, brief: Brief) -> None:
        """Raise InputError if the brief's points or settings make no sense in this domain.

        Stored runs are not checked, so that they open whatever is refused later.
        """
        fill_in(self.setting_fields, brief.settings, "the settings")
        for point in brief.points:
            fill_in(self.point_fields, point.conditions, f"point {point.name!r}")

    def implied_limits(self, brief: Brief) -> list[Limit]:
        """What the brief's points say of its metrics, as a point at a given lift does of `cl`."""
        return []

    def smooth_limit(self, column: str, most: float, x: Tensor, near: Tensor) -> Tensor | None:
        """For a figure that jumps, such as a count, smooth ones that a local search can follow.

        Returns:
            (n, m) figures of (n, d) designs around the (1, d) one `near`. The column is within
            `most` where all are over 0, and safely so at 1. None if it is smooth itself.
        """
        return None

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """The brief with a (1, d) design's size and duty held, so that gains are like for like.

        It may only add what the brief leaves open.
        """
        return brief

    def drawbacks(self, design: Mapping[str, float], start: Mapping[str, float]) -> str:
        """A sentence on what a design loses against the start, given one solver's columns."""
        return ""

    def scope(self, brief: Brief) -> str:
        """A sentence for a run's verdict, on the conditions under which its figures hold."""
        return ""


@dataclass(frozen=True)
class Recipe:
    """How a denoiser is set up and pre-trained.

    Attributes:
        codec: makes the map between designs and latent vectors, from the training designs.
        parent: a domain whose model is trained further, in place of a new one.
    """

    codec: Callable[[Tensor], Codec]
    schedule: Schedule = field(default_factory=Schedule)
    steps: int = 20_000
    batch: int = 256
    parent: str | None = None


@dataclass(frozen=True)
class Winners:
    """The best designs of many briefs.

    Attributes:
        designs: (briefs, k, d), with rows of NaN where a brief has fewer than k, or none.
        note: a sentence on how the briefs were solved, for the model's card.
    """

    statement: Statement
    designs: Tensor
    note: str


class WinnerRecipe(ABC):
    """How a domain's model of winners reads a brief, and what it learns from.

    Attributes:
        briefs, steps, batch: how many briefs are solved; the steps of training; the briefs in each.
        rounds: the share of the briefs and steps in each round of solving and then learning.
    """

    briefs: int
    steps: int
    batch: int
    rounds: tuple[float, ...] = (1.0,)

    def codec(self, designs: Tensor, usual: Recipe) -> Codec:
        """The coordinates that all briefs share, from (n, d) winners."""
        return usual.codec(designs)

    @abstractmethod
    def describe(self, brief: Brief, bounds: Sequence[tuple[str, int, float]]) -> Statement:
        """The statement of one completed brief, whose bounds are (column, sign, level).

        A limit that training does not cover may be left out, as samples are checked against it.
        Any other such thing must be stated, under a name of its own, to make the brief unfamiliar.
        """

    @abstractmethod
    def solve(
        self,
        count: int,
        seed: int,
        device: torch.device,
        on_progress: OnProgress,
        earlier: WinnerModel | None,
    ) -> Winners:
        """Draw random briefs, and find several different winners of each. It may use gradients.

        Args:
            earlier: the model of the rounds so far, if there were any. It knows where to start.
        """


class Training:
    """How a domain's models are trained. By default, one MLP learns the designs unconditioned.

    Attributes:
        recipes: by the name of the denoiser. The first is the default.
        context: the last conditioning variables, which only give the others their meaning, as an
            angle of attack does to a lift coefficient.
        winners: how to make a model that reads the brief, if the domain has one.
    """

    recipes: Mapping[str, Recipe] = {"mlp": Recipe(quantiles)}
    context: tuple[str, ...] = ()
    winners: WinnerRecipe | None = None

    def examples(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        """The (m,) rows of x to train on, which may repeat, and their (m,) conditioning."""
        return torch.arange(len(x), device=x.device), {}

    def conditioning(self, brief: Brief) -> dict[str, float]:
        """The values of those conditioning variables that the brief fixes."""
        return {}

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        """Cheap (n,) quantities that a reward model learns from, besides the parameters."""
        return {}


@dataclass(frozen=True)
class Verification:
    """What a verifier found.

    Attributes:
        metrics: those that it can measure, as `Domain.evaluate` gives them.
        failures: for each design, why the verifier failed on it, or "" if it did not.
        unconfirmed: the metrics again, also for a design that failed only because a second
            solution did not confirm the first. They are still the best that is known of it.
    """

    metrics: dict[str, Tensor]
    failures: list[str]
    unconfirmed: dict[str, Tensor] = field(default_factory=dict)


class Verifier(ABC):
    """A solver that is too slow to search with, and has the last word on the best designs."""

    name: str

    def covers(self, wanted: Collection[str]) -> bool:
        """Whether it measures any of these metrics, and so can correct a search for them."""
        return True

    @abstractmethod
    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        """Roughly the seconds that `verify` takes for one design on one core."""

    @abstractmethod
    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        """Measure (n, d) designs at the brief's operating points."""

    def verify_outlines(
        self, x: Tensor, outlines: Sequence[NDArray | None], brief: Brief, wanted: Collection[str]
    ) -> Verification:
        """Like `verify`, on a file's own points where a design has them; see `Designs.outlines`."""
        return self.verify(x, brief, wanted)


class OwnData:
    """What general code must know of a domain that is made from a user's data. By default, none.

    Attributes:
        outputs: metrics that are only predicted. The dataset's labels are their measured values.
        guards: metrics that keep results where predictions can be trusted, and how to ease each.
        tabulated: whether a design is no more than its parameters, so that tables show those.
        choices: the labels of each parameter that is a category. Its values are indices into them.
        booleans: those of the choices whose labels are false and true.
    """

    outputs: tuple[str, ...] = ()
    guards: Mapping[str, str] = {}
    tabulated: bool = False
    choices: Mapping[str, tuple[str, ...]] = {}
    booleans: tuple[str, ...] = ()

    def formula(self, column: str) -> Formula | None:
        """The formula that a column is, if any, such as `water/cement`. Raises InputError."""
        return None

    def derive(
        self, x: Tensor, outputs: Mapping[str, Tensor], brief: Brief, columns: Collection[str]
    ) -> dict[str, Tensor]:
        """Those of the `columns` that are formulas, for (n, d) designs with these outputs."""
        return {}

    def written(self, table: "DataFrame") -> "DataFrame":
        """The table with its parameters as the user wrote them, such as categories by name."""
        present = {name: labels for name, labels in self.choices.items() if name in table}
        return table.assign(
            **{name: table[name].map(dict(enumerate(labels))) for name, labels in present.items()}
        )

    def provenance(self) -> dict[str, Any]:
        """What a run records of the data: its card as `data`, with `notes` and `warnings`."""
        return {}
