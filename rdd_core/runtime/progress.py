"""How long work tells its caller where it is. The caller cancels by raising."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Progress:
    """How far some work has come.

    Attributes:
        done: from 0 to 1.
        values: a new point on named curves, such as the loss.
        leaders: the (k, d) parameters of the best designs so far, if the work has any.
    """

    done: float
    text: str
    values: Mapping[str, float] = field(default_factory=dict)
    leaders: Any = None


OnProgress = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """Tell nobody of the progress."""


def part(on_progress: OnProgress, start: float, end: float) -> OnProgress:
    """The callback for one stage of the work, which fills the bar from `start` to `end`."""
    return lambda progress: on_progress(
        replace(progress, done=start + (end - start) * progress.done)
    )
