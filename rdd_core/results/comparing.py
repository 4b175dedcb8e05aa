"""Like with like: any designs and the training data, set against one problem."""

from typing import Any

import torch
from numpy.typing import NDArray

from rdd_core.domain import design_tensor
from rdd_core.problems import baseline as baselines
from rdd_core.problems.problem import Problem
from rdd_core.results import scoring
from rdd_core.results.record import AS_GIVEN
from rdd_core.results.run import Run
from rdd_core.results.verifying import verify_rows
from rdd_core.runtime.progress import OnProgress, silent
from rdd_core.views import Designs

_TRAINING_SAMPLE = 600


def evaluate(problem: Problem, designs: Designs, *, verify: bool = False) -> Run:
    """Score designs by the final solver, as they are and in their own order.

    Args:
        verify: then have the domain's verifier, if it is installed, judge every one of them.
    """
    run = scoring.score_as_given(problem, designs)
    if verify and (verifier := problem.domain.verifier):
        return verify_rows(run, verifier, list(range(len(designs.names))))
    return run


def conform(problem: Problem, parameters: NDArray) -> NDArray:
    """(n, d) designs with what the brief sets directly, such as a dimension, set as it asks."""
    return problem.conform(design_tensor(problem.domain, parameters)).double().numpy()


def training_run(problem: Problem, on_progress: OnProgress = silent) -> Run:
    """A fixed random part of the training designs, conformed and scored as results are."""
    baseline = baselines.of(problem, torch.device("cpu"))
    return scoring.score(baseline, baseline.sample[0][:_TRAINING_SAMPLE], AS_GIVEN, on_progress)


def same_task(brief: dict[str, Any] | None, problem: Problem) -> bool:
    """Whether a completed brief's `content()` asks what the problem does, under whatever name."""
    unnamed = dict.fromkeys(("name", "description"))
    return brief is not None and brief | unnamed == problem.brief.content() | unnamed
