"""A choice among things that another tab may rename or delete at any time."""

from collections.abc import Callable, Mapping

import streamlit as st

from pages.widgets.common import frame


def by_id(
    label: str,
    labels: Mapping[str, str],
    chosen: str | None,
    choose: Callable[[str], None],
    about: str,
) -> None:
    """A box that shows the `chosen` id, and calls `choose` with the id that the user picks.

    The caller holds the choice. Streamlit would hold it by its label, and fall back to the first
    option once that label was gone. If `chosen` is not among `labels`, the box is empty.
    """
    key = f"choice:{label}"

    def changed() -> None:
        if st.session_state[key] in labels:
            with frame.guarded():
                choose(st.session_state[key])

    st.session_state[key] = chosen if chosen in labels else None
    st.selectbox(
        label, list(labels), format_func=labels.__getitem__, key=key, on_change=changed, help=about
    )
