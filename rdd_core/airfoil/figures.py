"""Plotly figures of airfoils. A design has the same colour in all of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from rdd_core.airfoil import geometry, xfoil
from rdd_core.airfoil.metrics import METRICS
from rdd_core.airfoil.outline import flapped, resampled
from rdd_core.airfoil.polars import own_outlines
from rdd_core.plots.palette import GREY, colour, plain
from rdd_core.views import Designs, Polar

_GALLERY_COLUMNS = 4
_DRAG_RANGE = 3  # times the least drag; past the stall it would flatten the part that matters
_CHORD = (-0.02, 1.02)


_NEAR_DESIGN = {"cl": 0.25, "angle": 3.0}  # how far a plot reaches past the design points
POLAR_PLOTS = (
    ("Drag polar", "cd", "cl"),
    ("Lift", "angle", "cl"),
    ("Glide ratio", "cl", "ld"),
    ("Moment", "angle", "cm"),
)
"""The title of each, and its columns across and up."""


def gallery(designs: Designs) -> Figure:
    outlines = geometry.outlines(designs.parameters, 40)
    pitch = max(0.3, np.ptp(outlines[..., 1]) + 0.12) if len(outlines) else 0.3
    row, column = np.divmod(np.arange(len(outlines)), _GALLERY_COLUMNS)
    corners = np.stack([1.12 * column, -pitch * row], 1)
    apart = np.pad(outlines + corners[:, None], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    x, y = apart.reshape(-1, 2).T
    figure = Figure()
    figure.add_scatter(
        x=x, y=y, mode="lines", fill="toself", line_color=colour(0), hoverinfo="skip"
    )
    figure.add_scatter(
        x=corners[:, 0] + 0.5,
        y=corners[:, 1] + outlines[..., 1].min(1, initial=0) - 0.05,
        text=[plain(name) for name in designs.names],
        mode="text",
        hoverinfo="skip",
    )
    across = [-0.03, 1.12 * column.max(initial=0) + 1.03]  # or a line's width is cut off
    figure.update_xaxes(visible=False, range=across).update_yaxes(visible=False, scaleanchor="x")
    height = 30 + 240 * pitch * (row.max(initial=0) + 1)
    return figure.update_layout(showlegend=False, height=height, margin=dict.fromkeys("lrtb", 0))


def shapes(designs: Designs, flaps: Collection[tuple[int, float]] = (), hinge: float = 1) -> Figure:
    """The outlines, and dotted, each of the `flaps`: a design's index and an angle [deg]."""
    figure = _axes("x/c", "y/c").update_xaxes(range=_CHORD).update_yaxes(scaleanchor="x")
    outlines = own_outlines(designs)
    for design, outline in enumerate(outlines):
        _add(figure, designs.names, design, *resampled(outline).T)
    for design, angle in flaps:
        x, y = flapped(outlines[design], angle, hinge).T
        _add(figure, designs.names, design, x, np.where(x > hinge - 0.05, y, np.nan), dash="dot")
        figure.data[-1].hovertext = f"Flap {angle:.1f}°"
    return figure


def curvatures(designs: Designs) -> Figure:
    x = np.linspace(0.02, 0.998, 164)
    slope, bend = (np.tensordot(designs.parameters, b, 1) for b in geometry.curvature_basis(x))
    figure = _axes("x/c", "Curvature [1/c]; lower side dashed")
    figure.update_xaxes(range=_CHORD).update_yaxes(range=[-2, 3])
    for design, (upper, lower) in enumerate(bend / (1 + slope**2) ** 1.5):
        _add(figure, designs.names, design, x, -upper)
        _add(figure, designs.names, design, x, lower, dash="dash")
    return figure


def pressures(names: Sequence[str], table: pd.DataFrame, points: Sequence[str] = ()) -> Figure:
    """Cp at the first of the named `points`, with a menu of the others."""
    figure, shown_at = _axes("x/c", "Cp").update_xaxes(range=_CHORD), []
    for (point, design, solver), rows in table.groupby(["point", "design", "solver"]):
        _add(figure, names, design, rows["x"], rows["cp"], solver)
        figure.data[-1].update(visible=point == 0, showlegend=solver != xfoil.NAME)
        shown_at.append(point)
    if len(points) > 1:
        buttons = [
            {"label": plain(name), "args": [{"visible": [at == index for at in shown_at]}]}
            for index, name in enumerate(points)
        ]
        place = {"x": 1, "xanchor": "right", "y": 1, "yanchor": "top"}
        colours = {"bgcolor": "white", "font": {"color": "black"}}
        figure.update_layout(updatemenus=[{"buttons": buttons, **place, **colours}])
    return figure.update_yaxes(autorange="reversed")


def swept(polars: Sequence[Polar], x: str, y: str) -> Figure:
    """XFOIL's polars as lines through their converged points."""
    figure, names = _axes(_title(x), _title(y)), [f"{p.name}, {p.label}" for p in polars]
    for index, each in enumerate(polars):
        _add(figure, names, index, each.table[x], each.table[y])
    if x == "cd":
        figure.update_xaxes(range=[0, _DRAG_RANGE * max(p.table["cd"].min() for p in polars)])
    return figure.update_traces(mode="lines+markers", marker_size=4)


def polar(names: Sequence[str], table: pd.DataFrame, x: str, y: str) -> Figure:
    figure = _axes(_title(x), _title(y))
    for (design, solver, tripped), rows in table.groupby(["design", "solver", "tripped"]):
        _add(figure, names, design, rows[x], rows[y], solver, dash="dash" if tripped else "solid")
    if x == "cd":
        least = table.groupby(["design", "tripped"])["cd"].min()
        figure.update_xaxes(range=[0, _DRAG_RANGE * least.max()])
    return figure


def near_design(
    names: Sequence[str], table: pd.DataFrame, x: str, y: str, marks: Mapping[str, float]
) -> Figure:
    """The part of clean, unstalled polars that lies round the `marks`: values of `x`, by name."""
    clean = table[~table["tripped"]]
    peaks = clean.groupby(["design", "solver"])["cl"].transform("idxmax")
    reach = _NEAR_DESIGN[x]
    is_near = clean[x].between(min(marks.values()) - reach, max(marks.values()) + reach)
    figure = polar(names, clean[is_near & (clean.index <= peaks)], x, y)
    for name, value in marks.items():
        line = {"color": GREY, "width": 1, "dash": "dot"}
        figure.add_vline(value, line=line, annotation_text=plain(name))
    return figure.update_layout(height=400, hovermode="x unified")


def transition(names: Sequence[str], table: pd.DataFrame) -> Figure:
    figure = _axes("Transition [x/c]", _title("cl")).update_xaxes(range=_CHORD)
    for (design, solver), rows in table[~table["tripped"]].groupby(["design", "solver"]):
        _add(figure, names, design, rows["transition_upper"], rows["cl"], solver)
        _add(figure, names, design, rows["transition_lower"], rows["cl"], solver, dash="dash")
    return figure


def _title(name: str) -> str:
    metric = METRICS[name]
    return f"{metric.label} [{metric.unit}]" if metric.unit else metric.label


def _axes(x: str, y: str) -> Figure:
    layout = {"height": 340, "margin": {"l": 0, "r": 0, "t": 30, "b": 0}}
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return Figure(layout=layout | {"xaxis_title": x, "yaxis_title": y, "legend": legend})


def _add(
    figure: Figure, names: Sequence[str], design: int, x: Any, y: Any, solver: str = "", **line: str
) -> None:
    """A line, or for XFOIL markers, which are open where the line would be dashed."""
    symbol = "circle-open" if line.get("dash") == "dash" else "circle"
    figure.add_scatter(
        x=x,
        y=y,
        name=plain(names[design]),
        mode="markers" if solver == xfoil.NAME else "lines",
        line={"color": colour(design), **line},
        marker={"color": colour(design), "size": 5, "symbol": symbol},
        legendgroup=str(design),
        showlegend=all(trace.legendgroup != str(design) for trace in figure.data),
    )
