"""One waterline of one hull, as nine pieces from bow to stern.

Every piece has the half-breadth c0 + c1 t + c2 t² + c3 t³ + arc √|1 − t²|, where
t = (x − origin) · rate, clipped below at 0. A piece that a waterline lacks has no length. Drawing,
meshing, hydrostatics and resistance all read this one description.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import curves as c
from rdd_core.hull import parameters as p
from rdd_core.hull.curves import NUDGE, Bulb, Section, clamp
from rdd_core.runtime.kernels import formula

NOSE, BOW_STRIP, BOW_FILLET, ENTRANCE, MIDBODY, RUN, STERN_FILLET, STERN_STRIP, TAIL = range(9)
PIECES = 9
PIECE_TERMS = 7

# Bits of a waterline's regime. Where the regime changes with height, the hull has a ledge.
SLOTTED, WIDE_BOW_BULB, WIDE_STERN_BULB = 1, 2, 4


class Piece(NamedTuple):
    origin: float
    rate: float
    c0: float
    c1: float
    c2: float
    c3: float
    arc: float


class Waterline(NamedTuple):
    """Storage for one waterline: piece i spans edges[i] to edges[i + 1]."""

    edges: NDArray  # (PIECES + 1,)
    terms: NDArray  # (PIECES, PIECE_TERMS)


class Hull(NamedTuple):
    """What all the waterlines of a hull share."""

    v: NDArray
    midship: Section
    transom: Section
    bow_bulb: Bulb
    stern_bulb: Bulb


@formula
def build_hull(v: NDArray) -> Hull:
    midship = c.midship_section(v)
    return Hull(v, midship, c.transom_section(v), c.bow_bulb(v, midship), c.stern_bulb(v, midship))


@formula
def get_piece(line: Waterline, index: int) -> Piece:
    t = line.terms[index]
    return Piece(t[0], t[1], t[2], t[3], t[4], t[5], t[6])


@formula
def _store(line: Waterline, first: int, pieces: tuple[Piece, ...]) -> None:
    for index in range(len(pieces)):
        for term in range(PIECE_TERMS):
            line.terms[first + index, term] = pieces[index][term]


@formula
def piece_value(piece: Piece, x: float) -> float:
    """Half-breadth of a piece at x, before clipping."""
    t = (x - piece.origin) * piece.rate
    cubic = piece.c0 + t * (piece.c1 + t * (piece.c2 + t * piece.c3))
    return cubic + piece.arc * math.sqrt(abs(1 - t * t)) if piece.arc != 0 else cubic


@formula
def _piece_slope(piece: Piece, x: float) -> float:
    t = (x - piece.origin) * piece.rate
    slope = piece.c1 + t * (2 * piece.c2 + 3 * t * piece.c3)
    inside = 1 - t * t
    if inside != 0:
        slope -= piece.arc * t * np.sign(inside) / math.sqrt(abs(inside))
    return slope * piece.rate


@formula
def half_breadth(line: Waterline, x: float) -> float:
    """Half-breadth at x; at a jump, the value just aft of it."""
    if x <= line.edges[0]:
        return 0.0
    for index in range(PIECES):
        if x < line.edges[index + 1]:
            return max(piece_value(get_piece(line, index), x), 0.0)
    return 0.0 if math.isfinite(x + line.edges[0]) else math.nan


@formula
def _rate(length: float) -> float:
    return 1 / length if abs(length) > 1e-14 else 0.0


@formula
def _flat(half_width: float) -> Piece:
    return Piece(0.0, 0.0, half_width, 0.0, 0.0, 0.0, 0.0)


@formula
def _fillet(fore: Piece, aft: Piece, start: float, length: float) -> Piece:
    """The cubic that matches the value and slope of both neighbours."""
    y = piece_value(fore, start)
    rise = piece_value(aft, start + length) - y
    first, last = length * _piece_slope(fore, start), length * _piece_slope(aft, start + length)
    c2, c3 = 3 * rise - 2 * first - last, first + last - 2 * rise
    return Piece(start, _rate(length), y, first, c2, c3, 0.0)


@formula
def entrance_piece(v: NDArray, z: float, midship: float) -> Piece:
    stem = c.stem(v, z)
    length = c.fore_shoulder(v, z) - stem
    c1, c2, c3 = c.entrance_cubic(v, z, length, midship)
    return Piece(stem, _rate(length), 0.0, c1, c2, c3, 0.0)


@formula
def _cubic_root(f: Piece, level: float) -> float:
    """One real t at which an entrance has this half-breadth, by Newton's method in a bracket."""
    under, over = 0.0, 1.0
    if level >= f.c1 + f.c2 + f.c3:
        over = math.copysign(1 + (abs(f.c1) + abs(f.c2) + level) / abs(f.c3), f.c3)
    t = over * level / (over * (f.c1 + over * (f.c2 + over * f.c3)))
    for _ in range(100):
        excess = t * (f.c1 + t * (f.c2 + t * f.c3)) - level
        if not abs(excess) > 1e-14 * level:
            break
        under, over = (under, t) if excess > 0 else (t, over)
        t -= excess / (f.c1 + t * (2 * f.c2 + 3 * t * f.c3))
        if not (t - under) * (t - over) <= 0:
            t = (under + over) / 2
    return t


@formula
def _bow_junction(f: Piece, half_width: float, tip: float) -> float:
    """Least real part, aft of stem and tip, of the roots of entrance = bulb width; else inf."""
    first = _cubic_root(f, half_width) if half_width > 0 else 0.0
    linear = f.c2 + f.c3 * first
    constant = f.c1 + linear * first
    discriminant = linear * linear - 4 * f.c3 * constant
    second = third = -linear / (2 * f.c3)
    if discriminant > 0:
        q = -(linear + math.copysign(math.sqrt(discriminant), linear)) / 2
        second, third = q / f.c3, constant / q
    junction = math.inf
    for t in (first, second, third):
        x = f.origin + t / f.rate
        if t * f.rate >= 0 and tip <= x < junction:
            junction = x
    return junction


@formula
def _trace_bow(hull: Hull, z: float, midship: float, line: Waterline) -> int:
    bulb, shoulder = hull.bow_bulb, c.fore_shoulder(hull.v, z)
    entrance = entrance_piece(hull.v, z, midship)
    nose = strip = fillet = _flat(0.0)
    tip = centre = junction = entrance.origin
    reach, regime = 0.0, 0
    if z < bulb.top:
        fullness = c.bulb_fullness(bulb, z)
        width, rounding = bulb.half_width * fullness, bulb.rounding * fullness
        centre, tip = bulb.centre, bulb.centre - rounding
        nose, strip = Piece(centre, _rate(rounding), 0.0, 0.0, 0.0, 0.0, width), _flat(width)
        junction = _bow_junction(entrance, width, tip)
        regime = SLOTTED * (junction > shoulder) + WIDE_BOW_BULB * (width > midship)
        if junction < shoulder:
            reach = bulb.fillet * abs(min(junction - tip, shoulder - junction)) / 2
            start = junction - reach
            fillet = _fillet(nose if start < centre else strip, entrance, start, 2 * reach)
    edges = line.edges
    edges[NOSE] = min(tip, shoulder)
    edges[BOW_FILLET] = clamp(junction - reach, edges[NOSE], shoulder)
    edges[BOW_STRIP] = clamp(centre, edges[NOSE], edges[BOW_FILLET])
    edges[ENTRANCE] = clamp(junction + reach, edges[BOW_FILLET], shoulder)
    edges[MIDBODY] = shoulder
    _store(line, int(NOSE), (nose, strip, fillet, entrance, _flat(midship)))
    return regime


@formula
def _trace_stern(hull: Hull, z: float, midship: float, line: Waterline) -> int:
    v, bulb = hull.v, hull.stern_bulb
    shoulder, end = c.aft_shoulder(v, z), c.stern_profile(v, z)
    transom, rate = c.section_half_breadth(hull.transom, z), _rate(end - shoulder)
    elliptic = c.is_set(v[p.BIT_EP_S] if z < hull.transom.base else v[p.BIT_EP_T])
    if elliptic:
        run = Piece(shoulder, rate, transom, 0.0, 0.0, 0.0, abs(midship - transom))
    else:
        run = Piece(shoulder, rate, midship, 0.0, transom - midship, 0.0, 0.0)
    tail = strip = fillet = _flat(0.0)
    tip = centre = junction = end
    reach, regime = 0.0, 0
    if z < bulb.top:
        fullness = c.bulb_fullness(bulb, z)
        width, rounding = bulb.half_width * fullness, bulb.rounding * fullness
        centre, tip = bulb.centre, bulb.centre + rounding
        tail, strip = Piece(centre, _rate(rounding), 0.0, 0.0, 0.0, 0.0, width), _flat(width)
        if width >= midship:
            regime = WIDE_STERN_BULB
        elif elliptic:
            junction = shoulder + (end - shoulder) * math.sqrt(1 - (width / midship) ** 2)
        else:
            junction = shoulder + abs(end - shoulder) * math.sqrt(1 - width / midship)
        reach = bulb.fillet * abs(min(junction - shoulder, tip - junction)) / 2
        after = tail if junction + reach > centre else strip
        fillet = _fillet(run, after, junction - reach, 2 * reach)
    edges = line.edges
    edges[RUN] = shoulder
    edges[PIECES] = max(tip, shoulder)
    edges[STERN_FILLET] = clamp(junction - reach, shoulder, edges[PIECES])
    edges[STERN_STRIP] = clamp(junction + reach, edges[STERN_FILLET], edges[PIECES])
    edges[TAIL] = clamp(centre, edges[STERN_STRIP], edges[PIECES])
    _store(line, int(MIDBODY), (_flat(midship), run, fillet, strip, tail))
    return regime


@formula
def trace(hull: Hull, z: float, side: float, line: Waterline) -> int:
    """Write the waterline at height z into `line`, and return its regime.

    `side` is -1.0 for the limit from below and 1.0 for the limit from above. The keel is always
    taken from above and the deck from below.
    """
    z = clamp(z + side * NUDGE, NUDGE, c.depth(hull.v) - NUDGE)
    midship = c.section_half_breadth(hull.midship, z)
    return _trace_bow(hull, z, midship, line) + _trace_stern(hull, z, midship, line)
