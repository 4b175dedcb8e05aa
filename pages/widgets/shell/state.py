"""What one browser tab has chosen: its brief, and the designs that it has set aside."""

import streamlit as st
from numpy.typing import NDArray

from pages.widgets.asking import choice
from pages.widgets.shell import link
from pages.widgets.shell.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.own_data import store
from rdd_core.problems.problem import Problem
from rdd_core.reports.words import summary
from rdd_core.results import comparing
from rdd_core.workflow.briefs import as_problem


def choose_brief() -> Brief:
    return choice.brief(store.remembered())


def adopt(brief: Brief) -> None:
    """Make this the tab's brief, under the name of a preset or of stored data if it is one."""
    problem = as_problem(brief)
    for name, known in {**choice.presets(), **store.remembered()}.items():
        alike = (known.name, known.domain) == (brief.name, brief.domain)
        if alike and comparing.same_task(as_problem(known).brief.content(), problem):
            choice.prefer(name, known)
            return
    choice.prefer(choice.OWN, brief)


def generate(brief: Brief) -> None:
    """Adopt the brief, and go to the sliders."""
    adopt(brief)
    link.close_run()
    st.switch_page("pages/generate.py")


def amend(brief: Brief) -> None:
    """Tell the other pages of the brief as Generate has it, with its targets and its start."""
    st.session_state["amended_brief"] = brief
    choice.publish(brief)


def current_problem() -> Problem:
    """The choice of brief, and the problem as Generate last posed it."""
    chosen = choose_brief()
    brief = st.session_state.get("amended_brief", chosen)
    choice.publish(brief)
    problem = as_problem(brief)
    st.sidebar.caption(escaped(summary(problem)))
    return problem


def set_aside(domain: Domain) -> dict[str, NDArray]:
    """The parameters of the designs taken from runs, by name."""
    return st.session_state.setdefault(f"aside:{domain.name}", {})
