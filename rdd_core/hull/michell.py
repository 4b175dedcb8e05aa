"""Michell's (1898) thin-ship wave resistance of a closed body in deep water, from offsets.

With k₀ = g/U², k = k₀ cosh τ and the draft T,

    A(k) = ∬ y(x, z) exp(k² (z − T)/k₀) exp(i k x) dx dz,      Rw = 4ρg/(π k₀) ∫ k⁴ |A|² dτ.

Lengths are divided by the span of the offsets and k takes fixed values, evenly spaced in √k. One
Fourier transform of each waterline then serves every draft and speed.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdd_core.hydro.water import GRAVITY, SEA_WATER_DENSITY
from rdd_core.runtime.kernels import aligned, formula, kernel, per_hull, vector_loop

_REACH = 6  # nodes either side of k₀ whose weights differ from the plain midpoint rule
_SAMPLES = 64  # of those weights, per node spacing

_FADED = 9.0  # waves ignore what lies more than this many decay lengths down

f32 = np.float32


class Spectrum(NamedTuple):
    """Tables for one number of stations and of wave numbers."""

    root: NDArray  # (nk,) √k
    basis: NDArray  # (2, stations / 2, nk) cos and sin of k x about mid-length, as weights
    onset: NDArray  # weights of the nodes around k₀, against their distance from it


def michell_resistance(
    offsets: ArrayLike,
    length: float,
    z: ArrayLike,
    speeds: ArrayLike,
    density: float = SEA_WATER_DENSITY,
    wave_numbers: int = 1024,
) -> NDArray:
    """Wave resistance (n, m) [N] of bodies given by plain offsets.

    Args:
        offsets: (n, nz, nx) mean half-breadths in nx equal cells along the length [m], taken
            as linear between heights. nx is a multiple of 16.
        length: Length that the cells cover [m].
        z: (nz,) rising heights, the last being the waterline; repeat one for a ledge [m].
        speeds: (m,) or (n, m) [m/s].
        density: Of the water [kg/m³].
        wave_numbers: Nodes of the integral.
    """
    cells = np.array(offsets, dtype=np.float32, order="C")
    if cells.ndim != 3 or cells.shape[1] != np.size(z) or cells.shape[2] % 16 or not cells.size:
        raise ValueError(
            f"Offsets must be (n, {np.size(z)}, a multiple of 16), not {cells.shape}.",
        )
    count, lines, stations = cells.shape
    k0 = GRAVITY / per_hull(speeds, count)[:, None] ** 2
    top = np.full((count, 1), lines - 1)
    spans = np.full(count, float(length))
    tables = spectrum(stations, wave_numbers)
    return density * GRAVITY * wave_volume(per_hull(z, count), cells, spans, top, k0, tables)


def wave_volume(
    z: NDArray, cells: NDArray, span: NDArray, surface_line: NDArray, k0: NDArray, tables: Spectrum
) -> NDArray:
    """Rw / ρg (n, k, m) [m³] at k drafts and m speeds.

    Args:
        z: (n, lines) heights [m].
        cells: (n, lines, stations) float32 mean half-breadths [m].
        span: (n,) length that the cells cover [m].
        surface_line: (n, k) index of each draft's waterline; -1 gives NaN.
        k0: (n, k, m) g/U² [1/m].
        tables: From `spectrum`.
    """
    result = np.full(k0.shape, np.nan)
    lines, nodes = max(surface_line.max(initial=0), 0) + 1, len(tables.root)
    transforms = aligned((2, lines, nodes))
    work = aligned((3, nodes))
    needed = np.empty(lines, dtype=np.int64)
    _integrate(z, cells, span, surface_line, k0, result, transforms, needed, work, *tables)
    return result


@cache
def spectrum(stations: int, wave_numbers: int) -> Spectrum:
    """The tables; wave numbers reach 0.8 of the Nyquist limit, beyond which steps alias."""
    root = (np.arange(wave_numbers) + 0.5) * math.sqrt(0.8 * math.pi * stations) / wave_numbers
    k = root**2
    x = (np.arange(stations // 2) + 0.5) / stations
    # Dividing by the sinc undoes the averaging over cells.
    weight = 1 / (stations * np.sinc(k / stations / (2 * np.pi)))
    basis = aligned((2, len(x), len(k)))
    basis[0], basis[1] = weight * np.cos(np.outer(x, k)), weight * np.sin(np.outer(x, k))

    # dτ has a 1/√t singularity at k₀, which falls between nodes. Integrating it against a
    # windowed sinc gives the weights for which the node values are interpolated smoothly.
    t = np.arange(-_REACH * _SAMPLES, _REACH * _SAMPLES + 2) / _SAMPLES
    step = 0.01
    lag = np.arange(step / 2, 4, step) ** 2 - t[:, None]
    onset = 2 * step * np.sum(np.sinc(lag) * np.exp(-(lag**2) / (2 * 1.7**2)), axis=1)
    return Spectrum(root.astype(np.float32), basis, onset)


@vector_loop
def _add_eight_cells(
    cells: NDArray, first: int, sign: float, basis: NDArray, needed: NDArray, out: NDArray
) -> None:
    """Add eight cells aft of mid-length, folded with their mirror images, to each transform."""
    middle, s, b = cells.shape[1] // 2, f32(sign), basis[first:]
    for j in range(len(cells)):
        aft, fore = cells[j, middle + first :], cells[j, middle - first - 8 :]
        y0, y1 = aft[0] + s * fore[7], aft[1] + s * fore[6]
        y2, y3 = aft[2] + s * fore[5], aft[3] + s * fore[4]
        y4, y5 = aft[4] + s * fore[3], aft[5] + s * fore[2]
        y6, y7 = aft[6] + s * fore[1], aft[7] + s * fore[0]
        for k in range(needed[j]):
            near = y0 * b[0, k] + y1 * b[1, k] + y2 * b[2, k] + y3 * b[3, k]
            out[j, k] += near + y4 * b[4, k] + y5 * b[5, k] + y6 * b[6, k] + y7 * b[7, k]


@formula
def _clear(row: NDArray) -> None:
    for k in range(len(row)):
        row[k] = 0.0


@formula
def _transform(cells: NDArray, basis: NDArray, needed: NDArray, transforms: NDArray) -> None:
    """Real and imaginary parts of ∫ y exp(i k x) dx, at the first needed[j] k for waterline j."""
    for part in range(2):
        for j in range(len(cells)):
            _clear(transforms[part, j, : needed[j]])
        for first in range(0, basis.shape[1], 8):
            _add_eight_cells(cells, first, 1.0 - 2 * part, basis[part], needed, transforms[part])


@vector_loop
def _layer_weights(decay: f32, dz: f32) -> tuple[f32, f32, f32]:
    """Weights of what lies below a layer, of its lower and of its upper waterline.

    exp(u) is replaced by its Taylor polynomial in all three. They stay exact for y linear in z at
    any u, and need no exponential and no special case for small u.
    """
    u = decay * dz
    second = f32(1 / 2) + u * (f32(1 / 6) + u * (f32(1 / 24) + u * f32(1 / 120)))
    first = f32(1) + u * second
    carried = f32(1) / (f32(1) + u * first)
    return carried, dz * carried * second, dz * carried * (first - second)


@vector_loop
def _add_layer(work: NDArray, transforms: NDArray, j: int, thickness: float, count: int) -> None:
    """Carry the first `count` amplitudes up from waterline j to the next."""
    dz = f32(thickness)
    for k in range(count):
        carried, lower, upper = _layer_weights(work[2, k], dz)
        real = lower * transforms[0, j, k] + upper * transforms[0, j + 1, k]
        imaginary = lower * transforms[1, j, k] + upper * transforms[1, j + 1, k]
        work[0, k] = carried * work[0, k] + real
        work[1, k] = carried * work[1, k] + imaginary


@vector_loop
def _weigh(real: NDArray, imaginary: NDArray, root: NDArray, root0: float, plain: NDArray) -> None:
    """Write k⁴ |A|² dτ/d√k into `plain`, and the same times √(√k − √k₀) into `real`."""
    r0 = f32(root0)
    for m in range(len(root)):
        r = root[m]
        k = r * r
        power = (k * k * real[m]) ** 2 + (k * k * imaginary[m]) ** 2
        real[m] = power * f32(2) * r / math.sqrt((r + r0) * (k + r0 * r0))
        plain[m] = real[m] / math.sqrt(abs(r - r0))


@vector_loop
def _sum(values: NDArray) -> float:
    total = 0.0
    for m in range(len(values)):
        total += values[m]
    return total


@formula
def _tail_share(k0: float, k: float) -> float:
    """∫ dτ / cosh² τ beyond k, which is how the integrand of a blunt hull dies away."""
    return 1 - math.sqrt(1 - min(k0 / k, 1.0) ** 2)


@formula
def _wave_integral(work: NDArray, root: NDArray, onset: NDArray, k0: float) -> float:
    """∫ k⁴ |A|² dτ from the amplitudes in work[0] and work[1]."""
    nodes, step = len(root), 2.0 * root[0]
    position = math.sqrt(k0) / step - 0.5
    if position > nodes - 2:
        return 0.0
    smooth, weighted = work[0], work[2]
    _weigh(smooth, work[1], root, math.sqrt(k0), weighted)
    first = max(math.ceil(position - _REACH), 0)
    for m in range(first, min(math.floor(position + _REACH) + 1, nodes)):
        sample = max((m - position + _REACH) * _SAMPLES, 0.0)
        index = int(sample)
        weight = onset[index] + (sample - index) * (onset[index + 1] - onset[index])
        weighted[m] = smooth[m] * weight / math.sqrt(step)
    # The last octave of k predicts what lies beyond it.
    octave = int(nodes / math.sqrt(2))
    if position > octave - _REACH:
        octave = first
    last = _sum(weighted[octave:])
    beyond = _tail_share(k0, (nodes * step) ** 2)
    tail = last * beyond / (_tail_share(k0, (octave * step) ** 2) - beyond)
    return max(step * (_sum(weighted[first:octave]) + last + tail), 0.0)


@vector_loop
def _decay_rates(root: NDArray, k0: float, decay: NDArray) -> None:
    for m in range(len(root)):
        decay[m] = min((root[m] * root[m]) ** 2 / f32(k0), f32(1e7))  # or u⁵ may overflow


@formula
def _reaching(decay: NDArray, depth: float, count: int) -> int:
    """How many wave numbers reach this deep, given that `count` do. Short waves fade first."""
    while count < len(decay) and decay[count] * depth < _FADED:
        count = min(count + 32, len(decay))
    return count


@formula
def _find_needed(
    z: NDArray,
    span: float,
    tops: NDArray,
    k0: NDArray,
    root: NDArray,
    decay: NDArray,
    needed: NDArray,
) -> int:
    """Write how many wave numbers reach each waterline in any condition; returns the top line."""
    highest = -1
    for j in range(len(needed)):
        needed[j] = 0
    for draft in range(len(tops)):
        top, slowest, count = tops[draft], 0.0, 0
        for speed in range(k0.shape[1]):
            if k0[draft, speed] * span > slowest:
                slowest = k0[draft, speed] * span
        _decay_rates(root, slowest, decay)
        for j in range(top + 1):
            count = _reaching(decay, (z[top] - z[min(j + 1, top)]) / span, count)
            needed[j] = max(needed[j], count)
        highest = max(highest, top)
    return highest


@kernel
def _integrate(
    z: NDArray,
    cells: NDArray,
    span: NDArray,
    surface_line: NDArray,
    k0: NDArray,
    result: NDArray,
    transforms: NDArray,
    needed: NDArray,
    work: NDArray,
    root: NDArray,
    basis: NDArray,
    onset: NDArray,
) -> None:
    for i in range(len(z)):
        top = _find_needed(z[i], span[i], surface_line[i], k0[i], root, work[2], needed)
        _transform(cells[i, : top + 1], basis, needed, transforms)
        for draft in range(k0.shape[1]):
            top = surface_line[i, draft]
            for speed in range(k0.shape[2]):
                scaled = k0[i, draft, speed] * span[i]
                if top < 0 or not scaled > 0:
                    continue
                _decay_rates(root, scaled, work[2])
                _clear(work[0])
                _clear(work[1])
                count = 0
                for j in range(top):
                    count = _reaching(work[2], (z[i, top] - z[i, j + 1]) / span[i], count)
                    _add_layer(work, transforms, j, (z[i, j + 1] - z[i, j]) / span[i], count)
                integral = _wave_integral(work, root, onset, scaled)
                result[i, draft, speed] = 4 * span[i] / (math.pi * scaled) * integral
