"""Check that fair hulls give closed STLs of the right volume, and time the export.

    python benchmarks/hull_meshes.py [TABLE ...] [--random N] [--fineness F]

Exits with 1 if an STL is not a closed volume once reloaded, or misses the volume by over 0.5%.
"""

import argparse
import io
import time

import numpy as np
import trimesh
from numpy.typing import NDArray

from rdd_core.formats.files import gather
from rdd_core.hull.feasibility import is_fair
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.reading import read_hulls
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro.export import stl_bytes

TOLERANCE = 0.005


def check(name: str, hulls: NDArray, fineness: float) -> bool:
    """Print one line of results for (n, 45) hulls, and return whether all of them pass."""
    hull_mesh(hulls[0])  # compiles the kernels
    results = []
    for hull in hulls:
        start = time.perf_counter()
        data = stl_bytes(hull_mesh(hull, fineness=fineness))
        seconds = time.perf_counter() - start
        mesh = trimesh.load_mesh(io.BytesIO(data), file_type="stl")
        results.append((mesh.is_volume, mesh.volume, len(mesh.faces), seconds))
    closed, volume, triangles, seconds = np.array(results).T
    error = abs(volume / hydrostatics(hulls, 1.0).volume[:, 0] - 1)
    print(
        f"{name}: {closed.sum():.0f} of {len(hulls)} closed; volume error median "
        f"{np.median(error):.3%}, worst {error.max():.3%}; {np.median(triangles):,.0f} triangles; "
        f"{100 * seconds.mean():.2f} s for 100"
    )
    return bool(closed.all() and error.max() <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help="Ship-D tables; their fair rows are checked")
    parser.add_argument("--random", type=int, default=1000, help="how many random hulls")
    parser.add_argument("--fineness", type=float, default=1.0)
    args = parser.parse_args()

    sets = {"random hulls": random_hulls(args.random, np.random.default_rng(0))}
    for upload in gather(args.tables):
        table = read_hulls(upload)
        sets[upload.name] = table.vectors[table.usable & is_fair(table.vectors)]
    passed = [check(name, hulls, args.fineness) for name, hulls in sets.items() if len(hulls)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
