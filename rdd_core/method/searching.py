"""The stages of the search for one brief."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.method.correction import Correction
from rdd_core.method.generation import Setup, sampled
from rdd_core.problems.problem import Bound
from rdd_core.problems.reward import Reward
from rdd_core.search import niches
from rdd_core.search.archive import SPACINGS, Archive, Members, joined, nearest
from rdd_core.search.rounds import Draw, Tuner
from rdd_core.search.standing import Standing, merit, on_front

GOOD = 0.05
"""Designs within this fraction of the best objective are worth having as alternatives."""

Stage = Iterator[float]
"""It works as it is advanced, and yields the share done."""


class Search:
    """It tunes the setup's model in place. Budgets are nominal seconds of the solver's time."""

    def __init__(self, setup: Setup, capacity: int = 4096, family: Sequence[Bound] = ()) -> None:
        """Only designs within the bounds of the `family` are feasible."""
        self.setup, self.loss, self._family = setup, math.nan, family
        model, starts = setup.model, setup.baseline.starts
        if setup.problem.brief.start:
            starts = torch.cat([setup.problem.start(model.device), starts])
        judge = partial(self._judge, setup.baseline.reward)
        self.archive = Archive(judge, model.codec.encode(starts, setup.generator), capacity)
        self._favourites = self.archive.members.vectors[:0]
        conditions = model.standardise(setup.conditions)
        self.tuner = Tuner(
            model.denoiser, model.schedule, conditions, self.archive, setup.generator
        )

    def stages(self, effort: float, polish: bool) -> list[tuple[str, Stage]]:
        """What to run, in order. Without `polish`, diffusion gets the whole budget."""
        if not polish:
            return [("Fine-tuning", self.tune(math.ceil(20 * effort), 22 * effort))]
        problem = self.setup.problem
        rounds, verified = math.ceil(8 * effort), problem.domain.verifier() is not None
        if len(families := problem.families()) > 1 and not problem.brief.start:
            stages = [stage for family in families for stage in self._within(family, effort)]
            stages.append(("Polishing", self.climb(self.archive, 4 * effort, 0.4)))
            spreading = 6
        else:
            stages = [
                ("Fine-tuning", self.tune(rounds, 6 * effort)),
                ("Polishing", self.climb(self.archive, (9 if verified else 13) * effort)),
            ]
            spreading = 7 if verified else 11
        stages.append(("Looking for alternatives", self.spread(spreading * effort)))
        if verified:
            stages.append(("Correcting by the better solver", self.correct(20 * effort)))
        return stages

    def _within(self, family: Sequence[Bound], effort: float) -> list[tuple[str, Stage]]:
        """A search of its own for one family of designs, whose finds join this one's archive."""
        search = Search(replace(self.setup, model=self.setup.model.copy()), 1024, family)

        def shared(stage: Stage) -> Stage:
            for done in stage:
                self.archive.adopt(search.archive.members[:8])
                yield done
            self.archive.adopt(search.archive.members)

        return [
            ("Fine-tuning", shared(search.tune(math.ceil(10 * effort), 5 * effort))),
            ("Polishing", shared(search.climb(search.archive, 7 * effort, 0.5))),
        ]

    def leaders(self, count: int) -> Tensor:
        return self.setup.decode(self.archive.niches.vectors[:count])

    def tune(self, rounds: int, seconds: float) -> Stage:
        scale = self._affordable(seconds, Fidelity.FAST) / rounds / 20_000
        draws = tuple(
            Draw(start, max(round(count * scale), 6), candidates)
            for start, count, candidates in ((1.0, 32, 8), (0.5, 96, 6), (0.25, 256, 6))
        )
        for number in range(rounds):
            if surrogate := self.setup.surrogate:
                refitted = surrogate.refitted(self.leaders(2048)) if number else surrogate
                self.setup = replace(self.setup, surrogate=refitted)
                self.tuner.guide = self.setup.guide()
            effective = 400 * 0.25 ** (number / max(rounds - 1, 1))
            self.tuner.explore(draws, effective)
            self.loss = self.tuner.learn(50, effective).item()
            yield (number + 1) / rounds

    def climb(self, archive: Archive, seconds: float, step: float = 0.7) -> Stage:
        budget = self._affordable(seconds, Fidelity.FAST)
        yield from niches.climb(archive, budget, self.setup.generator, step)

    def spread(self, seconds: float) -> Stage:
        budget = self._affordable(seconds, Fidelity.FAST)
        yield from niches.spread(self.archive, budget, self._floor(), self.setup.generator)

    def correct(self, seconds: float, rounds: int = 3) -> Stage:
        """Learn the solvers' error among the good designs from the verifier; climb again.

        The best of those that it checked, and of those that the last climb found, become the
        favourites. The archive is left as it was, so a false lead costs nothing.
        """
        setup, reward = self.setup, self.setup.baseline.reward
        correction = Correction(setup.problem, setup.model.device)
        judge = partial(self._judge, reward.by(correction.measure))
        without_margins = replace(reward, margins=0 * reward.margins)
        count = int(min(0.55 * seconds / correction.cost / rounds, 64))
        share = self._affordable(0.1 * seconds, Fidelity.FAST, Fidelity.FINAL)
        kept = joined([self.archive.niches[:share], self.archive.members[: share // 6 + 1]])
        archive, checked = Archive(judge, kept.vectors, 512), kept[:0]
        for number in range(rounds if count >= 2 else 0):
            trial = _unlike(self._passing(archive.members), correction.signatures, count)
            if not len(trial):
                break
            found = without_margins.standing(correction.learn(setup.decode(trial.vectors)))
            trial = replace(trial, gains=found.gains, penalties=found.penalty())
            checked = joined([checked, trial[trial.penalties == 0]])
            kept = joined([checked, archive.niches[: share // 8], archive.members[: share // 8]])
            archive = Archive(judge, torch.cat([kept.vectors, trial.vectors]), 512)
            for done in niches.climb(archive, share, setup.generator, 0.15):
                yield (number + done) / rounds
        if setup.problem.brief.pareto:
            best, hopes = checked[on_front(checked.gains)], 60
        else:
            best, hopes = checked[checked.gains[:, 0].argsort(descending=True)[:3]], 7
        self._favourites = joined([best, archive.members.spaced(SPACINGS[2], hopes)]).vectors

    def results(self, count: int) -> Tensor:
        """(count, d) designs, the most promising first and as varied as quality allows.

        After the verifier's favourites come distinct designs: all that are good, and up to a
        quarter of the count as long as they beat the training data. Close variants of the good
        ones fill the rest. Any that the final solver finds out of limits go to the back.
        """
        archive, problem = self.archive, self.setup.problem
        members, floor = archive.members, self._floor()
        good = members[merit(members.scores, archive.front) >= floor]
        varied = archive.niches[: max(count // 4, len(good.spaced(1.0)))]
        varied = varied[varied.penalties == 0]
        if archive.front is None and len(trained := self.setup.baseline.compliant[0][:1]):
            varied = varied[
                varied.gains[:, 0] >= self.setup.baseline.reward(trained).minimum(floor)
            ]
        closer = [good.spaced(spacing) for spacing in SPACINGS[1:]]
        queue = torch.cat([self._favourites, joined([varied, *closer, members]).vectors])
        queue = queue[_first_copies(queue)]
        x, met = self.setup.decode(queue[: 5 * count]), []
        for block in x.split(count // 2 + 8):
            met.append(problem.feasible(problem.measure(block, Fidelity.FINAL)))
            if torch.cat(met).sum() >= count:
                break
        x = x[torch.cat(met).int().argsort(descending=True, stable=True)[:count]]
        if len(x) < count:
            x = torch.cat([x, sampled(self.setup, count - len(x), 10)])
        return x

    def _passing(self, members: Members) -> Members:
        """Those that meet the brief by the final solver, as a result must."""
        problem, x = self.setup.problem, self.setup.decode(members.vectors)
        return members[problem.feasible(problem.measure(x, Fidelity.FINAL))]

    def _floor(self) -> Tensor:
        """The merit of a design that is `GOOD`, just."""
        best = self.archive.members.gains[0]
        slack = self.setup.baseline.reward.worth(best, 0.98 * GOOD)
        return merit(best[None], self.archive.front)[0] - slack.amin()

    def _affordable(self, seconds: float, *solvers: Fidelity) -> int:
        """How many designs all these solvers can score in this time."""
        problem = self.setup.problem
        keys = problem.keys(problem.columns)
        cost = sum(problem.domain.cost(problem.brief, keys, solver) for solver in solvers)
        return math.ceil(seconds / (cost + 15e-6))

    def _judge(self, reward: Reward, z: Tensor) -> tuple[Standing, Tensor]:
        x, problem = self.setup.decode(z), self.setup.problem
        values = dict(zip(problem.domain.parameters, x.T, strict=True)) | reward.measure(x)
        standing = reward.standing(values)
        if missing := {bound.column for bound in self._family} - set(values):
            values |= problem.measure(x, Fidelity.FAST, missing)
        astray = [-b.slack(values).nan_to_num(-1) / (abs(b.level) or 1) for b in self._family]
        standing = Standing(standing.gains, torch.column_stack([standing.excess, *astray]))
        return standing, problem.domain.signature(x) / problem.domain.distinct


def _unlike(members: Members, known: Tensor, count: int) -> Members:
    """Up to `count` leading members that are apart from each other and from `known` signatures.

    Half are close to the top, and half are in other niches.
    """
    chosen = members[:0]
    for spacing, total in ((SPACINGS[2], (count + 1) // 2), (1.0, count)):
        if len(taken := torch.cat([known, chosen.signatures])):
            members = members[nearest(members.signatures, taken) > spacing]
        chosen = joined([chosen, members.spaced(spacing, total - len(chosen))])
    return chosen


def _first_copies(rows: Tensor) -> Tensor:
    """The index of each row's first appearance, in order."""
    first = np.unique(rows.cpu().numpy(), axis=0, return_index=True)[1]
    return torch.as_tensor(np.sort(first), device=rows.device)
