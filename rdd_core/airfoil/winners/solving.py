"""The winners of many briefs at once, by gradient descent through NeuralFoil.

Only the making of training data uses these gradients. Sampling and searching use none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rdd_core.airfoil import fairing, geometry
from rdd_core.airfoil.dataset import with_open_tail
from rdd_core.airfoil.winners.flows import Flows
from rdd_core.airfoil.winners.random_briefs import RandomBriefs, Table
from rdd_core.airfoil.winners.statement import AIMS, POINT_LIMITS, SHAPE_LIMITS, SPARS
from rdd_core.diffusion.codec import Codec
from rdd_core.diffusion.winners import WinnerModel

SIBLINGS = 3
"""The winners that are sought for each brief. Each keeps away from those before it."""


@dataclass(frozen=True)
class _Plan:
    """The steps that find the witnesses, those that follow, and the largest, in spreads."""

    witnessing: int
    steps: int
    rate: float


_FROM_LIBRARY, _FROM_MODEL = _Plan(40, 150, 0.35), _Plan(10, 56, 0.45)
_ROUGH, _FINE = ("medium",), ("xlarge",)  # the networks of those two stages
_LAST_RATE = 0.02  # of the largest step

WITHIN = 0.04
"""A sibling is kept if its objective is within this share of the best."""

# For each figure: the excess that is priced like the whole objective, and the margin to keep. The
# margins are a little over the search's, so that most samples near a winner are within limits.
_UNITS_AND_MARGINS = {
    "log_cd": (0.7, 0.015),
    "cl": (0.5, 0.005),
    "cm": (0.1, 0.002),
    "cl_max": (0.7, 0.03),
    "cp_min": (0.7, 0.02),
    "mach_margin": (0.2, 0.006),
    "confidence": (0.7, 0.06),
    "lift_error": (1.0, 0.0),
    "thickness": (0.05, 5e-4),
    "camber": (0.04, 5e-4),
    "area": (0.04, 3e-4),
    "fullness": (0.3, 0.004),
    "nose_radius": (0.02, 2e-4),
    "te_wedge": (30.0, 0.1),
    "waviness": (6.0, 0.08),
    "upper_reversals": (3.0, 0.0),
    "lower_reversals": (3.0, 0.0),
    "distance": (0.02, 5e-4),
    **{f"{part}_spar": (0.05, 4e-4) for part in SPARS},
}
_STIFFNESS, _PRICE_RATE, _HIGHEST_PRICE = 12.0, 0.15, 3.0  # of the augmented Lagrangian
_TOLERANCE = 0.006  # in those units, by which a winner may eat into a margin or miss a lift
_LEAST_AIM = {"cd": 1e-3, "ld": 20.0, "endurance": 10.0, "cl_max": 0.5}  # keeps gradients tame
_APART, _WORTH_OF_APART = (0.003, 0.006), 0.04  # RMS ordinates; and the most that it may cost
_STEEPEST = 0.3  # the excess beyond which a penalty grows no steeper
_PULL_TO_FAIRED, _PULL_TO_LIBRARY = 1e-3, 2e-3  # too weak to cost any of the objective
_STATIONS = tuple((index + 0.5) / 20 for index in range(20))


class _Batch:
    """The state of the descent for some briefs, in tensors of (k, briefs, …) for k siblings.

    Attributes:
        stated: the statement that is being solved. It gains its last levels from the witnesses.
        z: (k, briefs, 18) what the optimiser moves. A section is `means` + z @ `shapes`.
        draws: (k, briefs, 18) where z starts under a model: the first sibling at its centre.
        radii: (k, briefs) how far each sibling keeps from those before it.
        spars: (parts, briefs, 18) each parameter's thickness at the station of each spar.
        aims, levels, prices: each point's weights; each limit's level, and its multiplier.
    """

    def __init__(self, briefs: RandomBriefs, codec: Codec, generator: torch.Generator) -> None:
        device = codec.mean.device
        self.stated, self.offsets = (
            {name: values.to(device) for name, values in table.items()}
            for table in (briefs.stated, briefs.offsets)
        )
        self.codec, self.flows = codec, Flows(self._merged(self.offsets), SIBLINGS)
        self.library, self.is_witness = briefs.sections.to(device), briefs.is_witness.to(device)
        self.has_start = self.stated["distance_max"].isfinite()
        own = (self.library - codec.mean) @ codec.forward
        others = torch.stack([own.roll(shift, 0) for shift in range(SIBLINGS)]).clamp(-3, 3)
        self.draws = torch.randn(others.shape, generator=generator).to(device)
        self.draws[0] = 0
        self.z = (0.6 * others).where(~self.has_start, own + 0.1 * others).requires_grad_()
        self.means, self.shapes = codec.mean.expand_as(own), codec.backward.expand(len(own), -1, -1)
        self.is_witnessing = True
        radii = torch.empty(SIBLINGS, len(own)).uniform_(*_APART, generator=generator)
        self.radii = radii.to(device)
        stations = [
            self.stated[f"{part}_spar_station"][:, 0].nan_to_num(0.5).cpu() for part in SPARS
        ]
        ordinates = torch.tensor(geometry.basis(torch.cat(stations).numpy())).to(own)
        self.spars = (ordinates[:, 0] - ordinates[:, 1]).T.unflatten(0, (len(SPARS), -1))
        self.prices: dict[str, Tensor] = {}
        # A witness is good at every point, so that limits drawn from it bind and can be met.
        is_traded = self.offsets["log_cd_max"].isfinite().any(1, True) & ~self.is_witness[:, None]
        self._asked = self.stated
        even = {
            f"aim_{name}": self.stated[f"aim_{name}"].where(~is_traded, torch.nan) for name in AIMS
        }
        even["aim_cd"] = even["aim_cd"].where(~(is_traded & self.flows.present), 1.0)
        self._adopt(self.stated | even)

    @torch.no_grad()
    def start_from(self, model: WinnerModel) -> None:
        """Start among the model's winners, and step in the coordinates that it whitens."""
        self.means, self.shapes = model.gaussians(self.stated)
        self.z.copy_(self.draws)

    def _merged(self, levels: Table) -> Table:
        stated = self.stated
        return stated | {
            n: v.where(v.isfinite(), stated.get(n, torch.nan)) for n, v in levels.items()
        }

    def _adopt(self, statement: Table) -> None:
        self.stated, at_points = statement, self.flows.at_points(statement)
        self.aims = {name: at_points[f"aim_{name}"].nan_to_num() for name in AIMS}
        self.levels = {
            name: at_points[name] if name in POINT_LIMITS else values[:, 0]
            for name, values in statement.items()
            if name in (*POINT_LIMITS, *SHAPE_LIMITS) and _figure(name) in _UNITS_AND_MARGINS
        }
        for side in ("upper", "lower"):  # their figure is the depth of the reversal too many
            self.levels[f"{side}_reversals_max"] = 0 * self.levels[f"{side}_reversals_max"]

    def set_levels(self, figures: Table) -> None:
        """Give the limits that are offsets their levels, from the first sibling's figures."""
        present, levels = self.flows.present, {}
        for name, offsets in self.offsets.items():
            own = torch.zeros_like(offsets).masked_scatter(
                present, figures[_figure(name)][0].detach()
            )
            levels[name] = own + offsets * (own.abs() if name == "cp_min_min" else 1)
        self.stated, self.is_witnessing = self._asked, False
        self._adopt(self._merged(levels))

    def sections(self) -> tuple[Tensor, Tensor]:
        """(k, briefs, 18) the sections as `fairing.conform` would have them; and before that."""
        raw = self.means + torch.einsum("kbi,bij->kbj", self.z, self.shapes)
        if self.is_witnessing:
            raw = self.library.where(self.is_witness[:, None], raw)
        raw = raw.flatten(0, 1)
        names = ("te_gap", "symmetric", "thickness", "te_curvature_max", "te_wedge_min")
        gap, symmetric, thickness, curvature, wedge = (
            self.stated[n].repeat(SIBLINGS, 1) for n in names
        )

        def sized(x: Tensor) -> Tensor:
            return x.where(thickness.isnan(), geometry.with_thickness(x, thickness.nan_to_num(0.1)))

        own_gap = raw[:, geometry.GAP :].clamp(min=0)
        x = torch.cat([raw[:, : geometry.GAP], own_gap.where(gap.isnan(), gap)], 1)
        x = sized(x.where(symmetric.isnan(), fairing.symmetrical(x)))
        x = x.where(
            curvature.isnan(), sized(fairing.with_calm_tail(x, curvature.nan_to_num(1), wedge))
        )
        return x.view_as(self.z), raw.view_as(self.z)

    def assess(self, networks: Sequence[str]) -> tuple[Tensor, Table, Tensor, Table]:
        """The sections, their figures, the loss, and each limit's excess, or −1 if it has none."""
        x, raw = self.sections()
        figures = self.flows.solve(x, networks) | self._shape_figures(x)
        loss = self.flows.lift_cost(figures) + self._crowding(x)
        for name, total in self.objectives(figures).items():
            sign = 1 if AIMS[name] == "minimize" else -1
            loss = loss + (sign * total / total.detach().abs().clamp(min=_LEAST_AIM[name])).sum()
        # What is set directly has no gradient, so the vector is drawn towards what it stands for.
        loss = loss + _PULL_TO_FAIRED * ((raw - x.detach()) @ self.codec.forward).square().sum()
        # With targets alone, the winner is the section that meets them nearest to the library's.
        is_aimless = (self.is_witness & ~self.has_start[:, 0])[:, None]
        loss = (
            loss
            + _PULL_TO_LIBRARY
            * ((x - self.library) @ self.codec.forward * is_aimless).square().sum()
        )
        excess = {}
        for name, level in self.levels.items():
            unit, margin = _UNITS_AND_MARGINS[_figure(name)]
            over = (figures[_figure(name)] - level.nan_to_num()) * (
                1 if name.endswith("max") else -1
            )
            excess[name] = ((over + margin) / unit).where(level.isfinite(), -1.0).clamp(max=1e3)
            price = self.prices.setdefault(name, torch.zeros_like(over))
            pressed = (excess[name] + price / _STIFFNESS).relu()
            loss = loss + _STIFFNESS * torch.nn.functional.huber_loss(
                pressed, torch.zeros_like(pressed), "sum", _STEEPEST
            )
        return x, figures, loss, excess

    def objectives(self, figures: Table) -> Table:
        """(k, briefs) the objective of each kind, which is 0 where it is not the brief's."""
        blank, owners = torch.zeros_like(self.z[..., 0]), self.flows.owners
        counts = self.flows.present.sum(1)
        return {
            n: blank.index_add(1, owners, w * figures[n]) / counts for n, w in self.aims.items()
        }

    def _shape_figures(self, x: Tensor) -> Table:
        flat = x.flatten(0, 1)
        names = ("thickness", "camber", "area", "fullness", "nose_radius", "te_wedge", "waviness")
        found = {name: geometry.MEASURES[name](flat).view(x.shape[:2]) for name in names}
        for index, side in enumerate(("upper", "lower")):
            curvature = geometry.side_curvature(flat, index).unflatten(0, x.shape[:2])
            hollow = (-curvature).cummax(2).values
            is_one_allowed = self.stated[f"{side}_reversals_max"][:, 0] >= 1
            second = hollow.minimum(curvature).amax(2)
            found[f"{side}_reversals"] = second.where(
                is_one_allowed, hollow[..., -1] + geometry.FLAT
            )
        for part, spar in zip(SPARS, self.spars, strict=True):
            found[f"{part}_spar"] = (x * spar).sum(2)
        return found | {"distance": _distance(x, self.library)}

    def _crowding(self, x: Tensor) -> Tensor:
        near = [
            (1 - _distance(x[later], x[:later].detach()) / self.radii[later]).relu().sum()
            for later in range(1, SIBLINGS)
        ]
        return _WORTH_OF_APART * torch.stack(near).sum()


def solve(
    briefs: RandomBriefs, codec: Codec, model: WinnerModel | None, generator: torch.Generator
) -> tuple[Table, Tensor]:
    """The briefs' whole statement, and their (briefs, `SIBLINGS`, 18) winners, or NaN.

    Args:
        codec: whitens the library.
        model: knows the winners of other briefs, which saves two steps in three.
    """
    batch, plan = _Batch(briefs, codec, generator), _FROM_MODEL if model else _FROM_LIBRARY
    if model:
        batch.start_from(model)
    batch.set_levels(_descend(batch, _ROUGH, plan.witnessing, 0 if model else plan.rate)[1])
    if model:
        batch.start_from(model)
    x, figures, excess = _descend(batch, _FINE, plan.steps, plan.rate)
    return batch.stated, _winners(batch, x.detach(), figures, excess).transpose(0, 1)


def _descend(
    batch: _Batch, networks: Sequence[str], steps: int, rate: float
) -> tuple[Tensor, Table, Table]:
    """Adam on the augmented Lagrangian. Returns the last sections, figures and excesses."""
    optimizer = torch.optim.Adam([batch.z, batch.flows.flap_shares], betas=(0.8, 0.95))
    for step in range(steps):
        x, figures, loss, excess = batch.assess(networks)
        optimizer.zero_grad()
        loss.backward()
        with torch.no_grad():
            for parameter in optimizer.param_groups[0]["params"]:
                parameter.grad.nan_to_num_(0, 0, 0)
            warm_up, decay = min(1, (step + 1) / 5), math.cos(math.pi / 2 * step / steps) ** 2
            optimizer.param_groups[0]["lr"] = rate * (_LAST_RATE + warm_up * decay)
            optimizer.step()
            batch.flows.step(figures)
            for name, price in batch.prices.items() if rate else ():
                rise = _PRICE_RATE * _STIFFNESS * excess[name].nan_to_num().clamp(max=0.05)
                price.add_(rise).clamp_(0, _HIGHEST_PRICE)
    return x, figures, excess


@torch.no_grad()
def _winners(batch: _Batch, x: Tensor, figures: Table, excess: Table) -> Tensor:
    """The sections that meet their briefs and are near the best of their siblings; else NaN."""
    failures = torch.zeros_like(x[..., 0])
    excess = excess | {"lift_error_max": figures["lift_error"].abs() - _TOLERANCE}
    for name, over in excess.items():
        unit, margin = _UNITS_AND_MARGINS[_figure(name)]
        fails = (~(over <= margin / unit + _TOLERANCE)).float()
        if name in POINT_LIMITS or name == "lift_error_max":
            failures.index_add_(1, batch.flows.owners, fails)
        else:
            failures += fails
    costs = [
        total.clamp(min=1e-9).log() * (1 if AIMS[name] == "minimize" else -1)
        for name, total in batch.objectives(figures).items()
    ]
    cost = torch.stack(costs).sum(0).masked_fill(failures > 0, torch.inf)
    is_kept = cost.isfinite() & (cost <= cost.nan_to_num(torch.inf).amin(0) + WITHIN)
    return with_open_tail(x.flatten(0, 1)).view_as(x).where(is_kept[..., None], torch.nan)


def _figure(limit: str) -> str:
    """What a limit such as `cm_min` is on."""
    return limit.rpartition("_")[0]


def _distance(x: Tensor, others: Tensor) -> Tensor:
    """The RMS difference of ordinates."""
    gaps = (x - others) @ geometry.ordinate_matrix(_STATIONS, x.device)
    return (gaps.square().mean(-1) + 1e-10).sqrt()
