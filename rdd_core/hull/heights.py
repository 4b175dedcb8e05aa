"""The heights at which a hull's surface kinks or jumps. Quadratures and meshes split there."""

import math

from numpy.typing import NDArray

from rdd_core.hull import curves as c
from rdd_core.hull.curves import NUDGE
from rdd_core.hull.waterline import Hull, Waterline, trace
from rdd_core.runtime.kernels import formula

MAX_BREAKS = 32


@formula
def insert_break(heights: NDArray, ledges: NDArray, count: int, z: float, ledge: bool) -> int:
    """Add z to the first `count` sorted heights, merging near-equal ones; returns the new count."""
    place = 0
    while place < count and heights[place] < z - 10 * NUDGE:
        place += 1
    if place < count and heights[place] <= z + 10 * NUDGE:
        if ledge and not ledges[place]:
            heights[place], ledges[place] = z, True
        return count
    if count == len(heights):
        return count
    for index in range(count, place, -1):
        heights[index], ledges[index] = heights[index - 1], ledges[index - 1]
    heights[place], ledges[place] = z, ledge
    return count + 1


@formula
def find_breaks(
    hull: Hull, scan: int, halvings: int, line: Waterline, heights: NDArray, ledges: NDArray
) -> int:
    """Write the break heights from keel to deck, and which are ledges; returns their count.

    Args:
        hull: The hull.
        scan: Intervals in which each bulb's heights are searched for a change of regime.
        halvings: Bisection steps that locate one.
        line: Scratch space.
        heights: (MAX_BREAKS,) or longer, filled in rising order [m at model length].
        ledges: Likewise; true where the half-breadth may jump.
    """
    midship, transom, bow, stern = hull.midship, hull.transom, hull.bow_bulb, hull.stern_bulb
    deck = c.depth(hull.v)
    heights[0], heights[1], ledges[0], ledges[1] = 0.0, deck, True, False
    count = 2
    jumps = (transom.base, bow.top, stern.top)
    kinks = (
        midship.keel_z,
        midship.bilge_z,
        midship.side_z,
        transom.keel_z,
        transom.bilge_z,
        transom.side_z,
        c.forefoot_height(hull.v),
        bow.axis,
        stern.axis,
    )
    known = jumps + kinks
    for index in range(len(known)):
        if 10 * NUDGE < known[index] < deck - 10 * NUDGE:
            count = insert_break(heights, ledges, count, known[index], index < len(jumps))

    start = 0.0
    for top in (min(bow.top, stern.top, deck), min(max(bow.top, stern.top), deck)):
        if not top > start:
            continue
        low, regime = start, trace(hull, start, 1.0, line)
        for step in range(1, scan + 1):
            end = start + (top - start) * (1 - math.cos(math.pi * step / scan)) / 2
            final = trace(hull, end, -1.0, line)
            for _ in range(3):  # one interval can hold a change of each bit of the regime
                if regime == final:
                    break
                high, above = end - NUDGE, final
                for _ in range(halvings):
                    middle = (low + high) / 2
                    found = trace(hull, middle, 0.0, line)
                    if found == regime:
                        low = middle
                    else:
                        high, above = middle, found
                count = insert_break(heights, ledges, count, high, high > 0)
                low, regime = high, above
            low, regime = end, final
        start = top
    return count
