"""Plotly figures of hulls. Backgrounds, grids and text take their colours from the template."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull.lines import hull_lines, waterline_curves
from rdd_core.hull.parameters import DD, LOA, as_vectors
from rdd_core.plots.palette import COLOURS, GREY, plain


def gallery(
    vectors: ArrayLike, names: Sequence[str], columns: int = 4, colour: str = COLOURS[0]
) -> go.Figure:
    """Thumbnails of (n, 45) hulls, each as a profile over a plan, all drawn to one length.

    Each caption is a point whose `customdata` is the hull's index, so a page can select by it.
    """
    hulls = as_vectors(vectors)
    drawings = [hull_lines(hull, stations=0, waterlines=5, fineness=0.3) for hull in hulls]
    sizes = [np.ptp(lines.profile, axis=0) for lines in drawings]
    depth = max((height / length for length, height in sizes), default=0.1)
    half_beam = max(
        (np.vstack(d.waterlines)[:, 1].max() / s[0] for d, s in zip(drawings, sizes, strict=True)),
        default=0.1,
    )
    cell = np.array([1.12, -(depth + 2 * half_beam + 0.2)])
    corners = np.column_stack(np.divmod(np.arange(len(hulls)), columns)[::-1]) * cell

    outlines, details = [], []
    for lines, (length, _), corner in zip(drawings, sizes, corners, strict=True):
        keel = corner - [lines.profile[:, 0].min() / length, depth]
        centreline = keel - [0, half_beam + 0.03]
        plans = [np.vstack([curve, curve[::-1] * [1, -1]]) for curve in lines.waterlines]
        outlines += [keel + lines.profile / length, centreline + plans[-1] / length]
        details += [keel + curve / length for curve in lines.buttocks]
        details += [centreline + curve / length for curve in plans[:-1]]

    traces = [
        _trace(outlines, colour, 0, fill="toself", fillcolor=colour, opacity=0.2),
        _trace(details, colour, 0.6),
        _trace(outlines, colour, 1.3),
    ]
    captions = go.Scatter(
        x=corners[:, 0],
        y=corners[:, 1] + 0.06,
        text=[plain(name) for name in names],
        customdata=list(range(len(hulls))),
        mode="markers+text",
        textposition="middle right",
        marker={"color": colour, "size": 9},
        hoverinfo="text",
    )
    rows = max(1, -(-len(hulls) // columns))
    hidden = {"visible": False, "fixedrange": True}
    return go.Figure(
        [*(trace.update(hoverinfo="skip") for trace in traces), captions],
        {
            "xaxis": hidden | {"range": [-0.05, columns * cell[0] - 0.07]},
            "yaxis": hidden | {"range": [rows * cell[1] + 0.13, 0.13], "scaleanchor": "x"},
            "height": max(120, round(1000 * rows * -cell[1] / (columns * cell[0]))),
            "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
            "plot_bgcolor": "rgba(0,0,0,0)",
            "showlegend": False,
        },
    )


def lines_plan(
    vectors: ArrayLike,
    names: Sequence[str],
    draft_ratio: ArrayLike,
    colours: Sequence[str] = COLOURS,
) -> go.Figure:
    """Body plan, profile and half-breadths of (n, 45) hulls, overlaid and undistorted.

    Args:
        draft_ratio: draft over depth, scalar or (n,); that waterline is dashed.
    """
    hulls = as_vectors(vectors)
    drafts = np.asarray(draft_ratio) * hulls[:, DD] * hulls[:, LOA]
    counts = (21, 8, 3) if len(hulls) == 1 else (11, 4, 1)  # overlays need fewer lines
    figure = go.Figure()
    for index, (hull, name, draft) in enumerate(zip(hulls, names, drafts, strict=True)):
        lines = hull_lines(hull, *counts)
        (afloat,) = waterline_curves(hull, draft)
        half_beam = max(curve[:, 1].max() for curve in lines.waterlines)
        across = np.array([[-1.1 * half_beam, draft], [1.1 * half_beam, draft]])
        along = np.column_stack([afloat[[0, -1], 0], [draft, draft]])
        strokes = [  # view, curves, width, dash
            ("2", [lines.profile], 2.0, "solid"),
            ("2", lines.buttocks, 1.0, "solid"),
            ("2", [along], 1.5, "dash"),
            ("", lines.sections, 1.2, "solid"),
            ("", [across], 1.5, "dash"),
            ("3", lines.waterlines[:-1], 1.0, "solid"),
            ("3", lines.waterlines[-1:], 2.0, "solid"),
            ("3", [afloat], 1.5, "dash"),
        ]
        for number, (view, curves, width, dash) in enumerate(strokes):
            trace = _trace(curves, colours[index % len(colours)], width, line_dash=dash)
            trace.update(name=plain(name), legendgroup=str(index), showlegend=number == 0)
            trace.update(xaxis=f"x{view}", yaxis=f"y{view}", hovertemplate="%{x:.3f} m, %{y:.3f} m")
            figure.add_trace(trace)

    views = {  # axis suffix: title, x label, y label, share of the height
        "": ("Body plan: afterbody left, forebody right", "y [m]", "z [m]", [0.62, 1.0]),
        "2": ("Profile and buttocks", "x, aft from the stem [m]", "z [m]", [0.28, 0.5]),
        "3": ("Half-breadths", "x, aft from the stem [m]", "y [m]", [0.0, 0.17]),
    }
    for view, (title, x_label, y_label, domain) in views.items():
        figure.layout[f"xaxis{view}"] = {"title": x_label, "anchor": f"y{view}"}
        figure.layout[f"yaxis{view}"] = {
            "title": y_label,
            "anchor": f"x{view}",
            "scaleanchor": f"x{view}",
            "domain": domain,
        }
        place = {"x": 0, "y": domain[1], "xref": "paper", "yref": "paper", "yanchor": "bottom"}
        figure.add_annotation(text=f"<b>{title}</b>", showarrow=False, xanchor="left", **place)
    figure.update_layout(xaxis3_matches="x2", xaxis2_title=None, height=860, margin={"t": 60})
    return figure.update_layout(legend={"orientation": "h", "y": 1.04, "yanchor": "bottom"})


def gz_curves(
    heel_deg: NDArray,
    gz: NDArray,
    names: Sequence[str],
    flooding_deg: float | None = None,
    colours: Sequence[str] = COLOURS,
) -> go.Figure:
    """Righting levers gz (n, k) [m] against heel (k,) [deg]."""
    figure = go.Figure(
        [
            _trace([np.column_stack([heel_deg, curve])], colour, 2, name=plain(name))
            for curve, name, colour in zip(gz, names, itertools.cycle(colours))
        ]
    )
    figure.update_traces(hovertemplate="%{y:.3f} m", showlegend=True)
    figure.add_hline(0, line={"color": GREY, "width": 1})
    if flooding_deg is not None:
        line = {"color": GREY, "width": 1, "dash": "dash"}
        figure.add_vline(flooding_deg, line=line, annotation_text="Flooding")
    return figure.update_layout(
        xaxis={"title": "Heel [°]", "dtick": 10},
        yaxis={"title": "Righting lever GZ [m]"},
        hovermode="x unified",
        margin={"t": 30},
    )


def _trace(curves: Iterable[NDArray], colour: str, width: float, **style: object) -> go.Scatter:
    """Many (k, 2) curves as one trace: a browser draws that much faster than one trace each."""
    gap = np.full((1, 2), np.nan)
    points = np.vstack([np.empty((0, 2)), *(part for curve in curves for part in (curve, gap))])
    x, y = points[:-1].T.astype(np.float32)
    return go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "width": width}, **style)
