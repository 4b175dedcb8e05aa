"""Buttons that take designs to the Compare page, or back to the sliders as a start."""

import numpy as np
import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import address
from pages.widgets.designs import drawings, picker
from rdd_core.domain import Domain
from rdd_core.views import Designs
from rdd_core.workflow.requests import Request, StartChoice

MOST_COMPARED = drawings.MOST - 1  # one colour is left for the reference


def compare(
    domain: Domain, designs: Designs, request: Request | None = None, *, disabled: bool = False
) -> None:
    """The designs join those being compared already: under `request`, or else the tab's own."""

    def go() -> None:
        key = f"compare:{domain.name}:kept"
        names = [*st.session_state.get(key, []), *_set_aside(domain, designs, MOST_COMPARED)]
        st.session_state[key] = list(dict.fromkeys(names))[-MOST_COMPARED:]
        if request:
            state.replace(request)
            address.close_run()
        address.leave_for("pages/compare.py")

    about = f"Inspect these in depth, beside any others: the first {MOST_COMPARED} of them."
    st.button("Compare", on_click=go, key="compare", disabled=disabled, help=about)


def start_from(domain: Domain, designs: Designs, label: str) -> None:
    """The first of the designs becomes the tab's start. Its brief and trial targets stay."""

    def choose() -> None:
        _set_aside(domain, designs, 1)
        state.replace(state.current().request.changed(start=StartChoice.of(designs)))
        st.session_state["start_open"] = True
        address.close_run()
        st.rerun()  # the whole page, from within a fragment

    about = "Generate designs that stay close to this one."
    st.button(label, on_click=choose, key="start_from", help=about)


def _set_aside(domain: Domain, designs: Designs, most: int) -> list[str]:
    """Offer the first designs in the pickers from now on, and return their names there."""
    aside, names = picker.set_aside(domain), []
    for name, parameters in zip(designs.names[:most], designs.parameters, strict=False):
        while name in aside and not np.array_equal(aside[name], parameters):
            name += "′"  # verification has since given the rank to another design
        aside[name] = parameters
        names.append(name)
    return names
