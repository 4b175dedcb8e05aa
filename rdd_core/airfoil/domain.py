"""Airfoils as a `Domain`."""

import functools
import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil import aerodynamics, dataset, fairing, geometry, improving, xfoil
from rdd_core.airfoil.metrics import METRICS
from rdd_core.airfoil.points import operating_points
from rdd_core.airfoil.rules import DEFAULT_BRIEF, AirfoilRules
from rdd_core.airfoil.short_form import FORM
from rdd_core.airfoil.training import AirfoilTraining
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity, datasets
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import Verifier
from rdd_core.fields import Metric
from rdd_core.runtime.progress import OnProgress, Progress, silent

if TYPE_CHECKING:
    from rdd_core.views import Views

_SIGNATURE_STATIONS = tuple((np.arange(20) + 0.5) / 20)


class Airfoils(Domain):
    name = "airfoil"
    title = "Airfoils"
    parameters = geometry.PARAMETERS
    metrics = METRICS
    solvers = {
        level: f"NeuralFoil {'+'.join(sizes)}" for level, sizes in aerodynamics.NETWORKS.items()
    }
    reported = ("ld", "cl", "cd", "cm", "angle", "confidence", "thickness", "camber")
    distinct = 0.0025
    distance = Metric("RMS ordinate distance from the start", "c", margin=0.01, relative=True)
    rules = AirfoilRules()
    form = FORM
    training = AirfoilTraining()
    caveat = "NeuralFoil is an estimate of XFOIL; trust it less where its confidence is low."

    def default_brief(self) -> Brief:
        return DEFAULT_BRIEF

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

        return datasets.cached(self.name, build, ("aerosandbox", "neuralfoil"))

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        on_progress(Progress(0, "Reading, blending and labelling the UIUC sections"))
        return self._dataset

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        found = {}
        if any(name in METRICS and METRICS[name].solved for name in wanted):
            points, changes = operating_points(brief), improving.CHANGES.keys() & wanted
            solved = improving.with_start_last(x, brief) if changes and brief.start else x
            found = aerodynamics.at_points(solved, points, improving.needed(wanted), fidelity)
            if changes and brief.start:
                found = improving.against_last(found, changes)
            else:  # with no start, a section is its own
                found |= {name: torch.zeros_like(found["cd"]) for name in changes}
        for name in wanted:
            if name in geometry.REVERSALS and fidelity is not Fidelity.FINAL:
                found[name] = geometry.reversals(x, geometry.REVERSALS.index(name), graded=True)
            elif name in geometry.MEASURES:
                found[name] = geometry.MEASURES[name](x)
            elif split_place(name).name == "thickness":
                found[name] = geometry.thickness_at(x, float(split_place(name).place))
        return found

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        return 5e-6 + aerodynamics.cost(operating_points(brief), improving.needed(wanted), fidelity)

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return fairing.conform(x, brief)

    def signature(self, x: Tensor) -> Tensor:
        ordinates = x @ geometry.ordinate_matrix(_SIGNATURE_STATIONS, x.device).to(x.dtype)
        return ordinates / math.sqrt(ordinates.shape[1])

    @property
    def verifier(self) -> Verifier | None:
        return improving.VerifierBesideStart() if xfoil.installed() else None

    def views(self) -> "Views":
        from rdd_core.airfoil.views import AirfoilViews

        return AirfoilViews(self)
