"""Curves of resistance and power against speed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from rdd_core.hydro.analysis import holtrop_totals
from rdd_core.hydro.conditions import Service
from rdd_core.hydro.holtrop import particulars, range_warnings
from rdd_core.hydro.resistance import SOLVER, Resistance
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel
from rdd_core.hydro.water import KNOT
from rdd_core.plots.palette import GREY, colour, plain
from rdd_core.views import Panel

# Of the design speed. They crowd near it, where the waves' humps and hollows matter.
_SHARES = np.array([0.55, 0.72, 0.84, 0.92, 1.08, 1.16])
_FEWER_SHARES = np.array([0.6, 0.85, 1.12])
_MOST_IN_DETAIL = 3  # hulls; more would keep the reader waiting for over ten seconds
_NEAR = 0.03  # of a design speed, within which another speed adds nothing
_LAYOUT = {
    "hovermode": "x unified",
    "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    "margin": {"t": 30},
}


@dataclass(frozen=True)
class _Curve:
    """A vessel's resistance [N] at the speeds [m/s] for which the solver gave one."""

    vessel: Vessel
    speeds: NDArray
    totals: NDArray
    is_design: NDArray

    def smooth(self) -> tuple[NDArray, NDArray]:
        """Many speeds and resistances, through the resistance coefficient, which varies slowly."""
        if len(self.speeds) < 2:
            return self.speeds, self.totals
        speeds = np.union1d(np.linspace(self.speeds[0], self.speeds[-1], 60), self.speeds)
        return speeds, PchipInterpolator(self.speeds, self.totals / self.speeds**2)(
            speeds
        ) * speeds**2


def speed_panels(
    vessels: Sequence[Vessel], design_speeds: Sequence[Sequence[float]], service: Service
) -> Iterator[Panel]:
    """Resistance and delivered power against knots, about each vessel's design speeds [m/s]."""
    shares = _SHARES if len(vessels) <= _MOST_IN_DETAIL else _FEWER_SHARES
    jobs = [(v, _speeds(own, shares)) for v, own in zip(vessels, design_speeds, strict=True)]
    curves = [
        _curve(vessel, flows, own)
        for vessel, flows, own in zip(vessels, tow(jobs, service), design_speeds, strict=True)
    ]
    outside = [
        vessel.name
        for vessel, own in zip(vessels, design_speeds, strict=True)
        if range_warnings(particulars(vessel.hydrostatics), own)
    ]
    caption = (
        f"Solid: {SOLVER.lower()}, solved at the dots, with a ring at the design speed. "
        "Dashed: Holtrop–Mennen 1982."
    )
    if outside:
        caption += f" Outside the ships that Holtrop–Mennen was fitted to: {', '.join(outside)}."
    figure = _figure(curves, service, "resistance")
    yield Panel("Resistance against speed", figure, caption, leads=True)
    caption = (
        f"{SOLVER}, at a propulsive efficiency of {service.efficiency:g} and with a sea margin of "
        f"{service.sea_margin:.0%}."
    )
    figure = _figure(curves, service, "delivered_power")
    yield Panel("Power against speed", figure, caption, leads=True)


def wave_profile_panel(vessels: Sequence[Vessel], flows: Sequence[Resistance]) -> Panel:
    """The height of the water along each hull's side, and on into its wake."""
    figure = go.Figure()
    for index, (vessel, flow) in enumerate(zip(vessels, flows, strict=True)):
        if flow.waves:
            x, _, z = flow.waves[0][:, 0].T
            afloat, line = vessel.hydrostatics, {"color": colour(index)}
            along = (x - afloat.waterline_start) / afloat.lwl
            figure.add_scatter(x=along, y=z - vessel.draft, name=plain(vessel.name), line=line)
    figure.update_traces(mode="lines", showlegend=True, hovertemplate="%{y:.3~r} m")
    figure.update_layout(
        _LAYOUT,
        xaxis={"title": "Aft of the bow, in waterline lengths", "range": [-0.1, 1.3]},
        yaxis={"title": "Wave height [m]"},
    )
    return Panel("Wave along the hull", figure, f"{SOLVER}, at the first design speed.", wide=True)


def with_prefix(unit: str, largest: float) -> tuple[str, float]:
    """The unit in which to show figures up to `largest`, such as kN, and its size."""
    power = int(largest >= 1e4) + int(largest >= 1e7)
    return ("", "k", "M")[power] + unit, 1000.0**power


def _speeds(design: Sequence[float], shares: NDArray) -> list[float]:
    """The design speeds, and others from well under the slowest to a little over the fastest."""
    others = np.r_[min(design) * shares[shares < 1], max(design) * shares]
    speeds = list(dict.fromkeys(design))
    for speed in others.tolist():
        if min(abs(speed / known - 1) for known in speeds) > _NEAR:
            speeds.append(speed)
    return sorted(speeds)


def _curve(vessel: Vessel, flows: Sequence[Resistance], design: Sequence[float]) -> _Curve:
    solved = [(flow.speed, flow.total) for flow in flows if not flow.failure]
    speeds, totals = np.reshape(solved, (-1, 2)).T
    return _Curve(vessel, speeds, totals, np.isin(speeds, design))


def _figure(curves: Sequence[_Curve], service: Service, metric: str) -> go.Figure:
    def values(speeds: NDArray, totals: NDArray) -> NDArray:
        return service.figures(speeds, totals, 0, 0)[metric]

    title, unit = ("Resistance", "N") if metric == "resistance" else ("Delivered power", "W")
    largest = max(values(c.speeds, c.totals).max(initial=0) for c in curves)
    unit, size = with_prefix(unit, largest)
    figure = go.Figure()
    for index, curve in enumerate(curves):
        shared = {"legendgroup": str(index), "name": plain(curve.vessel.name)}
        line, extra = {"color": colour(index)}, shared | {"showlegend": False, "hoverinfo": "skip"}
        speeds, totals = curve.smooth()
        figure.add_scatter(
            x=speeds / KNOT,
            y=values(speeds, totals) / size,
            mode="lines",
            line=line,
            showlegend=True,
            hovertemplate=f"%{{y:,.4~r}} {unit}",
            **shared,
        )
        figure.add_scatter(
            x=curve.speeds / KNOT,
            y=values(curve.speeds, curve.totals) / size,
            mode="markers",
            marker=line
            | {
                "size": np.where(curve.is_design, 12, 5),
                "symbol": np.where(curve.is_design, "circle-open", "circle"),
                "line": {"width": 2, "color": colour(index)},
                "opacity": 1,
            },
            **extra,
        )
        if metric == "resistance" and len(speeds):
            totals = holtrop_totals(curve.vessel, speeds, service)
            dashed = line | {"dash": "dash", "width": 1}
            figure.add_scatter(x=speeds / KNOT, y=totals / size, mode="lines", line=dashed, **extra)
    for speed in curves[0].speeds[curves[0].is_design] / KNOT:
        marking = {"color": GREY, "width": 1, "dash": "dot"}
        label = f"Design, {speed:.3g} kn"
        figure.add_vline(speed, line=marking, annotation_text=label, annotation_position="top left")
    return figure.update_layout(
        _LAYOUT,
        xaxis={"title": "Speed [kn]", "hoverformat": ".3~r"},
        yaxis={"title": f"{title} [{unit}]", "range": [0, 1.1 * largest / size or 1]},
    )
