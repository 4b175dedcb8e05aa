"""How a verb's options are declared, so that its command, its checks and its record all follow."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from rdd_core.errors import InputError, unknown


@dataclass(frozen=True)
class Option:
    """The description of one option. It is attached to a field's type with `Annotated`.

    Attributes:
        label: what people call it.
        help: the command's help on it.
        flag: its flag, if that is not made from its name. A switch's flag reverses its default.
        metavar: what stands for its value in the help.
        limits: the range of a number. Whole limits make it a whole number.
        choices: the words that it may be.
        setting: whether it shapes a run's result, and so is among the `settings` of its record.
        required: whether the command needs it, though Python does not.
    """

    label: str
    help: str
    flag: str = ""
    metavar: str | None = None
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    setting: bool = False
    required: bool = False

    @property
    def kind(self) -> type:
        return type(self.limits[0]) if self.limits else str

    def check(self, value: Any) -> None:
        """Raise InputError for a value that the option cannot take. None stands for its default."""
        if self.choices and value not in self.choices:
            raise unknown(self.label.lower(), value, self.choices)
        if self.limits and value is not None:
            (low, high), whole = self.limits, self.kind is int
            if not low <= value <= high or (whole and value != int(value)):
                kind = "a whole number" if whole else "a number"
                raise InputError(
                    f"{self.label} must be {kind} from {low:,} to {high:,.0f}, not {value}."
                )


@dataclass(frozen=True)
class Options:
    """The arguments of a verb, checked as they are given. A docstring's first line is its help."""

    def __post_init__(self) -> None:
        for name, option in self.described().items():
            option.check(getattr(self, name))

    @classmethod
    def described(cls) -> dict[str, Option]:
        """The fields that have an `Option`, by name."""
        metadata = {each.name: getattr(each.type, "__metadata__", None) for each in fields(cls)}
        return {name: found[0] for name, found in metadata.items() if found}

    @classmethod
    def flag(cls, name: str) -> str:
        return cls.described()[name].flag or f"--{name.replace('_', '-')}"

    @classmethod
    def labelled(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """These values of options under their labels."""
        labels = {name: option.label for name, option in cls.described().items()}
        return {labels.get(name, name.capitalize()): value for name, value in values.items()}

    def settings(self) -> dict[str, Any]:
        """The values that a run's record keeps."""
        return {name: getattr(self, name) for name, o in self.described().items() if o.setting}


def verb[**P, OptionsT: Options, Result](
    options: Callable[P, OptionsT],
) -> Callable[[Callable[[OptionsT], Result]], Callable[P, Result]]:
    """Let a function of one `Options` be called with the arguments of that class instead."""

    def decorate(work: Callable[[OptionsT], Result]) -> Callable[P, Result]:
        @functools.wraps(work)
        def call(*arguments: P.args, **keywords: P.kwargs) -> Result:
            return work(options(*arguments, **keywords))

        returned = inspect.signature(work).return_annotation
        vars(call)["__signature__"] = inspect.signature(options).replace(return_annotation=returned)
        return call

    return decorate
