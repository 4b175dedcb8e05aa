"""Plots of runs. Those across series use `estimate`, which one solver gives for every design."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from rdd_core.plots.palette import COLOURS, GREY, plain
from rdd_core.reports.series import Series
from rdd_core.reports.words import objective_axis
from rdd_core.results.record import AS_GIVEN, VERIFIED
from rdd_core.results.run import Run

MOST_POINTS = 1000
"""In one plot. A browser draws that many at once, and more would only hide each other."""

_PIXELS_A_LETTER = 8  # of an axis title, with room to spare


def axes(x: str, y: str, height: int = 320) -> Figure:
    """An empty figure. The titles may be a user's text."""
    upright = "<br>".join(map(plain, textwrap.wrap(y, height // _PIXELS_A_LETTER)))
    return Figure(
        layout={
            "height": height,
            "modebar": {"orientation": "v"},  # along the top it would cover the legend
            "margin": {"l": 0, "r": 28, "t": 30, "b": 0},  # the bar must not cover a point
            "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
            "xaxis": {"title": plain(x), "exponentformat": "none", "zeroline": False},
            "yaxis": {"title": upright, "exponentformat": "none", "zeroline": False},
        }
    )


def boxes(all_series: Sequence[Series], feasible_only: bool, start: float | None = None) -> Figure:
    problem = all_series[0].run.problem
    figure = axes("", objective_axis(problem)).update_layout(showlegend=False)
    labels = []
    for each in all_series:
        share, best = _compliance(each.run)
        label = f"{plain(each.name).replace(' + ', '<br>+ ')}<br>{share} comply"
        labels.append(label)
        _add_box(figure, each, label, _estimates(each, feasible_only))
        if best is not None:
            figure.add_scatter(
                x=[label],
                y=[best],
                mode="markers",
                marker={"symbol": "star", "size": 11, "color": each.colour},
                hovertemplate="Best that meets the brief: %{y:.5g}<extra></extra>",
            )
    if start is not None:
        figure.add_hline(start, line={"dash": "dash", "color": GREY}, annotation_text="Start")
    ends = [-0.5, len(labels) - 0.5]
    return figure.update_xaxes(type="category", categoryarray=labels, range=ends, tickangle=0)


def densities(all_series: Sequence[Series], feasible_only: bool) -> Figure:
    """Each is scaled to its own peak, or a narrow one would flatten the rest."""
    figure = axes(objective_axis(all_series[0].run.problem), "Probability density over its peak")
    for each in all_series:
        values = _estimates(each, feasible_only)
        if len(values) < 3:
            continue
        low, _, _, _, high = _five_numbers(values, reach=2.5)
        pad = 0.15 * (high - low) or 1e-6 * (abs(high) or 1)
        counts, edges = np.histogram(values, 120, (low - pad, high + pad))
        bell = np.exp(-0.5 * (np.arange(-40, 41) / (10 * len(values) ** -0.2)) ** 2)
        smooth = np.convolve(counts, bell, "same")
        figure.add_scatter(
            x=(edges[1:] + edges[:-1]) / 2,
            y=smooth / smooth.max(),
            name=plain(each.name),
            mode="lines",
            fill="tozeroy",
            fillcolor=translucent(each.colour, 0.18),
            line_color=each.colour,
            hovertemplate="%{x:.5g}",
        )
    return figure.update_layout(showlegend=True)


def sweep(training: Series, runs: Mapping[int, Sequence[Series]]) -> Figure:
    """Boxes over M, beside the training data's median."""
    figure = axes("Candidates per step, M", objective_axis(training.run.problem), 400)
    for index, (candidates, all_series) in enumerate(runs.items()):
        for each in all_series:
            _add_box(figure, each, str(candidates), _estimates(each, False), legend=index == 0)
    if len(values := _estimates(training, False)):
        line = {"dash": "dash", "color": training.colour}
        figure.add_hline(np.median(values), line=line, annotation_text="Training median")
    return figure.update_layout(boxmode="group", showlegend=True).update_xaxes(type="category")


def histograms(
    table: pd.DataFrame, kept: pd.DataFrame, titles: Mapping[str, str], colour: str
) -> Figure:
    """The titled columns of the rows `kept`, over those of the whole table, three abreast.

    A browser draws one figure with many axes much sooner than as many figures.
    """
    rows = -(-len(titles) // 3)
    layout: dict[str, Any] = {"barmode": "overlay", "bargap": 0.05, "showlegend": False}
    layout["grid"] = {"rows": rows, "columns": 3, "pattern": "independent", "ygap": 0.35}
    figure = axes("", "", 30 + 230 * rows)
    for place, (column, title) in enumerate(titles.items(), 1):
        finite = table[column][np.isfinite(table[column])]
        edges = np.histogram_bin_edges(finite.clip(*finite.quantile([0.001, 0.999])), 50)
        behind = [("All", finite, 0.3)] if len(kept) < len(table) else []
        for name, values, opacity in [*behind, ("Within the filters", kept[column], 1.0)]:
            figure.add_bar(
                x=(edges[1:] + edges[:-1]) / 2,
                y=np.histogram(values.dropna().clip(edges[0], edges[-1]), edges)[0],
                name=name,
                marker={"color": colour, "opacity": opacity},
                xaxis=f"x{place}",
                yaxis=f"y{place}",
            )
        layout[f"xaxis{place}"] = {"title": plain(title), "exponentformat": "none"}
        layout[f"yaxis{place}"] = {"title": "Designs" if place % 3 == 1 else ""}
    return figure.update_layout(layout)


def scatter(each: Series, x: pd.Series, y: pd.Series, selected: Sequence[int]) -> Figure:
    """A run's designs, with their rows as custom data. The axes take the columns' names."""
    table = each.run.table.iloc[thinned(each.run, selected)]
    figure = axes(str(x.name), str(y.name), 380).update_layout(showlegend=True)
    front = table.get("pareto", pd.Series(False, table.index))
    is_verified = table["verification"] == VERIFIED
    estimated = table["feasible"] & ~is_verified & ~front & is_verified.any()
    others = table["feasible"] & ~front & ~estimated
    groups: dict[str, tuple[pd.Series, dict[str, Any]]] = {
        "Breaks a limit": (~table["feasible"], {"color": GREY, "symbol": "x-thin-open"}),
        "Meets the brief": (others, {"color": each.colour, "opacity": 0.8}),
        "Not verified": (
            estimated,
            {"color": each.colour, "symbol": "circle-open", "opacity": 0.5},
        ),
        "Pareto front": (front, {"color": each.colour, "symbol": "diamond", "size": 10}),
    }
    for name, (members, marker) in groups.items():
        if members.any():
            rows = x.iloc[table.index[members]].sort_values().index.to_numpy()
            mode = "lines+markers" if members is front else "markers"
            add_designs(figure, name, x.to_numpy(), y.to_numpy(), rows, marker, mode)
    add_rings(figure, x.to_numpy(), y.to_numpy(), selected)
    return figure


def thinned(run: Run, selected: Sequence[int] = ()) -> NDArray:
    """The rows to plot: the `selected`, and at most `MOST_POINTS` more.

    A third are the best, a third are spread along any Pareto front, and the rest down the ranks.
    """
    rows, third = np.arange(len(run.table)), MOST_POINTS // 3
    if len(rows) <= MOST_POINTS:
        return rows
    front = rows[run.table["pareto"]] if "pareto" in run.table else rows[:0]
    leading = np.union1d(rows[:third], _spread(front, third))
    others = _spread(np.delete(rows, leading), MOST_POINTS - len(leading))
    return np.unique(np.concatenate([leading, others, np.array(selected, int)]))


def add_designs(
    figure: Figure,
    name: str,
    x: NDArray,
    y: NDArray,
    rows: NDArray,
    marker: dict[str, Any],
    mode: str = "markers",
) -> None:
    """Points that select their designs: each carries its rank."""
    figure.add_scatter(
        x=x[rows],
        y=y[rows],
        customdata=(rows[:, None] + 1).tolist(),
        name=plain(name),
        mode=mode,
        marker={"size": 7} | marker,
        line={"color": marker["color"], "width": 1},
        hovertemplate="Rank %{customdata[0]}<br>%{x:.5g}, %{y:.5g}<extra></extra>",
    )


def add_rings(figure: Figure, x: NDArray, y: NDArray, selected: Sequence[int]) -> None:
    ring = {"symbol": "circle-open", "size": 15, "color": "#D55E00", "line": {"width": 2}}
    rows = list(selected)
    figure.add_scatter(
        x=x[rows], y=y[rows], name="Selected", mode="markers", marker=ring, hoverinfo="skip"
    )


def add_diagonal(figure: Figure, low: float, high: float) -> None:
    line = {"color": GREY, "dash": "dash", "width": 1}
    figure.add_scatter(x=[low, high], y=[low, high], name="Exact", mode="lines", line=line)


def recoloured(figure: Figure, colour: str) -> Figure:
    """The figure, changed in place, with its lines and markers of the first colour in another."""
    for trace in figure.select_traces({"type": "scatter"}):
        for part in ("line_color", "fillcolor", "marker_color"):
            if isinstance(trace[part], str) and trace[part] == COLOURS[0]:
                trace[part] = colour
    return figure


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def _spread(rows: NDArray, most: int) -> NDArray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _compliance(run: Run) -> tuple[str, float | None]:
    """How many of the designs meet the brief, in words, and the best estimate among those.

    A sample of the training data stands for all of it, as in the verdict.
    """
    sign, whole = run.problem.sign, run.record.training
    if run.record.verb == AS_GIVEN.verb and whole:
        met, count, best = whole.meet_brief, whole.designs, whole.best
    else:
        estimates = run.table["estimate"][run.table["feasible"]]
        met, count = len(estimates), len(run.table)
        best = sign * (sign * estimates).max() if met else None
    tenths = 1000 * met // count  # of a per cent, and never rounded up to all
    return f"{tenths / 10:g}%" if tenths or not met else f"{met} of {count:,}", best


def _estimates(each: Series, feasible_only: bool) -> NDArray:
    table = each.run.table
    values = table["estimate"][table["feasible"] | (not feasible_only)].to_numpy(float)
    return values[np.isfinite(values)]


def _five_numbers(values: NDArray, reach: float = 1.5) -> list[float]:
    """Tukey's whiskers, and the quartiles between them."""
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
    inside = values[(values >= q1 - reach * (q3 - q1)) & (values <= q3 + reach * (q3 - q1))]
    return [inside.min(initial=q1), q1, median, q3, inside.max(initial=q3)]


def _add_box(figure: Figure, each: Series, at: str, values: NDArray, legend: bool = False) -> None:
    if not len(values):
        return
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    figure.add_box(
        x=[at],
        **{part: [float(v)] for part, v in zip(parts, _five_numbers(values), strict=True)},
        name=plain(each.name),
        marker_color=each.colour,
        legendgroup=each.name,
        offsetgroup=each.name,
        showlegend=legend,
        yhoverformat=".5g",
    )
