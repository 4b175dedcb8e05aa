"""Features that Ship-D's rules allow and a search exploits, but that no yard would build.

Each measure is graded, so that a search can work its way out. These are formulas for kernels, on
one hull at model length.
"""

import math

from numpy.typing import NDArray

from rdd_core.hull import curves as c
from rdd_core.hull import parameters as p
from rdd_core.hull.curves import NUDGE, Bulb
from rdd_core.hull.surface import average_over_cells
from rdd_core.hull.waterline import Hull, Waterline, half_breadth, trace
from rdd_core.runtime.kernels import formula

_BAND = 0.05  # of the depth
_TOPSIDES = 0.85  # of the depth
_TOPSIDE_STATIONS = 24


@formula
def ledge_area(hull: Hull, line: Waterline, start: float, span: float, rows: NDArray) -> float:
    """Area [m²] of one side's level faces between keel and deck; `rows` is (3, cells) scratch.

    They lie at the transom's foot, where the run can change from an ellipse to a parabola, and on
    top of a bulb. A stern bulb ends the run at its own root, so one that is far forward cuts the
    bottom away. A ledge counts by cos² of the lean of the side above it, since under a flat
    counter it is part of the bottom; towards the keel it fades for the same reason.
    """
    deck, area, last = c.depth(hull.v), 0.0, -1.0
    band = _BAND * deck
    for z in (hull.transom.base, hull.stern_bulb.top, hull.bow_bulb.top):
        if 10 * NUDGE < z < deck - 10 * NUDGE and abs(z - last) > NUDGE:
            for row, height in enumerate((z, z, z + band)):
                trace(hull, height, 1.0 if row else -1.0, line)
                average_over_cells(line, start, span, rows[row])
            weight = min(z / band, 1.0) * span / rows.shape[1]
            for cell in range(rows.shape[1]):
                upright = 1 / (1 + ((rows[2, cell] - rows[1, cell]) / band) ** 2)
                area += weight * upright * abs(rows[1, cell] - rows[0, cell])
            last = z
    return area


@formula
def bluntness(bulb: Bulb) -> float:
    """By how much [m] a bulb is too wide for its end and its top to be round.

    The end may be as blunt as a half circle, and the top an ellipse of 3 by 2.
    """
    return max(bulb.half_width - min(bulb.rounding, 1.5 * (bulb.top - bulb.axis)), 0.0)


@formula
def stem_knuckle(v: NDArray) -> float:
    """The angle [°] by which the stem turns forward at the forefoot, which makes a beak."""
    foot, zeta = c.forefoot_height(v), v[p.BK_Z]
    if not 0 < zeta < 1:
        return 0.0
    below = abs(c.keel_start(v) - c.upper_stem(v, zeta)) / (2 * foot)
    above = -v[p.LB] * (2 * v[p.ABOW] * zeta + v[p.BBOW]) / (2 * v[p.DD])
    return max(math.degrees(math.atan(above) - math.atan(below)), 0.0)


@formula
def stern_clearance(hull: Hull, x: float) -> float:
    """The height [m] that is clear under the hull from x aft, for a propeller and a rudder."""
    v, foot, bulb = hull.v, hull.transom.base, hull.stern_bulb
    if bulb.top > 0 and bulb.centre + bulb.rounding > x:
        return 0.0
    keel, end = c.along_run(v, v[p.KAPPA_STERN]), c.transom_plane(v, foot)
    if end < x:
        height = foot + (x - end) / v[p.ATRANS] if v[p.ATRANS] > 0 else math.inf
    else:
        height = foot * ((x - keel) / (end - keel)) ** 2 if keel < x else 0.0
    return c.clamp(height, bulb.top, c.depth(v))


@formula
def overhang(hull: Hull, line: Waterline, row: NDArray) -> float:
    """The most [m] that a station widens in the topsides. Leaves the deck's waterline in `line`.

    Nothing above the water affects resistance, so a search would otherwise leave thin shelves.
    """
    deck, most = c.depth(hull.v), -math.inf
    for level in (_TOPSIDES, 1.0):
        trace(hull, level * deck, -1.0, line)
        for station in range(_TOPSIDE_STATIONS):
            x = p.MODEL_LENGTH * (0.02 + 0.975 * station / (_TOPSIDE_STATIONS - 1))
            y = half_breadth(line, x)
            if level == 1:
                most = max(y - row[station], most)
            row[station] = y
    return most
