"""Airfoils as a `Domain`."""

import functools
import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil import aerodynamics, conditioning, dataset, geometry, xfoil
from rdd_core.airfoil.metrics import METRICS
from rdd_core.brief import Brief, Limit, Objective, Point
from rdd_core.diffusion import codec
from rdd_core.diffusion.schedule import Schedule
from rdd_core.domain import Dataset, Domain, Fidelity, Field, Metric, Recipe, Verification, filled
from rdd_core.runtime import dataset_cache
from rdd_core.runtime.progress import Progress, Report, silent

if TYPE_CHECKING:
    from rdd_core.views import Views

_SIGNATURE_STATIONS = tuple((np.arange(20) + 0.5) / 20)
_FEATURE_STATIONS = (0.01, 0.03, 0.08, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)


def _ordinate_codec(x: Tensor) -> codec.Codec:
    """The U-Net's two channels: ordinates at 100 shared stations a side."""
    return codec.stations(x, torch.tensor(geometry.basis(geometry.cosine_stations(100))).flatten(1))


class Airfoils(Domain):
    name = "airfoil"
    title = "Airfoils"
    parameters = geometry.PARAMETERS
    metrics = METRICS
    solvers = {
        level: f"NeuralFoil {'+'.join(sizes)}" for level, sizes in aerodynamics.NETWORKS.items()
    }
    point_fields = aerodynamics.FIELDS
    target_fields = {
        "cl": Field("Lift coefficient", "", 0.8, -0.5, 2.5),
        "cd": Field("Drag coefficient", "", 0.006, 0.003, 0.03),
        "cm": Field("Moment coefficient", "", -0.08, -0.35, 0.1),
        "thickness": Field("Thickness", "c", 0.12, 0.02, 0.4),
        "camber": Field("Camber", "c", 0.03, -0.02, 0.12),
    }
    validity = (Limit(metric="fullness", min=0), Limit(metric="lift_error", max=0.01))
    reported = ("ld", "cl", "cd", "cm", "angle", "confidence", "thickness", "camber")
    recipes = {
        "mlp": Recipe(codec.whitening, steps=40_000),
        "unet": Recipe(_ordinate_codec, Schedule(steps=48, stretch=1.6), steps=20_000, batch=128),
    }
    context = conditioning.CONTEXT
    distinct = 0.0025
    distance = Metric("RMS ordinate distance from the start", "c", margin=0.01, relative=True)
    caveat = "NeuralFoil is an estimate of XFOIL; trust it less where its confidence is low."

    def default_brief(self) -> Brief:
        return Brief(
            domain=self.name,
            points=(Point(),),
            objectives=(Objective(metric="ld", goal="maximize"),),
            limits=(  # what can be built, and what the solvers can judge
                Limit(metric="fullness", min=0.03),
                Limit(metric="nose_radius", min=0.002),
                Limit(metric="te_wedge", min=2),
                Limit(metric="confidence", min=0.8),
            ),
        )

    def check(self, brief: Brief) -> None:
        filled(self.setting_fields, brief.settings, "the settings")
        filled({"thickness": Field("", low=0.005, high=0.7)}, _thickness(brief), "the targets")
        aerodynamics.operating_points(brief.points)

    @functools.cached_property
    def _dataset(self) -> Dataset:
        def build() -> Dataset:
            source = dataset.library()
            x, families = dataset.augmented(source.sections, dataset.SIZE, np.random.default_rng(0))
            found = self.evaluate(
                torch.tensor(x), self.default_brief(), self.reported, Fidelity.FINAL
            )
            labels = {
                name: found[name].flatten().numpy() for name in self.reported if name != "angle"
            }
            note = f"Labels: {self.solvers[Fidelity.FINAL]}, at 0° and Re 1.8 million."
            return Dataset(x, families, labels, (*dataset.notes(source), note))

        return dataset_cache.cached(self.name, build)

    def dataset(self, report: Report = silent) -> Dataset:
        report(Progress(0, "Reading, blending and labelling the UIUC sections"))
        return self._dataset

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        found = {}
        if any(name in METRICS and METRICS[name].solved for name in wanted):
            points = aerodynamics.operating_points(brief.points)
            found = aerodynamics.at_points(x, points, wanted, fidelity)
        for name in wanted:
            if name.endswith("_reversals") and fidelity is not Fidelity.FINAL:
                found[name] = geometry.reversals(x, int(name.startswith("lower")), graded=True)
            elif name in geometry.MEASURES:
                found[name] = geometry.MEASURES[name](x)
            elif name.startswith("thickness@"):
                found[name] = geometry.thickness_at(x, float(name.partition("@")[2]))
        return found

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        return 5e-6 + aerodynamics.cost(
            aerodynamics.operating_points(brief.points), wanted, fidelity
        )

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        opened = dataset.with_open_tail(x)
        if any(name != "te_gap" for name in brief.locked):
            return x  # both changes would move locked weights
        thickness = _thickness(brief)
        return geometry.with_thickness(opened, **thickness) if thickness else opened

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Its thickness and trailing-edge gap; and at each point set by an angle, its lift."""
        found = self.evaluate(design, brief, ("cl", "thickness"), Fidelity.FINAL)
        points = [point.model_dump() for point in brief.points]
        for point, lift in zip(points, found["cl"][0].tolist(), strict=True):
            if "cl" not in point and "angle_of" not in point:
                point.pop("angle", None)
                point["cl"] = round(lift, 4)
        goals = brief.objectives
        if goals == self.default_brief().objectives:  # the same at equal lift, unless that is 0
            goals = (Objective(metric="cd", goal="minimize"),)
        return brief.changed(
            points=points,
            objectives=goals,
            targets={"thickness": round(found["thickness"].item(), 5)} | brief.targets,
            locked={"te_gap": round(design[0, geometry.GAP].item(), 6)} | brief.locked,
        )

    def signature(self, x: Tensor) -> Tensor:
        ordinates = x @ geometry.ordinate_matrix(_SIGNATURE_STATIONS, x.device).to(x.dtype)
        return ordinates / math.sqrt(ordinates.shape[1])

    def training_conditions(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        return conditioning.for_training(x, seed)

    def conditions(self, brief: Brief) -> dict[str, float]:
        return conditioning.for_targets(brief.targets, aerodynamics.operating_points(brief.points))

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        features = super().features(x, brief) | {"zero_lift_angle": geometry.zero_lift_angle(x)}
        for name in ("thickness", "camber", "te_angle"):
            features[name] = geometry.MEASURES[name](x)
        upper, lower = (x @ geometry.ordinate_matrix(_FEATURE_STATIONS, x.device)).T.chunk(2)
        for station, top, bottom in zip(_FEATURE_STATIONS, upper, lower, strict=True):
            features |= {f"upper@{station}": top, f"lower@{station}": bottom}
            features[f"camber@{station}"] = (top + bottom) / 2
        return features

    def verifier(self) -> str | None:
        return xfoil.NAME if xfoil.installed() else None

    def verification_cost(self, brief: Brief, wanted: Collection[str]) -> float:
        return len(brief.points) * (1.5 if "cl_max" in wanted else 0.16)

    def verify(self, x: Tensor, brief: Brief, wanted: Collection[str]) -> Verification:
        from rdd_core.airfoil.verification import verify

        return verify(x.cpu().numpy(), aerodynamics.operating_points(brief.points), wanted)

    def views(self) -> "Views":
        from rdd_core.airfoil.views import AirfoilViews

        return AirfoilViews(self)


def _thickness(brief: Brief) -> dict[str, float]:
    return {name: value for name, value in brief.targets.items() if name == "thickness"}
