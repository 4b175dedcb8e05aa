"""Words for the screen. Whatever a user wrote must pass `escaped`, or Plotly's `palette.plain`."""

import re
from typing import Any

import streamlit as st


def escaped(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is: no links, images, maths, icons or emoji."""
    # Emoji and bare links are found after backslashes are read, so those need breaking up.
    broken = re.sub(r"(:|@|www)(?=\S)", "\\1\u200b", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)


def number_column(label: str | None = None, about: str | None = None) -> Any:
    return st.column_config.NumberColumn(label, help=about, format="%,.5g")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
