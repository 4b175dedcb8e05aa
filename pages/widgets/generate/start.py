"""The controls of the design to start from."""

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import cache
from pages.widgets.common.text import escaped
from pages.widgets.designs import picker
from rdd_core.domain import Domain
from rdd_core.reports.words import with_unit
from rdd_core.workflow.requests import StartChoice

_DISTANCES = (0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)  # times the distance that makes shapes distinct
_USUAL_DISTANCE = 4
_NOTES_SHOWN = 4


def edit(domain: Domain) -> None:
    """Set the tab's start from its controls."""
    key = state.key("start")
    start = _picked(domain, key)
    if start:
        start = start.model_copy(update=_settings(domain, start, key))
    elif own := state.current().request.brief.start:
        st.caption(escaped(f"The brief starts from {own.name}. Pick a design to replace it."))
    else:
        st.caption("Pick a design to get better ones that stay close to it.")
    state.amend(start=start)


def _picked(domain: Domain, key: str) -> StartChoice | None:
    """The design that was just picked; or else the tab's start, which may be from a link or run."""
    design = picker.one(domain, key)
    for warning in design.warnings if design else ():
        st.warning(escaped(warning))
    for note in design.notes[-_NOTES_SHOWN:] if design else ():
        st.caption(escaped(note))
    now = cache.token(design)
    before = st.session_state.get(f"{key}:picked", cache.token(None))
    st.session_state[f"{key}:picked"] = now
    if now == before:
        return state.current().request.start
    return StartChoice.of(design) if design else None


def _settings(domain: Domain, start: StartChoice, key: str) -> dict[str, object]:
    chosen = start.distance or domain.distinct * _USUAL_DISTANCE
    distance = st.select_slider(
        escaped(with_unit("How far results may stray", domain.distance.unit)),
        sorted({chosen, *(domain.distinct * times for times in _DISTANCES)}),
        chosen,
        format_func="{:.3g}".format,
        key=f"{key}:distance",
        help=escaped(f"{domain.distance.label}. Shapes over {domain.distinct:g} apart differ."),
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
    return {"distance": distance, "hold": hold, "lock": tuple(lock)}
