"""The panel method as the verifier of any domain of hulls."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain.parts import Verification, Verifier
from rdd_core.errors import InputError
from rdd_core.fields import Metric
from rdd_core.hydro.conditions import Service, design_speeds
from rdd_core.hydro.resistance import SOLVER
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel

_force = partial(Metric, unit="N", per_point=True, solved=True, margin=0.01, relative=True)
FLOW_METRICS = {
    "resistance": _force("Resistance"),
    "wave_resistance": _force("Wave resistance"),
    "friction_resistance": _force("Friction resistance"),
    "power": _force("Effective power", unit="W"),
    "delivered_power": _force("Delivered power", unit="W"),
}

_SECONDS = 0.8  # for one hull at one speed


class PanelVerifier(Verifier):
    """Tows the hulls that a domain's designs stand for."""

    name = SOLVER

    def __init__(self, vessel: Callable[[NDArray, Brief], Vessel]) -> None:
        """`vessel` floats a (d,) design under a brief, and may refuse with an `InputError`."""
        self._vessel = vessel

    def covers(self, wanted: Collection[str]) -> bool:
        return any(name in FLOW_METRICS for name in wanted)

    def cost(self, brief: Brief, wanted: Collection[str]) -> float:
        return _SECONDS * len(brief.points)

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        service, failures, jobs = Service.of(brief.settings), [""] * len(x), {}
        for row, design in enumerate(x.cpu().double().numpy()):
            try:
                vessel = self._vessel(design, brief)
                jobs[row] = vessel, design_speeds(vessel, brief)
            except InputError as error:
                failures[row] = str(error)
        table = np.full((4, len(x), len(brief.points)), np.nan)
        for row, flows in zip(jobs, tow(list(jobs.values()), service), strict=True):
            failures[row] = next((flow.failure for flow in flows if flow.failure), "")
            if not failures[row]:
                table[:, row] = np.transpose(
                    [(f.speed, f.total, f.wave, f.friction) for f in flows]
                )
        found = service.figures(*table)
        return Verification({name: torch.tensor(v).float() for name, v in found.items()}, failures)
