"""Parent forms fitted to a brief's dimensions, volume and centre of buoyancy.

A form is first drawn fuller or finer, as a designer would: the midbody grows, the bilge tightens
and the ends fill out. That comes within a percent or so. A small lengthwise shift of its
sections, after Lackenby, then makes the figures exact.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.mesh import X, Y, Z
from rdd_core.hydro.nets import facet_weights, sharpen, span_basis
from rdd_core.ship.lines import NetSize, draw_lines
from rdd_core.ship.parameters import Form

# The furthest that sections move, as a share of their half of the hull. More gives it shoulders.
GREATEST_SHIFT = 0.05
PROPELLER_ANCHOR = 0.97  # sections aft of this share of the length stay, and so does the aperture
SKETCH = NetSize(8, 4, 20)  # enough to tell a form's volume within a percent
CHUNK = 64  # hulls whose arrays fit the processor's cache together


class Dimensions(NamedTuple):
    """What a hull is fitted to. Each is one number, or one for each hull.

    Attributes:
        length: Overall [m].
        beam: The greatest, at any height [m].
        depth: From the keel to the deck amidships [m].
        draft: The design draft [m].
        volume: Displaced at that draft [m³]; None keeps the form's own.
        lcb: x of the centre of buoyancy, from the foremost point [m]; None leaves it free.
    """

    length: ArrayLike
    beam: ArrayLike
    depth: ArrayLike
    draft: ArrayLike
    volume: ArrayLike | None = None
    lcb: ArrayLike | None = None


def build_nets(vectors: ArrayLike, dimensions: Dimensions) -> NDArray:
    """B-spline nets (n, rows, columns, 3) [m] of form vectors (n, len(NAMES)).

    A form that cannot reach the volume or the centre and stay fair comes as near as it can, so
    measure the result.

    Raises:
        InputError: if a dimension is not above zero, or the deck not above the water.
    """
    vectors = np.atleast_2d(np.asarray(vectors, dtype=float))
    table = np.full((len(vectors), len(dimensions)), np.nan)
    for column, (name, value) in enumerate(dimensions._asdict().items()):
        if value is not None:
            table[:, column] = value
            if not np.all(np.isfinite(table[:, column]) & (table[:, column] > 0)):
                raise InputError(f"A ship's {name} must be a number above zero.")
    if np.any(table[:, 2] <= table[:, 3]):
        raise InputError("A ship's depth must be greater than its draft.")
    size = NetSize()
    nets = np.empty((len(vectors), size.lower_rows + size.upper_rows, size.columns, 3))
    for first in range(0, len(vectors), CHUNK):
        chunk = slice(first, first + CHUNK)
        nets[chunk] = _build(vectors[chunk], table[chunk])
    return nets


def _build(vectors: NDArray, table: NDArray) -> NDArray:
    length, beam, depth, draft, volume, lcb = table.T
    block, centre = volume / (length * beam * draft), lcb / length
    # Single precision is several times quicker, and good to a tenth of a millimetre on any ship.
    columns = np.column_stack([vectors, depth / draft, 2 * draft / beam]).astype(np.float32)
    *parameters, deck, draft_ratio = columns.T[:, :, None, None]
    form = Form(*parameters)
    if np.isnan(table[:, 4:]).all():
        nets = _scale_to_unit(draw_lines(form, deck, draft_ratio, NetSize()))
    else:
        form = _fill_to_suit(form, deck, draft_ratio, block, centre)
        nets = _scale_to_unit(draw_lines(form, deck, draft_ratio, NetSize()))
        _shift_sections(nets, form.midbody_centre, block, centre)
    return nets * np.column_stack([length, beam / 2, draft])[:, None, None]


def _scale_to_unit(lines: NDArray) -> NDArray:
    """Nets whose surfaces have a length, a half-beam and a draft of 1."""
    nets = lines.astype(float)
    x, y = nets[..., X], nets[..., Y]
    x -= (x[:, :, 0] @ span_basis(x.shape[1], 8).T).min(axis=1)[:, None, None]
    x /= x[:, :, -1].max(axis=1)[:, None, None]
    y /= (y[:, -1] @ span_basis(y.shape[2], 8).T).max(axis=1)[:, None, None]
    return nets


def _fill(form: Form, fullness: ArrayLike, balance: ArrayLike) -> Form:
    """The form drawn fuller (-1 to 1), and with its fullness moved aft (-1 to 1)."""
    both, aftward = (
        np.reshape(each, (-1, 1, 1)).astype(np.float32) for each in (fullness, balance)
    )
    fore, aft = both - aftward / 2, both + aftward / 2

    def steepen(power: NDArray, by: NDArray) -> NDArray:
        # A power much under 2 would leave a corner at the largest section.
        return 1.75 + (power - 1.75) * np.exp(0.9 * by)

    return replace(
        form,
        midbody_centre=form.midbody_centre + 0.04 * aftward,
        midbody_length=np.maximum(form.midbody_length + 0.12 * form.flat_of_bottom * both, 0),
        bilge_height=form.bilge_height * np.exp(-(0.25 + 0.15 * form.flat_of_bottom) * both),
        flat_of_bottom=form.flat_of_bottom ** np.exp(-0.8 * both),
        bilge_hardness=form.bilge_hardness * (1 + 0.7 * both),
        deadrise=form.deadrise * (1 - 0.5 * both),
        forefoot_length=form.forefoot_length * np.exp(-0.15 * fore),
        # A counter that overhangs the water comes down to it; an immersed transom stays.
        transom_height=form.transom_height - 0.4 * aft * np.maximum(form.transom_height - 1, 0),
        entrance_fullness=steepen(form.entrance_fullness, fore),
        entrance_hollow=form.entrance_hollow ** np.exp(0.5 * fore),
        buttock_curve=steepen(form.buttock_curve, aft),
        buttock_hook=form.buttock_hook ** np.exp(-0.4 * aft),  # to keep the propeller's room
        run_fullness=steepen(form.run_fullness, aft),
    )


def _fill_to_suit(
    form: Form, deck: NDArray, draft_ratio: NDArray, block: NDArray, centre: NDArray
) -> Form:
    """The form filled to about this volume and centre, each of which may be NaN for free."""

    def sketch(fullness: ArrayLike, balance: ArrayLike) -> NDArray:
        lines = draw_lines(_fill(form, fullness, balance), deck, draft_ratio, SKETCH)
        volumes, moments = _integrate(_scale_to_unit(sharpen(lines)), [])
        return np.array([volumes[:, 0], moments[:, 0, 0] / volumes[:, 0]])

    own = sketch(0, 0)
    target = np.where(np.isnan(block), own[0], block)
    side = np.where(target < own[0], -1, 1)
    by_fullness = (sketch(side, 0) - own) * side
    fullness = np.clip((target - own[0]) / by_fullness[0], -1, 1)
    if np.isnan(centre).all():
        return _fill(form, fullness, 0)
    by_balance = sketch(0, 1) - own
    balance = np.clip((centre - own[1] - fullness * by_fullness[1]) / by_balance[1], -1, 1)
    fullness = np.clip(fullness - balance * by_balance[0] / by_fullness[0], -1, 1)
    return _fill(form, fullness, balance)


def _shift_sections(nets: NDArray, middle: NDArray, block: NDArray, centre: NDArray) -> None:
    """Move the control points of unit nets until they have this volume and centre."""
    x = nets[..., X]
    waterline = -np.diff(_wet_shares(_heights(nets)), prepend=1, append=0)
    bow, stern = np.einsum("nr,nre->en", waterline, x[:, :, [0, -1]])[:, :, None, None]
    shifts = []
    for end in (bow, np.minimum(stern, PROPELLER_ANCHOR)):
        along = np.clip((x - end) / (middle - end), 0, 1)
        shifts.append((end - middle) * (4 * along * (1 - along)) ** 2)
    fore, aft = _solve_shifts(*_integrate(nets, shifts), block, centre)
    x += fore[:, None, None] * shifts[0] + aft[:, None, None] * shifts[1]


def _heights(nets: NDArray) -> NDArray:
    """(n, rows) the heights of the rows amidships. Under water they are level."""
    return nets[:, :, nets.shape[2] // 2, Z]


def _wet_shares(heights: NDArray) -> NDArray:
    """(n, rows - 1) how much of the gap between each two rows is under water."""
    return np.clip((1 - heights[:, :-1]) / np.diff(heights), 0, 1)


def _integrate(nets: NDArray, shifts: list[NDArray]) -> tuple[NDArray, NDArray]:
    """The volumes of unit nets as a linear form (n, k), and their moments as a quadratic one.

    The forms take the weights of the nets' own x, which is 1, and of each shift of x.
    """
    heights = _heights(nets) @ facet_weights(nets.shape[1]).T
    wet = _wet_shares(heights)
    count = np.flatnonzero(wet.any(axis=0))[-1] + 1
    layers = (np.diff(heights) * wet)[:, :count]
    # Two Gauss points in each layer integrate the product of its breadth and length exactly.
    shares = (wet[:, :count, None] * (1 + np.array([-1, 1]) / np.sqrt(3)) / 2)[..., None]
    below, above = np.eye(count, nets.shape[1]), np.eye(count, nets.shape[1], 1)
    weights = below[:, None] + shares * (above - below)[:, None]
    weights = weights.reshape(len(nets), 2 * count, -1) @ facet_weights(nets.shape[1])
    planes = np.stack([nets[..., Y], nets[..., X], *shifts], axis=1)
    planes = weights[:, None] @ planes @ facet_weights(nets.shape[2]).T
    y, terms = planes[:, 0], planes[:, 1:]
    strips = np.repeat(layers / 2, 2, axis=1)[:, :, None] * (y[..., 1:] + y[..., :-1]) / 2
    slices = (strips[:, None] * np.diff(terms)).reshape(*terms.shape[:2], -1)
    arms = (terms[..., 1:] + terms[..., :-1]).reshape(slices.shape) / 2
    return slices.sum(axis=2), slices @ arms.swapaxes(1, 2)


def _solve_shifts(
    volumes: NDArray, moments: NDArray, block: NDArray, centre: NDArray
) -> tuple[NDArray, NDArray]:
    """The fore and aft shifts that give the volume and then, as far as they can, the centre."""
    own, by_fore, by_aft = volumes.T
    reach = GREATEST_SHIFT * (by_fore + by_aft)
    gain = np.clip(np.where(np.isnan(block), 0, block - own), -reach, reach)
    low = np.maximum(-GREATEST_SHIFT, (gain - GREATEST_SHIFT * by_aft) / by_fore)
    high = np.minimum(GREATEST_SHIFT, (gain + GREATEST_SHIFT * by_aft) / by_fore)
    fore = gain / (by_fore + by_aft)
    if not np.isnan(centre).all():
        exchange = np.column_stack([np.zeros_like(own), np.ones_like(own), -by_fore / by_aft])
        for _ in range(3):  # Newton's method, on a nearly straight line
            weights = np.column_stack([np.ones_like(own), fore, (gain - fore * by_fore) / by_aft])
            miss = np.einsum("ni,nij,nj->n", weights, moments, weights) - centre * (own + gain)
            slope = np.einsum("ni,nij,nj->n", exchange, moments + moments.swapaxes(1, 2), weights)
            fore = np.clip(fore - miss / slope, low, high)
    return fore, (gain - fore * by_fore) / by_aft
