"""The contract between a kind of design and everything general: search, commands and pages."""

import enum
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.form import Form
from rdd_core.domain.parts import BriefRules, OwnData, Training, Verifier
from rdd_core.fields import Metric
from rdd_core.formats.precision import shortest_decimals
from rdd_core.runtime.progress import OnProgress, silent
from rdd_core.runtime.versions import code_version

if TYPE_CHECKING:
    from pandas import DataFrame

    from rdd_core.views import Views

_USUAL_DISTANCE = 4  # times that at which designs count as different


class Fidelity(enum.Enum):
    """The three jobs of a domain's solvers, from the quickest solver to the most accurate."""

    GUIDE = "guide"  # guides interactive sampling
    FAST = "fast"  # scores the search
    FINAL = "final"  # scores the results


class Domain(ABC):
    """A kind of design. All methods take batches: x is (n, d), in the order of `parameters`.

    Attributes:
        name: what briefs call the domain.
        title: what people call its designs, such as "Airfoils".
        parameters: the names of the numbers that make up a design.
        metrics: what can be measured on a design, by name.
        solvers: the name of the solver at each fidelity.
        distinct: two designs whose signatures are further apart than this are different designs.

    These may be left as they are:
        distance: the label and unit of `distances`.
        reported: metrics that every result shows, besides those that its brief names.
        is_local: whether its solvers hold only near a centre, which a search moves by `centred`.
        caveat: what to keep in mind when reading the solvers' figures.
        rules, training, own_data, verifier: the optional parts; see `domain.parts`.
        form: the short form that the app offers in place of a brief's tables.
    """

    name: str
    title: str
    parameters: tuple[str, ...]
    metrics: Mapping[str, Metric]
    solvers: Mapping[Fidelity, str]
    distinct: float

    distance: Metric = Metric("Distance from the start", margin=0.01, relative=True)
    reported: tuple[str, ...] = ()
    is_local: bool = False
    caveat: str = ""
    rules: BriefRules = BriefRules()
    training: Training = Training()
    own_data: OwnData = OwnData()
    form: Form | None = None

    @abstractmethod
    def default_brief(self) -> Brief:
        """The operating points, objective and usual limits, for briefs that leave them out."""

    @abstractmethod
    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        """The designs that models learn from, and that results are compared with."""

    @abstractmethod
    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        """Measure at least the `wanted` metrics.

        Each is (n,), or (n, points) if it has a value at each point, and NaN where a solver fails.
        """

    @abstractmethod
    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        """Roughly the seconds that `evaluate` takes for one design on one core.

        Searches are sized by this rather than by the clock, so that a seed repeats them.
        """

    @abstractmethod
    def signature(self, x: Tensor) -> Tensor:
        """(n, k) vectors whose Euclidean distances are the distances between the shapes."""

    @abstractmethod
    def views(self) -> "Views":
        """Drawings, readers and exporters. Import them in here, as sampling never needs them."""

    @property
    def verifier(self) -> Verifier | None:
        """A slow solver that is better than the final one, if the domain has one installed."""
        return None

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        """Set whatever the brief asks for that can be set directly, such as a main dimension."""
        return x

    def centred(self, x: Tensor, brief: Brief) -> "Domain":
        """This domain with solvers that are at their best near a (1, d) design, for one brief."""
        return self

    def distances(self, x: Tensor, origin: Tensor, brief: Brief) -> Tensor:
        """(n,) how far designs are from a brief's (1, d) start, in the unit of `distance`."""
        return (self.signature(x) - self.signature(origin)).norm(dim=1)

    def usual_distance(self, design: NDArray) -> float:
        """How far results may stray from a (d,) start, unless the user says."""
        return _USUAL_DISTANCE * self.distinct

    def attachments(self, parameters: NDArray) -> dict[str, bytes]:
        """The files that (n, d) designs refer to, by name. A run keeps a copy of each."""
        return {}

    def restore(self, attachments: Mapping[str, bytes]) -> None:
        """Take in a run's `attachments`, so that its designs can be drawn on this machine."""
        return


def complete_brief(domain: Domain, brief: Brief) -> Brief:
    """Fill in everything that the brief leaves open."""
    return domain.rules.complete(brief, domain.default_brief())


def design_tensor(domain: Domain, parameters: NDArray) -> Tensor:
    """Designs as solvers take them. A table's keep every digit; shapes need single precision."""
    precision = torch.float64 if domain.own_data.tabulated else torch.float32
    return torch.tensor(parameters, dtype=precision)


def parameter_table(domain: Domain, parameters: NDArray) -> "DataFrame":
    """(n, d) designs as a table, written as people write them."""
    from pandas import DataFrame

    values = parameters if domain.own_data.tabulated else shortest_decimals(parameters)
    return domain.own_data.written(DataFrame(values, columns=list(domain.parameters)))


def parameter_records(domain: Domain, parameters: NDArray) -> list[dict[str, Any]]:
    """(n, d) designs by name, as a program takes them: true and false are no text."""
    table = parameter_table(domain, parameters)
    truths = {
        name: table[name].astype(str).str.lower() == "true" for name in domain.own_data.booleans
    }
    return table.assign(**truths).to_dict("records")


def through_numpy(
    solver: Callable[[NDArray], Mapping[str, NDArray]], x: Tensor
) -> dict[str, Tensor]:
    """Run a NumPy solver on a tensor, and return its arrays as tensors beside it."""
    results = solver(np.ascontiguousarray(x.cpu().numpy(), dtype=np.float64))
    return {
        name: torch.as_tensor(np.asarray(values), dtype=x.dtype, device=x.device)
        for name, values in results.items()
    }


def physics_version(domain: Domain) -> str:
    """A digest of the code behind a domain's figures, for caches of what is learned from them."""
    return code_version(inspect.getfile(type(domain)))
