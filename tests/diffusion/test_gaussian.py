"""A unit Gaussian prior with the reward c·x has the optimum p·exp(r/α) = N(c/α, I).

An untrained denoiser predicts v = 0, which is exact for that prior, so no training noise enters.
"""

from itertools import islice

import pytest
import torch
from torch.testing import assert_close

from rdd_core.diffusion import codec, sampling
from rdd_core.diffusion.finetuning import reward_weighted_mle
from rdd_core.diffusion.model import untrained
from rdd_core.diffusion.sampling import Guidance, sample
from rdd_core.diffusion.schedule import Schedule

SLOPE = torch.tensor([1.0, -0.5])


def reward(x):
    return x @ SLOPE


def prior(steps=24):
    return untrained("mlp", Schedule(steps), codec.quantiles(torch.randn(9, 2)), {}, seed=0)


def draw(model, count, guidance=None, seed=0, **options):
    origins, generator = torch.zeros(count, 2), torch.Generator().manual_seed(seed)
    return sample(model.predictor({}), model.schedule, origins, generator, guidance, **options)


def exact(schedule, count, guidance):
    """The same without the network, which makes large M quick."""
    generator = torch.Generator().manual_seed(0)
    return sample(
        lambda x, t: schedule.at(t)[0] * x, schedule, torch.zeros(count, 2), generator, guidance
    )


def test_plain_sampling_returns_the_prior():
    x = draw(prior(), 10_000)
    # Four standard errors of 10,000 draws.
    assert_close(x.mean(0), torch.zeros(2), atol=0.04, rtol=0)
    assert_close(torch.cov(x.T), torch.eye(2), atol=0.06, rtol=0)


@pytest.mark.parametrize("temperature", [1.0, 2.0])
def test_algorithm_2_samples_the_tilted_optimum(temperature):
    x = exact(Schedule(), 4000, Guidance(reward, 100, temperature))
    # Four standard errors, and a bias of about 1/M.
    assert_close(x.mean(0), SLOPE / temperature, atol=0.075, rtol=0)
    assert_close(torch.cov(x.T), torch.eye(2), atol=0.1, rtol=0)


def test_candidates_in_groups_are_chosen_as_if_all_at_once(monkeypatch):
    sizes = []

    def watched(x):
        sizes.append(len(x))
        return reward(x)

    monkeypatch.setattr(sampling, "_batch_rows", lambda x: 3000)
    x = exact(Schedule(), 4000, Guidance(watched, 60, 1.0))
    assert max(sizes) <= 3000
    assert_close(x.mean(0), SLOPE, atol=0.085, rtol=0)


def test_reward_rises_with_m_and_falls_with_alpha():
    def gain(candidates, temperature):
        return reward(exact(Schedule(), 500, Guidance(reward, candidates, temperature))).mean()

    assert gain(1, 0) < gain(2, 0) < gain(10, 0)
    assert gain(10, 0) > gain(10, 0.5) > gain(10, 5)


def test_huge_and_missing_rewards_do_no_harm():
    def wild(x):
        return (1e20 * reward(x)).where(x[:, 1] < 0.5, torch.nan)

    x = exact(Schedule(), 200, Guidance(wild, 10, 1e-6))
    assert x.isfinite().all()
    assert (x[:, 1] < 0.5).all()


def test_algorithm_1_learns_the_tilted_optimum():
    model, generator = prior(steps=6), torch.Generator().manual_seed(0)
    rounds = reward_weighted_mle(
        model.denoiser,
        model.schedule,
        model.standardise({}),
        reward,
        torch.empty(192, 2),
        generator,
        temperature=1.5,
        learning_rate=2e-4,
        updates=1,
    )
    list(islice(rounds, 70))
    x = draw(model, 10_000)
    # What is left is the noise of the last few updates.
    assert_close(x.mean(0), SLOPE / 1.5, atol=0.1, rtol=0)
    assert_close(x.std(0), torch.ones(2), atol=0.12, rtol=0)


def test_renoising_keeps_the_share_of_the_origin_that_the_schedule_says():
    model, origin = prior(), torch.tensor([[3.0, -2.0]])
    generator = torch.Generator().manual_seed(0)
    x = sample(model.predictor({}), model.schedule, origin.expand(4000, -1), generator, start=0.25)
    assert_close(x.mean(0), model.schedule.at(0.25)[0] ** 2 * origin[0], atol=0.04, rtol=0)


def test_a_seed_repeats_a_sample():
    model, guidance = prior(), Guidance(reward, 3, 0.5)
    assert torch.equal(draw(model, 20, guidance, seed=4), draw(model, 20, guidance, seed=4))
    assert not torch.equal(draw(model, 20, guidance, seed=4), draw(model, 20, guidance, seed=5))
