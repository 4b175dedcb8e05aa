"""A diffusion model as it is stored: denoiser, codec, named conditioning and a card."""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from rdd_core.diffusion.codec import Codec
from rdd_core.diffusion.denoisers import DENOISERS, Denoiser
from rdd_core.diffusion.sampling import Predictor, predictor
from rdd_core.diffusion.schedule import Schedule
from rdd_core.errors import InputError
from rdd_core.runtime import storage

CARD, _WEIGHTS = "card.json", "weights.safetensors"


@dataclass(frozen=True, eq=False)
class Model:
    """Attributes:
    kind: the denoiser's name in `DENOISERS`.
    conditioning: the mean and spread of each conditioning variable in the training data.
    card: where the weights came from: domain, data, settings, seed, command and quality.
    """

    kind: str
    denoiser: Denoiser
    schedule: Schedule
    codec: Codec
    conditioning: dict[str, tuple[float, float]]
    card: dict[str, Any]

    @property
    def device(self) -> torch.device:
        return self.codec.mean.device

    def copy(self, **card: Any) -> "Model":
        """An independent copy to train further, with these entries added to its card."""
        return replace(self, denoiser=copy.deepcopy(self.denoiser), card=self.card | card)

    def standardise(self, values: Mapping[str, float | Tensor]) -> Tensor:
        """(n, c) conditioning for the denoiser, NaN where `values` has none; n = 1 for numbers."""
        columns = [
            (torch.as_tensor(values.get(name, torch.nan)).reshape(-1).float() - mean) / spread
            for name, (mean, spread) in self.conditioning.items()
        ]
        if not columns:
            return torch.empty(1, 0, device=self.device)
        # Far outside the training range the denoiser returns noise; the edge is the best guess.
        return torch.stack(torch.broadcast_tensors(*columns), 1).clamp(-7, 7).to(self.device)

    def predictor(self, conditioning: Mapping[str, float], scale: float = 1.0) -> Predictor:
        scale = scale if conditioning else 1.0
        return predictor(self.denoiser, self.schedule, self.standardise(conditioning), scale)

    def save(self, folder: Path) -> None:
        architecture = {
            "denoiser": self.kind,
            "schedule": asdict(self.schedule),
            "conditions": self.conditioning,
            "sizes": self.denoiser.sizes,
        }
        networks = nn.ModuleDict({"denoiser": self.denoiser})
        write(folder, networks, self.codec, self.card | architecture)


def untrained(
    kind: str, schedule: Schedule, codec: Codec, conditioning: Mapping[str, Tensor], seed: int
) -> Model:
    """A new model for data with these (n,) conditioning, on the codec's device."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        denoiser = DENOISERS[kind](codec.size, len(conditioning))
    scales = {name: (c.mean().item(), c.std().item() or 1.0) for name, c in conditioning.items()}
    return Model(kind, denoiser.to(codec.mean.device), schedule, codec, scales, {})


def load(folder: Path, device: torch.device) -> Model:
    with reading(folder) as (card, weights, codec):
        kind, schedule = card.pop("denoiser"), Schedule(**card.pop("schedule"))
        conditioning = {name: tuple(scale) for name, scale in card.pop("conditions").items()}
        denoiser = DENOISERS[kind](codec.size, len(conditioning), **card.pop("sizes", {}))
        nn.ModuleDict({"denoiser": denoiser}).load_state_dict(weights)
    return Model(kind, denoiser.to(device), schedule, codec.to(device), conditioning, card)


def write(folder: Path, networks: nn.ModuleDict, codec: Codec, card: dict[str, Any]) -> None:
    """Store a model of any kind."""
    tensors = networks.state_dict() | {f"codec.{name}": t for name, t in codec.tensors().items()}
    weights = save({name: t.cpu().contiguous() for name, t in tensors.items()})
    storage.write_folder(folder, {_WEIGHTS: weights, CARD: storage.record(card)})


@contextlib.contextmanager
def reading(folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, Tensor], Codec]]:
    """The card, the networks' weights and the codec. If they do not fit, the model is damaged."""
    card = storage.read_record(folder / CARD)
    try:
        weights = load_file(folder / _WEIGHTS)
        codec = Codec(*(weights.pop(f"codec.{field.name}") for field in fields(Codec)))
        yield card, weights, codec
    except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"The model in {folder} is damaged: train it again.") from error
