"""Numbers as people read them."""

import math

DIGITS = 5
"""The significant digits of a result."""

STATED_DIGITS = 8
"""The significant digits of a number that the user stated, which should not seem rounded."""


def format_number(value: float, digits: int = DIGITS) -> str:
    """A number with its thousands grouped and no exponent if it is large; a dash if it is none."""
    if not math.isfinite(value):
        return "–"
    return format(value + 0.0, ",.0f" if 10**digits - 1 <= abs(value) < 1e15 else f",.{digits}g")


def format_quantity(value: float, unit: str, digits: int = DIGITS) -> str:
    """A number and its unit."""
    return f"{format_number(value, digits)} {unit}".strip().replace(" °", "°")
