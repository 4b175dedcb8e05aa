"""Ship-D hulls as tables: their offsets, and their vectors. `rdd_core.hydro` writes the rest.

Lengths are metres. x runs aft from the stem and z up from the keel at 0. Where a function takes a
`length`, it is the length without bulbs [m]; None keeps the vector's own.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rdd_core.formats.files import csv_bytes
from rdd_core.hull import form
from rdd_core.hull.mesh import at_length, surface
from rdd_core.hull.parameters import LABELS, LOA, as_vectors
from rdd_core.hydro.export import offsets_table


def offsets(
    vector: ArrayLike, length: float | None = None, stations: int = 41, waterlines: int = 21
) -> pd.DataFrame:
    """Half-breadths [m] with a row for each station and a column for each waterline.

    Stations are evenly spaced from x = 0 to LOA, and go on at that spacing over any bulb beyond.
    """
    hull = at_length(vector, length)
    side = surface(hull)
    spacing = hull[LOA] / (stations - 1)
    first = min(0, int(side.x.min() / spacing))
    last = max(stations - 1, int(side.x.max() / spacing))
    x = spacing * np.arange(first, last + 1)
    z = np.linspace(0, side.z[-1], waterlines)
    # A hair forward, so that an upright transom shows in the last station.
    y = form.half_breadths(hull, x - 1e-12 * hull[LOA], z)[0]
    return offsets_table(x, z, y.T)


def offsets_csv(vector: ArrayLike, length: float | None = None) -> bytes:
    """The table of offsets of one (45,) hull."""
    return csv_bytes(offsets(vector, length))


def shipd_csv(vectors: ArrayLike) -> bytes:
    """(n, 45) hulls under Ship-D's labels, to full precision."""
    return csv_bytes(pd.DataFrame(as_vectors(vectors), columns=list(LABELS)))
