"""What sampling and searching start from: a problem, a model and a reward."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import RewardFunction
from rdd_core.domain import Fidelity
from rdd_core.problems.baseline import Baseline
from rdd_core.problems.problem import Problem
from rdd_core.search.fitness import Fitness

if TYPE_CHECKING:
    from rdd_core.method.reward_model import RewardModel


@dataclass(frozen=True)
class Prior:
    """What a model of winners makes of one brief.

    Attributes:
        is_trusted: the brief is like those that it learned, and some unguided samples meet it.
        library: the model of the training designs, which a search falls back on otherwise.
    """

    model: Model
    is_trusted: bool
    library: Model


@dataclass(frozen=True)
class Setup:
    """A model, and the problem that it is to be guided towards.

    Attributes:
        baseline: the training designs under the problem, which set the scale of its reward.
        reward_model: what stands in for the physics in guidance, if anything does.
        model_id, reward_id: how the model and the reward can be found again, for a run's record.
        prior: where `model` came from, if that was a model of winners.
    """

    baseline: Baseline
    model: Model
    generator: torch.Generator
    reward_model: "RewardModel | None" = None
    model_id: str = ""
    reward_id: str = ""
    prior: Prior | None = None

    @property
    def starts_near_best(self) -> bool:
        return bool(self.prior and self.prior.is_trusted)

    @property
    def problem(self) -> Problem:
        return self.baseline.problem

    @property
    def conditioning(self) -> dict[str, float]:
        return self.problem.domain.training.conditioning(self.problem.brief)

    @property
    def guide_name(self) -> str:
        """The name of what guides the sampling."""
        if self.reward_model:
            return self.reward_model.name
        return self.problem.solver(Fidelity.GUIDE)

    def decode(self, z: Tensor) -> Tensor:
        """Turn the model's latent vectors into designs that conform to the brief."""
        return self.problem.conform(self.model.codec.decode(z))

    def fitness(self, z: Tensor, fidelity: Fidelity) -> Fitness:
        """Objectives and limit violations of latent vectors, by the reward model or the physics."""
        source = self.reward_model.measure if self.reward_model else fidelity
        reward = self.baseline.reward.by(source)
        return reward.fitness(reward.measure(self.decode(z)))

    def guide(self, fidelity: Fidelity = Fidelity.GUIDE) -> RewardFunction:
        """The reward of latent vectors, as the sampler takes it."""
        return lambda z: self.fitness(z, fidelity).reward()
