"""A run: a table of designs, best first, and the record of how they were made and judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from rdd_core import registry
from rdd_core.formats.files import csv_bytes
from rdd_core.problems.problem import Problem, Values, bind
from rdd_core.results import verdicts
from rdd_core.results.record import RECORD, Record
from rdd_core.runtime import storage
from rdd_core.views import Designs

TABLE = "designs.csv"
ATTACHED = "attached-"
"""The start of the names of the files that a run's designs refer to, such as a parent hull."""


@dataclass(frozen=True)
class Run:
    """Designs, and the record of how they were made.

    The table has each design's parameters and metrics, and these columns:
        objective: the brief's objective, by the solver that the row names.
        feasible, unmet: whether the design meets every limit, and those that it breaks.
        solver: the best solver that has measured the design.
        verification: "verified", or why the verifier failed; empty if it was not tried.
        estimate: the objective by the domain's final solver, also in verified rows.
        sample: the design's place in the order of making, which stays when ranks change.
        pareto: with two traded objectives, whether the design is on the front. If any designs are
            verified, the front is among those alone.
        rank: 1 for the best.
    """

    table: pd.DataFrame
    record: Record

    @cached_property
    def problem(self) -> Problem:
        if self.record.data:
            registry.describe(self.record.brief.domain, self.record.data)
        return bind(self.record.brief)

    @property
    def columns(self) -> list[str]:
        """The figures to report: the problem's, less any that the run is too old to have."""
        return [column for column in self.problem.reported_columns() if column in self.table]

    def designs(self, rows: Sequence[int] | None = None) -> Designs:
        """The designs at these positions in the table, named by rank."""
        rows = range(len(self.table)) if rows is None else rows
        digits = max(len(str(len(self.table))), 3)
        parameters = self.table[list(self.problem.domain.parameters)].to_numpy(float)[list(rows)]
        return Designs([f"rank-{row + 1:0{digits}}" for row in rows], parameters)

    def written(self) -> pd.DataFrame:
        """The table as designs.csv has it, with categories by name rather than by number."""
        return self.problem.domain.own_data.written(self.table)

    def values(self) -> Values:
        """The columns that the brief needs, as tensors."""
        return {c: torch.tensor(self.table[c].to_numpy(float)) for c in self.problem.columns}

    def margins(self) -> pd.DataFrame:
        """How far inside each limit each design is, in the metric's unit; negative if outside."""
        labels = [bound.label for bound in self.problem.bounds]
        return pd.DataFrame(self.problem.slack(self.values()).numpy(), columns=labels)

    def obstacles(self) -> pd.DataFrame:
        """Each limit that some design breaks, the worst first.

        Columns: `limit`; `met_by`, a share of the designs; `nearest`, the value of the design
        that does best on it; `closest_design`, the value of the one nearest to meeting them all.
        """
        margins, closest = self.margins().to_numpy(), self.record.closest_rank - 1
        rows = [
            {
                "limit": bound.label,
                "met_by": np.mean(slack >= 0),
                "nearest": bound.level + bound.sign * np.nan_to_num(slack, nan=-np.inf).max(),
                "closest_design": bound.level + bound.sign * slack[closest],
                "blocks": not slack[closest] >= 0,
            }
            for bound, slack in zip(self.problem.bounds, margins.T, strict=True)
            if not (slack >= 0).all()
        ]
        columns = ["limit", "met_by", "nearest", "closest_design", "blocks"]
        return pd.DataFrame(rows, columns=columns).sort_values("met_by", kind="stable")

    def verdict(self) -> str:
        """In a few sentences: what was achieved, or what stood in the way; and any warning."""
        table, record, problem = self.table, self.record, self.problem
        if table["feasible"].any():
            outcome = verdicts.success(table, record, problem)
            outcome += verdicts.checked_beside(table.iloc[0], record, problem)
        else:
            outcome = verdicts.miss(table, record, problem, self.obstacles())
        remarks = verdicts.against_reference(table.iloc[0], record, problem)
        remarks += verdicts.caveats(table.iloc[0], record, problem)
        remarks += verdicts.start_conflicts(record, problem)
        return " ".join([outcome, *remarks, *record.warnings])

    def files(self) -> dict[str, bytes]:
        """The content of the run's folder, by file name."""
        files = {TABLE: csv_bytes(self.written()), RECORD: storage.record(self.record.content())}
        parameters, reference = self.designs().parameters, self.record.reference
        if reference:
            parameters = np.vstack([parameters, list(reference.design.parameters.values())])
        attached = self.problem.domain.attachments(parameters)
        return files | {ATTACHED + name: contents for name, contents in attached.items()}

    def save(self, folder: Path) -> None:
        storage.write_folder(folder, self.files())
