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
from rdd_core.workflow.models import StoredModel
from rdd_core.workflow.options import PHYSICS

FEW = 64
"""The designs of a series that is only there to compare with. Each takes many times the steps."""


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

    That one is the chosen model's. The fine-tuned series is from a model that was tuned for this
    very brief, or else from the model of winners.
    """
    stored = models.diffusion_models(problem.domain)
    chosen = stored[sampling.model] if sampling.model else _usual(problem, stored)
    untuned = [each for each in stored.values() if not (each.is_tuned or each.reads_briefs)]
    alike = [each for each in untuned if each.card["denoiser"] == chosen.card["denoiser"]]
    if chosen in untuned:
        own = _tuned_for(problem, chosen.card["denoiser"])
        base, tuned = chosen, [*own, *(each for each in stored.values() if each.reads_briefs)]
    else:
        base, tuned = next(iter(alike + untuned), chosen), [chosen]
    guided = replace(sampling, model=base.id)
    found = {UNGUIDED: with_candidates(guided, 1), GUIDED: guided}
    if chosen.reads_briefs:
        found[GUIDED] = replace(guided, count=min(guided.count, FEW))
    if tuned:
        found[TUNED] = replace(sampling, model=tuned[0].id)
    return found, GUIDED if chosen in untuned else TUNED


def _usual(problem: Problem, stored: dict[str, StoredModel]) -> StoredModel:
    """The model that is shown unless the user chooses one."""
    usual = next(iter(stored.values()))
    if any(each.reads_briefs for each in stored.values()):
        with frame.progress() as report:
            usual = stored[models.usual_for(problem, report)]
    if usual.reads_briefs:  # one that the user has tuned further takes its place
        return next(iter(_tuned_for(problem, "mlp")), usual)
    shipped = [each for each in _tuned_for(problem, usual.card["denoiser"]) if each.is_shipped]
    return next(iter(shipped), usual)


def _tuned_for(problem: Problem, denoiser: str) -> list[StoredModel]:
    return [each for each in models.tuned_for(problem) if each.card["denoiser"] == denoiser]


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
    name = TUNED if model and (model.is_tuned or model.reads_briefs) else GUIDED
    if run.record.verb != "generate":
        name = OPTIMISED
    return Series(name, run, run_id, COLOURS[name])
