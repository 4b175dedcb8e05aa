"""A run at a glance: the verdict, its distribution beside others, and thumbnails."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from pages.widgets import drawings, picker, tables
from pages.widgets.text import escaped
from rdd_core.domain import Fidelity
from rdd_core.plots import charts
from rdd_core.plots.series import Series
from rdd_core.results.judging import VERIFIED
from rdd_core.results.runs import Run
from rdd_core.views import Designs

_LEADERS, _PAGE = 4, 24


def verdict(run: Run) -> None:
    """Green only if the best design meets the brief and is no worse than what it is set against."""
    best, record = run.table.iloc[0], run.record
    remedies = {"optimize": "raise the effort", "simulate": "raise the budget"}
    remedy = remedies.get(record["verb"], "press Optimise or raise M")
    if not best["feasible"]:
        st.warning(f"{escaped(run.verdict())} You could {remedy}, or ease a limit.")
        with st.expander("How near the designs came to each limit"):
            tables.obstacles(run)
        return
    to_beat = record["start"]["objective"] if "start" in record else record["training"]["best"]
    ranked = bool(run.problem.brief.objectives) and not run.problem.brief.pareto
    if record.get("warnings"):
        st.warning(escaped(run.verdict()))
    elif best["verification"] not in ("", VERIFIED):
        doubt = f" The best could not be verified: {best['verification'].rstrip('.')}."
        st.warning(escaped(run.verdict() + doubt))
    elif ranked and to_beat is not None and run.problem.sign * (best["objective"] - to_beat) <= 0:
        st.info(f"{escaped(run.verdict())} That is no better yet: {remedy}.")
    else:
        st.success(escaped(run.verdict()))


def distributions(all_series: Sequence[Series], key: str = "") -> None:
    problem, start = all_series[0].run.problem, None
    feasible_only = st.session_state.get("feasible_only", False)
    if origin := picker.start_of(problem):
        start = float(tables.measured(problem, origin).table["objective"].iloc[0])
    left, right = st.columns(2)
    with left:
        line = start if start is not None and np.isfinite(start) else None
        drawings.show(charts.boxes(all_series, feasible_only, line), f"boxes{key}")
    with right:
        drawings.show(charts.densities(all_series, feasible_only), f"densities{key}")


def footnotes(run: Run) -> None:
    """What goes under the distributions."""
    domain = run.problem.domain
    with st.container(horizontal=True, gap="medium"):
        st.caption(
            f"Every series is scored by {escaped(domain.solvers[Fidelity.FINAL])}. Boxes span the "
            "quartiles, and a star marks the best design that meets the brief. Training data is a "
            f"random sample. {escaped(domain.caveat)}",
            width="stretch",
        )
        st.toggle(
            "Only designs that comply",
            key="feasible_only",
            persist_state="session",
            help="Leave out of both plots the designs that break a limit of the brief.",
        )
    if notes := run.record.get("notes"):
        with st.expander("Your data, and how well it predicts"):
            st.markdown("\n".join(f"- {escaped(note)}" for note in notes))


def leaders(each: Series) -> None:
    _thumbnails(each, range(min(_LEADERS, len(each.run.table))), "best")


def gallery(each: Series) -> None:
    _thumbnails(each, tables.page_of(each, _PAGE, "gallery"), "gallery")


def _thumbnails(each: Series, rows: range, key: str) -> None:
    table = each.run.table
    names = [
        f"Rank {r + 1}{'' if table['feasible'].iloc[r] else ' (breaks a limit)'}" for r in rows
    ]
    shown = Designs(names, each.run.designs(rows).parameters)
    drawings.gallery(each.run.problem.domain, shown, key, each.colour)
