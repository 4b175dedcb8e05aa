"""The record of a run: how its designs were made and judged. It is stored as run.json."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError, field_serializer

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.problems.summary import TrainingSummary
from rdd_core.runtime import storage, workspace

RECORD = workspace.RECORDS["runs"]
VERIFIED = "verified"
"""What a run's table says of a design that its verifier has measured."""


class Origin(BaseModel, frozen=True):
    """How a run's designs were made.

    Attributes:
        verb: "generate", "optimize" or "simulate".
        settings: the verb's options that shape the result, the number of designs among them.
        model, reward: the ids or folders by which those are found again.
        guide: the name of the solver or reward model that guided the sampling.
    """

    verb: str
    settings: dict[str, bool | int | float | str]
    seed: int
    model: str
    reward: str | None = None
    guide: str
    device: str
    sampling_seconds: float


AS_GIVEN = Origin(
    verb="compare", settings={}, seed=0, model="", guide="", device="cpu", sampling_seconds=0
)
"""The origin of designs that RDD only scores, such as uploads and training designs."""


class StartResult(BaseModel, frozen=True):
    """The figures of a brief's starting design, by the best solver that has measured it.

    Attributes:
        fit: how far the design moves when the model encodes and decodes it.
        estimate: its objective by the domain's final solver, also once it is verified.
    """

    fit: float | None = None
    solver: str
    objective: float | None
    estimate: float | None = None
    metrics: dict[str, float]


class GivenDesign(BaseModel, frozen=True):
    """All that is needed to judge a user's design again, wherever its file has gone.

    Attributes:
        source: the file or the name that the user gave.
        outline: the file's own points, if the parameters are only a fit to them.
    """

    name: str
    source: str
    parameters: dict[str, float]
    outline: list[list[float]] | None = None


class ReferenceResult(BaseModel, frozen=True):
    """The design that a run is set against, with the entries that its row in the table would have.

    Attributes:
        figures: its metrics, `objective` and `estimate`, where they have a value.
    """

    design: GivenDesign
    solver: str
    verification: str
    unmet: str
    figures: dict[str, float]


class Record(Origin, frozen=True):
    """A run's origin, its completed brief, and what its figures rest on.

    Attributes:
        solvers: by column, where the figure comes from.
        verified_solvers: the same for the verified rows, if there are any.
        training: the figures to beat, if the designs were compared with the training data.
        outlines: by `sample`, the own points of designs that were read from files. Not stored.
        scope: a sentence on the conditions under which the figures hold.
        data: the card of the user's data, so that the run opens where that data is not stored.
        notes, warnings: on that data, and on how far its predictions can be trusted.
        closest_rank: the rank of the best design, or of the nearest miss if none meets the brief.
    """

    brief: Brief
    solvers: dict[str, str]
    verified_solvers: dict[str, str] = {}
    training: TrainingSummary | None = None
    start: StartResult | None = None
    reference: ReferenceResult | None = None
    outlines: Annotated[dict[int, Any], Field(exclude=True)] = {}
    scope: str = ""
    data: dict[str, Any] | None = None
    notes: list[str] = []
    warnings: list[str] = []
    closest_rank: Annotated[int, Field(ge=1)] = 1

    @field_serializer("brief")
    def _brief_content(self, brief: Brief) -> dict[str, Any]:
        return brief.content()

    def changed(self, **entries: Any) -> Self:
        """A copy with these entries replaced."""
        return self.model_copy(update=entries)

    def content(self) -> dict[str, Any]:
        """The plain data of run.json."""
        return self.model_dump(mode="json", exclude_unset=True)


def read_record(folder: Path) -> Record:
    """The record of the run in a folder. One that is damaged raises InputError."""
    try:
        return Record.model_validate(storage.read_record(storage.current(folder / RECORD)))
    except ValidationError as errors:
        entry = errors.errors()[0]["loc"][0]
        raise InputError(
            f"{folder / RECORD} is damaged: its entry {entry!r} is missing or wrong."
        ) from None
