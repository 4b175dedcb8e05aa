"""The stages of the search for one brief."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verifier
from rdd_core.method import budgets
from rdd_core.method.closing import Closing
from rdd_core.method.correction import Correction
from rdd_core.method.generation import sample_designs
from rdd_core.method.setup import Setup
from rdd_core.problems.problem import Bound
from rdd_core.problems.reward import Reward
from rdd_core.search import niches
from rdd_core.search.archive import SPACINGS, Archive, Members, join
from rdd_core.search.diversity import distinct, nearest
from rdd_core.search.fitness import Fitness, merit, on_front
from rdd_core.search.tuning import Tuner

GOOD = 0.05
"""Designs within this fraction of the best objective are worth having as alternatives."""

_DISTINCT_LEADERS = 5  # results that have no close variant among the others
_SPARE = 1024  # designs in the queue of results, for those that are passed over as variants

Stage = Iterator[float]
"""A stage does its work as it is iterated over, and yields the share that is done."""

NamedStage = tuple[str, Stage]


class Search:
    """One search, which tunes the setup's model in place. Its times are as in `budgets`."""

    def __init__(
        self, setup: Setup, capacity: int = budgets.ARCHIVE, family: Sequence[Bound] = ()
    ) -> None:
        """Only designs within the bounds of the `family` are feasible."""
        setup, starts = _starting_designs(setup)
        self.setup, self.loss, self._family, model = setup, math.nan, family, setup.model
        if setup.problem.brief.start:
            starts = torch.cat([setup.problem.start(model.device), starts])
        judge = partial(self._judge, setup.baseline.reward)
        self.archive = Archive(judge, model.codec.encode(starts, setup.generator), capacity)
        self._favourites = self.archive.members.vectors[:0]
        self._confirmed: Tensor | None = None
        conditioning = model.standardise(setup.conditioning)
        self.tuner = Tuner(
            model.denoiser, model.schedule, conditioning, self.archive, setup.generator
        )

    def stages(self, effort: float, polish: bool, verifier: Verifier | None) -> list[NamedStage]:
        """What to run, in order.

        Args:
            polish: without it, diffusion gets the whole budget.
            verifier: if there is one, the last stage corrects the search by it.
        """
        if not polish:
            return [("Fine-tuning", self._tune_within(budgets.DIFFUSION_ALONE, effort))]
        problem = self.setup.problem
        if problem.domain.is_local:
            return self._centring_stages(effort)
        if verifier and not verifier.covers(problem.keys(problem.columns)):
            verifier = None
        if self.setup.starts_near_best:
            budget, stages = budgets.NEAR_BEST, []
        elif len(families := problem.families()) > 1 and not problem.brief.start:
            budget = budgets.AFTER_FAMILIES
            stages = [stage for family in families for stage in self._within(family, effort)]
        else:
            budget = budgets.BEFORE_CORRECTION if verifier else budgets.USUAL
            stages = [("Fine-tuning", self._tune_within(budget, effort))]
        stages.append(("Polishing", self.climb(budget.polishing * effort, budget.step)))
        stages.append(("Looking for alternatives", self.spread(budget.spreading * effort)))
        if verifier:
            # Near the best designs, the correction triples the time for a few tenths of a percent
            # over closing in. So it gets only the effort that is asked for beyond the usual.
            is_near = self.setup.starts_near_best and not problem.brief.pareto
            if (share := effort - 1 if is_near else effort) > 0:
                correcting = self.correct(verifier, budgets.CORRECTION * share)
                stages.append((f"Correcting by {verifier.name}", correcting))
            if not problem.brief.pareto:
                stages.append(("Closing in", self.close_in(verifier, effort)))
        return stages

    def _centring_stages(self, effort: float) -> list[NamedStage]:
        """Centring corrects the solvers by itself, so the verifier is left to rank the results."""
        first, each = budgets.BEFORE_CENTRING, budgets.EACH_CENTRING
        tuning = [("Fine-tuning", self._tune_within(first, effort))]
        stages = [] if self.setup.starts_near_best else tuning
        stages.append(("Polishing", self.climb(first.polishing * effort, first.step)))
        is_near = self.setup.starts_near_best
        centrings = budgets.CENTRINGS_NEAR_BEST if is_near else budgets.CENTRINGS
        for _ in range(round(centrings * math.sqrt(effort))):
            stages.append(("Solving around the best design", self.centre()))
            stages.append(("Polishing", self.climb(each.polishing * effort, each.step)))
        return [*stages, ("Looking for alternatives", self.spread(each.spreading * effort))]

    def _tune_within(self, budget: budgets.Budget, effort: float) -> Stage:
        return self.tune(math.ceil(budget.rounds * effort), budget.tuning * effort)

    def _within(self, family: Sequence[Bound], effort: float) -> list[NamedStage]:
        """A search of its own for one family of designs, whose finds join this one's archive."""
        setup, budget = replace(self.setup, model=self.setup.model.copy()), budgets.EACH_FAMILY
        search = Search(setup, budgets.FAMILY_ARCHIVE, family)

        def shared(stage: Stage) -> Stage:
            for done in stage:
                self.archive.adopt(search.archive.members[:8])
                yield done
            self.archive.adopt(search.archive.members)

        return [
            ("Fine-tuning", shared(search._tune_within(budget, effort))),
            ("Polishing", shared(search.climb(budget.polishing * effort, budget.step))),
        ]

    def leaders(self, count: int) -> Tensor:
        """The best designs so far that differ from each other."""
        return self.setup.decode(self.archive.niches.vectors[:count])

    def tune(self, rounds: int, seconds: float) -> Stage:
        """Fill the archive with guided samples, and train the model on its best, in turn."""
        scale = self._affordable(seconds, Fidelity.FAST) / rounds / budgets.DRAWS_EVALUATIONS
        draws = tuple(
            replace(draw, count=max(round(draw.count * scale), budgets.FEWEST_DRAWN))
            for draw in budgets.DRAWS
        )
        for number in range(rounds):
            if reward_model := self.setup.reward_model:
                if number:
                    reward_model = reward_model.refitted(self.leaders(budgets.REFIT_DESIGNS))
                self.setup = replace(self.setup, reward_model=reward_model)
                self.tuner.guide = self.setup.guide()
            narrowing = budgets.LAST_EFFECTIVE_SHARE ** (number / max(rounds - 1, 1))
            effective = budgets.FIRST_EFFECTIVE_SIZE * narrowing
            self.tuner.explore(draws, effective)
            self.loss = self.tuner.learn(budgets.LEARNING_STEPS, effective).item()
            yield (number + 1) / rounds

    def climb(self, seconds: float, step: float) -> Stage:
        """Polish the archive's leaders by evolution strategies.

        Near the best designs there is no other hill to find, so it ends once it gains no more.
        """
        budget, levels = self._affordable(seconds, Fidelity.FAST), []
        for done in niches.climb(self.archive, budget, self.setup.generator, step):
            yield done
            best = self.archive.members[:1]
            levels.append(best.scores.mean())
            if self.setup.starts_near_best and self.archive.front is None and len(levels) > 1:
                least = self.setup.baseline.reward.worth(best.gains[0], budgets.CONVERGED).amin()
                if levels[-1] - levels[-2] < least and best.penalties[0] == 0:
                    return

    def spread(self, seconds: float) -> Stage:
        """Look for good designs that are unlike any in the archive."""
        budget = self._affordable(seconds, Fidelity.FAST)
        yield from niches.spread(self.archive, budget, self._floor(), self.setup.generator)

    def centre(self) -> Stage:
        """Move the solvers' centre to the best design, and judge the archive again."""
        yield 0.0
        members = self.archive.members
        baseline = self.setup.baseline.centred(self.setup.decode(members.vectors[:1]))
        self.setup = replace(self.setup, baseline=baseline)
        judge = partial(self._judge, baseline.reward)
        self.archive = Archive(judge, members.vectors, self.archive.capacity)
        yield 1.0

    def correct(self, verifier: Verifier, seconds: float) -> Stage:
        """Learn the solvers' error among the good designs from the verifier; climb again.

        The best of those that it checked, and of those that the last climb found, become the
        favourites. The archive is left as it was, so a false lead costs nothing.
        """
        setup, reward = self.setup, self.setup.baseline.reward
        correction = Correction(setup.problem, verifier, setup.model.device)
        judge = partial(self._judge, reward.by(correction.measure))
        without_margins = replace(reward, margins=0 * reward.margins)
        rounds, verifying = budgets.CORRECTION_ROUNDS, budgets.VERIFYING_SHARE * seconds
        count = int(min(verifying / correction.cost / rounds, budgets.MOST_VERIFIED))
        share = self._affordable(budgets.CLIMBING_SHARE * seconds, Fidelity.FAST, Fidelity.FINAL)
        kept = join([self.archive.niches[:share], self.archive.members[: share // 6 + 1]])
        archive, checked = Archive(judge, kept.vectors, budgets.CORRECTION_ARCHIVE), kept[:0]
        for number in range(rounds if count >= 2 else 0):
            trial = _unlike(self._passing(archive.members), correction.signatures, count)
            if not len(trial):
                break
            found = without_margins.fitness(correction.learn(setup.decode(trial.vectors)))
            trial = replace(trial, gains=found.gains, penalties=found.penalty())
            checked = join([checked, trial[trial.penalties == 0]])
            kept = join([checked, archive.niches[: share // 8], archive.members[: share // 8]])
            archive = Archive(
                judge, torch.cat([kept.vectors, trial.vectors]), budgets.CORRECTION_ARCHIVE
            )
            for done in niches.climb(archive, share, setup.generator, budgets.CORRECTION_STEP):
                yield (number + done) / rounds
        if setup.problem.brief.pareto:
            best, unchecked = checked[on_front(checked.gains)], budgets.UNCHECKED_ON_FRONT
        else:
            order = checked.gains[:, 0].argsort(descending=True)[: budgets.CONFIRMED_FAVOURITES]
            best, unchecked = checked[order], budgets.UNCHECKED_FAVOURITES
        self._favourites = join([best, archive.members.spaced(SPACINGS[2], unchecked)]).vectors

    def close_in(self, verifier: Verifier, effort: float) -> Stage:
        """Take the favourite to the optimum nearby, as the verifier sees it."""
        problem = self.setup.problem
        cost = verifier.cost(problem.brief, problem.keys(problem.columns))
        rounds = int(math.sqrt(effort) * min(budgets.CLOSING / cost, budgets.CLOSING_ROUNDS))
        if rounds < 2:
            return
        setup, leader = self.setup, torch.cat([self._favourites, self.archive.members.vectors])[:1]
        if setup.prior:  # its steps are sized for the coordinates of the training designs
            leader = setup.prior.library.codec.encode(setup.decode(leader), setup.generator)
            setup = replace(setup, model=setup.prior.library)
        closing = Closing(setup, verifier)
        climb = self._affordable(budgets.CLOSING_CLIMB, Fidelity.FAST, Fidelity.FINAL)
        yield from closing.run(leader, rounds, budgets.CLOSING_UNMET * rounds, climb)
        self._confirmed = closing.closest

    def results(self, count: int) -> Tensor:
        """(count, d) designs, the most promising first and as varied as quality allows.

        After the verifier's favourites come distinct designs: all that are good, and up to a
        quarter of the count as long as they beat the training data. Close variants of the good
        ones fill the rest. Any that the final solver finds out of limits go to the back, but for
        the one that closed in on the limits, which the verifier has confirmed.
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
        queue = torch.cat([self._favourites, join([varied, *closer, members]).vectors])
        queue = queue[_first_copies(queue)]
        x, met = self.setup.decode(queue[: 5 * count + _SPARE]), []
        x = self._with_distinct_leaders(x)
        for block in x.split(count // 2 + 8):
            met.append(problem.feasible(problem.measure(block, Fidelity.FINAL)))
            if torch.cat(met).sum() >= count:
                break
        x = x[torch.cat(met).int().argsort(descending=True, stable=True)[:count]]
        if self._confirmed is not None and not torch.allclose(self._confirmed, x[:1]):
            x = torch.cat([self._confirmed, x])[:count]
        if len(x) < count:
            x = torch.cat([x, sample_designs(self.setup, count - len(x), 10)])
        return x

    def _with_distinct_leaders(self, x: Tensor) -> Tensor:
        """The designs in order, with close variants of the first few that differ at the back.

        Such a variant would rank beside its original, and the top ranks would be one shape.
        """
        problem = self.setup.problem
        if problem.brief.pareto:
            return x
        if self._confirmed is not None:
            x = torch.cat([self._confirmed, x])
        signatures = problem.domain.signature(x) / problem.domain.distinct
        heads = distinct(signatures, 1.0, 2 * _DISTINCT_LEADERS)
        is_met = problem.feasible(problem.measure(x[heads], Fidelity.FINAL))
        is_met[0] |= self._confirmed is not None
        if not len(heads := heads[is_met][:_DISTINCT_LEADERS]):
            return x
        is_variant = nearest(signatures, signatures[heads]) <= 1
        is_variant[heads] = False
        return torch.cat([x[~is_variant], x[is_variant]])

    def _passing(self, members: Members) -> Members:
        """The members that meet the brief by the final solver, as a result must."""
        problem, x = self.setup.problem, self.setup.decode(members.vectors)
        return members[problem.feasible(problem.measure(x, Fidelity.FINAL))]

    def _floor(self) -> Tensor:
        """The least merit that a design must have to count as `GOOD`."""
        best = self.archive.members.gains[0]
        slack = self.setup.baseline.reward.worth(best, 0.98 * GOOD)
        return merit(best[None], self.archive.front)[0] - slack.amin()

    def _affordable(self, seconds: float, *solvers: Fidelity) -> int:
        """How many designs all these solvers can score in this time."""
        problem = self.setup.problem
        keys = problem.keys(problem.columns)
        cost = sum(problem.domain.cost(problem.brief, keys, solver) for solver in solvers)
        return math.ceil(seconds / (cost + budgets.OVERHEAD))

    def _judge(self, reward: Reward, z: Tensor) -> tuple[Fitness, Tensor]:
        x, problem = self.setup.decode(z), self.setup.problem
        values = dict(zip(problem.domain.parameters, x.T, strict=True)) | reward.measure(x)
        fitness = reward.fitness(values)
        if missing := {bound.column for bound in self._family} - set(values):
            values |= problem.measure(x, Fidelity.FAST, missing)
        astray = [-b.slack(values).nan_to_num(-1) / (abs(b.level) or 1) for b in self._family]
        fitness = Fitness(fitness.gains, torch.column_stack([fitness.excess, *astray]))
        return fitness, problem.domain.signature(x) / problem.domain.distinct


def _starting_designs(setup: Setup) -> tuple[Setup, Tensor]:
    """What to search with, and the designs to start from.

    A prior that is not trusted is left out. Its samples would crowd the archive, and so hold the
    search in their own basin.
    """
    if setup.prior and not setup.prior.is_trusted:
        setup = replace(setup, model=setup.prior.library.copy(), prior=None)
    if not setup.prior:
        return setup, setup.baseline.starts
    samples = sample_designs(setup, *budgets.FIRST_SAMPLES)
    return setup, torch.cat([samples, sample_designs(setup, budgets.UNGUIDED_SAMPLES, 1)])


def _unlike(members: Members, known: Tensor, count: int) -> Members:
    """Up to `count` leading members that are apart from each other and from `known` signatures.

    Half are close to the top, and half are in other niches.
    """
    chosen = members[:0]
    for spacing, total in ((SPACINGS[2], (count + 1) // 2), (1.0, count)):
        if len(taken := torch.cat([known, chosen.signatures])):
            members = members[nearest(members.signatures, taken) > spacing]
        chosen = join([chosen, members.spaced(spacing, total - len(chosen))])
    return chosen


def _first_copies(rows: Tensor) -> Tensor:
    """The index of each row's first appearance, in order."""
    first = np.unique(rows.cpu().numpy(), axis=0, return_index=True)[1]
    return torch.as_tensor(np.sort(first), device=rows.device)
