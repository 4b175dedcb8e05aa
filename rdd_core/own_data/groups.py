"""Which rows are the same design, and so must be held out together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MIN_GROUPS = 8
_FEWEST_LEVELS = 10_000  # that single precision must have within a column's range


def row_ids(x: NDArray) -> NDArray:
    """(n,) a number for each different row, in the order in which they appear."""
    return pd.factorize(_hashes(x).sum(1))[0]


def shared_shapes(x: NDArray) -> tuple[NDArray, int | None]:
    """(n,) groups of equal rows; or of rows equal but for one column, such as speed, and it."""
    hashes = _hashes(x)
    whole = hashes.sum(1)
    counts = np.array([len(pd.unique(whole - column)) for column in hashes.T], float)
    counts[counts < _MIN_GROUPS] = np.inf
    varied = int(counts.argmin())
    if counts[varied] > 0.7 * len(pd.unique(whole)):
        return pd.factorize(whole)[0], None
    return pd.factorize(whole - hashes[:, varied])[0], varied


def narrow_columns(x: NDArray) -> NDArray:
    """(d,) which columns vary too little for their size to be told apart in single precision."""
    low, high = np.fmin.reduce(x, initial=np.nan), np.fmax.reduce(x, initial=np.nan)
    step = np.finfo(np.float32).eps * np.maximum(abs(low), abs(high))
    return (low < high) & (high - low < _FEWEST_LEVELS * step)


def _hashes(x: NDArray) -> NDArray:
    """(n, d) such that the sum over some columns tells rows apart by those columns.

    They are in single precision, so that a row stays itself when a spreadsheet cuts its digits.
    """
    shifted = x - np.where(narrow_columns(x), np.fmin.reduce(x, initial=np.nan), 0)
    single = np.nan_to_num(shifted.clip(-1e37, 1e37), nan=-1e38).astype(np.float32) + 0
    cells = pd.util.hash_array(single.ravel(), categorize=False).reshape(x.shape)
    return cells * (pd.util.hash_array(np.arange(x.shape[1])) | np.uint64(1))
