"""Tables of designs, with units, margins and the solver behind each figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import memo, selection
from pages.widgets.text import escaped, with_unit
from rdd_core.domain import Fidelity
from rdd_core.plots.series import Series
from rdd_core.problems.problem import Bound, Problem
from rdd_core.results import comparing
from rdd_core.results.judging import VERIFIED
from rdd_core.results.runs import Run
from rdd_core.views import Designs

_BROKEN = "background-color: rgba(213, 94, 0, 0.25)"


def number_column(label: str | None = None, about: str | None = None) -> Any:
    return st.column_config.NumberColumn(label, help=about, format="%.5g")


def margin_title(problem: Problem, bound: Bound) -> str:
    return with_unit(f"Margin: {bound.label}", problem.metric(bound.column).unit)


def designs(each: Series) -> None:
    """The run's table. Ticking rows selects their designs."""
    run, problem, key = each.run, each.run.problem, selection.table_key(each)
    columns, margins = list(problem.reported_columns()), run.margins()
    margins.columns = [f"margin {index}" for index in range(margins.shape[1])]
    if len(problem.brief.objectives) == 1:
        columns.remove(problem.brief.objectives[0].metric)
    first = ["feasible", "objective", *(["pareto"] if problem.brief.pareto else []), "solver"]
    checked = problem.domain.verifier() or run.table["verification"].any()
    words = ["unmet", *(["verification"] if checked else [])]
    urgent = [name for name in words if not run.table[name].head(10).isin(("", VERIFIED)).all()]
    last = [name for name in words if name not in urgent]
    if problem.domain.tabulated:
        columns = list(dict.fromkeys([*columns, *problem.domain.parameters]))
    table = pd.concat(
        [run.written()[[*first, *urgent, *columns]], margins, run.table[last]], axis=1
    )
    table.insert(0, "rank", np.arange(len(table)) + 1)
    config = {
        "rank": st.column_config.NumberColumn("Rank", pinned=True),
        "feasible": st.column_config.CheckboxColumn("Meets brief"),
        "objective": number_column(problem.objective_title, "By the solver named in its row."),
        "pareto": st.column_config.CheckboxColumn("On front"),
        "solver": st.column_config.TextColumn("Solver"),
        "unmet": st.column_config.TextColumn("Limits broken", width="medium"),
        "verification": st.column_config.TextColumn("Verification"),
    }
    config |= {
        c: number_column(problem.title(c), _source(run, c))
        for c in columns
        if c not in problem.domain.choices()
    }
    for name, bound in zip(margins, problem.bounds, strict=True):
        about = f"How far inside the limit; negative if outside. {_source(run, bound.column)}"
        config[name] = number_column(margin_title(problem, bound), about)
    st.dataframe(
        table,
        column_config=config,
        hide_index=True,
        height=min(35 * len(table) + 38, 388),
        placeholder="–",
        key=key,
        selection_default={"selection": {"rows": selection.rows(each)}},
        on_select=lambda: selection.select(
            each, st.session_state[key]["selection"]["rows"], by_table=True
        ),
    )


def obstacles(run: Run) -> None:
    st.dataframe(
        run.obstacles(),
        hide_index=True,
        column_config={
            "limit": "Limit",
            "met_by": st.column_config.ProgressColumn(
                "Met by", format="percent", min_value=0, max_value=1
            ),
            "nearest": number_column("Nearest reached", "By any design, in the limit's unit."),
            "closest_design": number_column(
                f"Rank {run.record['closest_rank']} has", "The design nearest to meeting them all."
            ),
            "blocks": st.column_config.CheckboxColumn("It breaks this"),
        },
    )


def measured(problem: Problem, chosen: Designs) -> Run:
    key = memo.token("measured", problem.brief, chosen)
    return memo.remembered(key, lambda: comparing.measured(problem, chosen))


def side_by_side(problem: Problem, chosen: Designs, with_reference: bool) -> None:
    """A column a design, all by one solver. The reference, if there is one, is the last."""
    run, names = measured(problem, chosen), list(chosen.names)
    objective = run.table["objective"].to_numpy()
    rows = {
        "Meets the brief": ["yes" if met else "no" for met in run.table["feasible"]],
        f"Objective: {problem.objective_title}": _figures(objective),
    }
    if with_reference and objective[-1] and np.isfinite(objective[-1]):
        gains = problem.sign * (objective[:-1] - objective[-1]) / abs(objective[-1])
        words = [
            f"{abs(g):.1%} {'better' if g >= 0 else 'worse'}" if g == g else "–" for g in gains
        ]
        rows["Against the reference"] = [*words, ""]
    figures = {problem.title(c): _figures(run.table[c]) for c in problem.reported_columns()}
    rows |= {title: cells for title, cells in figures.items() if title != problem.objective_title}
    margins = zip(problem.bounds, run.margins().to_numpy().T, strict=True)
    left, right = st.columns(2) if len(names) < 3 else (st.container(), st.container())
    with left:
        _by_design(rows, names, "Figure", lambda cell: cell == "no")
    with right:
        slack = {margin_title(problem, bound): _figures(values) for bound, values in margins}
        _by_design(slack, names, "Limit", lambda cell: cell[:1] in "-–")
    st.caption(
        f"All by {escaped(problem.domain.solvers[Fidelity.FINAL])} or from the geometry, under the "
        "same conditions. A margin is how far inside its limit a design is; negative is outside."
    )


def _by_design(rows: dict[str, list[str]], names: list[str], title: str, broken: Any) -> None:
    table = pd.DataFrame(list(rows.values()), list(rows), range(len(names))).rename(columns=str)
    st.dataframe(
        table.style.map(lambda cell: _BROKEN if broken(cell) else ""),
        column_config={"_index": st.column_config.TextColumn(title, width=300)}
        | {str(index): name for index, name in enumerate(names)},
        height=min(35 * len(table) + 38, 353),
    )


def _figures(values: Sequence[float] | Any) -> list[str]:
    return [
        format(value + 0.0, ",.5g" if abs(value) < 1e5 else ",.0f") if np.isfinite(value) else "–"
        for value in values
    ]


def _source(run: Run, column: str) -> str:
    if column in run.problem.domain.parameters:
        return "A parameter of the design."
    usual = run.record["solvers"].get(column, "geometry")
    checked = run.record.get("verified_solvers", {}).get(column, usual)
    also = f"; by {checked} in verified rows" if checked != usual else ""
    return escaped(f"By {usual}{also}.")
