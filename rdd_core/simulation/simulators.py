"""What can be a simulator: a function of one design, by name, that returns its outputs by name."""

import contextlib
import json
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from rdd_core.errors import InputError

Design = dict[str, Any]
Simulator = Callable[[Design], Mapping[str, float] | float]

_TEXT_OR_NUMBER = re.compile(
    r'(?P<text>"(?:[^"\\]|\\.)*")|(?P<word>[+-]?(?:nan|inf(?:inity)?))'
    r"|(?P<digits>[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))"
    r"(?:[ed](?P<power>[+-]?[0-9]+)|(?P<long_power>[+-][0-9]{3}))?",  # Fortran drops the E of E-100
    re.IGNORECASE,
)


class SimulationError(Exception):
    """A failure whose message says it all."""


@dataclass(frozen=True)
class Command:
    """A program that gets the design as JSON on its input, and as {name} in its arguments.

    It prints the outputs last, as a JSON object or one number. No shell is involved.
    """

    line: str
    folder: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        return self.line

    def prepare(self) -> None:
        program = next(iter(self._words()), "")
        if not (shutil.which(program) or shutil.which(self.folder / program)):
            raise InputError(f"there is no program {program!r} to run")

    def __call__(self, design: Design) -> Any:
        words = [
            re.sub(r"\{([^{}]+)\}", lambda found: str(design.get(found[1], found[0])), word)
            for word in self._words()
        ]
        # Files rather than pipes, which a child left in the background would hold open.
        with TemporaryFile() as output, TemporaryFile() as errors:
            given = json.dumps(design).encode()
            status = subprocess.run(
                words, input=given, cwd=self.folder, stdout=output, stderr=errors, check=False
            ).returncode
            if status:
                raise SimulationError(f"exit status {status}: {_last_line(_text(errors))}")
            return _answer(_text(output))

    def _words(self) -> list[str]:
        return [word.strip('"') for word in shlex.split(self.line, posix=sys.platform != "win32")]


@dataclass(frozen=True)
class Named:
    """FILE.py:FUNCTION or MODULE:FUNCTION. It is imported only where it is run."""

    name: str
    folder: Path = field(default_factory=Path.cwd)

    def prepare(self) -> None:
        if not callable(self._function):
            raise InputError(f"{self.name} is not a function")

    def __call__(self, design: Design) -> Any:
        return self._function(design)

    @cached_property
    def _function(self) -> Any:
        place, _, function = self.name.rpartition(":")
        if not place:
            raise InputError("name it as FILE.py:FUNCTION or MODULE:FUNCTION")
        if not place.endswith(".py"):
            sys.path.insert(0, str(self.folder))
            return pkgutil.resolve_name(self.name)
        sys.path.insert(0, str((self.folder / place).parent))
        if function not in (names := runpy.run_path(str(self.folder / place))):
            raise InputError(f"{place} has no {function!r}")
        return names[function]


@dataclass(frozen=True)
class BuiltIn:
    """A built-in domain's best solver, such as XFOIL, under a brief's operating points."""

    name: str
    brief: dict[str, Any]
    columns: tuple[str, ...]

    def prepare(self) -> None:
        if self._problem.domain.verifier is None:
            raise InputError(f"{self.name} is not installed")

    def __call__(self, design: Design) -> dict[str, float]:
        import torch

        from rdd_core.runtime import parallel

        problem = self._problem
        x = torch.tensor([[design[name] for name in problem.domain.parameters]])
        with parallel.cluster(workers=1):
            found = problem.domain.verifier.verify(x, problem.brief, problem.keys(self.columns))
        if found.failures[0]:
            raise SimulationError(found.failures[0])
        return {name: v.item() for name, v in problem.select(found.metrics, self.columns).items()}

    @cached_property
    def _problem(self) -> Any:
        from rdd_core.briefs.schema import parse_brief
        from rdd_core.problems.problem import bind

        return bind(parse_brief(self.brief))


def name_of(simulator: Simulator) -> str:
    return str(getattr(simulator, "name", getattr(simulator, "__name__", "your simulator")))


def _answer(output: str) -> Any:
    """What a program printed last. Numbers may be as C or Fortran write them: .5, 1.5D-03."""
    opening = max(output.rfind("\n{"), 0)  # an object may be spread over lines
    for text in (_last_line(output), output[opening:]):
        with contextlib.suppress(ValueError):
            return json.loads(_TEXT_OR_NUMBER.sub(_as_json, text))
    raise SimulationError(f"its last line is no number or JSON object: {_last_line(output)!r}")


def _as_json(found: re.Match[str]) -> str:
    if found["text"]:
        return found["text"]
    if found["word"]:
        return "null"
    return json.dumps(float(f"{found['digits']}e{found['power'] or found['long_power'] or 0}"))


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8-sig", errors="replace")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()
