import errno
import os
import signal
import subprocess
import sys
import time

import pytest

import rdd_core as rdd
from rdd_core import jobs
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import repeat


def wait_for(job, condition):
    deadline = time.monotonic() + 120
    while not condition(status := job.status()):
        assert time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


@pytest.fixture
def unstarted(monkeypatch):
    """`jobs.start` with no process, for a test to do the work in its own."""
    monkeypatch.setattr(jobs.subprocess, "Popen", lambda *words, **options: None)


@pytest.mark.skipif(sys.platform == "win32", reason="it kills a process group")
def test_a_job_outlives_a_killed_server_and_the_next_one_can_follow_and_cancel_it():
    start = "start('finetune', 'Long', brief='airfoil', algorithm='paper', rounds=1000)"
    code = f"from rdd_core import jobs; print(jobs.{start}.id)"
    with subprocess.Popen(
        [sys.executable, "-u", "-c", f"{code}; input()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as server:
        name = server.stdout.readline().decode().strip()
        os.killpg(server.pid, signal.SIGKILL)
    job = jobs.listing()[name]
    try:
        assert wait_for(job, lambda status: status.curves).curves[0]["loss"] > 0
    finally:
        job.cancel()
    assert wait_for(job, lambda status: not status.active).state == "cancelled"
    assert not job.result.exists()


def test_a_killed_job_has_failed_and_leaves_no_model(monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)))
    job = jobs.start("train", "Killed", domain="airfoil")
    with started[0] as worker:
        try:
            wait_for(job, lambda status: status.state == "running")
        finally:
            worker.kill()

    assert "ended unexpectedly" in job.status().text and not job.result.exists()


def test_a_job_repeats_a_run_and_is_deleted_with_it():
    run = rdd.generate("glider", count=4, candidates=2, seed=5, verify=0)
    verb, options = repeat.repetition(run)
    job = jobs.start(verb, "Again", **options)

    assert wait_for(job, lambda status: not status.active).state == "done"
    assert rdd.load(job.id).files()["designs.csv"] == run.files()["designs.csv"]
    rdd.delete(job.id)
    assert not job.status().active and not job.folder.exists()


def test_a_finished_job_leaves_a_model_and_a_failed_one_its_reason(unstarted):
    good = jobs.start("finetune", "Short", brief="airfoil", algorithm="paper", rounds=1)
    bad = jobs.start("train", "Wrong", domain="airfoil", denoiser="magic")
    for job in (good, bad):
        jobs._work(job)

    assert good.status().state == "done" and good.result in workspace.models("airfoil")
    assert bad.status().state == "failed" and "'magic'" in bad.status().text


def test_a_job_says_that_the_disk_is_full_though_it_is(unstarted, monkeypatch):
    def full(file):
        if (job.folder / "reserve").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    job = jobs.start("generate", "No room", count=2, candidates=1, verify=0)
    monkeypatch.setattr(os, "fsync", full)
    jobs._work(job)

    assert "No space left" in job.status().text and not job.result.exists()


@pytest.mark.parametrize(
    ("content", "age", "saved", "seen"),
    [
        (storage.record({"state": "running"}), 0, True, "done"),
        (storage.record({"state": "starting"}), 0, False, "starting"),
        (storage.record({"state": "starting"}), 999, False, "failed"),
        (b"{", 0, False, "failed"),
    ],
)
def test_the_state_of_a_job_with_no_process(content, age, saved, seen, tmp_path, monkeypatch):
    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    job = jobs.Job(storage.new_id(), "train", "Lost", {}, time.time() - age)
    storage.write_file(job.folder / "status.json", content)
    if saved:
        job.result.mkdir(parents=True)
    assert job.status().state == seen


def test_a_job_is_done_though_a_reader_keeps_it_from_saying_so(unstarted, monkeypatch):
    """On Windows a file cannot be replaced while a page is reading it."""
    job, write = jobs.start("train", "Clashing", domain="airfoil"), storage.write_file

    def clashing(path, data):
        if job.result.exists():
            raise PermissionError(errno.EACCES, "Access is denied")
        write(path, data)

    monkeypatch.setitem(vars(rdd), "train", lambda out, **_: out.mkdir(parents=True))
    monkeypatch.setattr(storage, "write_file", clashing)
    monkeypatch.setattr(jobs, "_RETRY_SECONDS", 0)
    jobs._work(job)

    assert job.status().state == "done"
    job.result.rmdir()
