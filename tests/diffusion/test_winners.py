"""The model of winners, on briefs whose winners are known in closed form."""

import pytest
import torch

from rdd_core.diffusion import codec, winners
from rdd_core.diffusion.sampling import sample

SPREADS = torch.tensor([0.3, 0.03])


def centres(statement):
    """The mean of the points' lifts; and the highest of them, or the limit if there is one."""
    lifts, limit = statement["lift"], statement["limit"][:, 0]
    highest = lifts.nan_to_num(-9).amax(1)
    return torch.stack([lifts.nanmean(1), highest.where(limit.isnan(), limit)], 1)


def stated(lifts, **others):
    return {"lift": torch.tensor([lifts])} | {k: torch.tensor([[v]]) for k, v in others.items()}


@pytest.fixture(scope="module")
def model():
    generator = torch.Generator().manual_seed(0)
    lifts, limits = (2 * torch.rand(2000, n, generator=generator) - 1 for n in (3, 1))
    lifts[::2, 2], limits[::3] = torch.nan, torch.nan
    statement = {"lift": lifts, "limit": limits}
    designs = centres(statement)[:, None] + SPREADS * torch.randn(2000, 2, 2, generator=generator)
    shared = codec.whitening(designs.flatten(0, 1))
    model = winners.untrained(shared, statement, 0)
    latents = shared.encode(designs.flatten(0, 1), generator).view_as(designs)
    for _ in winners.fit(model, model.standardise(statement), latents, generator, 220, 48):
        pass
    return model


@pytest.mark.parametrize("limit", [torch.nan, -0.4])
def test_samples_lie_where_the_briefs_winners_do(model, limit):
    statement, generator = stated([0.5, -0.3], limit=limit), torch.Generator().manual_seed(1)
    own = model.for_brief(statement)
    x = own.codec.decode(sample(own.predictor({}), own.schedule, torch.zeros(500, 2), generator))

    # Over all briefs, both coordinates have a spread of about 0.5.
    torch.testing.assert_close(x.mean(0), centres(statement)[0], atol=0.12, rtol=0)
    assert 0.2 < x[:, 0].std() < 0.4 and x[:, 1].std() < 0.12
    torch.testing.assert_close(own.codec.decode(own.codec.encode(x, generator)), x)


def test_neither_the_order_of_the_points_nor_an_absent_one_matters(model):
    means = [
        model.for_brief(stated(lifts, limit=0.2)).codec.mean
        for lifts in ([0.5, -0.3], [-0.3, 0.5], [0.5, torch.nan, -0.3])
    ]
    torch.testing.assert_close(torch.stack(means), means[0].expand(3, -1))


def test_a_new_name_or_a_value_beyond_training_is_unfamiliar(model):
    assert model.unfamiliar(stated([0.9, torch.nan], limit=0.0)) == []
    assert model.unfamiliar(stated([0.9, 1.5], colour=1.0)) == ["lift", "colour"]


def test_a_briefs_denoiser_is_the_shared_one_told_that_brief(model):
    shared, (x, summary) = model.get_denoiser(), torch.randn(5, 34).split([2, 32], 1)
    t = torch.full((5,), 0.4)
    own = shared.given(summary[:1])(x, t, torch.empty(5, 0))
    torch.testing.assert_close(own, shared(x, t, summary[:1].expand(5, -1)))


def test_it_is_the_same_once_stored(model, tmp_path):
    model.save(tmp_path / "model")
    both = (model, winners.load(tmp_path / "model", torch.device("cpu")))
    first, second = (each.for_brief(stated([0.1, 0.7])).codec.tensors() for each in both)
    torch.testing.assert_close(first, second)
