"""Measures the quick estimate of Ship-D hulls' resistance against the panel method, or fits it.

    python benchmarks/hull_estimate.py [--fit] [--seed N] [--rounds N] [--labels FILE.npz]

Measuring takes random hulls, and the leaders of short searches for random briefs: a search finds
an estimate's errors. Fitting starts on random hulls, and then learns from such leaders in rounds.
It takes about 10 minutes of one core, and is needed whenever the panel method's figures change.
"""

import argparse
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.stats import spearmanr

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.hull import estimate
from rdd_core.hull.feasibility import violation
from rdd_core.hull.hydrostatics import DRAFT, FAST
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import BC, BC_TRANS, BD, DD, LOA
from rdd_core.hull.repair import repair
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro.conditions import Service
from rdd_core.hydro.resistance import COARSE, STANDARD, resistance
from rdd_core.hydro.water import GRAVITY
from rdd_core.method.stages import Search
from rdd_core.problems import baseline
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

# Most hulls are solved on the coarse grid, whose bias the networks learn apart from the rest.
RANDOM_HULLS = 900
BRIEFS = 22  # in a round
LEADERS = 3  # of each search, on the standard grid
OTHERS = 8  # of each search, on the coarse grid and at other speeds, from all over its archive
NETWORKS, WIDTH, STEPS = 4, 16, 1000
DECAY = 5e-3  # chosen on held-out hulls
SERVICE = Service.of({"allowance": 0})


@dataclass(frozen=True)
class Cases:
    """Hulls, each at one draft over depth and Froude number, with the panel method's forces [N]."""

    vectors: NDArray
    ratios: NDArray
    froude: NDArray
    is_coarse: NDArray
    forces: NDArray  # (n, 3): the total; form, separation and transom; and the waves

    def __add__(self, other: "Cases") -> "Cases":
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Cases(*map(np.concatenate, pairs))

    def described(self, resolution=FAST) -> list[estimate.Description]:
        return [
            estimate.describe(
                v[None], ratio, lambda lwl, f=f: f * np.sqrt(GRAVITY * lwl[:, None]), resolution
            )
            for v, ratio, f in zip(self.vectors, self.ratios, self.froude, strict=True)
        ]


def solve(vectors: NDArray, ratios: NDArray, froude: NDArray, is_coarse: bool) -> Cases:
    """The cases for which the panel method gives a result."""
    blank = np.full((len(vectors), 3), np.nan)
    cases = Cases(vectors, ratios, froude, np.full(len(vectors), is_coarse), blank)
    for row, (v, ratio, hull) in enumerate(zip(vectors, ratios, cases.described(), strict=True)):
        try:
            mesh, draft = hull_mesh(v, fineness=0.6), ratio * v[DD] * v[LOA]
            grid = COARSE if is_coarse else STANDARD
            (flow,) = resistance(mesh, draft, hull.speed, allowance=0, resolution=grid)
        except InputError:
            continue
        cases.forces[row] = flow.total, flow.form + flow.transom, flow.wave
    solved = np.isfinite(cases.forces).all(axis=1)
    return Cases(*(getattr(cases, f.name)[solved] for f in fields(cases)))


def log_uniform(rng: np.random.Generator, low: float, high: float, count=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def random_cases(count: int, rng: np.random.Generator, is_coarse: bool) -> Cases:
    """A third keep Ship-D's proportions, and the rest get those of ships."""
    v = np.vstack(
        [random_hulls(count // 6, rng), random_hulls(count - count // 6, rng, ship_like=True)]
    )
    ships = v[count // 3 :]
    beam = 1 / log_uniform(rng, 4, 11, len(ships))
    ships[:, [BD, BC, BC_TRANS]] *= (beam / ships[:, BD])[:, None]
    ships[:, DD] = beam * rng.uniform(0.45, 0.9, len(ships))
    v = repair(v)
    v[:, LOA] = log_uniform(rng, 3, 350, count)
    v = v[violation(v) == 0]
    is_usual = rng.random(len(v)) < 0.85
    froude = np.where(
        is_usual, log_uniform(rng, 0.14, 0.45, len(v)), log_uniform(rng, 0.06, 0.75, len(v))
    )
    return solve(v, rng.uniform(0.22, 0.72, len(v)), froude, is_coarse)


def random_brief(rng: np.random.Generator) -> Brief:
    """Most have a ship's main dimensions, with a fullness that suits their speed."""
    froude, length = float(log_uniform(rng, 0.14, 0.5)), float(log_uniform(rng, 3, 350))
    targets = {"length": length}
    if rng.random() < 0.8:
        beam = length / log_uniform(rng, 4.5, 9)
        draft = beam / log_uniform(rng, 2.2, 5)
        block = np.clip(1.03 - 1.6 * froude, 0.4, 0.78) + rng.uniform(-0.14, 0.03)
        targets |= {"beam": beam, "draft": draft, "depth": draft * rng.uniform(1.4, 2.8)}
        targets |= {"volume": block * length * beam * draft}
    content = {
        "domain": "hull",
        "points": [{"froude": froude}],
        "objectives": [{"metric": "resistance", "goal": "minimize"}],
        "limits": [{"metric": "gm", "min": min(0.15, length / 100)}],
        "targets": {name: float(size) for name, size in targets.items()},
    }
    return Brief.model_validate(content)


def searched_hulls(briefs: int, rng: np.random.Generator, seconds: float) -> tuple[list, list]:
    """The leaders of short searches, and others that those met, as (vector, ratio, froude)."""
    leaders, others = [], []
    for _ in range(briefs):
        brief = random_brief(rng)
        setup = set_up(brief, SamplingOptions(seed=int(rng.integers(2**31)), device="cpu"))
        vars(setup.baseline)["starts"] = setup.baseline.sample[0]  # scoring all would take longer
        search = Search(setup, capacity=512)
        list(search.climb(seconds, 0.7))
        ratio = brief.targets.get("draft", 0.5) / brief.targets.get("depth", 1)
        froude = brief.points[0].conditions["froude"]
        hulls = search.leaders(60).double().numpy()
        leaders += [(v, ratio, froude) for v in hulls[:LEADERS]]
        picked = rng.permutation(hulls)[:OTHERS]
        others += [(v, ratio, froude * log_uniform(rng, 0.8, 1.25)) for v in picked]
    return leaders, others


def solve_rows(rows: list, is_coarse: bool) -> Cases:
    return solve(*map(np.array, zip(*rows, strict=True)), is_coarse=is_coarse)


def fit(cases: Cases, seed: int) -> None:
    """Fit the networks to the hulls as both of the search's resolutions describe them."""
    described = cases.described(FAST) + cases.described(DRAFT)
    features = np.vstack([each.features[0] for each in described])
    units = np.vstack([estimate.unit_forces(each, SERVICE)[0] for each in described])
    forces, is_coarse = np.tile(cases.forces, (2, 1)), np.tile(cases.is_coarse, 2)
    kept = np.isfinite(features).all(axis=1)
    features, units, forces, is_coarse = (a[kept] for a in (features, units, forces, is_coarse))
    mean, spread = features.mean(axis=0), features.std(axis=0)

    x = torch.tensor((features - mean) / spread)
    shares = torch.tensor(units / forces[:, :1], dtype=torch.float32)
    wanted = torch.tensor(forces[:, 1:] / forces[:, :1], dtype=torch.float32)
    coarse = torch.tensor(is_coarse, dtype=torch.float32)[:, None]
    generator = torch.Generator().manual_seed(seed)
    size = x.shape[1]
    weights = {
        "plane": torch.zeros(NETWORKS, size, 3),
        "bias": torch.zeros(NETWORKS, 1, 3),
        "in": torch.randn(NETWORKS, size, WIDTH, generator=generator) / size**0.5,
        "in_bias": torch.randn(NETWORKS, 1, WIDTH, generator=generator) / 2,
        "out": torch.zeros(NETWORKS, WIDTH, 3),
        "coarse": torch.zeros(NETWORKS, size + 1, 3),
    }
    optimizer = torch.optim.Adam([w.requires_grad_() for w in weights.values()], 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(x), (NETWORKS, 256), generator=generator)
        batch = x[rows]
        hidden = torch.tanh(batch @ weights["in"] + weights["in_bias"])
        logarithms = batch @ weights["plane"] + hidden @ weights["out"] + weights["bias"]
        bias = batch @ weights["coarse"][:, 1:] + weights["coarse"][:, :1]
        form, base, wave = ((logarithms + coarse[rows] * bias).exp() * shares[rows]).unbind(2)
        viscous, waves = wanted[rows].unbind(2)
        total = 1 - viscous - waves + form + base + wave
        # Each part counts by its size, so that a small one is not left to chance.
        misses = [
            total.log(),
            0.5 * ((form + base + 0.1) / (viscous + 0.1)).log() * (viscous + 0.1).sqrt(),
            0.5 * ((wave + 0.05) / (waves + 0.05)).log() * (waves + 0.05).sqrt(),
        ]
        loss = sum(((miss**2 + 0.02**2).sqrt() * (2 - coarse[rows, 0])).mean() for miss in misses)
        loss += DECAY * sum(weights[name].square().sum() for name in ("in", "out")) / NETWORKS
        loss += DECAY / 10 * weights["plane"].square().sum() / NETWORKS
        loss += 0.05 * weights["coarse"][:, 1:].square().sum() / NETWORKS
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    found = {name: w.detach().numpy() for name, w in weights.items()}
    side_by_side = {  # the mean of the networks is one wider network
        "plane": found["plane"].mean(axis=0),
        "bias": found["bias"].mean(axis=0),
        "in": np.hstack(found["in"]),
        "in_bias": np.hstack(found["in_bias"]),
        "out": np.vstack(found["out"]) / NETWORKS,
        "mean": mean,
        "spread": spread,
        "low": features.min(axis=0) - spread,
        "high": features.max(axis=0) + spread,
    }
    save_file({k: np.ascontiguousarray(v) for k, v in side_by_side.items()}, estimate.WEIGHTS)
    estimate._weights.cache_clear()
    baseline._remembered.cache_clear()


def report(title: str, cases: Cases) -> None:
    described = cases.described()
    totals = np.array([estimate.estimate(d, SERVICE)["resistance"].item() for d in described])
    errors = totals / cases.forces[:, 0] - 1
    dynamic = [(d.speed**2 * d.afloat.volume ** (2 / 3)).item() for d in described]
    rank = spearmanr(totals / dynamic, cases.forces[:, 0] / dynamic, nan_policy="omit").statistic
    typical, high = np.nanpercentile(abs(errors), [50, 90])
    print(
        f"| {title} | {len(errors)} | {np.nanmedian(errors):+.1%} | {typical:.1%} | {high:.1%} "
        f"| {rank:.3f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="replace the shipped networks")
    parser.add_argument("--seed", type=int, help="by default 0 for fitting, and 1 for measuring")
    parser.add_argument("--labels", type=Path, help="keeps a fit's solved cases, to go on from")
    parser.add_argument("--rounds", type=int, default=2, help="of searching and fitting again")
    arguments = parser.parse_args()
    seed = int(not arguments.fit) if arguments.seed is None else arguments.seed
    rng = np.random.default_rng(seed)
    print(
        "| Hulls | Count | Bias | Error, median | 90th percentile | Spearman |\n" + "|---" * 6 + "|"
    )
    if not arguments.fit:
        report("Random", random_cases(50, rng, is_coarse=False))
        report("Leaders of searches", solve_rows(searched_hulls(12, rng, seconds=4)[0], False))
        return
    if arguments.labels and arguments.labels.exists():
        cases = Cases(**np.load(arguments.labels))
    else:
        cases = random_cases(RANDOM_HULLS, rng, is_coarse=True)
    fit(cases, seed)
    for number in range(1, arguments.rounds + 1):
        best, others = searched_hulls(BRIEFS, rng, seconds=2.5)
        leaders = solve_rows(best, is_coarse=False)
        report(f"Leaders of round {number}, before they are learned", leaders)
        cases += leaders + solve_rows(others, is_coarse=True)
        fit(cases, seed)
        if arguments.labels:
            np.savez(arguments.labels, **vars(cases))


if __name__ == "__main__":
    main()
