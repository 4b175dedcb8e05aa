"""The hulls that models are trained on: drawn at random, and labelled by the fast solver."""

import numpy as np

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Fidelity
from rdd_core.domain.datasets import Dataset
from rdd_core.hull import metrics
from rdd_core.hull.sampling import random_hulls
from rdd_core.runtime.progress import OnProgress, Progress

HULLS_OF_EACH_KIND = 20_000

_LABELS = ("resistance_sum", "volume", "block_coefficient", "wetted_area", "gm", "beam", "depth")
_BLOCKS = 5


def build(brief: Brief, on_progress: OnProgress) -> Dataset:
    """The same hulls every time, with their labels under `brief`."""
    on_progress(Progress(0, "Drawing the training hulls, the first time only"))
    rng = np.random.default_rng(0)
    kinds = [random_hulls(HULLS_OF_EACH_KIND, rng, ship_like=kind) for kind in (False, True)]
    v, blocks = rng.permutation(np.vstack(kinds)), []
    for index, block in enumerate(np.array_split(v, _BLOCKS)):
        on_progress(Progress(0.5 + 0.5 * index / _BLOCKS, "Labelling the training hulls"))
        blocks.append(metrics.measure(block, brief, _LABELS, Fidelity.FAST))
    labels = {name: np.concatenate([block[name] for block in blocks]) for name in _LABELS}
    notes = (
        f"{len(v):,} feasible, fair hulls of 10 m drawn at random in the Ship-D form: half "
        "anywhere within its bounds, half with ship-like decks, bulbs and sides.",
        f"Labels: hydrostatics at half the depth, and the paper's sum by {metrics.THIN_SHIP}.",
    )
    return Dataset(v, np.arange(len(v)), labels, notes)
