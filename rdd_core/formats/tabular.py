"""Reading a table (CSV, Excel, Parquet, npy) into a DataFrame indexed by the file's row numbers."""

import csv
import difflib
import io
import itertools
import json
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rdd_core.errors import InputError
from rdd_core.formats.cells import Kind, typed
from rdd_core.formats.files import Upload
from rdd_core.formats.layout import Layout, find_layout
from rdd_core.formats.workbook import largest_sheet

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
BINARY_SUFFIXES = (".xlsx", ".xlsm", ".parquet", ".npy")
SUFFIXES = (".csv", ".tsv", ".txt", *BINARY_SUFFIXES)
_UNREAD_SUFFIXES = (".xls", ".ods", ".numbers")
ANY_SUFFIX = (*SUFFIXES, *_UNREAD_SUFFIXES)

Kinds = Mapping[str, Kind]
"""What the user has said of some columns, by their names in any letter case."""

_HEAD_ROWS = 100  # the header, the separator and the decimal mark show within these
_COMMA_NUMBER = re.compile(r"[+\-−]?[\d.]*,\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    """A table as read.

    Attributes:
        frame: indexed by row number as an editor or spreadsheet shows it, from 1. A numeric column
            with some other cells holds both; see `cells.numbers` and `cells.bad_cells`.
        notes: what was left out, with counts.
        has_header: if false, the columns are named "column 1", "column 2" and so on.
        truth: how the file spells false and true.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    has_header: bool = True
    truth: tuple[str, str] = ("False", "True")


def read_table(upload: Upload, kinds: Kinds | None = None) -> Table:
    """Read a table, with or without a header, in the format that its extension names."""
    readers = {".xlsx": _excel, ".xlsm": _excel, ".parquet": _parquet, ".npy": _npy}
    if upload.suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{upload.name}: save this spreadsheet as .xlsx or .csv.")
    try:
        return readers.get(upload.suffix, _delimited)(upload, kinds or {})
    except InputError as error:
        if str(error).startswith(upload.name):
            raise
        raise InputError(f"{upload.name}: {error}.") from None


def read_cells(upload: Upload) -> pd.DataFrame:
    """Every cell as it stands, for a table whose headings are data too. Blanks are ""."""
    if upload.suffix in (*_UNREAD_SUFFIXES, ".parquet", ".npy"):
        table = read_table(upload)
        header = [list(table.frame.columns)] if table.has_header else []
        cells = pd.DataFrame(header + table.frame.to_numpy(object).tolist(), dtype=object)
    elif upload.suffix in BINARY_SUFFIXES:
        cells, _ = largest_sheet(upload, _check_shape)
    else:
        text = upload.text()
        separator = _separator("\n".join(text[:20_000].split("\n")[:30]))
        lines = [line.strip(" ") for line in text.split("\n")]
        _check_shape(len(lines), max(line.count(separator) for line in lines))
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"not a regular table ({error})") from None
        cells = pd.DataFrame(list(itertools.zip_longest(*rows, fillvalue="")), dtype=object).T
    return cells.mask(cells.isna(), "").set_axis(cells.index + 1)


def from_frame(frame: pd.DataFrame, kinds: Kinds | None = None) -> Table:
    """A table that is in memory already. Its rows are numbered from 1."""
    _check_shape(*frame.shape)
    return _tidy(frame, Layout(list(map(str, frame.columns))), kinds or {})


def column_key(name: str) -> str:
    """A column's name without letter case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_\-]+", "", name).casefold()


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The column that the user means by `name`, whatever its letter case and spacing."""
    columns = [str(column) for column in frame.columns]
    if name in columns:
        return name
    matches = [column for column in columns if column_key(column) == column_key(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{name!r} could be {' or '.join(map(repr, matches))}; spell it exactly.")
    nearest = difflib.get_close_matches(name, columns, n=8, cutoff=0)
    more = ", …" if len(columns) > len(nearest) else ""
    raise InputError(f"No column {name!r}; the table has {', '.join(map(repr, nearest))}{more}.")


def _delimited(upload: Upload, kinds: Kinds) -> Table:
    text = upload.text()
    _check_shape(text.count("\n"), 0)
    sample = "\n".join(text[:20_000].split("\n")[:30])
    separator = _separator(sample)
    if separator == " ":
        text = re.sub(r"(?m) +$", "", text)
    try:
        records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        head = list(itertools.islice(records, _HEAD_ROWS))
        if separator == " ":  # a title may have more words than the table has columns
            usual = Counter(map(len, filter(None, head))).most_common(1)[0][0]
            first = next(index for index, row in enumerate(head) if len(row) == usual)
            head[:first] = [[" ".join(row)] if len(row) > usual else row for row in head[:first]]
        width = max(map(len, head), default=0)
        _check_shape(text.count("\n"), width)
        layout = find_layout(pd.DataFrame([row + [""] * (width - len(row)) for row in head]))
        if layout.mark is None and separator == ";" and re.search(r"\d,\d", sample):
            layout = replace(layout, mark=",")  # the reason that the file has semicolons
        # The parser would lose the zeros of 0012, and with decimal commas 1.234 may be a whole
        # number. Such tables are read as text, and `typed` decides by column.
        is_padded = re.search(rf'[\n{separator}] *"?0[0-9]', "\n" + text)
        as_text = layout.mark == "," or is_padded or Kind.CODES in kinds.values()
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                names=range(width),
                skiprows=layout.start,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                dtype="string" if as_text else None,
            )
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(f"not a regular table ({cause}); check separators and quotes") from None
    table = _tidy(body, layout, kinds)
    if any(kind.kind == "b" for kind in table.frame.dtypes):
        no, yes = (re.search(rf"(?i)\b{word}\b", text) for word in table.truth)
        return replace(table, truth=(no[0] if no else "False", yes[0] if yes else "True"))
    return table


def _separator(sample: str) -> str:
    import clevercsv

    lines = [line.split() for line in sample.split("\n") if re.search(r"\d,\d", line)]
    spaced = [
        len(words) > 1 and all(_COMMA_NUMBER.fullmatch(word) for word in words if "," in word)
        for words in lines
    ]
    if "\t" not in sample and sum(spaced) > len(spaced) / 2 and not re.search(" [;|] ", sample):
        return " "  # as in "1,5 2,25", whose commas would split it just as evenly
    # Where commas and semicolons both fit, as in "mass, kg;span, m", the commas are no separators.
    candidates = ";\t|" if len(re.findall(r"\d;-?\d", sample)) > 1 else ",;\t| "
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(candidates))
    return (dialect and dialect.delimiter) or ","


def _excel(upload: Upload, kinds: Kinds) -> Table:
    grid, notes = largest_sheet(upload, _check_shape)
    layout = find_layout(grid.head(_HEAD_ROWS))
    body = grid.iloc[layout.start :]
    table = _tidy(body.mask(body == "").infer_objects(), layout, kinds)
    return replace(table, truth=("FALSE", "TRUE"), notes=(*notes, *table.notes))


def _parquet(upload: Upload, kinds: Kinds) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(upload.data))
        _check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError, json.JSONDecodeError, UnicodeDecodeError):
        raise InputError("damaged, or not a Parquet file") from None
    return from_frame(frame.drop(columns="__index_level_0__", errors="ignore"), kinds)


def _npy(upload: Upload, kinds: Kinds) -> Table:
    try:
        array = np.lib.format.read_array(io.BytesIO(upload.data), allow_pickle=False)
    except (ValueError, MemoryError, SyntaxError, TypeError, tokenize.TokenError):
        raise InputError("damaged, or holds Python objects; save an array of numbers") from None
    if array.dtype.kind not in "biufV" or not array.size:
        raise InputError(f"holds {array.size} values of type {array.dtype}; save numbers")
    if array.dtype.names:
        _check_shape(array.size, len(array.dtype.names))
        return _tidy(pd.DataFrame(array.ravel()), Layout(list(array.dtype.names)), kinds)
    rows = np.atleast_2d(array)
    rows = rows.reshape(len(rows), -1)
    _check_shape(*rows.shape)
    return _tidy(pd.DataFrame(rows.astype(float)), Layout(None), kinds)


def _check_shape(rows: int, columns: int) -> None:
    for count, limit, what in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"{count:,} {what}; the limit is {limit:,}")


def _tidy(body: pd.DataFrame, layout: Layout, kinds: Kinds) -> Table:
    """Number the rows, name and type the columns, and drop whatever holds no data."""
    body = body.set_axis(pd.RangeIndex(len(body), name="row") + layout.start + 1)
    body = _named(body, layout)
    said = {column_key(name): kind for name, kind in kinds.items() if name not in body}
    read = {
        name: typed(cells, layout.mark, kinds.get(name, said.get(column_key(name), Kind.UNKNOWN)))
        for name, cells in body.items()
    }
    frame = pd.concat({name: column for name, (column, _) in read.items()}, axis=1)
    frame, notes = _without_filler(frame)
    notes += [note for _, note in read.values() if note]
    if frame.empty:
        raise InputError("no rows of data")
    if layout.title_rows:
        notes.insert(0, f"Skipped {_rows(layout.title_rows, 'title')} above the table.")
    return Table(frame, tuple(notes), layout.header is not None)


def _named(body: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The columns under their names, without empty margins or a row index written by pandas."""
    used = np.flatnonzero(body.notna().any())
    if not used.size:
        raise InputError("no rows of data")
    names = [" ".join(str(name).split()) for name in layout.header or [""] * body.shape[1]]
    if layout.has_row_index:
        used = used[used > 0]
    if layout.header is None:
        body = body.iloc[:, used[0] : used[-1] + 1]
        return body.set_axis([f"column {i + 1}" for i in range(body.shape[1])], axis=1)

    if not any(names[used[-1] :]):
        raise InputError(
            f"row {body.iloc[:, used[-1]].first_valid_index()} has more cells than the header has "
            "names; name every column, and with decimal commas separate cells by semicolons"
        )
    kept = {i: name or f"column {i + 1}" for i, name in enumerate(names) if name or i in used}
    name, count = Counter(kept.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} columns are named {name!r}; give each its own name")
    return body.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)


def _without_filler(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Drop empty rows, repeats of the header, and rows that are only a remark or a row of units."""
    filled = frame.notna().sum(axis=1)
    mixed = frame.loc[:, [_is_mixed(column) for _, column in frame.items()]]
    words = mixed.map(lambda cell: isinstance(cell, str)).sum(axis=1)
    numeric = frame.select_dtypes(["number", "bool"]).notna().sum(axis=1)
    remark = (words > 0) & (numeric == 0) & (words == mixed.notna().sum(axis=1))
    kept = frame[(filled > 0) & ~remark].infer_objects()

    notes = []
    if empty := int((filled.loc[: kept.index.max()] == 0).sum()) if len(kept) else 0:
        notes.append(f"Dropped {_rows(empty, 'empty')}.")
    if remark.any():
        first = frame.index[remark.to_numpy()][0]
        notes.append(f"Dropped {_rows(remark.sum(), 'text-only')}, the first being row {first}.")
    # Gaps and workbooks turn whole numbers into floats; give every format the same types.
    whole = [
        name
        for name, column in kept.items()
        if column.dtype.kind == "f" and ((column == column.round()) & (abs(column) < 2**53)).all()
    ]
    return kept.astype(dict.fromkeys(whole, "int64")), notes


def _is_mixed(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column).startswith("mixed")


def _rows(count: int, kind: str) -> str:
    return f"{count:,} {kind} row{'' if count == 1 else 's'}"
