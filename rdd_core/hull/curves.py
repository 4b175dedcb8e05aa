"""The curves that define one hull: two sections, stem, stern profile, shoulders and bulbs.

These are scalar formulas for kernels to call. `v` is one hull vector. Lengths are metres on a
hull of MODEL_LENGTH; x runs aft from the stem and z up from the keel.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import parameters as p
from rdd_core.hull.parameters import MODEL_LENGTH
from rdd_core.runtime.kernels import formula

NUDGE = 1e-12
"""A limit from one side is taken this far [m] from its height."""


class Section(NamedTuple):
    """Keel arc, straight bottom, bilge arc and straight side, from `base` up to the deck."""

    base: float
    keel_radius: float
    keel_y: float  # where the keel arc ends
    keel_z: float
    sin_deadrise: float
    cos_deadrise: float
    bilge_radius: float
    bilge_y: float  # where the bilge arc starts
    bilge_z: float
    side_z: float  # where it ends
    chine_y: float  # where bottom and side would meet without it
    chine_z: float
    flare: float  # dy/dz of the side


class Bulb(NamedTuple):
    """Waterlines are strips closed by a quarter ellipse; both shrink towards keel and top."""

    top: float  # 0 for an absent bulb
    axis: float
    half_width: float
    centre: float  # x where the rounding starts
    rounding: float  # its length at the axis
    fillet: float


@formula
def has_shape(v: NDArray) -> bool:
    """Whether the columns in use are finite and length and depth are positive."""
    total = 0.0
    for column in range(p.RSB + 1):
        owner = p.BIT_BB if column <= p.RBB else p.BIT_SB
        if column < p.LBB or is_set(v[owner]):
            total += v[column]
    return math.isfinite(total) and v[p.LOA] > 0 and v[p.DD] > 0


@formula
def is_set(bit: float) -> bool:
    return bit > 0.5


@formula
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@formula
def _gap(distance: float) -> float:
    """Distance from an edge with the nudge taken out, since a square root would magnify it."""
    return distance if distance > 3 * NUDGE else 1e-22


@formula
def depth(v: NDArray) -> float:
    return v[p.DD] * MODEL_LENGTH


@formula
def _section(
    base: float, deck: float, deck_y: float, chine_y: float, angle: float, keel: float, bilge: float
) -> Section:
    sin, cos = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    keel_y = max(-keel, 0.0) + keel * sin
    keel_z = base + max(keel, 0.0) - keel * cos
    chine_z = keel_z + (chine_y - keel_y) * sin / cos
    out, up = deck_y - chine_y, deck - chine_z
    side = math.sqrt(out * out + up * up)
    side_cos, side_sin = (out / side * np.sign(up), abs(up) / side) if up != 0 else (1.0, 0.0)
    turn_sin, turn_cos = side_sin * cos - side_cos * sin, side_cos * cos + side_sin * sin
    # Two forms of tan(turn / 2), each used where it does not cancel.
    tangent = bilge * (turn_sin / (1 + turn_cos) if turn_cos > 0 else (1 - turn_cos) / turn_sin)
    return Section(
        base,
        keel,
        keel_y,
        keel_z,
        sin,
        cos,
        bilge,
        chine_y - tangent * cos,
        chine_z - tangent * sin,
        chine_z + tangent * side_sin,
        chine_y,
        chine_z,
        out / up if up != 0 else 0.0,
    )


@formula
def midship_section(v: NDArray) -> Section:
    deck, deck_y, chine_y = depth(v), v[p.BD] * MODEL_LENGTH / 2, v[p.BC] * MODEL_LENGTH / 2
    return _section(0.0, deck, deck_y, chine_y, v[p.BETA], v[p.RK] * deck, v[p.RC] * chine_y)


@formula
def transom_section(v: NDArray) -> Section:
    deck, foot = depth(v), transom_foot(v)
    deck_y, chine_y = v[p.BS] * v[p.BD] * MODEL_LENGTH / 2, v[p.BC_TRANS] * MODEL_LENGTH / 2
    keel, bilge = v[p.RK_TRANS] * (deck - foot), v[p.RC_TRANS] * chine_y
    return _section(foot, deck, deck_y, chine_y, v[p.BETA_TRANS], keel, bilge)


@formula
def section_half_breadth(s: Section, z: float) -> float:
    """Half-breadth at height z; at the base it is the limit from above, below it 0."""
    if z < s.base:
        return 0.0
    if z < s.keel_z:
        rise, radius = _gap(z - s.base), s.keel_radius
        if radius > 0:
            return math.sqrt(max(rise * (2 * radius - rise), 0.0))
        return rise * rise / (math.sqrt(max(radius * radius - rise * rise, 0.0)) - radius)
    if z < s.bilge_z:
        return s.keel_y + (z - s.keel_z) * s.cos_deadrise / s.sin_deadrise
    if z < s.side_z:
        radius = s.bilge_radius
        above_centre = _gap(z - s.bilge_z) - radius * s.cos_deadrise
        reach = math.sqrt(max(radius * radius - above_centre * above_centre, 0.0))
        return s.bilge_y - radius * s.sin_deadrise + reach
    return s.chine_y + s.flare * (z - s.chine_z)


@formula
def widest_height(s: Section, deck: float) -> float:
    """Height of a section's greatest half-breadth: the deck, or the bilge under tumblehome."""
    bilge = clamp(s.bilge_z + s.bilge_radius * s.cos_deadrise, s.base, deck)
    return bilge if section_half_breadth(s, bilge) > section_half_breadth(s, deck) else deck


@formula
def vertex(a: float, b: float) -> float:
    """Where a ζ² + b ζ turns; -1, which is outside every hull, if it is straight."""
    return -b / (2 * a) if a != 0 else -1.0


@formula
def _above_least(a: float, b: float, zeta: float) -> float:
    """How far a ζ² + b ζ is above its least value on 0 ≤ ζ ≤ 1."""
    turn = clamp(vertex(a, b), 0.0, 1.0)
    return (a * zeta + b) * zeta - min(0.0, a + b, (a * turn + b) * turn)


@formula
def forefoot_height(v: NDArray) -> float:
    return v[p.BK_Z] * depth(v)


@formula
def keel_start(v: NDArray) -> float:
    return v[p.KAPPA_BOW] * v[p.LB] * MODEL_LENGTH


@formula
def upper_stem(v: NDArray, zeta: float) -> float:
    """x of the stem's parabola at the height ratio ζ."""
    a, b, foot = v[p.ABOW], v[p.BBOW], v[p.BK_Z]
    least = min(a + b, (a * foot + b) * foot)
    turn = vertex(a, b)
    # Ship-D compares a ratio with a height in metres here. Kept, so that its vectors keep their
    # shape; this is why all formulas are evaluated at one length.
    if forefoot_height(v) <= turn <= 1:
        least = min(least, (a * turn + b) * turn)
    return v[p.LB] * MODEL_LENGTH * ((a * zeta + b) * zeta - least) / 2


@formula
def stem(v: NDArray, z: float) -> float:
    foot = forefoot_height(v)
    if z > foot or foot <= 0:
        return upper_stem(v, z / depth(v))
    keel = keel_start(v)
    return keel - abs(keel - upper_stem(v, v[p.BK_Z])) * math.sqrt(_gap(z) / foot)


@formula
def fore_shoulder(v: NDArray, z: float) -> float:
    setback = _above_least(-v[p.ADEL_BOW], -v[p.BDEL_BOW], z / depth(v))
    return v[p.LB] * MODEL_LENGTH * (1 - setback / 2)


@formula
def entrance_angle(v: NDArray, z: float) -> float:
    """Half angle of entrance [rad]."""
    zeta = z / depth(v)
    return math.radians(60 * (v[p.ADRFT] * zeta + v[p.BDRFT]) * zeta + v[p.CDRFT])


@formula
def entrance_cubic(v: NDArray, z: float, length: float, midship: float) -> tuple[float, ...]:
    """Terms in s, s² and s³ of the half-breadth from the stem (s = 0) to the shoulder (s = 1)."""
    slope = length * math.tan(entrance_angle(v, z))
    return slope, 3 * midship - 2 * slope, slope - 2 * midship


@formula
def along_run(v: NDArray, share: float) -> float:
    """x at a share of the way from the start of the run to the stern."""
    return MODEL_LENGTH * (1 - v[p.LS] * (1 - share))


@formula
def aft_shoulder(v: NDArray, z: float) -> float:
    return along_run(v, _above_least(v[p.ADEL_STERN], v[p.BDEL_STERN], z / depth(v)) / 2)


@formula
def transom_foot(v: NDArray) -> float:
    return v[p.SK_Z] * depth(v)


@formula
def transom_plane(v: NDArray, z: float) -> float:
    rake = v[p.ATRANS]
    return MODEL_LENGTH + rake * (z - (depth(v) if rake >= 0 else transom_foot(v)))


@formula
def stern_bulb_top(v: NDArray) -> float:
    return v[p.HSBOA] * (v[p.WL] * depth(v))


@formula
def stern_profile(v: NDArray, z: float) -> float:
    """x where the run ends, which within a stern bulb's heights is the bulb's root."""
    if is_set(v[p.BIT_SB]) and z <= stern_bulb_top(v):
        return along_run(v, v[p.KAPPA_SB])
    foot = transom_foot(v)
    if z >= foot:
        return transom_plane(v, z)
    keel = along_run(v, v[p.KAPPA_STERN])
    return keel + abs(transom_plane(v, foot) - keel) * math.sqrt(_gap(z) / foot)


@formula
def bow_bulb(v: NDArray, midship: Section) -> Bulb:
    if not is_set(v[p.BIT_BB]):
        return Bulb(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    top, length = v[p.WL] * depth(v), v[p.LBB] * MODEL_LENGTH
    axis = v[p.HBB] * top
    half_width = v[p.BBB] * section_half_breadth(midship, axis)
    centre = stem(v, top) - length * v[p.LBBM]
    return Bulb(top, axis, half_width, centre, length * (1 - v[p.LBBM]), v[p.RBB])


@formula
def stern_bulb(v: NDArray, midship: Section) -> Bulb:
    if not is_set(v[p.BIT_SB]):
        return Bulb(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    top, length = stern_bulb_top(v), v[p.LSB] * MODEL_LENGTH
    axis = v[p.HSB] * top
    half_width = v[p.BSB] * section_half_breadth(midship, axis)
    centre = along_run(v, v[p.KAPPA_SB]) + length * v[p.LSBM]
    return Bulb(top, axis, half_width, centre, length * (1 - v[p.LSBM]), v[p.RSB])


@formula
def bulb_fullness(bulb: Bulb, z: float) -> float:
    """Size of the bulb's waterline at height z over its size at the axis."""
    if z == bulb.axis:
        return 1.0
    inside = _gap(z) / bulb.axis if z < bulb.axis else _gap(bulb.top - z) / (bulb.top - bulb.axis)
    inside = min(inside, 1.0)
    return math.sqrt(inside * (2 - inside))
