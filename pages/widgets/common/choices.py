"""A choice among things that another tab may rename or delete at any time."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from pages.widgets.common import frame
from pages.widgets.common.text import escaped


def by_id(
    label: str,
    labels: Mapping[str, str],
    chosen: str | None,
    choose: Callable[[str], None],
    about: str,
    *,
    spread: bool = False,
) -> None:
    """A box that shows the `chosen` id, and calls `choose` with the id that the user picks.

    The caller holds the choice. Streamlit would hold it by its label, and fall back to the first
    option once that label was gone. If `chosen` is not among `labels`, the box is empty.

    Args:
        spread: show all the options side by side, and not in a list.
    """
    uses = Counter(labels.values())  # the browser sends back a label, so no two may be alike
    labels = {name: f"{text} ({name})" if uses[text] > 1 else text for name, text in labels.items()}
    # Each choice has a box of its own, so that a value which the browser sends late changes none.
    key = f"choice:{label}:{chosen}"
    st.session_state[f"choice:{label}"] = key

    def changed() -> None:
        picked: Any = st.session_state.get(key)
        # The browser can send the last box's value again, which would undo what was typed since.
        is_shown = st.session_state[f"choice:{label}"] == key
        if is_shown and picked in labels and picked != chosen:
            with frame.guarded():
                choose(picked)

    st.session_state[key] = chosen if chosen in labels else None
    options: dict[str, Any] = {"key": key, "on_change": changed}
    if spread:
        names = {name: escaped(text) for name, text in labels.items()}
        st.pills(
            label, list(labels), format_func=names.__getitem__, required=True, help=about, **options
        )
    else:
        st.selectbox(label, list(labels), format_func=labels.__getitem__, help=about, **options)
