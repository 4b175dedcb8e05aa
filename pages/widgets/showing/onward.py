"""Taking designs from a run to the Compare page, or back to the sliders as a start."""

import numpy as np
import streamlit as st

from pages.widgets.asking import aims, picker
from pages.widgets.shell import link, state
from pages.widgets.showing import drawings
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.views import Designs

MOST_COMPARED = drawings.MOST - 1


def compare(domain: Domain, designs: Designs, brief: Brief | None = None) -> None:
    """The designs join those being compared already: under `brief`, or else the tab's own."""

    def go() -> None:
        key = f"compare:{domain.name}:kept"
        names = [*st.session_state.get(key, []), *_set_aside(domain, designs, MOST_COMPARED)]
        st.session_state[key] = list(dict.fromkeys(names))[-MOST_COMPARED:]
        if brief:
            state.adopt(brief)
        link.leave_for("pages/compare.py")

    about = f"Inspect these in depth, beside any others: the first {MOST_COMPARED} of them."
    st.button("Compare", on_click=go, help=about)


def start_from(domain: Domain, designs: Designs, label: str) -> None:
    def choose() -> None:
        picker.preselect_kept(aims.start_key(domain), _set_aside(domain, designs, 1)[0])
        st.session_state["start_open"] = True
        link.close_run()
        st.rerun()  # the whole page, from within a fragment

    about = "Generate designs that stay close to this one."
    st.button(label, on_click=choose, key="start_from", help=about)


def _set_aside(domain: Domain, designs: Designs, most: int) -> list[str]:
    aside, names = state.set_aside(domain), []
    for name, parameters in zip(designs.names[:most], designs.parameters, strict=False):
        while name in aside and not np.array_equal(aside[name], parameters):
            name += "′"  # verification has since given the rank to another design
        aside[name] = parameters
        names.append(name)
    return names
