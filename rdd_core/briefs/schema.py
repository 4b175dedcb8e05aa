"""What an engineer asks for, checked as it is read. A `Problem` binds it to a domain."""

import reprlib
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from rdd_core.errors import InputError
from rdd_core.runtime import storage

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]

_TABLE = "this must be a table of names and values, not {given}"
_REASONS = {  # by Pydantic's type of error
    "value_error": "{error}",
    "extra_forbidden": "a brief has no such entry",
    "missing": "this is missing",
    "float_type": "this must be a number, not {given}",
    "finite_number": "this must be a finite number, not {given}",
    "greater_than": "this must be over {gt:g}, not {given}",
    "literal_error": "this must be {expected}, not {given}",
    "string_type": "this must be text in quotes, not {given}",
    "string_too_long": "this can have at most {max_length} characters",
    "string_pattern_mismatch": "{given} must be made of letters, digits, spaces and _ . + -",
    "bool_type": "this must be true or false, not {given}",
    "bool_parsing": "this must be true or false, not {given}",
    "too_long": "there can be at most {max_length}, and there are {actual_length}",
    "tuple_type": "this must be a list in square brackets, not {given}",
    "dict_type": _TABLE,
    "model_type": _TABLE,
}


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Point(_Part):
    """An operating point. Its other entries, such as `reynolds` or `speed`, are the domain's."""

    model_config = ConfigDict(extra="allow")
    name: Annotated[str, Field(pattern=r"^\w[\w .+-]*$", max_length=40)] = "design"
    weight: Positive = 1.0

    @property
    def conditions(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Objective(_Part):
    """`metric` is a name, `name@point` or `name@station`; a bare name is the mean over points."""

    metric: str
    goal: Literal["minimize", "maximize"]
    weight: Positive = 1.0


class Limit(_Part):
    """Bounds on a metric or a parameter. A bare name must hold at every operating point."""

    metric: str
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError(f"the limit on {self.metric} needs a min or a max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"the limit on {self.metric} has min {self.min} over max {self.max}")
        return self


class Held(_Part):
    """What a start put into its brief, so that it can be taken out again with the start.

    Attributes:
        targets, locked, limits, settings: those that were added.
        points, objectives: those that took the place of `own_points` and `own_objectives`.
    """

    targets: dict[str, Number] = {}
    locked: dict[str, Number | str] = {}
    limits: tuple[Limit, ...] = ()
    settings: dict[str, Number] = {}
    points: tuple[Point, ...] = ()
    objectives: tuple[Objective, ...] = ()
    own_points: tuple[Point, ...] = ()
    own_objectives: tuple[Objective, ...] = ()


class Start(_Part):
    """A design to improve on, and how far results may stray from it (the `distance` metric).

    Attributes:
        note: how the design was changed to suit the brief, if it was.
    """

    name: str = "start"
    distance: Positive
    parameters: dict[str, Number]
    note: str = ""
    held: Held = Held()


class Brief(_Part):
    """See docs/briefs.md.

    Attributes:
        pareto: trade the two objectives against each other rather than sum them.
        default_limits: add the domain's usual limits wherever `limits` does not replace them.
    """

    domain: str
    name: str = ""
    description: str = ""
    pareto: bool = False
    default_limits: bool = True
    settings: dict[str, Number] = {}
    points: Annotated[tuple[Point, ...], Field(max_length=32)] = ()
    objectives: Annotated[tuple[Objective, ...], Field(max_length=32)] = ()
    limits: Annotated[tuple[Limit, ...], Field(max_length=512)] = ()
    targets: dict[str, Number] = {}
    locked: dict[str, Number | str] = {}
    start: Start | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.pareto and len(self.objectives) != 2:
            raise ValueError(f"a Pareto front needs two objectives, not {len(self.objectives)}")
        if len({point.name for point in self.points}) < len(self.points):
            raise ValueError("each operating point needs a name of its own")
        return self

    def content(self) -> dict[str, Any]:
        """Plain data that `parse` takes back, without the entries left at their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def changed(self, **entries: Any) -> "Brief":
        """A validated copy with these entries replaced."""
        return parse_brief(self.content() | entries)

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": storage.FORMAT, **self.content()})


def parse_brief(content: dict[str, Any], source: str = "The brief") -> Brief:
    content = dict(content)
    storage.check_format(content.pop("format", storage.FORMAT), source)
    try:
        return Brief.model_validate(content)
    except ValidationError as errors:
        error = errors.errors()[0]
        raise InputError(f"{source}{_place(error['loc'])}: {_reason(error)}.") from None


def _place(location: tuple[int | str, ...]) -> str:
    """Such as ", limits, row 2, min"."""
    if location[:1] == ("locked",):
        location = location[:2]  # Pydantic adds which of a number and a word it tried
    return "".join(
        f", row {part + 1}" if isinstance(part, int) else f", {part}" for part in location
    )


def _reason(error: ErrorDetails) -> str:
    """What is wrong with an entry, in plain words."""
    reason = _REASONS.get(error["type"], "{given} does not belong here")
    return reason.format(given=reprlib.repr(error["input"]), **error.get("ctx", {}))
