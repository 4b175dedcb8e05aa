"""A cache of results for all tabs, each under a token of what made it. Do not change a result.

Streamlit's own caches cannot hold work that draws a progress bar outside itself.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rdd_core.views import Designs

_MOST = 128
_results: OrderedDict[str, Any] = OrderedDict()
_lock = threading.Lock()


def token(*parts: object) -> str:
    """A short name for designs, bytes, and values whose `repr` says all about them."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Designs):
            outlines = b"".join(own.tobytes() for own in part.outlines if own is not None)
            part = repr([*part.names, *part.shapes]).encode() + part.parameters.tobytes() + outlines
        digest.update((part if isinstance(part, bytes) else repr(part).encode()) + b"\0")
    return digest.hexdigest()[:20]


def known(key: str) -> bool:
    return key in _results


def remembered[T](key: str, make: Callable[[], T]) -> T:
    """The result under this key, which `make` gives if it is not known."""
    with _lock:
        if key in _results:
            _results.move_to_end(key)
            return _results[key]
    result = make()
    with _lock:
        _results[key] = result
        while len(_results) > _MOST:
            _results.popitem(last=False)
    return result


def streamed[T](key: str, make: Callable[[], Iterable[T]]) -> Iterator[T]:
    """As `remembered`, for a list whose items can be shown as they come."""
    if known(key):
        yield from remembered(key, lambda: list(make()))
        return
    items = []
    for item in make():
        items.append(item)
        yield item
    remembered(key, lambda: items)
