"""Download buttons, which act on what is on the screen.

Streamlit's own button serves what the last run of the page made, so it misses a value that was
typed just before the click. These are plain buttons: the click reaches the server with every
value, the file is made then, and a script fetches it through a hidden download button.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.common import fields, frame
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes, safe_name, zipped
from rdd_core.views import Designs, Exporter
from rdd_core.workflow.export import export_designs

_FETCH = """<script>
if (!window["ID"]) {
    window["ID"] = setInterval(() => {
        const button = document.querySelector(".st-key-ID button");
        if (button) {
            clearInterval(window["ID"]);
            button.click();
        }
    }, 50);
}
</script>"""


@dataclass(frozen=True)
class File:
    """A file for the browser. Its `id` tells the script that it is new."""

    name: str
    data: bytes
    id: str = field(default_factory=lambda: f"hidden-{secrets.token_hex(8)}")


def button(
    label: str,
    make: Callable[[], File],
    key: str,
    about: str,
    *,
    primary: bool = False,
    messages: DeltaGenerator | None = None,
) -> None:
    """A button that downloads what `make` gives. If that fails, `messages` gets the reason."""
    session = st.session_state

    def ask() -> None:
        session["download"] = key, None

    st.button(label, key=key, on_click=ask, type="primary" if primary else "secondary", help=about)
    asked, file = session.get("download", (None, None))
    if asked != key:
        return
    if not file:
        with frame.guarded(messages), (messages or st).spinner("Making the file"):
            file = make()
        session["download"] = (key, file) if file else (None, None)
    if file:  # it stays, since a rerun may come before the browser has fetched it
        with st.container(key=file.id):
            about = "The script presses this."
            st.download_button("Fetch", file.data, file.name, on_click="ignore", help=about)
            st.html(_FETCH.replace("ID", file.id), unsafe_allow_javascript=True)


def designs(
    domain: Domain, chosen: Designs, caution: str = "", *, is_plain: bool = False
) -> DeltaGenerator:
    """The format, its options, and a button for one file or a zip. Returns their row.

    Args:
        caution: how the designs fall short of their brief, if they do.
        is_plain: leave out the format's options, and use their defaults.
    """
    row, messages = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    exporters, count = domain.views().exporters, len(chosen.names)
    kind = row.selectbox(
        "Format",
        list(exporters),
        format_func=lambda name: exporters[name].label,
        key=f"format:{domain.name}",
        persist_state="session",
        width=220,
        label_visibility="collapsed" if is_plain else "visible",
        help="One design comes as a file, and several as a zip.",
    )
    exporter, size = exporters[kind], ""
    typed = dict.fromkeys(exporter.fields, "")
    if not is_plain:
        with row:
            typed = fields.boxes(exporter.fields, f"export:{domain.name}:{kind}")
    with frame.guarded(messages):
        size = _size(exporter, fields.read(exporter.fields, typed))

    def make() -> File:
        try:
            options = fields.read(exporter.fields, typed)
        except InputError:
            raise InputError("No file was made: correct that value first.") from None
        made = export_designs(domain.name, chosen, kind, options)
        files = {_stating(size, name, exporter.suffix): data for name, data in made.items()}
        if count == 1:
            return File(*files.popitem())
        return File(_stating(size, safe_name(f"{domain.name}-{kind}"), ".zip"), zipped(files))

    what = f"{count} designs (.zip)" if count > 1 else safe_name(chosen.names[0]) + exporter.suffix
    is_unsized = exporter.fields and not is_plain and not next(iter(typed.values()))
    stated = size or ("as designed" if is_unsized else "")
    label = escaped(f"Download {what}, {stated}" if stated else f"Download {what}")
    about = "In the format and at the size chosen here."
    with row:
        button(label, make, "download_designs", about, primary=True, messages=messages)
    if caution:
        messages.warning(escaped(f"Before you download: {caution}"))
    return row


def table(content: Callable[[], pd.DataFrame], name: str, label: str) -> None:
    about = "Every row and column, for a spreadsheet."
    file_name = f"{safe_name(name)}.csv"
    button(label, lambda: File(file_name, csv_bytes(content())), "download_table", about)


def brief(content: Callable[[], Brief], label: str, messages: DeltaGenerator | None = None) -> None:
    def make() -> File:
        made = content()
        return File(f"{safe_name(made.name or 'brief')}.toml", made.to_toml().encode())

    about = "The brief with any trial targets and start, to load on Brief or give to the commands."
    button(label, make, "download_brief", about, messages=messages)


def _size(exporter: Exporter, options: Mapping[str, float]) -> str:
    """Such as "chord 0.25 m": the exporter's first option, and any other that has been changed."""
    words = []
    for index, (name, option) in enumerate(exporter.fields.items()):
        if name in options and (index == 0 or options[name] != option.default):
            unit = option.unit if option.unit.isalpha() else ""  # a file's name takes no ° or /
            value = "" if fields.is_switch(option) and options[name] else f"{options[name]:.10g}"
            words.append(" ".join(f"{name} {value} {unit}".split()))
    return ", ".join(words)


def _stating(size: str, name: str, suffix: str) -> str:
    """The file's name with the size in it, such as rank-001-chord-0.25-m.dat."""
    words = size.replace(",", "").split()
    return "-".join([name.removesuffix(suffix), *words]) + suffix
