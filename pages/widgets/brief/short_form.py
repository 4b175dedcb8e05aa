"""A domain's short form, with the brief's aim and name."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.brief import metrics
from pages.widgets.common import fields
from pages.widgets.common.text import escaped
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, complete_brief
from rdd_core.domain.form import Choice, Form
from rdd_core.fields import Field

_BOX_WIDTH = 132  # [px]; six boxes fit in a row at a window of 1280


def edited(domain: Domain, form: Form, brief: Brief, key: str) -> Brief:
    """Draw the form, and return its brief. InputError is raised only once all is drawn."""
    complete = partial(complete_brief, domain)
    before, readers = form.read(brief, complete), {}
    for heading, questions in form.groups.items():
        with _group(heading):
            for question in questions:
                hint = question.hint(brief, complete)
                for name, box in question.boxes.items():
                    readers[name] = _draw(box, f"{key}:form:{name}", before[name], hint)
    with _group("Aim"):
        objectives = _objectives(domain, brief, key)
        name = st.text_input(
            "Name",
            brief.name,
            80,
            key=f"{key}:name",
            persist_state="session",
            width=280,
            help="Shown on its runs.",
        )
    aimed = brief.changed(objectives=objectives) if objectives else brief
    changed = form.write(aimed, {box: read() for box, read in readers.items()}, complete)
    if changed == brief:
        return brief.changed(name=name)
    # A first target would lift a default objective. And the description is of the old brief.
    goals = changed.objectives or complete(brief).objectives
    return changed.changed(name=name, objectives=goals, description="")


def _group(heading: str) -> DeltaGenerator:
    group = st.container(gap="xxsmall")
    group.markdown(f"**{escaped(heading)}**")
    return group.container(horizontal=True, vertical_alignment="bottom")


def _draw(
    box: Field | Choice, key: str, value: float | str | None, hint: str
) -> Callable[[], float | str | None]:
    """Draw one box, and return what reads its answer."""
    if isinstance(box, Choice):
        labels = dict(box.options)
        labels.setdefault(str(value), str(value))  # a file may name any word, and is told of it
        word = _pick(box.label, labels, str(value), key, box.help, 160)
        return lambda: word
    number = None if value is None else float(value)
    if fields.is_switch(box):
        with st.container(width="content", height=40, border=False, vertical_alignment="center"):
            text = fields.switch(box, key, number)
    else:
        with st.container(width=_BOX_WIDTH):
            text = fields.box(box, key, number, hint)
    return lambda: fields.read({key: box}, {key: text}).get(key)


def _objectives(domain: Domain, brief: Brief, key: str) -> list[dict[str, str]]:
    """Draw the aim, and return the objectives if the user has changed it."""
    goals = brief.objectives or complete_brief(domain, brief).objectives
    if len(goals) != 1:
        aim = f"has {len(goals)} objectives" if goals else "only aims at its targets"
        st.caption(f"This brief {aim}. The full tables can change that.", width=400)
        return []
    (before,) = goals
    name, at = metrics.placed(domain, before.metric)
    known = metrics.labels(domain)
    labels = {each: known[each] for each in domain.metrics}
    labels.setdefault(before.metric, f"{known.get(name, name)}{at and f' at {at}'}")
    about = "Whether less or more of it is better."
    goal = _pick("Goal", metrics.GOALS, before.goal, f"{key}:goal", about, _BOX_WIDTH)
    about = "What the search improves. Type to search the list."
    metric = _pick("Of what", labels, before.metric, f"{key}:aim", about, 340)
    is_same = (goal, metric) == (before.goal, before.metric)
    return [] if is_same else [{"metric": metric, "goal": goal}]


def _pick(label: str, labels: dict[str, str], first: str, key: str, about: str, width: int) -> str:
    return st.selectbox(
        escaped(label),
        list(labels),
        list(labels).index(first),
        labels.__getitem__,
        key=key,
        persist_state="session",
        width=width,
        help=escaped(about),
    )
