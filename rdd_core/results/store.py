"""Runs on disk."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from rdd_core.errors import InputError
from rdd_core.formats.files import csv_text, plain_text
from rdd_core.problems.problem import Problem
from rdd_core.results import annotations
from rdd_core.results.record import VERIFIED, read_record
from rdd_core.results.run import ATTACHED, TABLE, Run
from rdd_core.runtime import storage

_WORDS = ("solver", "verification", "unmet")


def renew_run(folder: Path, run: Run) -> None:
    """Put a run that has grown in place of its earlier self. Stars follow their designs."""
    with annotations.lock():
        files, before = run.files(), annotations.read(folder)
        if before.stars:
            samples = load_run(folder).table["sample"].iloc[list(before.stars)]
            rows = run.table.index[run.table["sample"].isin(samples)]
            files |= annotations.files(replace(before, stars=tuple(rows.tolist())))
        storage.replace_files(folder, files)


def load_run(folder: Path) -> Run:
    """The run in a folder. One that is damaged raises InputError."""
    record = read_record(folder)
    problem = Run(pd.DataFrame(), record).problem
    attached = folder.glob(f"{ATTACHED}*")
    problem.domain.restore({p.name.removeprefix(ATTACHED): p.read_bytes() for p in attached})
    try:
        table = _table(storage.current(folder / TABLE), problem)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The run in {folder} is damaged: {TABLE} cannot be read.") from error
    if len(table) != record.settings.get("count"):
        raise InputError(f"The run in {folder} is damaged: {TABLE} has lost or gained rows.")
    return Run(_in_rank_order(table, problem), record)


def _in_rank_order(table: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    """The rows as they were ranked, whatever a spreadsheet has sorted them by since.

    A table with no `rank` column was ranked by feasibility, verification and objective.
    """
    if "rank" in table:
        order = table["rank"].argsort(kind="stable")
    else:
        merit, unverified = problem.sign * table["objective"], table["verification"] != VERIFIED
        order = np.lexsort([table["sample"], -merit, unverified, ~table["feasible"]])
    return table.iloc[order].reset_index(drop=True)


def _table(path: Path, problem: Problem) -> pd.DataFrame:
    """The table as it was before it was written. Unlike pandas, Arrow keeps every last digit."""
    choices = problem.domain.own_data.choices
    texts, numbers = [*_WORDS, *choices], [*problem.columns, "objective"]
    types = dict.fromkeys(numbers, "double") | dict.fromkeys(texts, "string") | {"feasible": "bool"}
    cells = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types={csv_text(name): kind for name, kind in types.items()}
        ),
    )
    table = cells.to_pandas().rename(columns=plain_text)
    empty = [plain_text(field.name) for field in cells.schema if field.type == pyarrow.null()]
    table[empty] = np.nan
    table = table.copy()  # in one block, which pandas is much quicker with
    table[list(_WORDS)] = table[list(_WORDS)].map(plain_text)
    for name, labels in choices.items():
        codes = {csv_text(label): float(code) for code, label in enumerate(labels)}
        table[name] = table[name].map(codes.__getitem__).astype(float)
    needed = {*problem.domain.parameters, *numbers, "feasible", "sample", *({"rank"} & {*table})}
    if not needed <= {*table.select_dtypes(["number", "bool"])}:
        raise ValueError("a column is missing, or holds text in place of numbers")
    return table
