"""The peak of suction on a section, and the speeds at which it brings shocks or cavitation.

NeuralFoil's first station is at 1.6% of chord, behind the peak of a sharp nose, and a search would
hide its suction there. So the peak comes from Theodorsen's conformal map (NACA Report 411), with
the circulation of the viscous lift in place of the Kutta condition.
"""

import functools
import math

import numpy as np
import torch
from torch import Tensor

from rdd_core.airfoil import geometry

_NODES = 160  # round the section
_PASSES = 2  # of the map's fixed-point iteration
_LAST_STATION = 0.9  # behind it, a flow without the Kutta condition turns round the tail
_GAMMA = 1.4  # of air

# The standard atmosphere [Pa]; sea water at 15 °C (ITTC, 2011) [Pa, kg/m³]; [m/s²].
_ATMOSPHERE, _VAPOUR_PRESSURE, _DENSITY, _GRAVITY = 101_325, 1671, 1026, 9.81


def least_pressure(sections: Tensor, angles_deg: Tensor, lifts: Tensor) -> Tensor:
    """(n, k) the incompressible Cp,min of (n, 18) sections at (n, k) angles and lifts."""
    places, radius, stretch = _map_to_circle(sections)
    incidence = places[:, None] - angles_deg.deg2rad()[..., None]
    along_circle = 2 * radius[:, None, None] * incidence.sin() + lifts[..., None] / (4 * math.pi)
    return 1 - (along_circle * stretch[:, None]).square().amax(2)


def compressed(cp: Tensor, mach: Tensor) -> Tensor:
    """An incompressible Cp at a Mach number, by Kármán and Tsien's rule, as in XFOIL."""
    beta = (1 - mach**2).sqrt()
    return cp / (beta + mach**2 / (1 + beta) * cp / 2).clamp(min=0.05)


def critical_mach(cp_min: Tensor, mach: Tensor) -> Tensor:
    """The Mach number at which a peak that is `cp_min` at `mach` turns sonic, at the same angle."""
    beta = (1 - mach**2).sqrt()
    suction = -beta * cp_min / (1 - mach**2 / (1 + beta) * cp_min / 2)  # with no compression
    suctions, machs = _sonic_table(cp_min.device)
    return _interpolate(suction.reshape(1, -1), suctions[None], machs[None]).view_as(suction)


def cavitation_speed(cp_min: Tensor, depth: Tensor) -> Tensor:
    """The speed [m/s] at which the peak falls to the vapour pressure, at a depth [m] in the sea."""
    head = _ATMOSPHERE - _VAPOUR_PRESSURE + _DENSITY * _GRAVITY * depth
    return (2 * head / (_DENSITY * (-cp_min).clamp(min=1e-3))).sqrt()


@functools.cache
def _sonic_table(device: torch.device) -> tuple[Tensor, Tensor]:
    """Rising incompressible suctions, −Cp, and the Mach number at which each turns sonic."""
    mach = torch.linspace(0.99, 0.05, 189, device=device)
    pressure = ((2 + (_GAMMA - 1) * mach**2) / (_GAMMA + 1)) ** (_GAMMA / (_GAMMA - 1))
    sonic, beta = 2 * (pressure - 1) / (_GAMMA * mach**2), (1 - mach**2).sqrt()
    return -beta * sonic / (1 - mach**2 / (1 + beta) * sonic / 2), mach


def _map_to_circle(sections: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The conformal map of sections, with their gaps closed, to circles.

    Returns:
        (n, m) the angle on the circle of each panel's middle; (n,) the radius; and (n, m) the
        angle on the circle per length of surface, or 0 near the tail.
    """
    x, ordinates, even, conjugation = _tables(sections.device)
    y = sections[:, : geometry.GAP] @ ordinates
    # Joukowski's map, with its poles at the tail and half a nose radius inside the nose, opens a
    # section out to nearly a circle. Its log radius is ψ, at the polar angle θ.
    nose_radius = ((sections[:, :1] - sections[:, 8:9]) ** 2 / 8).clamp(1e-4, 0.2)
    pole_x = nose_radius / 2
    pole_y = pole_x * sections[:, geometry.NOSE, None].clamp(-1, 1)
    half_span = torch.complex(1 - pole_x, -pole_y) / 2
    z = (torch.complex(x.expand_as(y), y) - 1) / half_span + 1
    ahead, behind = z - 1, z + 1
    side = even < math.pi
    turn = (ahead.angle() % (2 * math.pi) + _unwrapped(behind.angle(), side)) / 2
    opened = z + torch.polar((ahead.abs() * behind.abs()).sqrt(), turn)
    psi = opened.abs().log()
    theta = even + (opened.angle() - even + math.pi) % (2 * math.pi) - math.pi
    shift = torch.zeros_like(theta)  # φ − θ, at evenly spaced angles φ on the circle
    for _ in range(_PASSES):
        on_circle = _interpolate(even - shift, theta, psi)
        shift = on_circle @ conjugation
    phi = _interpolate(theta, even - shift, even.expand_as(theta))
    lengths = torch.hypot(x.diff().expand(len(y), -1), y.diff())
    stretch = phi.diff() / lengths * (x[1:] < _LAST_STATION)
    middles = (phi[:, 1:] + phi[:, :-1]) / 2 + half_span.angle()
    return middles, half_span.abs()[:, 0] / 2 * on_circle.mean(1).exp(), stretch


def _unwrapped(angle: Tensor, upper: Tensor) -> Tensor:
    """The angle round the nose's pole: 0 at the tail above, π at the nose, 2π at the tail below."""
    return angle + 2 * math.pi * (angle < torch.where(upper, -math.pi / 2, math.pi / 2))


def _interpolate(at: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Linearly, row by row. x rises along each row, and y is held beyond its ends."""
    right = torch.searchsorted(x.contiguous(), at.contiguous()).clamp(1, x.shape[1] - 1)
    x0, x1, y0, y1 = (each.gather(1, right - back) for each in (x, y) for back in (1, 0))
    return torch.lerp(y0, y1, ((at - x0) / (x1 - x0)).clamp(0, 1))


@functools.cache
def _tables(device: torch.device) -> tuple[Tensor, ...]:
    """The nodes' x; each parameter's y there; their even angles; and the conjugation matrix."""
    even = (np.arange(_NODES) + 0.5) * 2 * np.pi / _NODES
    x = (1 + np.cos(even)) / 2
    ordinates = geometry.basis(x)[: geometry.GAP, (even > np.pi).astype(int), np.arange(_NODES)]
    conjugation = np.fft.irfft(-1j * np.fft.rfft(np.eye(_NODES)), _NODES)
    return tuple(
        torch.tensor(table, dtype=torch.float32, device=device)
        for table in (x, ordinates, even, conjugation)
    )
