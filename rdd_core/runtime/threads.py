"""The threads that batches of work are spread over."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor


def thread_count() -> int:
    """RDD_THREADS or else OMP_NUM_THREADS if set, and else the cores that this process may use."""
    setting = os.environ.get("RDD_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    requested = setting.split(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        return int(requested)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shared_pool(size: int) -> ThreadPoolExecutor:
    """The pool of this size. Its threads are kept between calls, as starting one is slow."""
    return _pool(size, os.getpid())


@functools.cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(size, "rdd")
