"""A domain's short form: the few questions that make a brief, in the field's words and units.

The form holds no state. Each question reads its answers from a brief and writes them into one, so
the form, the full tables and the TOML file are three views of the same thing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rdd_core.briefs import editing
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit, Point
from rdd_core.fields import Field
from rdd_core.formats.numbers import format_number

Answers = dict[str, float | str | None]
"""What stands in a question's boxes, by their names. None is an empty box."""

Complete = Callable[[Brief], Brief]
"""Fills in what a brief leaves open, from its domain's defaults."""

_SCALED_DIGITS = 10  # hides the rounding error of a change of unit, as in 100 × 0.07


@dataclass(frozen=True)
class Choice:
    """A box that takes one of some words. `options` gives each word's label."""

    label: str
    options: Mapping[str, str]
    help: str


class Question(ABC):
    """One box or a few that belong together, and the part of a brief that they stand for."""

    boxes: Mapping[str, Field | Choice]

    @abstractmethod
    def read(self, brief: Brief, complete: Complete) -> Answers:
        """What the brief says. A box is empty if the brief has no one value for it."""

    @abstractmethod
    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        """The brief with these answers, and otherwise as it was."""

    def hint(self, brief: Brief, complete: Complete) -> str:
        """What an empty box means, in a word or two."""
        return "Not set"


@dataclass(frozen=True)
class Form:
    """A domain's questions, in groups under their headings.

    Attributes:
        blank: a plain brief to begin from, if the domain's presets are too particular for that.
    """

    groups: Mapping[str, Sequence[Question]]
    blank: Brief | None = None

    @property
    def questions(self) -> list[Question]:
        return [question for group in self.groups.values() for question in group]

    def read(self, brief: Brief, complete: Complete) -> Answers:
        """The answers to every question."""
        return {k: v for each in self.questions for k, v in each.read(brief, complete).items()}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        """The brief with these answers. A question that it answers so already changes nothing."""
        for question in self.questions:
            own = {name: answers[name] for name in question.boxes}
            if own != question.read(brief, complete):
                brief = question.write(brief, own, complete)
        return brief


class Target(Question):
    """A metric's target. The box shows it times `scale`: 100 for a percentage."""

    def __init__(self, name: str, field: Field, scale: float = 1, empty: str = "Free") -> None:
        self.name, self.boxes, self._scale, self._empty = name, {name: field}, scale, empty

    def read(self, brief: Brief, complete: Complete) -> Answers:
        value = brief.targets.get(self.name)
        return {self.name: None if value is None else rounded(value * self._scale)}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        answer = answers[self.name]
        value = None if answer is None else rounded(float(answer) / self._scale)
        return brief.changed(targets=with_entry(brief.targets, self.name, value))

    def hint(self, brief: Brief, complete: Complete) -> str:
        return self._empty


class Setting(Question):
    """One of the brief's settings."""

    def __init__(self, name: str, field: Field, empty: str = "Not set") -> None:
        self.name, self.boxes, self._empty = name, {name: field}, empty
        self._default = field.default

    def read(self, brief: Brief, complete: Complete) -> Answers:
        return {self.name: brief.settings.get(self.name, self._default)}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        value = None if answers[self.name] == self._default else answers[self.name]
        return brief.changed(settings=with_entry(brief.settings, self.name, value))

    def hint(self, brief: Brief, complete: Complete) -> str:
        return self._empty


class Condition(Question):
    """A condition that is set at every operating point.

    Args:
        replaces: the other ways to state it, which an answer takes the place of.
    """

    def __init__(self, name: str, fields: Mapping[str, Field], replaces: Sequence[str] = ()):
        # An empty box does not mean the default, as the points may differ.
        self.name, self.boxes = name, {name: replace(fields[name], default=None)}
        self._fields, self._replaces = fields, replaces

    def read(self, brief: Brief, complete: Complete) -> Answers:
        stated = self._stated(brief, complete)
        is_single = stated.keys() == {self.name} and len(stated[self.name]) == 1
        return {self.name: min(stated[self.name]) if is_single else None}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        if (value := answers[self.name]) is None:
            return brief  # the box's hint shows what then holds
        brief = brief.changed(points=points_of(brief, complete))
        forms = [(self.name, *self._replaces)]
        return editing.with_point_conditions(brief, {self.name: float(value)}, forms)

    def hint(self, brief: Brief, complete: Complete) -> str:
        stated = self._stated(brief, complete)
        if len(stated) != 1 or len(values := next(iter(stated.values()))) != 1:
            return "Varies"
        (name,), number = stated, format_number(min(values))
        field = self._fields[name]
        if name == self.name:
            return number
        return f"{number} {field.unit}" if field.unit else f"{field.label} {number}"

    def _stated(self, brief: Brief, complete: Complete) -> dict[str, set[float]]:
        """The values that the points give, by the form in which they give them."""
        found: dict[str, set[float]] = {}
        default = self._fields[self.name].default
        for point in points_of(brief, complete):
            given = {k: v for k, v in point.conditions.items() if k in (self.name, *self._replaces)}
            for name, value in (given or {self.name: default}).items():
                if isinstance(value, int | float):
                    found.setdefault(name, set()).add(value)
        return found


class Lock(Question):
    """A parameter that is locked at one of some words, and is `usual` unless the brief says."""

    def __init__(self, name: str, choice: Choice, usual: str) -> None:
        self.name, self.boxes, self._usual = name, {name: choice}, usual

    def read(self, brief: Brief, complete: Complete) -> Answers:
        return {self.name: brief.locked.get(self.name, self._usual)}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        return brief.changed(locked=with_entry(brief.locked, self.name, answers[self.name]))


class Requirement(Question):
    """A switch for a limit. It is on while any limit on that metric holds, a default one too."""

    def __init__(self, limit: Limit, label: str, help: str) -> None:
        self.name, self._limit = limit.metric, limit
        self.boxes = {self.name: Field(label, "", 0, 0, 1, help)}

    def read(self, brief: Brief, complete: Complete) -> Answers:
        return {self.name: float(any(map(self._is_own, complete(brief).limits)))}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        if answers[self.name]:
            return brief.changed(limits=[*brief.limits, self._limit])
        brief = brief.changed(limits=[each for each in brief.limits if not self._is_own(each)])
        limits = complete(brief).limits
        kept = [each for each in limits if not self._is_own(each)]
        # A default limit is lifted by stating all the others.
        is_default = len(kept) < len(limits)
        return brief.changed(limits=kept, default_limits=False) if is_default else brief

    def _is_own(self, limit: Limit) -> bool:
        return split_place(limit.metric).name == self.name


def points_of(brief: Brief, complete: Complete) -> tuple[Point, ...]:
    """The brief's operating points as it states them, or else its domain's."""
    return brief.points or complete(brief).points


def with_entry[Value](entries: Mapping[str, Value], name: str, value: Value | None) -> dict:
    """The entries with this one set, or without it if its value is None."""
    changed = {**entries, name: value}
    return {key: each for key, each in changed.items() if each is not None}


def rounded(value: float, digits: int = _SCALED_DIGITS) -> float:
    """A number to so many significant digits."""
    return float(f"{value:.{digits}g}")
