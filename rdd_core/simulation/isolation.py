"""Calling a simulator in a process of its own, so that a hang or a crash costs one call.

The process is kept for the next call. It gets the simulator from its parent through a pipe, and
answers in JSON. It ends, with all that it started, when the parent closes the pipe or dies.
"""

import contextlib
import json
import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from rdd_core.errors import InputError
from rdd_core.simulation.simulators import Design, SimulationError, Simulator

_START_SECONDS = 300  # to import the simulator; it does not count against a call's time


@dataclass(frozen=True)
class Outcome:
    """`failure` is empty if the call gave `values`. A bare number has the name ""."""

    values: dict[str, float] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0


class Isolated:
    """Call it from any thread. A copy sent to a cluster starts a process for each call."""

    def __init__(self, simulator: Simulator, timeout: float) -> None:
        try:
            self._simulator, self._timeout = cloudpickle.dumps(simulator), timeout
        except Exception as error:
            raise InputError(f"The simulator cannot be sent to another process: {error}.") from None
        self._path = [os.fspath(entry) or os.curdir for entry in sys.path]
        self._idle: list[subprocess.Popen] | None = []
        self._all: set[subprocess.Popen] = set()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": None, "_all": set()}

    def __call__(self, design: Design) -> Outcome:
        try:
            process = (self._idle or []).pop()
        except IndexError:
            process = self._started()
        began = time.perf_counter()
        answer = _ask(process, design, self._timeout)
        seconds = round(time.perf_counter() - began, 3)
        if self._idle is None or process.poll() is not None:
            self._end(process)
        else:
            self._idle.append(process)
        return Outcome(**answer, seconds=seconds)

    def close(self) -> None:
        for process in list(self._all):
            self._end(process)

    def _started(self) -> subprocess.Popen:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._all.add(process)
        answer = _ask(process, (self._path, self._simulator), _START_SECONDS)
        if "failure" in answer:
            self._end(process)
            raise InputError(f"The simulator cannot be started: {answer['failure']}.")
        return process

    def _end(self, process: subprocess.Popen) -> None:
        self._all.discard(process)
        if process.poll() is None:
            _kill(process.pid)
        with contextlib.suppress(OSError, ValueError):
            process.communicate()


def _ask(process: subprocess.Popen, message: Any, seconds: float) -> dict[str, Any]:
    assert process.stdin and process.stdout
    began, line = time.monotonic(), b""
    timer = threading.Timer(seconds, _kill, [process.pid])
    timer.daemon = True
    timer.start()
    with contextlib.suppress(OSError, ValueError):
        cloudpickle.dump(message, process.stdin)
        process.stdin.flush()
        line = process.stdout.readline()
    timer.cancel()
    if line.endswith(b"\n"):
        return json.loads(line)
    _kill(process.pid)
    status = process.wait()
    late = time.monotonic() - began >= seconds
    return {"failure": f"timed out after {seconds:g} s" if late else f"crashed (status {status})"}


def _kill(pid: int) -> None:
    """The process and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _numbers(result: Any) -> dict[str, float]:
    found = {}
    for name, value in (result if isinstance(result, Mapping) else {"": result}).items():
        with contextlib.suppress(TypeError, ValueError):
            if math.isfinite(float(value)):
                found[str(name)] = float(value)
    return found


def _reason(error: BaseException) -> str:
    plain = isinstance(error, SimulationError | InputError)
    return " ".join(f"{'' if plain else f'{type(error).__name__}: '}{error}".split())[:300]


def _serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the simulator prints is no answer
    inbox: queue.SimpleQueue = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(cloudpickle.load(requests))
        finally:
            _kill(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    simulator = None
    while True:
        message = inbox.get()
        try:
            if simulator is None:
                sys.path += [entry for entry in message[0] if entry not in sys.path]
                simulator = cloudpickle.loads(message[1])
                getattr(simulator, "prepare", lambda: None)()
                answer: dict[str, Any] = {}
            else:
                answer = {"values": _numbers(simulator(message))}
        except (Exception, SystemExit) as error:
            answer = {"failure": _reason(error)}
        sys.stdout.flush()
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    _serve()
