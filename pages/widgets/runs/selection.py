"""Which of a run's designs are selected, by the table, by a plot or by a button.

They are held by their `sample` numbers, since verification changes the ranks.
"""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure

from pages.widgets.designs import drawings
from rdd_core.reports.series import Series
from rdd_core.workflow.exploring import distinct_rows

_DEFAULT = 3
_TOOLS = {"zoom": "Click", "select": "Box"}


def rows(each: Series) -> list[int]:
    """The selected rows; until the user chooses, the best few shapes, or the closest."""
    key, samples = st.session_state.get("selected", (None, ()))
    if key != each.key:
        met = each.run.table["feasible"].to_numpy()
        best = [row for row in distinct_rows(each.run, _DEFAULT) if met[row]]
        return best or [each.run.record.closest_rank - 1]
    return np.flatnonzero(each.run.table["sample"].isin(samples)).tolist()


def select(each: Series, chosen: Sequence[int]) -> None:
    st.session_state["selected"] = each.key, each.run.table["sample"].to_numpy()[list(chosen)]


def tool() -> str:
    """Plotly's drag mode. Streamlit ignores clicks while a drag selects, so it is a choice."""
    return st.radio(
        "Select by",
        list(_TOOLS),
        format_func=_TOOLS.__getitem__,
        horizontal=True,
        key="tool",
        persist_state="session",
        help="Click selects the design under the pointer, and a drag zooms in. Box selects all "
        "the designs that you drag over.",
    )


def plot(each: Series, figure: Figure, key: str, dragmode: str) -> None:
    """Show a figure whose points, from `charts.add_designs`, select their designs."""

    def picked() -> None:
        points = st.session_state[key]["selection"]["points"]
        ranks = [point["customdata"] for point in points if point.get("customdata")]
        if ranks:
            select(each, [(r["0"] if isinstance(r, dict) else r[0]) - 1 for r in ranks])

    drawings.show(figure.update_layout(dragmode=dragmode), key, on_select=picked)
