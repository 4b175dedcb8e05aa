"""The cells of a table: numbers as people spell them, and finding those that are not numbers."""

import math
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError

_MISSING = ["", "-", "–", "—", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
_SPACES = " \u00a0\u202f"
_EXPONENT = r"([eE][+-]?\d+)?"


def _number_pattern(mark: str) -> str:
    """A number with this decimal mark, perhaps with its thousands grouped."""
    groups = rf"[1-9]\d{{0,2}}([{',' if mark == '.' else '.'}{_SPACES}'’]\d{{3}})+"
    pattern = rf"[+-]?(({groups}|\d+)([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}"
    return pattern.replace(r"\d", "[0-9]")  # other scripts' digits stay text


def read_number(text: str, what: str) -> float:
    """One typed number, such as 250,000, 2.5e5 or 0,25. A comma groups thousands if it can.

    Args:
        what: names the box or cell in the InputError for any other text.
    """
    cleaned = text.strip().replace("−", "-")
    for mark in ".,":
        if re.fullmatch(_number_pattern(mark), cleaned):
            number = float(re.sub(rf"[^\deE+\-{mark}]", "", cleaned).replace(",", "."))
            if math.isfinite(number):
                return number
    raise InputError(f"{what}: {text[:40]!r} is not a number. Write it as 250000, 2.5e5 or 0.25.")


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark, "." or ",", that most text cells can only be read with; None if none tells."""
    text = _trimmed(cells[~_is_stored_number(cells)])
    point, comma = (text.str.fullmatch(_number_pattern(mark)).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def typed(column: pd.Series, table_mark: str | None) -> pd.Series:
    """A column as numbers if at least half of its filled cells are, otherwise as trimmed text.

    In a numeric column, any other cell keeps its text, so that `bad_cells` can quote it.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column
    is_stored = _is_stored_number(column)
    text = _trimmed(column[~is_stored])
    filled = text[text.notna() & ~text.isin(_MISSING)]
    if not is_stored.any() and len(filled) and filled.str.fullmatch("(?i)true|false").all():
        return _narrowed((filled.str.lower() == "true").astype(object).reindex(column.index))

    mark = decimal_mark(filled) or table_mark
    numeric = filled[filled.str.fullmatch(_number_pattern(mark or ".")).to_numpy(bool)]
    if len(numeric) + is_stored.sum() < len(filled) - len(numeric):
        labels = column[is_stored].astype(str).str.removesuffix(".0")
        return pd.concat([filled.astype(object), labels]).reindex(column.index).infer_objects()
    if mark is None and (unclear := numeric[numeric.str.contains(",")]).size:
        raise InputError(
            f"row {unclear.index[0]}, column {column.name!r}: {unclear.iloc[0]!r} could have a "
            "decimal comma or grouped thousands; save numbers with a decimal point and no grouping"
        )
    digits = numeric.str.replace(rf"[^\deE+\-{mark or '.'}]", "", regex=True).str.replace(",", ".")
    values = digits.astype("float64[pyarrow]").astype(float).reindex(column.index)
    values = values.fillna(column[is_stored].astype(float))
    if len(numeric) == len(filled):
        return values
    return values.astype(object).fillna(filled.astype(object))


def numbers(frame: pd.DataFrame) -> NDArray:
    """(rows, columns) floats, with NaN for every cell that is not a finite number."""
    values = np.empty(frame.shape)
    for index, (_, column) in enumerate(frame.items()):
        values[:, index] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    values[np.isinf(values)] = np.nan
    return values


def bad_cells(frame: pd.DataFrame, needed: NDArray | bool = True) -> dict[int, str]:
    """By row number, the first cell that is not a finite number, in words.

    Args:
        needed: (rows, columns) false where a cell may hold anything.
    """
    bad = np.isnan(numbers(frame)) & needed
    problems = {}
    for row in np.flatnonzero(bad.any(axis=1)):
        column = bad[row].argmax()
        cell = frame.iat[row, column]
        what = "is empty" if pd.isna(cell) else f"is {str(cell)[:40]!r}, not a number"
        problems[int(frame.index[row])] = f"column {frame.columns[column]!r} {what}"
    return problems


def _is_stored_number(cells: pd.Series) -> NDArray:
    """True where a workbook, or the CSV parser, has already made the cell a number."""
    if cells.dtype != object:
        return np.zeros(len(cells), dtype=bool)
    return np.array([type(cell) in (int, float) and cell == cell for cell in cells], dtype=bool)


def _trimmed(cells: pd.Series) -> pd.Series:
    text = cells.astype("string").str.strip(_SPACES + "\t\n")
    return text.str.replace("−", "-")


def _narrowed(column: pd.Series) -> pd.Series:
    """Booleans stay booleans; with gaps they become 0, 1 and NaN."""
    return column.astype(bool if column.notna().all() else float)
