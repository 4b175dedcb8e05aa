"""From a verb and its options back to the command that runs it."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from rdd_core.workflow.options import VERBS


def command_line(verb: str, subject: object, options: Mapping[str, Any]) -> str:
    """The command for this platform's shell. `subject` is the brief or run that it works on."""
    words, kind = ["rdd", verb, subject], VERBS[verb]
    for name, value in options.items():
        if not isinstance(value, bool):
            words += [kind.flag(name), value]
        elif value != getattr(kind, name):
            words.append(kind.flag(name))
    return shell_line(words)


def shell_line(words: Iterable[object]) -> str:
    """The words as one command, each staying one word of plain text."""
    texts = [str(word) for word in words]
    if sys.platform != "win32":
        return shlex.join(texts)
    # `subprocess.list2cmdline` would leave & | < > ^ bare, for the shell to act on.
    return " ".join(
        text if re.fullmatch(r"[\w.:\\/+-]+", text) else '"{}"'.format(text.replace('"', '""'))
        for text in texts
    )
