"""The verdict on a design under a brief."""

from rdd_core.problems.problem import Problem
from rdd_core.results import comparing, verifying
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress
from rdd_core.views import Designs


def judge(problem: Problem, designs: Designs) -> Run:
    """Score any designs, as they are and in their own order."""
    return comparing.evaluate(problem, designs)


def verify_best(run: Run, top: int, on_progress: OnProgress) -> Run:
    """The run as it would be had it been made with `verify=top`."""
    run = verifying.verify(run, top, on_progress)
    return Run(run.table, run.record.changed(settings=run.record.settings | {"verify": top}))
