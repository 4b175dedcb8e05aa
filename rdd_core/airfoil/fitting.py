"""From a user's file to sections: its outlines are read, and each is fitted by Kulfan's form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.airfoil.reading import Outlines, read_outlines
from rdd_core.formats.files import Upload

WORST_FIT = 0.004
"""A fit that misses its outline by more than this share of the chord is another section."""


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
    sections, misses = zip(*(geometry.fit(each.points) for each in file.outlines), strict=True)
    return Fitted(file, np.array(sections), np.array(misses))
