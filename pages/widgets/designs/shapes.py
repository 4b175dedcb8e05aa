"""Uploaded geometry: what was made of each file, and the controls that overrule it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from pages.widgets.common import cache, fields, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import drawings
from rdd_core.formats.files import Upload
from rdd_core.formats.numbers import format_number
from rdd_core.problems.problem import Problem
from rdd_core.views import Designs, Shape, ShapeReader


def with_shapes(
    problem: Problem, designs: Designs | None, files: Sequence[Upload]
) -> Designs | None:
    """The designs, and after them the shape in each file that can be read, which gets a card."""
    reader = problem.domain.views().shape_reader
    shapes = [shape for file in files if reader and (shape := _card(problem, reader, file))]
    if not shapes:
        return designs
    none = Designs([], np.empty((0, len(problem.domain.parameters))))
    return replace(designs or none, shapes=shapes)


def headline(problem: Problem, designs: Designs) -> None:
    """How the shapes compare with each other, and with any designs."""
    made = cache.token("headline", problem.brief, designs)
    with frame.guarded(), st.spinner("Comparing the files", show_time=True):
        views = problem.domain.views()
        if text := cache.remembered(made, partial(views.headline, designs, problem.brief)):
            st.info(escaped(text))


def _card(problem: Problem, reader: ShapeReader, file: Upload) -> Shape | None:
    key, shape = f"shape:{cache.token(file.name, file.data)}", None
    with st.expander(f"How {escaped(file.name)} was read", expanded=True):
        with frame.guarded(), st.spinner("Reading the file"):
            options = _overruled(reader, key)
            made = cache.token(key, problem.brief, options)
            shape = cache.remembered(made, partial(reader.read, file, problem.brief, options))
            picture, notes = st.columns([3, 2], vertical_alignment="center")
            with picture:
                figure = cache.remembered(f"{made}:picture", partial(reader.picture, shape))
                drawings.show(figure, f"{key}:picture")
            notes.markdown("\n".join(f"- {escaped(note)}" for note in shape.notes))
        _controls(reader, key, shape)
    return shape


def _overruled(reader: ShapeReader, key: str) -> dict[str, float | str]:
    """What stands in the controls. They are drawn later, as they show what the reading found."""
    typed = {name: st.session_state.get(f"{key}:{name}", "") for name in reader.fields}
    words = {name: st.session_state.get(f"{key}:{name}") for name in reader.choices}
    return {**fields.read(reader.fields, typed), **{k: word for k, word in words.items() if word}}


def _controls(reader: ShapeReader, key: str, shape: Shape | None) -> None:
    """Each is empty until it overrules, and meanwhile shows in grey what is in use."""
    used = shape.options if shape else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, field in reader.fields.items():
            in_use = format_number(float(used[name])) if name in used else "Not set"
            with st.container(width=140):
                fields.box(field, f"{key}:{name}", hint=in_use)
        for name, (label, words) in reader.choices.items():
            st.selectbox(
                label,
                words,
                None,
                key=f"{key}:{name}",
                placeholder=str(used.get(name, "Not set")),
                persist_state="session",
                help="Choose to overrule what was inferred from the file.",
                width=120,
            )
