"""From a model of winners to the model of one brief, and whether that beats the library's."""

import functools
from dataclasses import replace

import torch
from torch import Tensor

from rdd_core.diffusion.model import Model
from rdd_core.diffusion.winners import WinnerModel
from rdd_core.domain import Fidelity
from rdd_core.method.generation import sample_designs
from rdd_core.method.setup import Prior, Setup
from rdd_core.problems.baseline import Baseline
from rdd_core.search.fitness import Fitness
from rdd_core.search.polish import Strategies

_POPULATION, _GENERATIONS, _MOST_ROUNDS = 56, 12, 10  # the generations are those of one round
_FIRST_STEP = 1.2  # in spreads of the brief's winners
_UNFAMILIAR_WIDENING = 2.0  # the reader is surer of such a brief than it should be
_SETTLED = 0.004  # the tuning ends with a round that gains less than this share of the objective
_LEAST_MET = 0.05  # of the last generation
_RACERS, _RACE_CANDIDATES = 12, 10


@functools.lru_cache(maxsize=8)
def prior_for(winners: WinnerModel, library: Model, baseline: Baseline) -> Prior:
    """The model of a brief's winners, with its centre fine-tuned on the guiding solver.

    The reader misses the true winners by about their spread. All samples share that error, so it
    is removed once, by moving the centre to the reward-weighted mean of each batch in turn. The
    result depends on no seed and is remembered, so a move of M or α does not wait for it again.
    """
    problem, recipe = baseline.problem, baseline.problem.domain.training.winners
    assert recipe
    statement = recipe.describe(
        problem.brief, [(b.column, b.sign, b.level) for b in problem.bounds]
    )
    is_familiar = not winners.unfamiliar(statement)
    model = winners.for_brief(statement, 1.0 if is_familiar else _UNFAMILIAR_WIDENING)
    setup, size = Setup(baseline, model, _generator(model)), model.codec.size
    steps = _FIRST_STEP * torch.eye(size, device=model.device)
    strategy, met = Strategies(steps.new_zeros(1, size), steps, _POPULATION), []

    def assess(z: Tensor) -> Fitness:
        fitness = setup.fitness(z, Fidelity.GUIDE)
        met.append((~fitness.broken).float().mean())
        return Fitness(fitness.gains.mean(1, keepdim=True), fitness.excess)

    for _ in range(_MOST_ROUNDS):
        before = strategy.best.clone()
        for _ in range(_GENERATIONS):
            strategy.step(assess, setup.generator)
        is_met = bool(met[-1] >= _LEAST_MET)
        least_gain = baseline.reward.worth(strategy.best, _SETTLED).amin()
        if is_met and strategy.best - before < least_gain:
            break
    is_trusted = is_familiar and is_met
    centre = model.codec.mean + strategy.means[0] @ model.codec.backward
    return Prior(replace(model, codec=replace(model.codec, mean=centre)), is_trusted, library)


@functools.lru_cache(maxsize=8)
def beats_library(prior: Prior, baseline: Baseline) -> bool:
    """Whether to sample the prior. If it is not trusted, a few samples of each model decide."""

    def quality(model: Model, own: Prior | None) -> Tensor:
        setup = Setup(baseline, model, _generator(model), prior=own)
        return baseline.reward(sample_designs(setup, _RACERS, _RACE_CANDIDATES)).median()

    return prior.is_trusted or bool(quality(prior.model, prior) > quality(prior.library, None))


def _generator(model: Model) -> torch.Generator:
    return torch.Generator(model.device).manual_seed(0)
