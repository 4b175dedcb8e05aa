"""The cells of an Excel workbook, as its user sees them."""

import io
import re
from collections.abc import Callable

import pandas as pd

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, open_zip

CheckShape = Callable[[int, int], None]
"""Raises InputError if a table may not have so many rows and columns."""

_DECLARED_END = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')


def largest_sheet(upload: Upload, check_shape: CheckShape) -> tuple[pd.DataFrame, list[str]]:
    """The cells of the largest sheet that is not hidden, and a note if there are others.

    A cell that is merged over several rows has its value in each of them.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _check_sheet_sizes(upload, check_shape)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(upload.data))
        sheets = [
            book.get_sheet_by_name(each.name, load_merged_cells=True)
            for each in book.sheets_metadata
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
        ]
    except CalamineError:
        raise InputError("damaged, or not an Excel workbook") from None
    if not sheets:
        raise InputError("no sheet of cells is visible")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_shape(sheet.height, sheet.width)
    grid = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if top < len(grid) and left < grid.shape[1]:
            grid.iloc[top : bottom + 1, left] = grid.iat[top, left]
    has_others = sum(other.height > 0 for other in sheets) > 1
    return grid, [f"Read the largest sheet, {sheet.name!r}."] if has_others else []


def _check_sheet_sizes(upload: Upload, check_shape: CheckShape) -> None:
    """Refuse a sheet before it is loaded, which allocates every cell up to the last filled one.

    The size that a sheet declares also takes in cells that are only formatted. If that is too
    large, the filled cells decide.
    """
    with open_zip(upload) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as sheet:
                declared = _DECLARED_END.search(sheet.read(4096))
            try:
                check_shape(*(_place(declared) if declared else (0, 0)))
            except InputError:
                rows = columns = 0
                for row, column in map(_place, _FILLED_CELL.finditer(archive.read(name))):
                    rows, columns = max(rows, row), max(columns, column)
                    check_shape(rows, columns)


def _place(cell: re.Match[bytes]) -> tuple[int, int]:
    """The row and the column of a reference such as AB12, both from 1."""
    letters = enumerate(reversed(cell[1]))
    return int(cell[2]), sum((letter - ord("A") + 1) * 26**power for power, letter in letters)
