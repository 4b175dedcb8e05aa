"""A run at a glance: the verdict, its distribution beside others, and thumbnails."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from pages.widgets.common.text import escaped
from pages.widgets.designs import drawings, picker, verdict
from pages.widgets.runs import table
from rdd_core.domain import Fidelity
from rdd_core.reports import charts, tables
from rdd_core.reports.series import Series
from rdd_core.reports.verdict import with_tone
from rdd_core.reports.words import with_limits_in_words
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow.exploring import distinct_rows

_LEADERS, _PAGE = 4, 24


def outcome(run: Run) -> None:
    text, tone = with_tone(run)
    remedies = {"optimize": "raise the effort", "simulate": "raise the budget"}
    remedy = remedies.get(run.record.verb, "press Optimise or raise M")
    missed = not run.table["feasible"].any()
    if missed or tone == "info":
        text += f" You could {remedy}, or ease a limit." if missed else f" You could {remedy}."
    getattr(st, tone)(escaped(with_limits_in_words(run.problem, text)))
    if missed:
        with st.expander("How near the designs came to each limit"):
            table.obstacles(run)


def distributions(all_series: Sequence[Series], key: str = "") -> None:
    problem, start = all_series[0].run.problem, None
    feasible_only = st.session_state.get("feasible_only", False)
    if origin := picker.start_of(problem):
        start = float(verdict.estimated(problem, origin).table["objective"].iloc[0])
    left, right = st.columns(2)
    with left:
        line = start if start is not None and np.isfinite(start) else None
        drawings.show(charts.boxes(all_series, feasible_only, line), f"boxes{key}")
    with right:
        drawings.show(charts.densities(all_series, feasible_only), f"densities{key}")


def footnotes(run: Run) -> None:
    """What goes under the distributions."""
    domain, solver = run.problem.domain, escaped(run.problem.solver(Fidelity.FINAL))
    with st.container(horizontal=True, gap="medium"):
        st.caption(
            f"Every series is scored by {solver}. Boxes span the quartiles, and a star marks the "
            "best design that meets the brief by that solver. Training data is a random sample. "
            f"{escaped(domain.caveat)}",
            width="stretch",
        )
        st.toggle(
            "Only designs that comply",
            key="feasible_only",
            persist_state="session",
            help="Leave out of both plots the designs that break a limit of the brief.",
        )
    if notes := run.record.notes:
        with st.expander("Your data, and how well it predicts"):
            st.markdown("\n".join(f"- {escaped(note)}" for note in notes))


def leaders(each: Series) -> None:
    """The best few designs that are different shapes."""
    _thumbnails(each, distinct_rows(each.run, _LEADERS), "best")


def gallery(each: Series) -> None:
    _thumbnails(each, table.page_of(each, _PAGE, "gallery"), "gallery")


def _thumbnails(each: Series, rows: Sequence[int], key: str) -> None:
    words = tables.verdicts(Run(each.run.table.iloc[list(rows)], each.run.record))
    names = verdict.marked((f"Rank {row + 1}" for row in rows), words)
    shown = Designs(names, each.run.designs(rows).parameters)
    drawings.gallery(each.run.problem.domain, shown, key, each.colour)
