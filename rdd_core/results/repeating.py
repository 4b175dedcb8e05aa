"""From a run's record back to the call, and the command, that made it."""

import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rdd_core import workspace
from rdd_core.errors import InputError
from rdd_core.runtime import storage
from rdd_core.settings import REWARDS

if TYPE_CHECKING:
    from rdd_core.results.runs import Run

BRIEF_FILE = "brief.toml"

_SETTINGS = {
    "generate": ("count", "candidates", "temperature", "guidance_scale", "verify"),
    "optimize": ("count", "algorithm", "effort", "polish", "verify"),
}
_FLAGS = {"count": "-n", "candidates": "-M", "temperature": "--alpha"}


def repetition(run: "Run") -> tuple[str, dict[str, Any]]:
    """The verb and its arguments as plain data, as `jobs.start` takes them.

    Raises:
        InputError: saying why, if the run cannot be repeated.
    """
    record, verb = run.record, run.record["verb"]
    if verb not in _SETTINGS:
        raise _cannot(
            "its figures came from your simulator. Give `rdd simulate` the same options and a "
            "new folder"
        )
    domain = record["brief"]["domain"]
    if "data" in record and not (storage.home() / "data" / domain).is_dir():
        raise _cannot("its data is not kept here. Load the same file with the same columns again")
    return verb, {
        "brief": record["brief"],
        **{name: record["settings"][name] for name in _SETTINGS[verb]},
        "model": _model(record["model"], domain),
        "reward": _reward(record["reward"], record["guide"]),
        "seed": record["seed"],
        "device": record["device"],
    }


def command(run: "Run", folder: Path | None = None) -> str:
    """The line that repeats the run in this platform's shell.

    A run of a preset has every option spelt out, to work on any machine. Any other brief is read
    from the run's `folder`; for a run that has none, the line expects it in `BRIEF_FILE`.

    Raises:
        InputError: saying why, if the run cannot be repeated.
    """
    verb, options = repetition(run)
    preset = _preset(run)
    if folder and not preset:
        return shell_line(["rdd", "repeat", workspace.reference("runs", folder)])
    del options["brief"]
    words = ["rdd", verb, preset or BRIEF_FILE]
    if not options.pop("polish", True):
        words.append("--no-polish")
    for name, value in options.items():
        words += [_FLAGS.get(name, f"--{name.replace('_', '-')}"), value]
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


def _preset(run: "Run") -> str | None:
    from rdd_core import brief as briefs
    from rdd_core import registry

    domain, brief = run.problem.domain, run.problem.brief
    named = {name: briefs.load(name) for name in briefs.presets()}
    named |= {name: briefs.Brief(domain=name) for name in registry.BUILT_IN}
    same = (n for n, b in named.items() if b.domain == domain.name and domain.complete(b) == brief)
    return next(same, None)


def _model(name: str, domain: str) -> str:
    if name == "unsaved":
        raise _cannot("its model was never saved")
    if name == domain:  # the default, which for the user's own data is made again if need be
        return name
    try:
        return workspace.reference("models", workspace.model_folder(domain, name))
    except InputError:
        raise _cannot(f"its model, {name}, has been deleted or moved") from None


def _reward(reward: str, guide: str) -> str:
    """The very reward model that guided the run, as "xgboost" may mean a newer one by now."""
    if reward == REWARDS[0]:
        return reward
    name = guide.rpartition(" ")[2] if reward in REWARDS else reward
    try:
        return workspace.reference("surrogates", workspace.find("surrogates", name))
    except InputError:
        raise _cannot(f"its reward model, {name}, has been deleted or moved") from None


def _cannot(reason: str) -> InputError:
    return InputError(f"This run cannot be repeated: {reason}.")
