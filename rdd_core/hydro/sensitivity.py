"""How resistance answers to many small changes of a hull, from one factorisation a speed.

Each drag is given as roots: a vector whose squares add up to it. The roots are nearly linear in a
smooth change, so their slopes J give a quadratic model |r + J c|² that cannot go below zero and
knows that waves cancel.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hydro.flow.potential import WaveFlow
from rdd_core.hydro.flow.towing import Body, FlowError, adjust, imbalance
from rdd_core.hydro.flow.wave_cut import wave_spectrum
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.resistance import COARSE, Resistance, Resolution, Tow
from rdd_core.hydro.water import Water

__all__ = ["FlowError", "Roots", "linearise"]

# Of sinkage, trim and stern wave: large against rounding, and small against a cell of the grid.
_ATTITUDE_STEPS = np.diag([2e-4, 6e-4, 6e-4])


@dataclass(frozen=True)
class Roots:
    """The roots [√N] of the drags at one speed. Row 0 is the hull's; the variants' follow."""

    hull: Resistance
    wave: NDArray  # (1 + variants, m): the waves' amplitudes, and the breaking bow wave
    other: NDArray  # (1 + variants, panels): the rest, shared out as V⁴ dS is


def linearise(
    mesh: Mesh,
    variants: Sequence[Mesh],
    draft: float,
    speeds: ArrayLike,
    *,
    trim: float = 0.0,
    water: Water = Water(),  # noqa: B008 (it is frozen)
    allowance: float | None = None,
    resolution: Resolution = COARSE,
    free: bool = True,
) -> list[Roots]:
    """The roots of a hull and of its variants at each speed. The arguments are `resistance`'s.

    A variant's roots are right to first order in its difference from the hull, with all that this
    does to the waterline, the double-body flow, the sinkage and the trim. It should differ by no
    more than about 0.2% of the length.

    Raises:
        FlowError: if the method has no answer for the hull itself.
    """
    tows = [
        Tow(each, draft, trim, water, allowance, resolution, free) for each in (mesh, *variants)
    ]
    return [_linearise_at(float(speed), *tows) for speed in np.ravel(speeds)]


def _linearise_at(speed: float, hull: Tow, *variants: Tow) -> Roots:
    body, system = hull.solve(speed)
    misses = imbalance(hull.rest, body, system.flow)

    def observe(tow: Tow, step: NDArray) -> tuple[NDArray, NDArray]:
        """The roots of a hull a step away from the running attitude, and the imbalance it adds."""
        froude, placed = tow.solved_froude(speed), tow.rest
        if hull.free:
            placed = Body(tow.side, adjust(tow.side, body.attitude, step, froude), tow.resolution)
        flow = system.solve_nearby(placed.flow, froude)
        roots = _roots(tow.measure(speed, placed, flow), flow, body.wetted.area)
        return roots, imbalance(tow.rest, placed, flow) - misses

    found = hull.measure(speed, body, system.flow)
    rows = _roots(found, system.flow, body.wetted.area)[None]
    if variants:
        roots, added = map(np.array, zip(*(observe(v, np.zeros(3)) for v in variants), strict=True))
        if hull.free:  # each variant takes the steps of attitude that bring it back into balance
            moved, relief = map(
                np.array, zip(*(observe(hull, step) for step in _ATTITUDE_STEPS), strict=True)
            )
            roots -= np.linalg.solve(relief.T, added.T).T @ (moved - rows)
        rows = np.concatenate([rows, roots])
    wave, other = np.split(rows, [-len(body.wetted.area)], axis=1)
    return Roots(found, wave, other)


def _roots(found: Resistance, flow: WaveFlow, areas: NDArray) -> NDArray:
    """All roots in one vector. The areas are the hull's own, lest nodes that slide seem to cost."""
    waves, speeds = wave_spectrum(flow), (1 - flow.pressure) * np.sqrt(areas)
    return np.r_[
        waves * np.sqrt((found.wave - found.breaking) / (waves @ waves)),
        np.sqrt(found.breaking),
        speeds * np.sqrt((found.total - found.wave) / (speeds @ speeds)),
    ]
