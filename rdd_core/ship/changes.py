"""Smooth changes to a parent hull, as a displacement of space that is linear in its coefficients.

Each mode moves points along one axis:

- Breadth modes are a B-spline patchwork over the profile. They fade out at the centreplane and at
  the greatest beam, more gently than points can overtake each other, so no half-breadth becomes
  negative and none exceeds the beam.
- Shift modes slide the sections lengthwise, between the ends of the waterline.
- Buttock modes raise or lower the bottom along the run, and a transom that is under water.
- Bulb modes make a bulb longer and higher, within the overall length.

All of them vanish at the deck, and none moves the keel up or down.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.mesh import Mesh, X, Y, Z, area_vectors, grid_triangles
from rdd_core.hydro.nets import DEGREE, basis, close_grids, facet_grids
from rdd_core.ship.measures import measure
from rdd_core.ship.regions import Region, named_region, smooth_step

BREADTH_STATIONS = 10
BREADTH_LEVELS = 4
SHIFT_STATIONS = 6
GREATEST_SHIFT = 0.03  # of the waterline's length
RUN_SHARE = 0.4  # of the waterline, over which the buttocks move
GREATEST_SQUEEZE = 0.4  # the share of a length or a height that all modes together may take away
BREADTH_SQUEEZE = 0.75  # the same for a breadth
BLEND_LENGTH = 0.1  # of the waterline's length: where a frozen region's hold fades out
BLEND_HEIGHT = 0.7  # of the draft
# Distances are found at the net's points and to first order; this covers what that misses.
DISTANCE_MARGIN = 0.95
_SETTLED = 1.05  # a change that shrinks by less keeps its volume well enough
_BLOCK = 64  # changes whose moves fit the processor's cache together


class Changes:
    """The changes that one parent allows.

    Args:
        net: The parent's net (rows, columns, 3) [m].
        draft: The design draft [m].
        distance: The furthest that the surface may move, square to itself [m].
        frozen: Regions that stay, as boxes or by name.
        hold_volume: Whether `admit` keeps the volume at the design draft.

    Attributes:
        names: Of the modes, of which there are k. Every parent has the same.
        is_free: (k,) False for a mode that moves nothing, being frozen or for a missing bulb.
    """

    names = (
        *(
            f"breadth_{i + 1}_{j + 1}"
            for i in range(BREADTH_STATIONS)
            for j in range(BREADTH_LEVELS)
        ),
        *(f"shift_{i + 1}" for i in range(SHIFT_STATIONS)),
        "buttock_1",
        "buttock_2",
        "transom_height",
        "bulb_length",
        "bulb_height",
    )
    _axes = np.array(
        [Y] * BREADTH_STATIONS * BREADTH_LEVELS + [X] * SHIFT_STATIONS + [Z, Z, Z, X, Z]
    )

    def __init__(
        self,
        net: NDArray,
        draft: float,
        distance: float,
        frozen: Sequence[Region | str] = (),
        hold_volume: bool = True,
    ) -> None:
        if not 0 < distance < np.inf:
            raise InputError(f"The distance of a change must be above 0 m, not {distance:g}.")
        self.net, self.draft, self.distance, self.hold_volume = net, draft, distance, hold_volume
        grid = facet_grids(net)
        self._deck = grid[-1, :, Z].min()
        if not 0 < draft < self._deck:
            raise InputError(
                f"The draft must be between 0 and the deck at {self._deck:.4g} m, not {draft:g} m."
            )
        self.frozen = [
            named_region(each, net, draft) if isinstance(each, str) else each for each in frozen
        ]
        afloat = measure(net[None], draft)
        self._stem, self._lwl = np.ravel(afloat.waterline_start)[0], np.ravel(afloat.lwl)[0]
        self._has_bulb = np.ravel(afloat.bulb_area)[0] > 0
        self._has_wet_transom = np.ravel(afloat.transom_area / afloat.section_area)[0] > 0.002
        self._bow, self._bottom = grid[..., X].min(), grid[..., Z].min()
        self._half_beam = grid[..., Y].max()
        self._nose = grid[..., X][grid[..., Z] < draft].min()

        self._amplitudes = np.ones(len(self.names))
        self._amplitudes = self._safe_amplitudes()
        self._net_modes = self._fields(net.reshape(-1, 3))
        self._normal_modes = self._square_to_surface(grid).astype(np.float32)
        self.is_free = np.abs(self._normal_modes).max(axis=0) > 1e-3 * distance
        if not self.is_free.any():
            raise InputError("The frozen regions leave no part of the hull free to change.")

    def admit(self, wishes: ArrayLike, is_used: ArrayLike = True) -> NDArray:
        """Coefficients (n, k) near these, within -1 to 1, the distance and the parent's volume.

        Args:
            is_used: (k,) False for any more modes that must stay at 0.
        """
        is_free = np.logical_and(self.is_free, is_used)
        coefficients = np.clip(np.atleast_2d(wishes), -1.0, 1.0) * is_free
        # Mending the volume adds distance and shrinking spoils the volume, each time much less.
        rows = np.arange(len(coefficients))
        for _ in range(3):
            tried = coefficients[rows]
            if self.hold_volume:
                tried = self._mend_volume(tried, is_free)
            reach = self.distances(tried) / (DISTANCE_MARGIN * self.distance)
            excess = np.maximum(reach, np.abs(tried).max(axis=1))
            coefficients[rows] = tried / np.maximum(excess, 1)[:, None]
            rows = rows[excess > _SETTLED]
        return coefficients

    def _mend_volume(self, coefficients: NDArray, is_free: NDArray) -> NDArray:
        """One step of Newton's method towards the parent's volume, by the shortest way."""
        slope, curve = self.volume_expansion
        way, bend = slope * is_free, coefficients @ curve
        if not way.any():
            return coefficients
        gain = ((slope + bend) * coefficients).sum(axis=1)
        return coefficients - np.outer(gain / ((slope + 2 * bend) @ way), way)

    def distances(self, coefficients: ArrayLike) -> NDArray:
        """(n,) the furthest that each change moves the surface, square to itself [m]."""
        coefficients = np.atleast_2d(coefficients).astype(np.float32)
        blocks = np.array_split(coefficients, len(coefficients) // _BLOCK + 1)
        furthest = [np.abs(block @ self._normal_modes.T).max(axis=1) for block in blocks]
        return np.concatenate(furthest).astype(float)

    def nets(self, coefficients: ArrayLike) -> NDArray:
        """(n, rows, columns, 3) the parent's net under each of the changes (n, k)."""
        moves = self._combine(self._net_modes, np.atleast_2d(coefficients))
        return self.net + moves.reshape(-1, *self.net.shape)

    def displacements(self, points: NDArray, coefficients: ArrayLike) -> NDArray:
        """(n, p, 3) how far the changes (n, k) move points (p, 3) on either side [m]."""
        return self._combine(self._fields(points), np.atleast_2d(coefficients))

    def mesh(self, parent: Mesh, coefficients: ArrayLike) -> Mesh:
        """A mesh of the parent under one change (k,), with the same faces."""
        moves = self.displacements(parent.vertices, coefficients)[0]
        return Mesh(parent.vertices + moves, parent.faces)

    def _combine(self, fields: NDArray, coefficients: NDArray) -> NDArray:
        along = [self._axes == axis for axis in (X, Y, Z)]
        return np.stack([coefficients[:, own] @ fields[:, own].T for own in along], axis=-1)

    def _fields(self, points: NDArray) -> NDArray:
        """(p, k) how far each mode moves each point along the mode's axis [m]."""
        kinds = self._breadths, self._shifts, self._buttocks, self._bulb
        modes = np.column_stack([kind(points) for kind in kinds])
        for region in self.frozen:
            blend = BLEND_LENGTH * self._lwl, BLEND_HEIGHT * self.draft
            modes *= region.freedom(points, *blend)[:, None]
        return modes * self._amplitudes

    def _under_deck(self, z: NDArray) -> NDArray:
        """1 well under water, fading to 0 at the lowest point of the deck edge."""
        share = np.clip((self._deck - z) / (self._deck - 0.6 * self.draft), 0, 1)
        return share**2 * (3 - 2 * share)

    def _breadths(self, points: NDArray) -> NDArray:
        x, y, z = points.T
        stern = self._stem + self._lwl
        along = basis(BREADTH_STATIONS, np.clip((x - self._nose) / (stern - self._nose), 0, 1))
        # The levels are spent under water; the top one carries on up the side.
        height = (z - self._bottom) / (self.draft - self._bottom)
        up = basis(BREADTH_LEVELS, np.sin(np.pi / 2 * np.clip(height / 1.4, 0, 1)))
        fade = max(self.distance / BREADTH_SQUEEZE, 0.15 * self._half_beam)
        room = np.tanh(y / fade) * np.tanh(np.maximum(self._half_beam - abs(y), 0) / fade)
        size = self.distance * room * self._under_deck(z)
        return (along[:, :, None] * up[:, None, :]).reshape(len(points), -1) * size[:, None]

    def _shifts(self, points: NDArray) -> NDArray:
        # The last twentieth holds the propeller's aperture, which must not slide.
        along = np.clip((points[:, X] - self._stem) / (0.95 * self._lwl), 0, 1)
        # Without the outer two splines at each end, the shift starts with no slope.
        inner = basis(SHIFT_STATIONS + 2 * (DEGREE - 1), along)[:, DEGREE - 1 : 1 - DEGREE]
        return GREATEST_SHIFT * self._lwl * inner * self._under_deck(points[:, Z])[:, None]

    def _buttocks(self, points: NDArray) -> NDArray:
        run = np.clip((points[:, X] - self._stem) / self._lwl / RUN_SHARE + 1 - 1 / RUN_SHARE, 0, 1)
        # A counter that is dry at rest stays at the waterline's end, and so keeps its length.
        along = basis(5, run)[:, 2:] * [1, 1, self._has_wet_transom]
        z = points[:, Z]
        up = np.sin(np.pi / 2 * np.interp(z, [0, 0.8 * self.draft, self._deck], [0, 1, 2])) ** 2
        return self.distance * along * (up * (z < self._deck))[:, None]

    def _bulb(self, points: NDArray) -> NDArray:
        if not self._has_bulb:
            return np.zeros((len(points), 2))
        reach = self._stem - self._nose
        forward = 1 - smooth_step((points[:, X] - self._nose) / (reach + 0.06 * self._lwl))
        height = np.clip(points[:, Z] / self.draft, 0, 1)
        shape = forward * np.sin(np.pi * height) ** 2
        return np.outer(shape, [min(self.distance, self._nose - self._bow), self.distance])

    def _safe_amplitudes(self) -> NDArray:
        """(k,) factors on the modes with which no coefficients from -1 to 1 fold the surface."""
        x = np.linspace(self._bow, self._stem + self._lwl, 200)
        z = np.linspace(self._bottom, self._deck, 40)
        lattice = np.stack(np.meshgrid(x, [0.0], z, indexing="ij"), axis=-1)
        fields = self._fields(lattice.reshape(-1, 3)).reshape(len(x), len(z), -1)
        amplitudes = np.ones(len(self.names))
        for axis, places, index in ((X, x, 0), (Z, z, 1)):
            own = self._axes == axis
            squeeze = np.abs(np.gradient(fields[..., own], places, axis=index)).sum(axis=2).max()
            amplitudes[own] = GREATEST_SQUEEZE / max(squeeze, GREATEST_SQUEEZE)
        return amplitudes

    def _square_to_surface(self, grid: NDArray) -> NDArray:
        """(m, k) how far each mode moves the middle of each facet along its normal [m]."""
        facets = grid_triangles(close_grids(grid).swapaxes(0, 1))
        areas = area_vectors(facets).reshape(2, -1, 3).sum(axis=0)
        normals = areas / np.maximum(np.linalg.norm(areas, axis=1, keepdims=True), 1e-30)
        middles = facets.mean(axis=1).reshape(2, -1, 3).mean(axis=0)
        return self._fields(middles) * normals[:, self._axes]

    @functools.cached_property
    def volume_expansion(self) -> tuple[NDArray, NDArray]:
        """The volume [m³] that a change c adds is nearly (slope + c @ curve) @ c."""

        def volumes(steps: NDArray) -> NDArray:
            return np.asarray(measure(self.nets(steps / 2), self.draft).volume)

        unit = np.eye(len(self.names))
        own, ahead, back = volumes(0 * unit[:1]), volumes(unit), volumes(-unit)
        curve = np.diag(2 * (ahead + back - 2 * own))
        # The volume is linear in the breadths, so pairs of breadth modes add nothing.
        for mode in np.flatnonzero(self.is_free & (self._axes != Y)):
            both = volumes(unit[mode] + unit[:mode])
            curve[mode, :mode] = curve[:mode, mode] = 2 * (both - ahead[mode] - ahead[:mode] + own)
        return ahead - back, curve
