"""Ending cleanly when the system asks."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def terminating_cleanly() -> Iterator[None]:
    """Within the block, SIGTERM acts as Ctrl-C does, so that child processes are ended too."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
