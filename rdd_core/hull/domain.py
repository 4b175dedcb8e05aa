"""Ship hulls as a `Domain`."""

import math
import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.brief import Brief, Limit, Objective, Point
from rdd_core.diffusion import codec
from rdd_core.domain import Dataset, Domain, Fidelity, Field, Metric, Recipe, filled, through_numpy
from rdd_core.errors import InputError
from rdd_core.hull import dataset, metrics, sampling
from rdd_core.hull.compiling import compile_kernels
from rdd_core.hull.features import features
from rdd_core.hull.form import half_breadths
from rdd_core.hull.hydrostatics import FAST, hydrostatics
from rdd_core.hull.metrics import METRICS, POINT_FIELDS, SETTING_FIELDS
from rdd_core.hull.parameters import BC, BC_TRANS, BD, DD, LABELS, LOA
from rdd_core.hull.proportions import dimensions
from rdd_core.hull.repair import repair
from rdd_core.runtime import dataset_cache
from rdd_core.runtime.progress import Report, part, silent

if TYPE_CHECKING:
    from rdd_core.views import Views

_SIZES = ("length", "beam", "depth", "draft", "volume", "displacement")
_HOLD_DISPLACEMENT = {"volume", "displacement", "volume_ratio", "block_coefficient"}
_STATIONS, _WATERLINES = (np.arange(20) + 0.5) / 20, (np.arange(8) + 0.5) / 8


class Hulls(Domain):
    name = "hull"
    title = "Ship hulls"
    parameters = LABELS
    metrics = METRICS
    solvers = {
        Fidelity.DRAFT: "Michell + ITTC-57, coarse",
        Fidelity.FAST: "Michell + ITTC-57, coarse",
        Fidelity.FINAL: "Michell + ITTC-57, converged",
    }
    point_fields = POINT_FIELDS
    setting_fields = SETTING_FIELDS
    target_fields = {
        "beam": Field("Beam", "m", 1.8, 0.85, 3.3),
        "depth": Field("Depth", "m", 1.2, 0.5, 2.5),
        "draft": Field("Draft", "m", 0.5, 0.15, 1.8),
        "block_coefficient": Field("Block coefficient", "", 0.55, 0.25, 0.9),
    }
    validity = (Limit(metric="violation", max=0), Limit(metric="draft_ratio", max=0.95))
    reported = (
        "displacement",
        "volume",
        "block_coefficient",
        "length",
        "beam",
        "depth",
        "draft",
        "gm",
    )
    recipes = {"mlp": Recipe(codec.quantiles, steps=30_000)}
    # A bow bulb pays only once the forebody is fitted to it. Until then a search would shrink it.
    families = (
        (Limit(metric="bit_BB", min=1), Limit(metric="bulb_section", min=0.03)),
        (Limit(metric="bit_BB", max=0),),
    )
    context = ("draft_ratio",)
    distinct = 0.02
    distance = Metric(
        "RMS offset distance from the start", "half-beams", margin=0.01, relative=True
    )
    caveat = (
        "Thin-ship theory ranks blunt hulls but overstates their drag: these are no powering "
        "estimates. Compare resistances only at equal displacement."
    )

    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self._preparing = threading.Lock()

    def default_brief(self) -> Brief:
        return Brief(
            domain=self.name,
            points=(Point.model_validate({"froude": 0.25}),),
            objectives=(Objective(metric="resistance", goal="minimize"),),
            limits=(  # ship-like
                Limit(metric="deck_ratio", min=sampling.MIN_DECK_LENGTH),
                Limit(metric="bulb_width", max=sampling.MAX_BULB_WIDTH),
                Limit(metric="undercut", max=sampling.MAX_UNDERCUT),
                Limit(metric="overhang", max=0.25),
                Limit(metric="ledge", max=0.01),
                Limit(metric="stem_knuckle", max=10),
                Limit(metric="stern_clearance", min=0.5),
                Limit(metric="bulb_bluntness", max=0.05),
                Limit(metric="bulb_length", max=0.06),
                Limit(metric="bulb_section", max=0.1),
                Limit(metric="waterline_ratio", min=0.95),
                Limit(metric="lcb", min=0.47, max=0.55),
                Limit(metric="gm", min=0.15),
            ),
        )

    def complete(self, brief: Brief) -> Brief:
        """Least resistance with no displacement held is won by a fin, so one is held by default."""
        whole = super().complete(brief)
        named = [limit.metric for limit in whole.limits] + [o.metric for o in whole.objectives]
        named += whole.targets
        held = _HOLD_DISPLACEMENT & {name.partition("@")[0] for name in named}
        if held or not brief.default_limits or not whole.objectives:
            return whole
        return whole.changed(limits=[*whole.limits, Limit(metric="volume_ratio", min=0.003)])

    def check(self, brief: Brief) -> None:
        super().check(brief)
        if {tuple(p.conditions) for p in brief.points} not in ({("speed",)}, {("froude",)}):
            raise InputError("Give every operating point a speed, or every one a froude; not both.")
        sizes = {name: value for name, value in brief.targets.items() if name in _SIZES}
        filled(dict.fromkeys(_SIZES, Field("", low=1e-6, high=1e7)), sizes, "the targets")
        if sizes.get("draft", 0) >= sizes.get("depth", math.inf):
            raise InputError(f"The draft, {sizes['draft']:g} m, must be less than the depth.")

    def dataset(self, report: Report = silent) -> Dataset:
        with self._preparing:
            if self._dataset is None:
                compile_kernels(part(report, 0, 0.75))
                labelling = self.default_brief(), self.solvers[Fidelity.FAST]
                self._dataset = dataset_cache.cached(
                    self.name, lambda: dataset.build(*labelling, part(report, 0.75, 1))
                )
        return self._dataset

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        return through_numpy(lambda v: metrics.measure(v, brief, wanted, fidelity), x)

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        seconds = 8e-5 if "resistance_sum" in wanted else 3e-5 + 1e-5 * len(brief.points)
        seconds += 3e-4 * bool(metrics.STABILITY.intersection(wanted))
        return 40 * seconds if fidelity is Fidelity.FINAL else seconds + 3e-5

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return through_numpy(lambda v: {"v": _sized(v, brief)}, x)["v"]

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Its length, beam, depth and volume, at the brief's draft or else at half its depth."""
        sizes = ("length", "beam", "depth", "draft", "volume")
        ratio = brief.targets.get("draft_ratio", 0.5)
        if "draft" in brief.targets and "depth" in brief.targets:
            ratio = brief.targets["draft"] / brief.targets["depth"]
        elif "draft" in brief.targets:
            ratio = brief.targets["draft"] / (design[0, DD] * design[0, LOA]).item()
        found = self.evaluate(
            design, brief.changed(targets={"draft_ratio": ratio}), sizes, Fidelity.FINAL
        )
        others = {
            k: v for k, v in brief.targets.items() if k not in {*_HOLD_DISPLACEMENT, "draft_ratio"}
        }
        return brief.changed(
            targets=others | {name: float(f"{found[name].item():.6g}") for name in sizes},
            limits=[limit for limit in brief.limits if limit.metric != "volume_ratio"],
        )

    def signature(self, x: Tensor) -> Tensor:
        return through_numpy(lambda v: {"offsets": _signature(v)}, x)["offsets"]

    def training_conditions(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        """Each hull at three random drafts."""

        def at_random_drafts(v: NDArray) -> dict[str, NDArray]:
            ratios = np.random.default_rng(seed).uniform(0.15, 0.8, (len(v), 1))
            (length, beam, depth), afloat = dimensions(v), hydrostatics(v, ratios, FAST)
            return {
                "beam_ratio": beam / length,
                "depth_ratio": depth / length,
                "block_coefficient": (afloat.volume / afloat.draft)[:, 0] / (length * beam),
                "draft_ratio": ratios[:, 0],
            }

        rows = torch.arange(len(x), device=x.device).repeat(3)
        return rows, through_numpy(at_random_drafts, x[rows])

    def conditions(self, brief: Brief) -> dict[str, float]:
        size = dict.fromkeys(_SIZES, math.nan) | {"length": _own_length(brief)} | brief.targets
        ratio = (
            size["draft"] / size["depth"]
            if "draft" in brief.targets
            else size.get("draft_ratio", 0.5)
        )
        tonnes_a_cubic_metre = metrics.water(brief)["density"] / 1000
        volume = brief.targets.get("volume", size["displacement"] / tonnes_a_cubic_metre)
        block = volume / (size["length"] * size["beam"] * size["depth"] * ratio)
        given = {
            "beam_ratio": size["beam"] / size["length"],
            "depth_ratio": size["depth"] / size["length"],
            "block_coefficient": size.get("block_coefficient", block),
        }
        given = {name: value for name, value in given.items() if math.isfinite(value)}
        return given and given | {"draft_ratio": ratio if math.isfinite(ratio) else 0.5}

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        return super().features(x, brief) | through_numpy(features, x)

    def views(self) -> "Views":
        from rdd_core.hull.views import HullViews

        return HullViews(self)


def _own_length(brief: Brief) -> float:
    """LOA [m] where no length is asked for: a locked one, the starting design's, or Ship-D's."""
    start = brief.start.parameters["LOA"] if brief.start else 10.0
    return float(brief.locked.get("LOA", start))


@np.errstate(all="ignore")
def _sized(v: NDArray, brief: Brief) -> NDArray:
    """The hulls repaired, and stretched to the brief's length, beam and depth.

    Repair can move the bulbs and the widest point, and stretching can call for more repair, so
    they alternate.
    """
    targets, v = brief.targets, repair(v)
    v[:, LOA] = _own_length(brief)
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
