"""Numbers that are typed with something more: a unit, a percent sign, or as a duration."""

import datetime

import pandas as pd

# A unit that touches its number must be a known one, since 316L and 2D are codes.
_TOUCHING_UNIT = (
    r"%|°[CF]?|deg|rad|rpm|[nµμucmk]?m[²³23]?|[mk]?g|[mµμu]?s|min|h|[kM]?N|[kMG]?Pa|bar|psi|"
    r"[kMG]?Hz|[kM]W|in|ft|lbs?|kn|m/s|km/h"
)
_UNIT_APART = r"[A-Za-zµμΩ°%](?:[A-Za-zµμΩ°%²³/·*^.]{0,11}|[A-Za-z/^]{0,8}m\^?[23]|/?m[23])"
_QUANTITY = (
    r"^(?P<number>[+-]?[.,]?[0-9](?:[0-9.,'’ \u00a0\u202f]*[0-9])?(?:[eE][+-]?[0-9]+)?)"
    rf"(?P<unit>{_TOUCHING_UNIT}|[ \u00a0\u202f]+(?:{_UNIT_APART}|m[23]))$"
)
_CLOCK = r"[0-9]+:[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"


def without_unit(text: pd.Series) -> tuple[pd.Series, pd.Series, str]:
    """The cells with their unit taken off; which of them had it; and the unit, if there is one.

    Cells in different units, such as mm and m, are left as they are.
    """
    candidates = text[~text.str.contains(r"[0-9.]$") | text.str.contains(r"m\^?[23]$")]
    parts = candidates.astype(object).str.extract(_QUANTITY).dropna()
    units = parts["unit"].str.strip()
    had_unit = pd.Series(text.index.isin(parts.index), text.index)
    if units.str.casefold().nunique() != 1 or units.str[0].nunique() != 1:
        return text, had_unit & False, ""
    return text.mask(had_unit, parts["number"].astype(text.dtype)), had_unit, units.iloc[0]


def seconds(cells: pd.Series, is_amount: bool) -> pd.Series | None:
    """A column of durations in seconds; None for any other column.

    Times that only ever rise are the time of day of each row, unless the user calls them amounts.
    """
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds()
    filled = cells.dropna()
    if not len(filled) or not _clock(filled.head(20)).mean() > 0.5:
        return None
    found = filled[_clock(filled)].map(_as_duration).astype("timedelta64[us]").dt.total_seconds()
    if found.is_monotonic_increasing and found.max() < 86_400 and not is_amount:
        return None
    return found.astype(object).reindex(cells.index).fillna(filled.astype(object)).infer_objects()


def _clock(cells: pd.Series) -> pd.Series:
    is_stored = cells.map(lambda cell: isinstance(cell, datetime.timedelta)).astype(bool)
    return is_stored | cells.astype(str).str.strip().str.fullmatch(_CLOCK)


def _as_duration(cell: object) -> datetime.timedelta:
    if isinstance(cell, datetime.timedelta):
        return cell
    hours, minutes, rest = map(float, str(cell).split(":"))
    return datetime.timedelta(hours=hours, minutes=minutes, seconds=rest)
