import json

import pytest
import torch
from torch.testing import assert_close

from rdd_core.diffusion import codec, model, training
from rdd_core.diffusion.denoisers import DENOISERS
from rdd_core.diffusion.sampling import sample
from rdd_core.diffusion.schedule import Schedule
from rdd_core.errors import InputError
from rdd_core.runtime import storage

CPU = torch.device("cpu")


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def test_whitening_decorrelates_and_inverts():
    x = torch.randn(2000, 3, generator=seeded()) @ torch.tensor([[1, 2, 0], [0, 0.1, 0], [3, 0, 9]])
    whitened = codec.whitening(x + 5)
    z = whitened.encode(x + 5, seeded())
    assert_close(torch.cov(z.T), torch.eye(3), atol=1e-3, rtol=0)
    assert_close(whitened.decode(z), x + 5, atol=1e-3, rtol=0)


def test_quantiles_make_bits_and_zeros_gaussian_and_give_them_back():
    u = torch.rand(5000, 3, generator=seeded())
    x = torch.stack([u[:, 0] ** 3, (u[:, 1] > 0.7).float(), (u[:, 2] - 0.5).clamp(min=0)], 1)
    ranks = codec.quantiles(x)
    z = ranks.encode(x, seeded())
    assert_close(z.mean(0), torch.zeros(3), atol=0.06, rtol=0)
    assert_close(z.std(0), torch.ones(3), atol=0.06, rtol=0)
    assert_close(ranks.decode(z), x, atol=1e-3, rtol=0)
    far = ranks.decode(100 * z)
    assert (far >= x.amin(0)).all() and (far <= x.amax(0)).all()


def test_one_model_learns_a_mixture_and_any_subset_of_its_conditions():
    signs = torch.randint(2, (4000, 2), generator=seeded()) * 2.0 - 1
    x = signs + 0.1 * torch.randn(4000, 2, generator=seeded(1))
    conditions = {"first": signs[:, 0], "second": signs[:, 1]}
    net = model.untrained("mlp", Schedule(), codec.stations(x, torch.eye(2)), conditions, 0)
    z = net.codec.encode(x, seeded())
    list(
        training.pretrain(net.denoiser, net.schedule, z, net.standardise(conditions), seeded(), 500)
    )

    def positive(given):
        z = sample(net.predictor(given), net.schedule, torch.zeros(1000, 2), seeded(2))
        assert (net.codec.decode(z).abs() - 1).abs().median() < 0.15
        return (z > 0).float().mean(0)

    assert_close(positive({}), torch.tensor([0.5, 0.5]), atol=0.1, rtol=0)
    assert_close(positive({"second": -1}), torch.tensor([0.5, 0.0]), atol=0.1, rtol=0)
    assert_close(positive({"first": 1, "second": 1}), torch.ones(2), atol=0.03, rtol=0)


def test_rare_conditions_are_drawn_often_but_only_where_they_are_shown():
    rare = (torch.arange(10_000) < 100).float() * 5
    batches = training._batches(torch.stack([rare, torch.ones(10_000)], 1), 1, 40_000, seeded())
    rows, given = next(batches)
    shown = given[:, 0].isfinite()
    assert (rows[shown] < 100).float().mean() > 0.25
    assert (rows[~shown] < 100).float().mean() == pytest.approx(0.01, abs=0.004)
    assert torch.equal(given[:, 1].isfinite(), shown)


def test_classifier_free_guidance_extrapolates_from_the_unconditional_estimate():
    net = model.load(storage.ROOT / "models" / "airfoil", CPU)
    x, given = torch.randn(8, 18, generator=seeded()), {"thickness": 0.2}
    free, conditional = net.predictor({})(x, 0.7), net.predictor(given)(x, 0.7)
    assert not torch.allclose(free, conditional, atol=0.05)
    assert_close(net.predictor(given, 2.0)(x, 0.7), 2 * conditional - free)


@pytest.mark.parametrize("kind", DENOISERS)
def test_a_frozen_network_gives_what_it_was_trained_to(kind):
    network = DENOISERS[kind](200, 2)
    generator = seeded()
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.05, generator=generator)
    x, t, given = torch.randn(300, 200), torch.tensor([0.4]), torch.tensor([[1.0, torch.nan]])
    each = network(x, t.expand(300), given.expand(300, -1))
    with torch.no_grad():
        assert_close(network.frozen(torch.float32)(t, given)(x), each, atol=1e-4, rtol=1e-3)
        rounded = network.frozen(torch.bfloat16)(t, given)(x[:20])  # few enough for any processor
    assert (rounded - each[:20]).std() < 0.02 * each.std()


@pytest.fixture
def saved(tmp_path):
    net = model.load(storage.ROOT / "models" / "airfoil", CPU)
    net.save(tmp_path / "copy")
    return net, tmp_path / "copy"


def test_a_saved_model_predicts_the_same(saved):
    net, folder = saved
    again, x = model.load(folder, CPU), torch.randn(4, 18)
    assert again.card == net.card
    assert torch.equal(again.predictor({"cl": 0.3})(x, 0.5), net.predictor({"cl": 0.3})(x, 0.5))


def test_damaged_and_newer_models_are_named(saved):
    folder = saved[1]
    (folder / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        model.load(folder, CPU)
    (folder / "card.json").write_text(json.dumps({"format": storage.FORMAT + 1}))
    with pytest.raises(InputError, match="upgrade"):
        model.load(folder, CPU)
