"""Training data: what the models learn from. Only summaries of it go to the browser."""

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from pages.widgets.brief import overview
from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped, number_column
from pages.widgets.designs import downloads, drawings
from rdd_core.reports import charts
from rdd_core.reports.series import COLOURS, TRAINING
from rdd_core.reports.words import with_unit
from rdd_core.views import Designs

ROWS, THUMBNAILS = 1000, 16
FILTER_STOPS = 500


def title(column: str) -> str:
    if labels := domain.own_data.choices.get(column):
        return f"{column} ({', '.join(f'{code} {label}' for code, label in enumerate(labels))})"
    metric = domain.metrics.get(column)
    return with_unit(metric.label, metric.unit) if metric else column


def filtered(table: pd.DataFrame) -> pd.DataFrame:
    key = f"filter:{domain.name}"
    columns = st.multiselect(
        "Filter by",
        cache.remembered(
            cache.token("varying", domain.name),
            lambda: list(table.columns[table.min() < table.max()]),
        ),
        format_func=title,
        key=key,
        persist_state="session",
        placeholder="No filter",
        help="Keep the rows within a range. This changes what is shown, not what is trained on.",
    )
    passes = np.ones(len(table), bool)
    for column in columns:
        values = table[column][np.isfinite(table[column])]
        ends = float(values.min()), float(values.max())
        step = (ends[1] - ends[0]) / FILTER_STOPS
        low, high = st.slider(
            escaped(title(column)),
            *ends,
            ends,
            step,
            format="%.4g",
            key=f"{key}:{column}",
            persist_state="session",
            help="The range to keep.",
        )
        # The browser rounds a thumb to the slider's steps, so one at an end can fall short of it.
        low = ends[0] if low < ends[0] + step else low
        high = ends[1] if high > ends[1] - step else high
        passes &= table[column].between(low, high).to_numpy()
    return table[passes] if columns else table


def histograms(table: pd.DataFrame, kept: pd.DataFrame, labels: int) -> None:
    shown = st.multiselect(
        "Histograms of",
        list(table),
        list(table)[: min(labels or 6, 6)],
        format_func=title,
        key=f"histograms:{domain.name}",
        persist_state="session",
        help="Pale bars are all the data. The end bars take in the outermost 0.1%.",
    )
    if shown:
        titles = {column: title(column) for column in shown}
        drawings.show(charts.histograms(table, kept, titles, COLOURS[TRAINING]), "histograms")


def gallery(kept: pd.DataFrame, parameters: NDArray) -> None:
    if st.button("Show others", help="Draw another random sample of the filtered designs."):
        st.session_state["gallery_draws"] = st.session_state.get("gallery_draws", 0) + 1
    draw = st.session_state.get("gallery_draws", 0)
    rows = kept.sample(min(THUMBNAILS, len(kept)), random_state=draw).index.sort_values()
    sample = Designs([f"Design {row}" for row in rows], parameters[rows - 1])
    drawings.gallery(domain, sample, "gallery", COLOURS[TRAINING])


def listing(kept: pd.DataFrame) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox(
            "Sort by",
            list(kept),
            None,
            format_func=title,
            key=f"order:{domain.name}",
            persist_state="session",
            width=280,
            help=f"Sorts all the filtered rows, of which the first {ROWS:,} are shown.",
        )
        about = "The direction of the sort."
        falling = st.toggle("Largest first", True, "falling", help=about, persist_state="session")
        label = f"Download all {len(kept):,} rows (.csv)"
        downloads.table(lambda: domain.own_data.written(kept), f"{domain.name}-data", label)
    rows = kept[order].sort_values(ascending=not falling).index if order else kept.index
    config = {
        column: number_column(title(column))
        for column in kept
        if column not in domain.own_data.choices
    }
    st.dataframe(
        domain.own_data.written(kept.loc[rows[:ROWS]]), column_config=config | {"_index": "Design"}
    )


with frame.page("Training data"):
    domain = overview.current_problem().domain
    frame.heading(f"Training data: {domain.title.lower()}", "What the models learn from.")
    with frame.progress() as report:
        data = domain.dataset(report)
    parameters = dict(zip(domain.parameters, data.parameters.T, strict=True))
    table = pd.DataFrame(data.labels | parameters, copy=False)
    table.index += 1
    with st.sidebar:
        kept = filtered(table)
    with st.expander("Where it comes from, and what was dropped"):
        st.markdown("\n".join(f"- {escaped(note)}" for note in data.notes))
    if kept.empty:
        st.info("No design passes these filters. Widen one in the sidebar.")
        st.stop()

    st.markdown(f"##### {len(kept):,} of {len(table):,} designs")
    label, tab = frame.tabs(("Histograms", "Gallery", "Table"), "data-view")
    with tab:
        if label == "Histograms":
            histograms(table, kept, len(data.labels))
        elif label == "Gallery":
            gallery(kept, data.parameters)
        else:
            listing(kept)
