"""Controls for a domain's `Field`s. Their values last for the session."""

import math
from collections.abc import Mapping

import streamlit as st

from pages.widgets.common.text import escaped
from rdd_core.fields import Field
from rdd_core.reports.words import with_unit


def number(field: Field, key: str, value: float | None = None) -> float | None:
    """A box, which may be left empty if the field has no default."""
    value = field.default if value is None else value
    return st.number_input(
        _label(field),
        float(field.low) if math.isfinite(field.low) else None,
        float(field.high) if math.isfinite(field.high) else None,
        None if value is None else float(value),
        step=_step(5 * abs(value)) * 10 if value else 1.0,
        format="%g",
        placeholder="Not set",
        key=key,
        persist_state="session",
        help=_help(field),
    )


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


def options(
    fields: Mapping[str, Field], key: str, given: Mapping[str, float] | None = None
) -> dict[str, float]:
    """The fields that have a value, side by side. One from 0 to 1 with no unit is a switch."""
    values: dict[str, float | None] = {}
    for name, field in fields.items():
        value = (given or {}).get(name, field.default)
        if (field.low, field.high, field.unit) == (0, 1, "") and field.default in (0, 1):
            values[name] = float(
                st.toggle(
                    _label(field),
                    bool(value),
                    key=f"{key}:{name}",
                    persist_state="session",
                    help=escaped(field.help or field.label),
                )
            )
        else:
            with st.container(width=190):
                values[name] = number(field, f"{key}:{name}", value)
    return {name: value for name, value in values.items() if value is not None}


def _step(width: float) -> float:
    """A power of ten that gives from a hundred to a thousand stops."""
    return 10.0 ** math.floor(math.log10(width / 100)) if width > 0 else 1.0


def _help(field: Field) -> str:
    bounded = math.isfinite(field.low) and math.isfinite(field.high)
    ends = f"From {field.low:,.10g} to {field.high:,.10g}." if bounded else ""
    return escaped(f"{(field.help or field.label).rstrip('.')}. {ends}")


def _label(field: Field) -> str:
    return escaped(with_unit(field.label, field.unit))
