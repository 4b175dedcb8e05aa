"""The verbs on a pretend CUDA device, and on machines whose GPU is absent or cannot be used."""

import numpy as np
import pandas as pd
import pytest
import torch

import rdd_core as rdd
from rdd_core import registry
from rdd_core.cli import main
from rdd_core.domain import Fidelity
from rdd_core.domain.parts import Verification
from rdd_core.errors import Notice
from rdd_core.runtime.compute import pick_device
from tests.pretend_cuda import pretend_cuda

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="There is a real GPU")
FEW = {"count": 3, "verify": 0}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: there.numpy(),
        lambda there: there.normal_(generator=torch.Generator()),
        lambda there: torch.ones(2)[there > 0],
    ],
)
def test_the_pretend_device_refuses_what_cuda_refuses(mistake):
    with pretend_cuda(), pytest.raises(RuntimeError):
        mistake(torch.ones(2, device="cuda"))


@pytest.mark.parametrize("brief", registry.BUILT_IN)
def test_generate_runs_on_it(brief):
    with pretend_cuda():
        run = rdd.generate(brief, candidates=2, **FEW)
    assert run.record.device == "cuda" and run.table["objective"].notna().any()


def test_optimize_runs_on_it_and_is_repeated_without_it(use_verifier, tmp_path, capsys):
    brief, domain = rdd.started("airfoil", "e387"), registry.find("airfoil")

    def verify(x, brief, wanted):
        found = domain.evaluate(x.cpu().float(), brief, wanted, Fidelity.FINAL)
        return Verification({"cd": found["cd"]}, [""] * len(x))

    use_verifier(domain, verify, seconds=0.01)
    with pretend_cuda():
        run = rdd.optimize(brief, count=3, effort=0.01, verify=1, out=tmp_path / "run")
    assert run.record.device == "cuda" and run.table["solver"][0] == "Oracle"

    assert main(["repeat", str(tmp_path / "run"), "--out", str(tmp_path / "again")]) == 0
    assert rdd.load(tmp_path / "again").record.device == "cpu"
    assert "the CPU is used" in capsys.readouterr().err


def test_training_and_proposing_run_on_it(tmp_path, home):
    x = np.linspace(1, 2, 14)
    brief = rdd.from_data(pd.DataFrame({"x": x, "z": np.sin(9 * x), "y": x**3}), minimize="y")
    with pretend_cuda():
        rdd.train(brief.domain, steps=3, out=home / "models" / brief.domain)
        reward = rdd.fit(brief, trees=2, out=tmp_path / "reward")[0]
        tuned = rdd.finetune(brief, algorithm="paper", rounds=1, reward=reward, out=tmp_path / "m")
        proposed = rdd.propose(brief, count=1)
    assert np.isfinite(proposed.parameters).all()
    assert rdd.generate(brief, model=tuned, **FEW).table["y"].notna().all()  # on the CPU


def test_auto_takes_the_cpu_when_the_card_cannot_run_a_kernel(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.warns(Notice, match="cannot compute on cuda"):
        assert pick_device("auto").type == "cpu"
    with pytest.raises(rdd.InputError, match="use cpu"):
        pick_device("cuda")
