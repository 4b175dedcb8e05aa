"""Turning a list of points, in any usual order, size and position, into a checked outline."""

import numpy as np
from numpy.typing import NDArray

from rdd_core.airfoil.flaps import deflect
from rdd_core.airfoil.geometry import cosine_stations
from rdd_core.errors import InputError

MIN_POINTS = 7
_ENOUGH_TO_BEND = 200  # points
# Fractions of chord.
TAIL_MISMATCH = 0.03  # how much sooner one side may end than the other
CROSSING = 0.0005  # overlap of the sides that rounding to three or four decimals can explain
NOSE_TOLERANCE = 0.002


def normalise(points: NDArray, places: NDArray, unit: str = "line") -> tuple[NDArray, list[str]]:
    """Put points in Selig order, with the nose at (0, 0) and the middle of the tail at (1, 0).

    Args:
        points: (n, 2) finite coordinates: one loop, or one side after the other.
        places: (n,) number of the line (or other `unit`) that each point came from.

    Returns:
        (m, 2) points from the tail over the upper side and back, and notes on what changed.

    Raises:
        InputError: if the points are not one whole airfoil.
    """
    # Each point is x + iy, so that moving, turning and scaling are one division.
    z = points[:, 0] + 1j * points[:, 1]
    distinct = np.r_[True, np.diff(z) != 0]
    z, places = z[distinct], places[distinct]
    if len(z) < MIN_POINTS:
        raise InputError(f"only {len(z)} points; an airfoil needs at least {MIN_POINTS}")
    _refuse_stray(_far_points(z), places, unit)

    notes = []
    order = _join_sides(z)
    _check_single_loop(z[order])
    if _faces_right(z[order]):
        z = -z.conj()
        notes.append("Mirrored to put the nose on the left.")
    order = order[_start_at_tail(z[order])]
    order = order[_without_base(z[order])]
    z, places = z[order], places[order]

    tail = (z[0] + z[-1]) / 2
    nose = _nose(z, tail)
    z = (z - nose) / (tail - nose)
    if abs(z[0].real - z[-1].real) > TAIL_MISMATCH:
        raise _no_return()
    _refuse_stray(_zigzags(z), places, unit)
    if np.sum((z.conj() * np.roll(z, -1)).imag) < 0:  # clockwise
        z = z[::-1]
    _check_thickness(z)
    return np.column_stack([z.real, z.imag]), notes + _placement_notes(nose, tail)


def resampled(points: NDArray, per_side: int = 121) -> NDArray:
    """(2 per_side − 1, 2) points on the spline through an outline, crowded at nose and tail.

    The spline is cubic in the length along the outline, as XFOIL's is.
    """
    from scipy.interpolate import CubicSpline

    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    spline = CubicSpline(along, points)
    turns = CubicSpline(along, points[:, 0]).derivative().roots(extrapolate=False)
    nose, shares = turns[spline(turns)[:, 0].argmin()], cosine_stations(per_side)
    return spline(np.r_[nose * shares, nose + (along[-1] - nose) * shares[1:]])


def flapped(points: NDArray, flap_deg: float, hinge: float) -> NDArray:
    """Any outline with its flap turned. A file may have too few points at the hinge to bend."""
    if not flap_deg:
        return points
    return deflect(points if len(points) > _ENOUGH_TO_BEND else resampled(points), flap_deg, hinge)


def _no_return() -> InputError:
    return InputError("the outline does not return to the tail; is the file cut short?")


def _refuse_stray(stray: NDArray, places: NDArray, unit: str) -> None:
    if stray.any():
        raise InputError(
            f"stray point in {unit} {places[stray.argmax()]}; check its sign and decimal point"
        )


def _far_points(z: NDArray) -> NDArray:
    """(n,) true where the outline makes a long trip to one point and straight back."""
    x = np.sort(z.real)
    chord = x[-2] - x[1]
    step = abs(np.diff(z))
    trip = np.minimum(step[:-1], step[1:])
    inner = (trip > 0.2 * chord) & (trip > 3 * abs(z[2:] - z[:-2]))
    return np.r_[step[0] > 1.5 * chord and not inner[0], inner, step[-1] > 1.5 * chord]


def _zigzags(z: NDArray) -> NDArray:
    """(n,) true at a sharp peak between two opposite bends, away from the nose and tail."""
    step = np.diff(z)
    turn = np.r_[0, np.angle(step[1:] * step[:-1].conj(), deg=True), 0]
    before, after = np.roll(turn, 1), np.roll(turn, -1)
    height = abs(z - (np.roll(z, 1) + np.roll(z, -1)) / 2)
    peak = (abs(turn) > 45) & (np.sign(turn) * before < -12) & (np.sign(turn) * after < -12)
    backwards = (abs(turn) > 150) & (abs(after) > 150)
    return (peak | backwards) & (height > 0.005) & (z.real > 0.02) & (z.real < 0.98)


def _join_sides(z: NDArray) -> NDArray:
    """Indices that make one loop of two sides listed in the same direction (Lednicer)."""
    order = np.arange(len(z))
    step = np.diff(z.real)
    jump = int(abs(step).argmax()) + 1
    first, second = order[:jump], order[jump:]
    if abs(step[jump - 1]) < 0.8 * np.ptp(z.real) or min(len(first), len(second)) < 3:
        return order
    if step[jump - 1] > 0:  # each side runs from tail to nose
        first, second = first[::-1], second[::-1]
    return np.r_[first[::-1], second[int(z[first[0]] == z[second[0]]) :]]


def _check_single_loop(z: NDArray) -> None:
    """One loop travels the chord twice: out and back."""
    chord, height = np.ptp(z.real), np.ptp(z.imag)
    passes = abs(np.diff(z.real)).sum() / chord if chord > height else 0
    if passes == 0:
        raise InputError("not an airfoil outline: it is taller than long; give x, then y")
    if passes < 1.05:
        if z.real.min() < -0.3 * chord or abs(z[0].imag - z[-1].imag) > 0.5 * height > 0.04 * chord:
            raise InputError("not an airfoil outline: the points are one open curve, like a polar")
        raise InputError("one side is missing: the points run along the chord only once")
    if passes > 2.1:
        raise InputError(
            "more than one element, or points out of order; give one outline, point after point"
        )
    gap = abs(z[0].real - z[-1].real)
    if gap > max(TAIL_MISMATCH * chord, 1.5 * abs(np.diff(z.real)).max()):
        raise _no_return()


def _faces_right(z: NDArray) -> bool:
    """Whether a loop that starts on the left starts at a tail rather than at a nose."""
    x = (z.real - z.real.min()) / np.ptp(z.real)
    if x[0] > 0.5:
        return False
    left, right = _thickness(x + 1j * z.imag, x.argmax(), np.array([0.05, 0.95]))
    return bool(abs(right) > 1.5 * abs(left))


def _start_at_tail(z: NDArray) -> NDArray:
    """Indices that make a loop start and end at its tail, wherever it started."""
    order = np.arange(len(z))
    if max(z[0].real, z[-1].real) > z.real.max() - TAIL_MISMATCH * np.ptp(z.real):
        return order
    order = order[:-1] if z[0] == z[-1] else order
    tail = int(z.real.argmax())
    return np.r_[order[tail:], order[: tail + 1]]


def _without_base(z: NDArray) -> slice:
    """Leave out the points that only close a blunt tail."""
    chord = z[0] - z[abs(z - z[0]).argmax()]
    step = np.diff(z) / chord
    along = np.flatnonzero(abs(step.imag) < 3 * abs(step.real))
    return slice(along[0], along[-1] + 2)


def _nose(z: NDArray, tail: complex) -> complex:
    """Where the file's x axis meets the nose, if it does, or else the point farthest from the tail.

    The two differ on a cambered section, and the file's choice defines its angle of attack.
    """
    farthest = z[abs(z - tail).argmax()]
    chord = abs(farthest - tail)
    a, b = z[:-1], z[1:]
    crosses = (a.imag * b.imag <= 0) & (a.imag != b.imag)
    a, b = a[crosses], b[crosses]
    on_axis = (a + (b - a) * a.imag / (a.imag - b.imag)).real
    if not len(on_axis) or abs(on_axis.min() - tail) < (1 - NOSE_TOLERANCE) * chord:
        return complex(farthest)
    # A file with no point at its nose still has its origin there.
    return 0j if abs(on_axis.min()) < NOSE_TOLERANCE * chord else complex(on_axis.min())


def _thickness(z: NDArray, turn: int | np.intp, x: NDArray) -> NDArray:
    """Height of the side before index `turn` over the side after it, at stations x."""
    first, second = np.sort(z[: turn + 1]), np.sort(z[turn:])
    return np.interp(x, first.real, first.imag) - np.interp(x, second.real, second.imag)


def _check_thickness(z: NDArray) -> None:
    x = np.linspace(0.01, 0.99, 99)
    thickness = _thickness(z, z.real.argmin(), x)
    if thickness.min() < -CROSSING:
        crossed = x[thickness < 0]
        raise InputError(f"the sides cross between {crossed[0]:.0%} and {crossed[-1]:.0%} of chord")
    if thickness.max() < CROSSING:
        raise InputError("the outline has no thickness: both sides are the same curve")


def _placement_notes(nose: complex, tail: complex) -> list[str]:
    chord, pitch_deg = abs(tail - nose), -np.angle(tail - nose, deg=True)
    notes = []
    if abs(chord - 1) > 0.005:
        notes.append(f"Scaled from a chord of {chord:.4g} to 1.")
    if abs(nose) > 0.005 * chord:
        notes.append(f"Moved the nose from ({nose.real:.4g}, {nose.imag:.4g}) to the origin.")
    if abs(pitch_deg) > 0.1:
        direction = "up" if pitch_deg > 0 else "down"
        notes.append(f"Rotated to level a chord that was {abs(pitch_deg):.1f}° nose {direction}.")
    return notes
