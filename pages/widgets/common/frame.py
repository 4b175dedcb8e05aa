"""The frame of every page: its set-up, errors as messages, tabs and progress bars."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.pages_manager import PagesManager

from pages.widgets.common.text import escaped
from rdd_core.errors import InputError
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.workflow import catalogue

# Drawn here because a Material icon, as a favicon, is fetched from another host.
_ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<path d="M2 19C4 7 20 9 31 21C20 17 5 25 2 19Z" fill="#0072B2"/></svg>"""
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 4.2rem 2.5rem 4rem; }
[data-testid="stSidebarHeader"] { height: 2rem; margin-bottom: 0; }
/* Animations take the processor from the work that is being waited for. */
[data-testid="stProgress"] *, [data-testid="stElementContainer"] { transition: none !important; }
[data-testid="stStatusWidgetRunningIcon"] { display: none; }
/* A container whose key starts with "hidden-" holds a script, and takes no room. */
[data-testid="stLayoutWrapper"]:has(> [class*="st-key-hidden-"]), [class*="st-key-hidden-"] {
    display: none;
}
.st-key-status { min-height: 2.6rem; }
</style>"""
# Tables and sliders send a change up to 200 ms late, so a click that comes sooner is held back.
_AWAIT_CHANGES = """<script>
if (window.changedAt === undefined) {
    const waitMs = 300, late = ".stDataFrame, .gdg-input, .stSlider";
    window.changedAt = -Infinity;
    for (const kind of ["keydown", "pointerup"]) {
        addEventListener(kind, event => {
            if (event.target.closest?.(late)) window.changedAt = performance.now();
        }, true);
    }
    addEventListener("click", event => {
        const button = event.target.closest?.(".stButton button");
        if (button && event.isTrusted && waitMs > performance.now() - window.changedAt) {
            event.stopPropagation();
            setTimeout(() => button.click(), waitMs);
        }
    }, true);
}
</script>"""
ARROW = ":material/arrow_forward:"
_BAR_SECONDS = 0.5


@contextlib.contextmanager
def page(title: str) -> Iterator[None]:
    """Set up a page, whose content is drawn within the block."""
    if PagesManager.uses_pages_directory:
        # Under `streamlit run`, a deep link as the first request has skipped app.py.
        PagesManager.uses_pages_directory = False
        st.rerun()
    st.set_page_config(f"{title} · RDD", _ICON, layout="wide")
    st.html(_STYLE)
    st.container(key="hidden-script").html(_AWAIT_CHANGES, unsafe_allow_javascript=True)
    with guarded():
        yield


@contextlib.contextmanager
def guarded(place: DeltaGenerator | None = None) -> Iterator[None]:
    """Show an error as a message, and go on after the block."""
    try:
        yield
    except InputError as error:
        (place or st).error(escaped(error))
    except OSError as error:
        text = f"A file could not be written or read: {error.strerror or error}. "
        (place or st).error(escaped(f"{text}Check the space and the rights in {catalogue.home()}."))
    except Exception as error:
        logging.getLogger("rdd").exception("A page failed")
        text = f"RDD failed here: {error!r}. The server's log has the details."
        (place or st).error(escaped(text))


def fragment[**P](draw: Callable[P, None]) -> Callable[P, None]:
    """As `st.fragment`, with errors as messages: a fragment reruns outside the page's guard."""

    @functools.wraps(draw)
    def safely(*args: P.args, **kwargs: P.kwargs) -> None:
        with guarded():
            draw(*args, **kwargs)

    return st.fragment(safely)


def tabs(labels: Sequence[str], key: str) -> tuple[str, DeltaGenerator]:
    """Draw tabs, and return the open one and its label. The others need not be filled."""
    made = st.tabs(labels, key=key, on_change="rerun", bind="query-params")
    index = next((index for index, tab in enumerate(made) if tab.open), 0)
    return labels[index], made[index]


def heading(title: str, about: str) -> None:
    st.subheader(escaped(title), anchor=False)
    st.caption(escaped(about))


@contextlib.contextmanager
def progress(place: DeltaGenerator | None = None, stage: str = "") -> Iterator[OnProgress]:
    """A callback for a verb's `report`, which fills a bar in `place` until the block ends."""
    bar, drawn, said = place or st.empty(), 0.0, ""

    def report(now: Progress) -> None:
        nonlocal drawn, said
        st.session_state.get("path")  # any look at the session lets Streamlit drop outdated work
        if now.text != said or time.monotonic() > drawn + _BAR_SECONDS:
            drawn, said = time.monotonic(), now.text
            bar.progress(min(max(now.done, 0.0), 1.0), escaped(f"{stage}{now.text}"))

    try:
        yield report
    finally:
        if drawn:
            bar.empty()
