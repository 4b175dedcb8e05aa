"""The velocities that sources induce, as single-precision matrices."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.hydro.flow.panels import Panels
from rdd_core.runtime.kernels import formula, kernel, vector_loop

_NEAR = 4.0  # in radii of a panel; further off, a point source is within 2% of it
_ONE = np.float32(1)


def panel_velocities(points: NDArray, panels: Panels) -> NDArray:
    """(p, 3, n) velocities at (p, 3) points from a unit source density on each of n panels.

    Each panel acts with its images in the centreplane and in the still water. A point at a
    panel's centre is taken to lie just outside the hull.
    """
    velocities = np.zeros((len(points), 3, len(panels.area)), np.float32)
    reach = _NEAR * np.linalg.norm(panels.corners - panels.centre[:, None], axis=2).max(axis=1)
    far = np.array([*panels.centre.T, panels.area / (4 * np.pi), reach**2], np.float32)
    is_near = np.empty(len(panels.area), np.bool_)
    _fill_from_panels(
        np.ascontiguousarray(points), panels.corners, panels.normal, far, is_near, velocities
    )
    return velocities


def line_velocities(points: NDArray, directions: NDArray, lines: NDArray) -> NDArray:
    """(k, p, n) velocities from n athwartship line sources of unit density, with their port images.

    Args:
        points: (p, 3).
        directions: (p, k, 3) vectors on which each point's velocity is projected.
        lines: (4, n) the x, inner y, outer y and z of each line.
    """
    count = lines.shape[1]
    projected = np.empty((directions.shape[1], len(points), count), np.float32)
    scratch = np.empty((3, count), np.float32)
    _fill_from_lines(_single(points), _single(directions), _single(lines), scratch, projected)
    return projected


def line_flow(points: NDArray, lines: NDArray, densities: NDArray) -> NDArray:
    """(p, 3) the velocity from all the lines together, without the room for `line_velocities`."""
    velocity = np.empty((len(points), 3), np.float32)
    scratch = np.empty((3, len(densities)), np.float32)
    _sum_lines(_single(points), _single(lines), _single(densities), scratch, velocity)
    return velocity


def _single(values: NDArray) -> NDArray:
    return np.array(values, np.float32, order="C")


@kernel
def _fill_from_panels(
    points: NDArray, corners: NDArray, normal: NDArray, far: NDArray, is_near: NDArray, out: NDArray
) -> None:
    for i in range(len(points)):
        for side in (1.0, -1.0):
            for up in (1.0, -1.0):
                x, y, z = points[i, 0], side * points[i, 1], up * points[i, 2]
                _add_far_panels(x, y, z, side, up, far, is_near, out[i])
                for j in range(len(is_near)):
                    if is_near[j]:
                        u, v, w = _near_panel(x, y, z, corners[j], normal[j])
                        out[i, 0, j] += u
                        out[i, 1, j] += side * v
                        out[i, 2, j] += up * w


@vector_loop
def _add_far_panels(
    x: float, y: float, z: float, side: float, up: float, far: NDArray, near: NDArray, out: NDArray
) -> None:
    """Add each distant panel as a point source, and mark the others."""
    px, py, pz = np.float32(x), np.float32(y), np.float32(z)
    flip_y, flip_z = np.float32(side), np.float32(up)
    u, v, w = out[0], out[1], out[2]
    xs, ys, zs, flux, reach = far[0], far[1], far[2], far[3], far[4]
    for j in range(len(near)):
        dx, dy, dz = px - xs[j], py - ys[j], pz - zs[j]
        square = dx * dx + dy * dy + dz * dz
        near[j] = square < reach[j]
        factor = np.float32(0) if square < reach[j] else flux[j] / (square * np.sqrt(square))
        u[j] += factor * dx
        v[j] += factor * dy * flip_y
        w[j] += factor * dz * flip_z


@formula
def _near_panel(
    x: float, y: float, z: float, corners: NDArray, normal: NDArray
) -> tuple[float, float, float]:
    """Hess and Smith's exact velocity: the solid angle along the normal, a logarithm an edge."""
    nx, ny, nz = normal[0], normal[1], normal[2]
    ax, ay, az = corners[3, 0] - x, corners[3, 1] - y, corners[3, 2] - z
    a = np.sqrt(ax * ax + ay * ay + az * az)
    height = -(ax * nx + ay * ny + az * nz)
    u = v = w = 0.0
    real, imaginary = 1.0, 0.0  # the edges' angles add up as the argument of a product
    for k in range(4):
        bx, by, bz = corners[k, 0] - x, corners[k, 1] - y, corners[k, 2] - z
        b = np.sqrt(bx * bx + by * by + bz * bz)
        ex, ey, ez = bx - ax, by - ay, bz - az
        edge = np.sqrt(ex * ex + ey * ey + ez * ez) + 1e-14
        ox, oy, oz = ey * nz - ez * ny, ez * nx - ex * nz, ex * ny - ey * nx
        log = np.log((a + b + edge) / (a + b - edge + 2e-14)) / edge
        u, v, w = u + log * ox, v + log * oy, w + log * oz
        sine = ax * ox + ay * oy + az * oz
        cosine = a * b + ax * bx + ay * by + az * bz + abs(height) * (a + b)
        real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
        ax, ay, az, a = bx, by, bz, b
    angle = 2 * abs(np.arctan2(imaginary, real)) * (1 if height > -1e-12 else -1)
    scale = 1 / (4 * np.pi)
    return scale * (u + angle * nx), scale * (v + angle * ny), scale * (w + angle * nz)


@kernel
def _fill_from_lines(
    points: NDArray, directions: NDArray, lines: NDArray, scratch: NDArray, out: NDArray
) -> None:
    for i in range(len(points)):
        _from_lines(points[i, 0], points[i, 1], points[i, 2], lines, scratch)
        for k in range(len(out)):
            _project(scratch, directions[i, k], out[k, i])


@kernel
def _sum_lines(
    points: NDArray, lines: NDArray, densities: NDArray, scratch: NDArray, out: NDArray
) -> None:
    for i in range(len(points)):
        _from_lines(points[i, 0], points[i, 1], points[i, 2], lines, scratch)
        for k in range(3):
            out[i, k] = _dot(scratch[k], densities)


@vector_loop
def _dot(first: NDArray, second: NDArray) -> np.float32:
    total = np.float32(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@vector_loop
def _from_lines(x: float, y: float, z: float, lines: NDArray, out: NDArray) -> None:
    u, v, w = out[0], out[1], out[2]
    xs, inner, outer, zs = lines[0], lines[1], lines[2], lines[3]
    scale = np.float32(1 / (4 * np.pi))
    for j in range(len(u)):
        dx, dz = x - xs[j], z - zs[j]
        square = dx * dx + dz * dz
        a, b, c, d = y - inner[j], y - outer[j], y + outer[j], y + inner[j]
        ra, rb = _ONE / np.sqrt(square + a * a), _ONE / np.sqrt(square + b * b)
        rc, rd = _ONE / np.sqrt(square + c * c), _ONE / np.sqrt(square + d * d)
        radial = scale * (a * ra - b * rb + c * rc - d * rd) / square
        u[j], v[j], w[j] = radial * dx, scale * (rb - ra + rd - rc), radial * dz


@vector_loop
def _project(velocities: NDArray, direction: NDArray, out: NDArray) -> None:
    u, v, w = velocities[0], velocities[1], velocities[2]
    x, y, z = direction[0], direction[1], direction[2]
    for j in range(len(out)):
        out[j] = x * u[j] + y * v[j] + z * w[j]
