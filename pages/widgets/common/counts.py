"""Boxes for whole numbers. The first page has some, so this module imports nothing heavy."""

from typing import Any

import streamlit as st

from pages.widgets.common.text import escaped
from rdd_core.errors import InputError

_LARGEST_SEED = 2**31 - 1


def box(
    label: str, low: int, high: int, value: int | None, about: str, step: int = 1, **options: Any
) -> Any:
    """A box that keeps its value for the session. One outside its range raises InputError.

    The range is checked here. Given to Streamlit, it would keep a bad value from the server,
    and the next button would act on the value before it.
    """
    number = st.number_input(
        escaped(label),
        value=value,
        step=step,
        format="%d",
        persist_state="session",
        help=f"{about} From {low:,} to {high:,}.",
        **options,
    )
    if number is not None and not low <= number <= high:
        raise InputError(f"“{label}” must be from {low:,} to {high:,}, not {number:,}.")
    return number


def seed(key: str, **options: Any) -> int:
    about = "The same seed and settings give the same result. Change it for a fresh draw."
    return box("Seed", 0, _LARGEST_SEED, 0, about, key=key, **options)
