"""Controls for a domain's `Field`s. Their values last for the session.

Numbers are typed as text and read here. The browser's own box for numbers drops commas, and keeps
a value that it dislikes from the server, so that a button would act on the one before it.
"""

import math
from collections.abc import Mapping

import streamlit as st

from pages.widgets.common.text import escaped
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.formats.cells import read_number
from rdd_core.reports.words import with_unit

Typed = dict[str, str]
"""What stands in each of several controls, by the name of its field."""


def number(field: Field, key: str, value: float | None = None) -> float | None:
    """Draw one box, and return its number. If it is empty, that is the field's default."""
    return read({key: field}, {key: box(field, key, value)}).get(key)


def options(fields: Mapping[str, Field], key: str) -> dict[str, float]:
    """Draw the fields' controls, and return the values of those that have one."""
    return read(fields, boxes(fields, key))


def boxes(fields: Mapping[str, Field], key: str, given: Mapping[str, float] | None = None) -> Typed:
    """Draw a box or a switch for each field, starting at its `given` value or its default."""
    typed = {}
    for name, field in fields.items():
        value = (given or {}).get(name)
        if is_switch(field):
            typed[name] = switch(field, f"{key}:{name}", value)
        else:
            with st.container(width=190):
                typed[name] = box(field, f"{key}:{name}", value)
    return typed


def read(fields: Mapping[str, Field], typed: Typed) -> dict[str, float]:
    """The values in the boxes. Text that is no number, or is out of range, raises InputError."""
    values = {}
    for name, field in fields.items():
        value = read_number(typed[name], field.label) if typed[name].strip() else field.default
        if value is None:
            continue
        if not field.low <= value <= field.high:
            raise InputError(f"{field.label}: {as_text(value)} is out of range. {_range(field)}")
        values[name] = float(value)
    return values


def switch(field: Field, key: str, value: float | None = None) -> str:
    """Draw one switch, and return its state as the text of a number."""
    on = st.toggle(
        _label(field),
        bool(field.default if value is None else value),
        key=key,
        persist_state="session",
        help=escaped(field.help or field.label),
    )
    return "1" if on else "0"


def is_switch(field: Field) -> bool:
    return (field.low, field.high, field.unit) == (0, 1, "") and field.default in (0, 1)


def as_text(value: float) -> str:
    """A number as it stands in a box or a cell, with every digit that it has."""
    return f"{value:,}".removesuffix(".0")


def slider(field: Field, key: str, value: float | None, usual: float | None) -> float:
    """A slider that starts at `value`. Its ends take in the `usual` value, such as a brief's."""
    low, high = span(field, usual)
    start = next((v for v in (value, usual, field.default) if v is not None), (low + high) / 2)
    return st.slider(
        _label(field),
        min(low, float(start)),
        max(high, float(start)),
        float(start),
        _step(high - low),
        format="%,.8g",
        key=key,
        help=escaped(field.help or "The value that the designs should have."),
    )


def span(field: Field, value: float | None) -> tuple[float, float]:
    """A slider's ends: the field's range, or the value ± 50% if it is outside that range."""
    low, high = field.low, field.high
    centre = next((v for v in (value, field.default) if v is not None), low)
    if not (math.isfinite(high - low) and low <= centre <= high):
        centre = centre if centre and math.isfinite(centre) else 1.0
        low, high = centre - abs(centre) / 2, centre + abs(centre) / 2
    digits = -round(math.log10(step := _step(high - low)))
    return (
        round(math.floor(round(low / step, 6)) * step, digits) + 0.0,
        round(math.ceil(round(high / step, 6)) * step, digits) + 0.0,
    )


def box(field: Field, key: str, value: float | None = None, hint: str = "Not set") -> str:
    """Draw one box, and return its text. `hint` shows in it while it is empty."""
    value = field.default if value is None else value
    return st.text_input(
        _label(field),
        "" if value is None else as_text(value),
        placeholder=hint if field.default is None else as_text(field.default),
        autocomplete="off",
        key=key,
        persist_state="session",
        help=escaped(f"{(field.help or field.label).rstrip('.')}. {_range(field)}"),
    )


def _step(width: float) -> float:
    """A power of ten that gives from a hundred to a thousand stops."""
    return 10.0 ** math.floor(math.log10(width / 100)) if width > 0 else 1.0


def _range(field: Field) -> str:
    ends = {"at least": field.low, "at most": field.high}
    words = [f"{word} {end:,.10g}" for word, end in ends.items() if math.isfinite(end)]
    return f"It must be {' and '.join(words)}." if words else ""


def _label(field: Field) -> str:
    return escaped(with_unit(field.label, field.unit))
