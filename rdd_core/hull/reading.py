"""Reading Ship-D tables: one hull a row, as 45 numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import Table, column_key, find_column, read_table
from rdd_core.hull import parameters as p
from rdd_core.hull.feasibility import broken_rules, is_feasible


@dataclass(frozen=True)
class Hulls:
    """Every row of a Ship-D table, usable or not.

    Attributes:
        vectors: (n, 45), with NaN for a cell that is no valid number and 0 in unused bulb columns.
        rows: (n,) row numbers in the file.
        values: the table's other columns, indexed by row number.
        problems: by row number, why a row is not a feasible hull.
        notes: what was left out of the table.
    """

    vectors: NDArray
    rows: NDArray
    values: pd.DataFrame
    problems: dict[int, str]
    notes: tuple[str, ...] = ()

    @property
    def usable(self) -> NDArray:
        """(n,) true for the rows without a problem."""
        return ~np.isin(self.rows, list(self.problems))


def read_hulls(upload: Upload) -> Hulls:
    """Read a table with Ship-D's 45 labels in any order, or with no header and its order."""
    table = read_table(upload)
    columns = _parameter_columns(upload.name, table)
    frame = table.frame.reindex(columns=columns).set_axis(list(p.LABELS), axis=1)
    vectors, rows = numbers(frame), frame.index.to_numpy()

    needed = np.ones(vectors.shape, dtype=bool)
    needed[:, p.BOW_BULB_COLUMNS] = vectors[:, [p.BIT_BB]] != 0
    needed[:, p.STERN_BULB_COLUMNS] = vectors[:, [p.BIT_SB]] != 0
    vectors[~needed] = 0

    # A bit that is neither 0 nor 1 is the usual sign of shifted columns.
    problems = {}
    for bit in p.BIT_COLUMNS:
        for i in np.flatnonzero(~np.isin(vectors[:, bit], (0, 1))):
            problems[int(rows[i])] = f"column {p.LABELS[bit]!r} is {vectors[i, bit]:g}, not 0 or 1"
            vectors[i, bit] = np.nan
    problems |= bad_cells(frame, needed)
    infeasible = ~is_feasible(vectors)
    for row, rules in zip(rows[infeasible], broken_rules(vectors[infeasible]), strict=True):
        problems.setdefault(int(row), "; ".join(rules))

    values = table.frame.drop(columns=columns, errors="ignore")
    return Hulls(vectors, rows, values, dict(sorted(problems.items())), table.notes)


def _parameter_columns(file_name: str, table: Table) -> list[str]:
    """The table's name for each label. Bulb columns may be absent: only bulbs need them."""
    names = list(table.frame.columns)
    optional = {p.LABELS[i] for i in p.BOW_BULB_COLUMNS + p.STERN_BULB_COLUMNS}
    if not table.has_header:
        # Columns that are blank in every row are not in the table, so it may end at a bulb bit.
        if len(names) not in (p.BIT_SB + 1, p.RBB + 1) and len(names) < len(p.LABELS):
            raise InputError(
                f"{file_name} has {len(names)} columns and no header; a Ship-D table has "
                f"{len(p.LABELS)}, starting with LOA."
            )
        return [*names, *p.LABELS[len(names) :]][: len(p.LABELS)]

    keys = set(map(column_key, names))
    missing = [label for label in p.LABELS if column_key(label) not in keys]
    if required := [label for label in missing if label not in optional]:
        more = f" and {len(required) - 5} more" if len(required) > 5 else ""
        raise InputError(
            f"{file_name} lacks the Ship-D column {', '.join(required[:5])}{more}; use Ship-D's "
            "labels, or remove the header and keep its order."
        )
    return [label if label in missing else find_column(table.frame, label) for label in p.LABELS]
