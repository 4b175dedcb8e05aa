"""Lists of what is kept on disk, runs and models alike: ticking, naming and deleting."""

import contextlib
import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.shell import frame, memo
from pages.widgets.shell.text import counted, escaped
from rdd_core.errors import InputError
from rdd_core.results import annotations
from rdd_core.results.record import read_record
from rdd_core.runtime import workspace
from rdd_core.workflow import catalogue


def saved_at(folder: Path) -> str:
    """When it was made, which its id tells; naming it changes the folder's own time."""
    with contextlib.suppress(ValueError):
        return f"{datetime.datetime.strptime(folder.name[:15], '%Y%m%d-%H%M%S'):%Y-%m-%d %H:%M}"
    return ""


def ticked(rows: Mapping[Path, Mapping[str, Any]], key: str) -> list[Path]:
    """A table with a row for each folder, and those that are ticked: at first, the first."""
    folders = list(rows)
    before = st.session_state.get(key, folders[:1])
    still = [index for index, folder in enumerate(folders) if folder in before]
    event = st.dataframe(
        pd.DataFrame(rows.values()),
        hide_index=True,
        placeholder="–",
        key=f"{key}:{memo.token(folders)}",  # a tick must not pass to a folder that moves up
        on_select="rerun",
        selection_default={"selection": {"rows": still or [0]}},
    )
    st.session_state[key] = [folders[row] for row in event["selection"]["rows"]]
    return st.session_state[key]


def name(folder: Path, width: Any = "stretch") -> None:
    now = annotations.read(folder).name
    key = f"name:{memo.token(folder, now)}"

    def rename() -> None:
        with frame.guarded():
            annotations.rename(folder, st.session_state[key])

    st.text_input(
        "Name",
        now,
        annotations.MAX_NAME,
        key=key,
        on_change=rename,
        placeholder="Unnamed",
        width=width,
        help="Type a name and press Enter. Links and commands go on using the id.",
    )


def delete(folders: Sequence[Path], noun: str) -> bool:
    """Ask first. True once they are gone."""
    key, what = memo.token(folders), counted(len(folders), noun)
    about = "Remove from the disk. It asks first."
    with st.popover("Delete", disabled=not folders, help=about, key=f"delete:{key}"):
        st.markdown(f"Delete {what}? This cannot be undone.")
        for folder in folders[:10]:
            notes = annotations.read(folder)
            stars = f", with {counted(len(notes.stars), 'starred design')}" * bool(notes.stars)
            st.caption(escaped(f"{notes.name or folder.name}{stars}"))
        about = "Files that you have downloaded are not touched."
        if not st.button(f"Yes, delete {what}", type="primary", key=f"yes:{key}", help=about):
            return False
    catalogue.delete(folders)
    return True


def unreadable(kind: str, noun: str) -> None:
    """Why each folder that the list leaves out cannot be read."""
    faults = {}
    for folder in workspace.folders(kind):
        try:
            read_record(folder) if kind == "runs" else workspace.record(kind, folder)
        except (InputError, OSError) as error:
            faults[folder] = error
    for folder, fault in faults.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(escaped(fault))
            if delete([folder], noun):
                st.rerun()
