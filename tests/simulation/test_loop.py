import json
import os
import signal
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import xfoil
from rdd_core.errors import InputError, Notice
from rdd_core.results.store import load_run
from rdd_core.runtime import parallel
from rdd_core.simulation import journal

SOLVER = """
import time

def solve(design):
    with open("calls.txt", "a") as log:
        print(design, file=log)
    time.sleep(0.03)
    if design["a"] > 0.9:
        raise RuntimeError("no mesh")
    return {"Loss": 1 + (design["a"] - 0.3) ** 2 + (design["b"] - 0.6) ** 2}
"""
STARTS = pd.DataFrame(np.random.default_rng(1).random((40, 2)).round(3), columns=["a", "b"])


def journalled(folder):
    path = folder / journal.CALLS
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def test_a_killed_loop_resumes_without_repeating_a_call_and_finds_the_optimum(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "solver.py").write_text(SOLVER)
    STARTS.to_csv("starts.csv", index=False)
    words = "simulate starts.csv --minimize loss --simulator solver.py:solve --workers 1 --out loop"
    code = "from rdd_core import cli; cli.main()"
    with subprocess.Popen([sys.executable, "-c", code, *words.split()]) as process:
        while len(journalled(tmp_path / "loop")) < 5 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    before = journalled(tmp_path / "loop")
    with (tmp_path / "loop" / journal.CALLS).open("a") as file:
        file.write('{"design": {"a": 0.')

    brief = rdd.from_data("starts.csv", minimize="loss", unmeasured=True)
    with rdd.cluster(workers=1):
        rdd.simulate(brief, "solver.py:solve", budget=50, out="loop")
    after, run = journalled(tmp_path / "loop"), load_run(tmp_path / "loop")
    made = (tmp_path / "calls.txt").read_text().splitlines()

    assert len(before) >= 5 and after[: len(before)] == before and len(after) == 50
    assert all(made.count(str(call["design"])) == 1 for call in before)
    assert len(made) <= 51  # one may have been running at the kill
    assert run.table["loss"][0] == min(call["values"].get("loss", 9) for call in after) < 1.0001
    failed = run.table[run.table["a"] > 0.9]
    assert set(failed["verification"]) == {"RuntimeError: no mesh"} and not failed["feasible"].any()
    with pytest.raises(InputError, match="holds a loop with other simulator"):
        rdd.simulate(brief, "solver.py:other", out="loop")


def test_a_simulator_that_never_works_does_not_use_up_the_budget(tmp_path):
    brief = rdd.from_data(STARTS, minimize="loss", unmeasured=True)

    with pytest.raises(InputError, match=r"All 20 calls .* it gave no number for loss"):
        rdd.simulate(brief, lambda design: {"los": 1}, batch=10, out=tmp_path)
    assert not journalled(tmp_path)


def test_a_loop_goes_on_from_few_results_and_learns_where_calls_fail(tmp_path):
    def solve(design):
        assert design["ribbed"] in (False, True)
        if design["b"] > 0.8:
            return 1e10
        return 1 / (design["a"] > 0.6) * (design["a"] + (design["b"] - 0.5) ** 2 + design["ribbed"])

    starts = STARTS[:20].assign(ribbed=[False, True] * 10)
    brief = rdd.from_data(starts, minimize="loss", unmeasured=True)
    with rdd.cluster(workers=1):
        run = rdd.simulate(brief, solve, budget=36, batch=4, out=tmp_path)
    results = run.table.sort_values("sample")["loss"]

    assert results[:20].count() < 10 and results[20:].count() >= 10 and results.max() < 3
    assert results.min() < min(0.7, results[:20].min())


@pytest.mark.parametrize("is_noisy", [True, False])
def test_with_noise_the_winner_is_the_best_estimate_and_else_the_best_reading(is_noisy, tmp_path):
    def solve(design):
        seed = int(1e9 * design["a"]) if is_noisy else int(300 * design["a"])
        return design["a"] + design["b"] + np.random.default_rng(seed).normal(0, 0.2)

    brief = rdd.from_data(STARTS, minimize="loss", unmeasured=True)
    with rdd.cluster(workers=1):
        table = rdd.simulate(brief, solve, budget=33, batch=30, out=tmp_path).table
    readings = [call["values"]["loss"] for call in journalled(tmp_path)]

    assert table["loss"].is_monotonic_increasing
    if is_noisy:
        errors = table[["loss", "loss_reading"]].sub(table["a"] + table["b"], axis=0).abs().mean()
        assert sorted(table["loss_reading"]) == sorted(readings)
        assert errors["loss"] < 0.6 * errors["loss_reading"]
    else:
        assert table["loss"].tolist() == sorted(readings)


def test_one_loop_has_a_folder_at_a_time(tmp_path):
    with journal.opened(tmp_path, {}), pytest.raises(InputError, match="Another loop"):
        journal.opened(tmp_path, {}).__enter__()


def test_a_scheduler_with_no_workers_says_that_it_waits(monkeypatch):
    client, workers = mock.MagicMock(), {}
    client.__enter__.return_value, client.nthreads.return_value = client, workers
    client.wait_for_workers.side_effect = lambda count: workers.update(late=3)
    monkeypatch.setattr(parallel, "_client", lambda address: client)

    with (
        pytest.warns(Notice, match="Waiting for workers"),
        rdd.cluster("x"),
        parallel.pool() as pool,
    ):
        assert pool.size == 3


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as cluster:
        yield cluster.scheduler_address


@pytest.mark.skipif(not xfoil.installed(), reason="XFOIL is not installed")
def test_xfoil_gives_the_same_on_a_cluster(scheduler):
    domain = registry.find("airfoil")
    views = domain.views()
    x = torch.tensor(views.read(views.library()["naca2412"]()).parameters)

    here = domain.verifier.verify(x, domain.default_brief(), ["cd"])
    with rdd.cluster(scheduler):
        there = domain.verifier.verify(x, domain.default_brief(), ["cd"])

    assert there.failures == [""] and torch.equal(there.metrics["cd"], here.metrics["cd"])


@pytest.mark.skipif(sys.platform == "win32", reason="it kills by signal")
def test_a_cluster_outlives_a_worker(scheduler, tmp_path):
    def solve(design):
        with (tmp_path / "workers.txt").open("a") as log:
            print(os.getppid(), file=log)
        if len((tmp_path / "workers.txt").read_text().split()) >= 4:
            try:
                (tmp_path / "killed").mkdir()
            except FileExistsError:
                pass
            else:
                os.kill(os.getppid(), signal.SIGKILL)  # the Dask worker that is making this call
                time.sleep(30)
        return design["a"] + design["b"]

    brief = rdd.from_data(STARTS, minimize="loss", unmeasured=True)
    with rdd.cluster(scheduler):
        table = rdd.simulate(brief, solve, budget=12, out=tmp_path / "loop").table
    workers = set(map(int, (tmp_path / "workers.txt").read_text().split()))

    assert (tmp_path / "killed").exists() and len(workers) >= 2 and os.getpid() not in workers
    assert len(table.drop_duplicates(["a", "b"])) == 12
    assert np.allclose(table["loss"], table["a"] + table["b"])
