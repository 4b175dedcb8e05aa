"""The verb `family`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import torch

from rdd_core.briefs.editing import without_start
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.formats.files import csv_bytes
from rdd_core.problems.problem import Bound, Problem, bind
from rdd_core.results.run import Run
from rdd_core.runtime import storage
from rdd_core.runtime.progress import part
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_brief, as_problem, started
from rdd_core.workflow.export import export_designs
from rdd_core.workflow.optimize import optimize
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import FamilyOptions, SamplingOptions

MOST_STATIONS = 20

_FIGURES = ["objective", "feasible", "unmet", "solver", "verification", "distance"]


@dataclass(frozen=True)
class Family:
    """One run a station, from the root; a table of their best designs; and the files, by name."""

    runs: list[Run]
    table: pd.DataFrame
    files: dict[str, bytes]

    def verdicts(self) -> Iterator[str]:
        """A line a station, which first says how its limits differ from those that were asked."""
        for row, run in zip(self.table.itertuples(), self.runs, strict=True):
            moved = f"Limits moved for this station: {row.moved}. " if row.moved else ""
            yield f"{row.station}: {moved}{run.verdict()}"


@verb(FamilyOptions)
def family(options: FamilyOptions) -> Family:
    """Optimise the root freely, and each further station from the one before it.

    That one is first scaled to the new station's size, and the result stays within `step` of it:
    by default, the distance at which two designs count as different. In `out`, each station's run
    is a folder beside the files.
    """
    folder, problem = storage.free_folder(options.out), as_problem(options.brief)
    domain, brief = problem.domain, as_brief(options.brief)
    if not (families := domain.views().families):
        raise InputError(f"{domain.title} do not come in families along a span.")
    if brief.pareto:
        raise InputError("A family needs one best design at each station: give one objective.")
    stations = _stations(options.along, families.fields)
    briefs = families.briefs(brief.changed(points=problem.brief.points), stations)
    asked = [as_problem(each) for each in briefs]  # so that none is refused after a long search
    names, runs = [f"station-{number + 1}" for number in range(len(stations))], list[Run]()
    passed = [*(each.name for each in fields(SamplingOptions)), *options.settings()]
    search = {name: getattr(options, name) for name in passed if name not in ("out", "report")}
    for index, each in enumerate(briefs):
        if runs:
            last = Designs([names[index - 1]], runs[-1].designs([0]).parameters)
            each = _with_limits_scaled(without_start(each), runs[0], families.scaling)
            each = started(each, last, options.step or domain.distinct, hold=False)
        report = part(options.report, index / len(briefs), (index + 1) / len(briefs))
        runs.append(optimize(each, **search, report=report))
    designs = Designs(names, np.vstack([run.designs([0]).parameters for run in runs]))
    best = pd.concat([run.table.head(1) for run in runs], ignore_index=True)[_FIGURES]
    table = pd.DataFrame(stations, columns=[n for n in families.fields if n in stations[0]])
    moved = [_moved_limits(each, run.problem) for each, run in zip(asked, runs, strict=True)]
    table = table.assign(**best.round(7), moved=moved)
    table.insert(0, "station", names)
    files = export_designs(domain.name, designs, None) | families.loft(designs, stations)
    files["stations.csv"] = csv_bytes(table)
    if folder:
        storage.write_folder(folder, files)
        for name, run in zip(names, runs, strict=True):
            run.save(folder / name)
    return Family(runs, table, files)


def _with_limits_scaled(brief: Brief, root: Run, scaling: Collection[str]) -> Brief:
    """A station's brief, with its limits on `scaling` moved as far as the root's design moves."""
    here, x = bind(brief), torch.tensor(root.designs([0]).parameters, dtype=torch.float32)
    limits = []
    for limit in brief.limits:
        if split_place(limit.metric).name not in scaling:
            limits.append(limit.model_dump())
            continue
        columns, sides = here.at_each_point(limit.metric), limit.model_dump(exclude={"metric"})
        before = root.problem.measure(x, Fidelity.FINAL, columns)
        for column, value in here.measure(here.conform(x), Fidelity.FINAL, columns).items():
            ratio = (value / before[column]).nan_to_num(1, 1, 1).abs().item()
            moved = {side: level and float(f"{level * ratio:.4g}") for side, level in sides.items()}
            limits.append({"metric": column, **moved})
    return brief.changed(limits=limits)


def _moved_limits(asked: Problem, used: Problem) -> str:
    """The limits that a station was judged by, where they are not those that were asked."""

    def tightest(problem: Problem) -> dict[tuple[str, int], Bound]:
        bounds = sorted(problem.bounds, key=lambda bound: bound.sign * bound.level)
        return {(bound.column, bound.sign): bound for bound in bounds}

    before = tightest(asked)
    return "; ".join(
        f"{bound.label} in place of {before[side].level:.6g}"
        for side, bound in sorted(tightest(used).items())
        if side in before and bound.level != before[side].level
    )


def _stations(
    along: Mapping[str, float | Sequence[float]], known: Mapping[str, Field]
) -> list[dict[str, float]]:
    columns = {name: np.atleast_1d(values).tolist() for name, values in along.items()}
    count = max(map(len, columns.values()), default=0)
    if not 2 <= count <= MOST_STATIONS:
        raise InputError(f"A family has from 2 to {MOST_STATIONS} stations, not {count}.")
    for name, values in columns.items():
        if len(values) not in (1, count):
            raise InputError(f"There are {count} stations, but {name} has {len(values)} values.")
    return [
        fill_in(known, {n: v[index % len(v)] for n, v in columns.items()}, f"station {index + 1}")
        for index in range(count)
    ]
