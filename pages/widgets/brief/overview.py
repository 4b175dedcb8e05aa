"""The tab's request in words: its brief, trial targets and start, on every page that uses it."""

from collections.abc import Mapping

import streamlit as st

from pages.widgets.brief import sidebar, state
from pages.widgets.common import cache
from pages.widgets.common.text import escaped
from rdd_core.domain import Domain
from rdd_core.fields import Field, Metric
from rdd_core.formats.numbers import STATED_DIGITS, format_number, format_quantity
from rdd_core.problems.problem import Problem
from rdd_core.reports.words import aim, limit_words, summary, targets
from rdd_core.workflow.requests import Request, StartChoice, Trial


def current_problem() -> Problem:
    """Draw the choice of brief and all that it asks in the sidebar, and return its problem."""
    request = sidebar.choose()
    with st.sidebar:
        changes(request)
        problem = problem_of(request)
        st.caption(escaped(summary(problem)))
        in_full(problem)
    return problem


def problem_of(request: Request) -> Problem:
    """The request's problem. Holding a start's duty asks the solver, so it is done once."""
    return cache.remembered(cache.token("problem", request), request.problem)


def changes(request: Request, *, fixed: bool = False) -> None:
    """The trial targets and the start; unless they are `fixed`, each with a button to clear it."""
    described = {}
    if request.trial:
        described["trial"] = "Trial targets", _trial_words(request, request.trial)
    if request.start:
        described["start"] = "Start", _start_words(request.domain(), request.start)
    elif own := request.brief.start:
        within = format_quantity(own.distance, request.domain().distance.unit, 3)
        described["start"] = "Start", f"{own.name}; within {within}. {own.note}"
    lines = st.container(gap=None)  # drawn even if empty, so that what follows keeps its place
    for part, (title, words) in described.items():
        line = lines.container(horizontal=True, wrap=False, vertical_alignment="center")
        line.markdown(f":small[**{title}:** {escaped(words)}]", width="stretch")
        if not fixed:
            about = "Go on without this. The rest stays as it is."
            line.button("Clear", f"clear:{part}", help=about, on_click=state.clear, args=(part,))


def in_full(problem: Problem, *, is_open: bool = False) -> None:
    """Every aim, setting, point, limit and lock that is in force."""
    brief, rules = problem.brief, problem.domain.rules
    sections = {"Aim": [aim(problem)], "Targets": targets(problem)}
    sections["Settings"] = _stated(brief.settings, rules.setting_fields)
    sections["Operating points"] = [
        f"{point.name}: {', '.join(_stated(point.conditions, rules.point_fields))}"
        for point in brief.points
    ]
    sections["Limits"] = [limit_words(problem, each) for each in (*brief.limits, *rules.validity)]
    sections["Locked"] = _stated(brief.locked, {})
    with st.expander("All that is asked", is_open):
        for title, entries in sections.items():
            if entries:
                st.caption("  \n".join([f"**{escaped(title)}**", *map(escaped, entries)]))


def _trial_words(request: Request, trial: Trial) -> str:
    domain, own = request.domain(), request.brief.targets
    known: dict[str, Field | Metric] = {**domain.metrics, **domain.rules.target_fields}
    words = []
    for name, stated in zip(trial.targets, _stated(trial.targets, known), strict=True):
        if name in own:
            stated += f", in place of the brief's {format_number(own[name], STATED_DIGITS)}"
        words.append(stated)
    words += [f"without the brief's target on {name}" for name in trial.dropped]
    if trial.point is not None:
        point = ", ".join(_stated(trial.point, domain.rules.point_fields))
        words.append(f"at {point}, in place of the brief's points and the limits that name them")
    if trial.alone:
        words.append("with the brief's objective and its own limits set aside")
    return "; ".join(words) + "."


def _start_words(domain: Domain, start: StartChoice) -> str:
    words = [start.name]
    if start.own_size:
        words.append("at its own size, with the brief's targets set aside")
    words += _stated(start.conditions, domain.rules.start_fields)
    if start.distance:
        words.append(f"within {format_quantity(start.distance, domain.distance.unit, 3)}")
    if start.hold:
        words.append("its size and duty are held where the brief leaves them open")
    if start.lock:
        words.append(f"with its {', '.join(start.lock)} locked")
    return " ".join([f"{'; '.join(words)}.", *start.warnings])


def _stated(values: Mapping[str, float | str], known: Mapping[str, Field | Metric]) -> list[str]:
    words = []
    for name, value in values.items():
        field = known.get(name, Field(name))
        text = (
            value if isinstance(value, str) else format_quantity(value, field.unit, STATED_DIGITS)
        )
        words.append(f"{field.label} {text}")
    return words
