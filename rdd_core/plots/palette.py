"""Colours that read on light and dark pages, and to colour-blind eyes (Okabe and Ito)."""

import html

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6BB1", "#B5A800")
GREY = "#8A8F98"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def plain(text: str) -> str:
    """A user's text as Plotly should show it: Plotly reads tags and templates in labels."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{")
