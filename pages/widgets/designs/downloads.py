"""Download buttons. A file is made when its button is pressed."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets.common import fields
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.formats.files import csv_bytes, safe_name, zipped
from rdd_core.views import Designs
from rdd_core.workflow.export import export_designs


def designs(domain: Domain, chosen: Designs) -> None:
    """The format, its options, and a button for one file or a zip of several."""
    exporters, count = domain.views().exporters, len(chosen.names)
    kind = st.selectbox(
        "Format",
        list(exporters),
        format_func=lambda name: exporters[name].label,
        key=f"format:{domain.name}",
        persist_state="session",
        width=250,
        help="One design comes as a file, and several as a zip.",
    )
    options = fields.options(exporters[kind].fields, f"export:{domain.name}:{kind}")

    def content() -> bytes:
        files = export_designs(domain.name, chosen, kind, options)
        return zipped(files) if count > 1 else next(iter(files.values()))

    single = safe_name(chosen.names[0]) + exporters[kind].suffix
    st.download_button(
        f"Download {count} designs (.zip)" if count > 1 else f"Download {escaped(single)}",
        content,
        f"{safe_name(f'{domain.name}-{kind}')}.zip" if count > 1 else single,
        "application/octet-stream",
        on_click="ignore",
        type="primary",
        key="download_designs",
        help="In the format and at the size chosen here.",
    )


def table(content: Callable[[], pd.DataFrame], name: str, label: str) -> None:
    st.download_button(
        label,
        lambda: csv_bytes(content()),
        f"{safe_name(name)}.csv",
        "text/csv",
        on_click="ignore",
        help="Every row and column, for a spreadsheet.",
    )


def brief(content: Brief, label: str) -> None:
    about = "A file to load on the Brief page, or to give to the commands."
    name = f"{safe_name(content.name or 'brief')}.toml"
    st.download_button(label, content.to_toml(), name, on_click="ignore", help=about)
