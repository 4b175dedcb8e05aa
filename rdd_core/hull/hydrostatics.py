"""Volume, areas and centres of hulls at even keel.

Results are SI at each hull's own LOA, with x aft from the stem and z up from the keel. They are
NaN for a vector that encloses no volume and for a draft ratio outside (0, 1]. Feasibility is not
tested here: an infeasible vector gets the figures of whatever shape its formulas give.
"""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import curves as c
from rdd_core.hull import surface as s
from rdd_core.hull import waterline as w
from rdd_core.hull.curves import NUDGE
from rdd_core.hull.parameters import LOA, MODEL_LENGTH, as_vectors
from rdd_core.hull.proportions import Proportions, proportions
from rdd_core.hull.surface import CONVERGED, DRAFT, FAST, Resolution, Surface
from rdd_core.hull.waterline import Hull, Waterline
from rdd_core.runtime.kernels import aligned, formula, kernel, per_hull, run_rows, vector_loop

__all__ = [
    "CONVERGED",
    "DRAFT",
    "FAST",
    "Hydrostatics",
    "Proportions",
    "Resolution",
    "hydrostatics",
    "proportions",
]


@dataclass(frozen=True)
class Hydrostatics:
    """Each field is (n, k): n hulls at k drafts."""

    draft: NDArray
    """[m]"""
    volume: NDArray
    """Displaced volume [m³]."""
    wetted_area: NDArray
    """The whole boundary below the waterline, with flat bottom, ledges and transom [m²]."""
    waterplane_area: NDArray
    """[m²]"""
    lwl: NDArray
    """Length of the waterline [m]."""
    lcb: NDArray
    """Centre of buoyancy, aft of x = 0 [m]."""
    vcb: NDArray
    """Centre of buoyancy, above the keel [m]."""
    bm: NDArray
    """Transverse metacentric radius [m]."""
    waterline_beam: NDArray
    """[m]"""
    waterline_start: NDArray
    """x of the waterline's fore end [m]."""
    immersed_length: NDArray
    """Length of all that is under water, bulbs included [m]."""
    section_area: NDArray
    """Greatest immersed cross-section [m²]."""
    transom_area: NDArray
    """Immersed transom, projected on a cross-section [m²]."""
    bulb_area: NDArray
    """Immersed section of the bow bulb where its top meets the stem; 0 without one [m²]."""
    bulb_height: NDArray
    """Centre of that section above the keel; 0 without one [m]."""

    @property
    def block_coefficient(self) -> NDArray:
        """On the waterline's length and beam."""
        return self.volume / (self.lwl * self.waterline_beam * self.draft)

    def gm(self, kg: ArrayLike) -> NDArray:
        """Metacentric height [m] for a centre of gravity `kg` above the keel [m]."""
        return self.vcb + self.bm - np.asarray(kg)


FIELDS = len(fields(Hydrostatics))
LWL = [field.name for field in fields(Hydrostatics)].index("lwl")
_LENGTH_POWERS = (1, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 1)


class Offsets(NamedTuple):
    """Immersed offsets of a few hulls at model length, as Michell's integral takes them."""

    z: NDArray  # (n, lines) heights, repeated at ledges
    cells: NDArray  # (n, lines, stations) mean half-breadths, float32
    span: NDArray  # (n,) length that the cells cover
    surface_line: NDArray  # (n, k) index of each draft's waterline, or -1


def hydrostatics(
    vectors: ArrayLike, draft_ratios: ArrayLike, resolution: Resolution = CONVERGED
) -> Hydrostatics:
    """Hydrostatics of (n, 45) hulls at drafts over depth, (k,) for all or (n, k) for each.

    A ledge exactly at the waterline is dry.
    """
    v = as_vectors(vectors)
    ratios = per_hull(draft_ratios, len(v))
    table = np.empty((*ratios.shape, FIELDS))

    def run(v: NDArray, ratios: NDArray, table: NDArray) -> None:
        sampler = Sampler(resolution, ratios.shape[1], len(v))
        for rows in sampler.blocks:
            sampler.sample(v[rows], ratios[rows], table[rows])

    run_rows(run, (v, ratios, table), grain=block_size(resolution))
    return Hydrostatics(*np.moveaxis(table, -1, 0))


def block_size(resolution: Resolution) -> int:
    """Hulls whose offsets fit in a core's cache together."""
    return min(max(2**20 // resolution.stations**2, 1), 128)


class Sampler:
    """One thread's storage for sampling `count` hulls, a block at a time."""

    def __init__(self, resolution: Resolution, drafts: int, count: int) -> None:
        size = max(min(block_size(resolution), count), 1)
        self.blocks = [slice(start, start + size) for start in range(0, count, size)]
        self._settings = float(resolution.panels), int(resolution.ledge_scan)
        self._surface = s.allocate_surface(resolution, drafts)
        lines = len(self._surface.area)
        self._offsets = Offsets(
            np.empty((size, lines)),
            aligned((size, lines, resolution.stations)),
            np.empty(size),
            np.empty((size, drafts), dtype=np.int64),
        )
        self._drafts = np.empty(drafts)

    def sample(self, v: NDArray, ratios: NDArray, table: NDArray) -> Offsets:
        """Fill `table` (n, k, FIELDS); the offsets returned last until the next call."""
        offsets = Offsets(*(array[: len(v)] for array in self._offsets))
        _sample(v, ratios, table, *offsets, self._drafts, *self._settings, *self._surface)
        return offsets


@vector_loop
def _add_scaled(total: NDArray, row: NDArray, weight: float) -> float:
    """Add weight · row to total, and return the sum of what was added."""
    added = 0.0
    for cell in range(len(row)):
        total[cell] += weight * row[cell]
        added += weight * row[cell]
    return added


@vector_loop
def _plan_moments(row: NDArray) -> tuple[float, float, float]:
    """Sum of a row of cells, its moment about the row's start [cells], and its greatest value."""
    total = moment = greatest = 0.0
    for cell in range(len(row)):
        total += row[cell]
        moment += row[cell] * (cell + 0.5)
        greatest = max(greatest, row[cell])
    return total, moment, greatest


@formula
def _waterplane_inertia(line: Waterline, surface: Surface) -> float:
    """2/3 ∫ y³ dx, by Simpson's rule between the nodes of the outline."""
    total = 0.0
    for node in range(len(surface.node_piece) - 1):
        index = surface.node_piece[node]
        start, length = line.edges[index], line.edges[index + 1] - line.edges[index]
        if length > 0 and surface.node_piece[node + 1] == index:
            piece = w.get_piece(line, index)
            low, step = surface.node_share[node], surface.node_share[node + 1]
            low, step = start + length * low, length * (step - low)
            for share, weight in ((0.0, 1 / 6), (0.5, 4 / 6), (1.0, 1 / 6)):
                total += weight * step * max(w.piece_value(piece, low + share * step), 0.0) ** 3
    return 2 / 3 * total


@formula
def _end_half_breadths(hull: Hull, surface: Surface, z: NDArray, j: int) -> tuple[float, float]:
    """Half-breadths on waterline j of the transom, and of the bow bulb at the stem."""
    height, bulb = z[j] + surface.side[j] * NUDGE, 0.0
    if height < hull.bow_bulb.top:
        nose = w.get_piece(s.line_at(surface, j), int(w.NOSE))
        x = min(c.stem(hull.v, hull.bow_bulb.top), nose.origin)
        bulb = w.piece_value(nose, x) if (nose.origin - x) * nose.rate < 1 else 0.0
    return max(c.section_half_breadth(hull.transom, height), 0.0), bulb


@formula
def _integrate(
    hull: Hull,
    surface: Surface,
    z: NDArray,
    cells: NDArray,
    start: float,
    step: float,
    surface_line: NDArray,
    table: NDArray,
) -> None:
    """Integrate upwards a pair of layers at a time, writing a row of `table` at each draft."""
    sections = surface.scratch[0, : cells.shape[1]]
    for cell in range(len(sections)):
        sections[cell] = 0.0
    vertical = transom = bulb = bulb_vertical = 0.0
    fore, aft = math.inf, -math.inf
    scale = hull.v[LOA] / MODEL_LENGTH
    for j in range(1, len(z) - 1):
        if not surface.middle[j]:
            continue
        half = (z[j + 1] - z[j - 1]) / 2
        below, own, above = s.curvature_weights(z, j)
        weights = (
            (z[j] - z[j - 1]) / 2 + half * below,
            half * own,
            (z[j + 1] - z[j]) / 2 + half * above,
        )
        for offset in range(3):
            node, weight = j - 1 + offset, 2 * weights[offset]
            vertical += z[node] * _add_scaled(sections, cells[node], weight)
            at_transom, at_bulb = _end_half_breadths(hull, surface, z, node)
            transom += weight * at_transom
            bulb += weight * at_bulb
            bulb_vertical += weight * at_bulb * z[node]
            fore, aft = min(fore, surface.edges[node, 0]), max(aft, surface.edges[node, -1])
        for draft in range(len(surface_line)):
            if surface_line[draft] != j + 1:
                continue
            line = s.line_at(surface, j + 1)
            total, moment, section = _plan_moments(sections)
            plan, _, half_beam = _plan_moments(cells[j + 1])
            volume = total * step
            row = (
                z[j + 1],
                volume,
                surface.area[j + 1],
                2 * plan * step,
                line.edges[-1] - line.edges[0],
                start + step * moment / total,
                vertical / total,
                _waterplane_inertia(line, surface) / volume,
                2 * half_beam,
                line.edges[0],
                aft - fore,
                section,
                transom,
                bulb,
                bulb_vertical / bulb if bulb > 0 else 0.0,
            )
            if 0 < volume < math.inf and math.isfinite(surface.area[j + 1]):
                for field in range(FIELDS):
                    table[draft, field] = row[field] * scale ** _LENGTH_POWERS[field]
            else:
                surface_line[draft] = -1


@kernel
def _sample(
    v: NDArray,
    ratios: NDArray,
    table: NDArray,
    heights: NDArray,
    offsets: NDArray,
    spans: NDArray,
    surface_lines: NDArray,
    drafts: NDArray,
    panels: float,
    scan: int,
    *storage: NDArray,
) -> None:
    surface = Surface(*storage)
    for i in range(len(v)):
        for k in range(len(drafts)):
            drafts[k] = ratios[i, k] * c.depth(v[i]) if 0 < ratios[i, k] <= 1 else math.nan
            surface_lines[i, k] = -1
            for field in range(FIELDS):
                table[i, k, field] = math.nan
        if not c.has_shape(v[i]):
            continue
        hull = w.build_hull(v[i])
        lines = s.place_waterlines(hull, drafts, panels, scan, surface, heights[i])
        z, cells = heights[i, :lines], offsets[i, :lines]
        start, end = math.inf, -math.inf
        for j in range(lines):
            start, end = min(start, surface.edges[j, 0]), max(end, surface.edges[j, -1])
        spans[i] = end - start
        if not 0 < spans[i] < math.inf:
            continue
        for j in range(lines):
            s.average_over_cells(s.line_at(surface, j), start, spans[i], cells[j])
            for k in range(len(drafts)):
                if surface.side[j] < 0 and abs(z[j] - drafts[k]) <= 20 * NUDGE:
                    surface_lines[i, k] = j
        step = spans[i] / cells.shape[1]
        s.accumulate_area(hull, surface, z, cells, step)
        _integrate(hull, surface, z, cells, start, step, surface_lines[i], table[i])
        s.correct_for_curvature(surface, z, cells)
