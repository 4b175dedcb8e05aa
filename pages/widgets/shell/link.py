"""The page's address, which holds enough to reopen what the tab shows.

That is `run=ID`, or `brief=` with a preset's name or a whole brief, packed. The sliders add their
own values.
"""

import base64
import tomllib
import zlib

import streamlit as st

from rdd_core.briefs.loading import MAX_BYTES, brief_from_toml, preset_names
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.runtime import storage

_PACKED = "~"


def opening_preset() -> str:
    return tomllib.loads((storage.ROOT / "assets" / "app.toml").read_text("utf-8"))["opening_brief"]


def follow(path: str) -> None:
    """Carry the brief and the open run across a change of page, which empties the address."""
    session, query = st.session_state, st.query_params
    if page := session.pop("leaving_for", None):
        st.switch_page(page)
    arrived, session["path"] = session.get("path") != path, path
    if "linked_brief" not in session:
        session["linked_brief"] = session["unread_brief"] = query.get("brief")
    if not path:
        if arrived and "run" not in query and session.get("open_run"):
            query["run"] = session["open_run"]
        session["open_run"] = query.get("run")
    _write()


def take_brief() -> str | Brief | None:
    """The preset's name or the brief that the tab was opened with. It is given once."""
    text = st.session_state.pop("unread_brief", None)
    if not text or text in preset_names():
        return text
    try:
        packed = base64.urlsafe_b64decode(text.removeprefix(_PACKED) + "==")
        content = zlib.decompressobj().decompress(packed, MAX_BYTES + 1)
    except (ValueError, zlib.error):
        raise InputError("The link's brief is cut short, or is no preset of this RDD.") from None
    return brief_from_toml(content, "The link's brief")


def keep_brief(brief: Brief, preset: str | None) -> None:
    if preset:
        text = None if preset == opening_preset() else preset
    else:
        packed = base64.urlsafe_b64encode(zlib.compress(brief.to_toml().encode(), 9))
        text = _PACKED + packed.decode().rstrip("=")
    st.session_state["linked_brief"] = text
    _write()


def leave_for(page: str) -> None:
    """`st.switch_page` for a fragment, from which that leaves the next page's controls unset."""
    st.session_state["leaving_for"] = page
    st.rerun()


def open_run(run_id: str) -> None:
    """Go to a saved run, or to the job that is making it."""
    st.switch_page("pages/generate.py", query_params={"run": run_id})


def close_run() -> None:
    st.session_state["open_run"] = None
    st.query_params.pop("run", None)


def _write() -> None:
    text = None if "run" in st.query_params else st.session_state.get("linked_brief")
    if not text:
        st.query_params.pop("brief", None)
    elif text != st.query_params.get("brief"):
        st.query_params["brief"] = text
