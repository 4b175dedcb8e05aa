"""The training set: the UIUC sections that AeroSandbox installs, cleaned, and blends of them."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.airfoil.geometry import WORST_FIT
from rdd_core.airfoil.neuralfoil import Flow, coefficients
from rdd_core.airfoil.reading import read_outline
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload

SIZE = 38_000
FAMILIES = 20
LEAST_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Library:
    """The usable sections, (n, 18), and the names of the others under the reason for each."""

    names: list[str]
    sections: NDArray
    dropped: dict[str, list[str]]


def library_files() -> dict[str, Path]:
    folder = distribution("aerosandbox").locate_file(
        "aerosandbox/geometry/airfoil/airfoil_database"
    )
    return {path.stem: path for path in sorted(Path(str(folder)).glob("*.dat"))}


@functools.cache
def library() -> Library:
    dropped, fitted = defaultdict(list), {}
    for name, path in library_files().items():
        try:
            section, miss = geometry.fit(read_outline(Upload(path.name, path.read_bytes())).points)
        except InputError:
            dropped["not one clean, closed outline"].append(name)
            continue
        if miss > WORST_FIT:
            dropped[f"18 Kulfan numbers miss the outline by over {WORST_FIT} chords"].append(name)
        else:
            fitted[name] = section
    names, sections = np.array(list(fitted)), np.array(list(fitted.values()))
    x = with_open_tail(torch.tensor(sections).float())
    shapes = torch.tensor(geometry.outlines(sections, 20)[..., 1])
    alike = torch.cdist(shapes, shapes, p=torch.inf) < 1e-4
    confidence = coefficients(x, torch.zeros(len(x), 1), (Flow(),))["confidence"][:, 0]
    keep = np.ones(len(x), bool)
    for reason, fails in {
        "the fitted sides cross": geometry.MEASURES["fullness"](x) < 0,
        f"NeuralFoil's confidence is under {LEAST_CONFIDENCE}": confidence < LEAST_CONFIDENCE,
        "the same shape under another name": alike.tril(-1).any(1),
    }.items():
        dropped[reason] = names[keep & fails.numpy()].tolist()
        keep &= ~fails.numpy()
    return Library(names[keep].tolist(), x.numpy()[keep], dict(dropped))


def with_open_tail(sections: torch.Tensor) -> torch.Tensor:
    """The sections with no negative gap, and with sides that do not swap at the very tail."""
    sections = sections.clone()
    sections[:, geometry.GAP].clamp_(min=0)
    overlap = (sections[:, 15] - sections[:, 7] - 20 * sections[:, geometry.GAP]).clamp(min=0) / 2
    sections[:, 7] += overlap
    sections[:, 15] -= overlap
    return sections


def augmented(parents: NDArray, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """The parents, then blends of pairs of them, (size, 18); and each row's family, (size,).

    Parents are dealt into families at random and blended only within them, so holding out whole
    families leaks nothing. Shares lean towards 0 and 1, which keeps the parents' spread.
    """
    families = min(FAMILIES, max(len(parents) // 4, 1))
    family = rng.permutation(len(parents)) % families
    first = rng.integers(len(parents), size=max(size - len(parents), 0))
    second = np.empty_like(first)
    for number in range(families):
        rows = family[first] == number
        second[rows] = rng.choice(np.flatnonzero(family == number), rows.sum())
    share = 0.02 + 0.96 * rng.beta(0.5, 0.5, (len(first), 1))
    blends = share * parents[first] + (1 - share) * parents[second]
    return np.vstack([parents, blends]).astype(np.float32), np.append(family, family[first])


def notes(source: Library) -> tuple[str, ...]:
    total = len(source.names) + sum(map(len, source.dropped.values()))
    return (
        f"{len(source.names):,} of the {total:,} UIUC sections that AeroSandbox installs, "
        f"and blends of pairs of them, to make {SIZE:,}.",
        *(
            f"Dropped {len(names)}, as {reason}: {', '.join(names)}."
            for reason, names in source.dropped.items()
            if names
        ),
    )
