"""Like with like: any designs, the training data and stored models, set against one problem."""

from pathlib import Path
from typing import Any

import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core import workspace
from rdd_core.domain import Fidelity
from rdd_core.problems import baseline as baselines
from rdd_core.problems.problem import Problem
from rdd_core.results import judging
from rdd_core.results.runs import Run
from rdd_core.runtime.progress import Report, silent
from rdd_core.views import Designs

_TRAINING_SAMPLE = 600


def measured(problem: Problem, designs: Designs) -> Run:
    """The designs as they are and in their own order, judged by the final solver."""
    x = torch.tensor(designs.parameters, dtype=torch.float32)
    values = problem.measure(x, Fidelity.FINAL, problem.reported_columns())
    table = pd.DataFrame(designs.parameters, columns=list(problem.domain.parameters)).assign(
        **{name: column.double().numpy() for name, column in values.items()},
        objective=problem.objective(values).double().numpy(),
        feasible=problem.feasible(values).numpy(),
    )
    return Run(table, {"brief": problem.brief.content()})


def conformed(problem: Problem, parameters: NDArray) -> NDArray:
    """(n, d) designs with what the brief sets directly, such as a dimension, set as it asks."""
    return problem.conform(torch.tensor(parameters, dtype=torch.float32)).double().numpy()


def training_run(problem: Problem, report: Report = silent) -> Run:
    """A fixed random part of the training designs, conformed and scored as results are."""
    baseline = baselines.of(problem, torch.device("cpu"))
    return judging.scored(baseline, baseline.sample[0][:_TRAINING_SAMPLE], {}, report)


def same_task(brief: dict[str, Any] | None, problem: Problem) -> bool:
    """Whether a completed brief's `content()` asks what the problem does, under whatever name."""
    unnamed = dict.fromkeys(("name", "description"))
    return brief is not None and brief | unnamed == problem.brief.content() | unnamed


def tuned_model(problem: Problem, denoiser: str) -> Path | None:
    """A model of this kind that was fine-tuned for the problem: the user's newest, else shipped."""
    found = [
        folder
        for folder, card in workspace.models(problem.domain.name).items()
        if card.get("denoiser") == denoiser and same_task(card.get("brief"), problem)
    ]
    return max(found, key=lambda folder: (folder.name[:1].isdigit(), folder.name), default=None)


def reward_models(problem: Problem) -> dict[Path, dict[str, Any]]:
    """The stored reward models that serve the problem, and their cards, newest first."""
    from rdd_core import surrogate

    key = surrogate.key(problem)
    return {f: card for f, card in workspace.listing("surrogates").items() if card["key"] == key}
