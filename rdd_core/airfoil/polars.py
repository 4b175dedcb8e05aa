"""Polars and pressure distributions of a few sections, for people to look at."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core.airfoil import flaps, geometry, neuralfoil, sweeps, xfoil
from rdd_core.airfoil.aerodynamics import at_points
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.outline import flapped
from rdd_core.airfoil.points import OperatingPoint
from rdd_core.domain import Fidelity
from rdd_core.runtime.threads import thread_count
from rdd_core.views import Designs

TRIP = 0.05
ESTIMATE = "NeuralFoil"


def own_outlines(designs: Designs) -> list[NDArray]:
    """Each design's (m, 2) points: those of its file if it has one, and not of their fit."""
    fits = geometry.outlines(designs.parameters)
    return [fit if (own := designs.outline(row)) is None else own for row, fit in enumerate(fits)]


def sweep(designs: Designs, flow: Flow, *, with_xfoil: bool) -> pd.DataFrame:
    """Rows of `design` (an index), `solver`, `tripped`, `ld` and `xfoil.COLUMNS`, −6° to 18°."""
    flows = {
        False: replace(flow, trip_upper=1.0, trip_lower=1.0),
        True: replace(flow, trip_upper=TRIP, trip_lower=TRIP),
    }
    angles, frames = torch.arange(-6, 18.1, 0.25), []
    for design, section in enumerate(torch.tensor(designs.parameters)):
        for tripped, air in flows.items():
            found = neuralfoil.coefficients(section[None], angles[None], (air,))
            frame = pd.DataFrame(
                {k: v[0].numpy() for k, v in found.items()} | {"angle": angles.numpy()}
            )
            frames.append(frame.assign(design=design, solver=ESTIMATE, tripped=tripped))
    if with_xfoil:
        outlines = own_outlines(designs)
        cases = [(design, tripped) for design in range(len(outlines)) for tripped in flows]
        with xfoil.started() as program, ThreadPoolExecutor(thread_count()) as pool:
            solve = partial(sweeps.sweep, program, angles=range(-6, 17))
            results = list(pool.map(lambda c: solve(outlines[c[0]], flows[c[1]]), cases))
        for (design, tripped), rows in zip(cases, results, strict=True):
            frame = pd.DataFrame(rows, columns=list(xfoil.COLUMNS))
            frames.append(frame.assign(design=design, solver=xfoil.NAME, tripped=tripped))
    table = pd.concat(frames, ignore_index=True)
    return table.assign(ld=table["cl"] / table["cd"])


def pressures(
    designs: Designs, points: Sequence[OperatingPoint], *, with_xfoil: bool
) -> pd.DataFrame:
    """Rows of `point` and `design` (indices), `flap`, `solver`, `x` and `cp`.

    Each curve runs from the tail over the top and back below.
    """
    x = torch.tensor(designs.parameters, dtype=torch.float32)
    found, frames = at_points(x, points, (), Fidelity.FINAL), []
    shapes, tilts = flaps.refitted(x, found["flap"], points[0].hinge)
    stations = np.concatenate([neuralfoil.EDGE_STATIONS[::-1], neuralfoil.EDGE_STATIONS])
    with xfoil.started() if with_xfoil else contextlib.nullcontext() as program:
        for index, point in enumerate(points):
            angles, turns = found["angle"][:, index], found["flap"][:, index].tolist()
            sides = neuralfoil.pressures(shapes[:, index], angles + tilts[:, index], point.flow)
            for design, outline in enumerate(own_outlines(designs)):
                upper, lower = sides[design].numpy()
                curves = {ESTIMATE: np.c_[stations, np.concatenate([upper[::-1], lower])]}
                if program:
                    outline = flapped(outline, turns[design], point.hinge)
                    rows, cp = program.polar(outline, point.flow, [f"alfa {angles[design]:.4f}"])
                    curves |= {xfoil.NAME: cp} if len(rows) else {}
                about = {"point": index, "design": design, "flap": turns[design]}
                frames += [
                    pd.DataFrame(curve, columns=["x", "cp"]).assign(solver=solver, **about)
                    for solver, curve in curves.items()
                ]
    return pd.concat(frames, ignore_index=True)
