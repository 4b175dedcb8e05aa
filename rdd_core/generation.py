"""Guided sampling of designs for a brief."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from rdd_core.baseline import Baseline
from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import Guidance, Predictor, Reward, sample
from rdd_core.domain import Fidelity
from rdd_core.problem import Problem
from rdd_core.progress import Progress, Report, silent

if TYPE_CHECKING:
    from rdd_core.surrogate import Surrogate


@dataclass(frozen=True)
class Setup:
    """What sampling and searching start from. `record` says where each part came from."""

    baseline: Baseline
    model: Model
    surrogate: "Surrogate | None"
    generator: torch.Generator
    record: dict[str, Any]

    @property
    def problem(self) -> Problem:
        return self.baseline.problem

    @property
    def conditions(self) -> dict[str, float]:
        return self.problem.domain.conditions(self.problem.brief)

    def decode(self, z: Tensor) -> Tensor:
        """The model's vectors as conformed designs."""
        return self.problem.conform(self.model.codec.decode(z))

    def guide(self) -> Reward:
        """The reward of the model's vectors, by the surrogate or else the quickest physics."""
        reward = self.baseline.reward.by(
            self.surrogate.measure if self.surrogate else Fidelity.DRAFT
        )
        return lambda z: reward(self.model.codec.decode(z))


def sampled(
    setup: Setup,
    count: int,
    candidates: int,
    temperature: float = 0.0,
    guidance_scale: float = 1.0,
    report: Report = silent,
) -> Tensor:
    """(count, d) conformed designs: fresh, or re-noised from the brief's starting design."""
    model = setup.model
    predict = model.predictor(setup.conditions, guidance_scale)
    origin, start = torch.zeros(1, model.codec.size, device=model.device), 1.0
    if setup.problem.brief.start:
        origin = _encoded_start(setup)
        start = _reach(setup, predict, origin)
    z = sample(
        predict,
        model.schedule,
        origin.expand(count, -1),
        setup.generator,
        Guidance(setup.guide(), candidates, temperature),
        start,
        lambda done: report(Progress(done, "Sampling")),
    )
    return setup.decode(z)


def start_fit(setup: Setup) -> float:
    """The distance from the starting design to its image in the model's own terms."""
    return _from_start(setup, _encoded_start(setup)).item()


def _encoded_start(setup: Setup) -> Tensor:
    return setup.model.codec.encode(setup.problem.start(setup.model.device), setup.generator)


def _from_start(setup: Setup, z: Tensor) -> Tensor:
    signature = setup.problem.domain.signature
    return (signature(setup.decode(z)) - signature(setup.problem.start(z.device))).norm(dim=1)


def _reach(setup: Setup, predict: Predictor, origin: Tensor) -> float:
    """The most noise from which unguided samples usually stay within the distance allowed."""
    assert setup.problem.brief.start
    for start in (0.6, 0.5, 0.4, 0.3, 0.2):
        z = sample(
            predict, setup.model.schedule, origin.expand(32, -1), setup.generator, None, start
        )
        if _from_start(setup, z).nanmedian() <= setup.problem.brief.start.distance:
            return start
    return 0.12
