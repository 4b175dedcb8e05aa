"""Guided sampling of designs for a brief."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from rdd_core.diffusion.sampling import Guidance, Predictor, gaussian_like, sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.domain import Fidelity
from rdd_core.method.setup import Setup
from rdd_core.runtime.progress import OnProgress, Progress, part, silent
from rdd_core.search.fitness import Fitness

_SHORT_STEPS = 6  # are enough for a model that starts near the best designs
_MOVED_SHARE, _MOVED_DIRECTIONS = 0.65, 4
_MOVES = (1.0, 3.5)  # the shortest and the longest, in niche radii
_EVENNESS = 0.5  # 0 would move as far in each of those directions; 1, as the winners do
_FARTHEST_MOVE = 10.0  # in spreads of the winners
_TOUCH_UP = 0.2  # the time to which finished samples are noised for a last, finer guidance
_MENDS = 3  # how often a sample that misses the brief is noised again
_MENDING = 0.1  # and the time to which it is noised
_MENDING_NEAR_BEST = 0.85  # that time for a moved sample
_RETREAT = 0.6  # and the share of its move that it keeps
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
    predict, schedule = model.predictor(setup.conditioning, guidance_scale), schedule_of(setup)

    shifts = _shifts(setup, count)

    def guided(
        rows: Tensor | slice, start: float, fidelity: Fidelity, stage: OnProgress = silent
    ) -> Tensor:
        guidance = Guidance(setup.guide(fidelity), candidates, temperature)
        on_step = partial(_report_sampling, stage)
        return sample(
            predict, schedule, z[rows], setup.generator, guidance, start, on_step, shifts[rows]
        )

    origin, start = torch.zeros(1, model.codec.size, device=model.device), 1.0
    if problem.brief.start and not setup.prior:  # a model of winners has read the start
        origin = _encoded_start(setup)
        start = _reach(setup, predict, origin)
    passes = [(start, Fidelity.GUIDE)]
    if candidates > 1 and any(problem.metric(name).solved for name in problem.brief.targets):
        # The guiding solver's own error is about as large as a target's tolerance.
        passes.append((_TOUCH_UP, Fidelity.FAST))
    z = origin.expand(count, -1)
    for index, (start, fidelity) in enumerate(passes):
        stage = part(on_progress, index / len(passes), (index + 1) / len(passes))
        z = guided(slice(None), start, fidelity, stage)

    def again(rows: Tensor) -> Tensor:
        if not (setup.starts_near_best and problem.brief.objectives):
            return guided(rows, _MENDING, fidelity, part(on_progress, 1, 1))
        shifts[rows] *= _RETREAT  # it is the move that has taken these out of limits
        return guided(rows, _MENDING_NEAR_BEST, fidelity, part(on_progress, 1, 1))

    if candidates > 1 and (problem.brief.targets or problem.brief.start or setup.prior):
        _mend(z, again, partial(setup.fitness, fidelity=fidelity))
    return setup.decode(z)


def _shifts(setup: Setup, count: int) -> Tensor:
    """(count, size) how far each sample's own model is moved, to keep the samples varied.

    A brief's winners are much alike, and guidance would draw them closer still. So a share of them
    is moved in the few directions in which their shapes differ most, as those cost the least.
    """
    codec, domain = setup.model.codec, setup.problem.domain
    steps = torch.eye(codec.size, device=setup.model.device)
    shifts, moved = steps.new_zeros(count, codec.size), int(_MOVED_SHARE * count)
    if not setup.starts_near_best or not moved:
        return shifts
    ahead, behind = (domain.signature(setup.decode(side * steps)) for side in (1, -1))
    changes = ((ahead - behind) / (2 * domain.distinct)).nan_to_num()
    directions, radii, _ = torch.linalg.svd(changes, full_matrices=False)
    directions, radii = directions[:, :_MOVED_DIRECTIONS], radii[:_MOVED_DIRECTIONS]
    draws = gaussian_like(shifts[:moved, : len(radii)].clone(), setup.generator)
    draws = draws * (radii / radii[0]) ** _EVENNESS
    lengths = torch.linspace(*_MOVES, moved, device=steps.device)[:, None]
    sizes = (lengths * draws / draws.norm(dim=1, keepdim=True) / radii).nan_to_num()
    shifts[-moved:] = sizes.clamp(-_FARTHEST_MOVE, _FARTHEST_MOVE) @ directions.T
    return shifts


def _mend(z: Tensor, again: Callable[[Tensor], Tensor], judge: Callable[[Tensor], Fitness]) -> None:
    """Sample the rows that break a limit `again`, and keep the better of each pair, in place.

    A target is a narrow band, which the noise of the last steps often carries a sample out of.
    """
    fitness = judge(z)
    rewards, broken = fitness.reward(), fitness.broken
    for _ in range(_MENDS):
        if not len(rows := broken.nonzero()[:, 0]):
            break
        tried = again(rows)
        fitness = judge(tried)
        better = fitness.reward() > rewards[rows]
        rows = rows[better]
        z[rows], rewards[rows] = tried[better], fitness.reward()[better]
        broken[rows] = fitness.broken[better]


def schedule_of(setup: Setup) -> Schedule:
    """The model's schedule with a third more steps, as each is one more choice among M.

    Near the best designs a few are enough, unless the aim is to hit targets, which each step
    brings closer.
    """
    schedule = setup.model.schedule
    is_short = setup.starts_near_best and setup.problem.brief.objectives
    return replace(schedule, steps=_SHORT_STEPS if is_short else schedule.steps * 4 // 3)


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
