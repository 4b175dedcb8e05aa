"""Ship-D's 49 constraints and the fairness screen, for one hull, in groups.

A rule holds when its value is at most TOLERANCE. Each group reads few columns, so drawing and
repairing hulls can work through them in order. Lengths are metres at model length.
"""

import math

from numpy.typing import NDArray

from rdd_core.hull import curves as c
from rdd_core.hull import parameters as p
from rdd_core.hull.curves import NUDGE, Bulb, Section
from rdd_core.hull.parameters import MODEL_LENGTH
from rdd_core.hull.waterline import entrance_piece, piece_value
from rdd_core.runtime.kernels import formula, padded

TOLERANCE = 1e-9  # several rules are exactly 0 on ordinary hulls
WIDEST_BOW = 1.05  # over the midship section

CONSTRAINTS = 49
SLOT, CUT_OFF, BULB_STEP, RUN_STEP, WIDE_BOW, WIDE_BOW_BULB, WIDE_STERN_BULB = range(49, 56)
RULES = 56

PRINCIPAL, MIDSHIP, STEM, ANGLES, BOW_WIDTH, STERN, TRANSOM, TRANSOM_WIDTH = range(8)
BOW_BULB, BOW_BULB_WIDTH, BOW_BULB_SLOT, STERN_BULB, STERN_BULB_WIDTH = range(8, 13)
GROUPS = 13

GROUP_RULES = {
    PRINCIPAL: (0, 1),
    MIDSHIP: tuple(range(2, 9)),
    STEM: (9, *range(16, 24)),
    ANGLES: tuple(range(10, 16)),
    BOW_WIDTH: (WIDE_BOW,),
    STERN: tuple(range(24, 29)),
    TRANSOM: tuple(range(29, 36)),
    TRANSOM_WIDTH: (RUN_STEP,),
    BOW_BULB: tuple(range(36, 42)),
    BOW_BULB_WIDTH: (WIDE_BOW_BULB,),
    BOW_BULB_SLOT: (SLOT,),
    STERN_BULB: (*range(42, 49), CUT_OFF, BULB_STEP),
    STERN_BULB_WIDTH: (WIDE_STERN_BULB,),
}
GROUP_TABLE = padded([GROUP_RULES[group] for group in range(GROUPS)], -1)

_IDLE = -1.0  # the value of a rule that does not apply


@formula
def _vertex_height(v: NDArray, a: float, b: float, top: float) -> float:
    """Height of the vertex of a ζ² + b ζ; negative unless it lies between the keel and `top`."""
    z = c.vertex(a, b) * c.depth(v)
    return z if z <= top else -1.0


@formula
def _midship_or_idle(v: NDArray, midship: Section, z: float) -> float:
    return c.section_half_breadth(midship, z) if 0 <= z <= c.depth(v) else _IDLE


@formula
def _section_rules(s: Section, g: NDArray) -> None:
    g[0] = s.chine_z - s.side_z
    g[1] = -s.bilge_radius
    g[2] = -s.chine_y
    g[3] = -s.chine_z
    g[4] = s.bilge_y - s.chine_y
    g[5] = s.keel_y - s.bilge_y


@formula
def _stem_rules(v: NDArray, g: NDArray) -> None:
    deck, keel, forefoot = c.depth(v), c.keel_start(v), c.upper_stem(v, v[p.BK_Z])
    height = c.forefoot_height(v)
    g[9] = keel - c.fore_shoulder(v, 0.0)
    g[16] = -forefoot
    g[17] = forefoot - keel
    g[18] = -height
    g[19] = height - deck
    g[20] = c.stem(v, deck) - c.fore_shoulder(v, deck)
    g[21] = forefoot - c.fore_shoulder(v, height)
    for rule, column in ((22, p.ADEL_BOW), (23, p.ABOW)):
        z = _vertex_height(v, v[column], v[column + 1], deck)
        g[rule] = c.stem(v, z) - c.fore_shoulder(v, z) if z >= 0 else _IDLE


@formula
def _angle_rules(v: NDArray, g: NDArray) -> None:
    deck = c.depth(v)
    turn = _vertex_height(v, v[p.ADRFT], v[p.BDRFT], deck)
    for rule, z in ((10, 0.0), (12, deck), (14, turn)):
        angle = c.entrance_angle(v, z)
        idle = rule == 14 and not turn >= 0
        g[rule] = _IDLE if idle else angle - math.pi / 2
        g[rule + 1] = _IDLE if idle else -angle


@formula
def entrance_bulge(v: NDArray, midship: Section, z: float) -> float:
    """Greatest half-breadth of the entrance at height z.

    Where the cubic does not overshoot its shoulder this is the shoulder's half-breadth.
    """
    shoulder = c.section_half_breadth(midship, z)
    f = entrance_piece(v, z, shoulder)
    if f.c1 <= 3 * shoulder:
        return shoulder
    return piece_value(f, f.origin + f.c1 / (3 * f.c3) / f.rate)


@formula
def widest_entrance(v: NDArray, midship: Section) -> float:
    """Greatest half-breadth forward of the shoulder, bulb aside: a scan, then a local search."""
    deck = c.depth(v)
    turn = _vertex_height(v, v[p.ADRFT], v[p.BDRFT], deck)
    special = (c.widest_height(midship, deck), c.forefoot_height(v), turn, midship.side_z)
    # Most bows are cleared at once by their greatest angle and length taken together.
    beam = c.section_half_breadth(midship, special[0])
    angle = max(c.entrance_angle(v, 0.0), c.entrance_angle(v, deck))
    angle = max(angle, c.entrance_angle(v, max(turn, 0.0)))
    stem_turn = c.clamp(c.vertex(v[p.ABOW], v[p.BBOW]), v[p.BK_Z], 1.0)
    length = v[p.LB] * MODEL_LENGTH - min(c.upper_stem(v, stem_turn), 0.0)
    if angle < math.pi / 2 and length * math.tan(angle) <= 3 * beam:
        return beam
    widest, height = 0.0, deck
    for index in range(9 + len(special)):
        z = c.clamp(deck * index / 8 if index < 9 else special[index - 9], 0.0, deck)
        bulge = entrance_bulge(v, midship, z)
        if not bulge <= widest:
            widest, height = bulge, z
    for halving in range(3 if widest > beam else 0):
        reach = deck / (16 << halving)
        for z in (max(height - reach, 0.0), min(height + reach, deck)):
            bulge = entrance_bulge(v, midship, z)
            if bulge > widest:
                widest, height = bulge, z
    return widest


@formula
def _stern_rules(v: NDArray, g: NDArray) -> None:
    deck, foot, keel = c.depth(v), c.transom_foot(v), c.along_run(v, v[p.KAPPA_STERN])
    turn = _vertex_height(v, v[p.ADEL_STERN], v[p.BDEL_STERN], deck)
    g[24] = c.aft_shoulder(v, 0.0) - keel
    g[25] = c.aft_shoulder(v, foot) - c.transom_plane(v, foot)
    g[26] = c.aft_shoulder(v, turn) - c.stern_profile(v, turn) if turn >= 0 else _IDLE
    g[27] = c.aft_shoulder(v, deck) - c.stern_profile(v, deck)
    g[28] = keel - c.transom_plane(v, foot)


@formula
def _run_step(v: NDArray, midship: Section) -> float:
    """How far the transom is wider than midship where the run is elliptic, over the half-beam."""
    if not c.is_set(v[p.BIT_EP_T]):
        return _IDLE
    transom, deck = c.transom_section(v), c.depth(v)
    special = (transom.keel_z, transom.bilge_z, transom.chine_z, transom.side_z, midship.keel_z)
    excess = -math.inf
    for index in range(1, 9 + len(special)):
        z = transom.base + (deck - transom.base) * (index / 8) ** 2
        if index >= 9:
            z = c.clamp(special[index - 9], transom.base, deck)
        excess = max(
            c.section_half_breadth(transom, z) - c.section_half_breadth(midship, z), excess
        )
    return excess / (v[p.BD] * MODEL_LENGTH / 2)


@formula
def bulb_has_no_seat(v: NDArray) -> bool:
    """Whether the keel rules out bulbs: with deadrise they must sit in a round keel."""
    return v[p.BETA] != 0 and v[p.RK] <= 0


@formula
def _bulb_fit_rules(v: NDArray, midship: Section, bulb: Bulb, g: NDArray) -> None:
    flat = v[p.BETA] == 0
    g[0] = _IDLE if flat else bulb.axis - midship.keel_radius
    g[1] = _IDLE if flat else bulb.half_width - midship.keel_radius
    g[2] = bulb.half_width - _midship_or_idle(v, midship, bulb.axis)
    if bulb_has_no_seat(v):
        g[0] = g[1] = g[2] = 1.0


@formula
def _bow_bulb_rules(v: NDArray, midship: Section, bulb: Bulb, g: NDArray) -> None:
    _bulb_fit_rules(v, midship, bulb, g[36:])
    turn = _vertex_height(v, v[p.ADEL_BOW], v[p.BDEL_BOW], bulb.top)
    g[39] = bulb.centre - c.fore_shoulder(v, 0.0)
    g[40] = bulb.centre - c.fore_shoulder(v, bulb.top)
    # The sign is the reverse of what was meant. Kept, so that verdicts agree with Ship-D's.
    g[41] = c.fore_shoulder(v, turn) - bulb.centre if turn >= 0 else _IDLE


@formula
def _stern_bulb_rules(v: NDArray, midship: Section, bulb: Bulb, g: NDArray) -> None:
    _bulb_fit_rules(v, midship, bulb, g[42:])
    turn = _vertex_height(v, v[p.ADEL_STERN], v[p.BDEL_STERN], bulb.top)
    g[45] = 1.0 if bulb_has_no_seat(v) else bulb.top - c.transom_foot(v)
    g[46] = c.aft_shoulder(v, 0.0) - bulb.centre
    g[47] = c.aft_shoulder(v, bulb.top) - bulb.centre
    g[48] = c.aft_shoulder(v, turn) - bulb.centre if turn >= 0 else _IDLE
    # At the bulb's top its tip shrinks to the centre, and the junction moves to the root.
    root = c.along_run(v, v[p.KAPPA_SB])
    g[CUT_OFF] = (root - bulb.centre) / MODEL_LENGTH
    shoulder = max(c.aft_shoulder(v, 0.0), c.aft_shoulder(v, bulb.top))
    g[BULB_STEP] = (max(shoulder, c.aft_shoulder(v, max(turn, 0.0))) - root) / MODEL_LENGTH


@formula
def _bulb_excess_width(midship: Section, bulb: Bulb) -> float:
    """The most that a bulb is wider than the midship section at the same height, as a share."""
    ratio = 0.0
    for share in (0.0, 0.1, 0.3, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5):
        z = bulb.axis * min(share, 1.0) + (bulb.top - bulb.axis) * max(share - 1, 0.0)
        z = max(z, NUDGE)
        width = bulb.half_width * c.bulb_fullness(bulb, z)
        if width > 0:
            ratio = max(ratio, width / c.section_half_breadth(midship, z))
    return min(ratio, 10.0) - 1


@formula
def _slot(v: NDArray, midship: Section, bulb: Bulb) -> float:
    """Positive when at some height the entrance is already wider than the bulb at its tip.

    The two then never meet, and the bulb's narrow waterline runs on to the shoulder.
    """
    worst = -math.inf
    for share in (0.0, 0.002, 0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 0.998, 1.0):
        z = share * bulb.top
        fullness = c.bulb_fullness(bulb, z)
        tip, width = bulb.centre - bulb.rounding * fullness, bulb.half_width * fullness
        buried = tip - c.stem(v, z)
        if buried > 0:
            # Weighted so that the sliver at the keel, where both widths vanish, still counts.
            shoulder = c.section_half_breadth(midship, z)
            hull = piece_value(entrance_piece(v, z, shoulder), tip)
            buried *= (hull - width) / (abs(hull) + width) if tip < c.fore_shoulder(v, z) else 1.0
        worst = max(buried, worst)
    return worst / MODEL_LENGTH


@formula
def _bulb_group(group: int, v: NDArray, midship: Section, g: NDArray) -> None:
    if group < STERN_BULB and not c.is_set(v[p.BIT_BB]):
        for rule in (36, 37, 38, 39, 40, 41, SLOT, WIDE_BOW_BULB):
            g[rule] = _IDLE
    elif group < STERN_BULB:
        bulb = c.bow_bulb(v, midship)
        if group == BOW_BULB:
            _bow_bulb_rules(v, midship, bulb, g)
        elif group == BOW_BULB_WIDTH:
            g[WIDE_BOW_BULB] = _bulb_excess_width(midship, bulb)
        else:
            g[SLOT] = _slot(v, midship, bulb)
    elif not c.is_set(v[p.BIT_SB]):
        for rule in (42, 43, 44, 45, 46, 47, 48, CUT_OFF, BULB_STEP, WIDE_STERN_BULB):
            g[rule] = _IDLE
    elif group == STERN_BULB:
        _stern_bulb_rules(v, midship, c.stern_bulb(v, midship), g)
    else:
        g[WIDE_STERN_BULB] = _bulb_excess_width(midship, c.stern_bulb(v, midship))


@formula
def check(group: int, v: NDArray, midship: Section, g: NDArray) -> None:
    """Write the values of one group's rules into their places in g (RULES,)."""
    if group == PRINCIPAL:
        g[0] = (v[p.LB] + v[p.LS] - 1) * MODEL_LENGTH
        g[1] = (v[p.WL] - 1) * c.depth(v)
    elif group == MIDSHIP:
        _section_rules(midship, g[2:])
        g[8] = 1e-8 - abs(midship.keel_radius)
    elif group == STEM:
        _stem_rules(v, g)
    elif group == ANGLES:
        _angle_rules(v, g)
    elif group == BOW_WIDTH:
        beam = c.section_half_breadth(midship, c.widest_height(midship, c.depth(v)))
        g[WIDE_BOW] = 1 - WIDEST_BOW * beam / widest_entrance(v, midship)  # bounded, unlike tan
    elif group == STERN:
        _stern_rules(v, g)
    elif group == TRANSOM:
        transom = c.transom_section(v)
        g[29] = transom.chine_y - _midship_or_idle(v, midship, transom.chine_z)
        _section_rules(transom, g[30:])
    elif group == TRANSOM_WIDTH:
        g[RUN_STEP] = _run_step(v, midship)
    else:
        _bulb_group(group, v, midship, g)
