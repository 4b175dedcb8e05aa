"""Any designs under a brief, side by side: their verdicts, figures and margins."""

from collections.abc import Callable
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.widgets.common import cache
from pages.widgets.common.text import escaped
from rdd_core.domain import Fidelity
from rdd_core.problems.problem import Problem
from rdd_core.reports import tables
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow import verdicts

_BROKEN = "background-color: rgba(213, 94, 0, 0.25)"


def estimated(problem: Problem, designs: Designs) -> Run:
    """The designs' figures by the domain's final solver, for plots that compare like with like."""
    key = cache.token("estimated", problem.brief, designs)
    return cache.remembered(key, lambda: verdicts.judge(problem, designs))


def side_by_side(problem: Problem, chosen: Designs, with_reference: bool) -> None:
    """Tables with a column for each design. The reference, if there is one, is the last."""
    figures, margins = tables.side_by_side(estimated(problem, chosen), with_reference)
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
