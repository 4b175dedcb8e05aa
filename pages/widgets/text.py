"""Words for the screen. Whatever a user wrote must pass `escaped`, or Plotly's `palette.plain`."""

import re


def escaped(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is: no links, images, maths, icons or emoji."""
    # Emoji and bare links are found after backslashes are read, so those need breaking up.
    broken = re.sub(r"(:|@|www)(?=\S)", "\\1\u200b", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
