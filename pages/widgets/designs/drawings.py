"""Showing what a domain's `Views` draw: panels, thumbnails and the 3D scene."""

import html
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped, number_column
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.plots import palette
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.views import FAILED, PASSED, Designs, Panel, Scene

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

MOST = 8
"""Designs in one drawing: as many as there are colours."""

_MOST_ROWS = 20  # of a table that is shown whole, without scrolling
_MOST_COLUMNS = 3  # of a table that shares its row
_TALLEST = 500  # pixels, of a figure that shares its row
_VIEW_HEIGHT = 520
_TINTS = {
    PASSED: "background-color: rgba(0, 158, 115, 0.12)",
    FAILED: "background-color: rgba(213, 94, 0, 0.3)",
}


def show(figure: Figure, key: str, **options: Any) -> None:
    config = {"displaylogo": False, "showSendToCloud": False}
    st.plotly_chart(figure, key=key, config=config, **options)


def panels(found: Iterable[Panel], key: str, leading: DeltaGenerator | None = None) -> None:
    """Two abreast, but for wide ones. Those that lead go into the container `leading`, if given."""
    free: list = []
    for index, panel in enumerate(found):
        if panel.leads and leading:
            place = leading
        else:
            free = [st.container()] if _is_wide(panel) else free or list(st.columns(2))
            place = free.pop(0)
        with place:
            _panel(panel, f"{key}-{index}")


def _is_wide(panel: Panel) -> bool:
    if isinstance(panel.content, pd.DataFrame):
        return panel.wide or panel.content.shape[1] > _MOST_COLUMNS
    return panel.wide or (panel.content.layout.height or 0) > _TALLEST


def _panel(panel: Panel, key: str) -> None:
    st.markdown(f"**{escaped(panel.title)}**")
    if isinstance(table := panel.content, pd.DataFrame):
        st.dataframe(
            marked(table),
            height="content" if len(table) <= _MOST_ROWS else "auto",
            hide_index=table.index.dtype.kind == "i",
            column_config={name: number_column() for name in table.select_dtypes(float)},
        )
    else:
        show(panel.content, key)
    if panel.caption:
        st.caption(escaped(panel.caption))


def marked(table: pd.DataFrame) -> "Styler":
    """The table with a tint behind each check that is passed or failed."""
    return table.style.map(lambda cell: _TINTS.get(str(cell)[:1], ""))


def legend_entry(index: int, name: str) -> str:
    """HTML for a design's name, behind a square of the colour that it is drawn in."""
    return f'<span style="color: {palette.colour(index)}">■</span> {html.escape(name)}'


def draw(problem: Problem, designs: Designs, key: str) -> None:
    made = cache.token("drawn", problem.brief, designs)
    views = problem.domain.views()
    panels(cache.streamed(made, lambda: views.draw(designs, problem.brief)), key)


def scene_page(problem: Problem, designs: Designs) -> str | None:
    """The designs in 3D as a web page, if the domain has such a view."""
    made = cache.token("scene", problem.brief, designs)
    return cache.remembered(made, lambda: problem.domain.views().scene(designs, problem.brief))


def scene(problem: Problem, designs: Designs, key: str, height: int = _VIEW_HEIGHT) -> bool:
    """Whether the domain has a 3D view."""
    if page := scene_page(problem, designs):
        _viewer(page, key, height)
        names = [*designs.names, *(shape.name for shape in designs.shapes)]
        legend = [legend_entry(*entry) for entry in enumerate(names)] if len(names) > 1 else []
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
            _viewer(found.page, key)
            st.caption(escaped(found.caption))
    return bool(found)


def _viewer(page: str, key: str, height: int = _VIEW_HEIGHT) -> None:
    import stpyvista  # slow, and it raises outside Streamlit

    size = {"height": height, "width": "stretch", "use_container_width": True}
    stpyvista._stpv_component(key=key, data={"_html": page, "backend": "trame"} | size)


def gallery(domain: Domain, designs: Designs, key: str, colour: str) -> None:
    """Thumbnails, in the colour of the series that the designs are from."""
    made = cache.token("gallery", domain.name, designs, colour)
    figure = cache.remembered(
        made, lambda: charts.recoloured(domain.views().gallery(designs), colour)
    )
    show(figure, key)
