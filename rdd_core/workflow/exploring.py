"""Designs set against their training data: its scores, the nearest of it, and a map of shapes."""

from numpy.typing import NDArray

from rdd_core.problems.problem import Problem
from rdd_core.results import comparing, novelty
from rdd_core.results.novelty import distinct_rows, diverse_rows, shape_map
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress
from rdd_core.views import Designs

__all__ = ["distinct_rows", "diverse_rows", "nearest_training", "shape_map", "training_run"]


def training_run(problem: Problem, on_progress: OnProgress) -> Run:
    """A fixed sample of the training designs under the brief. They are built first if need be."""
    problem.domain.dataset(on_progress)
    return comparing.training_run(problem, on_progress)


def nearest_training(problem: Problem, designs: Designs) -> tuple[Designs, NDArray]:
    """The training design nearest to each, conformed to the brief, and its Chamfer distance."""
    near = novelty.nearest(problem.domain, designs.parameters)
    parameters = comparing.conform(problem, problem.domain.dataset().parameters[near.rows])
    names = [f"Training design {row + 1}, conformed to the brief" for row in near.rows]
    return Designs(names, parameters), near.distances
