"""What the columns of a user's table can be used for, and how well their outputs are predicted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.formats import cells, tabular
from rdd_core.own_data import columns, importing, store
from rdd_core.own_data.domain import measured_domain
from rdd_core.runtime.progress import OnProgress

if TYPE_CHECKING:
    from rdd_core.own_data.predictors import Predictors

type Table = tabular.Table

TABLE = store.TABLE
KINDS = (TABLE, *registry.BUILT_IN)
"""What a user's files can hold: a table of any designs, or designs of a built-in domain."""


@dataclass(frozen=True)
class ColumnKinds:
    """The columns that hold words, and those that cannot be design variables, such as names."""

    worded: list[str]
    unfit: list[str]


def kinds(frame: pd.DataFrame) -> ColumnKinds:
    return ColumnKinds(
        worded=[name for name in frame if columns.is_choice(frame[name])],
        unfit=[name for name in frame if importing.unfit_reason(frame[name])],
    )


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
