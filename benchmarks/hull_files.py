"""Volumes of real hulls as RDD reads them, against the published ones.

    python benchmarks/hull_files.py FOLDER

FOLDER holds the files that `HULLS` names. Each STL is also read as a half, turned round, in
millimetres and with y up; and as a table of offsets that RDD wrote.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from trimesh import Trimesh

from rdd_core.formats.files import Upload
from rdd_core.hydro import export
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh, Y, weld
from rdd_core.hydro.reading import Placement, read_hull

MODEL_5415 = 24.8252
HULLS = {  # file: draft [m], published volume [m³]
    "kcs.stl": (10.8, 52_030),
    "kvlcc2.stl": (20.8, 312_622),
    "dtmb5415.stl": (6.15, 8_424),
    "dtmb5415.iges": (6.15 / MODEL_5415, 8_424 / MODEL_5415**3),
    "dsyhs01.stl": (0.12704, 0.03761),
    "dsyhs01.igs": (0.12704, 0.03761),
    "series60.stl": (6.502, 0.6 * 121.92 * 16.256 * 6.502),
    "wigley.stl": (0.25, 4 / 9 * 4 * 0.4 * 0.25),
}


def disguised(mesh: Mesh) -> Upload:
    half = weld((1000 * clip(mesh.triangles, Y, 0) * np.array([-1, 1, 1]))[..., [0, 2, 1]])
    return Upload("half.stl", Trimesh(half.vertices, half.faces).export(file_type="stl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print("| File | Read in | Volume | As a half, turned | As offsets |\n|---|---|---|---|---|")
    for name, (draft, published) in HULLS.items():
        start = time.perf_counter()
        mesh = read_hull(folder / name).mesh
        seconds = time.perf_counter() - start
        meshes = [
            mesh,
            read_hull(disguised(mesh), Placement(unit=0.001)).mesh,
            read_hull(Upload("offsets.csv", export.offsets_csv(mesh))).mesh,
        ]
        errors = [f"{hydrostatics(each, draft).volume / published - 1:+.2%}" for each in meshes]
        print(f"| {name} | {seconds:.1f} s | {' | '.join(errors)} |")


if __name__ == "__main__":
    main()
