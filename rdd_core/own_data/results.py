"""Adding results to the user's data, and putting them right. Each change makes new data."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError, unknown
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.tabular import Table, column_key, find_column
from rdd_core.own_data import doubts, importing
from rdd_core.own_data.columns import Column
from rdd_core.own_data.groups import row_ids
from rdd_core.own_data.store import Card, Data, Rows

_FAILURE = r"(?i)fail(ed|ure)?|error|crash(ed)?|diverged"
_MOST_NAMED = 8


def extend(data: Data, more: Rows, notes: Sequence[str] = ()) -> Data:
    """The data with more rows, which get groups of their own. Columns widen to take them in."""
    old = data.rows
    more = replace(more, groups=old.groups.max() + 1 + row_ids(more.designs))
    pairs = zip(vars(old).values(), vars(more).values(), strict=True)
    columns = tuple(
        replace(c, low=float(cells.min(initial=c.low)), high=float(cells.max(initial=c.high)))
        for c, cells in zip(data.card.columns, more.designs.T, strict=True)
    )
    rows = Rows(*(np.concatenate(pair) for pair in pairs))
    return _with_rows(replace(data.card, columns=columns), rows, notes)


def screen(data: Data, x: NDArray, y: NDArray, ratio: float, kept: Collection[str]) -> Rows:
    """New rows, without the values that are doubtful beside the data's; see `doubts.wild`."""
    names, known = [output.name for output in data.card.outputs], len(data.rows)
    values = np.vstack([np.fmax(data.rows.values, data.rows.doubted), y])
    return importing.screen_outputs(x, values, names, kept, ratio, first=known)


def with_results(data: Data, title: str, table: Table, keep: Collection[str] = ()) -> Data:
    """The data and a table of candidates whose outputs have been filled in.

    A result replaces the design's earlier one if that was left out or came in the same sheet.
    Otherwise it is one more reading of the design.
    """
    card, names = data.card, [output.name for output in data.card.outputs]
    frame = named_as(card, table.frame, [*card.columns, *card.outputs])
    x, usable, notes = importing.designs_in(frame, card.columns)
    cells = frame.loc[usable, names]
    y, said_failed = numbers(cells), cells.astype(str).apply(lambda c: c.str.fullmatch(_FAILURE))
    unread = bad_cells(cells, (cells.notna() & ~said_failed).to_numpy())
    notes += [f"In row {row}, {cause}." for row, cause in list(unread.items())[:_MOST_NAMED]]
    is_filled = ~np.isnan(y).all(1) | said_failed.any(axis=1).to_numpy()
    if not is_filled.any():
        raise InputError(" ".join([f"{title} has no results: fill in {', '.join(names)}.", *notes]))
    empty = int((~is_filled & ~cells.index.isin(list(unread))).sum())
    asked = set(map(column_key, keep))
    kept = {n for n in names if asked & {column_key(n), column_key(card.original.get(n, n))}}
    kept.update(card.kept)
    more = screen(data, x[is_filled], y[is_filled], doubts.TYPED, kept)
    more = replace(more, failed=more.failed | said_failed.any(axis=1).to_numpy()[is_filled])
    is_new, outdated = _match(data.rows, more, title in card.sources)
    if not is_new.any():
        raise InputError(" ".join([f"Every result in {title} is in the data already.", *notes]))
    counts = {
        "replace earlier ones": len(outdated),
        "rows had none": empty,
        "were known": int((~is_new).sum()),
    }
    remarks = [f"; {count:,} {what}" for what, count in counts.items() if count]
    doubted = importing.doubt_notes(more[is_new], names, cells.index[is_filled][is_new])
    notes = [f"Added {is_new.sum():,} results from {title}{''.join(remarks)}.", *notes, *doubted]
    card = replace(card, sources=(*card.sources, title))
    rest = data.rows[np.delete(np.arange(len(data.rows)), outdated)]
    return extend(Data(card, rest), more[is_new], [*notes, *table.notes])


def corrected(
    data: Data, values: Mapping[int, Mapping[str, float | None]], removed: Collection[int]
) -> Data:
    """The data with other values in some rows, and without some others. Rows count from 1."""
    names, rows = (
        [output.name for output in data.card.outputs],
        data.rows[np.arange(len(data.rows))],
    )
    for row in (*values, *removed):
        if row not in range(1, len(rows) + 1):
            raise InputError(f"The data has rows 1 to {len(rows):,}, and no row {row}.")
    notes = []
    for row, cells in values.items():
        for name, value in cells.items():
            if name not in names:
                raise unknown("output", name, names)
            if value is not None and not abs(value) < doubts.LARGEST:
                raise InputError(f"In row {row}, {name} cannot be {value:g}.")
            place = row - 1, names.index(name)
            rows.values[place], rows.doubted[place] = np.nan if value is None else value, np.nan
            rows.failed[row - 1] &= value is None
            now = "cleared" if value is None else f"set to {value:.10g}"
            notes.append(f"In row {row}, {name} was {now}.")
    rows = rows[np.delete(np.arange(len(rows)), [row - 1 for row in removed])]
    notes += [f"Removed {len(set(removed)):,} of the rows."] if removed else []
    for name, before, after in zip(names, data.rows.values.T, rows.values.T, strict=True):
        if np.isfinite(after).sum() < min(importing.MIN_ROWS, np.isfinite(before).sum()):
            raise InputError(f"That would leave {name} fewer than {importing.MIN_ROWS} values.")
    return _with_rows(data.card, rows, notes)


def named_as(card: Card, frame: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """These columns of a later file, which may have the user's names or ours."""
    frame = frame.rename(columns=lambda name: name.removeprefix("'"))
    names = [card.original.get(c.name, c.name) for c in columns]
    names = [c.name if c.name in frame else name for c, name in zip(columns, names, strict=True)]
    found = frame[[find_column(frame, name) for name in names]]
    return found.set_axis([column.name for column in columns], axis=1)


def _match(old: Rows, new: Rows, is_same_file: bool) -> tuple[NDArray, list[int]]:
    """(n,) which of the new rows are not known yet; and the old rows that they replace."""

    def ids(*parts: str) -> list[NDArray]:
        tables = [np.column_stack([getattr(rows, part) for part in parts]) for rows in (old, new)]
        return np.split(row_ids(np.vstack(tables)), [len(old)])

    old_results, new_results = ids("designs", "values", "doubted", "failed")
    old_designs, new_designs = ids("designs")
    is_new = ~np.isin(new_results, old_results)
    is_open = np.isnan(old.values).any(1) | is_same_file | ~is_new.all()
    earlier = defaultdict(list)
    for row in np.flatnonzero(is_open & ~np.isin(old_results, new_results)):
        earlier[old_designs[row]].append(int(row))
    return is_new, [earlier[design].pop() for design in new_designs[is_new] if earlier[design]]


def _with_rows(card: Card, rows: Rows, notes: Sequence[str]) -> Data:
    outputs = importing.output_ranges([output.name for output in card.outputs], rows.values)
    return Data(replace(card, outputs=outputs, notes=(*card.notes, *notes)), rows)
