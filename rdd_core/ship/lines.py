"""The lines of a parent form: its profile and half-breadths, sampled as a B-spline net.

Here x is a share of the length, y of the half-beam, and z is in drafts. The forebody is drawn by
its waterlines. The afterbody is drawn by its buttocks, as a bottom that rises to the transom,
with a skeg faired in beneath. The samples serve as control points, so the surface smooths them
and cannot ripple between them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdd_core.ship.parameters import Form

SHAFT_HEIGHT = 0.38  # as a share of the transom's height: half a propeller and its clearance
BULB_TOP = 0.92  # just under the design waterline
STEM_HEAD = 1.3  # the height above water at which the stem is drawn through x = 0
TINY = 1e-12


class NetSize(NamedTuple):
    """How many control points a net has."""

    lower_rows: int = 20  # from the keel to the foot of the transom, which is the last of them
    upper_rows: int = 13
    columns: int = 52


def draw_lines(form: Form, deck: NDArray, draft_ratio: NDArray, size: NetSize) -> NDArray:
    """Nets (n, rows, columns, 3), whose length and half-beam are only roughly 1.

    Args:
        form: Parameters, each (n, 1, 1).
        deck: (n, 1, 1) depth / draft.
        draft_ratio: (n, 1, 1) draft / half-beam.
        size: Of the nets.
    """
    foot = np.minimum(form.transom_height, 0.8 * deck)
    level = _row_heights(foot, deck, size)
    # Rows are level under water, and take up the sheer on their way to the deck.
    sheer_share = _ramp((level - np.maximum(foot, 1)) / (deck - np.maximum(foot, 1))) ** 2

    start = _stem(form, level + form.sheer_forward * sheer_share)
    end = np.maximum(_counter(form, level / foot), _trailing_edge(form, level / foot))
    # Columns crowd towards both ends, where waterlines turn quickly.
    even = np.linspace(0, 1, size.columns, dtype=level.dtype)
    x = start + (end - start) * (0.94 * (1 - np.cos(np.pi * even)) / 2 + 0.06 * even)
    z = level + _sheer(form, x, start[:, -1:]) * sheer_share

    flat = form.flat_of_bottom * _ramp(1 - form.bilge_height * draft_ratio)
    fore, aft = _forebody(form, x, z, flat), _afterbody(form, x, level, z, flat, foot)
    y = np.where(x < form.midbody_centre, fore, aft) * (1 + form.side_flare * (z - 1))
    x, y = _add_bulb(form, x, y, level, start)
    x, y = _add_boss(form, x, y, level / foot, end)
    x += form.transom_rake * (z - foot) * _ramp(2 * x - 1) ** 3

    nets = np.stack([x, y, z], axis=-1)
    nets[:, :, 0, 1] = 0
    nets[:, :, -1, 1] *= form.transom_width[:, 0] > 0
    nets[:, : size.lower_rows, -1, 1] = 0
    # Three equal control points give the aft edge its corner at the foot of the transom.
    corner = size.lower_rows - 1
    nets[:, corner - 1 : corner + 2, -1] = nets[:, [corner], -1]
    return nets


def _ramp(value: NDArray) -> NDArray:
    return np.clip(value, 0, 1)


def _power(base: NDArray, exponent: NDArray | float) -> NDArray:
    """Several times quicker than `**`, which NumPy does not vectorise for arrays of exponents."""
    return np.exp(exponent * np.log(np.maximum(base, TINY))) * (base > 0)


def _step(value: NDArray) -> NDArray:
    """A rise from 0 to 1 with level ends."""
    share = _ramp(value)
    return share * share * (3 - 2 * share)


def _soft_positive(value: NDArray, width: NDArray | float) -> NDArray:
    """max(value, 0), with its corner rounded over about `width`."""
    tail = np.exp(-np.minimum(np.abs(value) / (width + TINY), 40))
    return np.maximum(value, 0) + width * np.log(1 + tail)


def _bilge(height: NDArray, vee: NDArray | float, hardness: NDArray | float = 0) -> NDArray:
    """A rise from 0 to 1: a quarter ellipse for `vee` 0, and a V with a round shoulder for 1."""
    return _power(1 - _power(1 - _ramp(height), 2 + vee + hardness), (1 + vee) / 2)


def _row_heights(foot: NDArray, deck: NDArray, size: NetSize) -> NDArray:
    """Rows crowd where the surface is nearly level: at the keel and the foot of the transom."""
    lower = np.linspace(0, 1, size.lower_rows, dtype=foot.dtype)[:, None]
    upper = np.linspace(0, 1, size.upper_rows + 1, dtype=foot.dtype)[1:, None]
    below = foot * _step(lower)
    above = foot + (deck - foot) * upper**2 * (1.5 - 0.5 * upper)
    return np.concatenate([below, above], axis=1)


def _sheer(form: Form, x: NDArray, stem_head: NDArray) -> NDArray:
    """The deck's rise. It is level amidships, where the depth is measured."""
    from_bow = _ramp((x - stem_head) / (0.5 - stem_head))
    parabola = (1 - from_bow) ** 2
    raised = _step((0.46 - from_bow) / 0.16)
    forward = parabola + form.forecastle * (raised - parabola)
    return form.sheer_forward * forward + form.sheer_aft * _ramp(2 * x - 1) ** 2


def _stem(form: Form, z: NDArray) -> NDArray:
    """x of the stem, without the bulb."""
    upright = _soft_positive(z - 1, 0.05 + 0.5 * (1 - form.stem_curve))
    reach = z - 1 + form.stem_curve * (upright - (z - 1))
    # The forefoot must join the keel well ahead of the midbody.
    room = form.midbody_centre - form.midbody_length / 2 - 0.08 - (1 + STEM_HEAD) * form.stem_rake
    forefoot = np.minimum(form.forefoot_length, room) * (1 - _bilge(z / form.forefoot_height, 0))
    return form.stem_rake * (STEM_HEAD - reach) + forefoot


def _forebody(form: Form, x: NDArray, z: NDArray, flat: NDArray) -> NDArray:
    stem = _stem(form, z)
    entrance = np.maximum(form.midbody_centre - form.midbody_length / 2 - stem, 0.02)
    along_keel = _ramp((x - stem) / entrance)
    flare = form.bow_flare * 2 * np.tanh(_soft_positive(z - 1, 0.2) / 2)
    along = _ramp(along_keel * np.exp(form.shoulder * (z + flare)))
    fullness = form.entrance_fullness * (1 + 0.4 * flare)
    hollow = form.entrance_hollow * np.exp(-2 * flare)
    waterline = 1 - _power(1 - along, fullness) * (1 + hollow * fullness * along)
    waterline = _power(waterline, 1 / (1 + form.entrance_rounding + 0.4 * flare))

    # Towards the stem the flat of bottom runs out and the bilge climbs.
    forward = (1 - along_keel) ** 2
    bilge = form.bilge_height + forward * np.maximum(0.6 + form.bow_vee - form.bilge_height, 0)
    vee = form.deadrise + forward * np.maximum(form.bow_vee - form.deadrise, 0)
    flat = flat * (1 - forward) ** 2
    section = _bilge(z / bilge, vee, form.bilge_hardness * (1 - forward))
    return waterline * (flat + (1 - flat) * section)


def _run_start(form: Form) -> NDArray:
    return form.midbody_centre + form.midbody_length / 2


def _rise(form: Form, along: NDArray) -> NDArray:
    """Height of the bottom, as a share of the transom's, at shares of the run."""
    rise = _power(along, form.buttock_curve)
    return rise * (1 + form.buttock_hook * form.buttock_curve * (1 - along))


def _counter(form: Form, height: NDArray) -> NDArray:
    """x at which the rising bottom has these heights, as shares of the transom's."""
    low, high = np.zeros_like(height), np.ones_like(height)
    for _ in range(20):
        middle = (low + high) / 2
        is_under = _rise(form, middle) < height
        low, high = np.where(is_under, middle, low), np.where(is_under, high, middle)
    return 1 - (1 - _run_start(form)) * (1 - np.where(height < 1, high, 1))


def _trailing_edge(form: Form, height: NDArray) -> NDArray:
    """x of the skeg's end, without the boss. Its heel is cut away and its head sweeps aft."""
    heel = 2 * form.boss_length * (1 - _bilge(height / SHAFT_HEIGHT, 0))
    head = 8 * form.boss_length * np.clip(height - 0.6, 0, 0.4) ** 2
    return form.skeg_end - heel + head + form.skeg_rake * _ramp(height)


def _afterbody(
    form: Form, x: NDArray, level: NDArray, z: NDArray, flat: NDArray, foot: NDArray
) -> NDArray:
    start = _run_start(form)
    along = _ramp((x - start) / (1 - start))
    bottom = foot * _rise(form, along)
    side = 1 - (1 - form.transom_width) * _power(along, form.run_fullness)

    # 0 at the skeg's trailing edge, and 1 at the midbody.
    edge = _trailing_edge(form, level / foot)
    ahead = _ramp((edge - x) / np.maximum(edge - start, 0.01))
    closing = 1 - np.exp(-9 * ahead)
    fillet = form.skeg_fillet * foot * _step(2 * along) * closing**2
    height = _soft_positive(z - bottom, fillet) - _soft_positive(-bottom, fillet)

    blend = _step(along)
    bilge = form.bilge_height + blend * (form.stern_bilge - form.bilge_height)
    bilge = bilge + form.run_bilge * 4 * blend * (1 - blend)
    vee = form.deadrise + blend * (form.stern_deadrise - form.deadrise)

    shaft = level / (SHAFT_HEIGHT * foot)
    rounding = _bilge(shaft, -0.15)
    bulge = rounding * np.exp(-0.7 * np.maximum(shaft - 1, 0) ** 2)
    # The flat of bottom narrows into the skeg's foot, which is rounded.
    keel = flat * _step(ahead) * (1 - 0.7 * _step(1.5 * along) * (1 - rounding))
    skeg = keel + (1 - keel) * form.skeg_width * bulge * closing * (1 - _step(ahead))
    return side * (skeg + (1 - skeg) * _bilge(height / bilge, vee, form.bilge_hardness))


def _add_bulb(
    form: Form, x: NDArray, y: NDArray, z: NDArray, stem: NDArray
) -> tuple[NDArray, NDArray]:
    """Draw the stem forward into a bulb, and swell the waterlines behind it."""
    reach = np.where(z < form.bulb_height, form.bulb_height, BULB_TOP - form.bulb_height)
    inside = 1 - ((z - form.bulb_height) / reach) ** 2
    behind = x - stem
    # The oval meets the keel below. Above, it is faired in by a fillet that grows aft.
    fillet = (0.12 + 10 * behind) * _ramp(z / form.bulb_height) ** 2
    oval = np.sqrt(_soft_positive(inside, fillet) / np.hypot(1, 0.85 * fillet))
    nose = _bilge(behind / 0.015, 0)
    fade = 1 - _step(behind / 0.25)
    swollen = y + form.bulb_width * oval * nose * fade * (1 - y) ** 3
    return x - form.bulb_length * oval * np.exp(-behind / 0.05), swollen


def _add_boss(
    form: Form, x: NDArray, y: NDArray, height: NDArray, end: NDArray
) -> tuple[NDArray, NDArray]:
    """Draw the trailing edge aft around the shaft, and round its end."""
    boss = np.exp(-(((height - SHAFT_HEIGHT) / 0.13) ** 2))
    near = np.exp(-(end - x) / 0.02)
    hub = 3 * form.boss_length * boss * near * _bilge((end - x) / 0.002, 0)
    return x + form.boss_length * boss * near, y + hub
