"""How the model of winners reads a ship's brief, and the data that it learns from."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.codec import Codec
from rdd_core.diffusion.winners import Statement, WinnerModel
from rdd_core.domain.parts import Recipe, WinnerRecipe, Winners
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.ship import briefs
from rdd_core.ship.designs import PARAMETERS, SHAPE, joined, space_of, usual_frame
from rdd_core.ship.duty import Duty
from rdd_core.ship.winners.statement import as_statement, hull_words, words_of
from rdd_core.ship.winners.survey import BRIEFS_OF_A_HULL, survey

# Few hulls can be solved, and the model would learn each by heart. So a brief's winners also stand
# for some briefs nearby, whose places differ from its own by about this much.
_NEIGHBOURS, _NEIGHBOURHOOD = 12, np.array([0.6, 0.6, 1.0, 0.4, 0.15])
_FURTHEST_PLACE = 1.5
_SPREAD = 0.4  # of an entry of a shape, among all winners
_LIKE_RESISTANCE = {"band_resistance", "resistance", "power", "delivered_power"}


class ShipWinners(WinnerRecipe):
    briefs, steps, batch = 36 * BRIEFS_OF_A_HULL, 500, 48

    def codec(self, designs: Tensor, usual: Recipe) -> Codec:
        """The shape as it is. Winners crowd at its bounds and at 0, which ranks would stretch."""
        kept = torch.eye(len(PARAMETERS))[:, : len(SHAPE)]
        no_knots = torch.empty(len(PARAMETERS), 0)
        return Codec(no_knots, designs.mean(0), kept / _SPREAD, _SPREAD * kept.T.contiguous())

    def describe(self, brief: Brief, bounds: Sequence[tuple[str, int, float]]) -> Statement:
        if brief.start:
            return as_statement([{"start": 1}])
        space = space_of(briefs.frame_of(brief))
        duty = Duty.of(brief, space)
        aims = {(split_place(each.metric).name, each.goal) for each in brief.objectives}
        unlearned = {
            "other_objective": not aims <= {(name, "minimize") for name in _LIKE_RESISTANCE},
            "free_volume": briefs.frees_volume(brief),
            "more_points": len(duty.loadings) > 1,
        }
        words = words_of(space, duty, bounds)
        return as_statement([words | {name: 1 for name, is_so in unlearned.items() if is_so}])

    def solve(
        self,
        count: int,
        seed: int,
        device: torch.device,
        on_progress: OnProgress,
        earlier: WinnerModel | None,
    ) -> Winners:
        rng, hulls = np.random.default_rng(seed), math.ceil(count / BRIEFS_OF_A_HULL)
        told, designs = [], []
        for number, solved in enumerate(itertools.islice(survey(seed), hulls), 1):
            on_progress(Progress(number / hulls, "Solving random briefs"))
            frame = usual_frame(solved.kind)
            for limits, shapes in zip(solved.limits, solved.shapes, strict=True):
                places = rng.normal(solved.place, _NEIGHBOURHOOD, (_NEIGHBOURS, len(solved.place)))
                places = np.clip(places, -_FURTHEST_PLACE, _FURTHEST_PLACE)
                told += [hull_words(solved.kind, place) | limits for place in places]
                designs += [joined(shapes, frame)] * _NEIGHBOURS
        note = (
            f"Those are {_NEIGHBOURS} neighbours of each of {hulls * BRIEFS_OF_A_HULL} briefs, for "
            f"{hulls} hulls, that were solved by the linearised panel method and share its winners."
        )
        return Winners(as_statement(told), torch.tensor(np.array(designs)).float(), note)
