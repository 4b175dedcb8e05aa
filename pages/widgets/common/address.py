"""The page's address, which holds enough to reopen what the tab shows.

Streamlit empties the address on a change of page, so the tab keeps these entries and writes them
back. The sliders add their own.

    run: the saved run or job that Generate shows. It stands for the next two.
    brief: a preset's name, or a whole brief, packed.
    changes: the trial targets and the start, packed.
    DOMAIN-model, reward-model: the ids of the chosen models.
"""

import base64
import zlib

import streamlit as st

from rdd_core.errors import InputError

RUN, BRIEF, CHANGES, MODEL = "run", "brief", "changes", "-model"

_PACKED = "~"
_MOST_BYTES = 1 << 21  # unpacked; over the limit of a brief, so that the brief's reader says so


def follow(path: str) -> None:
    """Carry the entries across a change of page. `path` is the page's, and empty for Generate."""
    session, query = st.session_state, st.query_params
    if page := session.pop("leaving_for", None):
        st.switch_page(page)
    if "path" not in session and not path and not query:
        session["path"] = path
        st.switch_page("pages/brief.py")  # a new tab begins with what is to be designed
    arrived, session["path"] = session.get("path") != path, path
    if arrived:
        session.pop("download", None)  # the last page's file
    if "address" not in session:
        linked = [name for name in query if name in (BRIEF, CHANGES) or name.endswith(MODEL)]
        session["address"] = {name: query[name] for name in linked}
    if not path:
        if arrived and RUN not in query and session.get("open_run"):
            query[RUN] = session["resumed_run"] = session["open_run"]
        session["open_run"] = query.get(RUN)
    _show()


def read(name: str) -> str | None:
    return _entries().get(name)


def write(name: str, value: str | None) -> None:
    """Set an entry, or remove it with None."""
    _entries()[name] = value
    _show()


def pack(text: str) -> str:
    """Text in a short form that an address can hold."""
    return _PACKED + base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def unpack(packed: str) -> bytes:
    """What `pack` was given. A link that is cut short raises InputError."""
    stream = zlib.decompressobj()
    try:
        data = base64.urlsafe_b64decode(packed.removeprefix(_PACKED) + "==")
        content = stream.decompress(data, _MOST_BYTES)
    except (ValueError, zlib.error):
        content = b""
    if not stream.eof:
        raise InputError("The link's brief is cut short, or is no preset of this RDD.")
    return content


def leave_for(page: str) -> None:
    """Go to a page from a fragment, where `st.switch_page` would leave its controls unset."""
    st.session_state["leaving_for"] = page
    st.rerun()


def open_run(run_id: str) -> None:
    """Go to a saved run, or to the job that is making it."""
    st.switch_page("pages/generate.py", query_params={RUN: run_id})


def close_run() -> None:
    """Have Generate show the sliders."""
    st.session_state["open_run"] = None
    st.query_params.pop(RUN, None)


def is_resumed(run_id: str) -> bool:
    """Whether Generate shows this run only because it did so last. It tells that once."""
    return st.session_state.pop("resumed_run", None) == run_id


def _entries() -> dict[str, str | None]:
    return st.session_state.setdefault("address", {})


def _show() -> None:
    query = st.query_params
    for name, value in _entries().items():
        if value is None or (RUN in query and name in (BRIEF, CHANGES)):
            query.pop(name, None)
        elif value != query.get(name):
            query[name] = value
