"""A hull with a name and a loading, as drawings and tables take it."""

from dataclasses import dataclass
from functools import cached_property

from rdd_core.hydro.hydrostatics import Hydrostatics, hydrostatics, trim_hull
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
    def hydrostatics(self) -> Hydrostatics:
        return hydrostatics(self.floating, self.draft)
