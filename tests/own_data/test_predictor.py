import numpy as np
import torch
from numpy.testing import assert_allclose

from rdd_core.surrogates import classifier, gaussian, predictor


def draws(count, size, seed=0):
    return torch.tensor(np.random.default_rng(seed).uniform(1, 2, (count, size)))


def test_the_process_matches_the_textbook_posterior():
    u, y, new = draws(30, 2), draws(30, 1, 1)[:, 0], draws(5, 2, 2)
    theta = torch.tensor([0.3, 0.5, 0.0, 1.0, 0.2, 0.01]).double().log()
    folds = torch.tensor([0] * 10 + [-1] * 20)

    def kernel(a, b):
        r = 5**0.5 * torch.cdist(a / theta[:2].exp(), b / theta[:2].exp())
        return (1 + r + r**2 / 3) * (-r).exp() + 0.2 * (1 + a @ b.T / 2)

    for process, first in zip(gaussian.posteriors(theta, u, y, u, folds), (0, 10), strict=True):
        gain = (
            kernel(new, u[first:])
            @ (kernel(u[first:], u[first:]) + 0.01 * torch.eye(30 - first)).inverse()
        )
        variance = (kernel(new, new) - gain @ kernel(u[first:], new)).diagonal()
        mean, spread = process.predict(new)
        assert_allclose(mean, gain @ y[first:], atol=1e-5)  # the jitter on the diagonal
        assert_allclose(spread, variance.sqrt(), atol=1e-5)


def test_expecting_a_measurement_is_conditioning_on_its_prediction():
    u, y, new = draws(12, 2), draws(12, 1, 1)[:, 0], draws(5, 2, 2)
    theta = torch.tensor([0.3, 0.5, 0.1, 1.0, 0.2, 0.01]).double().log()

    def posterior(u, y):
        return next(gaussian.posteriors(theta, u, y, u, torch.full((len(u),), -1)))

    before = posterior(u, y)
    after = posterior(torch.cat([u, new[:1]]), torch.cat([y, before.predict(new[:1])[0]]))
    assert_allclose(before.expecting(new[:1]).predict(new), after.predict(new), atol=1e-5)


def test_the_fitted_noise_is_the_true_noise():
    x, noise = draws(150, 2), torch.tensor(np.random.default_rng(1).normal(0, 0.1, 150))
    fitted = predictor.fit_quickly(x, (6 * x[:, 0]).sin() + x[:, 1] + noise)

    assert 0.08 < fitted.predict(x)[1].median() < 0.125


def test_the_classifier_finds_an_edge_and_sees_none_in_chance():
    u, new = (draws(60, 2) - 1.5) * 3.5, (draws(400, 2, 1) - 1.5) * 3.5
    mean, spread = classifier.classify(u, u[:, 0] > -0.5).predict(new)
    by_chance = classifier.classify(u, draws(60, 1, 2)[:, 0] > 1.2).predict(new)[0]

    assert (new[mean > 2 * spread, 0] > -0.5).all() and (mean[new[:, 0] > 0] > 0).all()
    assert (by_chance > 0).double().mean() > 0.9


def test_clean_rows_beyond_the_centres_keep_the_uncertainty_near_the_error(monkeypatch):
    monkeypatch.setattr(gaussian, "CENTRES", 64)
    x = draws(700, 8)
    y = (x - 1.3).square().sum(1)
    value, spread = predictor.fit(x[:200], y[:200], np.arange(200)).predict(x[200:])

    assert 0.5 < spread.median() / (value - y[200:]).std() < 3


def test_a_power_law_goes_to_the_process_and_extrapolates():
    x = draws(60, 2)
    fitted = predictor.fit(x, x[:, 0] ** 3 / x[:, 1], np.arange(60))

    assert fitted.quality["model"] == predictor.PROCESS
    assert_allclose(fitted.predict(torch.tensor([[2.5, 0.8]]).double())[0], 2.5**3 / 0.8, rtol=0.02)


def test_steps_go_to_the_trees_and_survive_storage(tmp_path):
    x = draws(150, 2)
    fitted = predictor.fit(x, 5.0 * (x > 1.5).sum(1).double(), np.arange(150))
    for name, data in fitted.files().items():
        (tmp_path / name).write_bytes(data)

    assert fitted.quality["model"] == predictor.TREES
    assert_allclose(predictor.load(tmp_path).predict(x), fitted.predict(x))


def test_uncertainty_covers_fresh_noise_and_grows_away_from_the_rows():
    x, noise = draws(1150, 2), torch.tensor(np.random.default_rng(1).normal(0, 0.1, 1150))
    y = (6 * x[:, 0]).sin() + x[:, 1] + noise
    fitted = predictor.fit(x[:150], y[:150], np.arange(150))
    value, spread = fitted.predict(x[150:])

    assert 0.9 < ((value - y[150:]).abs() < 2 * spread).double().mean() < 0.995
    assert fitted.predict(x[:20] + 2)[1].min() > 2 * spread.median()


def test_holding_out_groups_exposes_a_fit_that_only_memorises():
    groups = np.arange(20).repeat(4)
    x, y = draws(20, 3)[groups], draws(20, 1, 5)[groups, 0]

    assert not predictor.fit(x, y, np.arange(80)).poor
    assert predictor.fit(x, y, groups).poor
