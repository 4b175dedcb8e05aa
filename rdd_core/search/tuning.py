"""The default fine-tuning: guided samples fill an archive of niches, and the model learns it.

It is still reward-weighted maximum likelihood. Unlike Algorithm 1, it learns from guided samples,
which are far better than the model's own; it weights them by rank; and it replays them from an
archive in which no two are alike, which keeps the model varied.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from rdd_core.diffusion.denoisers import Denoiser
from rdd_core.diffusion.sampling import Guidance, RewardFunction, predictor, sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.diffusion.training import adam, denoising_loss, descend, set_rate
from rdd_core.search.archive import Archive

_LEARNING_RATE = 1e-3
_BATCH = 192


@dataclass(frozen=True)
class Draw:
    """Re-noise `count` archive members to time `start` (1: afresh) and guide them back."""

    start: float
    count: int
    candidates: int


class Tuner:
    """Tunes `denoiser` in place. Sampling is guided by `guide`, or else by the archive's judge."""

    def __init__(
        self,
        denoiser: Denoiser,
        schedule: Schedule,
        conditioning: Tensor,
        archive: Archive,
        generator: torch.Generator,
        guide: RewardFunction | None = None,
    ) -> None:
        self.denoiser, self.schedule, self.conditioning = denoiser, schedule, conditioning
        self.archive, self.generator, self.guide = archive, generator, guide

    @cached_property
    def _optimizer(self) -> torch.optim.Optimizer:
        """Made on first use, as PyTorch then imports modules for seconds."""
        return adam(self.denoiser, _LEARNING_RATE)

    def explore(self, draws: tuple[Draw, ...], effective: float) -> None:
        """Add guided samples to the archive; `effective` is as in `Archive.draw`."""
        predict = predictor(self.denoiser, self.schedule, self.conditioning)
        for draw in draws:
            origins = self.archive.draw(draw.count, effective, self.generator)
            guidance = Guidance(self.guide or self.archive.reward, draw.candidates)
            found = sample(predict, self.schedule, origins, self.generator, guidance, draw.start)
            if self.guide or draw.candidates == 1:
                self.archive.assess(found)
        self.archive.update()

    def learn(self, steps: int, effective: float, batch: int = _BATCH) -> Tensor:
        """Fit the denoiser to the archive's best, and return the mean loss."""
        losses = []
        for step, clean in enumerate(
            self.archive.draw(steps * batch, effective, self.generator).split(batch)
        ):
            set_rate(self._optimizer, _LEARNING_RATE * min(1, 2 * (1 - step / steps)))
            loss = denoising_loss(
                self.denoiser, self.schedule, clean, self.conditioning, self.generator
            )
            losses.append(descend(self._optimizer, loss))
        return torch.stack(losses).mean()
