"""A quick estimate of the panel method's resistance, for guiding and searching.

Friction and the correlation allowance are the panel method's own formulas. Its form factor, base
drag and wave resistance are given by small networks, from a hull's proportions, the bluntness of
its ends, and Michell's integral. `benchmarks/hull_estimate.py` fits the networks and measures them.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from rdd_core.hull.hydrostatics import FIELDS, Hydrostatics, Resolution, Sampler, block_size
from rdd_core.hull.michell import spectrum, wave_volume
from rdd_core.hull.parameters import LOA, MODEL_LENGTH
from rdd_core.hydro.conditions import Service
from rdd_core.hydro.resistance import HIGHEST_FROUDE, LOWEST_SOLVED_FROUDE
from rdd_core.hydro.water import GRAVITY, flat_plate
from rdd_core.runtime.kernels import kernel, run_rows, vector_loop

NAME = "Estimate of the panel method"
WEIGHTS = Path(__file__).with_name("estimate.safetensors")

# Michell's humps and hollows are too sharp, and come at the wrong speeds. So the networks see his
# integral at these multiples of the speed.
_SPREAD = np.array([0.92, 1.0, 1.09])
_ENDS = 8  # the four sums of `_add_layer`, over the whole draft and near the surface
_AREA_STATIONS = np.array([0.02, 0.07, 0.15, 0.27, 0.7, 0.82, 0.91, 0.97])  # of the immersed length

Speeds = Callable[[NDArray], NDArray]
"""From (n,) waterline lengths [m] to (n, m) speeds [m/s]."""


@dataclass(frozen=True)
class Description:
    """What the networks know of n hulls, each at one draft and m speeds.

    Attributes:
        afloat: each field is (n, 1).
        speed, froude: (n, m), in m/s and on the waterline.
        features: (n, m, f) without dimensions.
    """

    afloat: Hydrostatics
    speed: NDArray
    froude: NDArray
    features: NDArray


@np.errstate(all="ignore")
def describe(v: NDArray, ratios: NDArray, speeds: Speeds, resolution: Resolution) -> Description:
    """Describe (n, 45) hulls at (n,) drafts over depth, from one sampling of each."""
    count, points = len(v), speeds(np.ones(len(v))).shape[1]
    table, ends = np.empty((count, 1, FIELDS)), np.zeros((count, _ENDS))
    areas = np.zeros((count, resolution.stations), dtype=np.float32)
    waves, speed = np.empty((count, 1, points * len(_SPREAD))), np.empty((count, points))
    tables = spectrum(resolution.stations, resolution.wave_numbers)

    @np.errstate(all="ignore")
    def run(*arrays: NDArray) -> None:
        sampler = Sampler(resolution, 1, len(arrays[0]))
        for rows in sampler.blocks:
            hulls, drafts, table, ends, areas, waves, speed = (array[rows] for array in arrays)
            offsets = sampler.sample(hulls, drafts, table)
            _measure_ends(*offsets, ends, areas)
            lwl = Hydrostatics(*table[:, 0].T).lwl
            speed[:] = speeds(lwl)
            solved = np.maximum(speed / np.sqrt(GRAVITY * lwl)[:, None], LOWEST_SOLVED_FROUDE)
            model_lwl = lwl * MODEL_LENGTH / hulls[:, LOA]
            k0 = 1 / ((solved[..., None] * _SPREAD) ** 2 * model_lwl[:, None, None])
            waves[:] = wave_volume(*offsets, k0.reshape(len(k0), 1, -1), tables)

    drafts = np.array(ratios, dtype=float).reshape(-1, 1)
    run_rows(run, (v, drafts, table, ends, areas, waves, speed), grain=block_size(resolution))
    afloat = Hydrostatics(*np.moveaxis(table, -1, 0))
    froude = speed / np.sqrt(GRAVITY * afloat.lwl)
    scale = v[:, [LOA]] / MODEL_LENGTH
    waves = waves.reshape(count, points, len(_SPREAD)) * (scale**3 / afloat.volume)[..., None]
    form = _form_features(afloat, ends * scale**2, areas, resolution)
    solved = np.maximum(froude, LOWEST_SOLVED_FROUDE)[..., None]
    features = [
        np.log(waves + 1e-5),
        np.log(froude[..., None]),
        1 / solved**2 / 10,  # the phase of the waves between bow and stern
        np.broadcast_to(form[:, None], (count, points, form.shape[1])),
    ]
    return Description(afloat, speed, froude, np.concatenate(features, axis=2, dtype=np.float32))


@np.errstate(all="ignore")
def estimate(hulls: Description, service: Service) -> dict[str, NDArray]:
    """(n, m) resistances and powers by their metrics' names; NaN above the method's speeds."""
    shape = hulls.features.shape
    logarithms = _run_networks(hulls.features.reshape(-1, shape[2])).reshape(*shape[:2], 3)
    form, base, wave = np.moveaxis(np.exp(logarithms) * unit_forces(hulls, service), -1, 0)
    friction, allowance = _plate(hulls, service)
    total = np.where(
        hulls.froude <= HIGHEST_FROUDE, friction + allowance + form + base + wave, np.nan
    )
    return service.figures(hulls.speed, total, wave, friction)


def unit_forces(hulls: Description, service: Service) -> NDArray:
    """(n, m, 3) the forces [N] that the networks give the form, base and wave drag as shares of."""
    pressure = service.water.density * hulls.speed**2 / 2
    slower = np.minimum(hulls.froude / LOWEST_SOLVED_FROUDE, 1) ** 4
    forces = (
        0.1 * _plate(hulls, service)[0],
        0.002 * pressure * hulls.afloat.section_area,
        0.001 * pressure * hulls.afloat.wetted_area * slower,
    )
    return np.stack(forces, axis=-1)


def _plate(hulls: Description, service: Service) -> tuple[NDArray, NDArray]:
    afloat = hulls.afloat
    area = afloat.wetted_area - afloat.transom_area
    return flat_plate(area, afloat.lwl, hulls.speed, service.water, service.allowance)


def _form_features(
    afloat: Hydrostatics, ends: NDArray, areas: NDArray, resolution: Resolution
) -> NDArray:
    length, beam, draft = afloat.lwl, afloat.waterline_beam, afloat.draft
    section, volume = afloat.section_area, afloat.volume
    stations = (_AREA_STATIONS * resolution.stations).astype(int)
    proportions = [
        beam / length,
        draft / length,
        volume / length**3,
        afloat.wetted_area / np.sqrt(volume * length),
        section / (beam * draft),
        afloat.immersed_length / length,
    ]
    return np.hstack(
        [
            *np.log(proportions),
            volume / (section * afloat.immersed_length),
            afloat.waterplane_area / (length * beam),
            (afloat.lcb - afloat.waterline_start) / length,
            afloat.vcb / draft,
            np.sqrt(afloat.bulb_area / section),
            afloat.bulb_height / draft,
            np.log(afloat.transom_area / section + 0.003),
            np.log(ends / section + 0.003),
            areas[:, stations] / areas.max(axis=1, keepdims=True),
            np.full_like(length, math.log(resolution.stations)),
        ]
    )


@functools.cache
def _weights() -> dict[str, NDArray]:
    return load_file(WEIGHTS)


def _run_networks(features: NDArray) -> NDArray:
    """(k, 3) the mean of the networks, each of which is a plane with one hidden layer added."""
    weights = _weights()
    x = (np.clip(features, weights["low"], weights["high"]) - weights["mean"]) / weights["spread"]
    return (
        x @ weights["plane"]
        + np.tanh(x @ weights["in"] + weights["in_bias"]) @ weights["out"]
        + weights["bias"]
    )


@vector_loop
def _add_layer(
    lower: NDArray, upper: NDArray, step: float, height: float, areas: NDArray
) -> tuple[float, float, float, float]:
    """Add a layer to the sectional areas, and sum its faces' areas as seen from astern and ahead.

    Returns:
        Those areas of both sides, weighted by how steeply the faces stand to the flow: aft by the
        square and by the eighth power of the sine, and then the same forward.
    """
    aft = blunt_aft = fore = blunt_fore = 0.0
    last = len(areas) - 1
    for cell in range(last + 2):
        here, before = min(cell, last), max(cell - 1, 0)
        y = (lower[here] + upper[here]) * (cell <= last)
        widening = y - (lower[before] + upper[before]) * (cell > 0)
        flare = (upper[here] - lower[here] + upper[before] - lower[before]) / (2 * height)
        along = (widening / (2 * step)) ** 2
        sine2 = along / (1 + along + flare**2)
        aft += max(-widening, 0.0) * sine2
        blunt_aft += max(-widening, 0.0) * sine2**4
        fore += max(widening, 0.0) * sine2
        blunt_fore += max(widening, 0.0) * sine2**4
    for cell in range(last + 1):
        areas[cell] += (lower[cell] + upper[cell]) * height
    return aft * height, blunt_aft * height, fore * height, blunt_fore * height


@kernel
def _measure_ends(
    z: NDArray, cells: NDArray, span: NDArray, surface_line: NDArray, ends: NDArray, areas: NDArray
) -> None:
    """Fill `ends` with areas at model length, and `areas` with the sectional areas."""
    for i in range(len(z)):
        top = surface_line[i, 0]
        step = span[i] / cells.shape[2]
        for j in range(max(top, 0)):
            height = z[i, j + 1] - z[i, j]
            if height > 1e-4 * z[i, top]:
                sums = _add_layer(cells[i, j], cells[i, j + 1], step, height, areas[i])
                nearness = ((z[i, j] + height / 2) / z[i, top]) ** 4  # to the surface
                for k in range(4):
                    ends[i, k] += sums[k]
                    ends[i, 4 + k] += sums[k] * nearness
