"""Numbers that are no measurements: sentinels, which mark a failure, and wild values."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

LARGEST = 1e30
"""No value may be larger, since it gets squared in single precision."""

TYPED, SIMULATED = 3.0, 100.0
"""How many times further from the median than all others a wild value lies.

A simulator makes no slips of the finger, and a search may well find a result that stands out.
"""

_NINES = re.compile(r"9{3,}(\.9+)?|9\.9{2,}e\+\d+")
_FEWEST_OTHERS = 8  # different values, to judge one against
_TAIL = 10  # values that show how heavy the tail is
_TAIL_GAPS = 7  # a true tail has a gap of so many usual ones in about one column of 200
_MOST_WILD = 0.05  # of the rows
_MOST_NAMED = 8
_SENTINEL, _WILD = ": it looks like a mark for a failure.", ": it is far from all other values."


def sentinels(values: NDArray, is_output: bool = True) -> NDArray:
    """(n,) which values stand for a failure, such as 9999, −999 or 1e10, far from all others.

    Among outputs, so does any round number that is repeated there, such as 0 or −1.
    """
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    ends = np.zeros(len(levels), bool)
    ends[:3] = ends[-3:] = True
    marked, repeated = np.zeros((2, len(levels)), bool)
    for place in np.flatnonzero(ends | (abs(levels) >= LARGEST)):
        size = float(abs(levels[place]))
        is_power = size >= 1e6 and float(f"{size:.0e}") == size and f"{size:e}"[0] == "1"
        marked[place] = size >= LARGEST or bool(_NINES.fullmatch(f"{size:.15g}"))
        marked[place] |= is_output and is_power
        repeated[place] = is_output and counts[place] > 1 and float(f"{size:.1e}") == size
    repeated &= (~marked & ~repeated).sum() >= _FEWEST_OTHERS
    others = levels[~marked & ~repeated]
    found = abs(levels) >= LARGEST
    if len(others) > 1:
        span = others[-1] - others[0]
        found |= (marked | repeated) & ((levels < others[0] - span) | (levels > others[-1] + span))
        is_continuous = len(others) > 0.8 * counts[~marked & ~repeated].sum()
        is_negative_alone = repeated & (levels == -1) & (others[0] > 0)
        found |= (marked | is_negative_alone) & (counts > 2) & is_continuous & is_output
    return np.isin(values, levels[found])


def wild(values: NDArray, ratio: float = TYPED) -> NDArray:
    """(n,) which few values lie far beyond the tail of the others, as 612 does for 61.2.

    Where the others are all of one order of magnitude, 6.12 is as far from them.
    """
    found = _beyond_tail(values, ratio)
    others = values[np.isfinite(values) & ~found]
    if ratio == TYPED and len(others) and others.min() > 0:
        low = _beyond_tail(np.log(np.where(found, np.nan, values)), ratio)
        rest = values[np.isfinite(values) & ~found & ~low]
        found |= low & (rest.max() < 10 * rest.min())
    return found


def describe(name: str, values: NDArray, rows: Sequence[int], is_sentinel: bool) -> str:
    """A sentence that names the values which are left out, and their rows in the file."""
    more = f" and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    places = f"row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:_MOST_NAMED]))}{more}"
    shown = ", ".join(f"{value:.10g}" for value in list(dict.fromkeys(values))[:_MOST_NAMED])
    return f"Left out {name} = {shown} in {places}{_SENTINEL if is_sentinel else _WILD}"


def is_warning(note: str) -> bool:
    """Whether a note on the data is one of `describe`."""
    return note.endswith((_SENTINEL, _WILD))


def _beyond_tail(values: NDArray, ratio: float) -> NDArray:
    """Hill's estimator gives the usual gap between the logarithms of the largest distances."""
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= _FEWEST_OTHERS:
        return np.zeros(len(values), bool)
    distances = abs(values - np.median(known))
    levels = np.unique(distances[distances > 0])[::-1]
    gaps, most = -np.diff(np.log(levels)), max(2, int(_MOST_WILD * len(known)))
    for count in np.flatnonzero(gaps[:most] > math.log(ratio))[::-1] + 1:
        tail = gaps[count : count + min(_TAIL, (len(levels) - count) // 3)]
        usual = np.mean(tail * np.arange(1, len(tail) + 1)) if len(tail) > 1 else math.inf
        beyond = distances > levels[count]
        if gaps[count - 1] > _TAIL_GAPS * usual and beyond.sum() <= most:
            return beyond
    return np.zeros(len(values), bool)
