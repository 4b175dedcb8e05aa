"""Sections of figures, tables and notes as one HTML file that asks the network for nothing.

All text is plain: the template escapes it.
"""

import json
import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from rdd_core.errors import InputError
from rdd_core.reports import tables
from rdd_core.views import Panel

_TALL = 500  # pixels; a taller figure gets a row to itself
_TITLE_LETTERS = 36  # that fit along a vertical axis
_MOST_COLUMNS = 16  # that fit across a page


@dataclass(frozen=True)
class Note:
    """A paragraph. With a `tone` of "success", "info" or "warning", it is boxed in that colour."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Listing:
    """Text to copy as it is, such as a command."""

    title: str
    text: str


@dataclass(frozen=True)
class TextTable:
    """Cells of text under a header.

    Attributes:
        alarming: the (row, column) places of cells that should stand out.
        remarks: the last column is in small print.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    alarming: frozenset[tuple[int, int]] = frozenset()
    remarks: bool = False


Block = Note | Listing | TextTable | Panel
Row = Block | tuple[Block, ...]
"""One block across the page, or several abreast."""


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Row]


def abreast(panels: Iterable[Panel]) -> list[Row]:
    """Figures in pairs. Tables, tall figures and one left over get a row to themselves."""
    rows: list[Row] = []
    for panel in panels:
        content = panel.content
        if panel.wide or not isinstance(content, Figure) or (content.layout.height or 0) > _TALL:
            rows.append(panel)
        elif rows and isinstance(rows[-1], tuple) and len(rows[-1]) == 1:
            rows[-1] += (panel,)
        else:
            rows.append((panel,))
    return [row[0] if isinstance(row, tuple) and len(row) == 1 else row for row in rows]


def unless_refused(rows: Iterable[Row]) -> list[Row]:
    """The rows, or why there are none: a run can outlive its data, or be read elsewhere."""
    try:
        return list(rows)
    except InputError as error:
        return [Note(f"Some plots are left out. {error}", "info")]


def percent(share: float) -> str:
    """To a tenth, and never rounded up to all."""
    return f"{math.floor(round(1000 * share, 6)) / 10:g}%"


def html(title: str, lead: Sequence[Row], sections: Sequence[Section]) -> bytes:
    """The page: its title, the `lead`, links to the sections, and the sections."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"blocks": _blocks, "specification": _specification}
    templates.globals |= {"kind": lambda block: type(block).__name__}
    page = templates.get_template("document.html.jinja")
    return page.render(title=title, lead=lead, sections=sections, plotly=get_plotlyjs()).encode()


def _blocks(row: Row) -> list[Block]:
    """The row's blocks, where a panel is now always a figure."""
    return [
        _table(block.title, block.content, block.caption)
        if isinstance(block, Panel) and isinstance(block.content, pd.DataFrame)
        else block
        for block in (row if isinstance(row, tuple) else (row,))
    ]


def _table(title: str, frame: pd.DataFrame, caption: str) -> TextTable:
    """The frame as text, with its index if that is not a count, and turned if it is too wide."""
    header, columns = list(map(str, frame)), [_cells(column) for _, column in frame.items()]
    if frame.index.dtype.kind != "i":
        header, columns = ["", *header], [list(map(str, frame.index)), *columns]
    lines = [header, *zip(*columns, strict=True)]
    if len(header) > max(_MOST_COLUMNS, len(lines)):
        lines = list(zip(*lines, strict=True))
    return TextTable(title, lines[0], lines[1:], caption)


def _specification(figure: Figure) -> dict[str, Any]:
    found = json.loads(figure.to_json())
    found["layout"].pop("template", None)  # the page has its own, and Streamlit's needs Streamlit
    if title := found["layout"].get("yaxis", {}).get("title"):
        title["text"] = "<br>".join(
            textwrap.wrap(title.get("text", ""), _TITLE_LETTERS, break_long_words=False)
        )
    return found


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind == "b":
        return ["yes" if cell else "no" for cell in column]
    return tables.figures(column) if column.dtype.kind in "fi" else list(map(str, column))
