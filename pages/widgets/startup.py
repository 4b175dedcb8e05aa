"""A cold start: the first page is drawn before PyTorch is imported, which takes seconds.

Nothing that this module imports may import PyTorch, pandas or a domain.
"""

import contextlib
import functools
import gc
import importlib
import threading
import time
from collections.abc import Iterator

import streamlit as st

from pages.widgets.brief import sidebar
from pages.widgets.common import frame
from pages.widgets.generate import sliders
from rdd_core import launcher
from rdd_core.workflow import requests

_DRAWING_SECONDS = 0.6  # imports starve the thread that serves the browser its scripts
_loaded = threading.Event()


@contextlib.contextmanager
def loaded(page: st.Page) -> Iterator[None]:
    """Enter once the libraries are loaded. On the way out, load those that are needed later."""
    if not _loaded.is_set():
        launcher.stay_local()
        with frame.page(page.title):
            _outline(page)
            time.sleep(_DRAWING_SECONDS)
            importlib.import_module("pages.widgets.generate.live")
        _loaded.set()
        gc.freeze()  # or each full collection would walk all that was imported
        st.rerun()
    try:
        yield
    finally:
        _warm_up()


def _outline(page: st.Page) -> None:
    """Draw what needs no library, so that the brief and the sliders can be set meanwhile."""
    if page.url_path or "run" in st.query_params:
        frame.heading(page.title, "")
    else:
        brief = sidebar.choose(requests.presets()).brief
        with st.sidebar:
            sliders.show()
        frame.heading(brief.name, brief.description)
    st.progress(0.0, "Loading PyTorch and the solvers")


@functools.cache
def _warm_up() -> None:
    def load() -> None:
        for preset in requests.presets().values():
            requests.Request(brief=preset).domain().views()
        for module in ("pandas.io.formats.style", "pyvista.plotting"):
            importlib.import_module(module)

    threading.Thread(target=load, name="warm-up").start()
