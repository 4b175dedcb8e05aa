"""Picking designs that differ, by the distances between their signatures."""

import numpy as np
import torch
from torch import Tensor

_BLOCK = 512  # rows whose distances stay in the cache


def nearest(rows: Tensor, others: Tensor) -> Tensor:
    """(n,) the distance from each of the (n, s) rows to the closest of the (m, s) others."""
    return _squared_distances(rows - others[0], others - others[0]).amin(1).clamp(min=0).sqrt()


def distinct(signatures: Tensor, radius: float, most: int | None = None) -> Tensor:
    """Indices of the rows that lie over `radius` from every earlier row that was kept."""
    signatures = signatures - signatures[:1]  # keeps the distances exact in single precision
    kept = torch.empty(0, dtype=torch.long, device=signatures.device)
    for block in torch.arange(len(signatures), device=kept.device).split(_BLOCK):
        for earlier in kept.split(_BLOCK) if len(kept) else ():
            gaps = _squared_distances(signatures[block], signatures[earlier])
            block = block[gaps.amin(1) > radius**2]
        gaps = _squared_distances(signatures[block], signatures[block])
        near, free = (gaps <= radius**2).triu(1).cpu().numpy(), np.ones(len(block), bool)
        for row in np.flatnonzero(near.any(1)):
            if free[row]:
                free &= ~near[row]
        kept = torch.cat([kept, block[torch.as_tensor(free, device=kept.device)]])
        if most is not None and len(kept) >= most:
            break
    return kept[:most]


def farthest_first(signatures: Tensor, count: int) -> list[int]:
    """Indices of up to `count` rows: the first, then each time the one farthest from all chosen."""
    chosen, gaps = [0], (signatures - signatures[0]).norm(dim=1).nan_to_num(0)
    while len(chosen) < count and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = gaps.minimum((signatures - signatures[chosen[-1]]).norm(dim=1).nan_to_num(0))
    return chosen


def _squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return torch.addmm(b.square().sum(1), a, b.T, alpha=-2).add_(a.square().sum(1, keepdim=True))
