"""A model of winners: it reads a brief, and becomes a diffusion model of that brief's best designs.

A reader network tells where the winners of a brief lie, and how they spread. The denoiser works in
the coordinates that this Gaussian whitens, so it has little left to do and needs few steps, and an
evolution strategy starts there with steps of the right size in every direction.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rdd_core.diffusion import model as models
from rdd_core.diffusion import training
from rdd_core.diffusion.codec import Codec
from rdd_core.diffusion.denoisers import ResidualMLP, condition_features
from rdd_core.diffusion.model import Model
from rdd_core.diffusion.sampling import gaussian_like
from rdd_core.diffusion.schedule import Schedule

KIND = "winners"

Statement = Mapping[str, Tensor]
"""What some briefs ask, as named numbers that are NaN where a brief is silent.

Each is (briefs, rows), with a row for each operating point; or (briefs, 1), if it holds for all.
"""

SCHEDULE = Schedule(steps=24, stretch=1.0)

_ROW_WIDTH, _WIDTH, _SUMMARY = 128, 192, 32
# The reader's last layer grows with the square of a design's size, so a large one's is narrower.
_MOST_WIDELY_READ, _NARROW_WIDTH = 32, 64
_BLUR = 0.015  # of the winners' spread over all briefs; no direction is learned more finely
_TAILS = 12  # the degrees of freedom of Student's t, so that a stray winner widens nothing
_FARTHEST = 5.0  # standard deviations; the denoiser is shown no winner beyond this
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
_BEYOND = 0.02  # of its range in training, by which a familiar value may lie outside it


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, h: Tensor) -> Tensor:
        return h + self.layers(self.norm(h))


class Reader(nn.Module):
    """From any number of rows, in any order, to a Gaussian and a summary for the denoiser.

    Rows are pooled by their mean, as an objective pools its points, and by their maximum, as a
    limit does.
    """

    def __init__(self, names: int, size: int) -> None:
        super().__init__()
        self.sizes = (size, size, size * size, _SUMMARY)
        self.enter = nn.Linear(2 * names, _ROW_WIDTH)
        self.alone = _Residual(_ROW_WIDTH)
        self.whole = nn.Sequential(
            nn.Linear(2 * _ROW_WIDTH, _WIDTH), *(_Residual(_WIDTH) for _ in range(2))
        )
        width = _WIDTH
        if size > _MOST_WIDELY_READ:
            width = _NARROW_WIDTH
            self.whole.append(nn.Linear(_WIDTH, width))
        self.leave = nn.Linear(width, sum(self.sizes))
        nn.init.zeros_(self.leave.weight)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(n, d) centres, (n, d, d) triangular whitening matrices and (n, s) summaries.

        Args:
            rows: (n, rows, names) standardised. One that is all NaN is not there.
        """
        present = rows.isfinite().any(2, keepdim=True)
        h = self.alone(self.enter(condition_features(rows)))
        mean = (h * present).sum(1) / present.sum(1).clamp(min=1)
        pooled = torch.cat([mean, h.masked_fill(~present, -10.0).max(1).values], 1)
        # The outputs are scaled down, or one step of training would move a centre past its spread.
        outputs = self.leave(self.whole(pooled)) / 4
        centre, log_scale, shear, summary = outputs.split(self.sizes, 1)
        shear = shear.unflatten(1, (self.sizes[0], -1)).triu(1)
        unit = torch.eye(self.sizes[0], device=rows.device)
        return centre, (unit + shear) * log_scale.clamp(-3, 5).exp()[:, None], summary.tanh()


@dataclass(frozen=True, eq=False)
class WinnerModel:
    """Attributes:
    networks: the "reader" and the "denoiser".
    codec: the coordinates that all briefs share.
    scales: for each name in a statement, its mean, spread, least and most in training.
    card: as a `Model`'s.
    """

    networks: nn.ModuleDict
    codec: Codec
    scales: dict[str, tuple[float, ...]]
    card: dict[str, Any]

    def standardise(self, statement: Statement) -> Tensor:
        """(briefs, rows, names) for the reader. A value beyond training is taken at its edge."""
        given = dict(zip(statement, torch.broadcast_tensors(*statement.values()), strict=True))
        like = next(iter(given.values()))
        own = [v.isfinite() for v in statement.values() if v.shape[1] == like.shape[1]]
        columns = [
            (given.get(name, like * torch.nan).clamp(least, most) - mean) / spread
            for name, (mean, spread, least, most) in self.scales.items()
        ]
        rows = torch.stack(columns, 2).where(torch.stack(own).any(0)[..., None], torch.nan)
        return rows.to(self.codec.mean)

    def familiar_with(self, statement: Statement) -> "WinnerModel":
        """The same networks, for training data whose ranges have grown to these briefs'."""
        ranges = _scales(statement)
        scales = {name: (*own[:2], *ranges[name][2:]) for name, own in self.scales.items()}
        return replace(self, scales=scales)

    def unfamiliar(self, statement: Statement) -> list[str]:
        """The names that training never stated, or never with such values."""

        def is_known(name: str, values: Tensor) -> bool:
            least, most = self.scales[name][2:] if name in self.scales else (torch.inf, -torch.inf)
            room = _BEYOND * max(most - least, 0.0)
            return not ((values < least - room) | (values > most + room)).any()

        return [name for name, values in statement.items() if not is_known(name, values)]

    @torch.no_grad()
    def for_brief(self, statement: Statement, widening: float = 1.0) -> Model:
        """The plain model of one brief's winners, with their spread multiplied by `widening`."""
        centre, whitening, summary = self.networks["reader"](self.standardise(statement))
        means, shapes = self._unwhitened(centre, whitening / widening)
        forward = self.codec.forward @ whitening[0] / widening
        codec = replace(self.codec, mean=means[0], forward=forward, backward=shapes[0])
        denoiser = self.get_denoiser().given(summary)
        return Model("mlp", denoiser, SCHEDULE, codec, {}, self.card)

    @torch.no_grad()
    def gaussians(self, statement: Statement) -> tuple[Tensor, Tensor]:
        """The `mean` (briefs, d) and `backward` (briefs, size, d) of each brief's own codec."""
        return self._unwhitened(*self.networks["reader"](self.standardise(statement))[:2])

    def _unwhitened(self, centres: Tensor, whitening: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.codec.backward
        shapes = torch.linalg.solve_triangular(whitening, shared, upper=True)
        return self.codec.mean + centres @ shared, shapes

    def get_denoiser(self) -> ResidualMLP:
        denoiser = self.networks["denoiser"]
        assert isinstance(denoiser, ResidualMLP)
        return denoiser

    def save(self, folder: Path) -> None:
        architecture = {"denoiser": KIND, "schedule": asdict(SCHEDULE), "statement": self.scales}
        models.write(folder, self.networks, self.codec, self.card | architecture)


def untrained(codec: Codec, statement: Statement, seed: int) -> WinnerModel:
    """A new model for these briefs, on the codec's device."""
    scales = _scales(statement)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        networks = _networks(len(scales), codec.size)
    return WinnerModel(networks.to(codec.mean.device), codec, scales, {})


def load(folder: Path, device: torch.device) -> WinnerModel:
    with models.reading(folder) as (card, weights, codec):
        scales = {name: tuple(scale) for name, scale in card.pop("statement").items()}
        del card["denoiser"], card["schedule"]
        networks = _networks(len(scales), codec.size)
        networks.load_state_dict(weights)
    return WinnerModel(networks.to(device), codec.to(device), scales, card)


def fit(
    model: WinnerModel,
    rows: Tensor,
    winners: Tensor,
    generator: torch.Generator,
    steps: int,
    batch: int,
) -> Iterator[Tensor]:
    """Train both networks in place, yielding each step's loss.

    Args:
        rows: (briefs, rows, names) standardised statements.
        winners: (briefs, k, d) in the shared coordinates.
    """
    optimizer = training.adam(model.networks, _LEARNING_RATE, _WEIGHT_DECAY)

    def one_step() -> Tensor:
        chosen = torch.randint(len(rows), (batch,), generator=generator, device=rows.device)
        return training.descend(optimizer, loss(model, rows[chosen], winners[chosen], generator))

    return training.annealed(one_step, optimizer, _LEARNING_RATE, steps, generator)


def loss(model: WinnerModel, rows: Tensor, winners: Tensor, generator: torch.Generator) -> Tensor:
    """The reader's negative log-likelihood for each dimension, plus the denoising loss."""
    centre, whitening, summary = model.networks["reader"](rows)
    z = (winners + _BLUR * gaussian_like(winners, generator) - centre[:, None]) @ whitening
    size = z.shape[2]
    misfit = (_TAILS + size) / 2 * (z.square().sum(2) / _TAILS).log1p().mean()
    log_volume = whitening.diagonal(dim1=1, dim2=2).log().sum(1).mean()
    briefs = torch.arange(len(z), device=z.device)  # one winner of each is enough for a step
    clean = z.detach()[briefs, briefs % z.shape[1]].clamp(-_FARTHEST, _FARTHEST)
    denoising = training.denoising_loss(model.get_denoiser(), SCHEDULE, clean, summary, generator)
    return (misfit - log_volume) / size + denoising


def _scales(statement: Statement) -> dict[str, tuple[float, ...]]:
    scales: dict[str, tuple[float, ...]] = {}
    for name, values in statement.items():
        if len(stated := values[values.isfinite()]):
            figures = (stated.mean(), stated.std(correction=0), stated.min(), stated.max())
            mean, spread, least, most = (figure.item() for figure in figures)
            scales[name] = mean, spread if most > least else 1.0, least, most
    return scales


def _networks(names: int, size: int) -> nn.ModuleDict:
    return nn.ModuleDict(
        {
            "reader": Reader(names, size),
            "denoiser": ResidualMLP(size, _SUMMARY, width=128, blocks=2),
        }
    )
