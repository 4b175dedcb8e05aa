"""Parts of a hull that a change must leave as they are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.mesh import X, Z

END_SHARE = 0.2  # of the overall length: what "bow" and "stern" take in
BULB_SHARE = 0.08
REGION_NAMES = ("bow", "stern", "bulb", "dome", "forebody", "afterbody")


@dataclass(frozen=True)
class Region:
    """A box through the whole breadth of the hull, in the axes of `Mesh` [m]."""

    x_min: float = -np.inf
    x_max: float = np.inf
    z_min: float = -np.inf
    z_max: float = np.inf

    def __post_init__(self) -> None:
        if not (self.x_min < self.x_max and self.z_min < self.z_max):
            raise InputError("A frozen box needs x_min under x_max, and z_min under z_max.")

    def freedom(self, points: NDArray, blend_length: float, blend_height: float) -> NDArray:
        """0 at points (..., 3) in the box, rising smoothly to 1 over these distances [m]."""
        x, z = points[..., X], points[..., Z]
        along = np.maximum(self.x_min - x, x - self.x_max) / blend_length
        up = np.maximum(self.z_min - z, z - self.z_max) / blend_height
        return 1 - (1 - smooth_step(along)) * (1 - smooth_step(up))


def smooth_step(value: NDArray) -> NDArray:
    """A rise from 0 to 1 that starts and ends with neither slope nor curvature."""
    share = np.clip(value, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def named_region(name: str, net: NDArray, draft: float) -> Region:
    """The region of a hull that has one of `REGION_NAMES`.

    A dome is whatever hangs under the baseline, and the hull up to a fifth of the draft over it.

    Raises:
        InputError: for another name, or for a dome that the hull does not have.
    """
    bow, length = net[..., X].min(), np.ptp(net[..., X])
    if name == "dome":
        x = net[..., X][net[..., Z] < -0.02 * draft]
        if not len(x):
            raise InputError("The hull has no dome to freeze: nothing hangs under its baseline.")
        return Region(x.min() - 0.01 * length, x.max() + 0.01 * length, z_max=0.2 * draft)
    regions = {
        "bow": Region(x_max=bow + END_SHARE * length),
        "stern": Region(x_min=bow + (1 - END_SHARE) * length),
        "bulb": Region(x_max=bow + BULB_SHARE * length, z_max=draft),
        "forebody": Region(x_max=bow + length / 2),
        "afterbody": Region(x_min=bow + length / 2),
    }
    if name not in regions:
        raise InputError(f"There is no region {name!r}. Choose from {', '.join(REGION_NAMES)}.")
    return regions[name]
