"""Guided sampling of designs for a brief."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import Guidance, Predictor, sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.domain import Fidelity
from rdd_core.method.setup import Setup
from rdd_core.runtime.progress import OnProgress, Progress, part, silent
from rdd_core.search.fitness import Fitness

if TYPE_CHECKING:
    pass

_TOUCH_UP = 0.2  # the time to which finished samples are noised for a last, finer guidance
_MENDS = 3  # how often a sample that misses the brief is noised again
_MENDING = 0.1  # and the time to which it is noised
_REACHES = (0.6, 0.5, 0.4, 0.3, 0.2)  # the times to try noising a starting design to
_LEAST_REACH = 0.12
_REACH_SAMPLES = 32


def sample_designs(
    setup: Setup,
    count: int,
    candidates: int,
    temperature: float = 0.0,
    guidance_scale: float = 1.0,
    on_progress: OnProgress = silent,
) -> Tensor:
    """(count, d) conformed designs: fresh, or re-noised from the brief's starting design."""
    model, problem = setup.model, setup.problem
    predict, schedule = model.predictor(setup.conditioning, guidance_scale), schedule_of(model)

    def guided(z: Tensor, start: float, fidelity: Fidelity, stage: OnProgress = silent) -> Tensor:
        guidance = Guidance(setup.guide(fidelity), candidates, temperature)
        return sample(
            predict, schedule, z, setup.generator, guidance, start, partial(_report_sampling, stage)
        )

    origin, start = torch.zeros(1, model.codec.size, device=model.device), 1.0
    if problem.brief.start:
        origin = _encoded_start(setup)
        start = _reach(setup, predict, origin)
    passes = [(start, Fidelity.GUIDE)]
    if candidates > 1 and any(problem.metric(name).solved for name in problem.brief.targets):
        # The guiding solver's own error is about as large as a target's tolerance.
        passes.append((_TOUCH_UP, Fidelity.FAST))
    z = origin.expand(count, -1)
    for index, (start, fidelity) in enumerate(passes):
        stage = part(on_progress, index / len(passes), (index + 1) / len(passes))
        z = guided(z, start, fidelity, stage)
    if candidates > 1 and (problem.brief.targets or problem.brief.start):
        again = partial(guided, start=_MENDING, fidelity=fidelity, stage=part(on_progress, 1, 1))
        _mend(z, again, partial(setup.fitness, fidelity=fidelity))
    return setup.decode(z)


def _mend(z: Tensor, again: Callable[[Tensor], Tensor], judge: Callable[[Tensor], Fitness]) -> None:
    """Sample the rows that break a limit `again`, and keep the better of each pair, in place.

    A target is a narrow band, which the noise of the last steps often carries a sample out of.
    """
    fitness = judge(z)
    rewards, broken = fitness.reward(), fitness.broken
    for _ in range(_MENDS):
        if not len(rows := broken.nonzero()[:, 0]):
            break
        tried = again(z[rows])
        fitness = judge(tried)
        better = fitness.reward() > rewards[rows]
        rows = rows[better]
        z[rows], rewards[rows] = tried[better], fitness.reward()[better]
        broken[rows] = fitness.broken[better]


def schedule_of(model: Model) -> Schedule:
    """The model's schedule with a third more steps, as each is one more choice among M."""
    return replace(model.schedule, steps=model.schedule.steps * 4 // 3)


def _report_sampling(on_progress: OnProgress, done: float) -> None:
    on_progress(Progress(done, "Sampling"))


def start_fit(setup: Setup) -> float:
    """How far the starting design moves when it is encoded and decoded again."""
    return _from_start(setup, _encoded_start(setup)).item()


def _encoded_start(setup: Setup) -> Tensor:
    return setup.model.codec.encode(setup.problem.start(setup.model.device), setup.generator)


def _from_start(setup: Setup, z: Tensor) -> Tensor:
    problem = setup.problem
    return problem.domain.distances(setup.decode(z), problem.start(z.device), problem.brief)


def _reach(setup: Setup, predict: Predictor, origin: Tensor) -> float:
    """The most noise from which unguided samples usually stay within the distance allowed."""
    assert setup.problem.brief.start
    for start in _REACHES:
        z = sample(
            predict,
            setup.model.schedule,
            origin.expand(_REACH_SAMPLES, -1),
            setup.generator,
            None,
            start,
        )
        if _from_start(setup, z).nanmedian() <= setup.problem.brief.start.distance:
            return start
    return _LEAST_REACH
