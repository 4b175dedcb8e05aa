"""The experiments of arXiv:2508.01509 on one brief: M, α and fine-tuning, under each reward."""

import itertools
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from rdd_core import workflow
from rdd_core.domain import Fidelity
from rdd_core.plots.series import TRAINING
from rdd_core.problems.briefing import as_problem
from rdd_core.problems.problem import Problem
from rdd_core.results import comparing
from rdd_core.results.judging import VERIFIED
from rdd_core.results.runs import Run
from rdd_core.runtime.progress import Progress, Report, part

XGBOOST, PHYSICS = REWARDS = "XGBoost", "physics"
PRETRAINED = "Pre-trained"
TUNINGS = {"Algorithm 1": "paper", "Default tuning": "niches"}
"""The fine-tuned models by name, and the algorithm of each."""


@dataclass(frozen=True)
class Task:
    """An entry of assets/papers.toml.

    Attributes:
        count: designs a series.
        splits: how the reward model's data is held out; the first fit guides.
        numbers: the paper's number for each figure that it has.
        panels: those of the domain's inspection to show, by title, with the paper's numbers.
        inspection: the options of that inspection.
    """

    brief: str
    count: int
    splits: Sequence[str]
    published: str
    numbers: Mapping[str, str]
    panels: Mapping[str, str]
    inspection: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scale:
    """How much work a study is.

    Attributes:
        share: of each task's count.
        candidates: the values of M, rising from 1. The last is the one that results are shown at.
        beyond: greater values of M, for the pre-trained model alone.
        temperatures: values of α besides 0, for the pre-trained model under the physics.
        rounds: by algorithm; one left out takes its usual number.
        fitting: settings of the reward model; those left out are the usual ones.
        verify: how many of each fine-tuned model's best go to the better solver.
    """

    share: float = 1.0
    candidates: Sequence[int] = (1, 2, 5, 10)
    beyond: Sequence[int] = (30,)
    temperatures: Sequence[float] = (0.1, 0.3, 1.0, 10.0)
    rounds: Mapping[str, int] = field(default_factory=dict)
    fitting: Mapping[str, float] = field(default_factory=dict)
    verify: int = 5


@dataclass(frozen=True)
class Case:
    reward: str
    model: str
    candidates: int
    temperature: float = 0.0


@dataclass(frozen=True)
class Study:
    """Attributes:
    fits: a row for each reward model, with its held-out quality on the objective.
    history: a row for each round of each fine-tuning.
    """

    task: Task
    scale: Scale
    training: Run
    runs: dict[Case, Run]
    fits: pd.DataFrame
    history: pd.DataFrame

    @property
    def problem(self) -> Problem:
        return self.training.problem

    def final(self, reward: str, model: str) -> Run:
        return self.runs[Case(reward, model, self.scale.candidates[-1])]

    def summary(self) -> pd.DataFrame:
        """A row a series. `best` is among the designs that meet the brief."""
        rows = [labels | _statistics(run) for labels, run in self._labelled()]
        return pd.DataFrame(rows).astype({"M": "Int64"})

    def samples(self) -> pd.DataFrame:
        """A row a design, with its objective by the final solver."""
        titles = {"estimate": self.problem.objective_title, "feasible": "feasible"}
        parts = [
            pd.DataFrame(labels | {title: run.table[name] for name, title in titles.items()})
            for labels, run in self._labelled()
        ]
        solver = self.problem.domain.solvers[Fidelity.FINAL]
        return pd.concat(parts).astype({"M": "Int64"}).assign(solver=solver)

    def _labelled(self) -> list[tuple[dict[str, Any], Run]]:
        """The training data and each run, with the entries that tell it from the others."""
        training = {"reward": "", "model": TRAINING, "M": math.nan, "alpha": math.nan}
        return [(training, self.training)] + [
            ({"reward": c.reward, "model": c.model, "M": c.candidates, "alpha": c.temperature}, run)
            for c, run in self.runs.items()
        ]


def studied(task: Task, scale: Scale, seed: int, device: str, report: Report) -> Study:
    """Everything is made afresh from the pre-trained model, in a temporary folder."""
    problem, cases = as_problem(task.brief), _cases(scale)
    tunings = list(itertools.product(REWARDS, TUNINGS))
    weights = [30] * (len(task.splits) + len(tunings)) + [2 + case.candidates for case in cases]
    stage, fits, history, runs = _stages(report, weights), [], [], {}
    common: dict[str, Any] = {"seed": seed, "device": device}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split in task.splits:
            fitting: dict[str, Any] = {"split": split, "seed": seed, **scale.fitting}
            told = stage(f"{task.brief}, {XGBOOST}")
            card = workflow.fit(task.brief, out=folder / split, report=told, **fitting)[1].card
            quality = card["columns"][problem.columns[0]]
            found = {key: quality[key] for key in ("r2", "mean_error")}
            fits.append({"split": split, **card["rows"], **found, "solver": card["labels"]})
        rewards = {XGBOOST: str(folder / task.splits[0]), PHYSICS: PHYSICS}
        models: dict[tuple[str, str], Path] = {}
        for reward, model in tunings:
            rounds: list[Mapping[str, float]] = []
            models[reward, model] = workflow.finetune(
                task.brief,
                algorithm=TUNINGS[model],
                rounds=scale.rounds.get(TUNINGS[model]),
                reward=rewards[reward],
                out=folder / f"model-{len(models)}",
                report=_noting(stage(f"{task.brief}, {reward}, {model}"), rounds),
                **common,
            )
            solver = problem.domain.solvers[Fidelity.FAST]
            history += [{"reward": reward, "model": model, **r, "solver": solver} for r in rounds]
        for case in cases:
            shown = case.model in TUNINGS and case.candidates == scale.candidates[-1]
            runs[case] = workflow.generate(
                task.brief,
                count=round(scale.share * task.count),
                candidates=case.candidates,
                temperature=case.temperature,
                model=models.get((case.reward, case.model)),
                reward=rewards[case.reward],
                verify=scale.verify * shown,
                report=stage(f"{task.brief}, {case.reward}, {case.model}, M = {case.candidates}"),
                **common,
            )
    training = comparing.training_run(problem)
    return Study(task, scale, training, runs, pd.DataFrame(fits), pd.DataFrame(history))


def _cases(scale: Scale) -> list[Case]:
    cases = [
        Case(reward, model, candidates)
        for reward, model in itertools.product(REWARDS, (PRETRAINED, *TUNINGS))
        for candidates in (*scale.candidates, *(scale.beyond if model == PRETRAINED else ()))
    ]
    return cases + [Case(PHYSICS, PRETRAINED, scale.candidates[-1], t) for t in scale.temperatures]


def _stages(report: Report, weights: Sequence[float]) -> Callable[[str], Report]:
    """Gives the next stage's report, whose texts begin with that stage's name."""
    ends = itertools.pairwise(w / sum(weights) for w in itertools.accumulate([0, *weights]))

    def stage(name: str) -> Report:
        told = part(report, *next(ends))
        return lambda progress: told(Progress(progress.done, f"{name}: {progress.text}"))

    return stage


def _noting(report: Report, rounds: list[Mapping[str, float]]) -> Report:
    def noted(progress: Progress) -> None:
        if progress.values:
            rounds.append(progress.values)
        report(progress)

    return noted


def _statistics(run: Run) -> dict[str, Any]:
    table, problem, domain = run.table, run.problem, run.problem.domain
    met, sign = table[table["feasible"]], problem.sign
    verified = met[met["verification"] == VERIFIED]
    quartiles = table["estimate"].quantile([0.25, 0.5, 0.75])
    unlimited = Problem(domain, problem.brief.changed(limits=()))
    gaps = torch.pdist(domain.signature(torch.tensor(run.designs().parameters)))
    return {
        "designs": len(table),
        **dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True)),
        "best": sign * (sign * met["estimate"]).max(),
        "objective": problem.objective_title,
        "solver": domain.solvers[Fidelity.FINAL],
        "best_verified": sign * (sign * verified["objective"]).max(),
        "verifier": next(iter(verified["solver"]), ""),
        "meet_brief": len(met) / len(table),
        "valid": unlimited.feasible(run.values()).double().mean().item(),
        "distinct_pairs": (gaps > domain.distinct).double().mean().item(),
        "sampling_seconds": run.record.get("sampling_seconds"),
    }
