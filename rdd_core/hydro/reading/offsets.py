"""Tables of offsets, in the layouts that people use.

A list has a row for each point, with its x, y and z, station by station. For grids, see `grids`.
"""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_cells
from rdd_core.hydro.reading.grids import read_grid
from rdd_core.hydro.reading.interpolation import loft_grid, loft_sections
from rdd_core.hydro.reading.placement import Surface
from rdd_core.hydro.reading.sheet import (
    LAYOUTS,
    LEAST_STATIONS,
    STATION_WORDS,
    X_WORDS,
    Y_WORDS,
    Z_WORDS,
    Sheet,
    are_numbered,
    find_unit,
    in_one_unit,
    read_sheet,
)

_WIDEST_LIST = 6  # columns: x, y and z, with a number, a name and a flag


def looks_like_offsets(upload: Upload) -> bool:
    """Whether the words at the top of a table are those of offsets."""
    try:
        cells = read_cells(upload).head(8)
    except InputError:
        return False
    words = " , ".join(map(str, cells.to_numpy().ravel())).lower()
    if re.search(r"(^|, )loa ,", words) and cells.shape[1] > 30:
        return False  # Ship-D's vectors, which may have their waterline lengths beside them
    return bool(re.search(r"half.?breadth|water ?line|(?<![a-z])wl ?\d|\d ?wl\b|at z =", words))


def read_offsets(upload: Upload) -> Surface:
    """The surface through a table of offsets. Its x may run either way."""
    sheet = read_sheet(upload)
    is_point = np.isfinite(sheet.values).sum(axis=1) >= 3
    if is_point.sum() < LEAST_STATIONS:
        raise InputError(f"it holds too few numbers. {LAYOUTS}")
    head, body = sheet[: is_point.argmax()], sheet[is_point.argmax() :]
    columns = _named_axes(head) or _unnamed_axes(sheet[is_point].values)
    return _read_list(head, body, columns) if columns else read_grid(sheet)


def _named_axes(head: Sheet) -> list[int]:
    """The columns that a list's header names as x, y and z, if it does."""
    for titles in head.text[::-1]:
        if (titles != "").sum() > _WIDEST_LIST or re.search(r"\d", " ".join(titles)):
            continue
        columns = [
            next((i for p in patterns for i, title in enumerate(titles) if re.search(p, title)), -1)
            for patterns in ([X_WORDS, STATION_WORDS], [Y_WORDS], [Z_WORDS])
        ]
        if min(columns) >= 0 and len(set(columns)) == 3:
            return columns
    return []


def _unnamed_axes(values: NDArray) -> list[int]:
    """The columns of x, y and z, if the first one repeats each station as a list does."""
    columns = np.flatnonzero(np.isfinite(values).mean(axis=0) > 0.9).tolist()
    if (
        not 3 <= len(columns) <= _WIDEST_LIST
        or len(np.unique(values[:, columns[0]])) > len(values) / 2
    ):
        return []
    changes = np.diff(values[:, columns[:2]], axis=0) != 0
    starts_with_numbers = len(columns) > 3 and (changes[:, 0] == changes[:, 1]).all()
    return columns[1:4] if starts_with_numbers else columns[:3]


def _read_list(head: Sheet, body: Sheet, columns: list[int]) -> Surface:
    body = body[:, columns]
    body = body[np.isfinite(body.values).sum(axis=1) >= 2]
    body.check_numbers()
    points = body.values[np.isfinite(body.values).all(axis=1)]
    if len(points) and -points[:, 1].min() > 0.5 * points[:, 1].max():
        points = points[points[:, 1] <= 0]  # the port side is there, alone or with the other
    x, y, z = points.T
    if not y.any():
        raise InputError(f"it holds no half-breadths. {LAYOUTS}")
    stations, station = np.unique(x, return_inverse=True)
    if not LEAST_STATIONS <= len(stations) <= len(x) / 2:
        raise InputError(f"its points do not lie on three or more stations. {LAYOUTS}")

    waterlines, waterline = np.unique(z, return_inverse=True)
    shares_waterlines = 1 < len(waterlines) <= 1.2 * np.bincount(station).max()
    if shares_waterlines and len(np.unique(station * len(z) + waterline)) == len(z):
        grid = np.full((len(stations), len(waterlines)), np.nan)
        grid[station, waterline] = abs(y)
        triangles = loft_grid(stations, waterlines, grid)
    else:
        order = np.argsort(station, kind="stable")
        sections = np.split(np.column_stack([abs(y), z])[order], np.bincount(station).cumsum()[:-1])
        triangles = loft_sections(stations, [_from_keel_to_deck(each) for each in sections])
    titles = [head[:, column].words() for column in columns]
    remarks = head[(head.text[:, columns] == "").any(axis=1)].words()
    surface = in_one_unit(triangles, [find_unit(title, remarks) for title in titles])
    return replace(surface, lacks_length=are_numbered(titles[0], stations))


def _from_keel_to_deck(points: NDArray) -> NDArray:
    """(k, 2) points of a section in their own order if they follow its girth, else by height."""
    by_height = points[np.lexsort(points.T)]
    girths = [np.linalg.norm(np.diff(p, axis=0), axis=1).sum() for p in (points, by_height)]
    if girths[1] < girths[0]:
        return by_height
    return points if tuple(points[0, ::-1]) <= tuple(points[-1, ::-1]) else points[::-1]
