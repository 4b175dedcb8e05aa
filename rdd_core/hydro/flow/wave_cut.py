"""Wave resistance from the energy of the waves behind the hull, which cannot be negative.

This is the transverse cut of Eggers, Sharma and Ward (1967), made on many rows at once. Each row's
elevation is taken apart into cosines across the wake, and a free wave is fitted to each of those.
"""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.flow.differences import UPWIND
from rdd_core.hydro.flow.potential import WaveFlow
from rdd_core.hydro.flow.surface import Surface

_WAVES = 48  # transverse wavenumbers ky in the spectrum
_FIRST_CUT, _LAST_CUT = 0.15, 0.9  # shares of the wake: clear of the hull and of the grid's end
_MOST_TURN_ACROSS = 2.2  # [rad] of a wave's phase in one strip: shorter waves are the grid's noise
_MOST_TURN_ALONG = 1.3  # [rad] in one row

# Linear theory has ever shorter and steeper diverging waves, and a finer grid finds more of them.
# Real ones break at the bow, which `breaking_drag` charges for. So on every grid the spectrum fades
# out where waves are under a fifth of the ship's length across, and run over 60° off its track.
_FADING_WAVENUMBER = 30.0
_FADING_RATIO = 3.5  # ky over the wavenumber of the transverse waves


def wave_spectrum(flow: WaveFlow) -> NDArray:
    """(2 × waves,) amplitudes whose squares add up to the wave resistance over ½ρU²L².

    They are linear in the elevation, and their phase is taken at x = 1.
    """
    surface, gravity = flow.surface, 1 / flow.froude**2
    wake = slice(surface.resolution.stern_row, None)
    length = surface.length[wake]
    bounds = _highest_wavenumber(surface, gravity) * np.linspace(0, 1, _WAVES + 1) ** 1.5
    ky = (bounds[1:] + bounds[:-1]) / 2
    k = gravity / 2 + np.hypot(gravity / 2, ky)
    kx = np.sqrt(gravity * k)

    strips = 2 * flow.elevation[wake] * np.diff(surface.edges[wake])
    cuts = (np.cos(ky[:, None, None] * surface.y[wake]) * strips).sum(axis=2)
    turn = _grid_wavenumber(ky, kx, length, gravity) * length
    stern = surface.x[surface.resolution.stern_row] - length[0] / 2
    free_wave = np.exp(1j * (turn.cumsum(axis=1) - turn / 2 + kx[:, None] * (stern - 1)))

    share = (length.cumsum() - length / 2) / length.sum()
    window = np.sin(np.pi * np.clip((share - _FIRST_CUT) / (_LAST_CUT - _FIRST_CUT), 0, 1))
    basis = np.stack([free_wave.real, free_wave.imag], axis=1)
    weighted = basis * window
    amplitude = np.linalg.solve(weighted @ basis.swapaxes(1, 2), weighted @ cuts[..., None])

    energy = gravity * (2 - gravity / k) * np.diff(bounds) / (2 * np.pi)
    energy /= 1 + (ky / np.hypot(_FADING_WAVENUMBER, _FADING_RATIO * gravity)) ** 6
    return (amplitude[..., 0] * np.sqrt(energy)[:, None]).ravel()


def _highest_wavenumber(surface: Surface, gravity: float) -> float:
    """The greatest ky that the wake's cells can carry."""
    width = np.diff(surface.edges[-1])[surface.resolution.wake_strips]
    kx = _MOST_TURN_ALONG / surface.length[-1]
    return min(_MOST_TURN_ACROSS / width, kx * np.sqrt(max((kx / gravity) ** 2 - 1, 0.1)))


def _grid_wavenumber(ky: NDArray, kx: NDArray, length: NDArray, gravity: float) -> NDArray:
    """(waves, rows) the complex kx that each wave has on the grid, which damps it a little.

    It solves kx D(kx) = g k, where D is what the upwind difference makes of kx. Fitting this wave,
    and not the exact one, undoes the damping behind the stern.
    """
    found = kx[:, None] + 0j * length
    for _ in range(5):
        difference = np.polyval(UPWIND[::-1], np.exp(-1j * found * length)) / (1j * length)
        found *= np.sqrt(gravity * np.sqrt(found**2 + ky[:, None] ** 2) / (found * difference))
    return found
