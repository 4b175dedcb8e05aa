"""Half-breadths with a row for each station and a column for each waterline, or the reverse."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.reading.interpolation import loft_grid
from rdd_core.hydro.reading.placement import OWN_AXES, Surface
from rdd_core.hydro.reading.sheet import (
    LAYOUTS,
    LEAST_STATIONS,
    STATION_WORDS,
    X_WORDS,
    Z_WORDS,
    Sheet,
    are_numbered,
    find_unit,
    in_one_unit,
)

OWN_STATION_TITLE, OWN_WATERLINE_TITLE = "x [m]", "y [m] at z = {:.5g} m"

_BASELINE = r"^(b\.?l\.?|base ?(line)?|(flat of )?bottom|keel|tan(gent)?\.?)( |$)"
_OTHER_LINES = r"butt|deck|sheer|chine|knuckle|diag|bulwark|^b\.? ?\d"
_NUMBER = r"(?:(?<![a-z])-)?(?:\d+(?:[.,]\d+)?|(?<![a-z])\.\d+)(?:e[-+]\d+)?"
_SPELLINGS = str.maketrans({"¼": " 1/4", "½": " 1/2", "¾": " 3/4", "−": "-"})


def read_grid(sheet: Sheet) -> Surface:
    """The surface through a grid. Columns for the deck's half-breadth and height give it sheer."""
    sheet, remarks = _without_remarks(sheet)
    if not _has_stations_in_rows(sheet):
        sheet = sheet.transposed()
    sheet = _stations_first(sheet)
    titles, body, z = sheet.text[0], sheet[1:], _places(sheet[0])
    z[0] = np.nan
    is_waterline = np.isfinite(z)
    column = next((i for i in np.flatnonzero(~is_waterline) if re.search(X_WORDS, titles[i])), 0)
    x = _stations(body[:, column], np.isfinite(body.values[:, is_waterline]).sum(axis=1) > 1)
    body, x, z = body[np.isfinite(x)], x[np.isfinite(x)], z[is_waterline]
    _check_places(x, z)
    grid = body[np.argsort(x)][:, is_waterline][:, np.argsort(z)]
    grid.check_numbers()
    if not (abs(grid.values) > 0).any():
        raise InputError(f"it holds no half-breadths. {LAYOUTS}")

    deck = _deck_columns(titles)
    edge = body.values[np.argsort(x)][:, deck] if deck else None
    triangles = loft_grid(np.sort(x), np.sort(z), abs(grid.values), edge)

    # Each may be in a unit of its own, as in "y [mm] at z = 2 m".
    x_title = f"{titles[column]} {body[0, column : column + 1].words()}"
    top_title = titles[is_waterline][z.argmax()]
    y_title, _, z_title = top_title.rpartition("=")
    units = find_unit(x_title), find_unit(y_title, remarks), find_unit(z_title)
    surface = in_one_unit(triangles, units)
    if (titles[0], top_title) == (OWN_STATION_TITLE, OWN_WATERLINE_TITLE.format(z.max())):
        return replace(surface, stated=OWN_AXES)
    unused = [
        t for i, t in enumerate(titles) if t and not (is_waterline[i] or i in (0, column, *deck))
    ]
    notes = (f"Left out of the table: {', '.join(map(repr, unused[:8]))}.",) if unused else ()
    return replace(surface, notes=notes, lacks_length=are_numbered(x_title, x))


def _without_remarks(sheet: Sheet) -> tuple[Sheet, str]:
    """The grid with its titles in the first row and column, and the words above and below it."""
    counts = np.array([np.isfinite(_places(sheet[row])).sum() for row in range(len(sheet.text))])
    header = int((counts >= max(counts.max() / 2, 2)).argmax())
    is_kept = np.isfinite(sheet.values).any(axis=1)
    is_kept[:header], is_kept[header] = False, True
    grid = sheet[is_kept]
    grid = grid[:, (grid.text != "").any(axis=0)]
    if min(grid.text.shape) < 3:
        raise InputError(f"it holds too few numbers. {LAYOUTS}")
    if np.isfinite(grid.values[0, :-1]).all() and not grid.text[0, -1]:
        # Where spaces separate the cells, nothing marks the empty corner.
        grid.text[0], grid.values[0] = np.roll(grid.text[0], 1), np.roll(grid.values[0], 1)
    if header:  # the stations' title may stand above the row of waterlines
        above = sheet[header - 1][(sheet[is_kept].text != "").any(axis=0)].text
        if (above != "").sum() > 1:
            grid.text[0] = np.where(grid.text[0] == "", above, grid.text[0])
    return grid, sheet[~is_kept].words()


def _stations_first(sheet: Sheet) -> Sheet:
    """The grid with the column of its stations at the left, where most tables have it."""
    is_waterline = np.isfinite(_places(sheet[0]))
    named = [bool(re.search(f"{STATION_WORDS}|{X_WORDS}", title)) for title in sheet.text[0]]
    if not is_waterline[0] or not (named & ~is_waterline).any():
        return sheet
    return sheet[:, np.argsort(~(named & ~is_waterline), kind="stable")]


def _places(titles: Sheet) -> NDArray:
    """The heights or stations that a line of titles gives, with NaN for one that gives none."""
    pairs = zip(titles.text, titles.values, strict=True)
    return np.array([value if np.isfinite(value) else _place(text) for text, value in pairs])


def _place(title: str) -> float:
    """The number in a title such as "WL 1.5", "z = 2 m" or "9 1/2"."""
    if not title or re.search(_OTHER_LINES, title):
        return np.nan
    title = title.translate(_SPELLINGS).rpartition("=")[2]
    if fraction := re.search(r"(?:(\d+) +)?(\d+)/([1-9]\d*)", title):
        return float(fraction[1] or 0) + float(fraction[2]) / float(fraction[3])
    if number := re.search(_NUMBER, title):
        return float(number[0].replace(",", "."))
    return 0.0 if re.search(_BASELINE, title) else np.nan


def _has_stations_in_rows(sheet: Sheet) -> bool:
    """By the words along each edge, or else because a hull is longer than it is deep."""
    down = re.split(r"[/\\]", sheet.text[0, 0])[0] + " " + sheet[1:, 0].words()
    lead = 0
    for words, way in ((down, 1), (sheet[0, 1:].words(), -1)):
        lead += way * bool(re.search(f"{STATION_WORDS}|{X_WORDS}", words))
        lead -= way * bool(re.search(Z_WORDS, words))
    if lead:
        return lead > 0
    side, top = (np.nan_to_num(_places(edge)) for edge in (sheet[1:, 0], sheet[0, 1:]))
    return bool(np.ptp(side) >= np.ptp(top))


def _stations(titles: Sheet, has_offsets: NDArray) -> NDArray:
    """The stations' places. The perpendiculars, "AP" and "FP", are the stations at the ends."""
    x = _places(titles)
    placed = np.flatnonzero(np.isfinite(x))
    for row in np.flatnonzero(np.isnan(x) & has_offsets):
        is_at_end = len(placed) > 1 and row in (placed[0] - 1, placed[-1] + 1)
        if not (is_at_end and re.fullmatch(r"[af]\.?p\.?", titles.text[row])):
            raise InputError(
                f"the station {titles.text[row][:40]!r} has no position. Give each station its x, "
                "or its number."
            )
        near, far = placed[:2] if row < placed[0] else placed[:-3:-1]
        x[row] = 2 * x[near] - x[far]
    return x


def _check_places(x: NDArray, z: NDArray) -> None:
    for name, places, least in (("stations", x, LEAST_STATIONS), ("waterlines", z, 2)):
        if len(places) < least or len(np.unique(places)) < len(places):
            raise InputError(f"its {name} are too few, or two are at one place. {LAYOUTS}")
    if not any((way * np.diff(z) > 0).all() for way in (1, -1)):
        raise InputError(f"its first row or column does not give waterlines in order. {LAYOUTS}")


def _deck_columns(titles: NDArray) -> list[int]:
    """The columns of the deck edge's half-breadth and height, if the table has both."""
    columns = [i for i, title in enumerate(titles) if re.search("deck|sheer", title)]
    heights = [i for i in columns if re.search(rf"{Z_WORDS}|\bht\b", titles[i])]
    breadths = [i for i in columns if i not in heights]
    return [breadths[0], heights[0]] if breadths and heights else []
