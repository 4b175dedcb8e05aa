"""The results of the experiments of arXiv:2508.01509 on one brief, and their statistics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import torch

from rdd_core.domain import Fidelity
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import TRAINING
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run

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
        solver = self.problem.solver(Fidelity.FINAL)
        return pd.concat(parts).astype({"M": "Int64"}).assign(solver=solver)

    def _labelled(self) -> list[tuple[dict[str, Any], Run]]:
        """The training data and each run, with the entries that tell it from the others."""
        training = {"reward": "", "model": TRAINING, "M": math.nan, "alpha": math.nan}
        return [(training, self.training)] + [
            ({"reward": c.reward, "model": c.model, "M": c.candidates, "alpha": c.temperature}, run)
            for c, run in self.runs.items()
        ]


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
        "solver": problem.solver(Fidelity.FINAL),
        "best_verified": sign * (sign * verified["objective"]).max(),
        "verifier": next(iter(verified["solver"]), ""),
        "meet_brief": len(met) / len(table),
        "valid": unlimited.feasible(run.values()).double().mean().item(),
        "distinct_pairs": (gaps > domain.distinct).double().mean().item(),
        "sampling_seconds": run.record.sampling_seconds or None,
    }
