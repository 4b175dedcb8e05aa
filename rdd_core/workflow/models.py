"""The diffusion models and reward models that can serve a problem, by id."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rdd_core.diffusion import winners
from rdd_core.domain import Domain
from rdd_core.errors import InputError
from rdd_core.method import pretraining
from rdd_core.problems.problem import Problem
from rdd_core.results import annotations, comparing
from rdd_core.runtime import workspace
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import OnProgress, silent
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up


@dataclass(frozen=True)
class StoredModel:
    """A diffusion model or a reward model on disk, and the name that the user gave it, if any."""

    folder: Path
    card: dict[str, Any]
    name: str

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_shipped(self) -> bool:
        return workspace.is_shipped(self.folder)

    @property
    def is_tuned(self) -> bool:
        return self.card.get("stage") == "fine-tuned"

    @property
    def reads_briefs(self) -> bool:
        """Whether it is a model of winners, which tunes itself to any brief."""
        return self.card.get("denoiser") == winners.KIND


def diffusion_models(domain: Domain) -> dict[str, StoredModel]:
    """The domain's models: the library's, the other shipped ones, then the user's, newest first."""
    return _by_id(workspace.models(domain.name))


def prepare(domain: Domain, on_progress: OnProgress = silent) -> dict[str, StoredModel]:
    """As `diffusion_models`, but never empty: a user's own data gets its model on first use."""
    pretraining.prepare(domain, pick_device(), on_progress)
    if found := diffusion_models(domain):
        return found
    raise InputError(f"There is no model of {domain.title.lower()}: pre-train one on Training.")


def usual_for(problem: Problem, on_progress: OnProgress = silent) -> str:
    """The id of the model that `generate` takes for this problem, if it is not given one."""
    return set_up(problem.brief, SamplingOptions(), on_progress).model_id


def tuned_for(problem: Problem) -> list[StoredModel]:
    """The models that were fine-tuned for this very problem: the user's newest first."""
    models = diffusion_models(problem.domain).values()
    found = [model for model in models if was_made_for(model.card.get("brief"), problem)]
    return sorted(found, key=lambda model: model.is_shipped)


def was_made_for(brief: dict[str, Any] | None, problem: Problem) -> bool:
    """Whether the brief in a model's card or a job's options asks what the problem does."""
    return comparing.same_task(brief, problem)


def reward_models(problem: Problem) -> dict[str, StoredModel]:
    """The XGBoost models that were fitted for the problem, newest first."""
    from rdd_core.method import reward_model  # XGBoost takes seconds to import

    return _by_id(reward_model.stored(problem))


def _by_id(cards: dict[Path, dict[str, Any]]) -> dict[str, StoredModel]:
    return {
        folder.name: StoredModel(folder, card, annotations.read(folder).name)
        for folder, card in cards.items()
    }
