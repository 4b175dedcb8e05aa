"""The runs that Generate sets side by side, each made once for its settings."""

from dataclasses import asdict, replace
from pathlib import Path

from streamlit.delta_generator import DeltaGenerator

from pages.widgets.generating.controls import FINE_TUNED, Sampling
from pages.widgets.shell import frame, memo
from rdd_core.problems.problem import Problem
from rdd_core.reports.series import COLOURS, GUIDED, OPTIMISED, TRAINING, TUNED, UNGUIDED, Series
from rdd_core.results import comparing
from rdd_core.results.run import Run
from rdd_core.runtime import workspace
from rdd_core.workflow.generate import generate


def plans(problem: Problem, sampling: Sampling) -> dict[str, Sampling]:
    """How to sample each series. The fine-tuned one is there if a model fits the brief."""
    cards = {folder.name: card for folder, card in workspace.models(problem.domain.name).items()}
    base, denoiser = sampling.model, cards[sampling.model]["denoiser"]
    tuned = getattr(comparing.tuned_model(problem, denoiser), "name", None)
    if cards[base].get("stage") == FINE_TUNED:
        untuned = [name for name, card in cards.items() if card.get("stage") != FINE_TUNED]
        alike = [name for name in untuned if cards[name].get("denoiser") == denoiser]
        tuned, base = base, next(iter(alike + untuned), base)
    guided = replace(sampling, model=base)
    found = {UNGUIDED: with_candidates(guided, 1), GUIDED: guided}
    return found | ({TUNED: replace(sampling, model=tuned)} if tuned else {})


def with_candidates(sampling: Sampling, candidates: int) -> Sampling:
    """With one candidate neither α nor the reward matters, so one run serves them all."""
    if candidates == 1:
        return replace(sampling, candidates=1, temperature=0.0, reward="physics")
    return replace(sampling, candidates=candidates)


def key(problem: Problem, sampling: Sampling) -> str:
    return memo.token("generated", problem.brief, sampling)


def generated(name: str, problem: Problem, sampling: Sampling, bar: DeltaGenerator) -> Series:
    def make() -> Run:
        with frame.progress(bar, f"{name}, M = {sampling.candidates}: ") as report:
            return generate(problem.brief, **asdict(sampling), verify=0, report=report)

    made = key(problem, sampling)
    return Series(name, memo.remembered(made, make), made, COLOURS[name])


def training(problem: Problem, bar: DeltaGenerator) -> Series:
    def make() -> Run:
        with frame.progress(bar, f"{TRAINING}: ") as report:
            problem.domain.dataset(report)
            return comparing.training_run(problem, report)

    made = memo.token("training", problem.brief)
    return Series(TRAINING, memo.remembered(made, make), made, COLOURS[TRAINING])


def saved(run_id: str, run: Run) -> Series:
    cards = {f.name: card for f, card in workspace.models(run.problem.domain.name).items()}
    tuned = cards.get(Path(run.record.model).name, {}).get("stage") == FINE_TUNED
    name = OPTIMISED if run.record.verb != "generate" else TUNED if tuned else GUIDED
    return Series(name, run, memo.token("saved", run_id), COLOURS[name])
