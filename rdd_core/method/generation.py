"""Guided sampling of designs for a brief."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import Guidance, Predictor, Reward, sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.domain import Fidelity
from rdd_core.problems.baseline import Baseline
from rdd_core.problems.problem import Problem
from rdd_core.runtime.progress import Progress, Report, part, silent
from rdd_core.search.standing import Standing

if TYPE_CHECKING:
    from rdd_core.surrogate import Surrogate

_TOUCH_UP = 0.2  # the time to which finished samples are noised for a last, finer guidance
_MENDS, _MENDING = 3, 0.1  # how often a sample that misses the brief is noised again, and how far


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

    def standing(self, z: Tensor, fidelity: Fidelity) -> Standing:
        """That of the model's vectors, by the surrogate or else by the physics."""
        reward = self.baseline.reward.by(self.surrogate.measure if self.surrogate else fidelity)
        return reward.standing(reward.measure(self.decode(z)))

    def guide(self, fidelity: Fidelity = Fidelity.DRAFT) -> Reward:
        return lambda z: self.standing(z, fidelity).reward()


def sampled(
    setup: Setup,
    count: int,
    candidates: int,
    temperature: float = 0.0,
    guidance_scale: float = 1.0,
    report: Report = silent,
) -> Tensor:
    """(count, d) conformed designs: fresh, or re-noised from the brief's starting design."""
    model, problem = setup.model, setup.problem
    predict, schedule = model.predictor(setup.conditions, guidance_scale), schedule_of(model)

    def guided(z: Tensor, start: float, fidelity: Fidelity, stage: Report = silent) -> Tensor:
        guidance = Guidance(setup.guide(fidelity), candidates, temperature)
        return sample(predict, schedule, z, setup.generator, guidance, start, partial(_tell, stage))

    origin, start = torch.zeros(1, model.codec.size, device=model.device), 1.0
    if problem.brief.start:
        origin = _encoded_start(setup)
        start = _reach(setup, predict, origin)
    passes = [(start, Fidelity.DRAFT)]
    if candidates > 1 and any(problem.metric(name).solved for name in problem.brief.targets):
        # The draft solver's own error is about as large as a target's tolerance.
        passes.append((_TOUCH_UP, Fidelity.FAST))
    z = origin.expand(count, -1)
    for index, (start, fidelity) in enumerate(passes):
        stage = part(report, index / len(passes), (index + 1) / len(passes))
        z = guided(z, start, fidelity, stage)
    if candidates > 1 and (problem.brief.targets or problem.brief.start):
        again = partial(guided, start=_MENDING, fidelity=fidelity, stage=part(report, 1, 1))
        _mend(z, again, partial(setup.standing, fidelity=fidelity))
    return setup.decode(z)


def _mend(
    z: Tensor, again: Callable[[Tensor], Tensor], judge: Callable[[Tensor], Standing]
) -> None:
    """Sample the rows that break a limit `again`, and keep the better of each pair, in place.

    A target is a narrow band, which the noise of the last steps often carries a sample out of.
    """
    standing = judge(z)
    rewards, broken = standing.reward(), standing.broken
    for _ in range(_MENDS):
        if not len(rows := broken.nonzero()[:, 0]):
            break
        tried = again(z[rows])
        standing = judge(tried)
        better = standing.reward() > rewards[rows]
        rows = rows[better]
        z[rows], rewards[rows] = tried[better], standing.reward()[better]
        broken[rows] = standing.broken[better]


def schedule_of(model: Model) -> Schedule:
    """A third more steps than a search takes: each is a choice among M, and nothing is tuned."""
    return replace(model.schedule, steps=model.schedule.steps * 4 // 3)


def _tell(report: Report, done: float) -> None:
    report(Progress(done, "Sampling"))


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
