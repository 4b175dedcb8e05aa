"""Ship hulls as a `Domain`."""

import math
import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity, datasets, through_numpy
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import Verifier
from rdd_core.fields import Metric
from rdd_core.hull import dataset, estimate, metrics
from rdd_core.hull.briefs import DEFAULT_BRIEF, HullRules, own_length
from rdd_core.hull.compiling import compile_kernels
from rdd_core.hull.form import half_breadths
from rdd_core.hull.metrics import METRICS
from rdd_core.hull.parameters import BC, BC_TRANS, BD, DD, LABELS, LOA
from rdd_core.hull.proportions import dimensions
from rdd_core.hull.repair import repair
from rdd_core.hull.short_form import FORM
from rdd_core.hull.training import HullTraining
from rdd_core.hydro.verification import PanelVerifier
from rdd_core.runtime.progress import OnProgress, part, silent

if TYPE_CHECKING:
    from rdd_core.views import Views

_STATIONS, _WATERLINES = (np.arange(20) + 0.5) / 20, (np.arange(8) + 0.5) / 8


class Hulls(Domain):
    name = "hull"
    title = "Ship-D hulls"
    parameters = LABELS
    metrics = METRICS
    solvers = dict.fromkeys(Fidelity, estimate.NAME)
    reported = (
        "resistance",
        "delivered_power",
        "displacement",
        "volume",
        "block_coefficient",
        "length",
        "beam",
        "depth",
        "draft",
        "gm",
    )
    distinct = 0.02
    distance = Metric(
        "RMS offset distance from the start", "half-beams", margin=0.01, relative=True
    )
    rules = HullRules()
    form = FORM
    training = HullTraining()
    caveat = (
        "Only the figures that name the panel method are checked by towing tanks. Compare "
        "resistances only at equal displacement."
    )

    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self._preparing = threading.Lock()

    def default_brief(self) -> Brief:
        return DEFAULT_BRIEF

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        with self._preparing:
            if self._dataset is None:
                compile_kernels(part(on_progress, 0, 0.75))
                self._dataset = datasets.cached(
                    self.name, lambda: dataset.build(DEFAULT_BRIEF, part(on_progress, 0.75, 1))
                )
        return self._dataset

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        return through_numpy(lambda v: metrics.measure(v, brief, wanted, fidelity), x)

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        seconds = 8e-5 if "resistance_sum" in wanted else 3.5e-5 + 1.5e-5 * len(brief.points)
        if metrics.STABILITY.intersection(wanted):
            seconds += 3e-4
        return 40 * seconds if fidelity is Fidelity.FINAL else seconds + 3e-5

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return through_numpy(lambda v: {"v": _sized(v, brief)}, x)["v"]

    def signature(self, x: Tensor) -> Tensor:
        return through_numpy(lambda v: {"offsets": _signature(v)}, x)["offsets"]

    @property
    def verifier(self) -> Verifier:
        return PanelVerifier(metrics.vessel)

    def views(self) -> "Views":
        from rdd_core.hull.views import HullViews

        return HullViews()


@np.errstate(all="ignore")
def _sized(v: NDArray, brief: Brief) -> NDArray:
    """The hulls repaired, and stretched to the brief's length, beam and depth.

    Repair can move the bulbs and the widest point, and stretching can call for more repair, so
    they alternate.
    """
    targets, v = brief.targets, repair(v)
    v[:, LOA] = own_length(brief)
    for _ in range(2 if targets.keys() & {"length", "beam", "depth"} else 0):
        length, beam, _ = dimensions(v)
        longer = np.nan_to_num(targets.get("length", length) / length, nan=1)
        v[:, LOA] *= longer
        if "beam" in targets:
            wider = np.nan_to_num(targets["beam"] / (beam * longer), nan=1)
            v[:, [BD, BC, BC_TRANS]] *= wider[:, None]
        if "depth" in targets:
            v[:, DD] = targets["depth"] / v[:, LOA]
        v = repair(v)
    return v


@np.errstate(all="ignore")
def _signature(v: NDArray) -> NDArray:
    """Offsets over the half-beam, on a grid that stretches with the hull; and that stretch."""
    length = v[:, [LOA]]
    y = half_breadths(v, length * _STATIONS, length * v[:, [DD]] * _WATERLINES)
    offsets = y.reshape(len(v), _STATIONS.size * _WATERLINES.size) / (length * v[:, [BD]] / 2)
    return np.hstack([offsets / math.sqrt(offsets.shape[1]), 0.5 * np.log(v[:, [BD, DD]])])
