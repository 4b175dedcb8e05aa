"""One contract for every built-in domain."""

import numpy as np
import pandas as pd
import pytest
import torch
from plotly.graph_objects import Figure
from torch.testing import assert_close

import rdd_core as rdd
from rdd_core import registry, workflow
from rdd_core.domain import Fidelity, filled
from rdd_core.formats.files import Upload
from rdd_core.problems import briefing
from rdd_core.results import novelty
from rdd_core.views import Designs


@pytest.fixture(params=list(registry.BUILT_IN))
def domain(request):
    return registry.find(request.param)


def some(domain, count=6):
    return torch.tensor(domain.dataset().parameters[:count]).float()


def test_the_dataset_is_large_valid_and_labelled(domain):
    data, problem = domain.dataset(), briefing.as_problem(domain.name)
    assert len(data.parameters) >= 30_000
    assert all(len(v) == len(data.groups) and np.isfinite(v).all() for v in data.labels.values())
    values = problem.measure(problem.conform(some(domain, 5000)), Fidelity.FAST)
    assert (problem.slack(values)[:, : len(domain.validity)] >= 0).all()


@pytest.mark.parametrize("fidelity", [Fidelity.FAST, Fidelity.FINAL])
def test_every_metric_is_measured_alike_in_a_batch_and_alone(domain, fidelity):
    brief, x = domain.default_brief(), some(domain, 3)
    together = domain.evaluate(x, brief, list(domain.metrics), fidelity)
    for name, metric in domain.metrics.items():
        assert together[name].shape == ((3, 1) if metric.per_point else (3,))
        alone = domain.evaluate(x[1:2], brief, [name], fidelity)[name]
        # Stall is found by a smaller network when the greatest lift is not asked for with it.
        slack = 2 if name == "stall_margin" else 1e-4
        assert_close(alone, together[name][1:2], rtol=5e-3, atol=slack, equal_nan=True, msg=name)


def test_nonsense_is_infeasible_and_an_empty_batch_is_fine(domain):
    problem, x = briefing.as_problem(domain.name), some(domain, 2)
    assert not problem.feasible(problem.measure(x * torch.nan, Fidelity.FAST)).any()
    assert problem.feasible(problem.measure(x[:0], Fidelity.FINAL)).shape == (0,)


def test_targets_are_met_and_locks_are_kept(domain):
    name = list(domain.target_fields)[-1]
    locked = {domain.parameters[2]: 0.25}
    brief = rdd.amended(
        domain.name, targets={name: domain.target_fields[name].default}, locked=locked
    )
    table = rdd.generate(brief, count=24, verify=0).table
    assert table[name].median() == pytest.approx(domain.target_fields[name].default, rel=0.02)
    assert (table[domain.parameters[2]] == 0.25).all()


def test_every_panel_draws(domain):
    views, brief = domain.views(), briefing.as_problem(domain.name).brief
    designs = Designs(["<b>one</b>", "two"], domain.dataset().parameters[:2])
    options = filled(views.inspection_fields, {}, "the options")
    panels = [*views.draw(designs, brief), *views.inspect(designs, brief, options)]
    figures = [
        views.gallery(designs),
        *(p.content for p in panels if isinstance(p.content, Figure)),
    ]
    assert all(figure.data and "<b>" not in str(figure.data) for figure in figures)
    assert all(len(p.content) for p in panels if isinstance(p.content, pd.DataFrame))


@pytest.mark.parametrize(
    ("name", "format"), [("airfoil", "dat"), ("airfoil", "csv"), ("hull", "shipd")]
)
def test_an_export_reads_back_as_the_same_design(name, format):
    domain = registry.find(name)
    original = domain.dataset().parameters[2500:2501]
    ((file, data),) = workflow.exported(name, Designs(["../2412 12"], original), format).items()
    assert "/" not in file
    np.testing.assert_allclose(
        domain.views().read(Upload(file, data)).parameters, original, atol=1e-4
    )


def test_a_training_design_is_its_own_nearest_neighbour(domain):
    found = novelty.nearest(domain, domain.dataset().parameters[[5, 77]])
    assert found.rows.tolist() == [5, 77]
    assert found.distances.max() < 1e-6


def test_chamfer_distance_adds_both_mean_gaps():
    a, b = torch.tensor([[0.0, 0], [1, 0]]), torch.tensor([[0.0, 0], [1, 0], [1, 3]])
    assert novelty.chamfer(a, b) == 0 + 3 / 3
