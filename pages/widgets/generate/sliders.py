"""The controls of sampling that are the same for every domain. The address holds their values."""

from typing import Any

import streamlit as st

from pages.widgets.common import counts

IN_LINK = "query-params"
LINKED: dict[str, Any] = {"bind": IN_LINK, "persist_state": "session"}

_TEMPERATURES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)


def show() -> dict[str, Any]:
    """Draw the controls, and return their values as arguments of `workflow.generate`."""
    candidates = st.slider(
        "Candidates per step, M",
        1,
        64,
        10,
        key="candidates",
        help="A design is formed from noise in small steps. At each, M candidates are drawn and "
        "scored against the brief, and one is kept. 1 is no guidance at all. More gives better "
        "designs, and takes longer in proportion.",
        **LINKED,
    )
    temperature = st.select_slider(
        "Temperature, α",
        _TEMPERATURES,
        format_func="{:g}".format,
        key="temperature",
        help="How strictly the best of the M candidates is kept. 0 always takes the best. Higher "
        "lets worse ones through, for more variety and a lower reward; 10 is nearly unguided. "
        "Its unit is the spread of the objective in the training data.",
        **LINKED,
    )
    left, right = st.columns(2)
    with left:
        about = "How many to generate. The wait grows in proportion."
        count = counts.box("Designs", 1, 5000, 200, about, step=50, key="count", bind=IN_LINK)
    with right:
        seed = counts.seed("seed", bind=IN_LINK)
    return {"candidates": candidates, "temperature": temperature, "count": count, "seed": seed}
