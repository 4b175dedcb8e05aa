"""Wave resistance from the energy of the waves behind the hull, which cannot be negative.

This is the transverse cut of Eggers, Sharma and Ward (1967), made on many rows at once.
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.flow.surface import UPWIND, Surface

_WAVES = 48  # transverse wavenumbers in the spectrum
_CUTS = (0.15, 0.9)  # the share of the wake that is read: clear of the hull and the grid's end
_MOST_TURN_ACROSS = 2.2  # [rad] of a wave's phase in one strip: shorter waves are the grid's noise
_MOST_TURN_ALONG = 1.3  # [rad] in one row


def wave_spectrum(surface: Surface, sources: NDArray, froude: float) -> NDArray:
    """(waves, 2) amplitudes whose squares add up to the wave resistance over ½ρU²L².

    They are linear in the (rows, strips) densities of the raised sources.
    """
    gravity = 1 / froude**2
    wake = slice(surface.stern_row, None)
    length, edges = surface.length[wake], surface.edges[wake]
    share = (length.cumsum() - length / 2) / length.sum()
    window = np.sqrt(np.sin(np.pi * np.clip((share - _CUTS[0]) / (_CUTS[1] - _CUTS[0]), 0, 1)))

    bounds = _highest_wavenumber(surface, gravity) * np.linspace(0, 1, _WAVES + 1) ** 1.5
    ky = (bounds[1:] + bounds[:-1]) / 2
    k = gravity / 2 + np.hypot(gravity / 2, ky)
    kx = np.sqrt(gravity * k)

    across = 2 * np.diff(np.sin(ky[:, None, None] * edges)) / ky[:, None, None]
    decay = np.exp(-k[:, None, None] * surface.height[wake])
    rise = (across * decay * sources[wake]).sum(axis=2) / (2 * length)

    turn = _grid_wavenumber(ky, kx, length, gravity) * length
    wave = np.exp(1j * (turn.cumsum(axis=1) - turn / 2)) * window
    basis = np.stack([wave.real, wave.imag], axis=2)
    elevation = (np.linalg.pinv(basis) @ (rise * window)[..., None])[..., 0] / kx[:, None]
    energy = gravity * (2 - gravity / k) * np.diff(bounds) / (2 * np.pi)
    return elevation * np.sqrt(energy)[:, None]


def _highest_wavenumber(surface: Surface, gravity: float) -> float:
    """The greatest ky that the wake's cells can carry."""
    width = np.diff(surface.edges[-1])[surface.resolution.wake_strips]
    kx = _MOST_TURN_ALONG / surface.length[-1]
    return min(_MOST_TURN_ACROSS / width, kx * np.sqrt(max((kx / gravity) ** 2 - 1, 0.1)))


def _grid_wavenumber(ky: NDArray, kx: NDArray, length: NDArray, gravity: float) -> NDArray:
    """(waves, rows) the complex kx that each wave has on the grid, which damps it a little."""
    lags = np.arange(len(UPWIND))
    found = kx[:, None] + 0j * length
    for _ in range(12):  # kx D(kx) = g k, with D the upwind difference's symbol
        difference = np.exp(-1j * (found * length)[..., None] * lags) @ UPWIND / (1j * length)
        found *= (gravity * np.sqrt(found**2 + ky[:, None] ** 2) / (found * difference)) ** 0.5
    return found
