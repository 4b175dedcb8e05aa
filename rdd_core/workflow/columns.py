"""What the columns of a user's table can be used for, and how well their outputs are predicted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.formats import cells, tabular
from rdd_core.own_data import columns, roles, store
from rdd_core.own_data.domain import measured_domain
from rdd_core.own_data.importing import MIN_ROWS
from rdd_core.runtime.progress import OnProgress

if TYPE_CHECKING:
    from rdd_core.own_data.predictors import Predictors

type Table = tabular.Table

TABLE = store.TABLE
KINDS = (TABLE, *registry.BUILT_IN)
"""What a user's files can hold: a table of any designs, or designs of a built-in domain."""


@dataclass(frozen=True)
class ColumnKinds:
    """Attributes:
    worded: the columns that hold words or codes.
    numeric: those that have enough numbers to be an output, whatever else they hold.
    unfit: those that are no design variables unless the user says so, such as names.
    """

    worded: list[str]
    numeric: list[str]
    unfit: list[str]


def kinds(frame: pd.DataFrame) -> ColumnKinds:
    return ColumnKinds(
        worded=[name for name in frame if columns.is_choice(frame[name])],
        numeric=[name for name in frame if _count_numbers(frame[name]) >= MIN_ROWS],
        unfit=[name for name in frame if roles.unfit_reason(frame[name])],
    )


def _count_numbers(column: pd.Series) -> int:
    is_boolean = pd.api.types.is_bool_dtype(column)
    return 0 if is_boolean else int(pd.notna(cells.numbers(column.to_frame())).sum())


def categories(table: Table, name: str) -> tuple[str, ...]:
    """The labels in a column of categories."""
    return columns.choice(name, table.frame[name], table.truth).labels[: columns.MAX_CHOICES]


def value_range(column: pd.Series) -> tuple[float, float]:
    """The least and the greatest number in a column."""
    values = pd.Series(cells.numbers(column.to_frame())[:, 0])
    return values.min(), values.max()


def import_notes(brief: Brief) -> list[str]:
    """What was noted as the brief's data was read, and as results were added to it."""
    return list(measured_domain(brief).own_data.card.notes)


def predictors(brief: Brief, on_progress: OnProgress) -> "Predictors":
    """The models that predict the measured outputs of the brief's data."""
    return measured_domain(brief).own_data.predictors(on_progress)
