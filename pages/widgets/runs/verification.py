"""Verifying a run's best designs in a thread, so that the page stays live meanwhile.

The result is remembered for all tabs. If the run is saved, its saved copy gets the result too.
"""

import threading
from collections.abc import Collection
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace

import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import escaped
from rdd_core.reports.series import Series
from rdd_core.results.run import Run
from rdd_core.runtime.progress import Progress
from rdd_core.workflow import saved, verdicts

_WORKERS = ThreadPoolExecutor(4, "verification")
_SETTLE_SECONDS = 1.5  # a slider that is still being moved should not wait for the verifier


class _Check:
    """The verification of one series. Once dropped, it goes on only if the run has been saved."""

    def __init__(self, each: Series, top: int) -> None:
        self.each, self.top = each, top
        self.progress = Progress(0, "Verifying the best")
        self.dropped = threading.Event()
        self.future = _WORKERS.submit(self._work)

    def _work(self) -> None:
        self.dropped.wait(_SETTLE_SECONDS)
        run = verdicts.verify_best(self.each.run, self.top, self._report)
        _verified_forms(self.each).append(run)
        if folder := saved.copy_of(run):
            saved.up_to_date(folder, run)

    def _report(self, progress: Progress) -> None:
        if self.dropped.is_set() and not saved.copy_of(self.each.run):
            raise CancelledError
        self.progress = progress


def furthest(each: Series) -> Series:
    """The series in the most verified form that exists, in memory or on disk."""
    forms = [each.run, *_verified_forms(each)]
    if folder := saved.copy_of(each.run):
        forms.append(saved.load(folder))
    return replace(each, run=verdicts.best_informed(*forms))


def verified(each: Series, top: int) -> Series:
    """As `furthest`. If fewer than `top` designs are verified, begin that and show its progress."""
    check = st.session_state.get("check")
    if check and (check.each.key, check.top) != (each.key, top):
        drop_unless(())
    finished = "check" in st.session_state and st.session_state["check"].future.done()
    best = furthest(each)
    if finished:
        with frame.guarded():
            st.session_state["check"].future.result()  # which raises what the verifier raised
    elif top > verdicts.number_verified(best.run):
        if "check" not in st.session_state:
            st.session_state["check"] = _Check(each, top)
        _follow()
    return best


def follow_saved(run: Run) -> None:
    """Show the progress of this tab's check, if it is of this saved run. Drop any other."""
    check = st.session_state.get("check")
    if check and not check.future.done() and saved.is_same_draw(check.each.run, run):
        _follow()
    else:
        drop_unless(())


def drop_unless(keys: Collection[str]) -> None:
    """Stop checking a series that is no longer among those shown."""
    check = st.session_state.get("check")
    if check and check.each.key not in keys:
        st.session_state.pop("check").dropped.set()


def _verified_forms(each: Series) -> list[Run]:
    return cache.remembered(cache.token("verified", each.key), list)


@st.fragment(run_every=1)
def _follow() -> None:
    check = st.session_state.get("check")
    if check and check.future.done():
        st.rerun()
    if check:
        st.progress(min(check.progress.done, 1.0), escaped(check.progress.text))
