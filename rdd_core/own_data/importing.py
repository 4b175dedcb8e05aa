"""From a user's table to `Data`: which rows and values can be used, and their groups."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.tabular import Table, column_key, find_column
from rdd_core.own_data import columns as kinds
from rdd_core.own_data import doubts
from rdd_core.own_data.columns import Column
from rdd_core.own_data.doubts import LARGEST
from rdd_core.own_data.groups import shared_shapes
from rdd_core.own_data.roles import (
    EXTRAPOLATION,
    ODD_MIX,
    PREDICTED,
    READING,
    SAFETY,
    UNCERTAINTY,
    Roles,
    design_columns,
    guessed_columns,
    named_in,
)
from rdd_core.own_data.store import TABLE, Card, Data, Rows
from rdd_core.own_data.ties import find_ties
from rdd_core.problems.problem import RESERVED_COLUMNS

MIN_ROWS = 10
MAX_DESIGN_COLUMNS = 256
MAX_OUTPUTS = 32

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|median|min|max):?", re.IGNORECASE)


def from_table(title: str, table: Table, roles: Roles) -> Data:
    """The data in a table that was read with `roles.kinds`."""
    frame, totals = _without_totals(table.frame)
    values = output_values(frame, roles)
    design, left_out = design_columns(frame, list(values), roles)
    if not 0 < len(design) <= MAX_DESIGN_COLUMNS:
        count = f"{title} has {len(design)} design columns; there can be 1 to {MAX_DESIGN_COLUMNS}."
        raise InputError(" ".join([count, *left_out[:3]]))
    columns = guessed_columns(frame[design], table.truth, roles)
    x, usable, dropped = designs_in(frame, columns)
    kept = [find_column(frame.assign(**values), name) for name in roles.keep]
    usable[usable], doubted = _plausible(x, columns, frame.index[usable], kept)
    if usable.sum() < MIN_ROWS:
        raise too_few(title, int(usable.sum()), [*dropped, *doubted])
    frame, values = frame[usable], values[usable]  # a dropped row must leave no category behind
    columns = [kinds.choice(c.name, frame[c.name], table.truth) if c.labels else c for c in columns]
    x, notes = designs_in(frame, columns)[0], [*table.notes, *totals, *left_out]
    for column, cells in zip(columns, x.T, strict=True):
        if lone := [repr(v) for code, v in enumerate(column.labels) if (cells == code).sum() == 1]:
            notes.append(f"Check the spelling: only one row has {column.name} {' or '.join(lone)}.")
    ranges = {find_column(frame[design], name): ends for name, ends in roles.ranges.items()}
    columns = [
        _ranged(c if c.labels else kinds.numeric(c.name, cells), ranges.get(c.name))
        for c, cells in zip(columns, x.T, strict=True)
    ]
    if all(column.low == column.high for column in columns):
        raise InputError(f"No design column of {title} varies, so there is nothing to choose.")
    if roles.group:
        group = find_column(frame, roles.group)
        groups = pd.factorize(frame[group], use_na_sentinel=False)[0]
        notes.append(f"Rows with the same {group} are held out together.")
    else:
        groups, varied = shared_shapes(x)
        if varied is not None:
            notes.append(f"Rows that differ only in {design[varied]} are held out together.")
    notes += [
        *dropped,
        *doubted,
        f"Design columns: {'; '.join(f'{c.name} ({c.describe()})' for c in columns)}.",
    ]
    card = Card(TABLE, title, tuple(columns), (), {}, {}, tuple(notes))
    data = assemble(card, x, values, groups, roles)
    ties = find_ties(data.card.columns, x)
    said = [f"The columns are tied: {'; '.join(tie.describe() for tie in ties)}."] if ties else []
    return replace(data, card=replace(data.card, ties=ties, notes=(*data.card.notes, *said)))


def _plausible(
    x: NDArray, columns: Sequence[Column], rows: pd.Index, kept: Collection[str]
) -> tuple[NDArray, list[str]]:
    """(n,) the designs with no sentinel or wild value in them, and notes on the others."""
    is_plausible, notes = np.ones(len(x), bool), []
    for column, cells in zip(columns, x.T, strict=True):
        if column.labels or column.name in kept:
            continue
        marked = doubts.sentinels(cells, is_output=False)
        wild = doubts.wild(np.where(marked, np.nan, cells))
        for found in (found for found in (marked, wild) if found.any()):
            notes.append(doubts.describe(column.name, cells[found], rows[found], found is marked))
            is_plausible &= ~found
    return is_plausible, notes


def screen_outputs(
    x: NDArray,
    y: NDArray,
    names: Sequence[str],
    kept: Collection[str],
    ratio: float = doubts.TYPED,
    first: int = 0,
) -> Rows:
    """Rows with their sentinels and wild values set aside. A sentinel marks its row as failed.

    Args:
        y: (first + n, outputs) earlier values to judge by, and then those of the (n, d) designs.
    """
    marked, wild = ~(abs(y) < LARGEST) & ~np.isnan(y), np.zeros(y.shape, bool)
    for index in (index for index, name in enumerate(names) if name not in kept):
        marked[:, index] |= doubts.sentinels(y[:, index])
        wild[:, index] = doubts.wild(np.where(marked[:, index], np.nan, y[:, index]), ratio)
    y, failed, odd = y[first:], marked[first:].any(1), (marked | wild)[first:]
    groups = np.zeros(len(x), np.int64)
    return Rows(x, np.where(odd, np.nan, y), groups, failed, np.where(odd, y, np.nan))


def doubt_notes(rows: Rows, names: Sequence[str], numbers_in_file: pd.Index) -> list[str]:
    """Sentences that name the values which `screen_outputs` set aside."""
    return [
        doubts.describe(name, values[found], numbers_in_file[found], is_sentinel)
        for name, values in zip(names, rows.doubted.T, strict=True)
        for is_sentinel in (True, False)
        if (found := ~np.isnan(values) & (rows.failed == is_sentinel)).any()
    ]


def output_values(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The output columns, under the table's names. With a simulator, absent ones are empty."""
    present, found = set(map(column_key, frame)), {}
    for name in roles.outputs:
        if roles.unmeasured and column_key(name) not in present:
            found[name] = pd.Series(np.nan, frame.index)
        else:
            found[find_column(frame, name)] = frame[find_column(frame, name)]
    if len(found) > MAX_OUTPUTS:
        raise InputError(f"There are {len(found)} outputs; the limit is {MAX_OUTPUTS}.")
    return pd.DataFrame(found, frame.index)


def designs_in(
    frame: pd.DataFrame, columns: Sequence[Column]
) -> tuple[NDArray, NDArray, list[str]]:
    """(m, d) designs; (n,) which rows they are; and a note on the others, if there are any."""
    x = np.column_stack([column.coded(frame[column.name]) for column in columns])
    bad = ~(abs(x) < LARGEST)
    usable, causes = bad.sum(1) == 0, []
    for row in np.flatnonzero(~usable)[:3]:
        name = columns[bad[row].argmax()].name
        cell = frame[name].iloc[row]
        what = "is empty" if pd.isna(cell) else f"cannot be {str(cell)[:40]!r}"
        causes.append(f"in row {frame.index[row]}, {name!r} {what}")
    return x[usable], usable, dropped_note(int((~usable).sum()), causes)


def dropped_note(count: int, causes: Sequence[str]) -> list[str]:
    more = "; …" if count > 3 else "."
    return (
        [f"Dropped {count:,} that cannot be used: {'; '.join(causes[:3])}{more}"] if count else []
    )


def too_few(title: str, count: int, notes: Sequence[str]) -> InputError:
    text = f"{title} has {count} usable designs, and at least {MIN_ROWS} are needed."
    return InputError(" ".join([text, *notes]))


def assemble(
    card: Card,
    x: NDArray,
    values: pd.DataFrame,
    groups: NDArray,
    roles: Roles,
    taken: Collection[str] = (),
) -> Data:
    """The data with its outputs checked, under names that clash with nothing in a run's table."""
    y, unmeasured, kept = numbers(values), roles.unmeasured, named_in(roles.keep, values)
    rows = replace(screen_outputs(x, y, list(values), kept), groups=groups.astype(np.int64))
    notes = [*card.notes, *doubt_notes(rows, list(values), values.index)]
    for name, cells, column in zip(values, y.T, rows.values.T, strict=True):
        known = column[np.isfinite(column)]
        cause = next(iter(bad_cells(values[[name]][np.isnan(cells)].head(1)).items()), None)
        example = f" (in row {cause[0]}, {cause[1]})" if cause else ""
        if not unmeasured and len(known) < MIN_ROWS:
            raise InputError(
                f"{name!r} has {len(known)} numbers{example}; an output needs {MIN_ROWS} or more."
            )
        if not unmeasured and known.min() == known.max():
            raise InputError(f"{name!r} is {known[0]:g} in every row: there is nothing to learn.")
        if len(known) and (count := np.isnan(cells).sum()):
            notes.append(f"Left {count:,} of the rows out of the fit of {name}{example}.")
    reserved = {*taken, *RESERVED_COLUMNS, EXTRAPOLATION, SAFETY, ODD_MIX}
    reserved |= {name + end for name in values for end in (UNCERTAINTY, PREDICTED, READING)}
    own = [*values, *(c.name for c in card.columns if card.kind == TABLE)]
    renamed = {name: f"{name}_data" for name in own if name in reserved}
    if clash := set(renamed.values()) & set(own):
        raise InputError(f"Rename the column {clash.pop()!r}: RDD needs that name.")
    notes += [f"Your {old!r} is called {new!r} here." for old, new in renamed.items()]
    columns = [replace(c, name=renamed.get(c.name, c.name)) for c in card.columns]
    card = replace(
        card,
        columns=tuple(columns) if card.kind == TABLE else card.columns,
        outputs=output_ranges([renamed.get(name, name) for name in values], rows.values),
        kept=tuple(sorted(renamed.get(name, name) for name in kept)),
        renamed=renamed,
        notes=(f"{len(x):,} designs from {card.title}.", *notes),
    )
    return Data(card, rows)


def _without_totals(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Without the last rows that a spreadsheet sums the others up in."""
    rows = [
        row
        for row, cells in frame.tail(6).iterrows()
        for name, cell in cells.items()
        if isinstance(cell, str) and _TOTAL.fullmatch(cell) and (frame[name] == cell).sum() == 1
    ]
    return frame.drop(index=rows), [f"Dropped row {row}, which sums up the others." for row in rows]


def output_ranges(names: Sequence[str], y: NDArray) -> tuple[Column, ...]:
    known = [column[np.isfinite(column)] if np.isfinite(column).any() else [0] for column in y.T]
    return tuple(
        Column(name, "number", float(np.min(values)), float(np.max(values)))
        for name, values in zip(names, known, strict=True)
    )


def _ranged(column: Column, ends: tuple[float, float] | None) -> Column:
    if ends is None:
        return column
    if column.labels or not -LARGEST < ends[0] < ends[1] < LARGEST:
        raise InputError(f"A range needs a column of numbers and LOW < HIGH; see {column.name!r}.")
    low, high = (np.ceil(ends[0]), np.floor(ends[1])) if column.kind == "whole" else ends
    if low > high:
        raise InputError(
            f"{column.name} is a whole number, and none lies between {ends[0]:g} and {ends[1]:g}."
        )
    return replace(column, low=float(low), high=float(high), least=column.least * (low == 0))
