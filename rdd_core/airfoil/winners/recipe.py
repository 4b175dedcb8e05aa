"""The airfoils' `WinnerRecipe`."""

from collections.abc import Sequence

import numpy as np
import torch

from rdd_core.airfoil import dataset
from rdd_core.airfoil.winners import random_briefs, solving, statement
from rdd_core.briefs.schema import Brief
from rdd_core.diffusion import codec
from rdd_core.diffusion.winners import Statement, WinnerModel
from rdd_core.domain.parts import WinnerRecipe, Winners
from rdd_core.runtime.chunks import rows_at_once, within_memory
from rdd_core.runtime.progress import OnProgress, Progress

_BRIEFS_AT_ONCE = 160  # on a CPU


class AirfoilWinners(WinnerRecipe):
    briefs, steps, batch = 8400, 4900, 192
    rounds = (3 / 35, 5 / 35, 10 / 35, 17 / 35)

    def describe(self, brief: Brief, bounds: Sequence[tuple[str, int, float]]) -> Statement:
        return statement.describe(brief, bounds)

    @within_memory
    def solve(
        self,
        count: int,
        seed: int,
        device: torch.device,
        on_progress: OnProgress,
        earlier: WinnerModel | None,
    ) -> Winners:
        parents = dataset.library().sections
        sections = dataset.augmented(parents, dataset.SIZE, np.random.default_rng(seed))[0]
        blends = torch.tensor(sections[len(parents) :]).float()  # so no named section is a start
        coordinates = codec.whitening(blends).to(device)
        generator, size = torch.Generator().manual_seed(seed), rows_at_once(device, _BRIEFS_AT_ONCE)
        tables, designs = [], []
        for done in range(0, count, size):
            on_progress(Progress(done / count, "Solving random briefs"))
            briefs = random_briefs.draw(min(size, count - done), blends, generator)
            table, winners = solving.solve(briefs, coordinates, earlier, generator)
            tables.append(table)
            designs.append(winners)
        whole = {name: torch.cat([table[name] for table in tables]) for name in tables[0]}
        note = "They were found by gradient descent through NeuralFoil."
        return Winners(whole, torch.cat(designs), note)
