"""The whole search for one brief: fine-tune on guided samples, polish, then fill the niches."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import torch
from torch import Tensor

from rdd_core import generation
from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.model import Model
from rdd_core.domain import Fidelity
from rdd_core.generation import Setup
from rdd_core.progress import Progress, Report, part
from rdd_core.search.archive import Archive, distinct
from rdd_core.search.polish import Strategies
from rdd_core.search.rounds import Draw, Tuner
from rdd_core.search.standing import Standing, merit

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
        losses = (search.loss for _ in search.tune(rounds))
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
    verify: int,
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
    for stage, start, end in (
        (search.tune(rounds), 0, 0.4),
        (search.polish(), 0.4, 0.8),
        (search.spread(), 0.8, 1),
    ):
        for done in stage:
            part(report, start, end)(Progress(done, "Searching", leaders=search.designs(8)))
    return search.designs(count)


class Search:
    """Each stage is a generator that works as it is advanced, and yields the share done.

    The setup's model is tuned in place.
    """

    def __init__(self, setup: Setup, capacity: int = 4096) -> None:
        self.setup, self.reward, self.loss = setup, setup.baseline.reward, math.nan
        model, starts = setup.model, setup.baseline.starts
        if setup.problem.brief.start:
            starts = torch.cat([setup.problem.start(model.device), starts])
        self.archive = Archive(self._judge, model.codec.encode(starts, setup.generator), capacity)
        conditions = model.standardise(setup.conditions)
        self.tuner = Tuner(
            model.denoiser, model.schedule, conditions, self.archive, setup.generator
        )

    def designs(self, count: int | None = None) -> Tensor:
        """The archive's best, as conformed designs."""
        return self.setup.decode(self.archive.vectors[:count])

    def tune(self, rounds: int = 8) -> Iterator[float]:
        for number in range(rounds):
            if surrogate := self.setup.surrogate:
                refitted = surrogate.refitted(self.designs(2048)) if number else surrogate
                self.setup = replace(self.setup, surrogate=refitted)
                self.tuner.guide = self.setup.guide()
            effective = 400 * 0.25 ** (number / max(rounds - 1, 1))
            draws = (Draw(1.0, 48, 8), Draw(0.5, 96, 6), Draw(0.25, 192, 6))
            self.tuner.explore(draws, effective)
            self.loss = self.tuner.learn(50, effective).item()
            yield (number + 1) / rounds

    def polish(
        self, stages: tuple[tuple[int, int], ...] = ((12, 80), (6, 140), (3, 240))
    ) -> Iterator[float]:
        """`stages` are (runs, generations): the runs that lag are dropped after each."""
        archive = self.archive
        elite = archive.vectors[:256]
        radius = 2 if archive.front is None else 1
        starts = archive.vectors[distinct(archive.signatures[:512], radius, stages[0][0])]
        covariance = torch.cov(elite.T)
        covariance += (
            0.02 * covariance.diagonal().mean() * torch.eye(len(covariance), device=elite.device)
        )
        strategies = Strategies(starts, 0.3 * torch.linalg.cholesky(covariance), 64)
        total, done = sum(generations for _, generations in stages), 0
        for runs, generations in stages:
            strategies.keep(runs)
            for step in range(1, generations + 1):
                strategies.step(
                    archive.assess, partial(merit, front=archive.front), self.setup.generator
                )
                if step % 20 == 0:
                    archive.update()
                    yield (done + step) / total
            done += generations

    def spread(self, rounds: int = 6) -> Iterator[float]:
        for number in range(rounds):
            effective = 100 * 2**number
            self.loss = self.tuner.learn(50, effective).item()
            self.tuner.explore((Draw(0.3, 256, 4), Draw(0.17, 512, 4)), effective)
            yield (number + 1) / rounds

    def _judge(self, z: Tensor) -> tuple[Standing, Tensor]:
        x, domain = self.setup.decode(z), self.setup.problem.domain
        return self.reward.standing(self.reward.measure(x)), domain.signature(x) / domain.distinct
