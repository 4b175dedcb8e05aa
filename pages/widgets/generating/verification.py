"""Verifying a run's best designs in a thread, so that the page stays live meanwhile."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace

import streamlit as st

from pages.widgets.shell import frame
from pages.widgets.shell.text import escaped
from rdd_core.reports.series import Series
from rdd_core.results.run import Run
from rdd_core.results.verifying import verify
from rdd_core.runtime.progress import Progress

_WORKERS = ThreadPoolExecutor(4, "verification")
_SETTLE_SECONDS = 1.5  # a slider that is still being moved should not wait for the verifier


class _Check:
    def __init__(self, each: Series, top: int) -> None:
        self.subject = each.key, top
        self.progress = Progress(0, "Verifying the best")
        self.dropped = threading.Event()
        self.future = _WORKERS.submit(self._work, each.run, top)

    def _work(self, run: Run, top: int) -> Run:
        self.dropped.wait(_SETTLE_SECONDS)
        run = verify(run, top, self._report)
        settings = run.record.settings | {"verify": top}
        return Run(run.table, run.record.changed(settings=settings))

    def _report(self, progress: Progress) -> None:
        if self.dropped.is_set():
            raise CancelledError
        self.progress = progress


def drop_unless(keys: set[str]) -> None:
    """Stop checking a run that is no longer among those shown."""
    check = st.session_state.get("check")
    if check and check.subject[0] not in keys:
        st.session_state.pop("check").dropped.set()


def latest(each: Series, top: int) -> Series:
    """The series, verified if that is done. If not, it is begun, and its progress shown."""
    if not top or not each.run.problem.domain.verifier:
        drop_unless(set())
        return each
    if "check" not in st.session_state or st.session_state["check"].subject != (each.key, top):
        drop_unless(set())
        st.session_state["check"] = _Check(each, top)
    check = st.session_state["check"]
    if not check.future.done():
        _follow()
        return each
    with frame.guarded():
        return replace(each, run=check.future.result())
    return each


@st.fragment(run_every=1)
def _follow() -> None:
    check = st.session_state.get("check")
    if check and check.future.done():
        st.rerun()
    if check:
        st.progress(min(check.progress.done, 1.0), escaped(check.progress.text))
