"""The GPU path, as far as a machine without one can hold it.

A tensor on the meta device has a shape and no data. Reading one, which on a GPU would wait for
it, raises; so does mixing one with a tensor that was left on the CPU.
"""

import threading
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import rdd_core as rdd
from rdd_core.diffusion import model as models
from rdd_core.diffusion import training
from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.sampling import Guidance, sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.method import reward_model
from rdd_core.problems import reward as rewards
from rdd_core.runtime import chunks, storage
from rdd_core.surrogates.forest import forest
from rdd_core.surrogates.trees import TreeSettings, regress
from rdd_core.workflow.options import SamplingOptions
from rdd_core.workflow.setup import set_up

CPU, META = torch.device("cpu"), torch.device("meta")
FEW = Schedule(steps=2)


def on_meta(brief):
    setup = set_up(brief, SamplingOptions(device="cpu"))
    reward = setup.baseline.reward
    moved = {name: value.to(META) for name, value in vars(reward).items() if torch.is_tensor(value)}
    model = models.load(storage.ROOT / "models" / "airfoil", META)
    return model, replace(reward, **moved)


def sampled(model, reward: rewards.Reward):
    guidance = Guidance(lambda z: reward(model.codec.decode(z)), 3, 0.5)
    origins, predict = torch.zeros(5, 18, device=META), model.predictor({"cl": 0.5}, 1.5)
    return sample(predict, FEW, origins, torch.Generator(), guidance)


@pytest.mark.parametrize("brief", ["wind-turbine", "started"])
def test_guided_sampling_stays_on_the_device(brief):
    brief = rdd.started("airfoil", "e387") if brief == "started" else brief
    assert sampled(*on_meta(brief)).is_meta


def test_sampling_under_xgboost_stays_on_the_device():
    model, reward = on_meta("airfoil")
    fitted = reward_model.fit(reward.problem, TreeSettings(2, 2, 0.1, 1, 0), "random")
    assert sampled(model, reward.by(fitted.measure)).is_meta


@pytest.mark.parametrize("name", ["airfoil", "airfoil-unet"])
def test_training_stays_on_the_device(name):
    model = models.load(storage.ROOT / "models" / name, META)
    data = torch.empty(50, model.codec.size, device=META)
    given = torch.empty(50, len(model.conditioning), device=META)
    (loss,) = training.pretrain(model.denoiser, FEW, data, given, torch.Generator(), 1, context=2)
    assert loss.is_meta


def test_algorithm_1_stays_on_the_device():
    model, reward = on_meta("airfoil")
    like = torch.empty(4, 18, device=META)
    rounds = reward_weighted_mle(
        model.denoiser, FEW, model.standardise({}), reward, like, torch.Generator(), updates=1
    )
    assert all(result.is_meta for result in next(islice(rounds, 1)))


def test_a_forest_predicts_as_xgboost_does_with_missing_values_and_ties():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 4)).round(1).astype(np.float32)
    y = 3 + x[:, 0] * x[:, 1] - np.abs(x[:, 2])
    x[rng.random(x.shape) < 0.1] = np.nan
    booster = regress(x, y, TreeSettings(30, 6, 0.08, 0.8, 0)).booster
    expected = torch.tensor(booster.inplace_predict(x))
    # Only the order of adding 30 single-precision leaves differs.
    assert_close(forest(booster, CPU).predict(torch.tensor(x)), expected, atol=1e-5, rtol=0)


def test_chunks_shrink_until_they_fit_the_memory(monkeypatch):
    monkeypatch.setattr(chunks, "_gpu_factor", 256)
    sizes = []

    def doubled(rows, room):
        if len(rows) > room:
            raise torch.OutOfMemoryError
        sizes.append(len(rows))
        return 2 * rows

    x = torch.empty(100_000, device=META)
    assert chunks.in_chunks(lambda rows: doubled(rows, 30_000), x).shape == x.shape
    assert sum(sizes) == len(x)
    with pytest.raises(torch.OutOfMemoryError):
        chunks.in_chunks(lambda rows: doubled(rows, 10), x)


def test_cores_take_whole_chunks_in_order_and_leave_other_threads_alone():
    before, seen = torch.get_num_threads(), []

    def watched(rows):
        seen.append((len(rows), torch.get_num_threads()))
        return rows + 1

    torch.set_num_threads(2)
    try:
        assert torch.equal(
            chunks.in_chunks(watched, torch.arange(50), size=20), torch.arange(1, 51)
        )
        later = threading.Thread(target=watched, args=(torch.empty(0),))
        later.start()
        later.join()
    finally:
        torch.set_num_threads(before)
    assert sorted(seen) == [(0, 2), (12, 1), (12, 1), (13, 1), (13, 1)]
