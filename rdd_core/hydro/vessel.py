"""A hull with a name and a loading, as drawings and tables take it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdd_core.hydro.hydrostatics import Hydrostatics, hydrostatics, trim_hull
from rdd_core.hydro.lines import deck_edge
from rdd_core.hydro.mesh import Mesh


@dataclass(frozen=True)
class Vessel:
    """A hull afloat.

    Attributes:
        draft: amidships [m].
        trim: by the stern [m].
        kg: height of the centre of gravity above the keel [m], if it is known.
    """

    name: str
    mesh: Mesh
    draft: float
    trim: float = 0.0
    kg: float | None = None

    @cached_property
    def floating(self) -> Mesh:
        """The mesh at its trim, so that the water is the plane z = draft."""
        return trim_hull(self.mesh, self.draft, self.trim)

    @cached_property
    def depth(self) -> float:
        """Height of the deck's edge above the keel, amidships [m]."""
        x, _, z = deck_edge(self.mesh).T
        return float(np.interp((x[0] + x[-1]) / 2, x, z))

    @property
    def centre_of_gravity(self) -> float:
        """KG [m]: the one that is known, or else half the depth."""
        return self.depth / 2 if self.kg is None else self.kg

    @cached_property
    def hydrostatics(self) -> Hydrostatics:
        return hydrostatics(self.floating, self.draft)
