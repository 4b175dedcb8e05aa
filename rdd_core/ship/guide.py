"""The quick estimate of every metric, for all the shapes of one frame under one duty.

It is exact at its centre. Around that the hydrostatics are linear, and the resistance follows a
`Response`.
"""

import copy
import functools
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro import imo
from rdd_core.hydro.resistance import COARSE, Resolution, resistance
from rdd_core.ship import metrics
from rdd_core.ship.changes import BREADTH_LEVELS, BREADTH_STATIONS
from rdd_core.ship.designs import CHANGE, FORM, SHAPE, ShapeSpace
from rdd_core.ship.duty import Duty
from rdd_core.ship.response import Response, kept_response

# The shares of the resistance that are held against a shape, for a move of 1 in one entry. The
# estimate's error grows with the square of the move, and a search would otherwise seek it out.
FORM_DOUBT, CHANGE_DOUBT = 2e-3, 9e-4
# And for a second difference of 1 among the changes of breadth. A potential flow would ripple the
# lines for the last half percent, where a boundary layer and a shipyard would not thank it.
RIPPLE_COST = 2e-4

# Between COARSE and STANDARD, with most added across the waves, where COARSE's slopes err.
MIDDLE = Resolution("middle", 40, 10, ahead=8, beside=56, behind=26, strips=20, wake_strips=3)

_STEP = 0.4


class Guide:
    """Estimates about a centre. Each part is worked out when it is first needed.

    Args:
        resolution: of the panel method, for the resistance of the centre itself.
        slopes_resolution: the same, for its response.
        lender: the guide of a like hull, whose response this one uses in place of its own.
    """

    def __init__(
        self,
        space: ShapeSpace,
        duty: Duty,
        centre: NDArray,
        resolution: Resolution,
        slopes_resolution: Resolution = COARSE,
        lender: "Guide | None" = None,
    ) -> None:
        self.space, self.duty, self.centre, self.resolution = space, duty, centre, resolution
        self._slopes_resolution, self._lender = slopes_resolution, lender

    def estimate(self, shapes: NDArray, wanted: Collection[str]) -> dict[str, NDArray]:
        """At least those `wanted` metrics that follow from the geometry."""
        moves, names = shapes - self.centre, {"gm", *wanted}
        found = {
            name: own + moves @ slopes
            for name, (own, slopes) in self._geometry.items()
            if name in names
        }
        if self._lender:  # such a guide also judges the library's hulls, which surround the parent
            is_plain = (shapes**2).sum(axis=1) < (moves**2).sum(axis=1)
            if is_plain.any():
                for name, values in self._at_parent.estimate(shapes[is_plain], [*found]).items():
                    found[name][is_plain] = values
        if metrics.STABILITY.keys() & wanted:
            heights = found["gm"].T + self.duty.kg
            curves = list(map(metrics.with_metacentres, self._curves, heights))
            found |= metrics.stability(curves, self.duty, "highest_kg" in wanted)
        return found

    def flow(self, shapes: NDArray, is_cautious: bool) -> dict[str, NDArray]:
        """The flow metrics. Cautious ones are worse the further a shape is from the centre."""
        moves, (total, wave, friction) = shapes - self.centre, self._forces
        ratios = self._response.ratios(moves)
        waves = wave * ratios[..., 0]
        totals = waves + (total - wave) * ratios[..., 1]
        if is_cautious:
            totals *= 1 + (self.doubt(shapes) + RIPPLE_COST * _ripples(shapes))[:, None, None]
        area, by_area = self._geometry["wetted_area"]
        frictions = friction * (1 + moves @ by_area / area)[:, None, None]
        return self.duty.figures(totals, waves, frictions)

    def refined(self, resolution: Resolution) -> "Guide":
        """The same guide, with its centre solved at another resolution."""
        finer = copy.copy(self)
        finer.resolution = resolution
        vars(finer).pop("_forces", None)
        return finer

    def doubt(self, shapes: NDArray) -> NDArray:
        """(n,) how far the estimate of resistance may be out, as a share of it."""
        squares = (shapes - self.centre) ** 2
        return FORM_DOUBT * squares[:, FORM].sum(axis=1) + CHANGE_DOUBT * squares[:, CHANGE].sum(1)

    @functools.cached_property
    def _forces(self) -> NDArray:
        return solve(self.space, self.centre, self.duty, self.resolution)

    @functools.cached_property
    def _response(self) -> Response:
        if self._lender:
            return self._lender._response
        return kept_response(self.space, self.centre, self.duty, self._slopes_resolution)

    @functools.cached_property
    def _geometry(self) -> dict[str, tuple[NDArray, NDArray]]:
        """Each figure at the centre, and its (len(SHAPE), ...) slopes."""
        space, moves = self.space, _STEP * np.eye(len(SHAPE))[self.space.is_free]
        ahead, back = np.clip(self.centre + moves, -1, 1), np.clip(self.centre - moves, -1, 1)
        nets = space.nets(np.vstack([self.centre, ahead, back]))
        figures, steps = metrics.geometry(space, nets, self.duty), (ahead - back).sum(axis=1)
        found = {}
        for name, values in figures.items():
            slopes = np.zeros((len(SHAPE), *values.shape[1:]))
            slopes[space.is_free] = (np.subtract(*np.split(values[1:], 2)).T / steps).T
            if name in ("volume", "displacement") and space.changes.hold_volume:
                slopes[CHANGE] = 0  # conformed changes hold it, to the second order too
            found[name] = values[0], slopes
        return found

    @functools.cached_property
    def _at_parent(self) -> "Guide":
        return Guide(self.space, self.duty, 0 * self.centre, self.resolution)

    @functools.cached_property
    def _curves(self) -> list[imo.CrossCurves]:
        return metrics.net_curves(self.space.nets(self.centre[None]), self.duty)


def _ripples(shapes: NDArray) -> NDArray:
    """(n,) the squared second differences of the changes of breadth, along and up the hull."""
    grid = BREADTH_STATIONS, BREADTH_LEVELS
    breadths = shapes[:, CHANGE][:, : np.prod(grid)].reshape(-1, *grid)
    along, up = (np.diff(breadths, 2, axis) ** 2 for axis in (1, 2))
    return along.sum(axis=(1, 2)) + up.sum(axis=(1, 2))


def solve(space: ShapeSpace, shape: NDArray, duty: Duty, resolution: Resolution) -> NDArray:
    """(3, points, speeds) one hull's total, wave and friction resistance [N] by the panel method.

    Raises:
        InputError: if the method fails.
    """
    return _solve(space, shape.astype(float).tobytes(), duty, resolution)


@functools.lru_cache(maxsize=256)
def _solve(space: ShapeSpace, shape: bytes, duty: Duty, resolution: Resolution) -> NDArray:
    mesh = space.mesh(np.frombuffer(shape))
    flows = [resistance(mesh, **duty.arguments(at), resolution=resolution) for at in duty.loadings]
    if failures := [flow.failure for band in flows for flow in band if flow.failure]:
        raise InputError(f"The panel method fails on this hull. {failures[0]}")
    forces = np.array([[(f.total, f.wave, f.friction) for f in band] for band in flows])
    return np.moveaxis(forces, -1, 0)
