"""The tables of `rdd_core.plots.tables`, on the screen."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.shell import memo
from pages.widgets.shell.text import escaped, number_column
from pages.widgets.showing import selection
from rdd_core.domain import Fidelity
from rdd_core.problems.problem import Problem
from rdd_core.reports import tables
from rdd_core.reports.series import Series
from rdd_core.results import comparing
from rdd_core.results.run import Run
from rdd_core.views import Designs

_PAGE = 1000
_BROKEN = "background-color: rgba(213, 94, 0, 0.25)"


def page_of(each: Series, size: int, key: str) -> range:
    """The rows to show. If there are more than `size`, the user says where to begin."""
    count, first = len(each.run.table), 1
    if count > size:
        first = st.number_input(
            "From rank",
            1,
            count,
            1,
            size,
            key=f"first:{key}:{each.key}",
            persist_state="session",
            width=190,
            help=f"{size:,} of the {count:,} designs are shown at a time, best first.",
        )
    return range(first - 1, min(first - 1 + size, count))


def designs(each: Series, stars: Sequence[int]) -> None:
    """The run's table. Ticking rows selects their designs."""
    place, shown = st.container(), page_of(each, _PAGE, "table")
    checked = int((each.run.table["verification"] != "").sum())  # verification changes the ranks
    titled, key = tables.designs(each.run, shown), f"designs-{each.key}-{checked}-{shown.start}"
    titled.table.insert(1, "★", np.where(np.isin(shown, stars), "★", ""))
    config = _columns(titled)
    config["rank"] = st.column_config.NumberColumn(titled.titles["rank"], pinned=True)
    config["★"] = st.column_config.TextColumn(width=35, help="On the shortlist.")
    config["unmet"] = st.column_config.TextColumn(titled.titles["unmet"], width="medium")
    selected = selection.rows(each)
    ticks: Any = {"selection": {"rows": [shown.index(row) for row in selected if row in shown]}}
    before = st.session_state.get(key, ticks)
    if sorted(before["selection"]["rows"]) != ticks["selection"]["rows"]:
        st.session_state[key] = ticks  # they were selected in the plot

    def tick() -> None:
        ticked = [shown[row] for row in st.session_state[key]["selection"]["rows"]]
        selection.select(each, ticked + [r for r in selected if r not in shown])

    place.dataframe(
        titled.table,
        column_config=config,
        hide_index=True,
        height=min(35 * len(shown) + 38, 388),
        placeholder="–",
        key=key,
        selection_default=ticks,
        on_select=tick,
    )
    st.caption("Tick rows, or select points in the plot. Scroll right for every margin.")


def obstacles(run: Run) -> None:
    titled = tables.obstacles(run)
    share = st.column_config.ProgressColumn(
        titled.titles["met_by"], format="percent", min_value=0, max_value=1
    )
    st.dataframe(titled.table, hide_index=True, column_config=_columns(titled) | {"met_by": share})


def measured(problem: Problem, chosen: Designs) -> Run:
    key = memo.token("measured", problem.brief, chosen)
    return memo.remembered(key, lambda: comparing.evaluate(problem, chosen))


def side_by_side(problem: Problem, chosen: Designs, with_reference: bool) -> None:
    """A column a design, all by one solver. The reference, if there is one, is the last."""
    figures, margins = tables.side_by_side(measured(problem, chosen), with_reference)
    names = list(chosen.names)
    left, right = st.columns(2) if len(names) < 3 else (st.container(), st.container())
    with left:
        _by_design(figures, names, "Figure", lambda cell: cell == "no", "auto")
    with right:
        # At full height, so that no broken limit is scrolled out of sight.
        _by_design(margins, names, "Limit", lambda cell: cell[:1] in "-–", "content")
    st.caption(
        f"All by {escaped(problem.domain.solvers[Fidelity.FINAL])} or from the geometry, under the "
        "same conditions. A margin is how far inside its limit a design is; negative is outside."
    )


def _columns(titled: tables.Titled) -> dict[str, Any]:
    return {
        name: number_column(title, escaped(titled.notes[name]))
        if name in titled.notes
        else st.column_config.Column(title)
        for name, title in titled.titles.items()
    }


def _by_design(
    table: pd.DataFrame,
    names: list[str],
    title: str,
    broken: Callable[[Any], bool],
    height: Literal["auto", "content"],
) -> None:
    st.dataframe(
        table.style.map(lambda cell: _BROKEN if broken(cell) else ""),
        column_config={"_index": st.column_config.TextColumn(title, width=300)}
        | dict(zip(table, names, strict=True)),
        height=height,
    )
