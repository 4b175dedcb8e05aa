"""The whole search for one brief: fine-tune on guided samples, polish, then fill the niches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import torch
from torch import Tensor

from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.model import Model
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.method import budgets, generation
from rdd_core.method.setup import Setup
from rdd_core.method.stages import Search
from rdd_core.problems.baseline import Baseline
from rdd_core.runtime.progress import OnProgress, Progress, part

ROUNDS = {"niches": budgets.USUAL.rounds, "paper": 40}
"""The usual rounds of fine-tuning, by algorithm."""

_PAPER_BATCH = 64  # m, the trajectories of each step of Algorithm 1
_PAPER_CANDIDATES = 10  # M, for the sampling that follows it
_QUALITY_SAMPLES = 128  # unguided designs that each round is measured by
_LEADERS_SHOWN = 8


@dataclass(frozen=True)
class Plan:
    """How to search.

    Attributes:
        effort: scales every budget.
        verifier: what corrects the search at its end, if anything does.
    """

    algorithm: str
    effort: float
    polish: bool
    verifier: Verifier | None


def finetune(setup: Setup, algorithm: str, rounds: int | None, on_progress: OnProgress) -> Model:
    """Return a copy of the model tuned towards the brief. Each round reports its quality."""
    rounds = rounds or ROUNDS[algorithm]
    # A prior that is not trusted is tuned all the same, since it is the model that was asked for.
    tuned = replace(
        setup, model=setup.model.copy(), prior=setup.prior if setup.starts_near_best else None
    )
    model, guide = tuned.model, tuned.guide()
    if algorithm == "paper":
        batch = torch.empty(_PAPER_BATCH, model.codec.size, device=model.device)
        conditioning = model.standardise(setup.conditioning)
        steps = reward_weighted_mle(
            model.denoiser, model.schedule, conditioning, guide, batch, setup.generator
        )
        losses: Iterator[float] = (loss.item() for loss, _ in islice(steps, rounds))
    else:
        search = Search(tuned)
        losses = (search.loss for _ in search.tune(rounds, budgets.FINETUNING_ROUND * rounds))
    for number, loss in enumerate(losses, 1):
        values = setup.problem.measure(
            generation.sample_designs(tuned, _QUALITY_SAMPLES, 1), Fidelity.FAST
        )
        quality = {
            "loss": loss,
            "median reward": setup.baseline.reward.fitness(values).reward().median().item(),
            "median objective": setup.problem.objective(values).nan_to_num().median().item(),
        }
        on_progress(Progress(number / rounds, "Fine-tuning", {"step": number} | quality))
    return model.copy(
        stage="fine-tuned",
        brief=setup.problem.brief.content(),
        settings={"algorithm": algorithm, "rounds": rounds, "guide": setup.guide_name},
        seed=setup.generator.initial_seed(),
        quality=quality | {"solver": setup.problem.solver(Fidelity.FAST), "M": 1},
        seconds=None,
    )


def optimize(
    setup: Setup, count: int, plan: Plan, on_progress: OnProgress
) -> tuple[Tensor, Baseline]:
    """Run the whole search.

    Returns:
        (count, d) conformed designs, the most promising first; and the baseline to score them
        by, whose solvers the search may have centred on them.
    """
    if plan.algorithm == "paper":
        rounds = math.ceil(ROUNDS[plan.algorithm] * plan.effort)
        model = finetune(setup, plan.algorithm, rounds, part(on_progress, 0, 0.8))
        x = generation.sample_designs(
            replace(setup, model=model),
            count,
            _PAPER_CANDIDATES,
            on_progress=part(on_progress, 0.8, 1),
        )
        return x, setup.baseline
    search = Search(replace(setup, model=setup.model.copy()), max(budgets.ARCHIVE, count))
    stages = search.stages(plan.effort, plan.polish, plan.verifier)
    on_progress(Progress(0, stages[0][0], leaders=search.leaders(_LEADERS_SHOWN)))
    for index, (text, stage) in enumerate(stages):
        for done in stage:
            on_progress(
                Progress((index + done) / len(stages), text, leaders=search.leaders(_LEADERS_SHOWN))
            )
    return search.results(count), search.setup.baseline
