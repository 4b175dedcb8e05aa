"""Where a table stands among the first rows of its file: titles, header and row index."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdd_core.errors import InputError
from rdd_core.formats.cells import decimal_mark

_LOOKS_NUMERIC = re.compile(r"[+\-−]?[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?%?")


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    start: int = 0  # rows above the first row of data
    title_rows: int = 0
    mark: str | None = None  # the decimal mark, if the first rows show it
    has_row_index: bool = False  # an untitled first column of whole numbers


def find_layout(head: pd.DataFrame) -> Layout:
    """Find the header: the fullest row above the first row that is about as numeric as any."""
    cells = head.fillna("").astype(str).map(str.strip)
    filled = (cells != "").sum(axis=1).to_numpy()
    if not filled.any():
        raise InputError("no rows")
    numeric = cells.map(lambda cell: bool(_LOOKS_NUMERIC.fullmatch(cell))).sum(axis=1).to_numpy()
    full = filled > filled.max() / 2
    data = full & (numeric > numeric.max() / 2)
    first = int(data.argmax()) if data.any() else int(full.argmax()) + 1

    # Column numbers, as pandas writes them for an array, are a header too.
    counting = [cell.removesuffix(".0") for cell in cells.iloc[min(first, len(cells) - 1)] if cell]
    if len(counting) > 2 and counting == [str(i) for i in range(len(counting))]:
        header, start = None, first + 1
    elif full[:first].any() or filled[:first].max(initial=0) >= max(2, filled.max() / 2):
        row = first - 1 - int(filled[:first][::-1].argmax())
        while row and filled[row - 1] == filled[row] and not numeric[row - 1]:
            row -= 1  # the lower one holds units, or is a row of data with few numbers
        header, start = list(cells.iloc[row]), row + 1
    else:
        header, start = None, first
    titled = header is not None or start > first
    titles = np.count_nonzero(filled[: start - titled])
    labels = cells.iloc[start:, 0]
    has_row_index = (
        titled and not cells.iat[start - 1, 0] and labels.str.fullmatch(r"\d*(\.0)?").all()
    )
    mark = decimal_mark(pd.Series(head.iloc[start:].to_numpy().ravel()))
    return Layout(header, start, int(titles), mark, bool(has_row_index))
