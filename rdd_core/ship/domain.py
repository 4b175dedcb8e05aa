"""Ships as a `Domain`: a fair parent, and a smooth change to it."""

import contextlib
import functools
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity, through_numpy
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import OwnData, Verifier
from rdd_core.errors import InputError
from rdd_core.fields import Metric
from rdd_core.hydro.resistance import COARSE, STANDARD
from rdd_core.runtime.progress import OnProgress, silent
from rdd_core.ship import briefs, metrics, store
from rdd_core.ship.dataset import build_dataset
from rdd_core.ship.designs import (
    FULLNESS,
    KINDS,
    PARAMETERS,
    SHAPE,
    Frame,
    ShapeSpace,
    by_frame,
    joined,
    signatures,
    space_of,
)
from rdd_core.ship.duty import Duty
from rdd_core.ship.first_guide import first_guide
from rdd_core.ship.guide import MIDDLE, Guide, solve
from rdd_core.ship.short_form import FORM
from rdd_core.ship.training import ShipTraining
from rdd_core.ship.verification import ShipVerifier

if TYPE_CHECKING:
    from rdd_core.views import Views

_CHUNK = 256  # hulls whose nets are held at once
_dataset = functools.cache(build_dataset)


class _Types(OwnData):
    choices = {"type": KINDS}


class Ships(Domain):
    """With `guides`, the estimates are centred on designs that a search has reached."""

    name = "ship"
    title = "Ships"
    parameters = PARAMETERS
    metrics = metrics.METRICS
    solvers = {
        Fidelity.GUIDE: "Linearised panel method, cautious",
        Fidelity.FAST: "Linearised panel method, cautious",
        Fidelity.FINAL: "Linearised panel method",
    }
    reported = (
        *("resistance", "delivered_power", "displacement", "volume", "length", "beam", "depth"),
        *("draft", "block_coefficient", "prismatic_coefficient", "waterplane_coefficient"),
        *("lcb", "km", "gm"),
    )
    distinct = 0.02
    distance = Metric("Furthest that the surface is from the start's", "m")
    rules = briefs.ShipRules()
    form = FORM
    training = ShipTraining()
    own_data = _Types()
    is_local = True
    caveat = (
        "Resistance is of the bare hull in deep, calm water. Rely on the figures that the panel "
        "method has verified: the others are estimates, which worsen away from the best designs."
    )

    def __init__(self, guides: tuple[Guide, ...] = ()) -> None:
        self._guides = guides

    def default_brief(self) -> Brief:
        return briefs.DEFAULT_BRIEF

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        return _dataset()

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        return through_numpy(lambda designs: self._measure(designs, brief, wanted, fidelity), x)

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        return (0.02 if fidelity is Fidelity.FINAL else 4e-5) * len(brief.points)

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return through_numpy(lambda designs: {"x": _conformed(designs, brief)}, x)["x"]

    def signature(self, x: Tensor) -> Tensor:
        return through_numpy(lambda designs: {"x": signatures(designs)}, x)["x"]

    def distances(self, x: Tensor, origin: Tensor, brief: Brief) -> Tensor:
        space, start = space_of(briefs.frame_of(brief)), origin[0, : len(SHAPE)].cpu().numpy()

        def measure(designs: NDArray) -> dict[str, NDArray]:
            return {"distance": space.distances(designs[:, : len(SHAPE)], start)}

        return through_numpy(measure, x)["distance"]

    def centred(self, x: Tensor, brief: Brief) -> "Ships":
        guides = self._guides or (self._guide(brief).refined(STANDARD),)
        centre = x[0, : len(SHAPE)].cpu().double().numpy()
        is_far = brief.start and not self._guides  # a long step is still to come, so save the care
        slopes = COARSE if is_far else MIDDLE
        return Ships((*guides, Guide(guides[0].space, guides[0].duty, centre, STANDARD, slopes)))

    def usual_distance(self, design: NDArray) -> float:
        return float(f"{briefs.USUAL_DISTANCE * Frame.of(design).beam:.2g}")

    def attachments(self, parameters: NDArray) -> dict[str, bytes]:
        numbers = np.unique(parameters[:, PARAMETERS.index("parent")]).astype(int)
        return {store.file_name(number): store.read_bytes(number) for number in numbers if number}

    def restore(self, attachments: Mapping[str, bytes]) -> None:
        for contents in attachments.values():
            store.keep(contents)

    def views(self) -> "Views":
        from rdd_core.ship.views import ShipViews

        return ShipViews()

    @property
    def verifier(self) -> Verifier:
        return ShipVerifier()

    def _guide(self, brief: Brief) -> Guide:
        return self._guides[-1] if self._guides else first_guide(brief)

    @np.errstate(all="ignore")
    def _measure(
        self, designs: NDArray, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, NDArray]:
        per_point = (len(designs), len(brief.points))
        found = {
            name: np.full(per_point if self.metrics[name].per_point else len(designs), np.nan)
            for name in wanted
        }
        for frame, rows in by_frame(briefs.afloat(designs, brief)):
            figures = self._in_frame(frame, designs[rows, : len(SHAPE)], brief, wanted, fidelity)
            for name in wanted:
                found[name][rows] = figures[name]
        return found

    def _in_frame(
        self,
        frame: Frame,
        shapes: NDArray,
        brief: Brief,
        wanted: Collection[str],
        fidelity: Fidelity,
    ) -> dict[str, NDArray]:
        """The guide serves the brief's own frame. Hulls of any other are solved one by one."""
        space, is_guided = space_of(frame), frame == briefs.frame_of(brief)
        duty, unsolved = Duty.of(brief, space), set(wanted) - metrics.FLOW.keys()
        if is_guided and fidelity is not Fidelity.FINAL:
            found = self._guide(brief).estimate(shapes, unsolved)
        else:
            found = _exact(space, shapes, duty, unsolved) if unsolved else {}
        if len(unsolved) == len(set(wanted)):
            return found
        if not is_guided:
            return found | _one_by_one(space, shapes, duty)
        if fidelity is not Fidelity.FINAL:
            return found | self._guide(brief).flow(shapes, is_cautious=True)
        return found | _by_nearest(self._guides or (self._guide(brief),), shapes)


def _conformed(designs: NDArray, brief: Brief) -> NDArray:
    """The designs in the brief's frame, with their changes within its reach and its volume."""
    frame, start = briefs.frame_of(brief), briefs.start_of(brief)
    space, fixed = space_of(frame), 0 if start is None else start[: len(SHAPE)]
    is_free = space.is_free.copy()
    is_free[FULLNESS] &= briefs.frees_volume(brief)
    shapes = np.where(is_free, np.clip(designs[:, : len(SHAPE)], -1, 1), fixed)
    return joined(space.admit(shapes), frame)


def _exact(
    space: ShapeSpace, shapes: NDArray, duty: Duty, wanted: Collection[str]
) -> dict[str, NDArray]:
    """The figures that follow from the hulls' own geometry."""
    parts = []
    for first in range(0, len(shapes), _CHUNK):
        nets = space.nets(shapes[first : first + _CHUNK])
        parts.append(metrics.geometry(space, nets, duty))
        if metrics.STABILITY.keys() & wanted:
            curves = metrics.net_curves(nets, duty)
            parts[-1] |= metrics.stability(curves, duty, "highest_kg" in wanted)
    return {name: np.concatenate([part[name] for part in parts]) for name in wanted}


def _one_by_one(space: ShapeSpace, shapes: NDArray, duty: Duty) -> dict[str, NDArray]:
    """The flow metrics of each shape as the centre of a guide has them; NaN where that fails."""
    forces = np.full((3, len(shapes), len(duty.loadings), len(duty.shares)), np.nan)
    for row, shape in enumerate(shapes):
        with contextlib.suppress(InputError):
            forces[:, row] = solve(space, shape, duty, COARSE)
    return duty.figures(*forces)


def _by_nearest(guides: tuple[Guide, ...], shapes: NDArray) -> dict[str, NDArray]:
    """The flow metrics of each shape, by the guide that has the least doubt of it."""
    nearest = np.argmin([guide.doubt(shapes) for guide in guides], axis=0)
    flows = [guide.flow(shapes, is_cautious=False) for guide in guides]
    rows = np.arange(len(shapes))
    return {name: np.array([flow[name] for flow in flows])[nearest, rows] for name in flows[0]}
