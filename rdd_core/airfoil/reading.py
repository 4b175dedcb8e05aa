"""Reading airfoil coordinate files, and tables with one airfoil a row."""

import itertools
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.airfoil.outline import normalise
from rdd_core.errors import InputError
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import BINARY_SUFFIXES, Table, column_key, read_table

MAX_LINES = 100_000
TABLE_POINTS = 192  # a row of the reward-directed paper's table
TABLE_COLUMNS = 2 * TABLE_POINTS

_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\.+|-+")  # old reports print these where a side has no ordinate
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_ELEMENT_BREAK = [999.0, 999.0]  # MSES

Row = list[float | None]


@dataclass(frozen=True)
class Outline:
    """One airfoil: (n, 2) points in Selig order at unit chord, and what reading changed."""

    name: str
    points: NDArray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outlines:
    """The airfoils of one file.

    Attributes:
        outlines: those that could be read.
        values: a table's other columns, one row an outline, indexed by row number.
        problems: by row number, why a table's other rows could not be read.
        notes: what else was left out of a table.
    """

    outlines: list[Outline]
    values: pd.DataFrame
    problems: dict[int, str]
    notes: tuple[str, ...] = ()


def read_outline(upload: Upload) -> Outline:
    """Read the one airfoil of a file: Selig, Lednicer, MSES, CSV, or a table of ordinates."""
    outlines = read_outlines(upload).outlines
    if len(outlines) > 1:
        raise InputError(f"{upload.name} holds {len(outlines):,} airfoils; give a file of one.")
    return outlines[0]


def read_outlines(upload: Upload) -> Outlines:
    """Read a file of one airfoil, or a table with 192 points (384 columns) in each row."""
    if upload.suffix in BINARY_SUFFIXES:
        table = read_table(upload)
        if table.frame.shape[1] >= TABLE_COLUMNS:
            return _from_table(upload.name, table)
        rows = table.frame.reindex(range(1, table.frame.index[-1] + 1))  # row n becomes line n
        text = rows.to_csv(sep=";", header=False, index=False)
    else:
        text = upload.text()
        lines = text[:100_000].split("\n")[:20]
        if any(len(re.findall(r"\d[,;\s\"]", line + " ")) >= TABLE_COLUMNS for line in lines):
            return _from_table(upload.name, read_table(upload))
    return Outlines([_from_text(upload.name, text)], pd.DataFrame(index=[1]), {})


def _from_table(file_name: str, table: Table) -> Outlines:
    columns = _coordinate_columns(file_name, table.frame)
    problems = bad_cells(table.frame[columns])
    frame = table.frame.drop(index=list(problems))
    values = numbers(frame[columns])

    # The right way to pair the numbers, x y x y or x x y y, traces the shorter path.
    layouts = values.reshape(len(values), TABLE_POINTS, 2), np.dstack(np.split(values, 2, axis=1))
    sections = min(layouts, key=lambda points: abs(np.diff(points[:100], axis=1)).sum())
    outlines = {}
    for row, section in zip(frame.index, sections, strict=True):
        try:
            points, notes = normalise(section, np.arange(1, TABLE_POINTS + 1), "point")
        except InputError as error:
            problems[row] = str(error)
        else:
            outlines[row] = Outline(f"{PurePath(file_name).stem} row {row}", points, tuple(notes))
    if not outlines:
        row = min(problems)
        raise InputError(f"{file_name}: no row holds an airfoil; in row {row}, {problems[row]}.")
    others = frame.drop(columns=columns).loc[list(outlines)]
    return Outlines(list(outlines.values()), others, dict(sorted(problems.items())), table.notes)


def _coordinate_columns(file_name: str, frame: pd.DataFrame) -> list[str]:
    """The columns named like x0 and y0, or else the first 384 that hold numbers."""
    named = [name for name in frame.columns if re.fullmatch(r"[xy]\d+", column_key(name))]
    numeric = frame.columns[np.isfinite(numbers(frame.head(100))).any(axis=0)]
    columns = named if len(named) == TABLE_COLUMNS else list(numeric[:TABLE_COLUMNS])
    if len(columns) < TABLE_COLUMNS or len(named) > TABLE_COLUMNS:
        raise InputError(
            f"{file_name} has {max(len(named), len(columns))} columns of coordinates; "
            f"a table of airfoils has {TABLE_COLUMNS} ({TABLE_POINTS} points)."
        )
    return columns


def _from_text(file_name: str, text: str) -> Outline:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{file_name} has more than the limit of {MAX_LINES:,} lines.")
    lines = text.split("\n")
    try:
        rows = _coordinate_rows(lines)
        points, notes = normalise(*_points(rows))
    except InputError as error:
        raise InputError(f"{file_name}: {error}.") from None
    return Outline(_name(lines[: min(rows) - 1]) or PurePath(file_name).stem, points, tuple(notes))


def _name(header: list[str]) -> str:
    """The first header line, unless it holds only column titles."""
    name = next(filter(None, (line.strip('#!,;" \t') for line in header)), "")
    return "" if re.match(r"x(/c)?\b.*\b[yz]", name, re.IGNORECASE) else " ".join(name.split())


def _fields(line: str) -> list[str]:
    """Split a line, without its comment, into fields that have decimal points."""
    line = unicodedata.normalize("NFKC", line).replace("−", "-")
    line = re.split(r"[#!]", _SPREADSHEET_ERROR.sub("NaN", line))[0]
    line = re.sub(r'",|,"', ";", line)
    line = re.sub(r'["()\[\]\x1a]', " ", line).strip()
    line = re.sub(r"(?<=[\d.])-(?=[\d.,])", " -", line)  # fixed-width columns that touch
    spaced = re.search(r"\s", line) and not re.search(r"\.\d|,\s|\s,(?!\d)|,$", line)
    if ";" in line or spaced:
        line = line.replace(",", ".")
    return re.findall(r"[^\s,;|]+", line)


def _row(fields: list[str]) -> Row | None:
    """The numbers of a line, None for each placeholder; None if the line holds words."""
    row: Row = []
    for field in fields:
        if _NUMBER.fullmatch(field):
            row.append(float(field.lower().replace("d", "e")))
        elif row and _PLACEHOLDER.fullmatch(field):
            row.append(None)
        else:
            return None
    return row


def _coordinate_rows(lines: list[str]) -> dict[int, Row]:
    """The coordinates by line number, without the header before them or the notes after."""
    fields = {n: found for n, line in enumerate(lines, 1) if (found := _fields(line))}
    fields = _titled_columns(fields)
    parsed = {n: _row(found) for n, found in fields.items()}
    widths = Counter(len(row) for row in parsed.values() if row and len(row) > 1)
    width = widths.most_common(1)[0][0] if widths else 0
    rows = {n: row for n, row in parsed.items() if row and len(row) == width}

    # Numbers in a header or in notes come in ones and twos; coordinates come in long runs.
    places = list(fields)
    fits = "".join("x" if n in rows else " " for n in places)
    if "xxxx" not in fits:
        raise InputError("no coordinates found; expected a line of x and y for each point")
    first, last = fits.index("xxxx"), fits.rindex("xxxx") + 3

    rows = {n: rows[n] for n in places[first : last + 1] if n in rows}
    table = np.nan_to_num(np.array(list(rows.values()), dtype=float)).clip(-1e12, 1e12)
    for n in places[first:last]:
        if n not in rows and _is_damaged_point(fields[n]):
            raise _not_a_number(n, lines)
    # A line just outside the run is a point too if one of its values carries on from there.
    for index, (end, inner) in ((first - 1, table[:2]), (last + 1, table[:-3:-1])):
        found = fields[places[index]] if 0 <= index < len(places) else []
        values = _row([field for field in found if _NUMBER.fullmatch(field) and "." in field])
        gaps = abs(np.array(values, dtype=float)[:, None] - end)
        if index > last and _is_closing_note(found):
            continue
        if len(found) <= width + 1 and (gaps <= 2 * np.linalg.norm(end - inner)).any():
            raise _not_a_number(places[index], lines)
    # Old reports bracket a few ordinates at the tail; accountants' formats bracket all negatives.
    bracketed = [n for n in rows if re.search(r"\(\d*[.,]?\d+\)", lines[n - 1])]
    if len(bracketed) > 4:
        raise InputError(f"line {bracketed[0]} has a number in brackets; write minus signs")
    for n, row in rows.items():
        if any(value is not None and not abs(value) < 1e12 for value in row):
            raise _not_a_number(n, lines)
    return _without_counts(rows)


def _titled_columns(fields: dict[int, list[str]]) -> dict[int, list[str]]:
    """Under a CSV header that names x and y among other columns, those two in that order."""
    for start, found in itertools.islice(fields.items(), 20):
        titles = [field.lower().removesuffix("/c") for field in found]
        coordinates = sorted(title for title in titles if title.startswith(("x", "y", "z")))
        if coordinates != ["x", "y"] or titles == coordinates:
            continue
        x, y = titles.index("x"), titles.index("y")
        below = {n: row for n, row in fields.items() if n > start and len(row) > max(x, y)}
        # Otherwise the line is prose, or titles with units, and its words are not columns.
        if x + y == 1 or (below and {len(row) for row in below.values()} == {len(titles)}):
            return fields | {n: [row[x], row[y]] for n, row in below.items()}
    return fields


def _is_damaged_point(fields: list[str]) -> bool:
    """Whether a line that is no point was meant as one, rather than as a caption or a count."""
    numeric = [field for field in fields if _NUMBER.fullmatch(field)]
    has_decimals = any(re.search(r"\.\d", field) for field in fields)
    return has_decimals and len(numeric) >= len(fields) / 2


def _is_closing_note(fields: list[str]) -> bool:
    """Whether a line starts with a label, as "L.E. radius: 1.58" does under a NACA table."""
    label = "".join(itertools.takewhile(lambda field: not _row([field]), fields))
    return re.fullmatch(r"[^\W\d]\D{2,}|[^\W\d][:=]", label) is not None


def _not_a_number(line_number: int, lines: list[str]) -> InputError:
    line = " ".join(lines[line_number - 1].split())[:60]
    return InputError(f"line {line_number} has a value that is missing or not a number: {line!r}")


def _without_counts(rows: dict[int, Row]) -> dict[int, Row]:
    """Drop point counts, numeric names and end marks: whole numbers apart from the outline."""
    places = list(rows)
    table = np.nan_to_num(np.array(list(rows.values()), dtype=float))
    if table.shape[1] != 2:
        return rows
    whole = (table == table.round()).all(axis=1) & (table != 0).all(axis=1)
    step = np.hypot(*np.diff(table, axis=0).T)

    def is_extra(row: int, steps: NDArray) -> bool:
        return bool(whole[row] and steps[0] > 4 * steps[1:3].max())

    start = 2 if whole[0] and is_extra(1, step[1:]) else int(is_extra(0, step))
    if whole[0] and table[0].min() > 2 and table[0].sum() == len(table) - 1:  # Lednicer's counts
        start = max(start, 1)
    return {n: rows[n] for n in places[start : len(places) - is_extra(-1, step[::-1])]}


def _points(rows: dict[int, Row]) -> tuple[NDArray, NDArray]:
    """(n, 2) points and their (n,) line numbers, from any usual set of columns."""
    if _ELEMENT_BREAK in rows.values():
        raise InputError("more than one element (split by 999 999); give each its own file")
    table, lines = np.array(list(rows.values()), dtype=float), np.array(list(rows))
    if table.shape[1] > 2:
        # A CAD curve has a constant third coordinate, and some lists number their points.
        steps = np.diff(table, axis=0)
        useful = (steps != 0).any(axis=0) & (steps != 1).any(axis=0)
        table = table[:, useful] if useful.sum() >= 2 else table
    sides = {2: [[0, 1]], 3: [[0, 1], [0, 2]], 4: [[0, 1], [2, 3]]}.get(table.shape[1])
    if sides is None:
        raise InputError(f"not an airfoil outline: {table.shape[1]} columns instead of x and y")
    points, lines = np.vstack([table[:, side] for side in sides]), np.tile(lines, len(sides))
    given = ~np.isnan(points).any(axis=1)
    return points[given], lines[given]
