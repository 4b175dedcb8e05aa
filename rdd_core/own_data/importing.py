"""From a user's table to `Data`: what each column is, which rows can be used, and their groups."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.tabular import Table, column_key, find_column
from rdd_core.own_data import columns as kinds
from rdd_core.own_data.columns import MAX_CHOICES, Column
from rdd_core.own_data.store import TABLE, Card, Data, Rows
from rdd_core.problems.problem import RESERVED_COLUMNS

MIN_ROWS = 10
MAX_DESIGN_COLUMNS = 256
MAX_OUTPUTS = 32
EXTRAPOLATION, SAFETY, UNCERTAINTY = "extrapolation", "safety_margin", "_uncertainty"

_LARGEST = 1e30  # designs are single precision, and get squared
_MIN_GROUPS = 8
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|median|min|max):?", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """What the columns are for, by name in any letter case.

    Attributes:
        design: by default all the others, but for labels and row numbers.
        categories: columns of numbers that are codes rather than amounts.
        ranges: where a design column may go, if not just where it has been.
        group: rows that share this column's value are held out together.
        unmeasured: a simulator will give the outputs, so the data need not hold them.
    """

    outputs: Sequence[str] = ()
    design: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    group: str | None = None
    unmeasured: bool = False


def from_table(title: str, table: Table, roles: Roles) -> Data:
    frame, totals = _without_totals(table.frame)
    notes = [*table.notes, *totals]
    values = output_values(frame, roles)
    group = [find_column(frame, roles.group)] if roles.group else []
    design = [find_column(frame, name) for name in roles.design]
    if both := set(design) & set(values):
        raise InputError(f"{both.pop()!r} cannot be both a design column and an output.")
    if not design:
        others = {*values, *group, *(find_column(frame, name) for name in roles.ignore)}
        unfit = {n: why for n in frame if n not in others and (why := unfit_reason(frame[n]))}
        notes += [f"Left out column {name!r}: {why}." for name, why in unfit.items()]
        design = [name for name in frame if name not in others and name not in unfit]
    design = [name for name in frame if name in design]
    if not 0 < len(design) <= MAX_DESIGN_COLUMNS:
        raise InputError(
            f"{title} has {len(design)} design columns; there can be 1 to {MAX_DESIGN_COLUMNS}."
        )
    coded = {find_column(frame, name) for name in roles.categories}
    columns = [
        kinds.choice(name, frame[name], table.truth)
        if name in coded or kinds.is_choice(frame[name])
        else Column(name, "number", 0, 0)
        for name in design
    ]
    for column in columns:
        if len(column.labels) > MAX_CHOICES:
            raise InputError(
                f"Column {column.name!r} has {len(column.labels):,} categories; the limit is "
                f"{MAX_CHOICES}. Leave it out."
            )
    _, usable, dropped = designs_in(frame, columns)
    if usable.sum() < MIN_ROWS:
        raise too_few(title, int(usable.sum()), dropped)
    frame, values = frame[usable], values[usable]  # a dropped row must leave no category behind
    columns = [kinds.choice(c.name, frame[c.name], table.truth) if c.labels else c for c in columns]
    x = designs_in(frame, columns)[0]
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
    if group:
        groups = pd.factorize(frame[group[0]], use_na_sentinel=False)[0]
        notes.append(f"Rows with the same {group[0]} are held out together.")
    else:
        groups, varied = shared_shapes(x)
        if varied is not None:
            notes.append(f"Rows that differ only in {design[varied]} are held out together.")
    notes += [
        *dropped,
        f"Design columns: {'; '.join(f'{c.name} ({c.describe()})' for c in columns)}.",
    ]
    card = Card(TABLE, title, tuple(columns), (), {}, {}, tuple(notes))
    return assemble(card, x, values, groups, roles.unmeasured)


def unfit_reason(cells: pd.Series) -> str:
    """Why a column is no design variable unless the user says so; empty if it is one."""
    filled = cells.dropna()
    if len(filled) < len(cells) / 2:
        return "it is mostly empty"
    if cells.dtype.kind in "mM":
        return "it holds dates or times"
    if kinds.is_choice(cells):
        many = filled.nunique() > min(MAX_CHOICES, max(len(filled) / 2, 2))
        return "it holds names rather than categories" if many else ""
    counts = cells.dtype.kind == "i" and cells.iloc[0] in (0, 1) and (np.diff(cells) == 1).all()
    return "it numbers the rows" if counts else ""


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
    bad = ~(abs(x) < _LARGEST)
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
    unmeasured: bool,
    taken: Collection[str] = (),
) -> Data:
    """The data with its outputs checked, under names that clash with nothing in a run's table."""
    y, notes = numbers(values), list(card.notes)
    y[~(abs(y) < _LARGEST)] = np.nan
    for name, column in zip(values, y.T, strict=True):
        known = column[np.isfinite(column)]
        cause = next(iter(bad_cells(values[[name]][np.isnan(column)].head(1)).items()), None)
        example = f" (in row {cause[0]}, {cause[1]})" if cause else ""
        if not unmeasured and len(known) < MIN_ROWS:
            raise InputError(
                f"{name!r} has {len(known)} numbers{example}; an output needs {MIN_ROWS} or more."
            )
        if not unmeasured and known.min() == known.max():
            raise InputError(f"{name!r} is {known[0]:g} in every row: there is nothing to learn.")
        if 0 < len(known) < len(column):
            count = len(column) - len(known)
            notes.append(f"Left {count:,} of the rows out of the fit of {name}{example}.")
    reserved = {*taken, *RESERVED_COLUMNS, EXTRAPOLATION, SAFETY}
    reserved |= {f"{name}{UNCERTAINTY}" for name in values}
    own = [*values, *(c.name for c in card.columns if card.kind == TABLE)]
    renamed = {name: f"{name}_data" for name in own if name in reserved}
    if clash := set(renamed.values()) & set(own):
        raise InputError(f"Rename the column {clash.pop()!r}: RDD needs that name.")
    notes += [f"Your {old!r} is called {new!r} here." for old, new in renamed.items()]
    columns = [replace(c, name=renamed.get(c.name, c.name)) for c in card.columns]
    card = replace(
        card,
        columns=tuple(columns) if card.kind == TABLE else card.columns,
        outputs=_output_ranges([renamed.get(name, name) for name in values], y),
        renamed=renamed,
        notes=(f"{len(x):,} designs from {card.title}.", *notes),
    )
    return Data(card, Rows(x, y, groups.astype(np.int64), np.zeros(len(x), bool)))


def extend(data: Data, x: NDArray, y: NDArray, failed: NDArray, notes: Sequence[str]) -> Data:
    """The data with more results. Columns widen to take them in."""
    old = data.rows
    groups = old.groups.max() + 1 + _row_ids(_hashes(x).sum(1))
    more = x, y, groups, failed
    rows = Rows(*(np.concatenate(pair) for pair in zip(vars(old).values(), more, strict=True)))
    columns = tuple(
        replace(c, low=float(cells.min(initial=c.low)), high=float(cells.max(initial=c.high)))
        for c, cells in zip(data.card.columns, x.T, strict=True)
    )
    outputs = _output_ranges([c.name for c in data.card.outputs], rows.values)
    card = replace(data.card, columns=columns, outputs=outputs, notes=(*data.card.notes, *notes))
    return Data(card, rows)


def with_results(data: Data, title: str, table: Table) -> Data:
    """The data and a table of candidates whose outputs have been filled in."""
    card = data.card
    frame = named_as(card, table.frame, [*card.columns, *card.outputs])
    x, usable, dropped = designs_in(frame, card.columns)
    y = numbers(frame[[c.name for c in card.outputs]])[usable]
    blank = np.isnan(y).all(1)
    if blank.all():
        names = ", ".join(c.name for c in card.outputs)
        raise InputError(" ".join([f"{title} has no results: fill in {names}.", *dropped]))
    known = _hashes(np.hstack([data.rows.designs, data.rows.values])).sum(1)
    new = ~blank & ~np.isin(_hashes(np.hstack([x, y])).sum(1), known)
    if not new.any():
        raise InputError(f"Every result in {title} is in the data already.")
    note = f"Added {new.sum():,} results from {title}"
    if blank.any():
        note += f"; {blank.sum():,} rows had none"
    if (repeated := ~blank & ~new).any():
        note += f"; {repeated.sum():,} were known"
    return extend(data, x[new], y[new], np.zeros(new.sum(), bool), [f"{note}.", *dropped])


def named_as(card: Card, frame: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """These columns of a later file, which may have the user's names or ours."""
    frame = frame.rename(columns=lambda name: name.removeprefix("'"))
    names = [c.name if c.name in frame else card.original.get(c.name, c.name) for c in columns]
    found = frame[[find_column(frame, name) for name in names]]
    return found.set_axis([column.name for column in columns], axis=1)


def shared_shapes(x: NDArray) -> tuple[NDArray, int | None]:
    """(n,) groups of equal rows; or of rows equal but for one column, such as speed, and it."""
    hashes = _hashes(x)
    whole = hashes.sum(1)
    counts = np.array([len(pd.unique(whole - column)) for column in hashes.T], float)
    counts[counts < _MIN_GROUPS] = np.inf
    varied = int(counts.argmin())
    if counts[varied] > 0.7 * len(pd.unique(whole)):
        return _row_ids(whole), None
    return _row_ids(whole - hashes[:, varied]), varied


def _without_totals(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Without the last rows that a spreadsheet sums the others up in."""
    rows = [
        row
        for row, cells in frame.tail(6).iterrows()
        for name, cell in cells.items()
        if isinstance(cell, str) and _TOTAL.fullmatch(cell) and (frame[name] == cell).sum() == 1
    ]
    return frame.drop(index=rows), [f"Dropped row {row}, which sums up the others." for row in rows]


def _hashes(x: NDArray) -> NDArray:
    """(n, d) such that the sum over some columns tells rows apart by those columns."""
    cells = pd.util.hash_array(x.astype(np.float32).ravel() + 0, categorize=False).reshape(x.shape)
    return cells * (pd.util.hash_array(np.arange(x.shape[1])) | np.uint64(1))


def _row_ids(hashes: NDArray) -> NDArray:
    return pd.factorize(hashes)[0]


def _output_ranges(names: Sequence[str], y: NDArray) -> tuple[Column, ...]:
    known = [column[np.isfinite(column)] if np.isfinite(column).any() else [0] for column in y.T]
    return tuple(
        Column(name, "number", float(np.min(values)), float(np.max(values)))
        for name, values in zip(names, known, strict=True)
    )


def _ranged(column: Column, ends: tuple[float, float] | None) -> Column:
    if ends is None:
        return column
    if column.labels or not -_LARGEST < ends[0] < ends[1] < _LARGEST:
        raise InputError(f"A range needs a column of numbers and LOW < HIGH; see {column.name!r}.")
    low, high = (np.ceil(ends[0]), np.floor(ends[1])) if column.kind == "whole" else ends
    if low > high:
        raise InputError(
            f"{column.name} is a whole number, and none lies between {ends[0]:g} and {ends[1]:g}."
        )
    return replace(column, low=float(low), high=float(high), least=column.least * (low == 0))
