"""A run's table of designs, and that of the limits in their way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.common.text import escaped, number_column
from pages.widgets.runs import selection
from rdd_core.reports import tables
from rdd_core.reports.series import Series
from rdd_core.reports.words import with_limits_in_words
from rdd_core.results.run import Run

_PAGE = 1000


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
    unmet = titled.table["unmet"]
    words = {text: with_limits_in_words(each.run.problem, text) for text in unmet.unique()}
    titled.table["unmet"] = unmet.map(words)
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


def _columns(titled: tables.Titled) -> dict[str, Any]:
    return {
        name: number_column(title, escaped(titled.notes[name]))
        if name in titled.notes
        else st.column_config.Column(title)
        for name, title in titled.titles.items()
    }
