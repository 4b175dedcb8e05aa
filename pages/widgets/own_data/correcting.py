"""Correcting and removing the results in the user's data."""

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address, cache, counts, fields
from pages.widgets.common.text import escaped
from rdd_core.formats.cells import read_number
from rdd_core.workflow import columns, data, data_sets
from rdd_core.workflow.data_sets import Results
from rdd_core.workflow.requests import Request

_ROWS_SHOWN = 2000


def show(request: Request) -> None:
    domain = request.domain()
    if not domain.own_data.outputs:
        st.info("Load data with a measured column first, or choose its brief in the sidebar.")
        return
    if done := st.session_state.get(f"corrected:{domain.name}"):
        st.success(escaped(done))
    key = cache.token("results", domain.name, columns.import_notes(request.brief))
    results = cache.remembered(key, lambda: data_sets.results(request.brief))
    table = results.designs.join(results.values).join(results.remarks, suffixes=("", " "))
    odd = table.index[results.remarks != ""]
    st.caption(
        "Rows are counted from the first design, and not as the file's lines. Those that failed or "
        "have a value left out come first, and then the newest."
    )
    order = odd[::-1].append(table.index.difference(odd)[::-1])
    st.dataframe(table.loc[order[:_ROWS_SHOWN]], height=290, placeholder="")
    _edit(request, results, int(order[0]))


def _edit(request: Request, results: Results, first: int) -> None:
    """Draw the boxes for one row's results, and act on its buttons."""
    name, typed = request.brief.domain, {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "The row to put right, by its number in the table above."
        row = counts.box("Row", 1, len(results.values), first, about, width=120, key=f"row:{name}")
        for output, value in results.values.loc[row].items():
            typed[output] = st.text_input(
                escaped(output),
                fields.as_text(value) if results.values.notna().at[row, output] else "",
                key=f"result:{name}:{row}:{output}",
                placeholder="No result",
                width=160,
                help="The true value. It is used as you type it, however odd it looks.",
            )
        about = "Makes a new version of the data. The old one and its runs are kept."
        saving = st.button("Save the correction", type="primary", help=about)
        removing = st.button("Remove the row", help=about)
    if removing:
        brief = data.correct_results(request.brief, remove=[row])
    elif saving:
        values = {n: read_number(text, n) if text.strip() else None for n, text in typed.items()}
        brief = data.correct_results(request.brief, {row: values})
    else:
        return
    notes = columns.import_notes(brief)
    st.session_state[f"corrected:{brief.domain}"] = " ".join(
        notes[-1 if removing else -len(typed) :]
    )
    state.replace(request.changed(brief=brief))
    address.close_run()
    st.rerun()
