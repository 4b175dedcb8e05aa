"""Random hulls that are feasible and fair, drawn one group of rules at a time.

About one uniform draw in 20,000 is feasible. Each group of rules reads only a few new columns,
so drawing those again until the group holds is thousands of times quicker.
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull import parameters as p
from rdd_core.hull import rules as r
from rdd_core.hull.feasibility import group_holds, violation
from rdd_core.hull.hydrostatics import Resolution, hydrostatics, proportions
from rdd_core.hull.parameters import BOUNDS
from rdd_core.hull.repair import repair

__all__ = ["random_hulls", "repair"]

MIN_DECK_LENGTH = 0.96  # over LOA
MAX_BULB_WIDTH = 0.3  # over the deck's
MAX_UNDERCUT = 0.1  # over the half-beam
BLOCK_RANGE = (0.25, 0.9)

_BLOCK_BINS = 13
_BINNING = Resolution(stations=48, panels=1.0, segments=4, wave_numbers=64, ledge_scan=1)
_TRIES = 60

# The columns that each stage draws, and the groups of rules that they must then meet.
_Stage = tuple[tuple[int, ...], tuple[int, ...]]
_STAGES: tuple[_Stage, ...] = (
    ((p.LB, p.LS, p.WL, p.BD, p.DD, p.BIT_EP_S, p.BIT_EP_T), (r.PRINCIPAL,)),
    ((p.BC, p.BETA, p.RC, p.RK), (r.MIDSHIP,)),
    (tuple(range(p.ABOW, p.ADRFT)), (r.STEM,)),
    ((p.ADRFT, p.BDRFT, p.CDRFT), (r.ANGLES, r.BOW_WIDTH)),
    (tuple(range(p.ATRANS, p.BETA_TRANS)), (r.STERN,)),
    ((p.BS, *range(p.BETA_TRANS, p.BIT_BB)), (r.TRANSOM, r.TRANSOM_WIDTH)),
)
_BULB_STAGES: dict[int, _Stage] = {
    p.BIT_BB: (p.BOW_BULB_COLUMNS, (r.BOW_BULB, r.BOW_BULB_WIDTH, r.BOW_BULB_SLOT)),
    p.BIT_SB: (p.STERN_BULB_COLUMNS, (r.STERN_BULB, r.STERN_BULB_WIDTH)),
}


def random_hulls(count: int, rng: np.random.Generator, *, ship_like: bool = False) -> NDArray:
    """Feasible and fair hulls (count, 45) within BOUNDS, at a length of 10 m.

    Each group of columns is uniform among the values that the groups before it allow. A third of
    the draws follow each of Ship-D's subsets: the full bounds, flat bottoms, and no bulbs. Each
    bulb is tried on half of the other hulls and kept if it fits; unused bulb columns are 0.

    Args:
        count: Number of hulls.
        rng: The source of randomness. The result does not depend on the number of threads.
        ship_like: Draw hulls within MIN_DECK_LENGTH, MAX_BULB_WIDTH and MAX_UNDERCUT, whose block
            coefficients (on LOA and greatest beam, at half depth) spread evenly over BLOCK_RANGE.
    """
    bins = _BLOCK_BINS if ship_like else 1
    wanted = np.bincount(np.arange(count) % bins, minlength=bins)
    found = [np.empty((0, len(BOUNDS)))]
    while wanted.any():
        size = int(np.clip(1.3 * wanted.sum(), 256, 16384))
        if ship_like:
            v, slot = _draw_ship_like(wanted, max(size, 1024), rng)
        else:
            v = _draw(np.tile(BOUNDS, (size, 1, 1)), rng)
            slot = np.zeros(len(v))
        for index in range(bins):
            found.append(v[slot == index][: wanted[index]])
            wanted[index] -= len(found[-1])
    return rng.permutation(np.concatenate(found))


def _draw(bounds: NDArray, rng: np.random.Generator) -> NDArray:
    """Up to n hulls, each within its own bounds (n, 45, 2), which this narrows to the subsets."""
    subset = rng.integers(3, size=len(bounds))
    bounds[subset == 1, p.BETA] = 0.0
    bounds[subset == 1, p.RK, 0] = 0.0
    v = np.zeros(bounds.shape[:2])
    v[:, p.LOA] = p.MODEL_LENGTH
    alive = np.ones(len(v), dtype=bool)
    for columns, groups in _STAGES:
        alive[_redraw(v, np.flatnonzero(alive), bounds, columns, groups, rng)] = False
    for bit, (columns, groups) in _BULB_STAGES.items():
        seated = (v[:, p.RK] > 0) | (v[:, p.BETA] == 0)
        rows = np.flatnonzero(alive & seated & (subset != 2) & (rng.random(len(v)) < 0.5))
        v[rows, bit] = 1.0
        failed = _redraw(v, rows, bounds, columns, groups, rng)
        v[failed[:, None], [bit, *columns]] = 0.0
    v = v[alive]
    return v[violation(v) == 0]


def _redraw(
    v: NDArray,
    rows: NDArray,
    bounds: NDArray,
    columns: tuple[int, ...],
    groups: tuple[int, ...],
    rng: np.random.Generator,
) -> NDArray:
    """Draw some columns of some rows until the groups hold; returns the rows that never did."""
    index = np.array(columns)
    low, high = np.moveaxis(bounds[rows[:, None], index], -1, 0)
    bits = np.isin(index, p.BIT_COLUMNS)
    for _ in range(_TRIES):
        if not len(rows):
            break
        trial = v[rows]
        values = low + (high - low) * rng.random(low.shape)
        values[:, bits] = values[:, bits].round()
        trial[:, index] = values
        held = group_holds(trial, groups)
        v[rows[held]] = trial[held]
        rows, low, high = rows[~held], low[~held], high[~held]
    return rows


def _draw_ship_like(wanted: NDArray, size: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
    """Ship-like hulls aimed at the bins of block coefficient still wanted, and their bins."""
    aim = rng.choice(len(wanted), size, p=wanted / wanted.sum()) + rng.random(size)
    v = _draw(_ship_like_bounds(aim / len(wanted), rng), rng)
    shape = proportions(v)
    keep = (
        (shape.deck_length >= MIN_DECK_LENGTH * p.MODEL_LENGTH)
        & (shape.bulb_width_ratio <= MAX_BULB_WIDTH)
        & (shape.undercut <= MAX_UNDERCUT)
    )
    v = v[keep]
    statics = hydrostatics(v, 0.5, _BINNING)
    block = statics.volume[:, 0] / (p.MODEL_LENGTH * shape.beam[keep] * statics.draft[:, 0])
    low, high = BLOCK_RANGE
    return v, np.floor((block - low) / (high - low) * len(wanted))


def _ship_like_bounds(fullness: NDArray, rng: np.random.Generator) -> NDArray:
    """Bounds (n, 45, 2) within which most hulls are ship-like, from fine (0) to full (1).

    Uniform draws almost never have a long deck, upright sides and a full body together.
    """
    bounds = np.tile(BOUNDS, (len(fullness), 1, 1))

    def narrow(column: int, low: NDArray | float, high: NDArray | float) -> None:
        bounds[:, column, 0] = np.clip(low, *BOUNDS[column])
        bounds[:, column, 1] = np.clip(high, *BOUNDS[column])

    fine = np.minimum(1.6 * (1.06 - fullness), 1.0)
    beam = rng.uniform(BOUNDS[p.BD, 0], BOUNDS[p.BD, 1], len(fullness))
    narrow(p.BD, beam, beam)
    narrow(p.BC, beam * (1 - 0.7 * fine**2), beam * 1.03)
    narrow(p.LB, 0.3 * (1 - fullness), 0.8 * fine)
    narrow(p.LS, 0.05 + 0.2 * (1 - fullness), 0.1 + 0.7 * fine)
    narrow(p.BETA, 0.0, 45 * fine**2)
    narrow(p.RC, 0.0, 0.2 + fine)
    narrow(p.RK, -0.3 * fine, 1.0)
    narrow(p.ATRANS, 0.0, 5 * fine)
    narrow(p.BC_TRANS, 0.0, beam)
    narrow(p.BBB, 0.0, 0.45)
    narrow(p.BSB, 0.0, 0.45)
    narrow(p.LBBM, 0.0, 1.0)
    narrow(p.LSBM, 0.0, 1.0)
    # Stem and shoulders that lean outwards going up, or nearly so, leave no undercut.
    bend = rng.random(len(fullness))
    for column, sign in ((p.ABOW, -1), (p.ADEL_BOW, -1), (p.ADEL_STERN, 1)):
        reach = 1.5 * bend if column == p.ABOW else bend**2
        narrow(column, -reach / 2, reach / 2)
        narrow(column + 1, *np.sort([-0.1 * sign * reach, sign * reach], axis=0))
    narrow(p.ADRFT, -0.6, 0.6)
    narrow(p.BDRFT, -0.3, 1.0)
    return bounds
