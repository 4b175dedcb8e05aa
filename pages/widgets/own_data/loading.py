"""From uploaded files and a choice of columns to a brief on the user's own data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import cache, fields
from pages.widgets.common.text import escaped
from pages.widgets.generate import controls
from rdd_core.fields import Field
from rdd_core.formats.files import Upload
from rdd_core.workflow import columns, data, data_sets
from rdd_core.workflow.columns import TABLE, Table
from rdd_core.workflow.requests import Request

_ROWS_SHOWN = 100
_GOALS = {"minimize": "Minimise", "maximize": "Maximise"}


def show() -> None:
    kind = st.radio(
        "The files hold",
        columns.KINDS,
        format_func=lambda name: "A table of designs" if name == TABLE else f"{name.title()}s",
        horizontal=True,
        help="A table has a design in each row, and at least one measured column.",
    )
    uploads, values = _files(kind)
    if not uploads:
        return
    key = cache.token("own", kind, *(p for u in [*uploads, *values] for p in (u.name, u.data)))
    with st.spinner("Reading"):
        table = cache.remembered(
            key, lambda: data.preview(kind, uploads, values[0] if values else None)
        )
    st.caption(escaped(" ".join([f"Read {len(table.frame):,} rows.", *table.notes])))
    if len(table.frame.columns):
        shown = table.frame.head(_ROWS_SHOWN)
        mixed = [name for name, kind in shown.dtypes.items() if kind.kind == "O"]
        st.dataframe(shown.astype(dict.fromkeys(mixed, "string")), height=180)
    choices = _roles(uploads, table, kind, key)
    ready = kind != TABLE or bool(choices.keys() & _GOALS)
    if ready and kind == TABLE:
        choices |= _findings(uploads, choices, key)
    about = "Learns from the data, which takes seconds, and makes this the brief of every page."
    if st.button("Use it and generate", type="primary", disabled=not ready, help=about):
        brief = data.from_data(uploads, domain=kind, values=values or None, **choices)
        request = Request(brief=brief)
        controls.diffusion_models(request.domain())
        state.generate(request)


def _files(kind: str) -> tuple[list[Upload], list[Upload]]:
    """The designs, and any table of values measured on them."""
    given: tuple[list[Any], list[Any]]
    if kind == TABLE:
        given = [st.file_uploader("Your table", help="CSV, Excel, Parquet or npy.")], []
    else:
        left, right = st.columns(2)
        about = "Design files, a zip of them, or a table with a design in each row."
        designs = left.file_uploader("Your designs", accept_multiple_files=True, help=about)
        about = "A table with a column of file names, and your measured or computed values."
        given = list(designs), [right.file_uploader("Their values, if you have any", help=about)]
    uploads, values = ([Upload(f.name, f.getvalue()) for f in files if f] for files in given)
    return uploads, values


def _roles(uploads: list[Upload], table: Table, kind: str, key: str) -> dict[str, Any]:
    """Draw the choice of each column's role, and return it as arguments of `from_data`."""
    frame = table.frame
    kinds = cache.remembered(f"{key}:kinds", lambda: columns.kinds(frame))
    worded, unfit = kinds.worded, kinds.unfit
    measured = [name for name in frame if name not in worded or name in kinds.numeric]
    if not measured and kind != TABLE:
        return {}
    left, middle, right = st.columns([2, 1, 3], vertical_alignment="bottom")
    objective = left.selectbox(
        "Objective",
        measured,
        None,
        key=f"{key}:objective",
        placeholder="Choose a column" if kind == TABLE else "The built-in physics",
        help="The measured column to improve. Add more, or trade two, on the Brief page.",
    )
    goal = middle.selectbox(
        "Goal",
        _GOALS,
        format_func=_GOALS.__getitem__,
        key=f"{key}:goal",
        help="Whether a lower or a higher value of the objective is better.",
    )
    outputs = right.multiselect(
        "Other outputs",
        [name for name in measured if name != objective],
        key=f"{key}:outputs",
        placeholder="None",
        help="Other measured columns, which follow from a design and cannot be set.",
    )
    results = [objective, *outputs] if objective else outputs
    choices: dict[str, Any] = {"outputs": outputs} | ({goal: [objective]} if objective else {})
    design: list[str] = []
    if kind == TABLE and objective:
        choices |= _design(frame, results, worded, unfit, key)
        design, worded = choices["design"], [*worded, *choices["categories"]]
        if codes := choices["categories"]:  # as they are spelled: 1.10 is not 1.1
            read = partial(data.preview, kind, uploads, categories=codes)
            table = cache.remembered(cache.token(key, codes), read)
    left, right = st.columns(2)
    with left:
        limited = [name for name in [*results, *design] if name not in worded]
        choices["require"] = _limits(frame, limited, key) if limited else []
        choices["require"] += _formula_limits(key) if design else []
    with right:
        choices["locked"] = _fixed(table, design, worded, key) if design else {}
    return choices


def _design(
    frame: pd.DataFrame, results: list[str], worded: list[str], unfit: list[str], key: str
) -> dict[str, Any]:
    others = [name for name in frame if name not in results]
    left, right = st.columns([3, 1])
    design = left.multiselect(
        "Design columns",
        others,
        [name for name in others if name not in unfit],
        key=f"{key}:design:{cache.token(results)}",
        help="What you can choose. Ties between them, such as shares of a whole, are kept.",
    )
    if not design:
        st.info("Choose at least one design column.")
        st.stop()
    categories = right.multiselect(
        "Numbers that are codes",
        [name for name in design if name not in worded],
        key=f"{key}:categories",
        placeholder="None",
        help="These are categories, with no order and nothing between them.",
    )
    return {"design": design, "categories": categories}


def _limits(frame: pd.DataFrame, names: Sequence[str], key: str) -> list[str]:
    limits = []
    about = "Bounds on outputs or on design columns."
    for name in st.multiselect(
        "Limits on", names, key=f"{key}:limits", placeholder="None", help=about
    ):
        for place, sense, word in zip(st.columns(2), (">=", "<="), ("least", "most"), strict=True):
            with place:
                level = _number(f"{name} at {word}", frame[name], f"{key}:{sense}:{name}")
            if level is not None:
                limits.append(f"{name}{sense}{level}")
    return limits


def _formula_limits(key: str) -> list[str]:
    text = st.text_area(
        "Limits on sums and ratios",
        key=f"{key}:formulas",
        placeholder="water/(cement+slag) >= 0.3",
        height=68,
        help="One on each line: columns and numbers with + − * / and brackets, then <= or >=.",
    )
    return [line for line in text.splitlines() if line.strip()]


def _findings(uploads: list[Upload], choices: dict[str, Any], key: str) -> dict[str, Any]:
    """Say what is found in the chosen columns, and draw the choices that overrule it."""
    outputs = [*choices.get("minimize", ()), *choices.get("maximize", ()), *choices["outputs"]]
    roles = outputs, choices["design"], choices["categories"]
    notes, ties = cache.remembered(cache.token(key, roles), lambda: data.findings(uploads, *roles))
    overruled: dict[str, Any] = {}
    if doubted := [note for note in notes if data_sets.is_warning(note)]:
        st.warning(escaped(" ".join(doubted)))
        overruled["keep"] = st.multiselect(
            "Keep the odd values of",
            [name for name in [*outputs, *choices["design"]] if f" {name} = " in " ".join(doubted)],
            key=f"{key}:keep",
            placeholder="None",
            help="Choose a column if its values are all true, however odd they look.",
        )
    if ties:
        lines = ["These columns are tied in your data:", *(f"- {escaped(tie)}" for tie in ties)]
        st.info("\n".join(lines))
        about = "Designs then keep them too. Each is a limit, which the Brief page can change."
        overruled["ties"] = st.toggle("Keep the ties", True, key=f"{key}:ties", help=about)
    with st.expander("How the table is read"):
        st.markdown("\n".join(f"- {escaped(note)}" for note in notes))
    return overruled


def _fixed(table: Table, names: Sequence[str], worded: Sequence[str], key: str) -> dict[str, Any]:
    fixed: dict[str, Any] = {}
    about = "Design columns to hold at one value, such as a speed or an age."
    for name in st.multiselect("Fix", names, key=f"{key}:fixed", placeholder="None", help=about):
        cells, label = table.frame[name], f"{name} fixed at"
        if name in worded:
            labels = columns.categories(table, name)
            fixed[name] = st.selectbox(
                escaped(label), labels, key=f"{key}:as:{name}", help="Every design gets this value."
            )
        else:
            fixed[name] = _number(label, cells, f"{key}:at:{name}")
    return {name: value for name, value in fixed.items() if value is not None}


def _number(label: str, cells: pd.Series, key: str) -> float | None:
    low, high = columns.value_range(cells)
    about = f"In the column's own unit; the data has {low:g} to {high:g}. Leave it empty for none."
    return fields.number(Field(label, help=about), key)
