"""How new a run's designs are: the map, the nearest training design, and good ones that differ."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure

from pages.widgets.common import cache
from pages.widgets.designs import drawings
from pages.widgets.runs import selection
from rdd_core.reports import charts
from rdd_core.reports.series import COLOURS, TRAINING, Series
from rdd_core.views import Designs
from rdd_core.workflow import exploring


def show(each: Series) -> None:
    run = each.run
    left, right = st.columns(2)
    with left:
        st.markdown("**Map of shapes**")
        place = st.container()
        st.caption("Like shapes lie close together.")
        tool = selection.tool()
        with place:
            selection.plot(each, _map(each), "map", tool)
    with right:
        st.markdown("**Good designs that differ**")
        _varied(each)
    rows = selection.rows(each)[: drawings.MOST]
    if not rows:
        st.info("Select designs to see the training design nearest to each.")
        return
    chosen = run.designs(rows)
    nearest, distances = cache.remembered(
        cache.token("nearest", run.problem.brief, chosen),
        lambda: exploring.nearest_training(run.problem, chosen),
    )
    st.markdown("##### Nearest training design")
    index = st.radio(
        "Selected design, and its Chamfer distance to the nearest [share of the length]",
        range(len(rows)),
        format_func=lambda i: f"Rank {rows[i] + 1}: {distances[i]:.3g}",
        horizontal=True,
        help="The mean gap from each shape's points to the nearest on the other, summed both "
        "ways, with both at unit length. 0 is a copy.",
    )
    pair = np.vstack([chosen.parameters[index], nearest.parameters[index]])
    names = [chosen.names[index], nearest.names[index]]
    drawings.draw(run.problem, Designs(names, pair), "neighbour")


def _map(each: Series) -> Figure:
    selected = selection.rows(each)
    rows = charts.thinned(each.run, selected)
    domain, designs = each.run.problem.domain, each.run.designs(rows.tolist())
    training, places = cache.remembered(
        cache.token("map", domain.name, designs),
        lambda: exploring.shape_map(domain, designs.parameters),
    )
    backdrop = training[np.random.default_rng(0).permutation(len(training))[: charts.MOST_POINTS]]
    figure = charts.axes("First principal axis of shape", "Second principal axis", 400)
    figure.add_scatter(
        x=backdrop[:, 0],
        y=backdrop[:, 1],
        name=TRAINING,
        mode="markers",
        marker={"color": COLOURS[TRAINING], "size": 3, "opacity": 0.4},
        hoverinfo="skip",
    )
    x, y = np.full((2, len(each.run.table)), np.nan)
    x[rows], y[rows] = places.T
    charts.add_designs(figure, each.name, x, y, rows, {"color": each.colour, "size": 6})
    charts.add_rings(figure, x, y, selected)
    return figure


def _varied(each: Series) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input(
            "How many, K",
            1,
            24,
            6,
            key="varied",
            persist_state="session",
            width=190,
            help="Starts from the best design, and keeps adding the good one that is least like "
            "those already chosen.",
        )
        rows = exploring.diverse_rows(each.run, count)
        about = (
            "Make these the selected designs, to draw, compare or download on Select and export."
        )
        st.button("Select these", on_click=selection.select, args=(each, rows), help=about)
    if not each.run.table["feasible"].any():
        st.warning("None of these meets the brief.")
    elif len(rows) < count:
        st.caption(f"Only {len(rows)} to choose from: the rest break a limit, or are copies.")
    drawings.gallery(each.run.problem.domain, each.run.designs(rows), "varied-gallery", each.colour)
