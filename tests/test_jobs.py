import subprocess
import sys
import time

import pytest

from rdd_core import jobs, workspace
from rdd_core.runtime import storage


def wait_for(job, condition):
    deadline = time.monotonic() + 120
    while not condition(status := job.status()):
        assert time.monotonic() < deadline, status
        time.sleep(0.1)
    return status


def test_a_job_outlives_its_starter_reports_its_loss_and_can_be_cancelled():
    code = "from rdd_core import jobs; print(jobs.start('train', 'Long', domain='airfoil').id)"
    name = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    job = jobs.listing()[name.stdout.strip()]
    try:
        assert wait_for(job, lambda status: status.curves).curves[0]["loss"] > 0
    finally:
        job.cancel()
    assert wait_for(job, lambda status: not status.active).state == "cancelled"
    assert not job.result.exists()


def test_a_finished_job_leaves_a_model_and_a_failed_one_its_reason():
    good = jobs.start("train", "Short", domain="airfoil", steps=5)
    bad = jobs.start("train", "Wrong", domain="airfoil", denoiser="magic")
    assert wait_for(good, lambda status: not status.active).state == "done"
    assert good.result in workspace.models("airfoil")
    assert "'magic'" in wait_for(bad, lambda status: status.state == "failed").text


@pytest.mark.parametrize(
    ("state", "age", "seen"),
    [("running", 0, "failed"), ("starting", 0, "starting"), ("starting", 999, "failed")],
)
def test_a_job_with_no_process_has_crashed(state, age, seen):
    job = jobs.Job(storage.new_id(), "train", "Lost", {}, time.time() - age)
    storage.write_file(job.folder / "status.json", storage.record({"state": state}))
    assert job.status().state == seen
