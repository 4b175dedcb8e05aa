"""What differs from one machine to the next: signals, threads and the names that it goes by."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from streamlit import config
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from rdd_core import launcher
from rdd_core.airfoil import xfoil
from rdd_core.runtime.signals import terminating_cleanly


def in_session(leader):
    """The names of the living processes of a session."""
    names = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(")")
            state, _, _, session, *_ = rest.split()
            if int(session) == leader and state != "Z":
                names.append(name)
    return names


@pytest.mark.skipif(not (shutil.which("Xvfb") and sys.platform == "linux"), reason="needs Xvfb")
def test_xfoils_display_ends_with_the_process_however_that_ends():
    code = f"import subprocess as s; p = s.Popen(['sh', '-c', {xfoil._DISPLAY_SCRIPT!r}], "
    code += "stdin=s.PIPE); input()"
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=pipe, stdout=pipe, start_new_session=True
    ) as process:
        process.stdout.readline()  # the display's number, once it is ready
        assert "Xvfb" in in_session(process.pid)
        process.kill()
    deadline = time.monotonic() + 60
    while in_session(process.pid):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_sigterm_unwinds_a_command_as_ctrl_c_does():
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt), terminating_cleanly():
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == before


def test_on_macos_only_openmp_is_held_to_one_thread():
    code = "import os, sys, lazy_loader; sys.platform = 'darwin'; os.cpu_count = lambda: 8\n"
    code += "from rdd_core.runtime.threads import thread_count\n"
    code += "print(os.environ['OMP_NUM_THREADS'], thread_count())"
    env = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    assert subprocess.check_output([sys.executable, "-c", code], env=env).split() == [b"1", b"8"]


@pytest.mark.parametrize(
    ("host", "allowed"),
    [("localhost:8501", True), ("127.0.0.1:80", True), ("[::1]:8501", True), ("a.invalid", False)],
)
def test_the_app_answers_only_to_loopback_names(host, allowed, monkeypatch):
    flags = [flag.partition("=") for flag in launcher.DEFAULTS]
    hosts = [value for name, _, value in flags if name == "--server.allowedHosts"]
    monkeypatch.setattr(config, "get_option", {"server.allowedHosts": hosts}.get)
    assert is_host_allowed(host) == allowed
