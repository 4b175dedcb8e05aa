"""A run: a table of designs, best first, and the record of how they were made and judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv
import torch

from rdd_core import brief as briefs
from rdd_core import registry, workspace
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes, csv_text, plain_text
from rdd_core.problems.problem import Problem, Values
from rdd_core.runtime import storage
from rdd_core.views import Designs

TABLE, RECORD = "designs.csv", "run.json"
RESERVED = (
    *("objective", "feasible", "estimate", "sample", "solver", "verification", "unmet", "pareto"),
    *("rank", "distance"),
)
"""What a run's table calls its own columns."""
_WORDS = ("solver", "verification", "unmet")


@dataclass(frozen=True)
class Run:
    """Attributes:
    table: parameters, metrics and these columns.
        `objective`, and `feasible`: whether every limit is met, by the solver in `solver`.
        `estimate`: the objective by the domain's final solver, also for verified rows.
        `sample`: its place in the order in which the designs were made.
        `verification`: "verified", why that failed, or empty if it was not tried.
        `unmet`: the limits that the design breaks.
        `pareto`: with two traded objectives, whether the design is on the front.
    record: brief, settings, seed, model, solvers, timings, and the training data's figures.
    """

    table: pd.DataFrame
    record: dict[str, Any]

    @cached_property
    def problem(self) -> Problem:
        brief = briefs.parse(self.record["brief"])
        if "data" in self.record:
            registry.describe(brief.domain, self.record["data"])
        return Problem(registry.find(brief.domain), brief)

    def designs(self, rows: Sequence[int] | None = None) -> Designs:
        """The designs at these positions in the table, named by rank."""
        rows = range(len(self.table)) if rows is None else rows
        digits = max(len(str(len(self.table))), 3)
        parameters = self.table[list(self.problem.domain.parameters)].to_numpy(float)[list(rows)]
        return Designs([f"rank-{row + 1:0{digits}}" for row in rows], parameters)

    def written(self) -> pd.DataFrame:
        """The table as designs.csv has it, with categories by name rather than by number."""
        return self.problem.domain.written(self.table)

    def values(self) -> Values:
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
        margins, closest = self.margins().to_numpy(), self.record["closest_rank"] - 1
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
        """In a sentence or two: what was achieved, or what stood in the way; and any warning."""
        return " ".join([self._outcome(), *self.record.get("warnings", ())])

    def _outcome(self) -> str:
        table, title = self.table, self.problem.objective_title
        met = int(table["feasible"].sum())
        if met:
            best, training = table.iloc[0], self.record["training"]
            text = f"{met:,} of {len(table):,} designs meet the brief. "
            if self.problem.brief.pareto:
                return text + f"{table['pareto'].sum()} of them form the Pareto front."
            doubt = best.get(f"{self.problem.columns[0]}_uncertainty", np.nan)
            alone = len(self.problem.brief.objectives) == 1
            spread = f" ± {doubt:.2g}" if alone and np.isfinite(doubt) else ""
            text += f"{title}: best {_figure(best['objective'])}{spread} ({best['solver']})"
            if (start := self.record.get("start")) and start["objective"] is not None:
                text += f", against {_figure(start['objective'])} ({start['solver']}) for the start"
            elif training["best"] is not None:
                text += f", against {_figure(training['best'])} ({training['best_solver']})"
                text += " in training"
            return text + "."
        rank, obstacles = self.record["closest_rank"], self.obstacles()
        misses = [
            f"{row.limit} (it has {_figure(row.closest_design)}; met by {row.met_by:.0%})"
            for row in obstacles[obstacles["blocks"]].head(6).itertuples()
        ]
        broken = {
            bound.column for bound in self.problem.bounds if bound.label in table["unmet"][rank - 1]
        }
        guards = self.problem.domain.guards
        remedies = [f" {guards[name]}" for name in sorted(broken)] if broken <= {*guards} else []
        return (
            f"No design meets the brief. The closest, rank {rank} ({table['solver'][rank - 1]}), "
            f"breaks {'; '.join(misses) or 'no limit, but has no value for the objective'}."
            f"{''.join(remedies)}"
        )

    def files(self) -> dict[str, bytes]:
        return {TABLE: csv_bytes(self.written()), RECORD: storage.record(self.record)}

    def save(self, folder: Path) -> None:
        storage.write_folder(folder, self.files())


def load(folder: Path) -> Run:
    record = workspace.record("runs", folder)
    problem = Run(pd.DataFrame(), record).problem
    try:
        table = _table(folder / TABLE, problem)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The run in {folder} is damaged: {TABLE} cannot be read.") from error
    if len(table) != record["settings"].get("count"):
        raise InputError(f"The run in {folder} is damaged: {TABLE} has lost or gained rows.")
    return Run(table, record)


def samples(folder: Path, rows: Sequence[int]) -> list[int]:
    """The `sample` of these rows of a saved run, which stays when its ranks change."""
    return pd.read_csv(folder / TABLE, usecols=["sample"])["sample"][list(rows)].tolist()


def _table(path: Path, problem: Problem) -> pd.DataFrame:
    """The table as it was before it was written. Unlike pandas, Arrow keeps every last digit."""
    choices = problem.domain.choices()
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
    table[list(_WORDS)] = table[list(_WORDS)].map(plain_text)
    for name, labels in choices.items():
        codes = {csv_text(label): float(code) for code, label in enumerate(labels)}
        table[name] = table[name].map(codes.__getitem__).astype(float)
    needed = {*problem.domain.parameters, *numbers, "feasible", "sample"}
    if not needed <= {*table.select_dtypes(["number", "bool"])}:
        raise ValueError("a column is missing, or holds text in place of numbers")
    return table


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.5g}"
