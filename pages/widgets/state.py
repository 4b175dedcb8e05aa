"""What one browser tab has chosen: its brief, and the designs that it has kept."""

import tomllib

import streamlit as st
from numpy.typing import NDArray

from pages.widgets.text import escaped
from rdd_core import brief as briefs
from rdd_core.brief import Brief
from rdd_core.domain import Domain
from rdd_core.plots.words import summary
from rdd_core.problems.briefing import as_problem
from rdd_core.problems.problem import Problem
from rdd_core.results import comparing
from rdd_core.runtime import storage
from rdd_core.table import store

OWN = "(own)"


def choose_brief() -> Brief:
    """The sidebar's choice among the presets, the user's stored data and the tab's own brief."""
    offered = _offered()
    if "own_brief" in st.session_state:
        offered[OWN] = st.session_state["own_brief"]
    if "next_brief" in st.session_state:
        st.session_state["brief"] = st.session_state.pop("next_brief")
    if st.session_state.get("brief") not in offered:
        settings = tomllib.loads((storage.ROOT / "assets" / "app.toml").read_text("utf-8"))
        st.session_state["brief"] = settings["opening_brief"]
    labels = {
        key: f"{each.name or 'Unnamed'} ({each.domain}{', yours' if key == OWN else ''})"
        for key, each in offered.items()
    }
    choice = st.sidebar.selectbox(
        "Brief",
        list(offered),
        format_func=labels.__getitem__,
        key="brief",
        persist_state="session",
        on_change=lambda: st.session_state.pop("amended_brief", None),
        help="What to design: operating points, objective and limits. Edit it on the Brief page.",
    )
    return offered[choice]


def adopt(brief: Brief) -> None:
    """Make this the tab's brief, from the next time that the choice is drawn."""
    problem = as_problem(brief)
    for name, preset in _offered().items():
        if preset.name == brief.name and comparing.same_task(
            as_problem(preset).brief.content(), problem
        ):
            st.session_state["next_brief"] = name
            break
    else:
        st.session_state.update(own_brief=brief, next_brief=OWN)
    st.session_state.pop("amended_brief", None)


def amend(brief: Brief) -> None:
    """Tell the other pages of the brief as Generate has it, with its targets and its start."""
    st.session_state["amended_brief"] = brief


def current_problem() -> Problem:
    """The choice of brief, and the problem as Generate last posed it."""
    chosen = choose_brief()
    problem = as_problem(st.session_state.get("amended_brief", chosen))
    st.sidebar.caption(escaped(summary(problem)))
    return problem


def _offered() -> dict[str, Brief]:
    presets = {name: briefs.load(name) for name in briefs.presets()}
    return dict(sorted(presets.items(), key=lambda item: item[1].domain)) | store.remembered()


def kept(domain: Domain) -> dict[str, NDArray]:
    """The parameters of the designs taken from runs, by name."""
    return st.session_state.setdefault(f"kept:{domain.name}", {})
