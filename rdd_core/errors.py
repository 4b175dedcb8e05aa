"""The errors that users are meant to read."""

import difflib
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and, if there is one, the remedy."""


class SaveError(OSError):
    """The system refused a write, as on a full disk. What was there before is as it was."""

    def __str__(self) -> str:
        return f"Cannot save {self.filename}: {self.strerror}."


class Notice(UserWarning):
    """Something that the user should know, such as that another device is being used."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest ones."""
    choices = list(known)
    if len(choices) > 12:
        choices = difflib.get_close_matches(str(name), choices, n=5, cutoff=0)
        return InputError(f"Unknown {what} {name!r}; the nearest are {', '.join(choices)}.")
    return InputError(f"Unknown {what} {name!r}; there are {', '.join(choices) or 'none'}.")


def notify(message: str) -> None:
    """Tell the user something while the work goes on. The commands print it as one line."""
    warnings.warn(message, Notice, stacklevel=2)
