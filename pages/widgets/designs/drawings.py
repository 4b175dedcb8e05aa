"""Showing what a domain's `Views` draw: panels, thumbnails and the 3D scene."""

import html
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped, number_column
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.views import Designs, Panel, Scene

MOST = 8
"""Designs in one drawing: as many as there are colours."""

_MOST_ROWS = 20  # of a table that is shown whole, without scrolling


def show(figure: Figure, key: str, **options: Any) -> None:
    config = {"displaylogo": False, "showSendToCloud": False}
    st.plotly_chart(figure, key=key, config=config, **options)


def panels(found: Iterable[Panel], key: str) -> None:
    """Two abreast. Wide tables and tall figures get a row to themselves."""
    free: list = []
    for index, panel in enumerate(found):
        is_table = isinstance(panel.content, pd.DataFrame)
        wide = panel.content.shape[1] > 5 if is_table else (panel.content.layout.height or 0) > 500
        free = [st.container()] if wide or panel.wide else free or list(st.columns(2))
        with free.pop(0):
            st.markdown(f"**{escaped(panel.title)}**")
            if is_table:
                table = panel.content
                config = {name: number_column() for name in table.select_dtypes(float)}
                st.dataframe(
                    table,
                    height="content" if len(table) <= _MOST_ROWS else "auto",
                    hide_index=table.index.dtype.kind == "i",
                    column_config=config,
                )
            else:
                show(panel.content, f"{key}-{index}")
            if panel.caption:
                st.caption(escaped(panel.caption))


def draw(problem: Problem, designs: Designs, key: str) -> None:
    made = cache.token("drawn", problem.brief, designs)
    views = problem.domain.views()
    panels(cache.streamed(made, lambda: views.draw(designs, problem.brief)), key)


def scene(problem: Problem, designs: Designs, key: str) -> bool:
    """Whether the domain has a 3D view."""
    made = cache.token("scene", problem.brief, designs)
    page = cache.remembered(made, lambda: problem.domain.views().scene(designs, problem.brief))
    if page:
        _viewer(page, key)
        names = [*designs.names, *(shape.name for shape in designs.shapes)]
        legend = [
            f'<span style="color: {palette.colour(index)}">■</span> {html.escape(name)}'
            for index, name in enumerate(names if len(names) > 1 else ())
        ]
        st.html(f"<small>{' &emsp; '.join([*legend, 'Drag to turn, and scroll to zoom.'])}</small>")
    return bool(page)


def flow_scene(problem: Problem, designs: Designs, key: str) -> None:
    """The flow round the designs, if the domain can show it."""
    _titled_scene("flow", problem.domain.views().flow_scene, problem, designs, key)


def change_scene(problem: Problem, designs: Designs, key: str) -> bool:
    """How the designs differ from the problem's start; and whether the domain can show that."""
    return _titled_scene("change", problem.domain.views().change_scene, problem, designs, key)


def _titled_scene(
    subject: str,
    make: Callable[[Designs, Brief], Scene | None],
    problem: Problem,
    designs: Designs,
    key: str,
) -> bool:
    made, found = cache.token(subject, problem.brief, designs), None
    with frame.guarded(), st.spinner(f"Drawing the {subject}"):
        if found := cache.remembered(made, lambda: make(designs, problem.brief)):
            st.markdown(f"**{escaped(found.title)}**")
            _viewer(found.page, key, height=460)
            st.caption(escaped(found.caption))
    return bool(found)


def _viewer(page: str, key: str, height: int = 380) -> None:
    import stpyvista  # slow, and it raises outside Streamlit

    view = {"backend": "trame", "height": height, "width": "stretch", "use_container_width": True}
    stpyvista._stpv_component(key=key, data={"_html": page} | view)


def gallery(domain: Domain, designs: Designs, key: str, colour: str) -> None:
    """Thumbnails, in the colour of the series that the designs are from."""
    made = cache.token("gallery", domain.name, designs, colour)
    figure = cache.remembered(
        made, lambda: charts.recoloured(domain.views().gallery(designs), colour)
    )
    show(figure, key)
