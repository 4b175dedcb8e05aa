"""Work on many rows, a chunk at a time: within the cache on a CPU, and the memory on a GPU."""

import functools
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from rdd_core.runtime.threads import shared_pool

ROWS = 2048
"""Rows that a network takes at once on a CPU."""

_gpu_factor = 256
_confining = threading.Lock()


def rows_at_once(device: torch.device, on_cpu: int = ROWS) -> int:
    """A GPU takes many times the rows that a CPU does, as far as its memory has allowed."""
    return on_cpu if device.type == "cpu" else on_cpu * _gpu_factor


def within_memory[**P, T](work: Callable[P, T]) -> Callable[P, T]:
    """When the GPU runs out of memory, halve `rows_at_once` and do the work again."""

    @functools.wraps(work)
    def retried(*arguments: P.args, **options: P.kwargs) -> T:
        global _gpu_factor
        while True:
            factor = _gpu_factor
            try:
                return work(*arguments, **options)
            except torch.OutOfMemoryError:
                if factor == 1:
                    raise
                _gpu_factor = min(_gpu_factor, factor // 2)

    return retried


@within_memory
def in_chunks(function: Callable[..., Tensor], *rows: Tensor, size: int = ROWS) -> Tensor:
    """`function(*rows)`, on a CPU at most `size` rows at a time, unless they need a gradient.

    There each core takes whole chunks. Cores that share every small product wait for each other
    thousands of times a second, which is ten times slower as soon as another program needs one.
    """
    if any(part.requires_grad for part in rows):
        return function(*rows)
    count, size = len(rows[0]), rows_at_once(rows[0].device, size)
    threads = min(torch.get_num_threads() if rows[0].is_cpu else 1, 4 * count // size, count) or 1
    parts = threads * math.ceil(count / size / threads)
    function = torch.no_grad()(function)
    if parts <= 1:
        return function(*rows)
    each = map if threads == 1 else _confined_pool().map
    return torch.cat(list(each(function, *(part.tensor_split(parts) for part in rows))))


def _confined_pool() -> ThreadPoolExecutor:
    """The shared pool, once PyTorch has been told to use one core in each of its threads."""
    with _confining:
        count = torch.get_num_threads()
        return _confine(shared_pool(count), count)


@functools.cache
def _confine(pool: ThreadPoolExecutor, count: int) -> ThreadPoolExecutor:
    ready = threading.Barrier(count + 1)

    def confine_one() -> None:
        torch.get_num_threads()  # a thread's first call resets it to the process's setting
        torch.set_num_threads(1)
        ready.wait()

    for _ in range(count):
        pool.submit(confine_one)
    ready.wait()
    torch.set_num_threads(count)  # or threads that start later would be confined too
    return pool
