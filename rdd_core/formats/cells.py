"""The cells of a table: numbers as people spell them, and finding those that are not numbers."""

import enum
import math
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats import quantities

PLACEHOLDERS = ("-", "–", "—", "NA", "N/A", "n/a")
"""Among numbers these mark an empty cell. Among words they are a category, such as no coating."""

_MISSING = ("", "?", "#N/A", "NaN", "nan", "NULL", "null")
_SPACES = " \u00a0\u202f"
_EXPONENT = r"([eE][+-]?\d+)?"


class Kind(enum.Enum):
    """What a column holds. Unless the user has said, it is guessed from the cells."""

    UNKNOWN = enum.auto()
    CODES = enum.auto()
    AMOUNTS = enum.auto()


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


def typed(column: pd.Series, table_mark: str | None, kind: Kind) -> tuple[pd.Series, str]:
    """A column as numbers, as true and false, or as trimmed text; and a note on how it was read.

    It is numeric if at least half of its filled cells are, and they are no codes such as 0012.
    Any other cell of a numeric column keeps its text, so that `bad_cells` can quote it.
    """
    if pd.api.types.is_bool_dtype(column):
        return column, ""
    if pd.api.types.is_numeric_dtype(column):
        return _labels(column.dropna()).reindex(column.index) if kind is Kind.CODES else column, ""
    if kind is not Kind.CODES:
        durations = quantities.seconds(column, kind is Kind.AMOUNTS)
        if durations is not None:
            return durations, f"Read the durations of {column.name!r} in seconds."
    is_stored = _is_stored_number(column)
    text = _trimmed(column[~is_stored])
    text = text[text.notna() & ~text.isin(_MISSING)]
    filled = text[~text.isin(PLACEHOLDERS)]
    if not is_stored.any() and len(filled) and filled.str.fullmatch("(?i)true|false").all():
        truths = (filled.str.lower() == "true").astype("boolean").reindex(column.index)
        return truths if truths.hasnans else truths.astype(bool), ""

    words = pd.concat([text.astype(object), _labels(column[is_stored]).astype(object)])
    words = words.reindex(column.index).infer_objects()
    is_padded = filled.str.fullmatch("0[0-9]+").any() and filled.str.fullmatch("[0-9A-Za-z]+").all()
    if kind is Kind.CODES or (is_padded and kind is Kind.UNKNOWN):
        return words, ""
    bare, had_unit, unit = quantities.without_unit(filled)
    mark = decimal_mark(bare) or table_mark
    numeric = bare[bare.str.fullmatch(_number_pattern(mark or ".")).to_numpy(bool)]
    strays = bare.drop(index=numeric.index)
    strays = strays[
        strays.str.fullmatch(_number_pattern("." if mark == "," else ",")).to_numpy(bool)
    ]
    count = len(numeric) + len(strays)
    if count + is_stored.sum() < len(filled) - count and kind is Kind.UNKNOWN:
        return words, ""
    if mark is None and (unclear := numeric[numeric.str.contains(",")]).size:
        raise InputError(
            f"row {unclear.index[0]}, column {column.name!r}: {unclear.iloc[0]!r} could have a "
            "decimal comma or grouped thousands; save numbers with a decimal point and no grouping"
        )
    parts = _parsed(numeric, mark or "."), _parsed(strays, "." if mark == "," else ",")
    values = pd.concat([*parts, column[is_stored].astype(float)]).reindex(column.index)
    values = values.rename(column.name)
    note = f"Read {column.name!r} without its unit, {unit}." if unit else ""
    if unit == "%":
        values, note = _percentages(values, had_unit.reindex(column.index, fill_value=False))
    return values if count == len(filled) else values.astype(object).fillna(
        filled.astype(object)
    ), note


def _parsed(text: pd.Series, mark: str) -> pd.Series:
    """Text that `_number_pattern(mark)` matches, as numbers."""
    digits = text.str.replace(rf"[^\deE+\-{mark}]", "", regex=True).str.replace(",", ".")
    return digits.astype("float64[pyarrow]").astype(float)


def _percentages(values: pd.Series, had_sign: pd.Series) -> tuple[pd.Series, str]:
    """10% is 0.1, as in a spreadsheet, unless the column's plain numbers are percentages too."""
    plain, signed = values[~had_sign].abs().median(), values[had_sign].abs().median()
    if plain > signed / 10:
        return values, f"Read {values.name!r} without its unit, %."
    fractions = values[had_sign].map(lambda value: float(f"{value / 100:.15g}"))
    return values.mask(had_sign, fractions), f"Read {values.name!r} as fractions: 10% is 0.1."


def _labels(numbers: pd.Series) -> pd.Series:
    return numbers.astype(str).str.removesuffix(".0")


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
