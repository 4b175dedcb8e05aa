"""From a verb's options to what sampling starts from, and from its samples to a run."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from rdd_core.diffusion.model import Model
from rdd_core.diffusion.winners import WinnerModel
from rdd_core.domain import Domain, physics_version
from rdd_core.errors import InputError, unknown
from rdd_core.method import generation, pretraining, priors
from rdd_core.method.setup import Setup
from rdd_core.problems import baseline as baselines
from rdd_core.problems.problem import Problem
from rdd_core.results import references, scoring, verifying
from rdd_core.results.record import GivenDesign, Origin
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import OnProgress, Progress, part, silent
from rdd_core.workflow.briefs import as_problem, find_design
from rdd_core.workflow.options import (
    PHYSICS,
    REWARDS,
    XGBOOST,
    BriefLike,
    GenerateOptions,
    OptimizeOptions,
    SamplingOptions,
)

if TYPE_CHECKING:
    from rdd_core.method.reward_model import RewardModel

UNSAVED = "unsaved"
"""What a record calls a model that was given as an object."""


def set_up(brief: BriefLike, options: SamplingOptions, on_progress: OnProgress = silent) -> Setup:
    """Load the problem's model, reward and training data, and make any that does not exist yet."""
    problem, device = as_problem(brief), pick_device(options.device)
    domain, given = problem.domain, options.model
    model, model_id = _stored_model(
        domain, given or _usual_model(domain, options), device, on_progress
    )
    if model.card["domain"] != domain.name:
        makes = model.card["domain"]
        raise InputError(f"Model {model_id} makes {makes} designs, not {domain.name}.")
    reward_id = _reward_id(options.reward)
    reward_model = None if reward_id == PHYSICS else _reward_model(problem, reward_id, on_progress)
    domain.dataset(on_progress)
    on_progress(Progress(1, "Scoring the training data under this brief"))
    baseline, prior = baselines.of(problem, device), None
    if isinstance(model, WinnerModel):
        library = pretraining.default_model(domain, device, on_progress)
        prior = priors.prior_for(model, library, baseline)
        model = prior.model
        # A search needs no such choice, as it leaves out a prior that is not trusted.
        may_choose = not given and not isinstance(options, OptimizeOptions)
        if may_choose and not priors.beats_library(prior, baseline):
            model, model_id, prior = library, domain.name, None
    generator = torch.Generator(device).manual_seed(options.seed)
    return Setup(baseline, model, generator, reward_model, model_id, reward_id, prior)


def _usual_model(domain: Domain, options: SamplingOptions) -> Path | None:
    """The model of winners, unless an option asks for a method of the papers, which lack one."""
    settings = vars(options)
    as_published = settings.get("algorithm") == "paper" or settings.get("guidance_scale", 1) != 1
    return None if as_published else workspace.winners_folder(domain.name)


def _stored_model(
    domain: Domain, name: Model | str | Path | None, device: torch.device, on_progress: OnProgress
) -> tuple[Model | WinnerModel, str]:
    """The model, and what a record calls it."""
    if isinstance(name, Model):
        return name, UNSAVED
    pretraining.prepare(domain, device, on_progress)
    folder = workspace.model_folder(domain.name, name)
    return pretraining.load_model(folder, device), workspace.reference("models", folder)


def make_run(
    verb: str,
    options: GenerateOptions | OptimizeOptions,
    design: Callable[[Setup, OnProgress], tuple[Tensor, baselines.Baseline]],
) -> Run:
    """Score, verify and save the (n, d) designs that `design` makes, by its baseline."""
    folder, on_progress = storage.free_folder(options.out), options.report
    reference = options.against and _given_design(options.brief, options.against)
    setup = set_up(options.brief, options, part(on_progress, 0, 0.05))
    began, device = time.perf_counter(), setup.model.device
    x, baseline = design(setup, part(on_progress, 0.05, 0.75))
    x = x.cpu()  # which waits for a GPU to finish
    origin = Origin(
        verb=verb,
        settings=options.settings(),
        seed=options.seed,
        model=setup.model_id,
        reward=setup.reward_id,
        guide=setup.guide_name,
        device=str(pick_device(options.device)),
        sampling_seconds=round(time.perf_counter() - began, 3),
    )
    run = scoring.score(baseline, x.to(device), origin, part(on_progress, 0.75, 0.8))
    record = run.record
    if record.start:
        start = record.start.model_copy(update={"fit": generation.start_fit(setup)})
        record = record.changed(start=start)
    if setup.problem.domain.own_data.tabulated and (distinct := len(x.unique(dim=0))) < len(x):
        copies = f"Only {distinct:,} of the designs differ, as few combinations are within reach."
        record = record.changed(warnings=[*record.warnings, copies])
    if reference:
        scored = references.score(setup.problem, reference)
        record = record.changed(reference=references.result(reference, scored))
    run = verifying.verify(Run(run.table, record), options.verify, part(on_progress, 0.8, 1))
    if folder:
        run.save(folder)
    return run


def _given_design(brief: BriefLike, given: str | Path | Mapping[str, Any]) -> GivenDesign:
    """The first design of a file, a library design by name, or one that a record has kept."""
    if isinstance(given, Mapping):
        return GivenDesign.model_validate(given)
    problem = as_problem(brief)
    designs = find_design(problem.domain, given, problem.brief)
    return references.first_design(problem.domain, designs, str(given))


def _reward_id(name: str | Path) -> str:
    if name in REWARDS:
        return str(name)
    try:
        return workspace.reference("surrogates", workspace.find("surrogates", name))
    except InputError:
        raise unknown("reward", str(name), REWARDS) from None


def _reward_model(problem: Problem, reward_id: str, on_progress: OnProgress) -> "RewardModel":
    """The reward model with this id; or, for "xgboost", the problem's newest.

    A new one is fitted if none has learned from this version of the physics.
    """
    from rdd_core.method import reward_model  # XGBoost takes seconds to import
    from rdd_core.workflow.fit import fit

    if reward_id != XGBOOST:
        return reward_model.load(workspace.find("surrogates", reward_id), problem)
    version, cards = physics_version(problem.domain), reward_model.stored(problem)
    folder = next((path for path, card in cards.items() if card.get("physics") == version), None)
    return reward_model.load(folder or fit(problem.brief, report=on_progress)[0], problem)
