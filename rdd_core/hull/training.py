"""How the hull model is trained."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.diffusion import codec
from rdd_core.domain import through_numpy
from rdd_core.domain.parts import Recipe, Training
from rdd_core.hull.briefs import SIZES, own_length
from rdd_core.hull.features import features
from rdd_core.hull.hydrostatics import FAST, hydrostatics
from rdd_core.hull.proportions import dimensions
from rdd_core.hydro.conditions import Service

# The model's `block_coefficient` is the share of length overall × beam × draft that a hull fills.
# A ship-like waterline spans about this much of that length × beam.
_WATERLINE_SHARE = 0.93


class HullTraining(Training):
    recipes = {"mlp": Recipe(codec.quantiles, steps=30_000)}
    context = ("draft_ratio",)

    def examples(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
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

    def conditioning(self, brief: Brief) -> dict[str, float]:
        size = dict.fromkeys(SIZES, math.nan) | {"length": own_length(brief)} | brief.targets
        ratio = (
            size["draft"] / size["depth"]
            if "draft" in brief.targets
            else size.get("draft_ratio", 0.5)
        )
        tonnes_a_cubic_metre = Service.of(brief.settings).water.density / 1000
        volume = brief.targets.get("volume", size["displacement"] / tonnes_a_cubic_metre)
        block = volume / (size["length"] * size["beam"] * size["depth"] * ratio)
        if "block_coefficient" in brief.targets:
            block = _WATERLINE_SHARE * brief.targets["block_coefficient"]
        given = {
            "beam_ratio": size["beam"] / size["length"],
            "depth_ratio": size["depth"] / size["length"],
            "block_coefficient": block,
        }
        given = {name: value for name, value in given.items() if math.isfinite(value)}
        return given and given | {"draft_ratio": ratio if math.isfinite(ratio) else 0.5}

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        return through_numpy(features, x)
