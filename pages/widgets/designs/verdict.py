"""Any designs under a brief, side by side: their verdicts, figures and margins."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped
from rdd_core.problems.problem import Problem
from rdd_core.reports import tables
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow import saved, verdicts

_BROKEN = "background-color: rgba(213, 94, 0, 0.25)"
_THUMBNAIL_NOTES = {"no": " (breaks a limit)", "not confirmed": " (not confirmed)"}


def estimated(problem: Problem, designs: Designs) -> Run:
    """The designs' figures by the domain's final solver, for plots that compare like with like."""
    key = cache.token("estimated", problem.brief, designs)
    return cache.remembered(key, lambda: verdicts.estimate(problem, designs))


def known(problem: Problem, designs: Designs) -> Run:
    """The designs by the best solver that has measured each so far."""
    return verdicts.with_findings(estimated(problem, designs))


def verified(problem: Problem, designs: Designs) -> Run:
    """The designs by the verifier, under a progress bar. Saved runs get its verdicts too."""
    before = known(problem, designs)
    with frame.progress() as report:
        run = verdicts.verify_all(before, report)
    if run is not before:
        saved.share_verdicts(problem)
    return run


def marked(names: Iterable[str], words: Iterable[str]) -> list[str]:
    """Names for thumbnails, with a note on each design whose verdict is not "yes"."""
    return [name + _THUMBNAIL_NOTES.get(word, "") for name, word in zip(names, words, strict=True)]


def shortfalls(names: Sequence[str], rows: pd.DataFrame) -> str:
    """A sentence on each of the named designs that is not sure to meet its brief."""
    sentences = []
    for name, row in zip(names, rows.itertuples(), strict=False):
        if not row.feasible:
            sentences.append(f"{name} misses the brief: {row.unmet or 'it has no objective'}.")
        elif row.verification not in ("", VERIFIED):
            sentences.append(f"{name} could not be verified: {row.verification.rstrip('.')}.")
    return " ".join(sentences)


def side_by_side(judged: Run, chosen: Designs, with_reference: bool) -> None:
    """Tables with a column for each design. The reference, if there is one, is the last."""
    for warning in chosen.warnings:
        st.warning(escaped(warning))
    figures, margins = tables.side_by_side(judged, with_reference)
    names = list(chosen.names)
    left, right = st.columns(2) if len(names) < 3 else (st.container(), st.container())
    with left:
        _by_design(figures, names, "Figure", lambda cell: cell in _THUMBNAIL_NOTES, "auto")
    with right:
        # At full height, so that no broken limit is scrolled out of sight.
        _by_design(margins, names, "Limit", lambda cell: cell[:1] in "-–", "content")
    st.caption(
        "Each design is judged by the best solver that has measured it, under the same conditions. "
        "A margin is how far inside its limit a design is; negative is outside."
    )


def _by_design(
    table: pd.DataFrame,
    names: list[str],
    title: str,
    broken: Callable[[Any], bool],
    height: Literal["auto", "content"],
) -> None:
    st.dataframe(
        table.style.map(lambda cell: _BROKEN if broken(cell) else ""),
        column_config={"_index": st.column_config.TextColumn(title, width=300)}
        | dict(zip(table, names, strict=True)),
        height=height,
    )
