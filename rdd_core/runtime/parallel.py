"""Many slow solver calls at once: on this machine's cores, or on a Dask cluster."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from rdd_core.errors import InputError, notify
from rdd_core.runtime.threads import thread_count

MAX_WORKERS = 4096
LOST = "the cluster lost this call, or its workers kept dying"

_CONNECT_SECONDS = 10
_choice: ContextVar[tuple[str | None, int | None]] = ContextVar("cluster", default=(None, None))


@contextlib.contextmanager
def cluster(scheduler: str | None = None, workers: int | None = None) -> Iterator[None]:
    """Within the block, solver calls go to this Dask scheduler, or to so many local workers.

    Without either, they go to the scheduler in RDD_SCHEDULER, or else to the local cores.
    """
    if workers is not None and workers not in range(1, MAX_WORKERS + 1):
        raise InputError(f"The number of workers must be from 1 to {MAX_WORKERS:,}, not {workers}.")
    token = _choice.set((scheduler, workers))
    try:
        yield
    finally:
        _choice.reset(token)


@dataclass(frozen=True)
class Pool:
    """Local workers are threads, since each call waits for a process of its own."""

    executor: Any
    size: int
    remote: bool

    def finishing(
        self, task: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """(index, result) as each call ends. Dask repeats those of a worker that dies."""
        if not self.remote:
            local = {self.executor.submit(task, item): index for index, item in enumerate(items)}
            yield from ((local[done], done.result()) for done in futures.as_completed(local))
            return
        import distributed

        calls = {self.executor.submit(task, item, pure=False): i for i, item in enumerate(items)}
        for done in distributed.as_completed(calls, loop=self.executor.loop):
            try:
                yield calls[done], done.result()
            except distributed.KilledWorker:
                yield calls[done], LOST
            except (futures.CancelledError, OSError, ImportError) as error:
                raise InputError(
                    f"The cluster failed ({error}): check its scheduler, and that its workers "
                    "have RDD."
                ) from None
            done.release()  # or Dask would compute it again if its worker died


@contextlib.contextmanager
def pool() -> Iterator[Pool]:
    """The workers that `cluster` chose."""
    scheduler, workers = _choice.get()
    if scheduler := scheduler or (None if workers else os.environ.get("RDD_SCHEDULER")):
        with _client(scheduler) as client:
            if not client.nthreads():
                notify(f"Waiting for workers to join the scheduler at {scheduler}.")
                client.wait_for_workers(1)
            yield Pool(client, sum(client.nthreads().values()) or 1, True)
        return
    executor = futures.ThreadPoolExecutor(workers or thread_count())
    try:
        yield Pool(executor, workers or thread_count(), False)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask: pip install "rdd[cluster]".') from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
