"""What the numbers of a design mean, and the hulls that they stand for.

A design is a shape and a frame. The frame names a parent and its dimensions, and a brief fixes it.
The shape is what a search varies. Each of its entries runs from −1 to 1, and a shape of zeros is
the parent itself.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh
from rdd_core.hydro.nets import net_mesh
from rdd_core.ship import parameters, store
from rdd_core.ship.changes import Changes
from rdd_core.ship.forms import Dimensions, build_nets
from rdd_core.ship.measures import half_breadths, measure
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.parent import Parent
from rdd_core.ship.regions import REGION_NAMES, Region

OWN = "own"
KINDS = (*TYPES, OWN)
"""What the column `type` may be: one of RDD's types, or a hull of the user's own."""

SHAPE = (*parameters.NAMES, "fullness", *(f"change_{name}" for name in Changes.names))
FULLNESS = len(parameters.NAMES)
FORM, CHANGE = slice(FULLNESS + 1), slice(FULLNESS + 1, len(SHAPE))

FULLNESS_RANGE = 0.1  # of the volume, either way, where a brief leaves that to the search
TYPE_REACH = 0.0025  # of the length: how far a change may move one of RDD's own forms
USUAL_LENGTHS = {  # [m]
    "container": 230.0,
    "tanker": 250.0,
    "patrol": 120.0,
    "workboat": 60.0,
    "yacht": 12.0,
    "kayak": 5.0,
}

_STATIONS = (np.arange(24) + 0.5) / 24
_LEVELS = (np.arange(6) + 0.5) / 5  # in drafts: five under the water, and one just over it
_OFFSET_STEP = 0.5


class Frame(NamedTuple):
    """A parent at its dimensions [m], and what a change may do to it.

    Attributes:
        type: an index into KINDS.
        parent: the number under which `store` keeps the user's hull; 0 for a type.
        volume: at the draft [m³]. For the user's hull it is 0 if changes need not hold it.
        reach: the furthest that a change moves the surface.
        frozen: bit i is set if REGION_NAMES[i] stays as it is.
        frozen_from, frozen_to, frozen_under: a box that stays too, unless it has no length.
    """

    type: float
    parent: float
    length: float
    beam: float
    depth: float
    draft: float
    volume: float
    reach: float
    frozen: float = 0.0
    frozen_from: float = 0.0
    frozen_to: float = 0.0
    frozen_under: float = 0.0

    @classmethod
    def of(cls, design: NDArray) -> "Frame":
        """The frame at the end of a design. Designs pass through single precision, so it does."""
        return cls(*np.asarray(design[-len(cls._fields) :], np.float32).tolist())

    @property
    def kind(self) -> str:
        return KINDS[int(self.type)]

    @property
    def proportions(self) -> NDArray:
        """(4,) as in `ShipType.proportions`."""
        box = self.length * self.beam * self.draft
        sizes = self.length, self.beam, self.depth, self.volume
        return np.divide(sizes, (self.beam, self.draft, self.draft, box))

    @property
    def regions(self) -> list[Region | str]:
        named = [name for bit, name in enumerate(REGION_NAMES) if int(self.frozen) >> bit & 1]
        if self.frozen_from == self.frozen_to:
            return [*named]
        return [*named, Region(self.frozen_from, self.frozen_to, z_max=self.frozen_under or np.inf)]


_DIMENSIONS = ("length", "beam", "depth", "draft", "volume")
PARAMETERS = (*SHAPE, *(f"parent_{n}" if n in _DIMENSIONS else n for n in Frame._fields))


def type_frame(
    kind: str, length: float, beam: float, depth: float, draft: float, volume: float
) -> Frame:
    """The frame of one of RDD's types at these dimensions."""
    sizes = length, beam, depth, draft, volume
    return Frame.of(np.array(Frame(KINDS.index(kind), 0, *sizes, TYPE_REACH * length)))


def usual_frame(kind: str) -> Frame:
    """A type at its usual length and proportions."""
    return proportioned_frame(kind, USUAL_LENGTHS[kind], TYPES[kind].proportions.mean(axis=1))


def proportioned_frame(kind: str, length: float, proportions: NDArray) -> Frame:
    """A type at a length [m] and (4,) proportions; see `ShipType.proportions`."""
    slenderness, shallowness, depth, fullness = proportions
    beam = length / slenderness
    draft = beam / shallowness
    return type_frame(kind, length, beam, depth * draft, draft, fullness * length * beam * draft)


def joined(shapes: NDArray, frame: Frame) -> NDArray:
    """(n, len(PARAMETERS)) designs of (n, len(SHAPE)) shapes in one frame."""
    return np.hstack([shapes, np.broadcast_to(frame, (len(shapes), len(frame)))])


def by_frame(designs: NDArray) -> Iterator[tuple[Frame, NDArray]]:
    """Each frame among the designs, and its rows. Designs that are not finite are left out."""
    frames = designs[:, len(SHAPE) :].astype(np.float32)
    waiting = np.flatnonzero(np.isfinite(designs.sum(axis=1)))
    while len(waiting):
        is_same = (frames[waiting] == frames[waiting[0]]).all(axis=1)
        yield Frame.of(frames[waiting[0]]), waiting[is_same]
        waiting = waiting[~is_same]


class ShapeSpace:
    """All the hulls of one frame. Methods take shapes (n, len(SHAPE)), or one of them.

    Attributes:
        parent: the user's hull at the frame's dimensions; None for a type.
        net: the parent's net.
    """

    def __init__(self, frame: Frame) -> None:
        if frame.type not in range(len(KINDS)):
            raise InputError(f"A ship's type is one of {', '.join(KINDS)}.")
        self.frame, self.parent = frame, None
        if frame.kind == OWN:
            kept = store.load(int(frame.parent))
            scale = np.divide((frame.length, frame.beam, frame.depth), store.dimensions(kept))
            self.parent = Parent(
                Mesh(kept.mesh.vertices * scale, kept.mesh.faces), kept.net * scale
            )
            self.net = self.parent.net
        else:
            self.net = self._forms(np.zeros((1, len(SHAPE))))[0]

    @functools.cached_property
    def changes(self) -> Changes:
        frame = self.frame
        return Changes(self.net, frame.draft, frame.reach, frame.regions, bool(frame.volume))

    @functools.cached_property
    def lwl(self) -> float:
        """The length of the parent's waterline [m]."""
        if self.parent:
            return hydrostatics(self.parent.mesh, self.frame.draft).lwl
        return np.ravel(measure(self.net[None], self.frame.draft).lwl)[0]

    @functools.cached_property
    def is_free(self) -> NDArray:
        """(len(SHAPE),) whether each entry of a shape can move the hull.

        A form parameter moves the whole hull, so it is fixed if any region is frozen. A form that
        is free slides its own sections, and shifts on top of that would give it shoulders.
        """
        is_free = np.zeros(len(SHAPE), bool)
        is_free[CHANGE] = self.changes.is_free
        if not self.parent and not self.frame.regions:
            kind = TYPES[self.frame.kind]
            is_free[FORM] = [*(kind.high > kind.low), True]
            is_free &= [not name.startswith("change_shift") for name in SHAPE]
        return is_free

    def admit(self, shapes: NDArray) -> NDArray:
        """The shapes with their changes within the frame's reach, and at its volume."""
        changes = self.changes.admit(shapes[:, CHANGE], self.is_free[CHANGE])
        return np.hstack([shapes[:, FORM], changes])

    def nets(self, shapes: NDArray) -> NDArray:
        """(n, rows, columns, 3) B-spline nets [m]."""
        if self.parent:
            return self.changes.nets(shapes[:, CHANGE])
        nets, is_formed = np.empty((len(shapes), *self.net.shape)), shapes[:, FORM].any(axis=1)
        nets[is_formed] = self._forms(shapes[is_formed])
        nets[~is_formed] = self.changes.nets(shapes[~is_formed, CHANGE])
        for row in np.flatnonzero(is_formed & shapes[:, CHANGE].any(axis=1)):
            moves = self.changes.displacements(nets[row].reshape(-1, 3), shapes[row, CHANGE])
            nets[row] += moves.reshape(self.net.shape)
        return nets

    def mesh(self, shape: NDArray, fineness: int = 2) -> Mesh:
        """The whole hull. The user's keeps its own faces, and so its rudder and its knuckles."""
        if not self.parent:
            return net_mesh(self.nets(shape[None])[0], fineness)
        is_changed = shape[CHANGE].any()
        return (
            self.changes.mesh(self.parent.mesh, shape[CHANGE]) if is_changed else self.parent.mesh
        )

    def steps(self, centre: NDArray, size: float) -> tuple[NDArray, NDArray]:
        """(k, len(SHAPE)) a shape with each free entry moved inward in turn, and the (k,) steps."""
        steps = np.where(centre > 0, -size, size)[self.is_free]
        return centre + steps[:, None] * np.eye(len(SHAPE))[self.is_free], steps

    def offsets(self, shapes: NDArray) -> NDArray:
        """(n, 144) half-breadths on a grid over the wetted hull, in half-beams, to first order."""
        own, slopes = self._offset_slopes
        return own + shapes.astype(np.float32) @ slopes

    def distances(self, shapes: NDArray, origin: NDArray) -> NDArray:
        """(n,) the furthest that each hull's surface is from that of another shape [m]."""
        moves = shapes - origin
        distances = self.changes.distances(moves[:, CHANGE])
        if moves[:, FORM].any():
            by_form = moves[:, FORM] @ self._offset_slopes[1][FORM]
            distances += abs(by_form).max(axis=1) * self.frame.beam / 2
        return distances

    @functools.cached_property
    def _offset_slopes(self) -> tuple[NDArray, NDArray]:
        frame, centre = self.frame, np.zeros(len(SHAPE))
        shapes, steps = self.steps(centre, _OFFSET_STEP)
        nets = self.nets(np.vstack([centre, shapes]))
        offsets = half_breadths(nets, frame.length * _STATIONS, frame.draft * _LEVELS)
        offsets = offsets.reshape(len(nets), -1).astype(np.float32) / (frame.beam / 2)
        slopes = np.zeros((len(SHAPE), offsets.shape[1]), np.float32)
        slopes[self.is_free] = (offsets[1:] - offsets[0]) / steps[:, None]
        return offsets[0], slopes

    def _forms(self, shapes: NDArray) -> NDArray:
        frame, kind = self.frame, TYPES[self.frame.kind]
        vectors = kind.centre + np.clip(shapes[:, :FULLNESS], -1, 1) * (kind.high - kind.low) / 2
        volume = frame.volume * (1 + FULLNESS_RANGE * shapes[:, FULLNESS])
        sizes = Dimensions(frame.length, frame.beam, frame.depth, frame.draft, volume)
        return build_nets(vectors, sizes)


@functools.lru_cache(maxsize=32)
def space_of(frame: Frame) -> ShapeSpace:
    return ShapeSpace(frame)


def signatures(designs: NDArray) -> NDArray:
    """(n, 146) vectors whose distances are the RMS differences of offsets, in half-beams.

    The grid of offsets stretches with the hull, so two more entries hold its proportions.
    """
    found = np.full((len(designs), _STATIONS.size * _LEVELS.size + 2), np.nan, np.float32)
    shapes, frames = designs[:, : len(SHAPE)], Frame(*designs[:, len(SHAPE) :].T)
    for index, kind in enumerate(TYPES):
        if len(rows := np.flatnonzero(frames.type == index)):
            found[rows, 2:] = space_of(usual_frame(kind)).offsets(shapes[rows])
    own = np.flatnonzero(frames.type == KINDS.index(OWN))
    for frame, rows in by_frame(designs[own]):
        found[own[rows], 2:] = space_of(frame).offsets(shapes[own[rows]])
    found /= np.sqrt(found.shape[1] - 2)
    found[:, :2] = np.log([frames.beam / frames.length, frames.draft / frames.length]).T / 2
    return found
