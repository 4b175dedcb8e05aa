"""Lists of what is kept on disk, runs and models alike: ticking, naming and deleting."""

import contextlib
import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import counted, escaped
from rdd_core.workflow import catalogue, saved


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
        key=f"{key}:{cache.token(folders)}",  # a tick must not pass to a folder that moves up
        on_select="rerun",
        selection_default={"selection": {"rows": still or [0]}},
    )
    st.session_state[key] = [folders[row] for row in event["selection"]["rows"]]
    return st.session_state[key]


def name(folder: Path, width: Any = "stretch") -> None:
    """A box that renames the run or model."""
    now = saved.notes(folder).name
    key = f"name:{cache.token(folder, now)}"

    def rename() -> None:
        with frame.guarded():
            catalogue.rename(folder, st.session_state[key])

    st.text_input(
        "Name",
        now,
        saved.MAX_NAME,
        key=key,
        on_change=rename,
        placeholder="Unnamed",
        width=width,
        help="Type a name and press Enter. Links and commands go on using the id.",
    )


def delete(folders: Sequence[Path], noun: str) -> bool:
    """A button that asks, and then deletes the folders. Returns True once they are gone."""
    key, what = cache.token(folders), counted(len(folders), noun)
    about = "Remove from the disk. It asks first."
    with st.popover("Delete", disabled=not folders, help=about, key=f"delete:{key}"):
        st.markdown(f"Delete {what}? This cannot be undone.")
        for folder in folders[:10]:
            notes = saved.notes(folder)
            stars = f", with {counted(len(notes.stars), 'starred design')}" if notes.stars else ""
            st.caption(escaped(f"{notes.name or folder.name}{stars}"))
        about = "Files that you have downloaded are not touched."
        if not st.button(f"Yes, delete {what}", type="primary", key=f"yes:{key}", help=about):
            return False
    catalogue.delete(folders)
    return True


def unreadable(kind: str, noun: str) -> None:
    """Say why each folder that the list leaves out cannot be read, and offer to delete it."""
    for folder, fault in saved.unreadable(kind).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(escaped(fault))
            if delete([folder], noun):
                st.rerun()
