"""The verb `optimize`."""

from torch import Tensor

from rdd_core.method import optimizer
from rdd_core.method.setup import Setup
from rdd_core.problems.baseline import Baseline
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import OptimizeOptions
from rdd_core.workflow.setup import make_run


@verb(OptimizeOptions)
def optimize(options: OptimizeOptions) -> Run:
    """Run the whole method: fine-tune, sample under guidance, polish and verify.

    With `algorithm="paper"` it runs Algorithms 1 and 2 as printed, and nothing else. With
    `verify=0` the verifier is not run at all, not even to correct the search.
    """

    def design(setup: Setup, on_progress: OnProgress) -> tuple[Tensor, Baseline]:
        verifier = setup.problem.domain.verifier if options.verify else None
        plan = optimizer.Plan(options.algorithm, options.effort, options.polish, verifier)
        return optimizer.optimize(setup, options.count, plan, on_progress)

    return make_run("optimize", options, design)
