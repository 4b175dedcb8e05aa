"""How a brief has a ship sail: its loadings, the band about each speed, and its water."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.briefs.schema import Brief
from rdd_core.hydro.conditions import Service, speed_of
from rdd_core.ship.designs import Frame, ShapeSpace

USUAL_BAND = 0.1
# A loaded ship's centre of gravity is seldom higher than either of these.
KG_PER_DEPTH, KG_PER_BEAM = 0.6, 0.38


@dataclass(frozen=True)
class Loading:
    """An operating point: the draft amidships and the trim by the stern [m], and a speed [m/s]."""

    draft: float
    trim: float
    speed: float


@dataclass(frozen=True)
class Duty:
    """A brief's points and settings, as they apply to one parent.

    Attributes:
        band: the share of each speed by which the ship also sails slower and faster.
        kg: the height of the centre of gravity [m].
    """

    loadings: tuple[Loading, ...]
    band: float
    service: Service
    kg: float
    flooding_deg: float | None

    @classmethod
    def of(cls, brief: Brief, space: ShapeSpace) -> "Duty":
        """A Froude number is on the parent's waterline, so that all its variants sail as fast."""
        frame, settings = space.frame, brief.settings
        loadings = tuple(
            Loading(
                each.get("draft", frame.draft),
                each.get("trim", 0.0),
                float(speed_of(each, space.lwl)),
            )
            for each in (point.conditions for point in brief.points)
        )
        return cls(
            loadings,
            settings.get("band", USUAL_BAND),
            Service.of(settings),
            settings.get("kg", typical_kg(frame)),
            settings.get("flooding_angle"),
        )

    @property
    def shares(self) -> NDArray:
        """(speeds,) the band's speeds over the point's own, which comes first."""
        return 1 + self.band * np.array([0, -1, 1] if self.band else [0])

    def arguments(self, loading: Loading) -> dict[str, Any]:
        """What the panel method takes to tow a hull across one loading's band."""
        return {
            "draft": loading.draft,
            "speeds": loading.speed * self.shares,
            "trim": loading.trim,
            "water": self.service.water,
            "allowance": self.service.allowance,
        }

    def figures(self, total: NDArray, wave: NDArray, friction: NDArray) -> dict[str, NDArray]:
        """The (n, points) flow metrics, from forces (n, points, speeds) [N] across the band.

        The band's figure is the mean resistance coefficient, as a force at the point's speed, so
        that the slow end counts as much as the fast. The point's own speed has half the weight.
        """
        weights = np.array([0.5, 0.25, 0.25] if self.band else [1.0]) / self.shares**2
        speeds = [loading.speed for loading in self.loadings]
        found = self.service.figures(speeds, total[..., 0], wave[..., 0], friction[..., 0])
        return found | {
            "band_resistance": total @ weights,
            "slow_resistance": total[..., self.shares.argmin()],
            "fast_resistance": total[..., self.shares.argmax()],
        }


def typical_kg(frame: Frame) -> float:
    return min(KG_PER_DEPTH * frame.depth, KG_PER_BEAM * frame.beam)
