"""An XGBoost regressor's trees as tensors, so that a GPU can run them where its samples are."""

import json
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from rdd_core.runtime.chunks import in_chunks

if TYPE_CHECKING:
    from xgboost import Booster


@dataclass(frozen=True)
class Forest:
    """The nodes of all the trees, in one numbering. A leaf is its own child.

    Attributes:
        roots: (trees,).
        columns: (nodes,) the feature tested; past the last feature if a missing value goes right.
        values: (nodes,) the least value that goes right; for a leaf, what it adds.
        children: (nodes, 2) left and right.
    """

    roots: Tensor
    columns: Tensor
    values: Tensor
    children: Tensor
    depth: int
    base: float

    def predict(self, features: Tensor) -> Tensor:
        """(n, f) features, NaN where missing, to (n,) predictions."""
        return in_chunks(self._walk, features, size=max(2**17 // len(self.roots), 1))

    def _walk(self, features: Tensor) -> Tensor:
        filled = torch.cat([features.nan_to_num(end) for end in (-torch.inf, torch.inf)], 1)
        nodes = self.roots.expand(len(features), -1)
        for _ in range(self.depth):
            right = filled.gather(1, self.columns.take(nodes)) >= self.values.take(nodes)
            nodes = self.children.take(right.add(nodes, alpha=2))
        return self.values.take(nodes).sum(1) + self.base


def forest(booster: "Booster", device: torch.device) -> Forest:
    """Read from the booster's documented JSON form."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]

    def joined(name: str) -> np.ndarray:
        return np.concatenate([tree[name] for tree in trees])

    sizes = [len(tree["parents"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    local = np.stack([joined("left_children"), joined("right_children")], 1)
    own = np.arange(len(local))[:, None]
    children = np.where(local < 0, own, local + np.repeat(roots, sizes)[:, None])
    depth, level = 0, roots
    while len(level := children[level[local[level, 0] >= 0]].ravel()):
        depth += 1
    columns = joined("split_indices") + booster.num_features() * (1 - joined("default_left"))
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    values, placed = joined("split_conditions"), partial(torch.tensor, device=device)
    return Forest(
        placed(roots), placed(columns), placed(values).float(), placed(children), depth, base
    )
