"""Predicting one output from the user's rows, with an uncertainty checked on held-out rows.

The mean comes from a Gaussian process, XGBoost or both, whichever errs least on held-out groups.
The uncertainty has the process's shape, which grows away from the data, widened until it
covers the held-out errors as often as a standard deviation should.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save
from torch import Tensor

from rdd_core.runtime import storage
from rdd_core.surrogates import gaussian
from rdd_core.surrogates.gaussian import Prior, Process

if TYPE_CHECKING:
    from rdd_core.surrogates.trees import Regressor

PROCESS, TREES = "Gaussian process", "XGBoost"
BOTH = f"{PROCESS} and {TREES}"
POOR_R2 = 0.5

_COVERAGE = ((0.9, 1.645), (0.98, 2.326))  # shares of a normal distribution within ± z
_TREE_SHARES = {PROCESS: 0.0, BOTH: 0.5, TREES: 1.0}
_SMOOTHNESS = 0.1  # by how much trees must err less, since they cannot extrapolate
_FOLDS = 5
_FEWEST_TESTED, _MOST_TESTED = 10, 3000
_MOST_FITTED = 20_000  # rows for the process: its centres, not its rows, then limit its accuracy
_NEWEST = 128  # rows that are always among those, being the user's latest results
_QUICK_ROWS = 256  # for the hyperparameters of a quick fit
_FEW_ROWS = Prior(bowl=True, likeness=0.7, quiet=-3.0)
"""Few rows cannot show which columns do not matter, and would often pass for pure noise."""


@dataclass(frozen=True)
class Warp:
    """To standardised inputs and values. Logarithms make power laws linear and tame long tails.

    Attributes:
        floors: (k,) the least that an input's logarithm is taken of; 0 if it is left as it is.
        inputs: (2, k) means and spreads.
        output: (3,) mean, spread and knee: ∞ for none, 0 for log y, and else asinh(y / knee).
    """

    floors: Tensor
    inputs: Tensor
    output: Tensor

    @staticmethod
    def of(x: Tensor, y: Tensor, curved_inputs: bool, curved: bool) -> "Warp":
        low, high = x.aminmax(dim=0)
        floors = torch.where((low > 0) & (high < 1e4 * low) & curved_inputs, low / 10, 0)
        knee = 0.0 if y.min() > 0 else float(y.abs().median()) / 4 or float(y.abs().mean()) or 1.0
        unit = torch.stack([torch.zeros_like(low), torch.ones_like(low)])
        raw = Warp(floors, unit, y.new_tensor([0, 1, knee if curved else torch.inf]))
        u, v = raw.to_inputs(x), raw.to_values(y)
        inputs = torch.stack(
            [u.mean(0), u.std(0, correction=int(len(x) > 1)).where(high > low, u[0].abs() + 1)]
        )
        spread = float(v.std(correction=int(len(x) > 1))) or 1.0
        return Warp(floors, inputs, y.new_tensor([v.mean(), spread, raw.output[2]]))

    def to_inputs(self, x: Tensor) -> Tensor:
        curved = torch.where(self.floors > 0, x.maximum(self.floors).log(), x)
        return (curved - self.inputs[0]) / self.inputs[1]

    def to_values(self, y: Tensor) -> Tensor:
        mean, spread, knee = self.output
        return ((y if knee.isinf() else (y / knee).asinh() if knee else y.log()) - mean) / spread

    def stretch(self, y: Tensor) -> Tensor:
        """(n,) the slope of `to_values`."""
        _, spread, knee = self.output
        return 1 / (spread * (torch.ones_like(y) if knee.isinf() else torch.hypot(y, knee)))

    def unwarp(self, mean: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
        """Means and standard deviations of warped values, in the output's own unit."""
        low, middle, high = self.from_values(torch.stack([mean - spread, mean, mean + spread]))
        return middle, (high - low) / 2

    def from_values(self, v: Tensor) -> Tensor:
        mean, spread, knee = self.output
        v = v * spread + mean
        return (
            v if knee.isinf() else v.clamp(-70, 70).sinh() * knee if knee else v.clamp(max=70).exp()
        )


@dataclass(frozen=True)
class Predictor:
    """`quality` has the chosen `model`, each one's held-out `errors`, `r2`, and `parity`."""

    warp: Warp
    process: Process
    trees: "Regressor | None"
    quality: dict[str, Any]

    def predict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(n,) values, and standard deviations of a new measurement, for (n, k) features."""
        return self.warp.unwarp(*self.belief(x, self.process.noise))

    def belief(self, x: Tensor, noise: float = 0.0) -> tuple[Tensor, Tensor]:
        """(n,) means and standard deviations of the true values, warped, with any noise added."""
        inputs = self.warp.to_inputs(x)
        parts = [self.process.predict(u) for u in inputs.split(gaussian.CHUNK)]
        mean, spread = map(torch.cat, zip(*parts, strict=True))
        spread = (spread.square() + noise**2).sqrt()
        if self.trees and len(x):
            stepped = torch.tensor(self.trees.predict(inputs.numpy())).double()
            mean, spread = _joined(mean, spread, stepped, _TREE_SHARES[self.quality["model"]])
        return mean, spread * self.quality["calibration"]

    def expecting(self, x: Tensor) -> "Predictor":
        """The predictor after a measurement at (1, k) features that came out as predicted."""
        return replace(self, process=self.process.expecting(self.warp.to_inputs(x)))

    @property
    def seconds(self) -> float:
        """Roughly the seconds that predicting one design takes."""
        count = len(self.process.centres)
        return count * (count * 6e-11 + 3e-8) + (1e-5 if self.trees else 0)

    @property
    def poor(self) -> bool:
        return max(self.quality["r2"], self.quality["r2_warped"]) < POOR_R2

    def files(self) -> dict[str, bytes]:
        tensors = vars(self.warp) | vars(self.process)
        trees = {"trees.ubj": bytes(self.trees.booster.save_raw("ubj"))} if self.trees else {}
        return trees | {
            "process.safetensors": save({k: t.contiguous() for k, t in tensors.items()}),
            "card.json": storage.record(self.quality),
        }


def load(folder: Path) -> Predictor:
    quality, trees = storage.read_record(folder / "card.json"), None
    tensors = load_file(folder / "process.safetensors")
    warp = Warp(*(tensors.pop(name) for name in ("floors", "inputs", "output")))
    if quality["model"] != PROCESS:
        from rdd_core.surrogates.trees import load_regressor

        trees = load_regressor(folder / "trees.ubj", quality["logarithmic"])
    return Predictor(warp, Process(**tensors), trees, quality)


@dataclass(frozen=True)
class _Trial:
    """A process, and its (2, tested) held-out means and spreads in warped values."""

    warp: Warp
    process: Process
    held_out: Tensor


def fit(x: Tensor, y: Tensor, groups: NDArray) -> Predictor:
    """Learn (n,) values from (n, k) features, both float64 and finite."""
    if len(x) < _FEWEST_TESTED:
        return fit_quickly(x, y)
    order, folds = _shuffled(len(x)), _folds(groups)
    tested = [order[folds[order] == fold][:_MOST_TESTED] for fold in range(int(folds.max()) + 1)]
    actual = y[torch.cat(tested)]

    def error(guess: Tensor) -> float:
        return float((guess - actual).abs().mean())

    trials = [_tried(Warp.of(x, y, each, each), x, y, folds, tested) for each in (False, True)]
    best = min(trials, key=lambda trial: error(trial.warp.from_values(trial.held_out[0])))
    warp, (smooth, spread) = best.warp, best.held_out
    u, v = warp.to_inputs(x), warp.to_values(y)  # XGBoost would round the raw ones to seven digits
    by_trees = [
        _trees(u[folds != fold], v[folds != fold]).predict(u[rows].numpy())
        for fold, rows in enumerate(tested)
    ]
    stepped = torch.tensor(np.concatenate(by_trees)).double()
    guesses = {
        PROCESS: (smooth, spread),
        TREES: _joined(smooth, spread, stepped, _TREE_SHARES[TREES]),
        BOTH: _joined(smooth, spread, stepped, _TREE_SHARES[BOTH]),
    }
    errors = {name: error(warp.from_values(mean)) for name, (mean, _) in guesses.items()}
    model = min(errors, key=lambda name: errors[name] * (1 + _SMOOTHNESS * _TREE_SHARES[name]))
    (mean, spread), trees = guesses[model], None if model == PROCESS else _trees(u, v)
    misses = (mean - warp.to_values(actual)).abs() / spread
    quality = {
        "model": model,
        "errors": errors,
        "r2": _r_squared(actual, warp.from_values(mean)),
        "r2_warped": _r_squared(warp.to_values(actual), mean),
        "calibration": max(1.0, *(float(misses.quantile(p)) / z for p, z in _COVERAGE)),
        "logarithmic": bool(trees and trees.logarithmic),
        "rows": len(x),
        "held_out": len(actual),
        "parity": {"actual": actual.tolist(), "predicted": warp.from_values(mean).tolist()},
    }
    return Predictor(warp, best.process, trees, quality)


def fit_quickly(x: Tensor, y: Tensor) -> Predictor:
    """A process alone, for the rounds of a loop. No rows are held out: the likeliest warp wins."""
    order, trials = _newest_first(_shuffled(len(x))), []
    some, rows = order[:_QUICK_ROWS], order[:_MOST_FITTED]
    warps = [Warp.of(x, y, False, False), Warp.of(x, y, False, True)]
    if (curved := Warp.of(x, y, True, True)).floors.any():
        warps.append(curved)
    for warp in warps:
        u, v = warp.to_inputs(x[some]), warp.to_values(y[some])
        theta, cost = gaussian.hyperparameters(u, v, _FEW_ROWS)
        trials.append((cost - float(warp.stretch(y[some]).log().sum()), warp, theta))
    _, warp, theta = min(trials, key=lambda trial: trial[0])
    u, v, never = warp.to_inputs(x[rows]), warp.to_values(y[rows]), torch.full((len(rows),), -1)
    process = next(gaussian.posteriors(theta, u, v, u[: gaussian.CENTRES], never))
    quality = {"model": PROCESS, "errors": {}, "r2": 0.0, "r2_warped": 0.0, "calibration": 1.0}
    quality |= {"rows": len(x), "held_out": 0, "parity": {"actual": [], "predicted": []}}
    return Predictor(warp, process, None, quality)


def _tried(warp: Warp, x: Tensor, y: Tensor, folds: Tensor, tested: list[Tensor]) -> _Trial:
    u, v, order = warp.to_inputs(x), warp.to_values(y), _shuffled(len(x))
    some = order[: 400 if len(x) < 5000 else 800]
    theta = gaussian.hyperparameters(u[some], v[some], Prior())[0]
    used = torch.cat([_newest_first(order)[:_MOST_FITTED], *tested]).unique()
    centres = u[order[: gaussian.CENTRES]]
    processes = gaussian.posteriors(theta, u[used], v[used], centres, folds[used])
    whole = next(processes)
    parts = [torch.stack(p.predict(u[rows])) for p, rows in zip(processes, tested, strict=True)]
    mean, spread = torch.cat(parts, 1)
    return _Trial(warp, whole, torch.stack([mean, (spread.square() + whole.noise**2).sqrt()]))


def _joined(smooth: Tensor, spread: Tensor, stepped: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """A search finds the trees' stray steps, so their gap from the process counts as doubt."""
    return torch.lerp(smooth, stepped, share), torch.hypot(spread, share * (stepped - smooth))


def _shuffled(count: int) -> Tensor:
    return torch.tensor(np.random.default_rng(0).permutation(count))


def _newest_first(order: Tensor) -> Tensor:
    return order[(order < len(order) - _NEWEST).int().argsort(stable=True)]


def _folds(groups: NDArray) -> Tensor:
    """(n,) each row's fold. Small tables are cross-validated; in large ones, one fold is enough."""
    units = np.unique(groups, return_inverse=True)[1]
    units = units if units.max() >= 2 else np.arange(len(groups))
    folds = _shuffled(int(units.max()) + 1)[units] % _FOLDS
    return folds if len(groups) <= _MOST_TESTED else -(folds > 0).long()


def _trees(x: Tensor, y: Tensor) -> "Regressor":
    from rdd_core.surrogates.trees import TreeSettings, regress

    settings = TreeSettings(
        trees=300, depth=4 if len(x) < 5000 else 6, learning_rate=0.1, subsample=0.8, seed=0
    )
    return regress(x.numpy(), y.numpy(), settings)


def _r_squared(actual: Tensor, predicted: Tensor) -> float:
    from rdd_core.surrogates.trees import r_squared

    return r_squared(actual.numpy(), predicted.numpy())
