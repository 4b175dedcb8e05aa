"""Compare GZ of meshes with VTK and navaltoolbox, and Ship-D's fast path with GZ of meshes.

    python benchmarks/hull_stability.py [--hulls N]

Hulls are ship-like, 100 m long, at half depth with KG at half depth. The peers hold the trim, and
so does RDD when it is set against them.
"""

import argparse
import tempfile
import time
from pathlib import Path

import navaltoolbox
import numpy as np
import pyvista as pv
from numpy.typing import NDArray
from scipy.optimize import brentq

from rdd_core.hull import stability
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro import imo
from rdd_core.hydro.export import stl_bytes
from rdd_core.hydro.stability import cross_curves

LENGTH, DRAFT_RATIO, DENSITY = 100.0, 0.5, 1025.0


def navaltoolbox_gz(stl: Path, volume: float, kg: float, heel_deg: NDArray) -> NDArray:
    """GZ [m] by navaltoolbox. With the trim fixed, the x of the centre of gravity is unused."""
    vessel = navaltoolbox.Vessel(navaltoolbox.Hull(str(stl)))
    calculator = navaltoolbox.StabilityCalculator(vessel, DENSITY)
    curve = calculator.gz_curve(DENSITY * volume, (0, 0, kg), list(heel_deg), fixed_trim=0.0)
    return np.array(curve.values())


def clipped_gz(stl: Path, volume: float, kg: float, heel_deg: NDArray) -> NDArray:
    """GZ [m] by turning the STL about its centre of gravity and cutting it with VTK."""
    upright = pv.read(stl).translate((0, 0, -kg))

    def lever(mesh: pv.PolyData) -> float:
        def immersed(level: float) -> tuple[float, float]:
            wet = mesh.clip("z", origin=(0, 0, level)).triangulate()
            corners = wet.points[wet.regular_faces].astype(float) - [0, 0, level]
            tetrahedra = np.linalg.det(corners) / 6  # their apex is on the water: no lid is needed
            return tetrahedra.sum(), tetrahedra @ corners[..., 1].sum(axis=1) / 4

        bottom, top = mesh.bounds[4] + 0.1, mesh.bounds[5] - 0.1
        level = brentq(lambda level: immersed(level)[0] - volume, bottom, top, xtol=1e-4)
        return immersed(level)[1] / volume

    return np.array([lever(upright.rotate_x(-heel)) for heel in heel_deg])


def timed_curves(hulls: NDArray, resolution: stability.Resolution) -> tuple:
    stability.cross_curves(hulls[:1], DRAFT_RATIO, resolution)  # compiles the kernels
    start = time.process_time()
    curves = stability.cross_curves(hulls, DRAFT_RATIO, resolution)
    return curves, (time.process_time() - start) / len(hulls)


def report(name: str, errors: NDArray) -> None:
    median, high, worst = 1000 * np.nanpercentile(abs(errors), [50, 95, 100])
    print(f"{name}: median {median:.1f} mm, 95th percentile {high:.1f} mm, worst {worst:.1f} mm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hulls", type=int, default=8, help="how many the peers check")
    count = parser.parse_args().hulls

    hulls = random_hulls(max(count, 100), np.random.default_rng(0), ship_like=True)
    hulls[:, LOA] = LENGTH
    kg = 0.5 * hulls[:, DD] * LENGTH
    fine, fine_seconds = timed_curves(hulls, stability.FINE)
    coarse, coarse_seconds = timed_curves(hulls, stability.COARSE)
    print(f"Fine: {1000 * fine_seconds:.0f} ms a hull. Coarse: {1 / coarse_seconds:,.0f} a second.")

    meshes, drafts = [hull_mesh(hull) for hull in hulls], DRAFT_RATIO * hulls[:, DD] * LENGTH
    cross_curves(meshes[0], drafts[0])  # compiles the kernel
    start = time.process_time()
    free = imo.stack([cross_curves(m, d) for m, d in zip(meshes, drafts, strict=True)])
    print(f"From a mesh: {1000 * (time.process_time() - start) / len(hulls):.0f} ms a hull.")
    print(f"Greatest GZ: median {np.median(free.gz(kg).max(axis=1)):.2f} m")
    pairs = zip(meshes, drafts, strict=True)
    held = imo.stack([cross_curves(m, d, free_trim=False) for m, d in pairs])

    heels, ours = held.heel_deg[::5], held.gz(kg)[:count, ::5]
    volumes = hydrostatics(hulls[:count], DRAFT_RATIO).volume[:, 0]
    with tempfile.TemporaryDirectory() as folder:
        stls = [Path(folder, f"{i}.stl") for i in range(count)]
        for stl, mesh in zip(stls, meshes, strict=False):
            stl.write_bytes(stl_bytes(mesh))
        for name, solver in (("navaltoolbox", navaltoolbox_gz), ("VTK", clipped_gz)):
            error = ours - [solver(stls[i], volumes[i], kg[i], heels) for i in range(count)]
            report(f"GZ against {name}, {count} hulls, to 40°", error[:, heels <= 40])
            report(f"GZ against {name}, {count} hulls, beyond 40°", error[:, heels > 40])
    for name, curves in (("FINE", fine), ("COARSE", coarse), ("a held trim", held)):
        error = curves.gz(kg)[:, np.isin(curves.heel_deg, heels)] - free.gz(kg)[:, ::5]
        report(f"GZ by {name}, against the mesh's, {len(hulls)} hulls", error)
        report("  Highest KG", imo.highest_kg(curves) - imo.highest_kg(free))
        verdicts = [imo.assess(each, kg).margin >= 0 for each in (curves, free)]
        print(f"  Same IMO verdict: {np.mean(verdicts[0] == verdicts[1]):.1%}")


if __name__ == "__main__":
    main()
