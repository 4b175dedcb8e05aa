"""The cells of a table of offsets, and the words and units that are found in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.cells import Kind, decimal_mark, numbers, typed
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_cells
from rdd_core.hydro.reading.placement import UNITS, Placement, Surface

MAX_CELLS = 500_000
LEAST_STATIONS = 3
LAYOUTS = (
    "A table of offsets has half-breadths with stations down one side and waterlines along the "
    "other, or has columns x, y and z."
)

# What titles call each axis, in lower case.
X_WORDS = r"(?<![a-z])x(?![a-z])|dist|posit|longit|\bfrom\b"
Y_WORDS = r"(?<![a-z])y(?![a-z])|half|breadth|offset|transv"
Z_WORDS = r"(?<![a-z])z(?![a-z])|height|vertic|water ?line|(?<![a-z])w\.?l(?![a-z])"
STATION_WORDS = r"\b(st|sta|stn|stat|stations?|sections?|frames?|fr|ord|ordinates?)(?![a-z])"

_NUMBER = re.compile(r"[-+−]?[\d.,'’ ]*\d\.?(e[-+]?\d+)?")
_BLANKS = ["-", "--", "–", "—", "nan", "n/a", "na"]
_UNIT = r"(?<![a-z])(mm|cm|m|ft)(?![a-z\d²³])|[\[(_](in)\b|(millimet|centimet|met[er]|feet|inch)"
_UNIT_WORDS = {"mil": "mm", "cen": "cm", "met": "m", "fee": "ft", "inc": "in"}


@dataclass(frozen=True)
class Sheet:
    """Cells as lower-case text, as numbers (else NaN), and as the numbers of their rows."""

    text: NDArray
    values: NDArray
    rows: NDArray

    def __getitem__(self, index: object) -> "Sheet":
        return Sheet(self.text[index], self.values[index], self.rows[index])  # type: ignore[call-overload]

    def transposed(self) -> "Sheet":
        return Sheet(self.text.T, self.values.T, self.rows.T)

    def words(self) -> str:
        return " ".join(self.text[np.isnan(self.values)])

    def check_numbers(self) -> None:
        """Raise an `InputError` for the first cell that is filled, but with no number."""
        if (is_bad := (self.text != "") & np.isnan(self.values)).any():
            row, cell = self.rows[is_bad][0], self.text[is_bad][0]
            raise InputError(f"row {row} has {cell[:40]!r}, not a number.")


def read_sheet(upload: Upload) -> Sheet:
    cells = read_cells(upload)
    if cells.size > MAX_CELLS:
        raise InputError(f"it has {cells.size:,} cells; the limit for offsets is {MAX_CELLS:,}.")
    rows = np.broadcast_to(cells.index.to_numpy()[:, None], cells.shape)
    flat = pd.Series(cells.to_numpy(object).ravel(), index=rows.ravel(), dtype=object)
    text = np.array([" ".join(str(cell).lower().split()) for cell in flat], dtype=object)
    text[np.isin(text, _BLANKS)] = ""
    is_number = np.array([bool(_NUMBER.fullmatch(cell)) for cell in text], dtype=bool)
    values = np.full(len(flat), np.nan)
    if is_number.any():
        digits = flat[is_number].reset_index(drop=True)
        try:
            column, _ = typed(digits, decimal_mark(digits), Kind.AMOUNTS)
            values[is_number] = numbers(column.to_frame())[:, 0]
        except InputError:
            raise InputError(
                "its commas could be decimal marks or could group thousands; save its numbers "
                "with a decimal point and no grouping."
            ) from None
    return Sheet(text.reshape(cells.shape), values.reshape(cells.shape), rows)


def find_unit(*texts: str) -> float | None:
    """The unit [m] in the first of these texts that names one."""
    for text in texts:
        if found := re.search(_UNIT, text):
            return UNITS[found[1] or found[2] or _UNIT_WORDS[found[3][:3]]]
    return None


def are_numbered(title: str, stations: NDArray) -> bool:
    """Whether stations are only numbered, as from 0 to 10 or to 20, and not placed."""
    is_counted = (stations * 8 % 1 == 0).all() and np.diff(np.sort(stations)).max() <= 2
    is_placed = re.search(X_WORDS, title) or find_unit(title)
    return bool(is_counted and re.search(STATION_WORDS, title) and not is_placed)


def in_one_unit(triangles: NDArray, units: Sequence[float | None]) -> Surface:
    """The surface in the first of the units [m] of x, y and z that is stated.

    Shipyards give half-breadths in millimetres and positions in metres, and label only some. So an
    axis without a unit takes metres or a stated one, whichever makes the hull more like a ship.
    """
    stated = [unit for unit in units if unit]
    if stated and len(triangles):
        sizes = np.ptp(triangles, axis=(0, 1)) / [6, 1, 0.6]  # over those of an ordinary ship
        usual = next(size * unit for size, unit in zip(sizes, units, strict=True) if unit)
        choices = np.array([*stated, 1.0] + [UNITS["mm"]] * (1.0 in stated))
        if not set(stated) <= {UNITS["m"], UNITS["cm"], UNITS["mm"]}:
            choices = np.array(stated)
        units = [
            unit or choices[abs(np.log(choices * size / usual)).argmin()]
            for size, unit in zip(sizes, units, strict=True)
        ]
        triangles = triangles * np.array(units) / stated[0]
    return Surface(triangles, Placement(unit=stated[0] if stated else None, up="+z", half=False))
