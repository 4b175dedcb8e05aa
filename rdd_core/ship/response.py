"""How a hull's resistance answers to its shape, as a quadratic about one design.

The quadratic follows from the slopes of the drags' roots; see `hydro.sensitivity`.
"""

import functools
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.nets import net_mesh
from rdd_core.hydro.resistance import Resolution
from rdd_core.hydro.sensitivity import FlowError, linearise
from rdd_core.runtime.cache import cached_arrays
from rdd_core.runtime.threads import thread_count
from rdd_core.runtime.versions import code_version
from rdd_core.ship.designs import SHAPE, ShapeSpace
from rdd_core.ship.duty import Duty

_MOST_THREADS = 4  # each must solve the hull itself, and much of the work holds Python's lock
_MOST_KEPT = 200  # responses, each of 200 kB for every operating point
_STEP = 0.25  # of an entry of a shape
_FURTHEST = 0.002  # of the length: a step is shortened to this, as `linearise` needs


@dataclass(frozen=True)
class Response:
    """Drags over those at a centre: 1 + (2 slopes + moves @ curves) @ moves.

    Attributes:
        slopes: (points, speeds, 2, len(SHAPE)) for the waves, and for all the rest.
        curves: the same with one more axis of len(SHAPE).
    """

    slopes: NDArray
    curves: NDArray

    def ratios(self, moves: NDArray) -> NDArray:
        """(n, points, speeds, 2) for (n, len(SHAPE)) moves from the centre."""
        moves = moves.astype(np.float32)
        bends = (moves @ self._side_by_side).reshape(len(moves), -1, len(SHAPE))
        gains = (bends + 2 * self.slopes.reshape(-1, len(SHAPE))) @ moves[:, :, None]
        return 1 + gains.reshape(len(moves), *self.slopes.shape[:-1])

    @functools.cached_property
    def _side_by_side(self) -> NDArray:
        return np.moveaxis(self.curves, -2, 0).reshape(len(SHAPE), -1)


def kept_response(
    space: ShapeSpace, centre: NDArray, duty: Duty, resolution: Resolution
) -> Response:
    """`find_response`, kept in the data folder for later commands."""
    service = duty.service
    flow = duty.loadings, duty.band, service.water, service.allowance, resolution
    case = repr((code_version(__file__), space.frame, centre.tolist(), flow))

    def as_arrays() -> dict[str, NDArray]:
        return asdict(find_response(space, centre, duty, resolution))

    digest = hashlib.sha256(case.encode()).hexdigest()[:16]
    return Response(**cached_arrays("response", digest, as_arrays, _MOST_KEPT))


def find_response(
    space: ShapeSpace, centre: NDArray, duty: Duty, resolution: Resolution
) -> Response:
    """The response about a shape, from a small step in each of its free entries.

    Raises:
        InputError: if the panel method fails on that shape.
    """
    shapes, steps = space.steps(centre, _STEP)
    net, *stepped = space.nets(np.vstack([centre, shapes]))
    moves = np.array(stepped) - net
    furthest = np.linalg.norm(moves, axis=-1).max(axis=(1, 2))
    shares = np.minimum(_FURTHEST * space.frame.length / np.maximum(furthest, 1e-12), 1)
    variants = [net_mesh(net + share * move, 1) for share, move in zip(shares, moves, strict=True)]

    slopes = np.zeros((len(duty.loadings), len(duty.shares), 2, len(SHAPE)), np.float32)
    curves = np.zeros((*slopes.shape, len(SHAPE)), np.float32)
    for point, loading in enumerate(duty.loadings):
        arguments = duty.arguments(loading) | {"resolution": resolution}
        for speed, parts in enumerate(_roots(net_mesh(net, 1), variants, arguments)):
            for part, roots in enumerate(parts):
                own, *others = roots / np.linalg.norm(roots[0])
                changes = np.zeros((len(SHAPE), len(own)))
                changes[space.is_free] = (others - own) / (shares * steps)[:, None]
                slopes[point, speed, part] = changes @ own
                curves[point, speed, part] = changes @ changes.T
    return Response(slopes, curves)


def _roots(
    mesh: Mesh, variants: Sequence[Mesh], arguments: dict[str, Any]
) -> list[tuple[NDArray, NDArray]]:
    """At each speed, the roots of the waves and of the rest. Threads share out the variants."""
    size = -(-len(variants) // min(thread_count(), _MOST_THREADS))
    batches = [variants[first : first + size] for first in range(0, len(variants), size)]
    try:
        with ThreadPoolExecutor(len(batches)) as pool:
            found = list(pool.map(functools.partial(linearise, mesh, **arguments), batches))
    except FlowError as error:
        raise InputError(f"The panel method fails on this hull. {error}") from None
    return [
        (
            np.vstack([at_speed[0].wave[:1], *(each.wave[1:] for each in at_speed)]),
            np.vstack([at_speed[0].other[:1], *(each.other[1:] for each in at_speed)]),
        )
        for at_speed in zip(*found, strict=True)
    ]
