"""A family of sections along a wing or a blade."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rdd_core.airfoil import solids
from rdd_core.airfoil.metrics import METRICS
from rdd_core.airfoil.points import BAND_METRICS, FIELDS, operating_points
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.views import Designs, Families

_THICKNESS = METRICS["thickness"]


class Wings(Families):
    scaling = (*BAND_METRICS, *BAND_METRICS.values(), "cl_max")
    fields = {
        "span": Field("Place along the span", "m", None, -1e4, 1e4),
        "chord": Field("Chord", "m", None, 0.01, 1e4),
        "sweep": Field("Nose aft by", "m", None, -1e4, 1e4, "Else the quarter chords are in line"),
        "twist": Field("Twist, nose up", "°", 0, -90, 90),
        "reynolds": replace(FIELDS["reynolds"], default=None),
        "thickness": Field(_THICKNESS.label, _THICKNESS.unit, None, 0.005, _THICKNESS.high),
    }

    def briefs(self, brief: Brief, stations: Sequence[Mapping[str, float]]) -> list[Brief]:
        if not {"span", "chord"} <= stations[0].keys():
            raise InputError("A family needs the span and the chord of each station, in metres.")
        if any(inner["span"] >= outer["span"] for inner, outer in itertools.pairwise(stations)):
            raise InputError("The span must rise from each station to the next.")
        return [_at_station(brief, station, stations[0]["chord"]) for station in stations]

    def loft(self, designs: Designs, stations: Sequence[Mapping[str, float]]) -> dict[str, bytes]:
        ribs = [
            solids.Rib(
                section,
                at["chord"],
                at["span"],
                at.get("sweep", (stations[0]["chord"] - at["chord"]) / 4),
                at["twist"],
            )
            for section, at in zip(designs.parameters, stations, strict=True)
        ]
        return {"wing.step": solids.step_bytes(ribs, "wing")}


def _at_station(brief: Brief, station: Mapping[str, float], root_chord: float) -> Brief:
    """The first point takes the station's Reynolds number, and the others keep their ratio to it.

    With none given, the brief's are the root's, and they change in proportion to the chord.
    """
    flows = [point.flow for point in operating_points(brief)]
    scale = station["chord"] / root_chord
    scale = station["reynolds"] / flows[0].reynolds if "reynolds" in station else scale
    points = [point.model_dump() for point in brief.points]
    for point, flow in zip(points, flows, strict=True):
        name = "reynolds_sqrt_cl" if "reynolds_sqrt_cl" in point else "reynolds"
        point[name] = round(scale * point.get(name, flow.reynolds))
    if "thickness" not in station:
        return brief.changed(points=points)
    return brief.changed(
        points=points,
        targets=brief.targets | {"thickness": station["thickness"]},
        limits=[limit for limit in brief.limits if limit.metric != "thickness"],
    )
