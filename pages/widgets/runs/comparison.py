"""Several runs against each other: a table, and plots if they share an objective."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import drawings
from rdd_core.domain import Fidelity
from rdd_core.reports import charts
from rdd_core.reports.series import Series
from rdd_core.workflow import models


def show(chosen: Sequence[Series]) -> None:
    if not chosen:
        return
    rows = [
        {
            "Name": each.name,
            "Meet the brief": f"{each.run.table['feasible'].sum():,} of {len(each.run.table):,}",
            "Objective": each.run.problem.objective_title,
            "Best": each.run.table["objective"].where(each.run.table["feasible"]).iloc[0],
            "Solver of the best": each.run.table["solver"].iloc[0],
            "Search [s]": each.run.record.sampling_seconds,
        }
        for each in chosen
    ]
    config = {"Best": number_column(about="Empty if no design meets the brief.")}
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=config, placeholder="–")
    if len(chosen) > 1:
        _plots(chosen)


def _plots(chosen: Sequence[Series]) -> None:
    problem = chosen[0].run.problem
    if len({(e.run.problem.domain.name, e.run.problem.objective_title) for e in chosen}) > 1:
        st.info("These runs have different objectives, so they share no plot.")
        return
    if not all(models.was_made_for(each.run.record.brief.content(), problem) for each in chosen):
        st.warning("These runs have different briefs, so the comparison is not like for like.")
    # Two of one name would share a box.
    chosen = [replace(each, name=f"{n}. {each.name}") for n, each in enumerate(chosen, 1)]
    left, right = st.columns(2)
    with left:
        drawings.show(charts.boxes(chosen, False), "boxes")
    with right:
        drawings.show(charts.densities(chosen, False), "densities")
    st.caption(f"The plots are by {escaped(problem.solver(Fidelity.FINAL))}.")
