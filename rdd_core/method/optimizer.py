"""The whole search for one brief: fine-tune on guided samples, polish, then fill the niches."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import torch
from torch import Tensor

from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.model import Model
from rdd_core.domain import Fidelity
from rdd_core.method import generation
from rdd_core.method.generation import Setup
from rdd_core.method.searching import Search
from rdd_core.runtime.progress import Progress, Report, part

ROUNDS = {"niches": 8, "paper": 40}


def finetuned(setup: Setup, algorithm: str, rounds: int | None, report: Report) -> Model:
    """A copy of the model, tuned towards the brief. Each round reports its loss and rewards."""
    rounds = rounds or ROUNDS[algorithm]
    tuned = replace(setup, model=setup.model.copy())
    model, guide = tuned.model, tuned.guide()
    if algorithm == "paper":
        batch = torch.empty(64, model.codec.size, device=model.device)
        conditions = model.standardise(setup.conditions)
        steps = reward_weighted_mle(
            model.denoiser, model.schedule, conditions, guide, batch, setup.generator
        )
        losses: Iterator[float] = (loss.item() for loss, _ in islice(steps, rounds))
    else:
        search = Search(tuned)
        losses = (search.loss for _ in search.tune(rounds, 0.75 * rounds))
    for number, loss in enumerate(losses, 1):
        values = setup.problem.measure(generation.sampled(tuned, 128, 1), Fidelity.FAST)
        quality = {
            "loss": loss,
            "median reward": setup.baseline.reward.standing(values).reward().median().item(),
            "median objective": setup.problem.objective(values).nan_to_num().median().item(),
        }
        report(Progress(number / rounds, "Fine-tuning", {"step": number} | quality))
    return model.copy(
        stage="fine-tuned",
        brief=setup.problem.brief.content(),
        settings={"algorithm": algorithm, "rounds": rounds, "guide": setup.record["guide"]},
        seed=setup.record["seed"],
        quality=quality | {"solver": setup.problem.domain.solvers[Fidelity.FAST], "M": 1},
        seconds=None,
    )


def optimized(
    setup: Setup,
    count: int,
    algorithm: str,
    effort: float,
    polish: bool,
    report: Report,
) -> Tensor:
    """(count, d) conformed designs."""
    rounds = math.ceil(ROUNDS[algorithm] * effort)
    if algorithm == "paper":
        model = finetuned(setup, algorithm, rounds, part(report, 0, 0.8))
        return generation.sampled(
            replace(setup, model=model), count, 10, report=part(report, 0.8, 1)
        )
    search = Search(replace(setup, model=setup.model.copy()), max(4096, count))
    stages = search.stages(effort, polish)
    for index, (text, stage) in enumerate(stages):
        for done in stage:
            report(Progress((index + done) / len(stages), text, leaders=search.leaders(8)))
    return search.results(count)
