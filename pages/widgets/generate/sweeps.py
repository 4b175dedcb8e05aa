"""What a setting does: the objective over M, and what is achieved against what is requested."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.common import fields
from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import drawings, verdict
from pages.widgets.generate import series
from pages.widgets.generate.series import Sampling
from rdd_core.briefs.places import at_place
from rdd_core.domain import Fidelity
from rdd_core.formats.numbers import format_quantity
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.reports.series import GUIDED, UNGUIDED, Series
from rdd_core.results.run import Run
from rdd_core.workflow.briefs import as_problem

_CANDIDATES = (1, 2, 3, 5, 10, 20, 40, 64)
_RANGE_COUNT, _RANGE_STOPS = 24, 6


def over_candidates(problem: Problem, plans: Mapping[str, Sampling], bar: DeltaGenerator) -> None:
    chosen = st.pills(
        "Values of M",
        _CANDIDATES,
        selection_mode="multi",
        default=[1, 2, 5, 10, 20],
        key="sweep",
        persist_state="session",
        help="Each is sampled with the sidebar's α, seed, model and reward.",
    )
    if not chosen:
        st.info("Choose values of M to compare.")
        return
    count = min(plans[GUIDED].count, series.FEW)
    runs = {
        m: [
            series.generated(
                name, problem, series.with_candidates(replace(plan, count=count), m), bar
            )
            for name, plan in plans.items()
            if name != UNGUIDED
        ]
        for m in sorted(chosen)
    }
    drawings.show(charts.sweep(series.training(problem, bar), runs), "sweep-boxes")
    st.caption(f"{count} designs a box, by {escaped(problem.solver(Fidelity.FINAL))}.")
    rows = [
        {
            "M": m,
            "Series": each.name,
            "median": each.run.table["estimate"].median(),
            "Meet the brief [%]": round(100 * each.run.table["feasible"].mean()),
            "Sampling [s]": each.run.record.sampling_seconds,
        }
        for m, all_series in runs.items()
        for each in all_series
    ]
    median = number_column(f"Median {problem.objective_title}")
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config={"median": median})


def targets(each: Series, plan: Sampling | None, bar: DeltaGenerator) -> None:
    """Requested against achieved. With the `plan` that made the run, a whole range can be tried."""
    problem = each.run.problem
    names = list(problem.brief.targets)
    whole_range = plan and st.toggle(
        "Try each slider's whole range",
        key="whole_range",
        persist_state="session",
        help=f"Generates {_RANGE_COUNT} designs at each of {_RANGE_STOPS} values of one target, "
        "with the others as they are, to show what can be reached.",
    )
    columns = st.columns(min(max(len(names), 2), 3))
    for index, name in enumerate(names):
        tried = [each]
        if plan and whole_range and name in problem.domain.rules.target_fields:
            ends = fields.span(
                problem.domain.rules.target_fields[name], problem.brief.targets[name]
            )
            for value in np.linspace(*ends, _RANGE_STOPS + 2)[1:-1].tolist():
                brief = problem.brief.changed(targets=problem.brief.targets | {name: value})
                small = replace(plan, count=min(plan.count, _RANGE_COUNT))
                tried.append(series.generated(each.name, as_problem(brief), small, bar))
        with columns[index % len(columns)]:
            _target(name, tried)
    st.caption(f"By {escaped(problem.solver(Fidelity.FINAL))} or from the geometry.")


def _target(name: str, tried: list[Series]) -> None:
    problem = tried[0].run.problem
    title, tolerance = problem.title(name), problem.tolerance(name)
    at_points = [at_place(name, point.name) for point in problem.brief.points]
    columns = [column for column in (name, *at_points) if column in problem.columns]
    requested = [each.run.problem.brief.targets[name] for each in tried]
    achieved = [_achieved(each.run, columns) for each in tried]
    figure = charts.axes(f"Requested {title}", f"Achieved {title}", 280)
    charts.add_diagonal(figure, min(requested) - 5 * tolerance, max(requested) + 5 * tolerance)
    drawn = [values[:: -(-len(values) // charts.MOST_POINTS)] for values in achieved]
    figure.add_scatter(
        x=np.repeat(requested, [len(values) for values in drawn]),
        y=np.concatenate(drawn),
        name=tried[0].name,
        mode="markers",
        marker={"color": tried[0].colour, "opacity": 0.4},
    )
    drawings.show(figure, f"target-{name}")
    misses = np.nan_to_num(np.abs(achieved[0] - requested[0]), nan=np.inf)
    within = np.mean(misses <= tolerance)
    unit = problem.metric(name).unit
    band, asked = format_quantity(tolerance, unit, 3), format_quantity(requested[0], unit)
    text = f"{within:.0%} are within {band} of {asked}."
    if within:
        st.caption(
            escaped(f"{text} The median miss is {format_quantity(np.median(misses), unit, 2)}.")
        )
    else:
        nearest = format_quantity(achieved[0][misses.argmin()], unit)
        st.warning(escaped(f"{text} The nearest reached is {nearest}."))


def _achieved(run: Run, columns: list[str]) -> NDArray:
    """The columns' values by the final solver, like with like: verified rows are scored again."""
    values = run.table[columns].to_numpy(copy=True)
    if rows := np.flatnonzero(run.table["verification"] != "").tolist():
        values[rows] = verdict.estimated(run.problem, run.designs(rows)).table[columns]
    return values.ravel()
