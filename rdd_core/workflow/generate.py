"""The verb `generate`."""

from torch import Tensor

from rdd_core.method import generation
from rdd_core.method.setup import Setup
from rdd_core.problems.baseline import Baseline
from rdd_core.results.run import Run
from rdd_core.runtime.progress import OnProgress
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import GenerateOptions
from rdd_core.workflow.setup import make_run


@verb(GenerateOptions)
def generate(options: GenerateOptions) -> Run:
    """Sample designs under guidance (Algorithm 2), with no fine-tuning.

    `candidates` is M, the number drawn at each step; 1 is plain DDPM. `temperature` is α, in
    spreads of the training data's objective; 0 is greedy. `guidance_scale` is that of the
    classifier-free guidance towards the brief's targets.
    """

    def design(setup: Setup, on_progress: OnProgress) -> tuple[Tensor, Baseline]:
        x = generation.sample_designs(
            setup,
            options.count,
            options.candidates,
            options.temperature,
            options.guidance_scale,
            on_progress,
        )
        return x, setup.baseline

    return make_run("generate", options, design)
