"""The controls of the design to start from."""

import numpy as np
import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import cache, fields
from pages.widgets.common.text import escaped
from pages.widgets.designs import picker
from rdd_core.domain import Domain
from rdd_core.reports.words import with_unit
from rdd_core.views import Designs
from rdd_core.workflow import requests
from rdd_core.workflow.requests import StartChoice

_DISTANCES = (0.125, 0.25, 0.375, 0.5, 0.75, 1, 1.5, 2, 3, 4)  # times the usual distance
_NOTES_SHOWN = 4


def edit(domain: Domain) -> None:
    """Set the tab's start from its controls."""
    key = state.key("start")
    design = picker.one(domain, key)
    start = _picked(design, domain, key)
    if start:
        start = start.model_copy(update=_settings(domain, start, key))
    elif own := state.current().request.brief.start:
        st.caption(escaped(f"The brief starts from {own.name}. Pick a design to replace it."))
    else:
        st.caption("Pick a design to get better ones that stay close to it.")
    if design and design.notes:
        st.caption(escaped(" ".join(design.notes[-_NOTES_SHOWN:])))
    state.amend(start=start)


def _picked(design: Designs | None, domain: Domain, key: str) -> StartChoice | None:
    """The design that was just picked; or else the tab's start, which may be from a link or run."""
    now = cache.token(design)
    before = st.session_state.get(f"{key}:picked", cache.token(None))
    st.session_state[f"{key}:picked"] = now
    if now == before:
        return state.current().request.start
    if not design:
        return None
    # A preset's size is only an example. A size that the user has asked for comes first.
    is_preset = state.current().request.brief in requests.presets().values()
    own_size = is_preset and bool(domain.rules.start_fields)
    return StartChoice.of(design).model_copy(update={"own_size": own_size})


def _settings(domain: Domain, start: StartChoice, key: str) -> dict[str, object]:
    conditions = _conditions(domain, start, key)
    usual = domain.usual_distance(np.array(start.parameters))
    chosen = start.distance or usual
    distance = st.select_slider(
        escaped(with_unit("How far results may stray", domain.distance.unit)),
        sorted({chosen, *(usual * times for times in _DISTANCES)}),
        chosen,
        format_func="{:.3g}".format,
        key=f"{key}:distance:{usual}",
        help=escaped(f"{domain.distance.label}. The usual is {usual:.3g}."),
    )
    hold = st.toggle(
        "Hold its size and duty",
        start.hold,
        key=f"{key}:hold",
        help="Keep what the design is for, so that the gain is like for like. The line under the "
        "page's title shows what is held. The brief and the trial targets still come first.",
    )
    lock = st.multiselect(
        "Lock parameters",
        domain.parameters,
        [name for name in start.lock if name in domain.parameters],
        key=f"{key}:lock",
        placeholder="None",
        help="These keep the starting design's values exactly.",
    )
    return {"distance": distance, "hold": hold, "lock": tuple(lock)} | conditions


def _conditions(domain: Domain, start: StartChoice, key: str) -> dict[str, object]:
    """What belongs to the start itself, in a domain where it has a size and a loading."""
    if not (offered := domain.rules.start_fields):
        return {}
    typed = fields.boxes(offered, f"{key}:at", start.conditions)
    own_size = st.toggle(
        "Keep its own size",
        start.own_size,
        key=f"{key}:own_size",
        help="On: the brief's own targets are set aside. Off: the start is stretched to them.",
    )
    chosen = {n: v for n, v in fields.read(offered, typed).items() if v != offered[n].default}
    return {"conditions": chosen, "own_size": own_size}
