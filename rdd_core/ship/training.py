"""How the models of ships are trained."""

from dataclasses import replace

import torch
from torch import Tensor

from rdd_core.diffusion import codec
from rdd_core.domain.parts import Recipe, Training
from rdd_core.ship.designs import (
    PARAMETERS,
    SHAPE,
)
from rdd_core.ship.winners.recipe import ShipWinners


def _shapes_only(x: Tensor) -> codec.Codec:
    """Only the shape diffuses. The frame comes from the brief."""
    whole = codec.quantiles(x)
    kept = torch.eye(len(PARAMETERS))[:, : len(SHAPE)]
    return replace(whole, forward=kept.clone(), backward=kept.T.clone())


class ShipTraining(Training):
    recipes = {"mlp": Recipe(_shapes_only, steps=6000)}
    winners = ShipWinners()
