"""A hull's immersed surface, sampled once for all integrals over it.

Waterlines are placed between the break heights and drafts, on both sides of each ledge. Along
each, the half-breadth is averaged over equal cells piece by piece, so that no bulb, step or
transom can hide between two stations.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import waterline as w
from rdd_core.hull.curves import NUDGE
from rdd_core.hull.heights import MAX_BREAKS, find_breaks, insert_break
from rdd_core.hull.waterline import PIECE_TERMS, PIECES, Hull, Piece, Waterline
from rdd_core.runtime.kernels import formula, vector_loop

_GAUSS = 0.5 / math.sqrt(3)


@dataclass(frozen=True)
class Resolution:
    """How finely the integrals sample a hull. docs/hull-physics.md has the measured errors."""

    stations: int
    """Cells along the immersed length; a multiple of 16."""
    panels: float
    """Pairs of layers between two break heights that are a whole draft apart."""
    segments: int
    """Chords along the entrance and along the run, for the wetted area."""
    wave_numbers: int
    """Nodes of Michell's integral."""
    ledge_scan: int
    """Intervals in which a bulb is searched for slots."""

    def __post_init__(self) -> None:
        if self.stations < 16 or self.stations % 16:
            raise ValueError(f"stations must be a positive multiple of 16, not {self.stations}.")
        if not (self.panels > 0 and self.segments >= 2 and self.ledge_scan >= 1):
            raise ValueError(f"Need panels > 0, segments ≥ 2 and ledge_scan ≥ 1, not {self}.")
        if self.wave_numbers < 16:
            raise ValueError(f"wave_numbers must be at least 16, not {self.wave_numbers}.")


DRAFT = Resolution(stations=64, panels=2.0, segments=4, wave_numbers=64, ledge_scan=1)
FAST = Resolution(stations=192, panels=4.0, segments=8, wave_numbers=128, ledge_scan=3)
CONVERGED = Resolution(stations=1024, panels=24.0, segments=48, wave_numbers=1024, ledge_scan=96)


class Surface(NamedTuple):
    """Working storage for one hull at a time, at model length."""

    breaks: NDArray  # (breaks,) heights
    ledges: NDArray  # (breaks,)
    side: NDArray  # (lines,) -1 or 1 at the end of an interval, else 0
    middle: NDArray  # (lines,) true for the middle waterline of a pair of layers
    edges: NDArray  # (lines, PIECES + 1)
    terms: NDArray  # (lines, PIECES, PIECE_TERMS)
    area: NDArray  # (lines,) wetted area of both sides up to each waterline
    node_piece: NDArray  # (nodes,) the piece that each node of an outline lies on
    node_share: NDArray  # (nodes,) and how far along it
    outlines: NDArray  # (2, 2, nodes + 2) x and y of two neighbouring waterlines
    scratch: NDArray  # (2, at least nodes + 2 and stations)


def allocate_surface(resolution: Resolution, drafts: int) -> Surface:
    """Storage that is large enough for any hull at this many drafts."""
    breaks = MAX_BREAKS + drafts
    lines = 3 * breaks + 2 * math.ceil(resolution.panels * math.sqrt(breaks * max(drafts, 1)))
    node_piece, node_share = _outline_nodes(resolution.segments)
    nodes = len(node_piece)
    return Surface(
        np.empty(breaks),
        np.empty(breaks, dtype=bool),
        np.empty(lines),
        np.empty(lines, dtype=bool),
        np.empty((lines, PIECES + 1)),
        np.empty((lines, PIECES, PIECE_TERMS)),
        np.empty(lines),
        node_piece,
        node_share,
        np.empty((2, 2, nodes + 2)),
        np.empty((2, max(nodes + 2, resolution.stations))),
    )


@cache
def _outline_nodes(segments: int) -> tuple[NDArray, NDArray]:
    """The piece that each node of an outline lies on, and how far along it."""
    long, short = segments, segments // 2
    chords = (short, 1, short // 2 + 1, long, 1, long, short // 2 + 1, 1, short)
    shares = [np.linspace(0, 1, count + 1) for count in chords]
    # Equal steps in angle follow an ellipse to its tip.
    shares[w.NOSE] = 1 - np.cos(np.pi / 2 * shares[w.NOSE])
    for piece in (w.RUN, w.TAIL):
        shares[piece] = np.sin(np.pi / 2 * shares[piece])
    return np.repeat(np.arange(PIECES), np.add(chords, 1)), np.concatenate(shares)


@formula
def line_at(surface: Surface, index: int) -> Waterline:
    return Waterline(surface.edges[index], surface.terms[index])


@formula
def place_waterlines(
    hull: Hull, drafts: NDArray, panels: float, scan: int, surface: Surface, z: NDArray
) -> int:
    """Trace waterlines up to the greatest draft (NaN drafts are skipped); returns their count."""
    breaks, ledges = surface.breaks, surface.ledges
    halvings = min(12 + scan, 50)
    count = find_breaks(hull, scan, halvings, line_at(surface, 0), breaks[:MAX_BREAKS], ledges)
    for draft in drafts:
        if draft > 0:
            count = insert_break(breaks, ledges, count, draft, False)
    lines = 0
    for index in range(count - 1):
        low, high = breaks[index], breaks[index + 1]
        nearest = math.inf
        for draft in drafts:
            if high - 20 * NUDGE <= draft < nearest:
                nearest = draft
        if nearest == math.inf:
            break
        layers = 2 * max(math.ceil(panels * math.sqrt(min((high - low) / nearest, 1.0))), 1)
        if lines + layers >= len(z):
            return 0
        for step in range(0 if ledges[index] else 1, layers + 1):
            # Crowded towards both ends, where the surface may behave like a square root.
            z[lines] = low + (high - low) * (1 - math.cos(math.pi * step / layers)) / 2
            surface.side[lines] = 1.0 if step == 0 else -1.0 if step == layers else 0.0
            surface.middle[lines] = step % 2 == 1
            w.trace(hull, z[lines], surface.side[lines], line_at(surface, lines))
            lines += 1
    return lines


@vector_loop
def _piece_integral(piece: Piece, low: float, high: float) -> float:
    """Integral of the clipped half-breadth from low to high, by two-point Gauss quadrature."""
    middle, reach = (low + high) / 2, (high - low) * _GAUSS
    fore, aft = w.piece_value(piece, middle - reach), w.piece_value(piece, middle + reach)
    return (max(fore, 0.0) + max(aft, 0.0)) * (high - low) / 2


@vector_loop
def average_over_cells(line: Waterline, start: float, span: float, cells: NDArray) -> None:
    """Mean half-breadth in each of the equal cells that divide start .. start + span."""
    count = len(cells)
    per_metre = count / span
    for index in range(count):
        cells[index] = 0.0
    for index in range(PIECES):
        low = max((line.edges[index] - start) * per_metre, 0.0)
        high = min((line.edges[index + 1] - start) * per_metre, float(count))
        if not high > low:
            continue
        f = w.get_piece(line, index)
        f = Piece((f.origin - start) * per_metre, f.rate / per_metre, f.c0, f.c1, f.c2, f.c3, f.arc)
        # Whole blocks of 16 keep the loop in vector registers; cells beyond the piece add 0.
        first = int(low) & -16
        block = cells[first : (int(high) + 16) & -16]
        for cell in range(len(block)):
            left = float(first + cell)
            block[cell] += _piece_integral(
                f, min(max(left, low), high), max(min(left + 1, high), low)
            )


@formula
def _outline(hull: Hull, line: Waterline, surface: Surface, x: NDArray, y: NDArray) -> int:
    """A polygon along a waterline, steps included, whose nodes correspond between heights."""
    first = w.NOSE if hull.bow_bulb.top > 0 else w.ENTRANCE
    last = w.TAIL if hull.stern_bulb.top > 0 else w.RUN
    count = 1
    for node in range(len(surface.node_piece)):
        index = surface.node_piece[node]
        if first <= index <= last:
            low, high = line.edges[index], line.edges[index + 1]
            x[count] = low + (high - low) * surface.node_share[node]
            y[count] = max(w.piece_value(w.get_piece(line, index), x[count]), 0.0)
            if not high > low:
                # An absent piece waits at the next real one, or at the centreline at the ends.
                y[count] = y[count - 1] if count > 1 else 0.0
            count += 1
    x[0], y[0], x[count], y[count] = x[1], 0.0, x[count - 1], 0.0
    return count + 1


@vector_loop
def _strip_area(
    lower: NDArray, upper: NDArray, nodes: int, rise: float, plan: float, scratch: NDArray
) -> float:
    """Area of the quadrilaterals between two outlines, given its projection on the horizontal.

    Imposing the projection keeps the area right where nodes slide far along the hull between
    the two waterlines, as they do at a ledge.
    """
    x0, y0, x1, y1 = lower[0], lower[1], upper[0], upper[1]
    upright, level = scratch[0], scratch[1]
    total = 0.0
    for i in range(nodes - 1):
        dx = (x0[i + 1] - x0[i] + x1[i + 1] - x1[i]) / 2
        dy = (y0[i + 1] - y0[i] + y1[i + 1] - y1[i]) / 2
        shift_x = (x1[i] - x0[i] + x1[i + 1] - x0[i + 1]) / 2
        shift_y = (y1[i] - y0[i] + y1[i + 1] - y0[i + 1]) / 2
        upright[i] = (dx * dx + dy * dy) * rise * rise
        level[i] = abs(dx * shift_y - dy * shift_x)
        total += level[i]
    if total < 1e-30:
        area, factor = plan, 0.0
    else:
        area, factor = 0.0, plan / total
    for i in range(nodes - 1):
        area += math.sqrt(upright[i] + (factor * level[i]) ** 2)
    return area


@vector_loop
def _distance(lower: NDArray, upper: NDArray, weight: float) -> float:
    total = 0.0
    for cell in range(len(lower)):
        total += abs(upper[cell] - weight * lower[cell])
    return total


@formula
def accumulate_area(hull: Hull, surface: Surface, z: NDArray, cells: NDArray, step: float) -> None:
    """Fill `surface.area` from the waterlines at heights z, whose cells are `step` long."""
    area = 0.0
    for j in range(len(z)):
        lower, upper = surface.outlines[(j + 1) % 2], surface.outlines[j % 2]
        nodes = _outline(hull, line_at(surface, j), surface, upper[0], upper[1])
        # Below the keel there is nothing, so the first projection is the flat bottom.
        plan = step * _distance(cells[max(j - 1, 0)], cells[j], 1.0 if j else 0.0)
        if j == 0:
            area = plan
        else:
            area += _strip_area(lower, upper, nodes, z[j] - z[j - 1], plan, surface.scratch)
        surface.area[j] = 2 * area


@formula
def curvature_weights(z: NDArray, j: int) -> tuple[float, float, float]:
    """Weights on waterlines j - 1, j, j + 1 that correct the middle one for curvature in z.

    With middle values so replaced, taking y as linear between waterlines is Simpson's rule.
    """
    share = (z[j] - z[j - 1]) / (z[j + 1] - z[j - 1])
    return -(1 - share) / 3, 4 / 3, -share / 3


@vector_loop
def correct_for_curvature(surface: Surface, z: NDArray, cells: NDArray) -> None:
    for j in range(1, len(z) - 1):
        if surface.middle[j]:
            below, own, above = curvature_weights(z, j)
            lower, row, upper = cells[j - 1], cells[j], cells[j + 1]
            for cell in range(len(row)):
                row[cell] = below * lower[cell] + own * row[cell] + above * upper[cell]
