"""Drela's XFOIL, if it is installed: the solver that has the last word on an airfoil."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rdd_core.airfoil.geometry import selig
from rdd_core.airfoil.neuralfoil import Flow

NAME = "XFOIL"
COLUMNS = ("angle", "cl", "cd", "cm", "transition_upper", "transition_lower")
_TIMEOUT = 4.0  # seconds, and three times that for a sweep; some cases never end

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
class Xfoil:
    """The program and the display that it draws on, if it needs one."""

    display: str | None

    def polar(
        self, outline: NDArray, flow: Flow, steps: Sequence[str], panels: int = 160
    ) -> tuple[NDArray, NDArray]:
        """Run `steps`, such as "alfa 2" or "cl 0.8", each starting from the one before.

        Returns:
            (k, 6) `COLUMNS` of the steps that converged, and (m, 2) x and Cp of the last step.
        """
        script = [
            *([] if self.display else ["plop", "g", ""]),
            *["load section.dat", "ppar", f"n {panels}", "", "", "oper"],
            *["vpar", f"n {flow.ncrit}", f"xtr {flow.trip_upper} {flow.trip_lower}", ""],
            *[f"visc {flow.reynolds}", f"mach {flow.mach}", "iter 100", "pacc", "polar.txt", ""],
            *[*steps, "cpwr cp.txt", "", "quit", ""],
        ]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "section.dat").write_bytes(selig("section", outline))
            with contextlib.suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    ["xfoil"],
                    input="\n".join(script).encode(),
                    cwd=folder,
                    env=os.environ | ({"DISPLAY": self.display} if self.display else {}),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=_TIMEOUT * (3 if steps[0].startswith("aseq") else 1),
                    check=False,
                )
            rows, pressures = _numbers(folder / "polar.txt", 7), _numbers(folder / "cp.txt", 2)
        return rows[rows[:, 2] > 0][:, [0, 1, 2, 4, 5, 6]], pressures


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


def _numbers(path: Path, columns: int) -> NDArray:
    """The first `columns` of the lines that hold only numbers, and at least that many."""
    rows = []
    for line in path.read_text().splitlines() if path.exists() else []:
        with contextlib.suppress(ValueError):
            rows.append([float(word) for word in line.split()])
    table = np.array([row[:columns] for row in rows if len(row) >= columns]).reshape(-1, columns)
    return table[np.isfinite(table).all(1)]
