"""The user's stored sets of data: listing, naming and deleting them, and the results in them."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.domain import parameter_table
from rdd_core.errors import InputError
from rdd_core.own_data import doubts, store
from rdd_core.own_data.domain import measured_domain
from rdd_core.results.annotations import MAX_NAME
from rdd_core.runtime import storage, workspace


@dataclass(frozen=True)
class DataSet:
    """One version of a user's data, and its stored briefs, the latest first."""

    id: str
    title: str
    rows: int
    briefs: list[Brief]


@dataclass(frozen=True)
class Results:
    """The rows of some data, counted from 1.

    Attributes:
        designs: a table's design columns; none for shapes.
        values: the outputs, NaN where there is no value.
        remarks: what was left out of each row, or that its test failed.
    """

    designs: pd.DataFrame
    values: pd.DataFrame
    remarks: pd.Series


def stored() -> dict[str, DataSet]:
    """The sets of data that can be read, by id, in the order of their titles."""
    found, briefs = [], list(store.remembered().values())
    for folder in workspace.listing("data"):
        with contextlib.suppress(InputError):
            name, title = folder.name, store.read_card(folder.name).title
            own = [brief for brief in briefs if brief.domain == name]
            found.append(DataSet(name, title, store.count_rows(name), own))
    return {each.id: each for each in sorted(found, key=lambda each: (each.title, each.rows))}


def rename(name: str, title: str) -> None:
    """Give the data with this id another title. Its id stays, and so do its runs."""
    title = " ".join(title.split())
    if not 0 < len(title) <= MAX_NAME or not title.isprintable():
        raise InputError(f"A name has 1 to {MAX_NAME} printable characters.")
    store.retitle(_existing(name), title)


def renamed(brief: Brief, old: str, new: str) -> Brief:
    """A brief under the name that `rename` gives to the stored ones."""
    return store.retitled(brief, old, " ".join(new.split()))


def delete(name: str) -> None:
    """Delete the data with its briefs, its fit and its models. Its runs still open and export."""
    storage.remove_folder(store.folder(_existing(name)))
    for folder in workspace.models(name):
        storage.remove_folder(folder)


def results(brief: Brief) -> Results:
    domain = measured_domain(brief)
    own, rows = domain.own_data, domain.own_data.data.rows
    index = pd.RangeIndex(1, len(rows) + 1, name="Row")
    designs = parameter_table(domain, rows.designs) if own.tabulated else pd.DataFrame(index=index)
    remarks = np.where(rows.failed, "Failed", "").astype(object)
    for row, column in zip(*np.nonzero(~np.isnan(rows.doubted)), strict=True):
        remarks[row] = f"Left out: {own.outputs[column]} = {rows.doubted[row, column]:.10g}"
    values = pd.DataFrame(rows.values, index, list(own.outputs))
    return Results(designs.set_axis(index), values, pd.Series(remarks, index, "string", "Remark"))


def is_warning(note: str) -> bool:
    """Whether a note on the data names values that were left out as doubtful."""
    return doubts.is_warning(note)


def _existing(name: str) -> str:
    if not registry.is_own(name) or not store.folder(name).is_dir():
        raise InputError(f"No data is kept under the id {name}.")
    return name
