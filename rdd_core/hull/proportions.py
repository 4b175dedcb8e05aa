"""Overall dimensions of hulls, and the measures by which a brief keeps them ship-like."""

import math
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hull import blemishes
from rdd_core.hull import curves as c
from rdd_core.hull import parameters as p
from rdd_core.hull.curves import Bulb
from rdd_core.hull.rules import widest_entrance
from rdd_core.hull.surface import average_over_cells
from rdd_core.hull.waterline import PIECE_TERMS, PIECES, Hull, Waterline, build_hull, trace
from rdd_core.runtime.kernels import aligned, formula, kernel, run_rows

_STATIONS = 48
_LEVELS = 10
_STERN_GEAR = 0.03  # of the length
_DIMENSIONS = 3  # the first fields of Proportions


@dataclass(frozen=True)
class Proportions:
    """Each field is (n,); NaN for a vector that has no shape."""

    length: NDArray
    """Overall, bulbs included [m]."""
    beam: NDArray
    """Greatest anywhere on the hull [m]."""
    depth: NDArray
    """[m]"""
    deck_length: NDArray
    """[m]"""
    bulb_width_ratio: NDArray
    """Half-width of the wider bulb over the deck's at midship; 0 without bulbs."""
    undercut: NDArray
    """The most that the half-breadth at a station shrinks going upward, over half the beam.

    Bulbs do not count. Tumblehome, and a stem or transom that leans inboard, do.
    """
    overhang: NDArray
    """The most that a station widens in the top 15% of the depth, over half the beam."""
    ledge: NDArray
    """Area of the level faces between keel and deck, over length times beam."""
    bulb_bluntness: NDArray
    """By how much a bulb is too wide for its end and its top to be round, over half the beam."""
    bulb_length: NDArray
    """How far the bow bulb reaches ahead of the stem at its top, over the length."""
    bulb_section: NDArray
    """The larger bulb's greatest cross-section, over beam times depth."""
    stem_knuckle: NDArray
    """The angle by which the stem turns forward at the forefoot [°]."""
    stern_clearance: NDArray
    """The height that is clear under the aftmost 3% of the length [m]."""


def proportions(vectors: ArrayLike) -> Proportions:
    """Proportions of (n, 45) hulls."""
    return Proportions(*_table(vectors, len(fields(Proportions))).T)


def dimensions(vectors: ArrayLike) -> NDArray:
    """(3, n) length, beam and depth [m] as `proportions` has them for fair hulls, far sooner."""
    return _table(vectors, _DIMENSIONS).T


def _table(vectors: ArrayLike, columns: int) -> NDArray:
    v = p.as_vectors(vectors)
    table = np.full((len(v), columns), np.nan)

    def run(v: NDArray, table: NDArray) -> None:
        line = np.empty(PIECES + 1), np.empty((PIECES, PIECE_TERMS))
        _measure(v, table, *line, aligned((3, _STATIONS)))

    run_rows(run, (v, table), grain=64 if columns > _DIMENSIONS else 512)
    return table


@formula
def _ends(hull: Hull) -> tuple[float, float]:
    """Foremost and aftmost x, from the heights at which a profile can be extreme."""
    v, deck, bow, stern = hull.v, c.depth(hull.v), hull.bow_bulb, hull.stern_bulb
    turn = c.vertex(v[p.ABOW], v[p.BBOW]) * deck
    fore = bow.centre - bow.rounding if bow.top > 0 else math.inf
    aft = stern.centre + stern.rounding if stern.top > 0 else -math.inf
    for height in (0.0, deck, turn, c.forefoot_height(v), hull.transom.base, bow.top, stern.top):
        if 0 <= height <= deck:
            z = min(height + c.NUDGE, deck)
            fore = min(fore, c.fore_shoulder(v, z), c.stem(v, z) if z >= bow.top else fore)
            aft = max(aft, c.aft_shoulder(v, z), c.stern_profile(v, z) if z >= stern.top else aft)
    return fore, aft


@formula
def _shrinkage(hull: Hull, line: Waterline, rows: NDArray) -> float:
    """The undercut [m], from even levels and the heights at which the surface turns.

    Leaves each station's greatest half-breadth in rows[1].
    """
    cells, widest, lost = rows[0], rows[1], rows[2]
    none = Bulb(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    bare = Hull(hull.v, hull.midship, hull.transom, none, none)
    deck, skeg = c.depth(hull.v), hull.stern_bulb.top
    turns = (
        c.widest_height(hull.midship, deck),
        c.widest_height(hull.transom, deck),
        c.forefoot_height(hull.v),
        hull.transom.base,
        skeg,
        skeg + 1e-6,
    )
    for cell in range(len(widest)):
        widest[cell] = lost[cell] = 0.0
    z = 0.0
    for _ in range(_LEVELS + len(turns) + 1):
        above = deck * (math.floor(z / deck * _LEVELS + 1e-9) + 1) / _LEVELS
        for turn in turns:
            if z < turn < above:
                above = turn
        z = above
        trace(bare, z, -1.0, line)
        average_over_cells(line, 0.0, float(p.MODEL_LENGTH), cells)
        for cell in range(len(cells)):
            widest[cell] = max(widest[cell], cells[cell])
            lost[cell] = max(lost[cell], widest[cell] - cells[cell])
        if z >= deck * (1 - 1e-9):
            break
    shrinkage = 0.0
    for cell in range(len(lost)):
        shrinkage = max(shrinkage, lost[cell])
    return shrinkage


@kernel
def _measure(v: NDArray, table: NDArray, edges: NDArray, terms: NDArray, rows: NDArray) -> None:
    line = Waterline(edges, terms)
    for i in range(len(v)):
        if not c.has_shape(v[i]):
            continue
        hull, deck, scale = build_hull(v[i]), c.depth(v[i]), v[i, p.LOA] / p.MODEL_LENGTH
        fore, aft = _ends(hull)
        bulb = max(hull.bow_bulb.half_width, hull.stern_bulb.half_width)
        transom = c.section_half_breadth(hull.transom, c.widest_height(hull.transom, deck))
        half_beam = max(widest_entrance(v[i], hull.midship), transom, bulb)
        table[i, 0] = (aft - fore) * scale
        table[i, 1] = 2 * half_beam * scale
        table[i, 2] = deck * scale
        if table.shape[1] == _DIMENSIONS:
            continue
        shrinkage = _shrinkage(hull, line, rows)
        for cell in range(_STATIONS):
            half_beam = max(half_beam, rows[1, cell] * (1 - 1e-6))  # less its float32 rounding
        bow, stern = hull.bow_bulb, hull.stern_bulb
        ledges = blemishes.ledge_area(hull, line, fore, aft - fore, rows)
        overhang = blemishes.overhang(hull, line, rows[0])
        reach = c.stem(v[i], bow.top) - bow.centre + bow.rounding if bow.top > 0 else 0.0
        section = math.pi / 2 * max(bow.half_width * bow.top, stern.half_width * stern.top)
        table[i, 1] = 2 * half_beam * scale
        table[i, 3] = (edges[-1] - edges[0]) * scale
        table[i, 4] = bulb / c.section_half_breadth(hull.midship, deck)
        table[i, 5] = shrinkage / half_beam
        table[i, 6] = overhang / half_beam
        table[i, 7] = ledges / ((aft - fore) * half_beam)
        table[i, 8] = max(blemishes.bluntness(bow), blemishes.bluntness(stern)) / half_beam
        table[i, 9] = reach / (aft - fore)
        table[i, 10] = section / (2 * half_beam * deck)
        table[i, 11] = blemishes.stem_knuckle(v[i])
        table[i, 12] = blemishes.stern_clearance(hull, aft - _STERN_GEAR * (aft - fore)) * scale
