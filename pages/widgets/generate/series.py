"""The runs that Generate sets side by side, each made once for its settings."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from streamlit.delta_generator import DeltaGenerator

from pages.widgets.common import cache, frame
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import COLOURS, GUIDED, OPTIMISED, TRAINING, TUNED, UNGUIDED, Series
from rdd_core.results.run import Run
from rdd_core.workflow import exploring, models
from rdd_core.workflow.generate import generate
from rdd_core.workflow.options import PHYSICS


@dataclass(frozen=True)
class Sampling:
    """Arguments of `workflow.generate`, under its names. A `model` of None is the usual one."""

    model: str | None
    reward: str
    candidates: int
    temperature: float
    count: int
    seed: int
    guidance_scale: float = 1.0


def plans(problem: Problem, sampling: Sampling) -> tuple[dict[str, Sampling], str]:
    """How to sample each series, by name; and the name of the one whose designs are shown.

    That one is the chosen model's. There is a fine-tuned series if a model fits the brief.
    """
    stored = models.diffusion_models(problem.domain)
    chosen = stored[sampling.model or next(iter(stored))]
    denoiser = chosen.card["denoiser"]
    tuned = [model for model in models.tuned_for(problem) if model.card["denoiser"] == denoiser]
    if not sampling.model:
        chosen = next((model for model in tuned if model.is_shipped), chosen)
    base = chosen
    if chosen.is_tuned:
        untuned = [model for model in stored.values() if not model.is_tuned]
        alike = [model for model in untuned if model.card["denoiser"] == denoiser]
        tuned, base = [chosen], next(iter(alike + untuned), chosen)
    guided = replace(sampling, model=base.id)
    found = {UNGUIDED: with_candidates(guided, 1), GUIDED: guided}
    if tuned:
        found[TUNED] = replace(sampling, model=tuned[0].id)
    return found, TUNED if chosen.is_tuned else GUIDED


def with_candidates(sampling: Sampling, candidates: int) -> Sampling:
    """The sampling at another M. At 1 neither α nor the reward matters, so one run serves all."""
    if candidates == 1:
        return replace(sampling, candidates=1, temperature=0.0, reward=PHYSICS)
    return replace(sampling, candidates=candidates)


def key(problem: Problem, sampling: Sampling) -> str:
    return cache.token("generated", problem.brief, sampling)


def generated(name: str, problem: Problem, sampling: Sampling, bar: DeltaGenerator) -> Series:
    """A series of new designs, not yet verified. Its progress is shown in `bar`."""

    def make() -> Run:
        with frame.progress(bar, f"{name}, M = {sampling.candidates}: ") as report:
            return generate(problem.brief, **asdict(sampling), verify=0, report=report)

    made = key(problem, sampling)
    return Series(name, cache.remembered(made, make), made, COLOURS[name])


def training(problem: Problem, bar: DeltaGenerator) -> Series:
    """The series of training designs under the brief."""

    def make() -> Run:
        with frame.progress(bar, f"{TRAINING}: ") as report:
            return exploring.training_run(problem, report)

    made = cache.token("training", problem.brief)
    return Series(TRAINING, cache.remembered(made, make), made, COLOURS[TRAINING])


def saved(run_id: str, run: Run) -> Series:
    """A saved run, named and coloured by how it was made."""
    model = models.diffusion_models(run.problem.domain).get(Path(run.record.model).name)
    name = TUNED if model and model.is_tuned else GUIDED
    if run.record.verb != "generate":
        name = OPTIMISED
    return Series(name, run, run_id, COLOURS[name])
