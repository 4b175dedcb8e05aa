"""Long work in a detached process, which outlives a page reload and a server restart.

A job is a folder. The worker holds its lock for life, replaces status.json as it goes, and stops
when a file named "cancel" appears. A job that claims to run while its lock is free has crashed.
"""

import contextlib
import secrets
import subprocess
import sys
import time
import traceback
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import rdd_core
from rdd_core.briefs.schema import parse_brief
from rdd_core.errors import InputError, unknown
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.progress import Progress
from rdd_core.runtime.signals import terminating_cleanly

VERBS = {"train": "models", "finetune": "models", "generate": "runs", "optimize": "runs"}
"""The workflow's verbs that can run as jobs, and the kind of folder that each makes."""

MOST_AT_ONCE = 4
"""Each job takes a gigabyte or two of memory and every core, so more would only be slower."""

_START_SECONDS = 60
_REPORT_SECONDS = 0.3
_LAST_WRITE_TRIES, _RETRY_SECONDS = 20, 0.05
_RESERVE_BYTES = 1 << 16  # given up on failure, so that even a full disk has room for the reason


@dataclass(frozen=True)
class Status:
    """How far a job has come.

    Attributes:
        state: "starting", "running", "done", "cancelled" or "failed"; `text` then says why.
        curves: the points reported so far, such as {"step": 200, "loss": 0.8}.
        leaders: the parameters of the best designs so far.
    """

    state: str = "starting"
    done: float = 0.0
    text: str = "Starting"
    curves: list[dict[str, float]] = field(default_factory=list)
    leaders: list[list[float]] = field(default_factory=list)

    @property
    def active(self) -> bool:
        return self.state in ("starting", "running")


@dataclass(frozen=True)
class Job:
    """`options` are the verb's arguments as plain data, a brief as its `content()`."""

    id: str
    verb: str
    title: str
    options: dict[str, Any]
    started: float

    @property
    def folder(self) -> Path:
        return storage.home() / "jobs" / self.id

    @property
    def result(self) -> Path:
        """Where the model or run is once the job is done. It has the job's id."""
        return storage.home() / VERBS[self.verb] / self.id

    def status(self) -> Status:
        if not self.folder.is_dir():
            return Status("cancelled", text="Deleted")
        status = self._stored_status()
        overdue = status.state == "running" or time.time() > self.started + _START_SECONDS
        if status.active and overdue:
            with contextlib.suppress(Timeout), FileLock(self.folder / "lock", timeout=0):
                status = self._stored_status()  # it may have finished in the meantime
                if status.active and self.result.is_dir():  # killed just after it had saved
                    return replace(status, state="done", done=1.0, text="Done")
                if status.active:
                    return replace(status, state="failed", text="Its process ended unexpectedly.")
        return status

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def delete(self) -> None:
        """Remove the record of a job that has ended. What it made stays."""
        if self.status().active:
            raise InputError(f"“{self.title}” is still running: cancel it first.")
        storage.remove_folder(self.folder)

    def _stored_status(self) -> Status:
        path = self.folder / "status.json"
        try:
            return Status(**storage.read_record(path))
        except (InputError, TypeError):  # the lock and the result still tell how it stands
            return Status("running", text=str(storage.damaged(path)))


class _CancelledError(Exception):
    pass


def start(verb: str, title: str, **options: Any) -> Job:
    if verb not in VERBS:
        raise unknown("job", verb, VERBS)
    if sum(each.status().active for each in listing().values()) >= MOST_AT_ONCE:
        raise InputError(
            f"{MOST_AT_ONCE} jobs are running already, which is the most. Wait for one to end, or "
            "cancel one on Runs or on Training."
        )
    job = Job(storage.new_id(), verb, title, options, time.time())
    files = {"job.json": asdict(job), "status.json": asdict(Status())}
    records = {name: storage.record(content) for name, content in files.items()}
    storage.write_folder(job.folder, {"reserve": secrets.token_bytes(_RESERVE_BYTES), **records})
    with (job.folder / "log.txt").open("wb") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, job.id],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # Windows: its own console
        )
    return job


def listing() -> dict[str, Job]:
    """All jobs by id, newest first."""
    return {
        folder.name: Job(*(record[entry.name] for entry in fields(Job)))
        for folder, record in workspace.listing("jobs").items()
        if record["verb"] in VERBS
    }


def _work(job: Job) -> None:
    status, written = Status(state="running"), 0.0

    def write(**changes: Any) -> None:
        nonlocal status, written
        status, written = replace(status, **changes), time.monotonic()
        if not status.active:
            (job.folder / "reserve").unlink(missing_ok=True)
        # A write fails on a full disk, and on Windows while a page is reading the file. A last one
        # is tried again; should it never succeed, the lock and the result still tell how it went.
        for _ in range(1 if status.active else _LAST_WRITE_TRIES):
            with contextlib.suppress(OSError):
                storage.write_file(job.folder / "status.json", storage.record(asdict(status)))
                return
            time.sleep(_RETRY_SECONDS)

    def report(progress: Progress) -> None:
        if (job.folder / "cancel").exists():
            raise _CancelledError
        if progress.values:
            status.curves.append(dict(progress.values))
        if progress.leaders is not None:
            status.leaders[:] = progress.leaders.tolist()
        if time.monotonic() > written + _REPORT_SECONDS:
            write(done=progress.done, text=progress.text)

    with FileLock(job.folder / "lock"), terminating_cleanly():
        write()
        try:
            options = dict(job.options)
            if isinstance(options.get("brief"), dict):
                options["brief"] = parse_brief(options["brief"])
            getattr(rdd_core, job.verb)(**options, out=job.result, report=report)
        except (_CancelledError, KeyboardInterrupt):
            write(state="cancelled", text="Cancelled")
        except (InputError, OSError) as error:
            write(state="failed", text=str(error), curves=[], leaders=[])
        except Exception as error:
            traceback.print_exc()
            write(state="failed", text=f"{error!r}; see {job.folder / 'log.txt'}.")
        else:
            write(state="done", done=1.0, text="Done")


if __name__ == "__main__":
    _work(listing()[sys.argv[1]])
