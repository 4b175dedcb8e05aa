"""Plotly figures of any hulls. Backgrounds, grids and text take their colours from the template."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from rdd_core.hydro.hydrostatics import sectional_areas
from rdd_core.hydro.lines import hull_lines, waterline_curves
from rdd_core.hydro.mesh import Mesh, X, Y, Z
from rdd_core.hydro.vessel import Vessel
from rdd_core.plots.palette import COLOURS, GREY, plain


def gallery(
    meshes: Sequence[Mesh], names: Sequence[str], columns: int = 4, colour: str = COLOURS[0]
) -> go.Figure:
    """Thumbnails of hulls, each as a profile over a plan, all drawn to one length.

    Each caption is a point whose `customdata` is the hull's index, so a page can select by it.
    Coarse meshes, of about 2,000 faces, serve well and are much quicker.
    """
    depth = max((mesh.size[Z] / mesh.size[X] for mesh in meshes), default=0.1)
    half_beam = max((mesh.size[Y] / mesh.size[X] / 2 for mesh in meshes), default=0.1)
    cell = np.array([1.12, -(depth + 2 * half_beam + 0.2)])
    corners = np.column_stack(np.divmod(np.arange(len(meshes)), columns)[::-1]) * cell

    shapes, outlines, details = [], [], []
    for mesh, corner in zip(meshes, corners, strict=True):
        mesh = Mesh(
            (mesh.vertices - mesh.vertices.min(axis=0) * [1, 0, 1]) / mesh.size[X], mesh.faces
        )
        lines, keel = hull_lines(mesh, stations=0, waterlines=4), corner - [0, depth]
        centreline = keel - [0, half_beam + 0.03]
        deck = centreline + np.vstack([lines.deck, lines.deck[::-1] * [1, -1]])
        shapes += [keel + max(lines.profile[:-1], key=len, default=lines.profile[-1]), deck]
        outlines += [*(keel + curve for curve in lines.profile), deck]
        details += [keel + curve for curve in lines.buttocks]
        details += [
            centreline + curve * [1, side] for curve in lines.waterlines for side in (1, -1)
        ]

    traces = [
        _trace(shapes, colour, 0, fill="toself", fillcolor=colour, opacity=0.2),
        _trace(details, colour, 0.6),
        _trace(outlines, colour, 1.3),
    ]
    captions = go.Scatter(
        x=corners[:, 0],
        y=corners[:, 1] + 0.06,
        text=[plain(name) for name in names],
        customdata=list(range(len(meshes))),
        mode="markers+text",
        textposition="middle right",
        marker={"color": colour, "size": 9},
        hoverinfo="text",
    )
    rows = max(1, -(-len(meshes) // columns))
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


def lines_plan(vessels: Sequence[Vessel], colours: Sequence[str] = COLOURS) -> go.Figure:
    """Body plan, profile and half-breadths, overlaid and undistorted. The waterline is dashed."""
    counts = (21, 7, 3) if len(vessels) == 1 else (11, 3, 1)  # overlays need fewer lines
    figure = go.Figure()
    for index, vessel in enumerate(vessels):
        mesh, draft, name = vessel.floating, vessel.draft, vessel.name
        lines, afloat = hull_lines(mesh, *counts), waterline_curves(mesh, draft)
        fore, reach = mesh.vertices[:, X].min(), 0.55 * mesh.size[Y]
        across = np.array([[-reach, draft], [reach, draft]])
        along = np.array([[fore, draft], [fore + mesh.size[X], draft]])
        strokes = [  # view, curves, width, dash
            ("2", lines.profile, 2.0, "solid"),
            ("2", lines.buttocks, 1.0, "solid"),
            ("2", [along], 1.5, "dash"),
            ("", lines.sections, 1.2, "solid"),
            ("", [across], 1.5, "dash"),
            ("3", lines.waterlines, 1.0, "solid"),
            ("3", [lines.deck], 2.0, "solid"),
            ("3", afloat, 1.5, "dash"),
        ]
        for number, (view, curves, width, dash) in enumerate(strokes):
            trace = _trace(curves, colours[index % len(colours)], width, line_dash=dash)
            trace.update(name=plain(name), legendgroup=str(index), showlegend=number == 0)
            trace.update(xaxis=f"x{view}", yaxis=f"y{view}", hovertemplate="%{x:.3f} m, %{y:.3f} m")
            figure.add_trace(trace)

    views = {  # axis suffix: title, x label, y label, share of the height
        "": ("Body plan: afterbody left, forebody right", "y [m]", "z [m]", [0.62, 1.0]),
        "2": ("Profile and buttocks", "x, aft [m]", "z [m]", [0.28, 0.5]),
        "3": ("Half-breadths", "x, aft [m]", "y [m]", [0.0, 0.17]),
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


def profile_and_plan(vessel: Vessel, colour: str = COLOURS[0]) -> go.Figure:
    """A small drawing of one hull, with its bow, stern and waterline named."""
    mesh, draft = vessel.floating, vessel.draft
    lines, (length, beam, _) = hull_lines(mesh, stations=0, waterlines=5), mesh.size
    fore, _, lowest = mesh.vertices.min(axis=0)
    centreline = np.array([0, lowest - 0.05 * length - beam / 2])

    def plan(curves: list[NDArray]) -> list[NDArray]:
        return [centreline + curve * [1, side] for curve in curves for side in (1, -1)]

    water = np.array([[fore - 0.02 * length, draft], [fore + 1.02 * length, draft]])
    figure = go.Figure(
        [
            _trace([*lines.buttocks, *plan(lines.waterlines)], colour, 0.7),
            _trace([*lines.profile, *plan([lines.deck])], colour, 1.8),
            _trace(
                [water, *plan(waterline_curves(mesh, draft))], COLOURS[5], 1.3, line_dash="dash"
            ),
        ]
    )
    for text, x, y, side in (
        ("<b>Bow</b>", fore, centreline[1], "right"),
        ("<b>Stern</b>", fore + length, centreline[1], "left"),
        (f"Draft {draft:.4g} m", water[1, 0], draft, "left"),
    ):
        shift = 6 if side == "left" else -6
        figure.add_annotation(text=text, x=x, y=y, xanchor=side, xshift=shift, showarrow=False)
    return figure.update_traces(hoverinfo="skip").update_layout(
        xaxis={
            "title": "x, aft [m]",
            "range": fore + length * np.array([-0.1, 1.2]),
            "zeroline": False,
        },
        yaxis={"visible": False, "scaleanchor": "x"},
        height=300,
        margin={"l": 0, "r": 0, "t": 0, "b": 40},
        showlegend=False,
    )


def sectional_area_curves(vessels: Sequence[Vessel], colours: Sequence[str] = COLOURS) -> go.Figure:
    """The immersed area of each section along the hulls."""
    figure = go.Figure()
    for vessel, colour in zip(vessels, itertools.cycle(colours)):
        mesh = vessel.floating
        x = mesh.vertices[:, X].min() + mesh.size[X] * np.linspace(0, 1 + 1e-9, 201)
        curve = np.column_stack([x, sectional_areas(mesh, vessel.draft, x)])
        figure.add_trace(_trace([curve], colour, 2, name=plain(vessel.name)))
    figure.update_traces(hovertemplate="%{y:.4g} m²", showlegend=True)
    return figure.update_layout(
        xaxis={"title": "x, aft [m]"},
        yaxis={"title": "Immersed area [m²]", "rangemode": "tozero"},
        hovermode="x unified",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        margin={"t": 30},
    )


def gz_curves(
    heel_deg: NDArray,
    gz: NDArray,
    names: Sequence[str],
    flooding_deg: float | None = None,
    colours: Sequence[str] = COLOURS,
) -> go.Figure:
    """Righting levers gz (n, k) [m] against heel (k,) [°], from upright until the ship floods."""
    heels = np.linspace(0, min(flooding_deg or np.inf, heel_deg[-1]), 101)
    gz = CubicSpline(heel_deg, np.nan_to_num(gz), axis=1)(heels)
    figure = go.Figure(
        [
            _trace([np.column_stack([heels, curve])], colour, 2, name=plain(name))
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
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        margin={"t": 30},
    )


def _trace(curves: Iterable[NDArray], colour: str, width: float, **style: object) -> go.Scatter:
    """Many (k, 2) curves as one trace: a browser draws that much faster than one trace each."""
    gap = np.full((1, 2), np.nan)
    points = np.vstack([np.empty((0, 2)), *(part for curve in curves for part in (curve, gap))])
    x, y = points[:-1].T.astype(np.float32)
    return go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "width": width}, **style)
