"""The head of a run's results: its best design, drawn, measured and ready to download."""

import pandas as pd
import streamlit as st

from pages.widgets.common.text import escaped
from pages.widgets.designs import downloads, drawings
from pages.widgets.runs import overview
from rdd_core.reports import tables
from rdd_core.reports.series import Series

_VIEW_HEIGHT = 360  # [px]; as tall as the figures and the download beside it
_FIGURES = 7


def show(each: Series) -> None:
    """In 3D beside its figures, if the domain has such a view; else among the next best.

    It is no fragment, since a fragment's button would wait for the plots below to be finished.
    """
    run, row = each.run, each.run.record.closest_rank - 1
    problem, design = run.problem, run.designs([row])
    beside = st.container()
    if drawings.scene_page(problem, design):
        view, beside = beside.columns([5, 3], gap="medium")
        with view:
            drawings.scene(problem, design, "best-scene", _VIEW_HEIGHT)
        verdict = "" if run.table["feasible"].iloc[row] else ", the closest to the brief"
        beside.markdown(f"**Rank {row + 1}{verdict}**")
        figures = tables.headline(run, row, _FIGURES)
        table = pd.Series({escaped(name): escaped(text) for name, text in figures.items()})
        beside.table(table, border="horizontal", hide_header=True)
    else:
        with beside:
            overview.leaders(each)
    with beside:
        downloads.designs(problem.domain, design, is_plain=True)
