"""Cheap quantities from which trees learn resistance far better than from the parameters."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hull.form import half_breadths
from rdd_core.hull.parameters import BD, DD, LOA

_STATIONS = np.linspace(-0.15, 1.15, 40)
_WATERLINES = np.array([0.06, 0.18, 0.3, 0.45, 0.62])
_WAVENUMBERS = (5.0, 7.0, 10.0, 15.0, 25.0)


@np.errstate(all="ignore")
def features(v: NDArray) -> dict[str, NDArray]:
    """(n,) figures from 200 offsets, at unit length: sizes, bluntness, and Fourier amplitudes."""
    length = v[:, [LOA]]
    y = half_breadths(v, length * _STATIONS, length * v[:, [DD]] * _WATERLINES) / length[..., None]
    found = {"beam × depth": v[:, BD] * v[:, DD]}
    for lines, name in ((2, "shallow"), (4, "half depth"), (5, "deep")):
        area = y[:, :lines].mean(1) * v[:, [DD]]
        steps = np.diff(area)
        found |= {
            f"volume, {name}": area.sum(1),
            f"greatest section, {name}": area.max(1),
            f"length, {name}": (y[:, lines - 1] > 0).sum(1).astype(float),
            f"bluntness, {name}": np.square(steps).sum(1),
            f"bow bluntness, {name}": steps.max(1),
            f"stern bluntness, {name}": -steps.min(1),
        }
        amplitudes = np.abs(area @ np.exp(1j * np.outer(_STATIONS, _WAVENUMBERS)))
        for wavenumber, amplitude in zip(_WAVENUMBERS, amplitudes.T, strict=True):
            found[f"amplitude at kL = {wavenumber:g}, {name}"] = amplitude
        found[f"slope amplitude, {name}"] = np.square(amplitudes * _WAVENUMBERS).sum(1)
    return found
