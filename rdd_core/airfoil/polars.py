"""Polars and pressure distributions of a few sections, for people to look at."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core.airfoil import geometry, neuralfoil, xfoil
from rdd_core.airfoil.aerodynamics import at_points
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.points import OperatingPoint
from rdd_core.domain import Fidelity
from rdd_core.runtime.threads import thread_count

TRIP = 0.05
ESTIMATE = "NeuralFoil"


def sweep(sections: NDArray, flow: Flow, *, with_xfoil: bool) -> pd.DataFrame:
    """Rows of `design` (an index), `solver`, `tripped`, `ld` and `xfoil.COLUMNS`, −6° to 18°."""
    flows = {
        False: replace(flow, trip_upper=1.0, trip_lower=1.0),
        True: replace(flow, trip_upper=TRIP, trip_lower=TRIP),
    }
    angles, frames = torch.arange(-6, 18.1, 0.25), []
    for design, section in enumerate(torch.tensor(sections)):
        for tripped, air in flows.items():
            found = neuralfoil.coefficients(section[None], angles[None], (air,))
            frame = pd.DataFrame(
                {k: v[0].numpy() for k, v in found.items()} | {"angle": angles.numpy()}
            )
            frames.append(frame.assign(design=design, solver=ESTIMATE, tripped=tripped))
    if with_xfoil:
        outlines, sweeps = geometry.outlines(sections), ("aseq 0 16 1", "aseq -1 -6 -1")
        cases = [(d, t, steps) for d in range(len(sections)) for t in flows for steps in sweeps]
        with xfoil.started() as program, ThreadPoolExecutor(thread_count()) as pool:
            results = list(
                pool.map(lambda c: program.polar(outlines[c[0]], flows[c[1]], c[2:]), cases)
            )
        for (design, tripped, _), (rows, _) in zip(cases, results, strict=True):
            frame = pd.DataFrame(rows, columns=list(xfoil.COLUMNS))
            frames.append(frame.assign(design=design, solver=xfoil.NAME, tripped=tripped))
    table = pd.concat(frames, ignore_index=True)
    return table.assign(ld=table["cl"] / table["cd"])


def pressures(sections: NDArray, point: OperatingPoint, *, with_xfoil: bool) -> pd.DataFrame:
    """Rows of `design`, `solver`, `x` and `cp`, from the tail over the top and back below."""
    x = torch.tensor(sections, dtype=torch.float32)
    angles = at_points(x, [point], (), Fidelity.FINAL)["angle"][:, 0]
    stations = np.concatenate([neuralfoil.EDGE_STATIONS[::-1], neuralfoil.EDGE_STATIONS])
    frames = [
        pd.DataFrame({"x": stations, "cp": np.concatenate([upper[::-1], lower])}).assign(
            design=design, solver=ESTIMATE
        )
        for design, (upper, lower) in enumerate(neuralfoil.pressures(x, angles, point.flow).numpy())
    ]
    if with_xfoil:
        with xfoil.started() as program:
            for design, outline in enumerate(geometry.outlines(sections)):
                rows, cp = program.polar(outline, point.flow, [f"alfa {angles[design]:.4f}"])
                if len(rows):
                    frame = pd.DataFrame(cp, columns=["x", "cp"])
                    frames.append(frame.assign(design=design, solver=xfoil.NAME))
    return pd.concat(frames, ignore_index=True)
