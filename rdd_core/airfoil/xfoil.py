"""Drela's XFOIL, if it is installed: the solver that has the last word on an airfoil.

Its work is limited by iterations and by processor time, so that a busy machine gets the same
results as an idle one.
"""

import contextlib
import functools
import itertools
import math
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.outline import resampled

NAME = "XFOIL"
PANELS, FINER_PANELS, FINEST_PANELS = 160, 200, 260

_TITLES = {
    "angle": "alpha",
    "cl": "CL",
    "cd": "CD",
    "cm": "CM",
    "transition_upper": "Top_Xtr",
    "transition_lower": "Bot_Xtr",
    "cp_min": "Cpmin",
}
COLUMNS = (*_TITLES, "cd_pressure")
"""`cd_pressure` is CD less friction, as XFOIL prints it; the one that it saves can be negative."""

ANGLE, CL, CD, CM, TRANSITION_UPPER, TRANSITION_LOWER = range(6)

FIRST_TRIP = 0.01
"""Trips lie at least this far aft [x/c], as XFOIL seldom converges with one at the very nose."""

_MOST_POINTS = 360  # that every build can load
_ITERATIONS = 100
_ITERATION_SECONDS = 0.75  # of processor time, a hundred times the usual; some never end
_STUCK_SECONDS = 600.0  # by the clock, for a step that waits for something and so uses no processor
_WATCH_SECONDS = 0.1
_TRIPS = ("trip_upper", "trip_lower")  # XFOIL's sides 1 and 2
_LAST_STAGNATION = 0.25  # x/c; no stagnation point lies further aft short of deep stall
_TRIP_ROUNDING = 0.002  # of chord: XFOIL's own chord line differs a little from ours

# The display lasts until its input closes, which it does however this process ends.
_DISPLAY_SCRIPT = """
Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 64x48x8 &
exec >/dev/null
trap '' INT TERM
read -r _
kill $!
wait
"""


@dataclass(frozen=True)
class _Step:
    """A step's row if it converged, and the flow with any trip that it dropped moved aft."""

    row: NDArray | None
    holding: Flow


@dataclass(frozen=True)
class Xfoil:
    """The program and the display that it draws on, if it needs one."""

    display: str | None

    def march(
        self, outline: NDArray, flow: Flow, steps: Sequence[str], panels: int = PANELS
    ) -> Generator[NDArray | None, None, None]:
        """Run `steps`, such as "alfa 2" or "cl 0.8", each starting from the one before.

        XFOIL drops a trip that lies ahead of the stagnation point, and leaves that side free.
        Such a trip is moved aft until it holds, as the side is meant to be turbulent.

        Yields:
            Each step's row of `COLUMNS`, or None if it did not converge. The steps end early if
            XFOIL crashes or hangs. Closing the generator stops XFOIL.
        """
        done = 0
        while True:
            with (
                _folder() as folder,
                contextlib.closing(self._run(folder, outline, flow, steps, panels)) as outcomes,
            ):
                for step in itertools.islice(outcomes, done, None):
                    if step.holding != flow:
                        flow = step.holding
                        break
                    done += 1
                    yield step.row
                else:
                    return

    def polar(
        self, outline: NDArray, flow: Flow, steps: Sequence[str], panels: int = PANELS
    ) -> tuple[NDArray, NDArray]:
        """(k, `COLUMNS`) the steps that converged, and (m, 2) x and Cp of the last step.

        Trips are moved as in `march`, until they hold at the last step.
        """
        with _folder() as folder:
            outcomes = list(self._run(folder, outline, flow, steps, panels))
            pressures = _pressures(folder / "cp.txt")
        if outcomes and outcomes[-1].holding != flow:
            return self.polar(outline, outcomes[-1].holding, steps, panels)
        rows = [step.row for step in outcomes if step.row is not None]
        return np.reshape(rows, (-1, len(COLUMNS))), pressures

    @functools.cached_property
    def fault(self) -> str:
        """Why XFOIL cannot solve even an easy case here, or "" if it can."""
        easy = geometry.outlines(np.array([[*[0.17] * 8, *[-0.12] * 8, 0, 0.002]]))[0]
        said: list[str] = []
        with _folder() as folder:
            outcomes = list(self._run(folder, easy, Flow(), ["alfa 2"], PANELS, said))
        if outcomes and outcomes[0].row is not None:
            return ""
        errors = [line.strip() for line in said if re.search("error|abort|signal", line, re.I)]
        cause = f" ({' '.join(errors[0].split())[:120]})" if errors else ""
        if self.display is None:
            return f"XFOIL does not run without a display{cause}: install Xvfb and X11's base fonts"
        return f"XFOIL does not run here{cause}: check it, and that X11's base fonts are installed"

    def _run(
        self,
        folder: Path,
        outline: NDArray,
        flow: Flow,
        steps: Sequence[str],
        panels: int,
        said: list[str] | None = None,
    ) -> Generator[_Step, None, None]:
        """One process, which works in `folder`. What it prints is added to `said`."""
        script = [
            *([] if self.display else ["plop", "g", ""]),
            *["load section.dat", "ppar", f"n {panels}", "", "", "oper"],
            *["vpar", f"n {flow.ncrit}", "xtr {} {}".format(*_trips(flow).values()), ""],
            *[f"visc {flow.reynolds}", f"mach {flow.mach}", f"iter {_ITERATIONS}"],
            *["cinc", "pacc", "polar.txt", "", *steps, "cpwr cp.txt", "", "quit", ""],
        ]
        outline = resampled(outline, _MOST_POINTS // 2) if len(outline) > _MOST_POINTS else outline
        (folder / "section.dat").write_bytes(geometry.selig("section", outline))
        (folder / "script.txt").write_text("\n".join(script))
        with (
            (folder / "script.txt").open() as commands,
            psutil.Popen(
                ["xfoil"],
                stdin=commands,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=os.environ | ({"DISPLAY": self.display} if self.display else {}),
                encoding="latin-1",
            ) as process,
            _watched(process) as stepped,
        ):
            written, failed, dropped, friction = 0, 0, set(), np.nan
            for line in process.stdout:
                if said is not None:
                    said.append(line)
                if found := re.search(r"past trip on side (\d)", line):
                    dropped.add(_TRIPS[int(found[1]) - 1])
                elif "VISCAL:  Convergence failed" in line:
                    yield _Step(None, _with_trips_moved(flow, dropped))
                    failed, dropped = failed + 1, set()
                elif "Point written to save file" in line:
                    row = _polar_row(folder / "polar.txt", written, friction)
                    yield _Step(row, _with_trips_moved(flow, _dropped_trips(flow, row)))
                    written, dropped = written + 1, set()
                elif found := re.search(r"CDf = *(-?\d\.\d+)", line):
                    friction = float(found[1])
                elif "rms:" in line:
                    stepped.set()
                    if "NaN" in line:  # from which it never recovers
                        break
        for step in steps[written + failed :][:1]:
            yield _Step(None, _with_trips_moved(flow, {*dropped, *_crowded_trips(flow, step)}))


def installed() -> bool:
    return shutil.which("xfoil") is not None


@contextlib.contextmanager
def started() -> Iterator[Xfoil]:
    """XFOIL for a batch of cases.

    Debian's build crashes with its graphics off, so it gets a virtual display where Xvfb exists.
    """
    if not shutil.which("Xvfb"):
        yield Xfoil(None)
        return
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["sh", "-c", _DISPLAY_SCRIPT], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as server:
        assert server.stdout
        number = server.stdout.readline().decode().strip()
        yield Xfoil(f":{number}" if number else None)


@contextlib.contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextlib.contextmanager
def _watched(process: psutil.Popen) -> Iterator[threading.Event]:
    """Kill the process when the block ends, or if it hangs. Set the event as it gets on."""
    stepped, ended = threading.Event(), threading.Event()

    def family() -> list[psutil.Process]:  # `xfoil` may be a script that starts the program
        return [*process.children(recursive=True), process]

    def watch() -> None:
        began = waited = 0.0
        with contextlib.suppress(psutil.Error):
            while not ended.wait(_WATCH_SECONDS):
                used = sum(sum(member.cpu_times()[:2]) for member in family())
                waited += _WATCH_SECONDS
                if stepped.is_set():
                    stepped.clear()
                    began, waited = used, 0.0
                elif used - began > _ITERATION_SECONDS or waited > _STUCK_SECONDS:
                    for member in family():
                        member.kill()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield stepped
    finally:
        ended.set()
        with contextlib.suppress(psutil.Error):
            process.kill()


def _trips(flow: Flow) -> dict[str, float]:
    return {name: max(getattr(flow, name), FIRST_TRIP) for name in _TRIPS}


def _dropped_trips(flow: Flow, row: NDArray | None) -> list[str]:
    """The trips that a converged row's transition lies behind."""
    if row is None:
        return []
    sides = zip(_trips(flow).items(), row[[TRANSITION_UPPER, TRANSITION_LOWER]], strict=True)
    return [name for (name, trip), transition in sides if transition > trip + _TRIP_ROUNDING]


def _crowded_trips(flow: Flow, step: str) -> list[str]:
    """The trip that may lie just behind a step's stagnation point, which crashes XFOIL.

    On a flat plate that point is at x/c = sin²α, and a round nose can double it.
    """
    command, value, *_ = step.split()
    angle = float(value) / (2 * math.pi) if command == "cl" else math.radians(float(value))
    name = _TRIPS[angle > 0]
    return [name] if _trips(flow)[name] < FIRST_TRIP + 2 * math.sin(angle) ** 2 else []


def _with_trips_moved(flow: Flow, names: Collection[str]) -> Flow:
    trips = _trips(flow)
    return replace(flow, **{n: 2 * trips[n] for n in names if trips[n] < _LAST_STAGNATION})


def _polar_row(path: Path, index: int, friction: float) -> NDArray | None:
    """A row of a polar file, found by its titles, as builds differ in their columns."""
    head, _, body = path.read_text("latin-1").rpartition("--\n")
    titles, words = head.splitlines()[-2].split(), body.splitlines()[index].split()
    try:
        found = dict(zip(titles, map(float, words), strict=True))
    except ValueError:  # a number too large for its column is written as stars
        return None
    row = np.array([found.get(title, np.nan) for title in _TITLES.values()])
    row = np.append(row, round(row[CD] - friction, 5))
    return row if np.isfinite(row[: TRANSITION_LOWER + 1]).all() and row[CD] > 0 else None


def _pressures(path: Path) -> NDArray:
    """(m, 2) x and Cp. Some builds write y between them, and a name and conditions above."""
    rows = []
    for line in path.read_text("latin-1").splitlines() if path.exists() else []:
        with contextlib.suppress(ValueError):
            x, *_, cp = map(float, line.split())
            rows.append((x, cp))
    table = np.reshape(rows, (-1, 2))
    return table[np.isfinite(table).all(1)]
