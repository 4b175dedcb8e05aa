"""Any designs under a brief, side by side: their verdicts, figures and limits."""

from collections.abc import Iterable, Sequence
from typing import Literal

import pandas as pd
import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped
from pages.widgets.designs import drawings
from rdd_core.problems.problem import Problem
from rdd_core.reports import comparison, tables
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.views import FAILED, PASSED, Designs
from rdd_core.workflow import saved, verdicts

_TITLE_WIDTH = 400
_CARD_WIDTH = 205  # four fit beside the sidebar on a laptop
_BADGES: dict[str, tuple[str, Literal["green", "red", "orange"]]] = {
    "yes": (f"{PASSED} Meets the brief", "green"),
    "no": (f"{FAILED} Misses the brief", "red"),
    "not confirmed": ("Not confirmed", "orange"),
}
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


def compared(judged: Run, chosen: Designs, with_reference: bool) -> None:
    """The answer, and then the tables behind it. The reference, if there is one, is the last."""
    _answer(judged, chosen, with_reference)
    _tables(judged, chosen, with_reference)


def _answer(judged: Run, chosen: Designs, with_reference: bool) -> None:
    """Which design is best and where it loses, and then a card for each."""
    sentences = comparison.answer(judged, chosen.names, with_reference)
    words, first = tables.verdicts(judged), comparison.leader(judged, with_reference)
    say = st.success if words[first] == "yes" else st.warning
    say(f"**{escaped(sentences[0])}** {escaped(' '.join(sentences[1:]))}")
    if len(words) == 1:
        return
    rows, yardstick = judged.table, len(words) - 1 if with_reference else first
    with st.container(horizontal=True):
        for index, (name, word) in enumerate(zip(chosen.names, words, strict=True)):
            versus = "The reference" if with_reference else "The best"
            if index != yardstick:
                versus = comparison.gain(judged.problem, rows.iloc[index], rows.iloc[yardstick])
            with st.container(border=True, width=_CARD_WIDTH, height="stretch", gap="xsmall"):
                st.html(drawings.legend_entry(index, name))
                value = comparison.quantity(judged.problem, rows["objective"].iloc[index])
                st.markdown(f"#### {escaped(value)}", anchors=False)
                st.caption(escaped(versus or "Not comparable"))
                st.badge(_BADGES[word][0], color=_BADGES[word][1])


def _tables(judged: Run, chosen: Designs, with_reference: bool) -> None:
    for warning in chosen.warnings:
        st.warning(escaped(warning))
    names, (broken, met) = list(chosen.names), comparison.limits(judged)
    if len(broken):
        _by_design(broken, names, "Limit that is broken")
    with st.expander("All figures, by the best solver that has measured each design"):
        _by_design(comparison.figures(judged, with_reference), names, "Figure")
        if len(met):
            _by_design(met, names, "Limit that all meet")


def _by_design(table: pd.DataFrame, names: list[str], title: str) -> None:
    titles = {"_index": st.column_config.TextColumn(title, width=_TITLE_WIDTH)}
    titles |= dict(zip(table, names, strict=True))
    st.dataframe(drawings.marked(table), column_config=titles, height="content")
