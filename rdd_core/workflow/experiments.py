"""Running the experiments of arXiv:2508.01509 on one brief: M, α and fine-tuning."""

import itertools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rdd_core.domain import Fidelity
from rdd_core.reports.study import (
    PHYSICS,
    PRETRAINED,
    REWARDS,
    TUNINGS,
    XGBOOST,
    Case,
    Scale,
    Study,
    Task,
)
from rdd_core.results import comparing
from rdd_core.runtime.progress import OnProgress, Progress, part
from rdd_core.workflow.briefs import as_problem
from rdd_core.workflow.finetune import finetune
from rdd_core.workflow.fit import fit
from rdd_core.workflow.generate import generate


def run_study(task: Task, scale: Scale, seed: int, device: str, on_progress: OnProgress) -> Study:
    """Everything is made afresh from the pre-trained model, in a temporary folder."""
    problem, cases = as_problem(task.brief), _cases(scale)
    tunings = list(itertools.product(REWARDS, TUNINGS))
    weights = [30] * (len(task.splits) + len(tunings)) + [2 + case.candidates for case in cases]
    stage, fits, history, runs = _stages(on_progress, weights), [], [], {}
    common: dict[str, Any] = {"seed": seed, "device": device}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for split in task.splits:
            fitting: dict[str, Any] = {"split": split, "seed": seed, **scale.fitting}
            told = stage(f"{task.brief}, {XGBOOST}")
            card = fit(task.brief, out=folder / split, report=told, **fitting)[1].card
            quality = card["columns"][problem.columns[0]]
            found = {key: quality[key] for key in ("r2", "mean_error")}
            fits.append({"split": split, **card["rows"], **found, "solver": card["labels"]})
        rewards = {XGBOOST: str(folder / task.splits[0]), PHYSICS: PHYSICS}
        models: dict[tuple[str, str], Path] = {}
        for reward, model in tunings:
            rounds: list[Mapping[str, float]] = []
            models[reward, model] = finetune(
                task.brief,
                algorithm=TUNINGS[model],
                model=problem.domain.name,
                rounds=scale.rounds.get(TUNINGS[model]),
                reward=rewards[reward],
                out=folder / f"model-{len(models)}",
                report=_noting(stage(f"{task.brief}, {reward}, {model}"), rounds),
                **common,
            )
            solver = problem.solver(Fidelity.FAST)
            history += [{"reward": reward, "model": model, **r, "solver": solver} for r in rounds]
        for case in cases:
            shown = case.model in TUNINGS and case.candidates == scale.candidates[-1]
            runs[case] = generate(
                task.brief,
                count=round(scale.share * task.count),
                candidates=case.candidates,
                temperature=case.temperature,
                model=models.get((case.reward, case.model), problem.domain.name),
                reward=rewards[case.reward],
                verify=scale.verify if shown else 0,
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


def _stages(on_progress: OnProgress, weights: Sequence[float]) -> Callable[[str], OnProgress]:
    """Return a function that gives each stage in turn its share of the progress, by name."""
    ends = itertools.pairwise(w / sum(weights) for w in itertools.accumulate([0, *weights]))

    def stage(name: str) -> OnProgress:
        told = part(on_progress, *next(ends))
        return lambda progress: told(Progress(progress.done, f"{name}: {progress.text}"))

    return stage


def _noting(on_progress: OnProgress, rounds: list[Mapping[str, float]]) -> OnProgress:
    def noted(progress: Progress) -> None:
        if progress.values:
            rounds.append(progress.values)
        on_progress(progress)

    return noted
