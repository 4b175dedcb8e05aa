"""From a user's file to sections: its outlines are read, and each is fitted by Kulfan's form."""

import functools
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from rdd_core.airfoil import fairing, geometry
from rdd_core.airfoil.geometry import GAP
from rdd_core.airfoil.reading import Outlines, read_outlines
from rdd_core.formats.files import Upload

_MOST_FAIRING = 4e-4  # of chord: 0.1 mm on a model's wing, which no builder holds
_STIFFNESSES = (1e-3, 1e-4, 1e-5)  # weights of the change of curvature, from smooth to faithful
_STATIONS = geometry.cosine_stations(81)


@dataclass(frozen=True)
class Fitted:
    """What a file holds, the (n, 18) sections fitted to it, and how far each misses [c]."""

    file: Outlines
    sections: NDArray
    misses: NDArray

    @property
    def names(self) -> list[str]:
        return [outline.name for outline in self.file.outlines]


def read_sections(upload: Upload) -> Fitted:
    """Read and fit the airfoils of a file."""
    file = read_outlines(upload)
    sections, misses = zip(*(fair_fit(each.points) for each in file.outlines), strict=True)
    return Fitted(file, np.array(sections), np.array(misses))


def fair_fit(points: NDArray) -> tuple[NDArray, float]:
    """The section through (m, 2) points in Selig order, with no ripple; and its largest miss.

    Least squares pay for a better nose with ripples in the curvature aft, which the outline does
    not have and the default limits would reject. So the fit is faired, by no more than it misses
    the points anyway. A real hook is larger than that, and stays.
    """
    section, miss = geometry.fit(points)
    smooth = section @ _smoothers()
    calm = fairing.with_calm_tail(torch.tensor(smooth).float(), fairing.CALM_TAIL, -90).numpy()
    for faired in (*calm.astype(float), *smooth):
        change = np.tensordot(faired - section, geometry.basis(_STATIONS), 1)
        if np.abs(change).max() <= min(miss, _MOST_FAIRING):
            faired[GAP] = section[GAP]
            return faired, geometry.largest_miss(faired, points)
    return section, miss


@functools.cache
def _smoothers() -> NDArray:
    """(stiffnesses, 18, 18) maps that even out the curvature aft, and hardly move the nose."""
    weights = 1 + 9 * np.exp(-_STATIONS / 0.1)
    ordinates = (geometry.basis(_STATIONS) * weights)[:GAP].reshape(GAP, -1)
    bends = geometry.curvature_basis(np.linspace(0.25, 0.995, 60))[1]
    ripples = np.diff(bends)[:GAP].reshape(GAP, -1)
    closeness, roughness = ordinates @ ordinates.T, ripples @ ripples.T
    maps = np.tile(np.eye(GAP + 1), (len(_STIFFNESSES), 1, 1))
    for each, stiffness in zip(maps, _STIFFNESSES, strict=True):
        each[:GAP, :GAP] = np.linalg.solve(closeness + stiffness * roughness, closeness).T
    return maps
