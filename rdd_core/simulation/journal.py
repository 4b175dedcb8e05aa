"""The record of a loop's calls. Each result is on the disk before anything else is done with it."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rdd_core.errors import InputError
from rdd_core.runtime import storage

TASK, CALLS = "loop.json", "journal.jsonl"


@dataclass(frozen=True)
class Call:
    """`design` is as the simulator got it. `failure` is empty if it gave every output."""

    design: dict[str, Any]
    values: dict[str, float]
    failure: str
    seconds: float


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()
        *lines, torn = path.read_bytes().split(b"\n")
        if torn:  # the process was killed as it wrote
            os.truncate(path, path.stat().st_size - len(torn))
        self.calls = []
        for number, line in enumerate(lines, 1):
            try:
                self.calls.append(Call(**json.loads(line)))
            except (ValueError, TypeError):
                raise InputError(f"Line {number} of {path} is damaged: delete it.") from None

    def add(self, call: Call) -> None:
        with storage.saving(self._path), self._path.open("ab") as file:
            file.write(json.dumps(asdict(call), allow_nan=False).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.calls.append(call)

    def require_a_result(self, within: int) -> None:
        """Stop if so many calls have all failed. They are set aside, to cost none of the budget."""
        if len(self.calls) >= max(within, 1) and all(call.failure for call in self.calls):
            aside = self._path.replace(self._path.with_name(f"failed-{storage.new_id()}.jsonl"))
            raise InputError(
                f"All {len(self.calls)} calls of the simulator failed (see {aside}); the last: "
                f"{self.calls[-1].failure}. Put that right, and repeat the command."
            )


@contextlib.contextmanager
def opened(folder: Path, task: dict[str, Any]) -> Iterator[Journal]:
    """A new journal, or that of an earlier loop on the same task. One loop has it at a time."""
    if not (folder / TASK).is_file():
        storage.write_folder(folder, {CALLS: b"", TASK: storage.record(task)})
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another loop is running in {folder}.") from None
    try:
        journal, earlier = Journal(folder / CALLS), storage.read_record(folder / TASK)
        other = [name for name, value in task.items() if earlier.get(name) != value]
        if other and journal.calls:
            raise InputError(
                f"{folder} holds a loop with other {' and '.join(other)}: repeat its command to "
                "resume it, or choose a new folder."
            )
        if other:  # nothing has worked yet, and the user is putting that right
            storage.write_file(folder / TASK, storage.record(task))
        yield journal
    finally:
        lock.release()
