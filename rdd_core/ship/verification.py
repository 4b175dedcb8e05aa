"""Ships by the panel method, at each point's loading and across its band of speeds."""

from collections.abc import Collection

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.hydro.verification import PanelVerifier
from rdd_core.hydro.vessel import Vessel
from rdd_core.ship import metrics
from rdd_core.ship.briefs import afloat
from rdd_core.ship.designs import SHAPE, Frame, by_frame, space_of
from rdd_core.ship.duty import USUAL_BAND, Duty, Loading, typical_kg

_FORCES = ("resistance", "wave_resistance", "friction_resistance")


def vessel_of(design: NDArray, brief: Brief, name: str = "") -> Vessel:
    """A design at the loading of the brief's first point."""
    frame, point = Frame.of(afloat(design[None], brief)[0]), brief.points[0].conditions
    mesh = space_of(frame).mesh(design[: len(SHAPE)])
    kg = brief.settings.get("kg", typical_kg(frame))
    return Vessel(name, mesh, point.get("draft", frame.draft), point.get("trim", 0.0), kg)


class ShipVerifier(Verifier):
    name = PanelVerifier.name
    _panels = PanelVerifier(vessel_of)

    def covers(self, wanted: Collection[str]) -> bool:
        return any(name in metrics.FLOW for name in wanted)

    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        speeds = 3 if brief.settings.get("band", USUAL_BAND) else 1
        return speeds * self._panels.cost(brief, wanted)

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        found = {name: torch.full((len(x), len(brief.points)), torch.nan) for name in metrics.FLOW}
        failures = np.full(len(x), "Its parameters are not all numbers.", object)
        designs = afloat(x.cpu().double().numpy(), brief)
        for frame, rows in by_frame(designs):
            duty = Duty.of(brief, space_of(frame))
            bands = [_across_band(brief, loading, duty) for loading in duty.loadings]
            tows = [self._panels.verify(torch.tensor(designs[rows]), b, wanted) for b in bands]
            forces = (np.stack([tow.metrics[name] for tow in tows], axis=1) for name in _FORCES)
            for name, values in duty.figures(*forces).items():
                found[name][rows] = torch.tensor(values).float()
            reasons = zip(*(tow.failures for tow in tows), strict=True)
            failures[rows] = [next(filter(None, each), "") for each in reasons]
        return Verification(found, failures.tolist())


def _across_band(brief: Brief, loading: Loading, duty: Duty) -> Brief:
    """The brief with a point for each speed in one loading's band."""
    at_rest = {"draft": loading.draft, "trim": loading.trim}
    speeds = (loading.speed * duty.shares).tolist()
    return brief.changed(
        points=[{"name": str(i), "speed": speed, **at_rest} for i, speed in enumerate(speeds)]
    )
