"""How the airfoil models are trained."""

import torch
from torch import Tensor

from rdd_core.airfoil import conditioning, geometry
from rdd_core.airfoil.points import operating_points
from rdd_core.airfoil.winners.recipe import AirfoilWinners
from rdd_core.briefs.places import at_place
from rdd_core.briefs.schema import Brief
from rdd_core.diffusion import codec
from rdd_core.diffusion.schedule import Schedule
from rdd_core.domain.parts import Recipe, Training

_FEATURE_STATIONS = (0.01, 0.03, 0.08, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)


def _ordinate_codec(x: Tensor) -> codec.Codec:
    """The U-Net's two channels: ordinates at 100 shared stations a side."""
    return codec.stations(x, torch.tensor(geometry.basis(geometry.cosine_stations(100))).flatten(1))


class AirfoilTraining(Training):
    recipes = {
        "mlp": Recipe(codec.whitening, steps=40_000),
        "unet": Recipe(_ordinate_codec, Schedule(steps=48, stretch=1.6), steps=20_000, batch=128),
    }
    context = conditioning.CONTEXT
    winners = AirfoilWinners()

    def examples(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        return conditioning.for_training(x, seed)

    def conditioning(self, brief: Brief) -> dict[str, float]:
        return conditioning.for_targets(brief.targets, operating_points(brief))

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        features = {"zero_lift_angle": geometry.zero_lift_angle(x)}
        for name in ("thickness", "camber", "te_angle"):
            features[name] = geometry.MEASURES[name](x)
        upper, lower = (x @ geometry.ordinate_matrix(_FEATURE_STATIONS, x.device)).T.chunk(2)
        for station, top, bottom in zip(_FEATURE_STATIONS, upper, lower, strict=True):
            features |= {at_place("upper", station): top, at_place("lower", station): bottom}
            features[at_place("camber", station)] = (top + bottom) / 2
        return features
